/* SPDX-License-Identifier: MIT */
/* Finding out what a core PMU can do by trying it on the calling thread. */
#ifndef LIB_PLAN_TRIAL_H
#define LIB_PLAN_TRIAL_H

#include "events/event.h"

/* A core PMU's counters, as one more program finds them. */
struct pms_counter_use {
	unsigned int total, free; /* general ones; both are 0 if the total cannot be learned */
	uint64_t fixed_taken;	  /* in the allocator's mask */
};

/*
 * Whether these events really run as one group. Opening is not proof: the kernel accepts a group
 * that needs a counter which someone else holds. A task's group yields to every event that counts
 * the whole CPU; if @pinned, it yields only to those that are pinned too, as the NMI watchdog is.
 */
bool pms_trial_runs(struct pms_pmu *pmu, const struct pms_encoding *encodings, size_t count,
		    bool pinned);

/* Whether the event opens on its own. The part remembers the answer. */
bool pms_trial_opens(struct pms_part *part);

/* What a group would find now, with @pinned as above. */
struct pms_counter_use pms_trial_counters(struct pms_pmu *pmu, bool pinned);

/* Whether an Arm PMU is known to count 64 bits without chaining. Tried once. */
bool pms_trial_long_is_native(struct pms_pmu *pmu);

#endif
