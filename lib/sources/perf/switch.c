// SPDX-License-Identifier: MIT
/*
 * Switching counters at each turn: for the passes of a plan that leaves counters to others, and
 * for a task's group that starves.
 *
 * Such a group gives way to its standby in its pass's turns. One turn of each round is left to the
 * other programs, and shows whether they are still there. If they are pinned too, the standby does
 * not run either. But the kernel needs no counter for a disabled member, so then the members count
 * one at a time.
 */
#include "base/clock.h"
#include "plan/demand.h"
#include "sources/command.h"
#include "sources/perf/perf.h"

/* The members have this many turns each before their group is tried whole again. */
#define SPLIT_ROUNDS 16
/* Looking at a group interrupts its CPU, so while all is well it is done seldom. */
#define TASK_REST_NS UINT64_C(100000000)
#define CPU_REST_NS UINT64_C(1000000000)

static bool is_watched(const struct pms_perf *perf, const struct pms_counter *counter)
{
	if (perf->on_cpus)
		return perf->scope->plan->options.serviced && pms_perf_may_regroup(perf, counter);
	return perf->watches_tasks && counter->leads &&
	       pms_perf_may_starve(perf, counter->part->group);
}

static void wait_for_turn(struct pms_perf *perf, bool busy)
{
	if (busy)
		pms_turns_wait(&perf->turns);
	else
		pms_turns_rest(&perf->turns, perf->on_cpus ? CPU_REST_NS : TASK_REST_NS);
}

int pms_perf_open_turns(struct pms_perf *perf, pmustat_error *error)
{
	bool timed = false, watched = false;
	int ret;

	for (size_t i = 0; i < perf->counter_count; i++) {
		timed |= perf->counter[i].switched;
		watched |= is_watched(perf, &perf->counter[i]);
	}
	if (!timed && !watched)
		return 0;
	ret = pms_turns_open(&perf->turns, perf->scope, error);
	if (!ret && !timed)
		wait_for_turn(perf, false);
	return ret;
}

/* Disable first: a pinned group fails if it is enabled while the last one has the counters. */
static void switch_standby(const struct pms_perf *perf, struct pms_counter *leader, size_t size,
			   bool enable)
{
	unsigned int passes = perf->scope->plan->passes;
	bool wanted = leader->starving && leader->standby.fd >= 0 &&
		      perf->turns.number % (passes + 1) == leader->part->group->pass;

	if (wanted != enable || wanted == leader->standby.enabled)
		return;
	pms_set_enabled(enable ? leader->fd : leader->standby.fd, false);
	pms_set_enabled(enable ? leader->standby.fd : leader->fd, true);
	for (size_t i = 0; i < size; i++) {
		if (leader[i].standby.fd < 0)
			continue;
		leader[i].switched = true;
		leader[i].standby.enabled = enable;
		if (!enable)
			leader[i].standby.failed = !pms_perf_collect_standby(perf, &leader[i]);
	}
}

/*
 * Users' groups are all or nothing, and top-down events need no counter but their leader's. In one
 * turn of each round the leader counts without other members, for when a single counter is free.
 */
static void split(struct pms_counter *leader, size_t size, bool starves)
{
	if (size == 1 || leader->part->group->strict)
		return;
	if (leader->split_turns)
		leader->split_turns--;
	else if (starves && (leader->standby.fd < 0 || leader->standby.failed))
		leader->split_turns = SPLIT_ROUNDS * size;
	else
		return;
	for (size_t i = 1; i < size; i++) {
		if (leader[i].fd < 0 || pms_needs_slots(leader[i].part))
			continue;
		leader[i].switched = true;
		leader[i].split_turns = leader->split_turns;
		pms_set_enabled(leader[i].fd,
				!leader->split_turns || leader->split_turns % size == i);
	}
}

/* Returns whether the group needs further turns. */
static bool switch_group(const struct pms_perf *perf, const struct pms_site *site,
			 struct pms_counter *leader, bool enable)
{
	size_t size;

	pms_turns_switch(&perf->turns, leader->part->group, leader->fd, enable);
	if (perf->on_cpus || !is_watched(perf, leader))
		return pms_takes_turns(perf->scope, leader->part->group);
	size = pms_perf_group_size(perf, site, leader);
	if (!enable)
		split(leader, size,
		      pms_perf_read_and_check(perf, site, leader) && leader->starving);
	switch_standby(perf, leader, size, enable);
	return (leader->starving && leader->standby.fd >= 0) || leader->split_turns;
}

int pms_perf_service(void *state, pmustat_error *error)
{
	struct pms_perf *perf = state;
	const pmustat_command *command = perf->scope->options.command;
	bool busy = false;

	(void)error;
	if (!pms_turns_advance(&perf->turns))
		return 0;
	/* The first pass is enabled by the command's exec. */
	if (command && !command->started_ns) {
		perf->turns.number = 0;
		busy = pms_any_takes_turns(perf->scope);
	}
	for (size_t i = 0; perf->turns.number && i < perf->site_count; i++) {
		const struct pms_site *site = &perf->site[i];
		struct pms_counter *counter = &perf->counter[site->first];

		for (int enable = 0; enable < 2; enable++)
			for (size_t j = 0; j < site->count; j++)
				if (counter[j].leads)
					busy |= switch_group(perf, site, &counter[j], enable);
		if (perf->on_cpus && pms_now_ns() - site->read_ns >= CPU_REST_NS / 2)
			pms_perf_regroup_starved(perf, site, false);
	}
	wait_for_turn(perf, busy);
	return 0;
}

void pms_perf_use_clock(struct pms_perf *perf, const struct pms_site *site)
{
	struct pms_counter *counter = &perf->counter[site->first];

	for (size_t i = 0; i < site->count; i++) {
		if (!counter[i].switched)
			continue;
		if (perf->delta[i].enabled_ns < perf->delta[0].enabled_ns)
			perf->delta[i].enabled_ns = perf->delta[0].enabled_ns;
		counter[i].switched = counter[i].standby.enabled || counter[i].split_turns ||
				      pms_takes_turns(perf->scope, counter[i].part->group);
	}
}
