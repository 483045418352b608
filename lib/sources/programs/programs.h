/* SPDX-License-Identifier: MIT */
/* What the two ways of counting by task share. */
#ifndef LIB_SOURCES_PROGRAMS_PROGRAMS_H
#define LIB_SOURCES_PROGRAMS_PROGRAMS_H

#include "sources/cgroup/counters.h"
#include "sources/programs/ledger.h"

struct pms_programs {
	struct pms_scope *scope;
	struct pms_cgroup_counters counters;
	struct pms_ledger ledger;
	int *fds; /* by CPU number, then counter */
	size_t cpus;
	bool may_sample; /* no better method is left to try */
	bool *unshared;	 /* by counter: it has lost no time, whatever a row's two clocks say */
	bool *behind;	 /* by counter: rows end at their tasks' last samples, and lack something */
	const char *shortfall;	  /* why every row may fall short in this read; or NULL */
	const char *unattributed; /* why some counts belong to no row */
};

static inline int *pms_programs_fds(const struct pms_programs *programs, int cpu)
{
	return &programs->fds[cpu * programs->counters.count];
}

/* Open the counters on each of the scope's CPUs, and refuse the events that opened on none. */
int pms_programs_open_counters(struct pms_programs *programs, struct pms_open how,
			       pmustat_error *error);

struct pms_programs_method {
	size_t state_size;
	/* Whether it can count here, found without changing anything; if not, -errno says why. */
	int (*prepare)(void *state, struct pms_programs *programs, pmustat_error *error);
	int (*start)(void *state, pmustat_error *error);
	void (*service)(void *state);
	/* Bring the ledger up to date. */
	int (*collect)(void *state, pmustat_error *error);
	/* Follows prepare(), even if that failed. */
	void (*close)(void *state);
};

/* With privilege: BPF charges each CPU's counts to the task that ran, for any target. */
extern const struct pms_programs_method pms_by_switch_method;

/* Without: each task of a command reports its own counts as it exits. */
extern const struct pms_programs_method pms_by_exit_method;

extern const char pms_cpu_missed[];

#endif
