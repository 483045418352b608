// SPDX-License-Identifier: MIT
/*
 * floor [-r RUNS] [ANYTHING...] PROGRAM: the least that counting a command takes. Hold a child,
 * open two events on it, let it go, and read.
 */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int open_on(pid_t child, uint64_t event)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = event,
					.disabled = 1,
					.inherit = 1,
					.enable_on_exec = 1 };

	return (int)syscall(SYS_perf_event_open, &attr, child, -1, -1, 0);
}

static int count(const char *program)
{
	uint64_t clock, faults;
	int gate[2], fd[2];
	pid_t child;
	char go;

	if (pipe(gate) < 0)
		return 1;
	child = fork();
	if (!child)
		_exit(read(gate[0], &go, 1) != 1 || execlp(program, program, NULL));
	fd[0] = open_on(child, PERF_COUNT_SW_TASK_CLOCK);
	fd[1] = open_on(child, PERF_COUNT_SW_PAGE_FAULTS);
	if (write(gate[1], "", 1) != 1 || waitpid(child, NULL, 0) < 0 ||
	    read(fd[0], &clock, sizeof(clock)) < 0 || read(fd[1], &faults, sizeof(faults)) < 0)
		return 1;
	fprintf(stderr, "%" PRIu64 " %" PRIu64 "\n", clock, faults);
	return close(fd[0]) || close(fd[1]) || close(gate[0]) || close(gate[1]);
}

int main(int argc, char **argv)
{
	long runs = argc > 2 && !strcmp(argv[1], "-r") ? strtol(argv[2], NULL, 10) : 1;
	int ret = 0;

	/* The kernel patches its code for the first and the last user of an event. */
	if (runs > 1)
		open_on(getpid(), PERF_COUNT_SW_PAGE_FAULTS);
	while (!ret && runs--)
		ret = count(argv[argc - 1]);
	return ret;
}
