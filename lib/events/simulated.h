/* SPDX-License-Identifier: MIT */
/* The events of the simulated CPU. */
#ifndef LIB_EVENTS_SIMULATED_H
#define LIB_EVENTS_SIMULATED_H

#include "events/event.h"

/* Make a parsed event the simulator's, or else unsupported. */
void pms_event_simulate(struct pms_event *event);

/* The counters whose sum a simulated event is, with a bit for each enum sim_counter. */
unsigned int pms_simulated_counters(const struct pms_event *event);

#endif
