// SPDX-License-Identifier: MIT
/* Scaling of counts, exact on targets that have no 128-bit type. */
#include <pmustat/core/count.h>

static uint64_t product_high(uint64_t a, uint64_t b)
{
	uint64_t a_low = (uint32_t)a, a_high = a >> 32;
	uint64_t b_low = (uint32_t)b, b_high = b >> 32;
	/* A 32 x 32-bit product leaves room for a 32-bit carry, so neither sum overflows. */
	uint64_t first = a_high * b_low + (a_low * b_low >> 32);
	uint64_t second = a_low * b_high + (uint32_t)first;

	return a_high * b_high + (first >> 32) + (second >> 32);
}

/* Long division of high:low, with high < divisor. Quotient bits enter low as its own bits leave. */
static uint64_t divide_wide(uint64_t high, uint64_t low, uint64_t divisor)
{
	for (int bit = 0; bit < 64; bit++) {
		uint64_t fits = high >> 63;

		high = high << 1 | low >> 63;
		fits |= high >= divisor;
		high -= divisor & -fits;
		low = low << 1 | fits;
	}
	return low;
}

uint64_t pmustat_count_muldiv(uint64_t a, uint64_t b, uint64_t divisor)
{
	uint64_t high = product_high(a, b);

	if (high >= divisor)
		return UINT64_MAX;
	return high ? divide_wide(high, a * b, divisor) : a * b / divisor;
}

uint64_t pmustat_count_scale(uint64_t raw, uint64_t enabled, uint64_t running)
{
	if (running >= enabled || !running)
		return raw;
	return pmustat_count_muldiv(raw, enabled, running);
}
