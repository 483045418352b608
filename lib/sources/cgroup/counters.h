/* SPDX-License-Identifier: MIT */
/* The perf events of a plan, as both ways of counting cgroups open them. */
#ifndef LIB_SOURCES_CGROUP_COUNTERS_H
#define LIB_SOURCES_CGROUP_COUNTERS_H

#include "sources/group.h"
#include "sources/source.h"

enum pms_counter_state {
	PMS_COUNTER_UNTRIED,
	PMS_COUNTER_ACCEPTED,
	PMS_COUNTER_REFUSED,
	PMS_COUNTER_BUILT_IN, /* counted without a perf event */
};

struct pms_cgroup_counter {
	struct pms_part *part;
	enum pms_counter_state state;
	/* Once it is accepted. */
	size_t leader;	   /* its own index if it leads; always an earlier one otherwise */
	size_t position;   /* in its group */
	size_t members;	   /* of the group that it leads, itself included */
	bool multiplexes;  /* that group may have to share the PMU */
	unsigned int word; /* in a BPF slot */
};

struct pms_cgroup_counters {
	struct pms_scope *scope;
	struct pms_cgroup_counter *counter;
	size_t count;
};

/* List the parts that the scope wants, group by group, in its arena. */
int pms_cgroup_counters_list(struct pms_scope *scope, struct pms_cgroup_counters *counters);

bool pms_cgroup_counter_runs_on(const struct pms_cgroup_counter *counter, int cpu);

/*
 * Open the counters on how->cpu into @fds, with -1 for each that is not there. A counter's first
 * opening decides whether it is refused, and in which group it runs. Fails, with nothing left
 * open, only when descriptors or memory run out.
 */
int pms_cgroup_counters_open(struct pms_cgroup_counters *counters, const struct pms_open *how,
			     int *fds);

/* Whether a cgroup can have events of its own: 0, -ENOENT for want of the controller, or -errno. */
int pms_cgroup_try_event(int directory_fd, int cpu);

#define PMS_NO_CONTROLLER                                                                          \
	"these cgroups lack the perf_event controller; give a path in its cgroup v1 mount, or if " \
	"there is none, enable any controller in the root's cgroup.subtree_control"

#endif
