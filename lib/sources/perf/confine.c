// SPDX-License-Identifier: MIT
/* Events that count only while their task is on certain CPUs. */
/*
 * The kernel keeps such an event's enabled time going while the task runs elsewhere, as on the
 * other kind of core. That looks like multiplexing, and scaling by it would count the task twice.
 * The time that it should have counted comes from one of two places:
 *
 *  - If the event has a part on every kind of core and the plan fits, the parts' running times
 *    must add up to the enabled time; any shortfall is shared out among them.
 *  - Otherwise a software event on each CPU measures the task's time there.
 */
#include <string.h>

#include "events/arm.h"
#include "plan/fit.h"
#include "sources/perf/perf.h"

bool pms_perf_confines(const struct pms_perf *perf, const struct pms_group *group)
{
	const struct pms_pmu *pmu = group->pmu;

	if (perf->by_cpu)
		return true;
	if (pmu && pmu->core && pmu->cpus)
		for (size_t i = 0; i < PMS_COUNT(pmu->cpus->word); i++)
			if (perf->scope->cpus.word[i] & ~pmu->cpus->word[i])
				return true;
	return false;
}

static bool covers_every_cpu(const struct pms_scope *scope, const struct pms_event *event)
{
	struct pms_cpuset left = scope->cpus;

	for (struct pms_part *part = event->parts; part; part = part->next) {
		if (!pms_part_cpus(part) || pms_cannot_open(part) || pms_arm_lacks(part))
			continue;
		for (size_t i = 0; i < PMS_COUNT(left.word); i++)
			left.word[i] &= ~pms_part_cpus(part)->word[i];
	}
	return pms_cpuset_next(&left, -1) < 0;
}

bool pms_perf_needs_cpu_clocks(const struct pms_perf *perf)
{
	const struct pms_scope *scope = perf->scope;
	bool multiplexed = scope->plan->passes > 1 && !scope->options.pass;

	for (size_t i = 0; i < scope->plan->group_count; i++) {
		const struct pms_group *group = scope->plan->group[i];

		if (!group->pmu || group->pmu->uncore || !pms_perf_confines(perf, group))
			continue;
		for (const struct pms_part *part = group->leader; part; part = part->next_in_group)
			if (pms_scope_wants(scope, part->event) &&
			    (perf->by_cpu || multiplexed || !covers_every_cpu(scope, part->event)))
				return true;
	}
	return false;
}

bool pms_perf_counts_on(const struct pms_counter *counter, int cpu)
{
	return counter->cpu >= 0 ? cpu == counter->cpu
				 : pms_cpuset_has(counter->part->group->pmu->cpus, cpu);
}

static uint64_t time_on_cpus(const struct pms_perf *perf, const struct pms_site *site,
			     const struct pms_counter *counter)
{
	const struct pms_counter *clock = &perf->counter[site->first];
	uint64_t on_cpu_ns = 0;

	if (counter->cpu >= 0)
		return perf->on_cpu_ns[counter->cpu];
	for (size_t i = 0; i < site->count && !clock[i].part; i++)
		if (clock[i].cpu >= 0 && pms_perf_counts_on(counter, clock[i].cpu))
			on_cpu_ns += perf->on_cpu_ns[clock[i].cpu];
	return on_cpu_ns;
}

/* Counters are read one after another, while any number of threads run on. */
static bool is_skew(uint64_t due_ns, uint64_t running_ns, uint64_t skew_ns, uint64_t interval_ns)
{
	return due_ns <= running_ns ||
	       due_ns - running_ns <=
		       skew_ns + pmustat_count_muldiv(due_ns, skew_ns, interval_ns + skew_ns + 1);
}

static size_t part_count(const struct pms_event *event)
{
	size_t count = 1;

	for (const struct pms_part *part = event->parts->next; part; part = part->next)
		count++;
	return count;
}

void pms_perf_confine(struct pms_perf *perf, const struct pms_site *site, uint64_t skew_ns,
		      uint64_t interval_ns)
{
	const struct pms_counter *counter = &perf->counter[site->first];
	struct pms_reading *delta = perf->delta;

	memset(perf->running_ns, 0, perf->scope->plan->events.count * sizeof(*perf->running_ns));
	for (size_t i = 0; i < site->count; i++) {
		if (counter[i].part)
			perf->running_ns[counter[i].part->event->column] += delta[i].running_ns;
		else if (counter[i].cpu >= 0)
			perf->on_cpu_ns[counter[i].cpu] = delta[i].running_ns;
	}
	for (size_t i = 0; i < site->count; i++) {
		uint64_t running_ns = delta[i].running_ns, due_ns = running_ns, all_ns;

		if (!counter[i].confined || !counter[i].part)
			continue;
		all_ns = perf->running_ns[counter[i].part->event->column];
		if (!counter[i].part->group->pmu)
			due_ns = running_ns;
		else if (perf->needs_cpu_clocks &&
			 (counter[i].fd < 0 || !is_skew(time_on_cpus(perf, site, &counter[i]),
							running_ns, skew_ns, interval_ns)))
			due_ns = time_on_cpus(perf, site, &counter[i]);
		else if (!perf->needs_cpu_clocks &&
			 !is_skew(delta[i].enabled_ns, all_ns, skew_ns, interval_ns))
			due_ns = all_ns ? pmustat_count_muldiv(running_ns, delta[i].enabled_ns,
							       all_ns)
					: delta[i].enabled_ns / part_count(counter[i].part->event);
		delta[i].enabled_ns = due_ns;
	}
}
