/* SPDX-License-Identifier: MIT */
/* The state of counting by BPF. */
#ifndef LIB_SOURCES_CGROUP_BY_BPF_H
#define LIB_SOURCES_CGROUP_BY_BPF_H

#include "sources/cgroup/counters.h"
#include "sources/cgroup/loans.h"
#include "sources/cgroup/rotation.h"
#include "sources/cgroup/slots.h"
#include "sources/perf/turns.h"

/* How one counter fared in one partition during an interval. */
struct pms_bpf_coverage {
	bool missed;
	bool waited; /* by its descriptor's times, where they are read */
};

struct pms_by_bpf {
	struct pms_cgroup_counters counters; /* first */
	struct pms_scope *scope;
	struct pms_cgroups *cgroups;
	struct pms_charge *charge;
	struct pms_charge_listener listener;
	bool timed; /* the kernel tells the program how long a counter has run */
	struct pms_rotation *rotation;
	struct pms_turns turns;
	struct pms_loans loans;
	bool has_slots, started;
	bool assigned; /* a cgroup that may be running has got a slot since the last flush */
	uint64_t resume_hook_until_ns; /* unless it turns out to be needed */
	unsigned int bank;	       /* that the kernel is writing */

	/* A partition is the CPUs of one place that have the same counters: one kind of core. */
	uint32_t *partition_of_cpu;
	int *cpu_of_partition; /* any one of them */
	uint32_t partitions;

	/* By CPU and counter. A descriptor is kept only while its times must be read here. */
	int *fds;
	uint64_t *waited_ns;

	struct pms_bpf_coverage *coverage; /* by partition and counter */
	const char *shortfall;		   /* why every count of this interval is partial */
	uint64_t *totals;		   /* by cgroup key, like the slots */
	size_t totals_capacity;
	struct pms_bpf_estimate *estimate; /* by cgroup key */
	size_t estimate_capacity;
};

/* Lay out a slot, and load the program for it. */
int pms_by_bpf_load(struct pms_by_bpf *source, pmustat_error *error);

/* Hand the program the counters of @cpu, opening them unless they are open. */
int pms_by_bpf_attach_counters(struct pms_by_bpf *source, int cpu);

/* Add up the subtrees of a bank of slots, and put them in the grid. */
int pms_by_bpf_fill(struct pms_by_bpf *source, const uint64_t *slots, const struct pms_grid *grid);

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
