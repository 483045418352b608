/* SPDX-License-Identifier: MIT */
/* Whether events can all count at the same time. */
#ifndef LIB_PLAN_FIT_H
#define LIB_PLAN_FIT_H

#include "plan/demand.h"
#include "plan/plan.h"

/* The parts that would count at the same time. It is overfull if the array cannot hold them. */
struct pms_load {
	struct pms_part *part[4 * PMUSTAT_COUNTERS_MAX];
	size_t count;
	bool overfull;
};

bool pms_is_core_event(const struct pms_event *event);

void pms_load_clear(struct pms_load *load);

/* Add the event's parts on core PMUs. */
void pms_load_add(struct pms_load *load, const struct pms_event *event);

/* Add every event of the plan that is in @bundle. */
void pms_load_add_bundle(struct pms_load *load, const pmustat_plan *plan, unsigned int bundle);

void pms_load_add_group(struct pms_load *load, const struct pms_group *group);

/* NULL if the load fits the counters that are free; otherwise a PMU on which it does not. */
struct pms_pmu *pms_overfull_pmu(pmustat_plan *plan, const struct pms_load *load);

/* The same if the load were pinned, and so had every counter that is not. */
struct pms_pmu *pms_overfull_pmu_if_pinned(pmustat_plan *plan, const struct pms_load *load);

/* The kind of register of which the load needs more than @pmu has, or NULL. */
const struct pms_extra_register *pms_load_lacks_register(const struct pms_load *load,
							 const struct pms_pmu *pmu);

/* Whether it has top-down events, or their leader, in different modes. */
bool pms_load_mixes_modes(const struct pms_load *load);

/* Whether it is missing or refused even alone, and so takes no counter. */
bool pms_cannot_open(struct pms_part *part);

/*
 * Its rank in a group, lowest first. The kernel places members in order, so pairs go early.
 * Top-down events follow their leader, and stay with it if the group is broken up.
 */
unsigned int pms_group_rank(struct pms_part *part);
#define PMS_GROUP_RANKS 4

#endif
