/* SPDX-License-Identifier: MIT */
/* The conditions that an ARC core can count, which it lists itself. */
#ifndef PMUSTAT_DRIVERS_ARC_EVENTS_H
#define PMUSTAT_DRIVERS_ARC_EVENTS_H

#include "hw_driver.h"

/* Fill in the part of pmu->driver that deals with names. */
void pms_arc_use_names(struct pmustat_hw *pmu);

#endif
