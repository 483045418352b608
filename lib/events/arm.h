/* SPDX-License-Identifier: MIT */
/* Which of the architecture's common events an Arm CPU implements. */
#ifndef LIB_EVENTS_ARM_H
#define LIB_EVENTS_ARM_H

#include "events/event.h"

/* Whether the CPU says that it lacks this event, which Linux would open and count as 0. */
bool pms_arm_lacks(const struct pms_part *part);

#endif
