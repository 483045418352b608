// SPDX-License-Identifier: MIT
/*
 * The kernel detaches a dead process's probes, but keeps their definitions, and with them the files
 * that they name. Without the sweeper those would stay until the next run that uses a probe.
 */
#include "common/sweeper.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SWEEPS 3
#define SWEEP_GAP_MS 200

/* The process's descriptors are closed once it has exited, and a held command's soon after. */
static _Noreturn void sweep(pmustat_host *host, int fd, int pidfd)
{
	int null = open("/dev/null", O_RDWR);
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	for (int i = 0; i < 3; i++)
		dup2(null, i);
	if (read(fd, &byte, 1) == 1)
		_exit(0);
	poll(&(struct pollfd){ pidfd, POLLIN, 0 }, 1, pidfd < 0 ? SWEEP_GAP_MS : -1);
	for (int i = 0; i < SWEEPS; i++) {
		poll(NULL, 0, i * SWEEP_GAP_MS);
		pmustat_host_remove_probes(host);
	}
	_exit(0);
}

/* It is a grandchild, so that it is not taken for a part of the command. */
int sweeper_start(pmustat_host *host)
{
	int pair[2], pidfd, child;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return 0;
	pidfd = (int)syscall(SYS_pidfd_open, getpid(), 0);
	child = fork();
	if (!child) {
		close(pair[0]);
		if (!fork())
			sweep(host, pair[1], pidfd);
		_exit(0);
	}
	if (child > 0)
		waitpid(child, NULL, 0);
	if (pidfd >= 0)
		close(pidfd);
	close(pair[1]);
	return pair[0];
}

void sweeper_stop(int fd)
{
	char byte = 0;

	if (!fd)
		return;
	if (send(fd, &byte, 1, MSG_NOSIGNAL) == 1)
		recv(fd, &byte, 1, 0);
	close(fd);
}
