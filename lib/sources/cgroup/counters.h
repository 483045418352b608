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
	enum pmustat_status status; /* why it was refused */
	const char *reason;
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
	size_t multiplexing_groups;
	bool preemptions; /* are wanted too; only the BPF program counts them */
};

static inline bool pms_cgroup_wants_preemptions(const struct pms_scope *scope, size_t column)
{
	const struct pms_event *event = scope->plan->events.event[column];

	return event->kind == PMS_EVENT_PREEMPTIONS && pms_scope_wants(scope, event);
}

/* List the parts that the scope wants, group by group, in its arena. */
int pms_cgroup_counters_list(struct pms_scope *scope, struct pms_cgroup_counters *counters);

void pms_cgroup_refuse_preemptions(struct pms_scope *scope, enum pmustat_status status,
				   const char *reason);

/* Whether it is meant for @cpu, even if it has been refused there. */
bool pms_cgroup_counter_covers(const struct pms_cgroup_counter *counter, int cpu);

/*
 * Open the counters on how->cpu into @fds, with -1 for each that is not there. A counter's first
 * opening decides whether it is refused, and in which group it runs. Fails, with nothing left
 * open, only when descriptors or memory run out.
 */
int pms_cgroup_counters_open(struct pms_cgroup_counters *counters, const struct pms_open *how,
			     int *fds);

/*
 * After the first opening on every CPU, refuse the events that have no counter at all. One that
 * only some kind of core lacks stays, and its refused counters mark the cgroups that run there.
 */
int pms_cgroup_counters_refuse_unopened(struct pms_cgroup_counters *counters);

/* Add to @value that its cgroup ran for @time_ns where the refused @counter could not count. */
void pms_cgroup_counter_miss(const struct pms_cgroup_counter *counter, uint64_t time_ns,
			     pmustat_value *value);

/* Whether a group ran for so much less than its fair share that it is no basis for an estimate. */
static inline bool pms_cgroup_is_sliver(const struct pms_cgroup_counters *counters,
					uint64_t enabled_ns, uint64_t running_ns)
{
	return running_ns < enabled_ns &&
	       running_ns <= enabled_ns / 16 / counters->multiplexing_groups;
}

#define PMS_SLIVER \
	"a cgroup had the counter for too little of its time to estimate the rest; count for longer, with fewer events, or with --passes"

/* Whether a cgroup can have events of its own: 0, -ENOENT for want of the controller, or -errno. */
int pms_cgroup_try_event(int directory_fd, int cpu);

#define PMS_NO_CONTROLLER                                                                          \
	"these cgroups lack the perf_event controller; give a path in its cgroup v1 mount, or if " \
	"there is none, enable any controller in the root's cgroup.subtree_control"

#endif
