/* SPDX-License-Identifier: MIT */
/* The terms that say where an event is counted and reported, rather than what it counts. */
#ifndef LIB_EVENTS_PLACEMENT_H
#define LIB_EVENTS_PLACEMENT_H

#include "events/spec.h"

/* Read the spec's terms percore and cpu, and mark them used. */
int pms_take_placement(struct pms_spec *spec, struct pms_event_placement *placement);

#endif
