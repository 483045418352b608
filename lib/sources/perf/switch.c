// SPDX-License-Identifier: MIT
/*
 * Switching counters at each turn: for the passes of a plan that leaves counters to others, and
 * for a task's group that has stopped fitting, because another program has taken counters.
 *
 * Such a group cannot be opened afresh, since the task's children hold copies of it. But the kernel
 * needs no counter for a disabled member, so for a while the members count one at a time.
 */
#include "plan/demand.h"
#include "sources/command.h"
#include "sources/perf/perf.h"

/* A group starves if it misses two whole rotations, at the slowest tick that Linux has. */
#define STARVED_NS_PER_GROUP UINT64_C(20000000)
/* Its members then have this many turns each before it is tried whole again. */
#define SPLIT_ROUNDS 16

/* Top-down events take no counter of their own, and users' groups are all or nothing. */
static bool may_split(const struct pms_perf *perf, const struct pms_group *group)
{
	return !perf->on_cpus && perf->scope->options.target != PMUSTAT_TARGET_SELF &&
	       perf->scope->plan->options.serviced && group->size > 1 && group->pmu &&
	       group->pmu->core && !group->strict && !group->timed &&
	       !(group->leader->encoding.flags & PMS_PINNED) && !pms_is_slots(group->leader);
}

int pms_perf_open_turns(struct pms_perf *perf, pmustat_error *error)
{
	const pmustat_plan *plan = perf->scope->plan;

	for (size_t i = 0; i < plan->group_count; i++)
		if (pms_scope_wants(perf->scope, plan->group[i]->leader->event) &&
		    (pms_takes_turns(perf->scope, plan->group[i]) ||
		     may_split(perf, plan->group[i])))
			return pms_turns_open(&perf->turns, perf->scope, error);
	return 0;
}

static void switch_passes(const struct pms_perf *perf, const struct pms_site *site)
{
	const struct pms_counter *counter = &perf->counter[site->first];

	for (int enable = 0; enable < 2; enable++)
		for (size_t i = 0; i < site->count; i++)
			if (counter[i].leads)
				pms_turns_switch(&perf->turns, counter[i].part->group,
						 counter[i].fd, enable);
}

/* For how long the task has been where @leader can count. */
static uint64_t time_due(const struct pms_perf *perf, const struct pms_site *site,
			 const struct pms_counter *leader, const struct pms_reading *own)
{
	const struct pms_counter *stay = &perf->counter[site->first];
	uint64_t due_ns = 0;

	if (!leader->confined)
		return own->enabled_ns;
	for (; !stay->part; stay++) {
		struct pms_reading reading;

		if (stay->cpu >= 0 && pms_perf_counts_on(leader, stay->cpu) &&
		    pms_perf_sample(perf, stay, &reading) > 0)
			due_ns += reading.running_ns;
	}
	return due_ns;
}

static bool is_starving(const struct pms_perf *perf, const struct pms_site *site,
			struct pms_counter *leader)
{
	uint64_t limit_ns = STARVED_NS_PER_GROUP * perf->scope->plan->group_count;
	struct pms_reading now;

	if (pms_perf_sample(perf, leader, &now) <= 0)
		return false;
	now.enabled_ns = time_due(perf, site, leader, &now);
	if (now.running_ns != leader->watched.running_ns)
		leader->watched = now;
	return now.enabled_ns > leader->watched.enabled_ns + limit_ns;
}

/* In one turn of each round the leader counts alone, for when a single counter is free. */
static void watch_group(const struct pms_perf *perf, const struct pms_site *site, size_t index)
{
	struct pms_counter *leader = &perf->counter[site->first + index];
	size_t size = 1;

	while (index + size < site->count && !leader[size].leads &&
	       leader[size].part->group == leader->part->group)
		size++;
	if (leader->split_turns)
		leader->split_turns--;
	else if (is_starving(perf, site, leader))
		leader->split_turns = SPLIT_ROUNDS * size;
	else
		return;
	for (size_t i = 1; i < size; i++) {
		leader[i].clock = index + 1;
		if (leader[i].fd >= 0)
			pms_set_enabled(leader[i].fd,
					!leader->split_turns || leader->split_turns % size == i);
	}
}

int pms_perf_service(void *state, pmustat_error *error)
{
	struct pms_perf *perf = state;
	const pmustat_command *command = perf->scope->options.command;

	(void)error;
	if (!pms_turns_advance(&perf->turns))
		return 0;
	/* The first pass is enabled by the command's exec. */
	if (command && !command->started_ns)
		perf->turns.number = 0;
	for (size_t i = 0; perf->turns.number && i < perf->site_count; i++) {
		const struct pms_site *site = &perf->site[i];
		const struct pms_counter *counter = &perf->counter[site->first];

		switch_passes(perf, site);
		for (size_t j = 0; j < site->count; j++)
			if (counter[j].leads && may_split(perf, counter[j].part->group))
				watch_group(perf, site, j);
	}
	pms_turns_wait(&perf->turns);
	return 0;
}

void pms_perf_use_clocks(struct pms_perf *perf, const struct pms_site *site)
{
	struct pms_counter *counter = &perf->counter[site->first];

	for (size_t i = 0; i < site->count; i++) {
		size_t clock = counter[i].clock;

		if (!clock--)
			continue;
		if (!counter[i].confined &&
		    perf->delta[i].enabled_ns < perf->delta[clock].enabled_ns)
			perf->delta[i].enabled_ns = perf->delta[clock].enabled_ns;
		if (counter[clock].part && !counter[clock].split_turns)
			counter[i].clock = 0;
	}
}
