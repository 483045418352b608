/* SPDX-License-Identifier: MIT */
/* Finding out what a core PMU can do by trying it on the calling thread. */
#ifndef LIB_PLAN_TRIAL_H
#define LIB_PLAN_TRIAL_H

#include "events/event.h"

/*
 * Whether these events really run as one group. Opening is not proof: the kernel accepts a group
 * that needs a counter which the NMI watchdog holds.
 */
bool pms_trial_runs(struct pms_pmu *pmu, const struct pms_encoding *encodings, size_t count);

/* Whether the event opens on its own. The part remembers the answer. */
bool pms_trial_opens(struct pms_part *part);

/* How many general counters are free; 0 if that cannot be learned. Tried once. */
unsigned int pms_trial_counters(struct pms_pmu *pmu);

/* Whether the kernel accepts a group that then cannot run, because something holds a counter. */
bool pms_trial_counter_is_held(struct pms_pmu *pmu);

/* Whether an Arm PMU is known to count 64 bits without chaining. Tried once. */
bool pms_trial_long_is_native(struct pms_pmu *pmu);

#endif
