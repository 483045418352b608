// SPDX-License-Identifier: MIT
/*
 * Run a command with its output on stderr, and print its wall ns, CPU us and peak KiB. A child's
 * peak memory is never below that of the process that started it, so this one is kept tiny.
 */
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"

static long long microseconds(struct timeval time)
{
	return time.tv_sec * 1000000LL + time.tv_usec;
}

int main(int argc, char **argv)
{
	posix_spawn_file_actions_t actions;
	struct rusage usage;
	long long start, wall;
	int status, ret;
	pid_t child;

	if (argc < 2 || posix_spawn_file_actions_init(&actions) ||
	    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO))
		return 1;

	start = now_ns();
	ret = posix_spawnp(&child, argv[1], &actions, NULL, argv + 1, environ);
	if (ret) {
		fprintf(stderr, "%s: %s\n", argv[1], strerror(ret));
		return 1;
	}
	if (wait4(child, &status, 0, &usage) < 0)
		return 1;
	wall = now_ns() - start;

	printf("%lld %lld %ld\n", wall, microseconds(usage.ru_utime) + microseconds(usage.ru_stime),
	       usage.ru_maxrss);
	return status != 0;
}
