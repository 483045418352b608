// SPDX-License-Identifier: MIT
/* This process's limits and signals. */
#include "common/process.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/fail.h"

static struct {
	bool limit_raised, signals_caught, children_ignored;
	struct rlimit limit;
	sigset_t mask;
} before;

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
	static const int ignorable[] = { SIGHUP, SIGUSR1, SIGUSR2, SIGALRM };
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

int take_stop_signal(int fd)
{
	struct signalfd_siginfo caught;

	if (read(fd, &caught, sizeof(caught)) != sizeof(caught) || caught.ssi_signo == SIGCHLD)
		return 0;
	return (int)caught.ssi_signo;
}

bool is_from_keyboard(const struct signalfd_siginfo *info)
{
	return info->ssi_code == SI_KERNEL &&
	       (info->ssi_signo == SIGINT || info->ssi_signo == SIGQUIT);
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
