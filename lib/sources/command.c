// SPDX-License-Identifier: MIT
/* Starting a command in two steps. */
#include "sources/command.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/compat.h"
#include "base/files.h"
#include "sources/regions/signs.h"

/* What the child says just before its exec, and again if that fails. */
struct message {
	uint64_t time_ns;
	int64_t code;
	struct pms_usage usage;
};

/*
 * The end of a pipe shows that the child has made its exec, so no other child may inherit the
 * writing end. Forks wait while the parent has it.
 */
static pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_forks(void)
{
	pthread_mutex_lock(&fork_lock);
}

static void unlock_forks(void)
{
	pthread_mutex_unlock(&fork_lock);
}

static void guard_forks(void)
{
	pthread_atfork(lock_forks, unlock_forks, unlock_forks);
}

/* A wrapper may be less strict than the kernel about what it runs. Returns 0 or an errno. */
static int check_program(const char *file)
{
	int fd = access(file, X_OK) < 0 ? -1 : open(file, O_RDONLY | O_CLOEXEC);
	char magic[4] = "";
	int code = fd < 0 ? errno : read(fd, magic, sizeof(magic)) < 0 ? EACCES : 0;

	pms_close(fd);
	return code ?: !memcmp(magic, "\177ELF", 4) || !memcmp(magic, "#!", 2) ? 0 : ENOEXEC;
}

/* The command's own words start at @own, after any wrapper's. Returns the errno. */
static int exec_file(char *file, char *const *argv, char **own)
{
	int code = own ? check_program(file) : 0;

	if (own)
		*own = file;
	return code ?: execv(own ? argv[0] : file, argv) ? errno : 0;
}

/* execvp() would hand a file that is not a program to the shell. */
static int exec_in_path(char *const *argv, char **own)
{
	const char *path = getenv("PATH");
	char *name = own ? *own : argv[0];
	size_t length = strlen(name);
	int code = ENOENT, failure;

	if (strchr(name, '/') || !length)
		return exec_file(name, argv, own);
	for (path = path ? path : "/usr/local/bin:/usr/bin:/bin";; path++) {
		size_t folder = strchrnul(path, ':') - path;
		char file[4096];

		if (folder + length + 2 <= sizeof(file)) {
			char *end = mempcpy(file, path, folder);

			if (folder)
				*end++ = '/';
			memcpy(end, name, length + 1);
			failure = exec_file(file, argv, own);
			if (failure != ENOENT && failure != ENOTDIR && failure != EACCES)
				return failure;
			if (failure == EACCES && !access(file, F_OK))
				code = EACCES;
		}
		path += folder;
		if (!*path)
			return code;
	}
}

static void tell(int fd, const struct message *message)
{
	if (write(fd, message, sizeof(*message)) < 0)
		_exit(127);
}

static void close_end(int *fd)
{
	pms_close(*fd);
	*fd = -1;
}

static void close_pipes(pmustat_command *command)
{
	for (int end = 0; end < 2; end++) {
		close_end(&command->go[end]);
		close_end(&command->report[end]);
	}
}

