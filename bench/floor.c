// SPDX-License-Identifier: MIT
/*
 * floor [-r RUNS EVENTS] [ANYTHING...] PROGRAM: the least that counting a command takes. Hold a
 * child that shares our memory, open two events on it or EVENTS of them, let it go, and read.
 */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_EVENTS 4

static const uint64_t events[MOST_EVENTS] = { PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_TASK_CLOCK,
					      PERF_COUNT_SW_CONTEXT_SWITCHES,
					      PERF_COUNT_SW_CPU_MIGRATIONS };
static int gate[2];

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

static int be_child(void *program)
{
	char go;

	return read(gate[0], &go, 1) != 1 || execlp(program, program, NULL);
}

static int count(char *program, long event_count)
{
	static _Alignas(16) char stack[1 << 16];
	pid_t child = clone(be_child, stack + sizeof(stack), CLONE_VM | SIGCHLD, program);
	uint64_t value, sum = 0;
	int fd[MOST_EVENTS];

	for (long i = 0; i < event_count; i++)
		fd[i] = open_on(child, events[i]);
	if (write(gate[1], "", 1) != 1 || waitpid(child, NULL, 0) < 0)
		return 1;
	for (long i = 0; i < event_count; i++) {
		if (read(fd[i], &value, sizeof(value)) < 0 || close(fd[i]))
			return 1;
		sum += value;
	}
	return fprintf(stderr, "%" PRIu64 "\n", sum) < 0;
}

int main(int argc, char **argv)
{
	int repeats = argc > 3 && !strcmp(argv[1], "-r");
	long runs = repeats ? strtol(argv[2], NULL, 10) : 1;
	long event_count = repeats ? strtol(argv[3], NULL, 10) : 2;
	int ret = event_count > MOST_EVENTS || pipe(gate) < 0;

	/* The kernel patches its code for the first and the last user of an event. */
	for (long i = 0; !ret && repeats && i < event_count; i++)
		open_on(getpid(), events[i]);
	while (!ret && runs--)
		ret = count(argv[argc - 1], event_count);
	return ret;
}
