/* SPDX-License-Identifier: MIT */
/* Placing events on counters. In every mask, bit n is counter n. */
#ifndef PMUSTAT_CORE_ALLOCATOR_H
#define PMUSTAT_CORE_ALLOCATOR_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMUSTAT_COUNTERS_MAX 64

/* The counters on offer. Fixed ones are used in preference, and are never part of a pair. */
struct pmustat_counters {
	uint64_t general;
	uint64_t fixed;
};

/*
 * Where one event can count. Bits of counters that are not on offer are ignored. On Arm:
 *
 *   any event              { .alone = general }
 *   cycles                 { .alone = general | cycle_counter }
 *   a chained event        { .paired = general }
 *   64-bit cycles          { .alone = cycle_counter, .paired = general }
 */
struct pmustat_demand {
	uint64_t alone;	 /* any one of these will do */
	uint64_t paired; /* so will any even one of these, together with the odd one above it */
};

struct pmustat_placement {
	uint8_t counter; /* of a pair, the even one */
	bool paired;
};

/* The mask of counters 0 to @count - 1, or of all 64 if @count is more. */
static inline uint64_t pmustat_counters_first(unsigned int count)
{
	return count < PMUSTAT_COUNTERS_MAX ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

/**
 * pmustat_allocate() - Give each of @count events its own counter or pair.
 *
 * Finds a placement whenever one exists. @placements has @count entries, or is NULL to ask only
 * whether the events fit; it is left alone if they do not. Uses under 1 KiB of stack, and does
 * not recurse.
 */
bool pmustat_allocate(const struct pmustat_counters *counters, const struct pmustat_demand *demands,
		      unsigned int count, struct pmustat_placement *placements);

#ifdef __cplusplus
}
#endif

#endif
