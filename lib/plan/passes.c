// SPDX-License-Identifier: MIT
/* Dividing events into passes, each of which fits the counters. */
#include "plan/fit.h"
#include "plan/steps.h"

/* First fit over only the newest passes keeps the time linear; the older ones are full. */
#define OPEN_PASSES 8

struct packer {
	pmustat_plan *plan;
	const size_t *next; /* in the same bundle */
	struct pms_load pinned;
	struct pms_load *open; /* by pass modulo OPEN_PASSES */
	unsigned int passes;
};

/* A unit is a bundle, or an event outside any, and is known by its first column. */
struct unit {
	struct pms_load load;
	unsigned int flags;
	unsigned int priority; /* pinned ones are placed first, then bundles, then pairs */
};

static void load_unit(const struct packer *packer, size_t column, struct unit *unit)
{
	pms_load_clear(&unit->load);
	unit->flags = 0;
	do {
		const struct pms_event *event = packer->plan->events.event[column];

		pms_load_add(&unit->load, event);
		unit->flags |= event->parts ? event->parts->encoding.flags : 0;
		unit->priority = event->bundle ? 2 : 0;
		column = packer->next[column];
	} while (column);
	if (!unit->priority && unit->load.count && pms_demand(unit->load.part[0]).paired)
		unit->priority = 1;
	if (unit->flags & PMS_PINNED)
		unit->priority = 3;
}

static void append(struct pms_load *load, const struct pms_load *more)
{
	for (size_t i = 0; i < more->count && load->count < PMS_COUNT(load->part); i++)
		load->part[load->count++] = more->part[i];
	load->overfull |= more->overfull || load->count == PMS_COUNT(load->part);
}

static bool try_pass(struct packer *packer, unsigned int pass, const struct unit *unit)
{
	struct pms_load *load = &packer->open[pass % OPEN_PASSES];
	size_t count = load->count;

	if (load->overfull)
		return false;
	append(load, &unit->load);
	if (!pms_overfull_pmu(packer->plan, load))
		return true;
	load->count = count;
	load->overfull = false;
	return false;
}

static unsigned int place(struct packer *packer, const struct unit *unit)
{
	unsigned int pass = packer->passes > OPEN_PASSES ? packer->passes - OPEN_PASSES + 1 : 1;
	struct pms_load *load;

	/* A pinned event keeps its counter whichever group is running. */
	if (unit->flags & PMS_PINNED)
		append(&packer->pinned, &unit->load);
	if (!unit->load.count || (unit->flags & PMS_PINNED))
		return 1;
	for (; pass <= packer->passes && !(unit->flags & PMS_EXCLUSIVE); pass++)
		if (try_pass(packer, pass, unit))
			return pass;
	load = &packer->open[++packer->passes % OPEN_PASSES];
	*load = packer->pinned;
	append(load, &unit->load);
	load->overfull |= !!(unit->flags & PMS_EXCLUSIVE);
	return packer->passes;
}

static void pack(struct packer *packer)
{
	struct pms_event **event = packer->plan->events.event;
	struct unit unit;

	for (unsigned int priority = 4; priority--;) {
		for (size_t first = 0; first < packer->plan->events.count; first++) {
			size_t column = first;
			unsigned int pass;

			if (event[first]->info.pass)
				continue;
			load_unit(packer, first, &unit);
			if (unit.priority != priority)
				continue;
			pass = place(packer, &unit);
			do
				event[column]->info.pass = pass;
			while ((column = packer->next[column]));
		}
	}
}

/* Most plans fit whole, which one trial shows. */
bool pms_plan_fits_one_pass(pmustat_plan *plan)
{
	size_t events = 0;
	struct pms_load load;
	bool exclusive = false;

	pms_load_clear(&load);
	for (size_t i = 0; i < plan->events.count; i++) {
		pms_load_add(&load, plan->events.event[i]);
		events += pms_is_core_event(plan->events.event[i]);
		exclusive |= pms_event_has_flag(plan->events.event[i], PMS_EXCLUSIVE);
		plan->events.event[i]->info.pass = 1;
	}
	return (events <= 1 || !exclusive) && !pms_overfull_pmu(plan, &load);
}

int pms_plan_choose_passes(pmustat_plan *plan, unsigned int *passes)
{
	struct pms_arena arena = { 0 };
	struct packer packer = { .plan = plan,
				 .next = pms_plan_link_bundles(plan, &arena),
				 .open = pms_arena_alloc(&arena, OPEN_PASSES,
							 sizeof(*packer.open)) };
	int ret = packer.next && packer.open ? 0 : -ENOMEM;

	for (size_t i = 0; i < plan->events.count; i++)
		plan->events.event[i]->info.pass = 0;
	if (!ret)
		pack(&packer);
	pms_arena_free(&arena);
	*passes = packer.passes ? packer.passes : 1;
	return ret;
}