/* The child may not call malloc(). Returns only on failure, with the errno. */
static int exec_wrapped(char *words, size_t size, char *const *argv)
{
	size_t count = 0, argc = 0;
	char **all;

	if (!size)
		return exec_in_path(argv, NULL);
	while (argv[argc])
		argc++;
	all = mmap(NULL, (size + argc + 1) * sizeof(*all), PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (all == MAP_FAILED)
		return errno;
	for (size_t at = 0; at < size; at += strlen(words + at) + 1)
		all[count++] = words + at;
	memcpy(all + count, argv, (argc + 1) * sizeof(*all));
	return exec_in_path(all, all + count);
}

/* Its setting replaces any other of that name. Returns 0 or an errno. */
static int take_shared_file(struct pms_shared_file *shared)
{
	int fd = open(shared->path, O_RDWR | O_CLOEXEC);
	size_t count = 0, name_length = strcspn(shared->setting, "=") + 1;
	struct rlimit limit;
	char **all;

	if (shared->limit && !getrlimit(PMS_STORE_LIMIT, &limit)) {
		limit.rlim_cur = shared->limit;
		setrlimit(PMS_STORE_LIMIT, &limit);
	}
	while (environ && environ[count])
		count++;
	if (fd < 0 || dup2(fd, shared->fd) < 0)
		return errno;
	all = mmap(NULL, (count + 2) * sizeof(*all), PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (all == MAP_FAILED)
		return errno;
	*all = shared->setting;
	for (size_t i = 0, kept = 1; i < count; i++)
		if (strncmp(environ[i], shared->setting, name_length) != 0)
			all[kept++] = environ[i];
	environ = all;
	return 0;
}

static _Noreturn void be_child(const struct pmustat_command_options *options,
			       const pmustat_command *command)
{
	struct message message = { 0 };
	struct rusage usage;
	struct pms_shared_file shared;
	char words[PIPE_BUF];
	const struct iovec parts[] = { { &shared, sizeof(shared) }, { words, sizeof(words) } };
	ssize_t size;

	for (int i = 0; options->stdio && i < 3; i++)
		if (options->stdio[i] >= 0 &&
		    (dup2(options->stdio[i], i) < 0 || fcntl(i, F_SETFD, 0) < 0))
			message.code = errno;
	/* The end of the file means that the parent has died or changed its mind. */
	size = TEMP_FAILURE_RETRY(readv(command->go[0], parts, 2)) - (ssize_t)sizeof(shared);
	if (size < 1)
		_exit(127);
	if (shared.fd && !message.code)
		message.code = take_shared_file(&shared);
	if (options->prepare)
		options->prepare(options->context);
	if (!message.code) {
		getrusage(RUSAGE_SELF, &usage);
		pms_usage_add(&message.usage, &usage);
		message.time_ns = pms_now_ns();
		tell(command->report[1], &message);
		message.code = exec_wrapped(words, size - 1, options->argv);
	}
	tell(command->report[1], &message);
	_exit(127);
}

static int start_child(const struct pmustat_command_options *options, pmustat_command *command)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int ret, cancel_state;

	pthread_once(&once, guard_forks);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	lock_forks();
	command->pid = pipe2(command->go, O_CLOEXEC) || pipe2(command->report, O_CLOEXEC)
			       ? -1
			       : pms_bare_fork();
	if (!command->pid) {
		close(command->go[1]);
		be_child(options, command);
	}
	ret = command->pid < 0 ? pms_errno() : 0;
	close_end(&command->report[1]);
	unlock_forks();
	pthread_setcancelstate(cancel_state, NULL);
	return ret;
}

int pmustat_command_new(const struct pmustat_command_options *options, pmustat_command **result,
			pmustat_error *error)
{
	struct pmustat_command_options given;
	pmustat_command *command;
	int ret = pms_options_copy(&given, sizeof(given), options, error);

	if (ret < 0)
		return ret;
	if (!given.argv || !given.argv[0])
		return pms_fail(error, -EINVAL, "no command was given");
	command = calloc(1, sizeof(*command) + strlen(given.argv[0]) + 1);
	if (!command)
		return pms_no_memory(error);
	command->name = memcpy(command + 1, given.argv[0], strlen(given.argv[0]));
	command->go[0] = command->go[1] = command->report[0] = command->report[1] = -1;
	command->faults_fd = command->early_fd = -1;
	command->waits_for_children = given.wait_children;
	if (given.adopt_orphans || given.wait_children)
		ret = pms_command_adopt(command, error);
	if (!ret && (ret = start_child(&given, command)) < 0)
		ret = pms_fail_system(error, ret, "cannot start '%s'", command->name);
	if (ret < 0)
		pmustat_command_free(command);
	else
		*result = command;
	return ret;
}

int pmustat_command_pid(const pmustat_command *command)
{
	return command->pid;
}

int pms_command_wrap(pmustat_command *command, const char *const *words)
{
	char *at = command->wrapper;
	size_t size = 0;

	for (size_t i = 0; words[i]; i++)
		size += strlen(words[i]) + 1;
	if (command->wrapper_size + size >= sizeof(command->wrapper))
		return -E2BIG;
	memmove(at + size, at, command->wrapper_size);
	command->wrapper_size += size;
	for (size_t i = 0; words[i]; i++)
		at = stpcpy(at, words[i]) + 1;
	return 0;
}

int pms_command_share(pmustat_command *command, int *fd, pmustat_error *error)
{
	struct pms_shared_file *shared = &command->shared;
	int high = fcntl(*fd, F_DUPFD_CLOEXEC, PMS_SHARED_FD);
	char self[16] = "";
	struct stat file;

	if (high >= 0) {
		close(*fd);
		*fd = high;
	}
	if (high < 0 || fstat(high, &file) < 0)
		return pms_fail_system(error, pms_errno(), "cannot share a file with the command");
	if (readlink("/proc/self", self, sizeof(self) - 1) < 0)
		return pms_fail_system(error, pms_errno(),
				       "sharing a file with the command needs /proc/self");
	shared->fd = high;
	shared->limit = pms_address_as_limit(&(struct pms_address){
		.pid = strtol(self, NULL, 10), .fd = high, .inode = file.st_ino });
	snprintf(shared->path, sizeof(shared->path), "/proc/%s/fd/%d", self, high);
	snprintf(shared->setting, sizeof(shared->setting), PMS_STORE_VARIABLE "=%s:%d:%llu", self,
		 high, (unsigned long long)file.st_ino);
	return 0;
}

int pmustat_command_run(pmustat_command *command, pmustat_error *error)
{
	const struct iovec parts[] = { { &command->shared, sizeof(command->shared) },
				       { command->wrapper, command->wrapper_size + 1 } };
	struct message message = { 0 };
	int ret;

	command->started_ns = pms_now_ns();
	ret = writev(command->go[1], parts, 2) < 0 ? pms_errno() : 0;
	/* A successful exec closes the other end. Waking any sooner could preempt the child. */
	if (!ret)
		poll(&(struct pollfd){ .fd = command->report[0] }, 1, -1);
	while (!ret &&
	       TEMP_FAILURE_RETRY(read(command->report[0], &message, sizeof(message))) > 0) {
		ret = (int)-message.code;
		command->started_ns = message.time_ns;
		command->early = message.usage;
	}
	close_pipes(command);
	if (!ret)
		return 0;
	pms_error_set(error, ret, true, "cannot run '%s'", command->name);
	if (ret == -ENOEXEC)
		pms_remedy(error, "start a script with a #! line, or run it with its interpreter");
	else if (ret == -ENOENT && strpbrk(command->name, " |;"))
		pms_remedy(error,
			   "no shell is involved: give each argument separately, or use sh -c");
	return ret;
}

void pmustat_command_kill(pmustat_command *command, int signal)
{
	command->waits_for_children = false;
	if (!command->reaped)
		kill(command->pid, signal);
}

void pmustat_command_free(pmustat_command *command)
{
	if (!command)
		return;
	close_pipes(command);
	if (command->pid > 0 && !command->reaped) {
		kill(command->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(command->pid, NULL, 0));
	}
	pms_task_tree_free(command->tree);
	pms_close(command->faults_fd);
	pms_close(command->early_fd);
	free(command->strangers.tid);
	free(command);
}
