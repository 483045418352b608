// SPDX-License-Identifier: MIT
/* Count arithmetic, against worked values and schoolbook multiplication. */
#include "check.h"

#include <pmustat/core.h>

static void scales_past_a_64_bit_product(UNUSED_STATE)
{
	assert_int_equal(pmustat_count_scale(UINT64_C(1) << 62, 300, 100),
			 UINT64_C(13835058055282163712));
	assert_int_equal(pmustat_count_scale(1000, 3, 2), 1500);
	assert_int_equal(pmustat_count_scale(10, 4, 3), 13);
	assert_int_equal(pmustat_count_scale(UINT64_MAX - 1, UINT64_MAX, UINT64_MAX - 1),
			 UINT64_MAX);
}

static void saturates(UNUSED_STATE)
{
	assert_int_equal(pmustat_count_scale(UINT64_C(1) << 62, 400, 100), UINT64_MAX);
	assert_int_equal(pmustat_count_muldiv(1, 1, 0), UINT64_MAX);
	assert_int_equal(pmustat_count_add(UINT64_MAX - 1, 2), UINT64_MAX);
	assert_int_equal(pmustat_count_add(40, 2), 42);
}

static void leaves_alone_what_needs_no_estimate(UNUSED_STATE)
{
	assert_int_equal(pmustat_count_scale(UINT64_MAX - 5, 7, 7), UINT64_MAX - 5);
	assert_int_equal(pmustat_count_scale(1000, 99, 100), 1000);
	assert_int_equal(pmustat_count_scale(0, 100, 0), 0);
	assert_int_equal(pmustat_count_scale(0, 0, 0), 0);
}

/* Compare a * b with c * d + e, one byte at a time; the result has the sign of the difference. */
static int compare_products(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e)
{
	int64_t digits[17] = { 0 };
	int nonzero = 0;

	for (int i = 0; i < 8; i++) {
		digits[i] -= (uint8_t)(e >> 8 * i);
		for (int j = 0; j < 8; j++)
			digits[i + j] += (uint8_t)(a >> 8 * i) * (uint8_t)(b >> 8 * j) -
					 (uint8_t)(c >> 8 * i) * (uint8_t)(d >> 8 * j);
	}
	for (int i = 0; i < 16; i++) {
		nonzero |= (digits[i] & 0xff) != 0;
		digits[i + 1] += digits[i] >> 8;
	}
	return digits[16] < 0 ? -1 : nonzero;
}

static void the_quotient_is_the_floor(UNUSED_STATE)
{
	uint64_t seed = 1;

	for (int round = 0; round < 50000; round++) {
		uint64_t a = random_magnitude(&seed, 64), b = random_magnitude(&seed, 64);
		uint64_t divisor = random_magnitude(&seed, 64) | 1;
		uint64_t quotient = pmustat_count_muldiv(a, b, divisor);

		assert_true(compare_products(a, b, quotient, divisor, 0) >= 0);
		if (quotient != UINT64_MAX)
			assert_true(compare_products(a, b, quotient, divisor, divisor) < 0);
	}
}

static void deltas_cross_the_wrap(UNUSED_STATE)
{
	assert_int_equal(pmustat_count_delta(0xffffff00, 0x100, 32), 512);
	assert_int_equal(pmustat_count_delta(UINT64_C(0xffffffffff00), 0x100, 48), 512);
	assert_int_equal(pmustat_count_delta(UINT64_MAX - 0xff, 0x100, 64), 512);
	assert_int_equal(pmustat_count_delta(UINT64_C(0xdead00000005), UINT64_C(0x700000009), 32),
			 4);
}

static void widening_follows_the_true_count(UNUSED_STATE)
{
	uint64_t seed = 2;

	for (unsigned int width = 1; width <= 64; width++) {
		uint64_t truth = 0, wide = 0;

		for (int step = 0; step < 200; step++) {
			truth += random_magnitude(&seed, width);
			wide = pmustat_count_widen(wide, truth << (64 - width) >> (64 - width),
						   width);
			assert_int_equal(wide, truth);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scales_past_a_64_bit_product),
		cmocka_unit_test(saturates),
		cmocka_unit_test(leaves_alone_what_needs_no_estimate),
		cmocka_unit_test(the_quotient_is_the_floor),
		cmocka_unit_test(deltas_cross_the_wrap),
		cmocka_unit_test(widening_follows_the_true_count),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
