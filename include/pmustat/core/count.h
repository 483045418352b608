/* SPDX-License-Identifier: MIT */
/* Arithmetic on 64-bit counts. */
#ifndef PMUSTAT_CORE_COUNT_H
#define PMUSTAT_CORE_COUNT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* a * b / divisor, rounded down. The product may pass 64 bits; the result saturates, as does / 0.
 */
uint64_t pmustat_count_muldiv(uint64_t a, uint64_t b, uint64_t divisor);

/*
 * Estimate the whole from @raw, counted during @running out of @enabled. Rounds down, saturates
 * and never scales down. An event that never ran has no estimate: the result is then @raw, and it
 * is for the caller to say "not counted".
 */
uint64_t pmustat_count_scale(uint64_t raw, uint64_t enabled, uint64_t running);

/* The largest value of a counter of 1 to 64 bits. */
static inline uint64_t pmustat_count_mask(unsigned int width_bits)
{
	return UINT64_MAX >> (64 - width_bits);
}

/* How far a counter advanced, if by less than its range. Bits above its width are ignored. */
static inline uint64_t pmustat_count_delta(uint64_t before, uint64_t after, unsigned int width_bits)
{
	return (after - before) & pmustat_count_mask(width_bits);
}

/*
 * Extend a narrow reading to 64 bits. @previous is the last result, whose low bits are the last
 * reading, so one word is all the state. Call it at least once per wrap.
 */
static inline uint64_t pmustat_count_widen(uint64_t previous, uint64_t raw, unsigned int width_bits)
{
	return previous + pmustat_count_delta(previous, raw, width_bits);
}

/* a + b, saturating. */
static inline uint64_t pmustat_count_add(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

#ifdef __cplusplus
}
#endif

#endif
