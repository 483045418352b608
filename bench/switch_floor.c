// SPDX-License-Identifier: MIT
/*
 * switch_floor CPU READS HOOKS COMMAND...: the least that counting cgroups adds to a switch. While
 * the command runs, a BPF program reads READS msr/tsc/ events of that CPU, with their times, and
 * keeps nothing. With 2 HOOKS, an empty one runs where a task resumes, if the kernel has that.
 */
#include <bpf/bpf.h>
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_READS 8
#define MOVE(to, value)                                      \
	{                                                    \
		BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, value \
	}

static int open_events(int cpu, int count)
{
	int map = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, 4, 4, MOST_READS, NULL);
	FILE *file = fopen("/sys/bus/event_source/devices/msr/type", "r");
	struct perf_event_attr attr = { .size = sizeof(attr) };
	char type[16];

	if (map < 0 || !file || !fgets(type, sizeof(type), file))
		err(1, "cannot make a map of msr events");
	fclose(file);
	attr.type = strtoul(type, NULL, 10);
	for (int i = 0; i < count; i++) {
		int fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);

		if (fd < 0 || bpf_map_update_elem(map, &i, &fd, BPF_ANY))
			err(1, "cannot open msr/tsc/");
	}
	return map;
}

static int attach(const char *tracepoint, int map, int reads)
{
	const int size = sizeof(struct bpf_perf_event_value);
	struct bpf_insn code[MOST_READS * 7 + 2], *at = code;

	for (int i = 0; i < reads; i++) {
		const struct bpf_insn one[] = {
			{ BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, 0, map },
			{ 0 },
			MOVE(BPF_REG_2, i),
			{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_3, BPF_REG_10, 0, 0 },
			{ BPF_ALU64 | BPF_ADD, BPF_REG_3, 0, 0, -size },
			MOVE(BPF_REG_4, size),
			{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_perf_event_read_value },
		};

		at = mempcpy(at, one, sizeof(one));
	}
	*at++ = (struct bpf_insn)MOVE(BPF_REG_0, 0);
	*at++ = (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT };
	return bpf_raw_tracepoint_open(tracepoint,
				       bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL,
						     "Dual MIT/GPL", code, at - code, NULL));
}

int main(int argc, char **argv)
{
	int reads = argc > 4 ? (int)strtol(argv[2], NULL, 10) : -1, map;

	if (reads < 0 || reads > MOST_READS)
		errx(2, "usage: switch_floor CPU READS HOOKS COMMAND...");
	map = open_events((int)strtol(argv[1], NULL, 10), reads);
	if (attach("sched_switch", map, reads) < 0)
		err(1, "cannot attach to sched_switch");
	if (!strcmp(argv[3], "2"))
		attach("sched_exit_tp", map, 0);
	if (!fork())
		_exit(execvp(argv[4], argv + 4));
	return wait(NULL) < 0;
}
