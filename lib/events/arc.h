/* SPDX-License-Identifier: MIT */
/* What Linux's ARC driver would open and then count wrongly. */
#ifndef LIB_EVENTS_ARC_H
#define LIB_EVENTS_ARC_H

#include "events/event.h"

bool pms_is_arc_event(const struct pms_event *event);

/* Returns -ENOENT for a cache event whose condition an ARC core lacks, or another -errno. */
int pms_arc_find_condition(const struct pms_part *part);

/* After its modifiers: refuse an ARC event, or guard it against wraps. Returns 0 or -errno. */
int pms_arc_adjust(struct pms_event *event);

#endif
