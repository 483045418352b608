// SPDX-License-Identifier: MIT
/* Events that must, or should, count together. */
#include <stdio.h>

#include "host/policy.h"
#include "plan/fit.h"
#include "plan/steps.h"

size_t *pms_plan_link_bundles(const pmustat_plan *plan, struct pms_arena *arena)
{
	size_t *next = pms_arena_alloc(arena, plan->events.count, sizeof(*next));
	size_t *later = pms_arena_alloc(arena, plan->events.bundles + 1, sizeof(*later));

	if (!next || !later)
		return NULL;
	for (size_t column = plan->events.count; column--;) {
		unsigned int bundle = plan->events.event[column]->bundle;

		next[column] = bundle ? later[bundle] : 0;
		later[bundle] = column;
	}
	return next;
}

static int too_large(pmustat_plan *plan, const struct pms_event *first, struct pms_pmu *pmu,
		     pmustat_error *error)
{
	bool watchdog = !plan->options.counters && pms_nmi_watchdog_is_on(plan->host) > 0;
	unsigned int counters = pms_plan_counters(plan, pmu);
	char count[16] = "";

	if (counters < PMS_GENERAL_LIMIT)
		snprintf(count, sizeof(count), "%u ", counters);
	pms_error_set(
		error, -ENOSPC, false,
		"the group that starts with %s would never run: it does not fit the %sgeneral "
		"counters of %s",
		first->info.name, count, pmu->name);
	pms_remedy(error, "split it, or add :W after the brace to let it be split%s",
		   watchdog ? "; `sysctl kernel.nmi_watchdog=0` may free a counter" : "");
	return -ENOSPC;
}

/* The members of a {} are neighbours. Returns the column after them through @end. */
static int check_group(pmustat_plan *plan, size_t start, size_t *end, pmustat_error *error)
{
	struct pms_event **event = plan->events.event;
	/* An assumed number of counters is no ground for refusing anything. */
	bool known = !plan->host->sysroot || plan->options.counters, weak = false;
	unsigned int bundle = event[start]->bundle;
	struct pms_pmu *overfull;
	struct pms_load load;

	pms_load_clear(&load);
	for (*end = start; *end < plan->events.count && pms_continues_bundle(event[*end], bundle);
	     ++*end) {
		pms_load_add(&load, event[*end]);
		weak |= pms_event_has_flag(event[*end], PMS_WEAK);
	}
	overfull = pms_overfull_pmu(plan, &load);
	if (overfull && known && !weak)
		return too_large(plan, event[start], overfull, error);
	for (size_t i = start; weak && i < *end; i++) {
		if (!event[i]->bundle)
			continue;
		event[i]->loose_bundle = !overfull;
		event[i]->bundle = overfull ? 0 : bundle;
	}
	return 0;
}

static struct pms_event *find_slots(const pmustat_plan *plan, unsigned int bundle)
{
	for (size_t i = 0; i < plan->events.count; i++) {
		struct pms_event *event = plan->events.event[i];

		if (event->bundle == bundle && event->parts && pms_is_slots(event->parts))
			return event;
	}
	return NULL;
}

/* On a hybrid machine only the big cores' part is a field of slots, and it need not be first. */
static const struct pms_part *part_needing_slots(const struct pms_event *event)
{
	const struct pms_part *part = event->parts;

	while (part && !pms_needs_slots(part))
		part = part->next;
	return part;
}

static int add_slots(pmustat_plan *plan, const struct pms_event *follower, pmustat_error *error)
{
	struct pms_event *slots = follower->loose_bundle ? find_slots(plan, 0) : NULL;
	char name[300];

	if (!slots) {
		int ret;

		snprintf(name, sizeof(name), "%s/slots/", part_needing_slots(follower)->pmu->name);
		ret = pms_plan_parse(plan, name, NULL, error);
		if (ret < 0)
			return ret;
		slots = plan->events.event[plan->events.count - 1];
		slots->parts->encoding.flags = follower->parts->encoding.flags;
	}
	slots->bundle = follower->bundle;
	slots->loose_bundle = follower->loose_bundle;
	return 0;
}

/* Top-down events outside any bundle share one, or as few as can hold them. */
static int lead_topdown(pmustat_plan *plan, pmustat_error *error)
{
	unsigned int shared = 0;
	int ret = 0;

	for (size_t i = 0; !ret && i < plan->events.count; i++) {
		struct pms_event *event = plan->events.event[i];
		struct pms_load load;

		if (!part_needing_slots(event))
			continue;
		if (!event->bundle) {
			pms_load_clear(&load);
			if (shared)
				pms_load_add_bundle(&load, plan, shared);
			pms_load_add(&load, event);
			if (!shared || pms_overfull_pmu(plan, &load))
				shared = ++plan->events.bundles;
			event->bundle = shared;
			event->loose_bundle = true;
		}
		if (!find_slots(plan, event->bundle))
			ret = add_slots(plan, event, error);
	}
	return ret;
}

int pms_plan_check_bundles(pmustat_plan *plan, pmustat_error *error)
{
	for (size_t column = 0; column < plan->events.count;) {
		const struct pms_event *event = plan->events.event[column];
		int ret = 0;

		if (event->bundle && !event->loose_bundle)
			ret = check_group(plan, column, &column, error);
		else
			column++;
		if (ret < 0)
			return ret;
	}
	return lead_topdown(plan, error);
}
