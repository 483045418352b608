// SPDX-License-Identifier: MIT
/* The models must catch a careless driver, or their silence about ours would mean nothing. */
#include "fixture.h"

#include "../../../drivers/arc_registers.h"
#include "../../../drivers/armv8_registers.h"

static struct pmustat_hw pmu;

#define assert_breaks(step, rule)   \
	do {                        \
		check_broken(NULL); \
		step;               \
		check_broken(rule); \
	} while (0)

static void check_broken(const char *rule)
{
	assert_string_equal(machine.violation ? machine.violation : "none", rule ? rule : "none");
	machine.violation = NULL;
}

static void armv8_rejects_what_may_trap(UNUSED_STATE)
{
	assert_result(boot_armv8(&pmu, armv8_chip(1, 6, true), false), 0);
	assert_breaks(pms_armv8_read(PMMIR_EL1), "PMMIR exists");
	assert_breaks(pms_armv8_write_type(6, 8), "the counter exists");
	assert_breaks(pms_armv8_write(PMCR_EL0, 0xc1), "PMCR.LP exists");
	assert_breaks(pms_armv8_write_type(0, 0x4000), "reserved type bits are 0");
}

static void armv8_wants_its_barriers(UNUSED_STATE)
{
	assert_result(boot_armv8(&pmu, armv8_chip(1, 6, true), false), 0);
	pms_armv8_write(PMSELR_EL0, 0);
	assert_breaks(pms_armv8_read(PMXEVCNTR_EL0), "a barrier follows PMSELR");
	assert_breaks(pms_armv8_write(PMCR_EL0, 1), "a barrier precedes a PMCR write");
	pms_armv8_isb();
	assert_breaks(pms_armv8_read(PMXEVCNTR_EL0), "PMSELR is used with interrupts masked");
	pms_armv8_write_type(0, 8);
	assert_breaks(pms_armv8_write(PMCNTENSET_EL0, 1), "a barrier follows programming");
	assert_breaks(pms_armv8_write_type(0, 8), "a counter is programmed while disabled");
	pms_armv8_write(PMCNTENCLR_EL0, 1);
	assert_breaks(pms_armv8_write_type(0, 8), "a barrier follows disabling");
}

static void armv8_rejects_a_careless_pair(UNUSED_STATE)
{
	assert_result(boot_armv8(&pmu, armv8_chip(1, 6, true), false), 0);
	assert_breaks(pms_armv8_write_type(2, 0x0800001e), "CHAIN is on an odd counter");
	pms_armv8_write_type(0, 8);
	assert_breaks(pms_armv8_write_type(1, 0x8000001e), "CHAIN counts at every level");
	pms_armv8_isb();
	assert_breaks(pms_armv8_write_type(1, 0x0800001e), "no barrier parts a pair's types");
	pms_armv8_isb();
	assert_breaks(pms_armv8_write(PMCNTENSET_EL0, 2), "a pair is enabled in one write");
	pms_armv8_write(PMINTENSET_EL1, 3);
	assert_breaks(pms_armv8_write(PMCNTENSET_EL0, 3), "only the high half interrupts");

	machine.routed = NULL;
	machine.count(8, USER, WRAP);
	pms_armv8_write(PMCNTENCLR_EL0, 3);
	pms_armv8_isb();
	assert_int_equal(armv8.value[1], 0);
}

static void arc_rejects_what_is_not_known_to_work(UNUSED_STATE)
{
	assert_result(boot_arc(&pmu, arc_model_chip(true, 8, 32, false), false), 0);
	assert_breaks(pms_arc_write(0x254, 2), "a selector is used with interrupts masked");
	machine.masked = true;
	assert_breaks(pms_arc_write(0xf5, 0), "the register can be written");
	assert_breaks(pms_arc_write(0x25e, 1), "there is an interrupt");
	assert_breaks(pms_arc_write(0x256, 8), "the counter exists");
	assert_breaks(pms_arc_read(0x252), "each counter gets its own snapshot");
	assert_breaks(pms_arc_write(0x254, 30), "the condition exists");
	assert_breaks(pms_arc_write(0x254, 0xc0002), "the filter exists");
	assert_breaks(pms_arc_write(0x255, pms_arc_read(0x255)),
		      "counts are never cleared wholesale");
	assert_breaks(pms_arc_write(0x255, 1), "CONTROL's other bits are kept");
	assert_breaks(pms_arc_write(0x250, 0), "a counter is loaded while paused");
	machine.masked = false;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		lawful_test(armv8_rejects_what_may_trap),
		lawful_test(armv8_wants_its_barriers),
		lawful_test(armv8_rejects_a_careless_pair),
		lawful_test(arc_rejects_what_is_not_known_to_work),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
