/* SPDX-License-Identifier: MIT */
/* The processes of one cgroup, from /proc. */
#ifndef CLI_TOP_PROCESSES_H
#define CLI_TOP_PROCESSES_H

#include "top/columns.h"

struct process {
	int pid;
	char state;
	char command[256];
	unsigned long long start_ticks, cpu_ns, faults; /* the last two since it started */
	struct cell cpu, fault_rate, threads, resident;
};

/* Start from all zero. */
struct processes {
	uint64_t cgroup_id; /* 0 unless it is open */
	int directory_fd;
	struct process *process; /* the busiest first */
	size_t count;
	size_t hidden; /* in another PID namespace */
	size_t scroll;
	unsigned int reads;
	uint64_t read_ns; /* since boot */
};

/* These two return 0 or -errno. Opening reads too, but only a second read gives rates. */
int processes_open(struct processes *list, const struct pmustat_row *cgroup);
int processes_read(struct processes *list);
void processes_close(struct processes *list);

#endif
