// SPDX-License-Identifier: MIT
/* Which of the simulator's counters each portable event is. */
#include "events/simulated.h"

#include <string.h>

#include "../../simulator/protocol.h"

#define OF(counter) (1U << SIM_##counter)

static const struct {
	char name[24];
	unsigned int counters;
} events[] = {
	{ "instructions", OF(INSTRUCTIONS) },
	{ "branches", OF(BRANCHES) },
	{ "L1-dcache-loads", OF(LOADS) },
	{ "L1-dcache-stores", OF(STORES) },
	{ "L1-icache-loads", OF(INSTRUCTIONS) },
	{ "L1-dcache-load-misses", OF(L1_LOAD_MISSES) },
	{ "L1-dcache-store-misses", OF(L1_STORE_MISSES) },
	{ "L1-icache-load-misses", OF(L1_FETCH_MISSES) },
	{ "LLC-loads", OF(L1_LOAD_MISSES) },
	{ "LLC-stores", OF(L1_STORE_MISSES) },
	{ "LLC-load-misses", OF(LL_LOAD_MISSES) },
	{ "LLC-store-misses", OF(LL_STORE_MISSES) },
	{ "cache-references", OF(L1_FETCH_MISSES) | OF(L1_LOAD_MISSES) | OF(L1_STORE_MISSES) },
	{ "cache-misses", OF(LL_FETCH_MISSES) | OF(LL_LOAD_MISSES) | OF(LL_STORE_MISSES) },
};

unsigned int pms_simulated_counters(const struct pms_event *event)
{
	for (size_t i = 0; event->info.generic && i < PMS_COUNT(events); i++)
		if (!strcmp(event->info.generic, events[i].name))
			return events[i].counters;
	return 0;
}

static const char *why_not(const struct pms_event *event)
{
	if (event->kind != PMS_EVENT_PERF || (event->parts && pms_part_is_software(event->parts)))
		return "a simulated run says nothing true of it; count it without --simulate";
	if (!pms_simulated_counters(event))
		return "the simulated CPU has only instructions, branches, loads, stores and cache "
		       "misses, by perf's portable names";
	return event->info.exclude_user ? "only user mode is simulated; drop the :k" : NULL;
}

void pms_event_simulate(struct pms_event *event)
{
	event->reason = why_not(event);
	event->status = event->reason ? PMUSTAT_UNSUPPORTED : PMUSTAT_EXACT;
	event->kind = PMS_EVENT_SIMULATED;
	event->parts = NULL;
	event->bundle = 0;
	event->info.exclude_kernel = true;
}
