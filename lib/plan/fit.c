// SPDX-License-Identifier: MIT
/* Asking the allocator, and then the kernel, whether events fit. */
#include "plan/fit.h"

#include "plan/trial.h"

static bool is_on_core(const struct pms_part *part)
{
	return part->pmu && part->pmu->core;
}

bool pms_is_core_event(const struct pms_event *event)
{
	return event->parts && is_on_core(event->parts);
}

void pms_load_clear(struct pms_load *load)
{
	load->count = 0;
	load->overfull = false;
}

void pms_load_add(struct pms_load *load, const struct pms_event *event)
{
	for (struct pms_part *part = event->parts; part && is_on_core(part); part = part->next) {
		if (load->count < PMS_COUNT(load->part))
			load->part[load->count++] = part;
		else
			load->overfull = true;
	}
}

void pms_load_add_bundle(struct pms_load *load, const pmustat_plan *plan, unsigned int bundle)
{
	for (size_t i = 0; i < plan->events.count; i++)
		if (plan->events.event[i]->bundle == bundle)
			pms_load_add(load, plan->events.event[i]);
}

bool pms_cannot_open(struct pms_part *part)
{
	return is_on_core(part) && !part->pmu->host->sysroot && !pms_needs_slots(part) &&
	       !pms_trial_opens(part);
}

unsigned int pms_group_rank(struct pms_part *part)
{
	if (!is_on_core(part))
		return 3;
	return pms_is_slots(part) ? 0 : pms_demand(part).paired ? 1 : 2;
}

/* The counters that the plan's events name on @pmu. Each event is looked at only once. */
static uint64_t mentioned_counters(pmustat_plan *plan, const struct pms_pmu *pmu)
{
	struct pms_mentions *seen = plan->mentions, *last = seen + PMS_COUNT(plan->mentions) - 1;

	while (seen < last && seen->pmu && seen->pmu != pmu)
		seen++;
	if (seen->pmu != pmu)
		*seen = (struct pms_mentions){ .pmu = pmu };
	for (; seen->columns < plan->events.count; seen->columns++)
		for (const struct pms_part *part = plan->events.event[seen->columns]->parts; part;
		     part = part->next)
			if (part->pmu == pmu)
				seen->counters |= part->counter_mask;
	return seen->counters;
}

/* For a machine that cannot be tried: what its family has had for a decade. */
static unsigned int assumed_counters(pmustat_plan *plan, struct pms_pmu *pmu)
{
	uint64_t mentioned = mentioned_counters(plan, pmu);

	if (mentioned >> 4)
		return 64 - __builtin_clzll(mentioned);
	return pms_is_intel(pmu) ? 4 : 6;
}

unsigned int pms_plan_counters(pmustat_plan *plan, struct pms_pmu *pmu)
{
	unsigned int count = plan->options.counters;

	if (!count)
		count = plan->host->sysroot ? assumed_counters(plan, pmu) : pms_trial_counters(pmu);
	return count && count < PMS_GENERAL_LIMIT ? count : PMS_GENERAL_LIMIT;
}

/* One PMU's share of a load, in the order of a group. */
struct share {
	struct pmustat_demand demand[PMUSTAT_COUNTERS_MAX];
	struct pms_encoding encoding[PMUSTAT_COUNTERS_MAX + 1];
	size_t demands, encodings;
};

static bool take_share(const struct pms_load *load, struct pms_pmu *pmu, struct share *share)
{
	bool has_slots = false;

	share->demands = share->encodings = 0;
	for (unsigned int rank = 0; rank < PMS_GROUP_RANKS; rank++) {
		for (size_t i = 0; i < load->count; i++) {
			struct pms_part *part = load->part[i];

			if (part->pmu != pmu || pms_group_rank(part) != rank ||
			    pms_cannot_open(part))
				continue;
			if (share->demands == PMUSTAT_COUNTERS_MAX)
				return false;
			/* The plan will give top-down events their leader. */
			if (!has_slots && pms_needs_slots(part)) {
				share->encoding[share->encodings++] = share->encoding[0];
				share->encoding[0] = part->encoding;
				share->encoding[0].config[0] = PMS_INTEL_SLOTS;
				has_slots = true;
			}
			has_slots |= rank == 0;
			share->demand[share->demands++] = pms_demand(part);
			share->encoding[share->encodings++] = part->encoding;
		}
	}
	return true;
}

static bool fits_on(pmustat_plan *plan, const struct pms_load *load, struct pms_pmu *pmu)
{
	struct pmustat_counters counters = { .fixed = PMS_FIXED_COUNTERS };
	bool live = !plan->host->sysroot;
	struct share share;

	share.encoding[0] = (struct pms_encoding){ 0 };
	if (!take_share(load, pmu, &share))
		return false;
	if (!share.demands)
		return true;
	/* Until something fails to fit, there is no need to know how many counters there are. */
	if (live && !plan->options.counters && !pmu->counters_probed) {
		if (pms_trial_runs(pmu, share.encoding, share.encodings))
			return true;
		pms_trial_counters(pmu);
		return false;
	}
	counters.general = pmustat_counters_first(pms_plan_counters(plan, pmu));
	return pmustat_allocate(&counters, share.demand, share.demands, NULL) &&
	       (!live || pms_trial_runs(pmu, share.encoding, share.encodings));
}

struct pms_pmu *pms_overfull_pmu(pmustat_plan *plan, const struct pms_load *load)
{
	if (load->overfull)
		return load->part[0]->pmu;
	for (size_t i = 0; i < load->count; i++) {
		struct pms_pmu *pmu = load->part[i]->pmu;
		size_t first = 0;

		while (load->part[first]->pmu != pmu)
			first++;
		if (first == i && !fits_on(plan, load, pmu))
			return pmu;
	}
	return NULL;
}
