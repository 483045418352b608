// SPDX-License-Identifier: MIT
/* Capabilities, against the register's description. */
#include "check.h"

#include <pmustat/core.h>

static void decodes_pmmir(UNUSED_STATE)
{
	const uint64_t pmmir = UINT64_C(0xffffffffffc60208);

	assert_int_equal(pmustat_cap_from_pmmir(PMUSTAT_CAP_SLOTS, pmmir), 8);
	assert_int_equal(pmustat_cap_from_pmmir(PMUSTAT_CAP_BUS_SLOTS, pmmir), 2);
	assert_int_equal(pmustat_cap_from_pmmir(PMUSTAT_CAP_BUS_WIDTH, pmmir), 32);
	assert_int_equal(pmustat_cap_from_pmmir(PMUSTAT_CAP_THRESHOLD_MAX, pmmir), 4095);
	for (int cap = 0; cap <= PMUSTAT_CAP_COUNT; cap++)
		assert_int_equal(pmustat_cap_from_pmmir(cap, 0), 0);
}

static void knows_every_bus_width_code(UNUSED_STATE)
{
	const uint32_t bytes[16] = {
		0, 0, 0, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 0, 0, 0
	};

	for (uint64_t code = 0; code < 16; code++)
		assert_int_equal(pmustat_cap_from_pmmir(PMUSTAT_CAP_BUS_WIDTH, code << 16),
				 bytes[code]);
}

static void takes_linux_values_as_they_are_or_not_at_all(UNUSED_STATE)
{
	assert_int_equal(pmustat_cap_check(PMUSTAT_CAP_BUS_WIDTH, 8), 8);
	assert_int_equal(pmustat_cap_check(PMUSTAT_CAP_BUS_WIDTH, 6), 0);
	assert_int_equal(pmustat_cap_check(PMUSTAT_CAP_BUS_WIDTH, 4096), 0);
	assert_int_equal(pmustat_cap_check(PMUSTAT_CAP_SLOTS, 255), 255);
	assert_int_equal(pmustat_cap_check(PMUSTAT_CAP_SLOTS, UINT64_C(0x100000008)), 0);
	assert_int_equal(pmustat_cap_check(PMUSTAT_CAP_THRESHOLD_MAX, 255), 255);
	assert_int_equal(pmustat_cap_check(PMUSTAT_CAP_THRESHOLD_MAX, 256), 0);
	assert_int_equal(pmustat_cap_check(PMUSTAT_CAP_COUNT, 1), 0);
	assert_string_equal(pmustat_cap_name(PMUSTAT_CAP_THRESHOLD_MAX), "threshold_max");
	assert_null(pmustat_cap_name(PMUSTAT_CAP_COUNT));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(decodes_pmmir),
		cmocka_unit_test(knows_every_bus_width_code),
		cmocka_unit_test(takes_linux_values_as_they_are_or_not_at_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
