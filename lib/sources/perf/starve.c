// SPDX-License-Identifier: MIT
/*
 * Noticing that a group starves, because another program has taken counters since it was planned.
 *
 * A group on a CPU or on the calling thread is then opened afresh: see regroup.c. That of any other
 * task cannot be, since the task's children hold copies of it: see switch.c.
 */
#include "sources/perf/perf.h"

/* A group is checked over two whole rotations, at the slowest tick that Linux has. */
#define WINDOW_NS_PER_GROUP UINT64_C(20000000)
/* It starves if it gets less than this part of its planned share. */
#define LEAST_PART 0.25

bool pms_perf_may_starve(const struct pms_perf *perf, const struct pms_group *group)
{
	return group->pmu && group->pmu->core && group->share &&
	       !pms_takes_turns(perf->scope, group) &&
	       !(group->leader->encoding.flags & (PMS_PINNED | PMS_EXCLUSIVE));
}

bool pms_perf_check_starving(const struct pms_perf *perf, struct pms_counter *leader,
			     const struct pms_reading *now)
{
	int64_t due_ns = (int64_t)(now->enabled_ns - leader->watched.enabled_ns);
	int64_t running_ns = (int64_t)(now->running_ns - leader->watched.running_ns);

	if (due_ns < (int64_t)(WINDOW_NS_PER_GROUP * perf->scope->plan->group_count))
		return false;
	leader->watched = *now;
	leader->starving =
		(double)running_ns < LEAST_PART * leader->part->group->share * (double)due_ns;
	return true;
}

/* For how long the task has been where @leader can count. */
static uint64_t time_there(const struct pms_perf *perf, const struct pms_site *site,
			   const struct pms_counter *leader)
{
	uint64_t time_ns = 0;

	for (const struct pms_counter *clock = &perf->counter[site->first]; !clock->part; clock++) {
		struct pms_reading reading;

		if (clock->cpu >= 0 && pms_perf_counts_on(leader, clock->cpu) &&
		    pms_perf_sample(perf, clock, &reading) > 0)
			time_ns += reading.running_ns;
	}
	return time_ns;
}

/* The times of the kernel's event for @counter, without its standby's. */
static bool own_times(const struct pms_perf *perf, const struct pms_counter *counter,
		      struct pms_reading *times)
{
	if (counter->fd < 0 ||
	    pms_group_read(counter->fd, counter->group_read, counter->members, perf->words) <= 0)
		return false;
	*times = pms_group_reading(perf->words, 0);
	return true;
}

/* For how long any kind of core has counted the leader's event. */
static uint64_t time_on_any_core(const struct pms_perf *perf, const struct pms_site *site,
				 const struct pms_event *event)
{
	const struct pms_counter *counter = &perf->counter[site->first], *reader = counter;
	uint64_t time_ns = 0;

	for (size_t i = 0; i < site->count; i++) {
		struct pms_reading times;

		reader = counter[i].members ? &counter[i] : reader;
		if (counter[i].part && counter[i].part->event == event &&
		    own_times(perf, reader, &times))
			time_ns += times.running_ns;
	}
	return time_ns;
}

bool pms_perf_read_and_check(const struct pms_perf *perf, const struct pms_site *site,
			     struct pms_counter *leader)
{
	struct pms_reading now;

	if (!own_times(perf, leader, &now))
		return false;
	if (leader->confined && perf->needs_cpu_clocks)
		now.enabled_ns = time_there(perf, site, leader);
	else if (leader->confined)
		now.running_ns = time_on_any_core(perf, site, leader->part->event);
	return pms_perf_check_starving(perf, leader, &now);
}

size_t pms_perf_group_size(const struct pms_perf *perf, const struct pms_site *site,
			   const struct pms_counter *leader)
{
	const struct pms_counter *end = &perf->counter[site->first + site->count],
				 *next = leader + 1;

	while (next < end && !next->leads && next->part && next->part->group == leader->part->group)
		next++;
	return next - leader;
}
