/* SPDX-License-Identifier: MIT */
/*
 * What hw.c asks of a chip's driver, and offers it.
 *
 *   translate  Fill in a request, or refuse it. Touches no register.
 *   attach     Program an event's counter; it counts at once if the PMU is running.
 *   detach     Stop the counter and its interrupt, keeping its last value for a read.
 *
 * The last two are called with interrupts masked; the other operations mask them themselves.
 */
#ifndef PMUSTAT_DRIVERS_HW_DRIVER_H
#define PMUSTAT_DRIVERS_HW_DRIVER_H

#include <pmustat/core/count.h>
#include <pmustat/hw.h>

#include <stddef.h>

/* Register accessors fold to one instruction only when inlined, which -Os would not do. */
#define PMS_ACCESSOR static inline __attribute__((always_inline))

struct pmustat_hw_request {
	uint32_t number;
	unsigned int levels;
	bool wants_64;

	uint32_t config;		/* the value that selects the event and its filter */
	struct pmustat_demand demand;	/* where it gets the width that it wants */
	struct pmustat_demand fallback; /* where else it could count */
};

/* Make @pmu a PMU with no counters and no events. */
void pms_hw_clear(struct pmustat_hw *pmu);

/* Note that the hardware holds @width_bits of the count, and choose how to supply the rest. */
void pms_hw_set_width(const struct pmustat_hw *pmu, struct pmustat_hw_event *event,
		      unsigned int width_bits);

/* Whether the user's @typed means @name. */
bool pms_hw_is_name(const char *typed, const char *name);

/* In a run of strings stored end to end, the one after @text. */
const char *pms_hw_next_string(const char *text);

/* Returns the end of the copy, where its terminator is. */
char *pms_hw_copy_string(char *to, const char *from);

/* As a mask, the counter whose overflow is the event's: of a pair, the high half. */
static inline uint32_t pms_hw_top_counter(const struct pmustat_hw_event *event)
{
	return UINT32_C(1) << event->counter << event->paired;
}

static inline uint32_t pms_hw_counters_of(const struct pmustat_hw_event *event)
{
	return UINT32_C(1) << event->counter | pms_hw_top_counter(event);
}

/* The count, given a new reading. */
PMS_ACCESSOR uint64_t pms_hw_advance(struct pmustat_hw_event *event, uint64_t raw)
{
	event->widened = pmustat_count_widen(event->widened, raw, event->width_bits);
	return event->widened + event->offset;
}

/* Keep the count as it is, while the counter is loaded with @raw. */
PMS_ACCESSOR void pms_hw_rebase(struct pmustat_hw_event *event, uint64_t raw)
{
	event->offset += event->widened - raw;
	event->widened = raw;
}

#endif
