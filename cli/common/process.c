// SPDX-License-Identifier: MIT
/* This process's limits and signals. */
#include "common/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/fail.h"

static struct {
	bool limit_raised, signals_caught, children_ignored;
	struct rlimit limit;
	sigset_t mask;
} before;

static volatile sig_atomic_t asked_to_stop;

void reserve_stdio(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
}

static void raise_descriptor_limit(void)
{
	struct rlimit raised;

	if (before.limit_raised || getrlimit(RLIMIT_NOFILE, &before.limit) < 0)
		return;
	raised = (struct rlimit){ before.limit.rlim_max, before.limit.rlim_max };
	before.limit_raised = !setrlimit(RLIMIT_NOFILE, &raised);
}

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

static int catch_signals(void)
{
	static const int ignorable[] = { SIGHUP, SIGUSR1,   SIGUSR2, SIGALRM, SIGXCPU,
					 SIGPWR, SIGVTALRM, SIGPROF, SIGIO };
	sigset_t caught, blocked;
	int fd;

	sigemptyset(&caught);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	sigaddset(&caught, SIGQUIT);
	sigaddset(&caught, SIGCHLD);
	for (size_t i = 0; i < sizeof(ignorable) / sizeof(*ignorable); i++)
		if (!is_ignored(ignorable[i]))
			sigaddset(&caught, ignorable[i]);
	/* While SIGCHLD is ignored, the kernel throws exit statuses away. */
	before.children_ignored = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
	blocked = caught;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	before.signals_caught = !sigprocmask(SIG_BLOCK, &blocked, &before.mask);
	fd = !before.signals_caught ? -1 : signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
	return fd < 0 ? -errno : fd;
}

int prepare_process(void)
{
	int fd = catch_signals();

	if (fd < 0)
		fail("cannot catch signals: %s", strerror(-fd));
	raise_descriptor_limit();
	return fd;
}

bool are_signals_blocked(void)
{
	return before.signals_caught;
}

static bool has_stop_signal(const sigset_t *set)
{
	return sigismember(set, SIGINT) || sigismember(set, SIGTERM) || sigismember(set, SIGQUIT) ||
	       sigismember(set, SIGHUP);
}

bool is_asked_to_stop(void)
{
	sigset_t pending;

	return asked_to_stop || (!sigpending(&pending) && has_stop_signal(&pending));
}

size_t read_signals(int fd, struct signalfd_siginfo *info, size_t most)
{
	ssize_t length = read(fd, info, most * sizeof(*info));
	size_t count = 0;

	for (ssize_t i = 0; i < length / (ssize_t)sizeof(*info); i++) {
		sigset_t taken;

		if (info[i].ssi_signo == SIGCHLD)
			continue;
		sigemptyset(&taken);
		sigaddset(&taken, (int)info[i].ssi_signo);
		asked_to_stop |= has_stop_signal(&taken);
		info[count++] = info[i];
	}
	return count;
}

int take_stop_signal(int fd)
{
	struct signalfd_siginfo info;

	return read_signals(fd, &info, 1) ? (int)info.ssi_signo : 0;
}

bool is_from_keyboard(const struct signalfd_siginfo *info)
{
	return info->ssi_code == SI_KERNEL &&
	       (info->ssi_signo == SIGINT || info->ssi_signo == SIGQUIT);
}

bool is_handled_by(int pid, int number)
{
	char text[128];
	bool handled = false;
	FILE *status;

	snprintf(text, sizeof(text), "/proc/%d/status", pid);
	status = fopen(text, "re");
	if (!status)
		return false;
	while (fgets(text, sizeof(text), status))
		if (!strncmp(text, "SigBlk:", 7) || !strncmp(text, "SigCgt:", 7))
			handled |= strtoull(text + 7, NULL, 16) >> (number - 1) & 1;
	fclose(status);
	return handled;
}

/* From Linux 6.12 the task with the shortest slice goes first. Its share stays the same. */
void wake_promptly(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t slice_ns, deadline_ns, period_ns;
	} attributes = { 0 };

	/* The flag would also take a higher priority away from later commands. */
	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) < 0 ||
	    attributes.policy != SCHED_NORMAL || attributes.nice < 0 || attributes.flags)
		return;
	attributes.flags = SCHED_FLAG_RESET_ON_FORK;
	attributes.slice_ns = 100000;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void restore_process(void *context)
{
	(void)context;
	if (before.limit_raised)
		setrlimit(RLIMIT_NOFILE, &before.limit);
	if (before.children_ignored)
		signal(SIGCHLD, SIG_IGN);
	if (before.signals_caught)
		sigprocmask(SIG_SETMASK, &before.mask, NULL);
}
