/* SPDX-License-Identifier: MIT */
/* Events packed into groups, each of which the kernel runs all or nothing. */
#ifndef LIB_PLAN_PLAN_H
#define LIB_PLAN_PLAN_H

#include "plan/trial.h"

struct pms_group {
	unsigned int index;
	struct pms_part *leader; /* the others follow through next_in_group */
	size_t size;
	struct pms_pmu *pmu; /* of its hardware events; NULL if it has none */
	bool strict;	     /* written as {}: if one member cannot count, none does */
	bool pinned;	     /* by the user, with :D */
	bool timed;	     /* enabled only in its pass's turns, which a timer gives out */
	double share;	     /* of the time that it should get */
	unsigned int pass;   /* from 1; groups of one pass do not compete for counters */
};

/* One kind of core. */
struct pms_plan_pmu {
	const struct pms_pmu *pmu;
	size_t columns;
	uint64_t named_counters; /* by the events in that many columns */
	struct pms_counter_use use;
	bool probed, watchdog;
	unsigned int limit; /* of general counters, if the plan leaves free ones unused; or 0 */
};

/* What the plan's meters will count, if its owner has said. */
enum pms_plan_target {
	PMS_FOR_ANY,
	PMS_FOR_SELF,
	PMS_FOR_TASKS,
};

struct pmustat_plan {
	pmustat_host *host;
	struct pms_arena arena;
	struct pmustat_plan_options options;
	struct pms_events events; /* by column */
	enum pms_plan_target target;
	int least_fd;		       /* of its counters, as in struct pms_open */
	const struct pms_cpuset *cpus; /* that its meters will keep to, or NULL */
	struct pms_pmu *only_core;     /* of options.core_type, or NULL */
	unsigned int private_bundles;  /* up to this number, no later metric joins a bundle */
	struct pms_plan_pmu pmu[4];
	bool pinned_trials;
	uint64_t trials[256]; /* recent results; see fit.c */
	struct pms_group **group;
	size_t group_count, group_capacity;
	unsigned int passes; /* 0 until it is finished */
	unsigned int copies; /* of any pass that fit its limit on counters; 0 if it has no limit */
	struct pms_request *requests; /* of its metrics, the latest first */

	struct pms_metrics *metrics;
	void (*free_metrics)(struct pms_metrics *metrics);
	struct pms_event_index *index; /* made for the first metric */
};

/* A plan of @events, or of none, for the live machine, with a host that is freed along with it. */
int pms_lone_plan_new(const char *events, pmustat_plan **result, pmustat_error *error);
void pms_lone_plan_free(pmustat_plan *plan);

/* As pmustat_plan_finish(). Only @for_counting does this process's privilege matter. */
int pms_plan_finish(pmustat_plan *plan, bool for_counting, pmustat_error *error);

void pms_plan_set_target(pmustat_plan *plan, enum pmustat_target target);

/*
 * Provide the events of one metric, each a single event in perf's syntax, and store their columns.
 * Events that the plan already has are shared. With @together, they are kept in one group where
 * they fit, even if that means counting one twice. @core is as for pms_events_parse(). Fails with
 * -ENOENT, adding nothing, if a name is unknown. @columns must last until the plan is finished,
 * which may put other columns of the same events there.
 */
int pms_plan_require(pmustat_plan *plan, const char *const *names, size_t count,
		     struct pms_pmu *core, bool together, size_t *columns, pmustat_error *error);

/* Whether two columns of a finished plan count at the same moments even when multiplexed. */
bool pms_plan_same_group(const pmustat_plan *plan, size_t a, size_t b);

#endif
