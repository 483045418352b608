/* SPDX-License-Identifier: MIT */
/* What an Arm PMU says about its core. Throughout, 0 means unknown. */
#ifndef PMUSTAT_CORE_CAPS_H
#define PMUSTAT_CORE_CAPS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum pmustat_cap {
	PMUSTAT_CAP_SLOTS,	   /* the most that stall_slot can add per cycle */
	PMUSTAT_CAP_BUS_SLOTS,	   /* the most that bus_access can add per bus cycle */
	PMUSTAT_CAP_BUS_WIDTH,	   /* the most bytes that one bus_access moves */
	PMUSTAT_CAP_THRESHOLD_MAX, /* the largest event threshold */
	PMUSTAT_CAP_COUNT,
};

/* The name of the capability's file in Linux's caps/ folder, or NULL past the last. */
const char *pmustat_cap_name(enum pmustat_cap cap);

/* @value as Linux gives it (bus_width in bytes) if a PMU could have reported it; otherwise 0. */
uint32_t pmustat_cap_check(enum pmustat_cap cap, uint64_t value);

/* Decode one capability from PMMIR_EL1, into the same units. */
uint32_t pmustat_cap_from_pmmir(enum pmustat_cap cap, uint64_t pmmir);

#ifdef __cplusplus
}
#endif

#endif
