// SPDX-License-Identifier: MIT
/*
 * The kernel does not say how a signal was addressed, so a helper in the same process group is
 * asked whether it has that signal pending too. A group's newest member is signalled first, so the
 * helper has it by then. `pkill -f` and `pidof` would also reach that helper, and not the command;
 * a second helper, in a group of its own, shows that. It is the older of the two, so a sender that
 * goes through pids in either order has reached it whenever it has reached both us and the first.
 */
#include "common/group_signal.h"

#include <dirent.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/process.h"

/* A helper that has been stopped never answers. */
#define ANSWER_MS 2000

/* close_range() came with Linux 5.9. */
static bool close_all_but_stdin(void)
{
	const struct dirent *entry;
	DIR *list;

	if (!syscall(SYS_close_range, STDIN_FILENO + 1, ~0U, 0))
		return true;
	list = opendir("/proc/self/fd");
	if (!list)
		return false;
	while ((entry = readdir(list))) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd != STDIN_FILENO && fd != dirfd(list))
			close(fd);
	}
	return !closedir(list);
}

/* For each signal number that is asked about, take the signal and answer with its sender, or -1. */
static _Noreturn void listen_for_signals(int socket)
{
	int number;

	prctl(PR_SET_NAME, "signal-listener");
	if (dup2(socket, STDIN_FILENO) < 0 || !close_all_but_stdin())
		_exit(1);
	while (read(STDIN_FILENO, &number, sizeof(number)) == sizeof(number)) {
		siginfo_t info;
		sigset_t set;
		int sender;

		sigemptyset(&set);
		sigaddset(&set, number);
		sender = sigtimedwait(&set, &info, &(struct timespec){ 0 }) < 0 ? -1 : info.si_pid;
		send(STDIN_FILENO, &sender, sizeof(sender), MSG_NOSIGNAL);
	}
	_exit(0);
}

static void start_listener(struct listener *listener)
{
	int pair[2];
	long pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return;
	/* A fork with no exit signal, which a wait for the command's orphans does not see. */
	pid = syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
	if (!pid)
		listen_for_signals(pair[1]);
	close(pair[1]);
	if (pid < 0)
		close(pair[0]);
	else
		*listener = (struct listener){ (int)pid, pair[0] };
}

static void stop_listener(struct listener *listener)
{
	if (!listener->pid)
		return;
	kill(listener->pid, SIGKILL);
	waitpid(listener->pid, NULL, __WCLONE);
	close(listener->socket);
	listener->pid = 0;
}

static bool has_received(struct listener *listener, const struct signalfd_siginfo *info)
{
	int number = (int)info->ssi_signo, sender;

	if (listener->pid && send(listener->socket, &number, sizeof(number), MSG_NOSIGNAL) > 0 &&
	    poll(&(struct pollfd){ listener->socket, POLLIN, 0 }, 1, ANSWER_MS) > 0 &&
	    read(listener->socket, &sender, sizeof(sender)) == sizeof(sender))
		return sender == (int)info->ssi_pid;
	stop_listener(listener);
	return false;
}

void group_signal_start(struct group_signal *group)
{
	if (group->started)
		return;
	group->started = true;
	start_listener(&group->outside);
	if (group->outside.pid && !setpgid(group->outside.pid, 0))
		start_listener(&group->inside);
	group->late = is_asked_to_stop();
}

bool group_signal_received(struct group_signal *group, const struct signalfd_siginfo *info)
{
	bool inside = has_received(&group->inside, info);

	return !has_received(&group->outside, info) && group->outside.pid && inside;
}

void group_signal_stop(struct group_signal *group)
{
	stop_listener(&group->inside);
	stop_listener(&group->outside);
}
