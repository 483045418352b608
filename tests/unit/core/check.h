/* SPDX-License-Identifier: MIT */
/* cmocka with the headers that it needs, and seeded random numbers that agree on every target. */
#ifndef TESTS_CORE_CHECK_H
#define TESTS_CORE_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration, not an expression */
#define UNUSED_STATE void **state __attribute__((unused))

/* SplitMix64. */
static inline uint64_t random_next(uint64_t *seed)
{
	uint64_t z = *seed += UINT64_C(0x9e3779b97f4a7c15);

	z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
	return z ^ z >> 31;
}

static inline unsigned int random_below(uint64_t *seed, unsigned int bound)
{
	return random_next(seed) % bound;
}

/* A number of up to @bits bits, short ones as likely as long ones. */
static inline uint64_t random_magnitude(uint64_t *seed, unsigned int bits)
{
	unsigned int shift = 64 - bits + random_below(seed, bits);

	return random_next(seed) >> shift;
}

#endif
