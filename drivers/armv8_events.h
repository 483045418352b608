/* SPDX-License-Identifier: MIT */
/* The events that an Armv8 PMU can report having. */
#ifndef PMUSTAT_DRIVERS_ARMV8_EVENTS_H
#define PMUSTAT_DRIVERS_ARMV8_EVENTS_H

#include "hw_driver.h"

#define ARMV8_CPU_CYCLES 0x11
#define ARMV8_CHAIN 0x1e

/* Whether PMCEID has a bit for @number, and that bit is clear. */
bool pms_armv8_lacks(const struct pmustat_hw *pmu, uint32_t number);

/* Fill in the part of pmu->driver that deals with names. */
void pms_armv8_use_names(struct pmustat_hw *pmu);

#endif
