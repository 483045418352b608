/* SPDX-License-Identifier: MIT */
/* What per-cgroup perf events do not tell about CPUs: idle and switching time, and hotplug. */
#ifndef LIB_SOURCES_CGROUP_CPU_STATE_H
#define LIB_SOURCES_CGROUP_CPU_STATE_H

#include "sources/source.h"

struct pms_cpu_state {
	uint64_t idle_ns;	      /* since boot, to the nearest clock tick */
	int canary;		      /* an event that stops for good if the CPU goes offline */
	uint64_t enabled_ns, seen_ns; /* the canary's time when it last moved, and ours */
};

/* A state for each CPU of the scope, by number, in its arena. NULL if memory runs out. */
struct pms_cpu_state *pms_cpu_states_open(struct pms_scope *scope);
void pms_cpu_states_close(const struct pms_scope *scope, struct pms_cpu_state *states);

int pms_cpu_states_read_idle(const struct pms_scope *scope, struct pms_cpu_state *states);

/* A cgroup's CPU time from its open cpu.stat. Fails once the cgroup has been removed. */
int pms_read_cpu_stat(int fd, uint64_t *usage_ns);

/* Why some CPU is running uncounted, or NULL. */
const char *pms_cpu_states_shortfall(const struct pms_scope *scope, struct pms_cpu_state *states);

#endif
