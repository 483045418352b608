// SPDX-License-Identifier: MIT
/* Starting a command in two steps, and reaping it. */
#include "sources/command.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"

/* What the child says just before its exec, and again if that fails. */
struct message {
	uint64_t time_ns, switches;
	int64_t code;
};

static uint64_t switches_in(const struct rusage *usage)
{
	return (uint64_t)usage->ru_nvcsw + (uint64_t)usage->ru_nivcsw;
}

/* execvp() would hand a file that is not a program to the shell. */
static int exec_in_path(char *const *argv)
{
	const char *path = getenv("PATH"), *name = argv[0];
	size_t length = strlen(name);
	int code = ENOENT;

	if (strchr(name, '/') || !length)
		return execv(name, argv) ? errno : 0;
	for (path = path ? path : "/usr/local/bin:/usr/bin:/bin";; path++) {
		size_t folder = strcspn(path, ":");
		char file[4096];

		if (folder + length + 2 <= sizeof(file)) {
			char *end = mempcpy(file, path, folder);

			if (folder)
				*end++ = '/';
			memcpy(end, name, length + 1);
			execv(file, argv);
			if (errno != ENOENT && errno != ENOTDIR && errno != EACCES)
				return errno;
			if (errno == EACCES && !access(file, F_OK))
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
		close_end(&command->news[end]);
	}
}

static _Noreturn void be_child(const struct pmustat_command_options *options,
			       const pmustat_command *command)
{
	struct message message = { 0 };
	struct rusage usage;
	char go;

	for (int i = 0; options->stdio && i < 3; i++)
		if (options->stdio[i] >= 0 &&
		    (dup2(options->stdio[i], i) < 0 || fcntl(i, F_SETFD, 0) < 0))
			message.code = errno;
	/* The end of the file means that the parent has died or changed its mind. */
	if (TEMP_FAILURE_RETRY(read(command->go[0], &go, 1)) != 1)
		_exit(127);
	if (options->prepare)
		options->prepare(options->context);
	if (!message.code) {
		getrusage(RUSAGE_SELF, &usage);
		message.switches = switches_in(&usage);
		message.time_ns = pms_now_ns();
		tell(command->news[1], &message);
		message.code = exec_in_path(options->argv);
	}
	tell(command->news[1], &message);
	_exit(127);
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
	command->go[0] = command->go[1] = command->news[0] = command->news[1] = -1;
	command->pid =
		pipe2(command->go, O_CLOEXEC) || pipe2(command->news, O_CLOEXEC) ? -1 : _Fork();
	if (!command->pid) {
		close(command->go[1]);
		be_child(&given, command);
	}
	if (command->pid < 0)
		ret = pms_fail_system(error, pms_errno(), "cannot start '%s'", command->name);
	close_end(&command->news[1]);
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

int pmustat_command_run(pmustat_command *command, pmustat_error *error)
{
	struct message message = { 0 };
	int ret;

	command->started_ns = pms_now_ns();
	ret = write(command->go[1], "", 1) < 0 ? pms_errno() : 0;
	/* A successful exec closes the other end. Waking any sooner could preempt the child. */
	if (!ret)
		poll(&(struct pollfd){ .fd = command->news[0] }, 1, -1);
	while (!ret && TEMP_FAILURE_RETRY(read(command->news[0], &message, sizeof(message))) > 0) {
		ret = (int)-message.code;
		command->started_ns = message.time_ns;
		command->early_switches = message.switches;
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

static uint64_t to_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

int pmustat_command_wait(pmustat_command *command, bool block, struct pmustat_outcome *outcome,
			 pmustat_error *error)
{
	struct rusage usage;
	int status, signal, pid;

	if (command->pid) {
		pid = TEMP_FAILURE_RETRY(wait4(command->pid, &status, block ? 0 : WNOHANG, &usage));
		if (pid <= 0)
			return pms_fail_system(error, pid ? pms_errno() : -EAGAIN,
					       "cannot wait for '%s'", command->name);
		command->ended_ns = pms_now_ns();
		command->pid = 0;
		signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
		command->outcome = (struct pmustat_outcome){
			.status = signal ? 128 + signal : WEXITSTATUS(status),
			.signal = signal,
			.elapsed_ns = command->ended_ns - command->started_ns,
			.user_ns = to_ns(usage.ru_utime),
			.system_ns = to_ns(usage.ru_stime),
			.peak_bytes = (uint64_t)usage.ru_maxrss * 1024,
			.switches = switches_in(&usage) - command->early_switches,
		};
	}
	*outcome = command->outcome;
	return 0;
}

void pmustat_command_free(pmustat_command *command)
{
	if (!command)
		return;
	close_pipes(command);
	if (command->pid > 0) {
		kill(command->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(command->pid, NULL, 0));
	}
	free(command);
}
