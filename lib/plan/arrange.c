// SPDX-License-Identifier: MIT
/* Choosing the passes and groups that give the least favoured event the most time. */
#include <string.h>

#include "plan/counters.h"
#include "plan/fit.h"
#include "plan/steps.h"
#include "plan/unmerge.h"

/* With more passes than this, small groups gain little and take too long to come round. */
#define SMALL_GROUP_PASSES 32

/* The default events are there for their ratios, which are worth a little of their time. */
#define DEFAULT_RATIO_COST 0.1

/* Generic events that reports divide by one another. The last are the first to be parted. */
static const char ratios[][4][24] = {
	{ "L1-dcache-loads", "L1-dcache-load-misses" },
	{ "LLC-loads", "LLC-load-misses" },
	{ "L1-icache-loads", "L1-icache-load-misses" },
	{ "dTLB-loads", "dTLB-load-misses" },
	{ "iTLB-loads", "iTLB-load-misses" },
	{ "cache-references", "cache-misses" },
	{ "branches", "branch-misses" },
	{ "cycles", "instructions", "stalled-cycles-frontend", "stalled-cycles-backend" },
};

struct arrangement {
	unsigned int passes;
	enum pms_layout layout;
	struct pms_least_share least;
	double perfs_share; /* the least, with the groups in the user's order; or 0 */
};

static struct pms_event *find_unbundled(const pmustat_plan *plan, const char *generic)
{
	for (size_t i = 0; *generic && i < plan->events.count; i++) {
		struct pms_event *event = plan->events.event[i];

		if (event->info.generic && !strcmp(event->info.generic, generic) &&
		    !event->bundle && pms_is_core_event(event) &&
		    !pms_event_has_flag(event, PMS_PINNED | PMS_EXCLUSIVE))
			return event;
	}
	return NULL;
}

/* Bundle the events of a ratio, if the plan has two of them and they fit. */
static void bundle_ratio(pmustat_plan *plan, size_t ratio, bool *only_defaults)
{
	struct pms_event *member[PMS_COUNT(*ratios)];
	struct pms_load load;
	size_t count = 0;

	pms_load_clear(&load);
	for (size_t i = 0; i < PMS_COUNT(member); i++) {
		member[count] = find_unbundled(plan, ratios[ratio][i]);
		if (member[count] && !pms_cannot_open(member[count]->parts))
			pms_load_add(&load, member[count++]);
	}
	if (count < 2 || pms_overfull_pmu(plan, &load))
		return;
	plan->events.bundles++;
	while (count--) {
		member[count]->bundle = plan->events.bundles;
		member[count]->loose_bundle = true;
		*only_defaults &= member[count]->info.optional;
	}
}

static void drop_last_bundle(pmustat_plan *plan)
{
	for (size_t i = 0; i < plan->events.count; i++) {
		struct pms_event *event = plan->events.event[i];

		if (event->bundle == plan->events.bundles) {
			event->bundle = 0;
			event->loose_bundle = false;
		}
	}
	plan->events.bundles--;
}

static int lay_out(pmustat_plan *plan, struct arrangement *arrangement)
{
	int ret = pms_plan_make_groups(plan, arrangement->passes, arrangement->layout);

	return ret < 0 ? ret : pms_plan_share_time(plan, &arrangement->least);
}

/* Whether a timer must give the passes their turns, since the kernel would not keep to the plan. */
static bool needs_timer(const pmustat_plan *plan, unsigned int passes)
{
	bool needed = pms_plan_wants_pins(plan);

	for (size_t i = 0; i < PMS_COUNT(plan->pmu); i++)
		needed |= plan->pmu[i].limit > 0;
	return needed && passes > 1 && plan->options.serviced && plan->target != PMS_FOR_SELF;
}

/* Arm's driver never moves an event, so a chained pair must be opened before the others. */
static bool has_chained_pair(const pmustat_plan *plan)
{
	for (size_t i = 0; i < plan->events.count; i++) {
		struct pms_event *event = plan->events.event[i];

		if (pms_is_core_event(event) && pms_demand(event->parts).paired &&
		    event->parts->pmu->arm)
			return true;
	}
	return false;
}

/*
 * Pack the present bundles, and leave the best layout in place. Where layouts tie, tasks get small
 * groups, which still run when another program takes some counters. Other targets get large ones,
 * which they read with one call each.
 */
static int arrange(pmustat_plan *plan, struct arrangement *best)
{
	struct arrangement next = { .layout = PMS_LARGE_GROUPS };
	enum pms_layout last = has_chained_pair(plan) ? PMS_BY_PASS
			       : plan->requests	      ? PMS_BY_SIZE
						      : PMS_BY_COLUMN;
	int ret = pms_plan_choose_passes(plan, &next.passes);

	if (!ret)
		ret = lay_out(plan, &next);
	*best = next;
	if (ret < 0 || next.passes > SMALL_GROUP_PASSES || needs_timer(plan, next.passes))
		return ret;
	while (!ret && next.layout < last) {
		next.layout++;
		ret = lay_out(plan, &next);
		if (next.least.share > best->least.share ||
		    (next.least.share == best->least.share && plan->target == PMS_FOR_TASKS &&
		     next.layout != PMS_BY_SIZE))
			*best = next;
	}
	if (next.layout == PMS_BY_COLUMN)
		best->perfs_share = next.least.share;
	return ret < 0 || best->layout == next.layout ? ret : lay_out(plan, best);
}

