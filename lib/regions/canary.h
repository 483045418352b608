/* SPDX-License-Identifier: MIT */
/*
 * A marked program does not know of its markers' descriptors, and may close them all. They get high
 * numbers, which its next files will not take, and one more descriptor shows whether they are gone.
 */
#ifndef LIB_REGIONS_CANARY_H
#define LIB_REGIONS_CANARY_H

#include <stdint.h>

/* All zero has none. */
struct pms_canary {
	int fd;
	uint64_t id; /* of its perf event, which the kernel never gives twice */
};

/* The least number for the markers' descriptors. */
int pms_canary_least_fd(void);

/* Its id; or 0 if there is none, or it has been closed. */
uint64_t pms_canary_id(const struct pms_canary *canary);

/* Open a new one. Where that fails, there is none. */
void pms_canary_open(struct pms_canary *canary);

#endif
