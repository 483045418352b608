/* SPDX-License-Identifier: MIT */
/* The hash that tells a changed metric from a saved one: 64-bit FNV-1a. Baselines hold it. */
#ifndef LIB_METRICS_DIGEST_H
#define LIB_METRICS_DIGEST_H

#include "base/text.h"

#define PMS_DIGEST_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t pms_digest_byte(uint64_t digest, unsigned char byte)
{
	return (digest ^ byte) * UINT64_C(0x100000001b3);
}

/* Without its white space, and with its terminating 0. */
static inline uint64_t pms_digest_formula(uint64_t digest, const char *formula)
{
	while (*(formula = pms_skip_space(formula)))
		digest = pms_digest_byte(digest, *formula++);
	return pms_digest_byte(digest, 0);
}

/* The lowest byte first. */
static inline uint64_t pms_digest_number(uint64_t digest, double number)
{
	uint64_t bits;

	memcpy(&bits, &number, sizeof(bits));
	for (int shift = 0; shift < 64; shift += 8)
		digest = pms_digest_byte(digest, bits >> shift & 0xff);
	return digest;
}

#endif
