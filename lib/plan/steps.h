/* SPDX-License-Identifier: MIT */
/* The steps from a list of events to groups. */
#ifndef LIB_PLAN_STEPS_H
#define LIB_PLAN_STEPS_H

#include "plan/plan.h"

/* Append events, unless the plan is finished. */
int pms_plan_parse(pmustat_plan *plan, const char *text, struct pms_pmu *core,
		   pmustat_error *error);

/* Drop parts for kinds of core that are offline, and add ones for those that lack the event. */
int pms_plan_match_cores(pmustat_plan *plan, struct pms_event *event);

/* Set only_core. */
int pms_plan_choose_core(pmustat_plan *plan, const char *name, pmustat_error *error);

/* Divide the events from column @first on as the options say. -ENOMEM drops them. */
int pms_plan_split(pmustat_plan *plan, size_t first);

/* Refuse a {} that cannot run, dissolve a weak one, and give top-down events their leader. */
int pms_plan_check_bundles(pmustat_plan *plan, pmustat_error *error);

/* Give up kernel mode, and add ":u" to the name, for the events that may not count it. */
int pms_plan_choose_modes(pmustat_plan *plan, pmustat_error *error);

/* Make the passes and groups. This and the steps below return 0 or -ENOMEM. */
int pms_plan_arrange(pmustat_plan *plan, unsigned int *passes);

/* If all events fit together, put them in pass 1. */
bool pms_plan_fits_one_pass(pmustat_plan *plan);

/* Give each event a pass, so that the events of one pass fit together. */
int pms_plan_choose_passes(pmustat_plan *plan, unsigned int *passes);

/* How core events that the user has not grouped are put in groups, and in what order. */
enum pms_layout {
	PMS_LARGE_GROUPS, /* one for each pass */
	PMS_BY_PASS,	  /* one for each bundle or lone event, with those of a pass in a row */
	PMS_BY_COLUMN,	  /* the same in the user's order, as perf has them */
	PMS_BY_SIZE,	  /* the same, in the order that perf gives the groups of metrics */
};

int pms_plan_make_groups(pmustat_plan *plan, unsigned int passes, enum pms_layout layout);

struct pms_least_share {
	double share; /* among the groups that run at all */
	bool starves; /* a group that is not pinned never runs */
};

/* Work out the share of each group. */
int pms_plan_share_time(pmustat_plan *plan, struct pms_least_share *least);

/* For each column, the next one in the same bundle or 0. NULL if memory runs out. */
size_t *pms_plan_link_bundles(const pmustat_plan *plan, struct pms_arena *arena);

static inline bool pms_event_has_flag(const struct pms_event *event, unsigned int flags)
{
	return event->parts && (event->parts->encoding.flags & flags);
}

#endif
