// SPDX-License-Identifier: MIT
/* Starting a command in two steps. */
#include "sources/command.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/compat.h"
#include "base/files.h"
#include "sources/child.h"
#include "sources/regions/signs.h"
#include "sources/spawner.h"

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
	if (command->spawner && command->spawner->held == command)
		command->spawner->held = NULL;
}

/* What a child needs to have from its start, since the caller goes on without waiting. */
struct start {
	struct pmustat_command_options options;
	int stdio[3], go[2], report_fd;
};

static int be_child(void *context)
{
	struct start *start = context;

	start->options.stdio = start->stdio;
	syscall(SYS_close, start->go[1]);
	return pms_child_main(&start->options, start->go[0], start->report_fd);
}

/* Returns the pid, or -1. */
static int clone_child(const struct start *start, pmustat_command *command)
{
	struct start *copy;
	size_t size;

	if (!start->options.share_memory || !pms_child_may_share_memory())
		return -1;
	size = pms_child_stack_size(pms_child_count(start->options.argv));
	command->stack = malloc(size + sizeof(*copy));
	if (!command->stack)
		return -1;
	copy = memcpy(command->stack + size, start, sizeof(*copy));
	return clone(be_child, copy, CLONE_VM | SIGCHLD, copy);
}

/* The quickest way that is open. An emulator may have none but the plain fork. */
static int make_child(const struct pmustat_command_options *options, pmustat_command *command)
{
	struct start start = {
		*options, { -1, -1, -1 }, { command->go[0], command->go[1] }, command->report[1]
	};

	if (options->stdio)
		memcpy(start.stdio, options->stdio, sizeof(start.stdio));
	command->pid = clone_child(&start, command);
	if (command->pid < 0)
		command->pid = pms_bare_fork();
	if (!command->pid)
		_exit(be_child(&start));
	return command->pid < 0 ? pms_errno() : 0;
}

static int start_child(const struct pmustat_command_options *options, pmustat_command *command)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int ret, cancel_state;

	pthread_once(&once, guard_forks);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	lock_forks();
	if (options->spawner && pms_spawner_start(options, command))
		ret = 0;
	else if (pipe2(command->go, O_CLOEXEC) || pipe2(command->report, O_CLOEXEC))
		ret = pms_errno();
	else
		ret = make_child(options, command);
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
	command->faults_fd = command->early_clock.fd = -1;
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

const char *pmustat_command_shortfall(const pmustat_command *command)
{
	return command->shortfall;
}

int pms_command_wrap(pmustat_command *command, const char *const *words)
{
	char *at = command->wrapper;
	size_t size = pms_child_text_size(words);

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
	struct iovec parts[] = { { &command->shared, sizeof(command->shared) },
				 { command->wrapper, command->wrapper_size + 1 } };
	struct pms_child_report message = { 0 };
	int ret;

	command->started_ns = pms_now_ns();
	/*
	 * A successful exec closes the other end. Waking any sooner could preempt the child, and
	 * any call but syscall() could disturb one that shares our memory.
	 */
	if (command->spawner)
		ret = pms_spawner_release(command, parts, 2);
	else
		ret = syscall(SYS_writev, command->go[1], parts, 2) < 0 ? pms_errno() : 0;
	if (!ret)
		TEMP_FAILURE_RETRY(syscall(SYS_ppoll, &(struct pollfd){ .fd = command->report[0] },
					   1, NULL, NULL, 0));
	while (!ret &&
	       TEMP_FAILURE_RETRY(read(command->report[0], &message, sizeof(message))) > 0) {
		ret = (int)-message.code;
		command->started_ns = message.time_ns;
		command->early = message.usage;
	}
	close_pipes(command);
	pms_command_reap_unstarted(command, true);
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
		TEMP_FAILURE_RETRY(waitpid(command->pid, NULL, __WALL));
	}
	free(command->stack);
	pms_task_tree_free(command->tree);
	pms_close(command->faults_fd);
	pms_close(command->early_clock.fd);
	free(command->earlier_children.tid);
	free(command->signalled.tid);
	free(command);
}
