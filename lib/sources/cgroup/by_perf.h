/* SPDX-License-Identifier: MIT */
/* The state of counting cgroups without BPF. */
#ifndef LIB_SOURCES_CGROUP_BY_PERF_H
#define LIB_SOURCES_CGROUP_BY_PERF_H

#include "sources/cgroup/cpu_state.h"
#include "sources/cgroup/nesting.h"
#include "sources/cgroup/tree.h"

/* One cgroup's events. */
struct pms_cgroup_events {
	int *fds;		  /* by CPU, in the scope's order, and counter; then cpu.stat */
	struct pms_reading *last; /* likewise */
	uint64_t *lead; /* by place and column: how far its children have been read ahead of it */
	struct pms_nested nested;
};

struct pms_by_perf {
	struct pms_cgroup_counters counters; /* first */
	struct pms_scope *scope;
	struct pms_cgroups *cgroups;
	struct pms_nesting nesting; /* all zeros unless the groups take turns */
	size_t cpu_fds;		    /* of one cgroup on one CPU */
	size_t fd_count;	    /* of one cgroup */
	size_t cells;		    /* places times columns */
	uint64_t *buffer;
	struct pms_cpu_state *cpu;

	struct pmustat_slot_pool pool;
	struct pms_cgroup_events *events; /* by slot */
	size_t events_capacity;
	bool full; /* of descriptors */
	bool use_cpu_stat;
	bool tried, started;

	uint64_t *below; /* like the grid: the sum of each row's children */
	size_t below_capacity;
};

/* The idle task belongs to the machine's root cgroup, but its time is not CPU time. */
static inline bool pms_holds_idle_task(const struct pms_cgroup_node *node)
{
	return node->cgroup.id == PMS_ROOT_CGROUP_ID && node->shown;
}

/* Put what a cgroup has counted since its last read in its rows. */
void pms_by_perf_read(const struct pms_by_perf *source, const struct pms_cgroup_node *node,
		      const struct pms_grid *grid);

/* Make those rows cover its children's, which must be finished, and mark any @shortfall. */
void pms_by_perf_finish(struct pms_by_perf *source, const struct pms_cgroup_node *node,
			const struct pms_grid *grid, const char *shortfall);

#endif
