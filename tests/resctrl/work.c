// SPDX-License-Identifier: MIT
/*
 * work STEP...: move about, and make traffic under whichever monitor id it then has.
 *
 *	join=FILE	write its pid there	into=CGROUP	a child cloned there takes the rest
 *	sleep=MS				charge=UNITS	on the socket that socket=N last
 *named
 */
#include <err.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int open_or_exit(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void clone_into(const char *cgroup)
{
	struct clone_args arguments = { .flags = CLONE_INTO_CGROUP,
					.exit_signal = SIGCHLD,
					.cgroup = open_or_exit(cgroup, O_RDONLY) };
	long pid = syscall(SYS_clone3, &arguments, sizeof(arguments));
	int status;

	if (pid)
		exit(pid < 0 || wait(&status) < 0 || status);
}

int main(int argc, char **argv)
{
	const char *socket = "0";
	int ret = 0;

	for (int i = 1; ret >= 0 && i < argc; i++) {
		const char *step = strsep(&argv[i], "="), *value = argv[i];

		if (!strcmp(step, "join"))
			ret = dprintf(open_or_exit(value, O_WRONLY), "%d", getpid());
		else if (!strcmp(step, "into"))
			clone_into(value);
		else if (!strcmp(step, "sleep"))
			usleep(strtol(value, NULL, 10) * 1000);
		else if (!strcmp(step, "socket"))
			socket = value;
		else
			ret = dprintf(open_or_exit("/sys/kernel/debug/fake_rdt", O_WRONLY),
				      "charge %d %s 2 %s", getpid(), socket, value);
	}
	return ret < 0;
}
