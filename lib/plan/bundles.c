// SPDX-License-Identifier: MIT
/* Events that must, or should, count together. */
#include <stdio.h>

#include "host/policy.h"
#include "plan/counters.h"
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

static void explain_too_large(pmustat_plan *plan, const struct pms_load *load, struct pms_pmu *pmu,
			      const char *group, pmustat_error *error)
{
	const struct pms_extra_register *lacking = pms_load_lacks_register(load, pmu);
	bool watchdog =
		!lacking && !plan->options.counters && pms_nmi_watchdog_is_on(plan->host) > 0;
	unsigned int counters = plan->options.counters ?: pms_plan_counters(plan, pmu).total;
	char count[16] = "";

	if (counters < PMS_GENERAL_LIMIT)
		snprintf(count, sizeof(count), "%u ", counters);
	if (lacking)
		pms_error_set(error, -ENOSPC, false,
			      "the group that starts with %s would never run: its events need more "
			      "than the %u %s register%s of %s",
			      group, lacking->count, lacking->name, lacking->count > 1 ? "s" : "",
			      pmu->name);
	else
		pms_error_set(error, -ENOSPC, false,
			      "the group that starts with %s would never run: it does not fit the "
			      "%sgeneral counters of %s%s",
			      group, count, pmu->name,
			      load->count <= counters
				      ? ", since some are taken or cannot count its events"
				      : "");
	pms_remedy(error, "split it, or add :W after the brace to let it be split%s",
		   watchdog ? "; `sysctl kernel.nmi_watchdog=0` may free a counter" : "");
}

static int refuse_mixed_modes(const char *group, pmustat_error *error)
{
	pms_error_set(error, -EINVAL, false,
		      "in the group that starts with %s, slots and the top-down events differ in "
		      "their modifiers, and the CPU counts them all in the same modes",
		      group);
	pms_remedy(error, "put the modifier after the brace, or make a group for each mode");
	return -EINVAL;
}

static int give_up_group(pmustat_plan *plan, size_t start, size_t end)
{
	for (size_t i = start; i < end; i++) {
		struct pms_event *event = plan->events.event[i];

		if (!event->bundle)
			continue;
		event->bundle = 0;
		event->parts = NULL;
		event->status = PMUSTAT_NOT_COUNTED;
		event->reason = "its group does not fit the counters; split it, or add :W";
	}
	return 0;
}

/* The members of a {} are neighbours. Returns the column after them through @end. */
static int check_group(pmustat_plan *plan, size_t start, size_t *end, pmustat_error *error)
{
	struct pms_event **event = plan->events.event;
	/* A group is not refused because of a number of counters that is only assumed. */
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
	if (overfull && !weak) {
		if (pms_load_mixes_modes(&load))
			return refuse_mixed_modes(event[start]->info.name, error);
		overfull = pms_overfull_pmu_if_pinned(plan, &load);
		if (overfull && (known || pms_load_lacks_register(&load, overfull))) {
			explain_too_large(plan, &load, overfull, event[start]->info.name, error);
			return plan->options.as_perf ? give_up_group(plan, start, *end) : -ENOSPC;
		}
	}
	for (size_t i = start; weak && i < *end; i++) {
		if (!event[i]->bundle)
			continue;
		event[i]->loose_bundle = !overfull;
		event[i]->bundle = overfull ? 0 : bundle;
	}
	return 0;
}

/* The slots event in @bundle that counts in @modes, or NULL. */
static struct pms_event *find_slots(const pmustat_plan *plan, unsigned int bundle,
				    unsigned int modes)
{
	for (size_t i = 0; i < plan->events.count; i++) {
		struct pms_event *event = plan->events.event[i];

		if (event->bundle == bundle && event->parts && pms_is_slots(event->parts) &&
		    pms_modes(event->parts) == modes)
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

static int add_slots(pmustat_plan *plan, const struct pms_part *part, pmustat_error *error)
{
	const struct pms_event *follower = part->event;
	struct pms_event *slots =
		follower->loose_bundle ? find_slots(plan, 0, pms_modes(part)) : NULL;
	char name[300];

	if (!slots) {
		int ret;

		snprintf(name, sizeof(name), "%s/slots/%s", part->pmu->name,
			 follower->info.exclude_user	 ? "k"
			 : follower->info.exclude_kernel ? "u"
							 : "");
		ret = pms_plan_parse(plan, name, NULL, error);
		if (ret < 0)
			return ret;
		slots = plan->events.event[plan->events.count - 1];
		slots->parts->encoding.flags = part->encoding.flags;
	}
	slots->bundle = follower->bundle;
	slots->loose_bundle = follower->loose_bundle;
	return 0;
}

/* Bundle lone top-down events by mode, and give each bundle that has any a slots event. */
static int lead_topdown(pmustat_plan *plan, pmustat_error *error)
{
	unsigned int by_mode[2][2] = { 0 };
	int ret = 0;

	for (size_t i = 0; !ret && i < plan->events.count; i++) {
		struct pms_event *event = plan->events.event[i];
		unsigned int *shared =
			&by_mode[event->info.exclude_user][event->info.exclude_kernel];
		const struct pms_part *part = part_needing_slots(event);
		struct pms_load load;

		if (!part)
			continue;
		if (!event->bundle) {
			pms_load_clear(&load);
			if (*shared)
				pms_load_add_bundle(&load, plan, *shared);
			pms_load_add(&load, event);
			if (!*shared || pms_overfull_pmu_if_pinned(plan, &load))
				*shared = ++plan->events.bundles;
			event->bundle = *shared;
			event->loose_bundle = true;
		}
		if (!find_slots(plan, event->bundle, pms_modes(part)))
			ret = add_slots(plan, part, error);
	}
	return ret;
}

/* With --counters 1, an event that takes a pair can never count. */
static int check_pairs(const pmustat_plan *plan, pmustat_error *error)
{
	for (size_t i = 0; plan->options.counters == 1 && i < plan->events.count; i++) {
		struct pms_event *event = plan->events.event[i];

		if (event->parts && pms_is_core_event(event) &&
		    pms_takes_pair(pms_demand(event->parts))) {
			pms_error_set(error, -ENOSPC, false,
				      "%s takes a pair of counters, and only one is allowed",
				      event->info.name);
			pms_remedy(error, "allow two%s",
				   event->parts->pmu->arm
					   ? ", or drop 'long': totals have 64 bits without it"
					   : "");
			return -ENOSPC;
		}
	}
	return 0;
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
	return check_pairs(plan, error) ?: lead_topdown(plan, error);
}
