/* SPDX-License-Identifier: MIT */
/* The time that intervals are measured in. */
#ifndef LIB_BASE_CLOCK_H
#define LIB_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline uint64_t pms_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t pms_now_ns(void)
{
	return pms_clock_ns(CLOCK_MONOTONIC);
}

#endif
