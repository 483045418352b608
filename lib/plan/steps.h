/* SPDX-License-Identifier: MIT */
/* The steps from a list of events to groups. */
#ifndef LIB_PLAN_STEPS_H
#define LIB_PLAN_STEPS_H

#include "plan/plan.h"

/* Append events, unless the plan is finished. */
int pms_plan_parse(pmustat_plan *plan, const char *text, struct pms_pmu *core,
		   pmustat_error *error);

/* Refuse a {} that cannot run, dissolve a weak one, and give top-down events their leader. */
int pms_plan_check_bundles(pmustat_plan *plan, pmustat_error *error);

/* Give each event a pass, so that the events of one pass fit together. */
int pms_plan_choose_passes(pmustat_plan *plan, unsigned int *passes, pmustat_error *error);

int pms_plan_make_groups(pmustat_plan *plan, unsigned int passes, pmustat_error *error);

/* For each column, the next one in the same bundle or 0. NULL if memory runs out. */
size_t *pms_plan_link_bundles(const pmustat_plan *plan, struct pms_arena *arena);

static inline bool pms_event_has_flag(const struct pms_event *event, unsigned int flags)
{
	return event->parts && (event->parts->encoding.flags & flags);
}

#endif
