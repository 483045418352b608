/* SPDX-License-Identifier: MIT */
/* The counters that a plan may use. */
#ifndef LIB_PLAN_COUNTERS_H
#define LIB_PLAN_COUNTERS_H

#include "plan/plan.h"

/* What the plan knows about @pmu so far. */
struct pms_plan_pmu *pms_plan_pmu(pmustat_plan *plan, const struct pms_pmu *pmu);

/*
 * Found by trying, or under a sysroot assumed; free is within the plan's limits. If the number is
 * unknown, both numbers are PMS_GENERAL_LIMIT.
 */
struct pms_counter_use pms_plan_counters(pmustat_plan *plan, struct pms_pmu *pmu);

/* Plan as for pinned groups from now on, because others leave an ordinary one no room. */
void pms_plan_try_pinned(pmustat_plan *plan);

/* Whether that is so, and the real groups are to be pinned as well. */
static inline bool pms_plan_wants_pins(const pmustat_plan *plan)
{
	return plan->pinned_trials &&
	       (plan->target == PMS_FOR_TASKS || plan->target == PMS_FOR_SELF);
}

#endif
