// SPDX-License-Identifier: MIT
/* How many counters a plan may use: those that are free, within its limits. */
#include "plan/counters.h"

#include "plan/demand.h"

struct pms_plan_pmu *pms_plan_pmu(pmustat_plan *plan, const struct pms_pmu *pmu)
{
	struct pms_plan_pmu *known = plan->pmu, *last = known + PMS_COUNT(plan->pmu) - 1;

	while (known < last && known->pmu && known->pmu != pmu)
		known++;
	if (known->pmu != pmu)
		*known = (struct pms_plan_pmu){ .pmu = pmu };
	return known;
}

/* The counters that the plan's events name on the PMU. Each event is looked at only once. */
static uint64_t named_counters(const pmustat_plan *plan, struct pms_plan_pmu *known)
{
	for (; known->columns < plan->events.count; known->columns++)
		for (const struct pms_part *part = plan->events.event[known->columns]->parts; part;
		     part = part->next)
			if (part->pmu == known->pmu)
				known->named_counters |= part->counter_mask;
	return known->named_counters;
}

/* For a machine that cannot be tried: what the tables imply, or its family has had for a decade. */
static void assume(pmustat_plan *plan, struct pms_pmu *pmu, struct pms_plan_pmu *known)
{
	uint64_t named = named_counters(plan, known);
	bool intel = pmu->intel;
	struct pms_counter_use *use = &known->use;

	known->watchdog = (intel || pms_is_amd(pmu)) && plan->host->captured_watchdog;
	use->total = named >> 4 ? 64 - __builtin_clzll(named) : intel ? 4 : 6;
	use->free = use->total - (known->watchdog && !intel);
	use->fixed_taken = known->watchdog && intel ? PMS_INTEL_CYCLE_COUNTER : 0;
	if (plan->options.counters)
		use->total = use->free = plan->options.counters;
}

void pms_plan_try_pinned(pmustat_plan *plan)
{
	plan->pinned_trials = true;
	for (size_t i = 0; i < PMS_COUNT(plan->pmu); i++)
		plan->pmu[i].probed = false;
}

static void probe(pmustat_plan *plan, struct pms_pmu *pmu, struct pms_counter_use *use)
{
	*use = pms_trial_counters(pmu, plan->pinned_trials);
	if (use->total && !use->free && !plan->pinned_trials && !plan->passes) {
		pms_plan_try_pinned(plan);
		*use = pms_trial_counters(pmu, true);
	}
}

/* Pinned groups leave a counter to the programs that they go before. */
static unsigned int within_limits(const pmustat_plan *plan, unsigned int free)
{
	size_t spare = plan->options.spare ? plan->options.spare : pms_plan_wants_pins(plan);
	unsigned int limit = free > spare ? free - spare : free > 0;

	if (plan->options.counters && plan->options.counters < limit)
		limit = plan->options.counters;
	return plan->options.meters > 1 && limit ? limit / plan->options.meters ?: 1 : limit;
}

struct pms_counter_use pms_plan_counters(pmustat_plan *plan, struct pms_pmu *pmu)
{
	struct pms_plan_pmu *known = pms_plan_pmu(plan, pmu);
	struct pms_counter_use use;
	unsigned int free;

	if (plan->host->sysroot)
		assume(plan, pmu, known);
	else if (!known->probed)
		probe(plan, pmu, &known->use);
	known->probed = true;
	use = known->use;
	if (!use.total || use.total > PMS_GENERAL_LIMIT)
		use.total = use.free = PMS_GENERAL_LIMIT;
	free = use.free;
	use.free = within_limits(plan, free);
	if (!plan->passes)
		known->limit = use.free < free ? use.free : 0;
	/* Only one of the meters can have the counters that are for cycles and instructions. */
	if (plan->options.meters > 1)
		use.fixed_taken |= PMS_FIXED_COUNTER(0) | PMS_FIXED_COUNTER(1);
	return use;
}
