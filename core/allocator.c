// SPDX-License-Identifier: MIT
/*
 * The counter allocator.
 *
 * Without pairs this is bipartite matching. With them, match as if a pair needed only its even
 * counter; if some pair's odd counter then went to another event, try both answers to "are these
 * two counters a pair?". Pairs that no event tells apart are ruled out together, so a PMU whose
 * pairs are all alike, as Arm's are, costs at most two matchings per pair.
 */
#include <pmustat/core/allocator.h>

#define EVEN_COUNTERS UINT64_C(0x5555555555555555)
#define NONE 0xff

struct search {
	const struct pmustat_demand *demands;
	unsigned int count;
	uint64_t offered, fixed;
	uint64_t pairable; /* even counters that may still start a pair */
	uint64_t joined;   /* those of them that may do nothing else */
	uint8_t event_on[PMUSTAT_COUNTERS_MAX];
	uint8_t counter_of[PMUSTAT_COUNTERS_MAX];
};

static uint64_t bit(unsigned int counter)
{
	return UINT64_C(1) << counter;
}

static uint64_t alone(const struct search *s, unsigned int event)
{
	return s->demands[event].alone & s->offered & ~(s->joined | s->joined << 1);
}

static bool is_paired(const struct search *s, unsigned int event)
{
	return !(alone(s, event) & bit(s->counter_of[event]));
}

/* @counter is free: hand it to the event that reached it, and that event's old one to the next. */
static void shift_along(struct search *s, const uint8_t *reached_by, unsigned int counter)
{
	while (counter != NONE) {
		unsigned int event = reached_by[counter];
		unsigned int freed = s->counter_of[event];

		s->counter_of[event] = counter;
		s->event_on[counter] = event;
		counter = freed;
	}
}

/* Put @newcomer on one of @usable, moving others if need be. A counter in use stays in use. */
static bool place_event(struct search *s, unsigned int newcomer, uint64_t usable)
{
	uint8_t queue[PMUSTAT_COUNTERS_MAX], reached_by[PMUSTAT_COUNTERS_MAX];
	unsigned int queued = 0;

	queue[queued++] = newcomer;
	for (unsigned int next = 0; next < queued; next++) {
		unsigned int event = queue[next];
		uint64_t fresh =
			(alone(s, event) | (s->demands[event].paired & s->pairable)) & usable;

		usable &= ~fresh;
		for (unsigned int counter = 0; fresh; counter++, fresh >>= 1) {
			if (!(fresh & 1))
				continue;
			reached_by[counter] = event;
			if (s->event_on[counter] == NONE) {
				shift_along(s, reached_by, counter);
				return true;
			}
			queue[queued++] = s->event_on[counter];
		}
	}
	return false;
}

static bool match(struct search *s)
{
	for (unsigned int i = 0; i < PMUSTAT_COUNTERS_MAX; i++)
		s->event_on[i] = s->counter_of[i] = NONE;
	for (unsigned int event = 0; event < s->count; event++)
		place_event(s, event, s->fixed);
	for (unsigned int event = 0; event < s->count; event++)
		if (s->counter_of[event] == NONE && !place_event(s, event, s->offered))
			return false;
	return true;
}

/* The even counter of a pair whose odd counter went to another event, or NONE. */
static unsigned int find_clash(const struct search *s)
{
	for (unsigned int event = 0; event < s->count; event++)
		if (is_paired(s, event) && s->event_on[s->counter_of[event] + 1] != NONE)
			return s->counter_of[event];
	return NONE;
}

/* The undecided pairs that every event treats as it does the one at @even, that one included. */
static uint64_t pairs_like(const struct search *s, unsigned int even)
{
	uint64_t alike = s->pairable & ~s->joined;

	for (unsigned int event = 0; event < s->count; event++) {
		const struct pmustat_demand *demand = &s->demands[event];
		uint64_t views[] = { demand->paired, demand->alone, demand->alone >> 1 };

		for (unsigned int i = 0; i < 3; i++)
			alike &= views[i] & bit(even) ? views[i] : ~views[i];
	}
	return alike;
}

/* A cheap test that spares the search its worst case: more events than there is room for. */
static bool has_room(const struct search *s)
{
	unsigned int room = 0, needed = s->count;

	for (uint64_t rest = s->offered; rest; rest &= rest - 1)
		room++;
	for (unsigned int event = 0; event < s->count; event++)
		needed += !alone(s, event);
	return needed <= room;
}

static bool solve(struct search *s)
{
	uint64_t pairable_at[PMUSTAT_COUNTERS_MAX / 2];
	uint8_t joined_at[PMUSTAT_COUNTERS_MAX / 2];
	unsigned int depth = 0, even;

	for (;;) {
		if (has_room(s) && match(s)) {
			even = find_clash(s);
			if (even == NONE)
				return true;
			pairable_at[depth] = s->pairable;
			joined_at[depth++] = even;
			s->joined |= bit(even);
		} else if (depth) {
			even = joined_at[--depth];
			s->joined &= ~bit(even);
			s->pairable = pairable_at[depth];
			s->pairable &= ~pairs_like(s, even);
		} else {
			return false;
		}
	}
}

bool pmustat_allocate(const struct pmustat_counters *counters, const struct pmustat_demand *demands,
		      unsigned int count, struct pmustat_placement *placements)
{
	uint64_t general = counters->general & ~counters->fixed;
	struct search s; /* An initialiser would have the compiler call memset(). */

	s.demands = demands;
	s.count = count;
	s.offered = general | counters->fixed;
	s.fixed = counters->fixed;
	s.pairable = general & general >> 1 & EVEN_COUNTERS;
	s.joined = 0;
	if (count > PMUSTAT_COUNTERS_MAX || !solve(&s))
		return false;

	for (unsigned int event = 0; placements && event < count; event++) {
		placements[event].counter = s.counter_of[event];
		placements[event].paired = is_paired(&s, event);
	}
	return true;
}
