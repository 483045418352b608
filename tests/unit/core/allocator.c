// SPDX-License-Identifier: MIT
/* The counter allocator, against brute force. */
#include "check.h"

#include <pmustat/core.h>

#define BIT(n) (UINT64_C(1) << (n))
#define CYCLES BIT(31)

/* Try every counter for the first event, and so on for the rest. */
static bool brute_force(uint64_t general, uint64_t fixed, const struct pmustat_demand *demands,
			unsigned int count)
{
	if (!count)
		return true;
	for (unsigned int n = 0; (general | fixed) >> n; n++) {
		uint64_t one = BIT(n), two = UINT64_C(3) << n;

		if (demands->alone & (general | fixed) & one &&
		    brute_force(general & ~one, fixed & ~one, demands + 1, count - 1))
			return true;
		if (n % 2 == 0 && demands->paired & one && (general & two) == two &&
		    brute_force(general & ~two, fixed, demands + 1, count - 1))
			return true;
	}
	return false;
}

/* Allocate, and check that any placement keeps the rules. */
static bool fits(struct pmustat_counters counters, const struct pmustat_demand *demands,
		 unsigned int count)
{
	struct pmustat_placement placed[PMUSTAT_COUNTERS_MAX];
	uint64_t taken = 0;

	if (!pmustat_allocate(&counters, demands, count, placed))
		return false;
	for (unsigned int i = 0; i < count; i++) {
		uint64_t first = BIT(placed[i].counter);
		uint64_t used = placed[i].paired ? first | first << 1 : first;

		assert_true(first & (placed[i].paired ? demands[i].paired : demands[i].alone));
		assert_false(used & (taken | ~(counters.general | counters.fixed)));
		assert_false(placed[i].paired && (placed[i].counter % 2 || used & counters.fixed));
		taken |= used;
	}
	return true;
}

static void agree(struct pmustat_counters counters, const struct pmustat_demand *demands,
		  unsigned int count)
{
	assert_int_equal(fits(counters, demands, count),
			 brute_force(counters.general, counters.fixed, demands, count));
}

static void every_case_of_three_events_on_four_counters(UNUSED_STATE)
{
	/* Six bits describe an event: four for single counters, two for pairs. */
	for (unsigned int code = 0; code < 1u << 18; code++) {
		struct pmustat_demand demands[3];

		for (unsigned int i = 0, rest = code; i < 3; i++, rest >>= 6)
			demands[i] = (struct pmustat_demand){ rest & 15,
							      (rest >> 4 & 1) | (rest >> 3 & 4) };
		agree((struct pmustat_counters){ .general = 15 }, demands, 3);
	}
}

static void every_small_arm_case(UNUSED_STATE)
{
	const struct pmustat_demand kinds[] = { { 63, 0 }, { 127, 0 }, { 0, 63 }, { 64, 63 } };

	for (uint64_t general = 0; general < 64; general++)
		for (unsigned int code = 0; code < 1u << 10; code++) {
			struct pmustat_demand demands[5];

			for (unsigned int i = 0; i < 5; i++)
				demands[i] = kinds[code >> 2 * i & 3];
			agree((struct pmustat_counters){ general, 64 }, demands, 3 + code % 3);
		}
}

static void random_larger_cases(UNUSED_STATE)
{
	uint64_t seed = 3;

	for (int round = 0; round < 20000; round++) {
		unsigned int count = 3 + random_below(&seed, 5);
		uint64_t absent = random_next(&seed), fixed = random_below(&seed, 4) << 10;
		struct pmustat_demand demands[7];

		absent &= random_next(&seed);
		absent &= random_next(&seed);
		for (unsigned int i = 0; i < count; i++) {
			uint64_t mask = random_next(&seed);

			demands[i].alone = random_below(&seed, 2) ? mask & mask >> 20 : 0;
			demands[i].paired = demands[i].alone & 1 ? 0 : mask >> 40 | mask >> 50;
		}
		agree((struct pmustat_counters){ 0x3ff & ~absent, fixed }, demands, count);
	}
}

static void prefers_fixed_counters(UNUSED_STATE)
{
	const struct pmustat_counters counters = { 63, CYCLES };
	const struct pmustat_demand demands[] = { { 63, 0 }, { CYCLES | 63, 0 } };
	struct pmustat_placement placed[2];

	assert_true(pmustat_allocate(&counters, demands, 2, placed));
	assert_int_equal(placed[1].counter, 31);
	assert_true(pmustat_allocate(&counters, demands, 2, NULL));
}

static void fills_64_counters_and_no_more(UNUSED_STATE)
{
	const struct pmustat_counters counters = { .general = pmustat_counters_first(64) };
	struct pmustat_demand demands[65];

	/* Each event wants fewer counters than the last, which defeats first-fit. */
	for (unsigned int i = 0; i < 65; i++)
		demands[i] = (struct pmustat_demand){ .alone = UINT64_MAX >> i % 64 };
	assert_true(fits(counters, demands, 64));
	assert_false(fits(counters, demands, 65));
	assert_true(fits(counters, demands, 0));

	for (unsigned int i = 0; i < 65; i++)
		demands[i] = i < 32 ? (struct pmustat_demand){ .alone = UINT64_MAX }
				    : (struct pmustat_demand){ .paired = UINT64_MAX };
	assert_true(fits(counters, demands, 48));
	assert_false(fits(counters, demands, 49));
}

static void does_not_try_every_order_of_like_pairs(UNUSED_STATE)
{
	/* Counting cannot refuse this, as each event could have the one fixed counter. */
	const struct pmustat_counters counters = { UINT64_MAX >> 1, BIT(63) };
	struct pmustat_demand demands[50];

	for (unsigned int i = 0; i < 50; i++)
		demands[i] = i < 32 ? (struct pmustat_demand){ .alone = counters.general }
				    : (struct pmustat_demand){ counters.fixed, counters.general };
	assert_true(fits(counters, demands, 48));
	assert_false(fits(counters, demands, 49));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_case_of_three_events_on_four_counters),
		cmocka_unit_test(every_small_arm_case),
		cmocka_unit_test(random_larger_cases),
		cmocka_unit_test(prefers_fixed_counters),
		cmocka_unit_test(fills_64_counters_and_no_more),
		cmocka_unit_test(does_not_try_every_order_of_like_pairs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
