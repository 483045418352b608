/* SPDX-License-Identifier: MIT */
/* Which of a core PMU's counters an event can use. */
#ifndef LIB_PLAN_DEMAND_H
#define LIB_PLAN_DEMAND_H

#include <pmustat/core.h>

#include "events/event.h"

/* In the allocator's masks, general counters come first and fixed ones from this bit. */
#define PMS_GENERAL_LIMIT 40
#define PMS_FIXED_COUNTERS (~pmustat_counters_first(PMS_GENERAL_LIMIT))

/* Intel's top-down events count only in a group that this one leads. */
#define PMS_INTEL_SLOTS 0x400

bool pms_is_arm(struct pms_pmu *pmu);
bool pms_is_intel(struct pms_pmu *pmu);
bool pms_is_slots(const struct pms_part *part);
bool pms_needs_slots(const struct pms_part *part);

/* Set a one-bit term. Returns false if the PMU has none of that name. */
bool pms_set_term(struct pms_pmu *pmu, const char *term, struct pms_encoding *encoding);

/* For a part on a core PMU, which remembers the answer. */
struct pmustat_demand pms_demand(struct pms_part *part);

/* Whether it can count nowhere but on a chained pair. */
static inline bool pms_takes_pair(struct pmustat_demand demand)
{
	return demand.paired && !demand.alone;
}

#endif
