/* SPDX-License-Identifier: MIT */
/* Which of the architecture's common events an Arm CPU implements. */
#ifndef LIB_EVENTS_ARM_H
#define LIB_EVENTS_ARM_H

#include "events/event.h"

/* Read what pms_arm_lacks() needs for this part. Returns 0 or a transient failure. */
int pms_arm_read_events(const struct pms_part *part);

/* Whether the CPU says that it lacks this event, which Linux would open and count as 0. */
bool pms_arm_lacks(const struct pms_part *part);

/* Give a hardware or cache event the number that Linux maps it to, if this Armv8 @pmu has it. */
int pms_arm_map_generic(struct pms_pmu *pmu, struct pms_encoding *encoding);

#endif
