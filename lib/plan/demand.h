/* SPDX-License-Identifier: MIT */
/* Which of a core PMU's counters an event can use. */
#ifndef LIB_PLAN_DEMAND_H
#define LIB_PLAN_DEMAND_H

#include <pmustat/core.h>

#include "events/event.h"

/* In the allocator's masks, general counters come first and fixed ones from this bit. */
#define PMS_GENERAL_LIMIT 40
#define PMS_FIXED_COUNTERS (~pmustat_counters_first(PMS_GENERAL_LIMIT))
#define PMS_FIXED_COUNTER(number) (UINT64_C(1) << (PMS_GENERAL_LIMIT + (number)))
#define PMS_ARM_CYCLE_COUNTER PMS_FIXED_COUNTER(0)
#define PMS_INTEL_INSTRUCTION_COUNTER PMS_FIXED_COUNTER(0)
#define PMS_INTEL_CYCLE_COUNTER PMS_FIXED_COUNTER(1)

/* Intel's top-down events count only in a group that this one leads. */
#define PMS_INTEL_SLOTS 0x400

bool pms_is_amd(const struct pms_pmu *pmu);
bool pms_is_slots(const struct pms_part *part);
bool pms_needs_slots(const struct pms_part *part);

/* The modes that a top-down event counts in are always those of its leader. */
static inline unsigned int pms_modes(const struct pms_part *part)
{
	return part->encoding.flags &
	       (PMS_EXCLUDE_USER | PMS_EXCLUDE_KERNEL | PMS_EXCLUDE_HOST | PMS_EXCLUDE_GUEST);
}

/* Registers that some Intel events need beside a counter. Events with equal values share one. */
struct pms_extra_register {
	const char *name;
	unsigned int count;
};

/* The kind that @part needs, with its @value; or NULL. */
const struct pms_extra_register *pms_extra_register(const struct pms_part *part, uint64_t *value);

/* Set a one-bit term. Returns false if the PMU has none of that name. */
bool pms_set_term(struct pms_pmu *pmu, const char *term, struct pms_encoding *encoding);

/* For a part on a core PMU, which remembers the answer. */
struct pmustat_demand pms_demand(struct pms_part *part);

/* The same without the vendor's counter masks: no kernel can do more than this allows. */
struct pmustat_demand pms_loosest_demand(struct pms_part *part);

/* Whether it can count nowhere but on a chained pair. */
static inline bool pms_takes_pair(struct pmustat_demand demand)
{
	return demand.paired && !demand.alone;
}

#endif
