/* SPDX-License-Identifier: MIT */
/* The state of counting by BPF. */
#ifndef LIB_SOURCES_CGROUP_BY_BPF_H
#define LIB_SOURCES_CGROUP_BY_BPF_H

#include "sources/cgroup/counters.h"
#include "sources/cgroup/program.h"
#include "sources/cgroup/seats.h"

/* How one counter fared in one lane during an interval. */
struct pms_bpf_coverage {
	bool applies, missed;
	bool waited; /* by its descriptor's times, where they are read */
};

struct pms_by_bpf {
	struct pms_scope *scope;
	struct pms_cgroups *cgroups;
	struct pms_cgroup_counters counters;
	struct pms_bpf *bpf;
	bool timed; /* the kernel tells the program how long a counter has run */
	bool started;
	uint64_t trusted_ns; /* from when the kernel is taken to trace every switch */
	unsigned int bank;   /* that the kernel is writing */

	/* By CPU and counter. A descriptor is kept only while its times must be read here. */
	int *fds;
	uint64_t *waited_ns;

	struct pms_bpf_coverage *coverage; /* by lane and counter */
	const char *shortfall;		   /* why every count of this interval is partial */
	uint64_t *totals;		   /* by cgroup key, like the rows */
	size_t totals_capacity;
	struct pms_bpf_estimate {
		uint64_t count, unseen_ns;
	} * estimate; /* by cgroup key */
	size_t estimate_capacity;
};

/* Lay out a row, and load the program for it. */
int pms_by_bpf_load(struct pms_by_bpf *source, pmustat_error *error);

/* Hand the program the counters of @cpu, opening them unless they are open. */
int pms_by_bpf_equip(struct pms_by_bpf *source, int cpu);

/* Add up the subtrees of the ledger, and put them in the grid. */
int pms_by_bpf_fill(struct pms_by_bpf *source, const struct pmustat_ledger *ledger,
		    const struct pms_grid *grid);

static inline int *pms_by_bpf_fds(const struct pms_by_bpf *source, int cpu)
{
	return source->fds + cpu * source->counters.count;
}

/* Whether only its descriptor can tell for certain that its group has not been multiplexed. */
static inline bool pms_by_bpf_times_outside(const struct pms_by_bpf *source, size_t counter)
{
	return !source->timed && source->counters.counter[counter].multiplexes;
}

#endif