/* Give each metric a bundle of its own, if that gains time. */
static int arrange_unmerged(pmustat_plan *plan, struct arrangement *result)
{
	struct arrangement unmerged;
	struct pms_unmerged saved;
	int ret = pms_plan_unmerge(plan, &saved);

	if (ret <= 0)
		return ret;
	ret = arrange(plan, &unmerged);
	if (!ret && unmerged.least.share > result->least.share && !unmerged.least.starves) {
		pms_plan_keep_unmerged(plan);
		*result = unmerged;
		return 0;
	}
	pms_plan_merge_again(plan, &saved);
	return ret ?: arrange(plan, result);
}

/* Keep as many ratios in groups as take no further pass, and leave each event perf's time. */
static int arrange_with_ratios(pmustat_plan *plan, struct arrangement *result)
{
	const struct arrangement apart = *result;
	unsigned int bundles = plan->events.bundles;
	bool only_defaults = true;
	double least_share;
	int ret = 0;

	for (size_t i = 0; i < PMS_COUNT(ratios); i++)
		bundle_ratio(plan, i, &only_defaults);
	least_share = (apart.perfs_share ?: apart.least.share) *
		      (only_defaults ? 1 - DEFAULT_RATIO_COST : 1);
	while (plan->events.bundles > bundles) {
		ret = arrange(plan, result);
		if (ret < 0 ||
		    (result->least.share >= least_share && result->passes <= apart.passes))
			break;
		drop_last_bundle(plan);
		if (plan->events.bundles == bundles)
			ret = arrange(plan, result);
	}
	return ret;
}

static int arrange_competing(pmustat_plan *plan, struct arrangement *result)
{
	int ret = arrange(plan, result);

	if (!ret && result->least.starves && !plan->pinned_trials && !plan->host->sysroot) {
		pms_plan_try_pinned(plan);
		ret = arrange(plan, result);
	}
	if (!ret && result->passes > 1 && result->passes <= SMALL_GROUP_PASSES &&
	    !plan->options.pass_by_pass && !needs_timer(plan, result->passes))
		ret = arrange_unmerged(plan, result);
	return ret < 0 || result->passes == 1 ? ret : arrange_with_ratios(plan, result);
}

static bool is_shared_core_group(const struct pms_group *group)
{
	return group->pmu && group->pmu->core && !group->pinned;
}

/* A kind of core whose groups all fit together needs no turns. */
static void time_turns(pmustat_plan *plan, unsigned int passes)
{
	for (size_t i = 0; i < plan->group_count; i++) {
		struct pms_group *group = plan->group[i];

		group->timed = is_shared_core_group(group) && group->share && group->share < 1;
		if (group->timed)
			group->share = 1.0 / passes;
	}
}

/* A copy cannot use the fixed counters that the first has, so this allows for none. */
static unsigned int copies_within_limit(const pmustat_plan *plan, unsigned int passes)
{
	unsigned int copies = 0;

	for (const struct pms_plan_pmu *known = plan->pmu; known < plan->pmu + PMS_COUNT(plan->pmu);
	     known++) {
		unsigned int needed = 0, fit;

		for (size_t i = 0; known->limit && i < plan->group_count; i++)
			for (struct pms_part *part = plan->group[i]->leader; part;
			     part = part->next_in_group)
				if (part->pmu == known->pmu && !pms_cannot_open(part))
					needed += 1 + pms_takes_pair(pms_demand(part));
		if (!needed)
			continue;
		fit = passes == 1 && needed < known->limit ? known->limit / needed : 1;
		copies = copies && copies < fit ? copies : fit;
	}
	return copies;
}

/* Whether a pinned group would find more counters than an ordinary one. */
static bool others_use_counters(const pmustat_plan *plan)
{
	const struct pms_pmus *pmus = plan->host->pmus;

	for (size_t i = 0; plan->pmu[0].pmu && !plan->host->sysroot && i < pmus->core_count; i++) {
		struct pms_counter_use ordinary = pms_trial_counters(pmus->core[i], false);
		struct pms_counter_use pinned = pms_trial_counters(pmus->core[i], true);

		if (ordinary.free != pinned.free || ordinary.fixed_taken != pinned.fixed_taken)
			return true;
	}
	return false;
}

/* The kernel never gives pinned groups turns, so something else must keep the passes apart. */
static bool should_pin(const pmustat_plan *plan, unsigned int passes)
{
	if (plan->options.pass_by_pass && plan->target == PMS_FOR_TASKS)
		return plan->pinned_trials || others_use_counters(plan);
	return pms_plan_wants_pins(plan) && (passes == 1 || needs_timer(plan, passes));
}

static void pin(pmustat_plan *plan)
{
	for (size_t i = 0; i < plan->group_count; i++)
		if (is_shared_core_group(plan->group[i]))
			for (struct pms_part *part = plan->group[i]->leader; part;
			     part = part->next_in_group)
				part->encoding.flags |= PMS_PINNED;
}

int pms_plan_arrange(pmustat_plan *plan, unsigned int *passes)
{
	struct arrangement result = { .passes = 1 };
	int ret;

	if (pms_plan_fits_one_pass(plan))
		ret = pms_plan_make_groups(
			plan, 1, plan->target == PMS_FOR_TASKS ? PMS_BY_PASS : PMS_LARGE_GROUPS);
	else
		ret = arrange_competing(plan, &result);
	if (ret < 0)
		return ret;
	if (needs_timer(plan, result.passes))
		time_turns(plan, result.passes);
	if (should_pin(plan, result.passes))
		pin(plan);
	plan->copies = copies_within_limit(plan, result.passes);
	*passes = result.passes;
	return 0;
}
