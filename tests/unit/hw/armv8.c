// SPDX-License-Identifier: MIT
/* The Armv8 driver, and the part that both drivers share, on the register model. */
#include "fixture.h"

#define INSTRUCTIONS 0x08
#define CYCLES 0x11

static struct pmustat_hw pmu;
static struct pmustat_hw_event events[33];

static void boot(unsigned int version, unsigned int counters, bool chain, bool interrupt)
{
	assert_result(boot_armv8(&pmu, armv8_chip(version, counters, chain), interrupt), 0);
}

static int try_add(unsigned int index, uint64_t number, unsigned int width_bits)
{
	return pmustat_hw_add_number(&pmu, &events[index], number, ALL, width_bits);
}

static void add(unsigned int index, uint64_t number, unsigned int width_bits,
		enum pmustat_hw_method expected)
{
	assert_result(try_add(index, number, width_bits), 0);
	assert_string_equal(pmustat_hw_method_name(events[index].method),
			    pmustat_hw_method_name(expected));
}

static void probes_each_version(UNUSED_STATE)
{
	const char *const names[] = {
		[1] = "PMUv3",	 [4] = "PMUv3p1", [5] = "PMUv3p4", [6] = "PMUv3p5",
		[7] = "PMUv3p7", [8] = "PMUv3p8", [9] = "PMUv3p9", [14] = "PMUv3"
	};

	for (unsigned int version = 0; version < LENGTH(names); version++) {
		if (!names[version])
			continue;
		boot(version, 6, true, true);
		assert_string_equal(pmu.name, names[version]);
		assert_int_equal(pmu.counters, 6);
		assert_int_equal(pmu.width_bits, version >= 6 ? 64 : 32);
		assert_int_equal(pmu.can_chain, version < 6);
		assert_int_equal(pmu.caps[PMUSTAT_CAP_BUS_WIDTH], version >= 5 ? 32 : 0);
		assert_int_equal(armv8.enabled | armv8.interrupts | armv8.flags, 0);
		assert_int_equal(armv8.pmcr, version >= 6 ? 0xc1 : 0x41);
	}
}

static void a_missing_pmu_is_never_touched(UNUSED_STATE)
{
	struct pmustat_hw_name name;

	for (unsigned int version = 0; version <= 15; version += 15) {
		assert_result(boot_armv8(&pmu, armv8_chip(version, 6, true), true),
			      PMUSTAT_HW_NO_PMU);
		assert_result(pmustat_hw_add(&pmu, events, "cycles", ALL, 64), PMUSTAT_HW_NO_PMU);
		assert_result(try_add(0, CYCLES, 64), PMUSTAT_HW_NO_PMU);
		assert_result(pmustat_hw_list(&pmu, 0, &name), PMUSTAT_HW_NO_PMU);
		pmustat_hw_start(&pmu);
		pmustat_hw_poll(&pmu);
		assert_false(pmustat_hw_overflow(&pmu));
		pmustat_hw_stop(&pmu);
		pmustat_hw_release(&pmu, events);
	}
}

static void lists_what_pmceid_reports(UNUSED_STATE)
{
	const struct pmustat_hw_name expected[] = {
		{ 0x08, "inst_retired" },
		{ 0x11, "cpu_cycles" },
		{ 0x21, "br_retired" },
		{ 0x3f, "stall_slot" },
		{ 0x4005, "stall_backend_mem" },
		{ 0x4007, "" },
		{ 0x4026, "mem_access_checked_wr" },
		{ 0x403f, "" },
	};
	const struct armv8_chip chip = { 4, 6, UINT64_C(0x000000a040020100),
					 UINT64_C(0x8000004080000002), 0 };
	struct pmustat_hw_name name;
	unsigned int seen = 0;

	assert_result(boot_armv8(&pmu, chip, false), 0);
	for (uint32_t n = 0; pmustat_hw_list(&pmu, n, &name) == 0; n = name.number + 1, seen++) {
		assert_in_range(seen, 0, LENGTH(expected) - 1);
		assert_int_equal(name.number, expected[seen].number);
		assert_string_equal(name.text, expected[seen].text);
		assert_result(number_of(&pmu, name.text),
			      name.text[0] ? (int)name.number : PMUSTAT_HW_NO_EVENT);
	}
	assert_int_equal(seen, LENGTH(expected));
	assert_result(number_of(&pmu, "branches"), 0x21);
	assert_result(number_of(&pmu, "cache-misses"), PMUSTAT_HW_NO_EVENT);
}

static void takes_names_as_people_type_them(UNUSED_STATE)
{
	boot(1, 6, true, false);
	assert_result(number_of(&pmu, " INST_RETIRED\r\n"), 0x08);
	assert_result(number_of(&pmu, "bus-cycles"), 0x1d);
	assert_result(number_of(&pmu, "l1-dcache-load-misses"), 0x03);
	assert_result(number_of(&pmu, "branches"), 0x0c);
	assert_result(number_of(&pmu, "inst"), PMUSTAT_HW_NO_EVENT);
	assert_result(number_of(&pmu, "inst_retired x"), PMUSTAT_HW_NO_EVENT);
	assert_result(number_of(&pmu, "chain"), PMUSTAT_HW_NO_EVENT);
	assert_result(number_of(&pmu, NULL), PMUSTAT_HW_INVALID);
}

/* As in the maps of Linux's arm_pmuv3.c. */
static void knows_every_generic_name_of_linux(UNUSED_STATE)
{
	static const struct {
		const char *name;
		int number;
	} generic[] = {
		{ "cycles", 0x11 },
		{ "instructions", 0x08 },
		{ "cache-references", 0x04 },
		{ "cache-misses", 0x03 },
		{ "branch-instructions", 0x21 },
		{ "branch-misses", 0x10 },
		{ "stalled-cycles-frontend", 0x23 },
		{ "stalled-cycles-backend", 0x24 },
		{ "L1-dcache-loads", 0x04 },
		{ "L1-dcache-load-misses", 0x03 },
		{ "L1-icache-loads", 0x14 },
		{ "L1-icache-load-misses", 0x01 },
		{ "dTLB-loads", 0x25 },
		{ "dTLB-load-misses", 0x05 },
		{ "iTLB-loads", 0x26 },
		{ "iTLB-load-misses", 0x02 },
		{ "LLC-loads", 0x36 },
		{ "LLC-load-misses", 0x37 },
		{ "branch-loads", 0x12 },
		{ "branch-load-misses", 0x10 },
	};
	const struct armv8_chip chip = { 4, 6, UINT32_MAX, UINT32_MAX, 0 };

	assert_result(boot_armv8(&pmu, chip, false), 0);
	for (unsigned int i = 0; i < LENGTH(generic); i++)
		assert_result(number_of(&pmu, generic[i].name), generic[i].number);
}

static void refuses_what_would_count_wrongly(UNUSED_STATE)
{
	boot(1, 6, true, false);
	assert_result(try_add(0, 0x1e, 32), PMUSTAT_HW_INVALID);
	assert_result(try_add(0, 0x23, 32), PMUSTAT_HW_NO_EVENT);
	assert_result(try_add(0, 0x408, 32), PMUSTAT_HW_NO_EVENT);
	assert_result(try_add(0, WRAP + INSTRUCTIONS, 32), PMUSTAT_HW_NO_EVENT);
	assert_result(try_add(0, INSTRUCTIONS, 48), PMUSTAT_HW_INVALID);
	assert_result(pmustat_hw_add(&pmu, events, "cycles", 0, 64), PMUSTAT_HW_INVALID);
	assert_result(pmustat_hw_add(&pmu, events, "cycles", 8, 64), PMUSTAT_HW_INVALID);
	assert_result(pmustat_hw_add(&pmu, NULL, "cycles", ALL, 64), PMUSTAT_HW_INVALID);
	add(0, 0x60, 32, PMUSTAT_HW_POLLED);
	assert_result(try_add(0, 0x61, 32), PMUSTAT_HW_INVALID);

	boot(4, 6, true, false);
	add(0, 0x8000, 32, PMUSTAT_HW_POLLED);
	assert_result(try_add(1, 0x4000, 32), PMUSTAT_HW_NO_EVENT);
}

static void the_cycle_counter_needs_no_other(UNUSED_STATE)
{
	boot(1, 0, true, true);
	assert_result(number_of(&pmu, "instructions"), PMUSTAT_HW_NO_EVENT);
	add(0, CYCLES, 64, PMUSTAT_HW_NATIVE);
	assert_result(try_add(1, CYCLES, 64), PMUSTAT_HW_NO_COUNTER);
}

static void programs_a_pair_by_the_book(UNUSED_STATE)
{
	boot(1, 6, true, true);
	add(0, 3, 32, PMUSTAT_HW_INTERRUPT);
	assert_result(pmustat_hw_add(&pmu, &events[1], "instructions", USER, 64), 0);
	pmustat_hw_start(&pmu);
	assert_int_equal(armv8.type[2], 0x80000008);
	assert_int_equal(armv8.type[3], 0x0800001e);
	assert_int_equal(armv8.enabled, 0xd);
	assert_int_equal(armv8.interrupts, 0x9);

	machine_work(INSTRUCTIONS, USER, 3 * WRAP + 7);
	assert_int_equal(machine.interrupts, 0);
	assert_false(pmustat_hw_overflow(&pmu));
	pmustat_hw_release(&pmu, &events[1]);
	assert_int_equal(armv8.enabled | armv8.interrupts, 1);
	assert_int_equal(pmustat_hw_read(&events[1]), 3 * WRAP + 7);
}

static void falls_back_when_no_pair_is_free(UNUSED_STATE)
{
	boot(1, 5, true, true);
	add(0, CYCLES, 64, PMUSTAT_HW_NATIVE);
	add(1, CYCLES, 64, PMUSTAT_HW_CHAINED);
	add(2, INSTRUCTIONS, 64, PMUSTAT_HW_CHAINED);
	add(3, INSTRUCTIONS, 64, PMUSTAT_HW_INTERRUPT);
	assert_result(try_add(4, INSTRUCTIONS, 32), PMUSTAT_HW_NO_COUNTER);
	pmustat_hw_release(&pmu, &events[2]);
	add(4, INSTRUCTIONS, 64, PMUSTAT_HW_CHAINED);
}

static void makes_room_for_a_pair_only_while_stopped(UNUSED_STATE)
{
	for (int running = 0; running < 2; running++) {
		boot(1, 4, true, true);
		for (unsigned int i = 0; i < 4; i++)
			add(i, 1 + i, 32, PMUSTAT_HW_INTERRUPT);
		pmustat_hw_release(&pmu, &events[1]);
		pmustat_hw_release(&pmu, &events[2]);
		pmustat_hw_start(&pmu);
		machine_work(1, USER, WRAP + 1);
		machine_work(4, USER, 40);
		if (!running)
			pmustat_hw_stop(&pmu);
		add(1, INSTRUCTIONS, 64, running ? PMUSTAT_HW_INTERRUPT : PMUSTAT_HW_CHAINED);
		pmustat_hw_start(&pmu);
		machine_work(4, USER, 2);
		assert_int_equal(pmustat_hw_read(&events[0]), WRAP + 1);
		assert_int_equal(pmustat_hw_read(&events[3]), 42);
	}
}

static void uses_all_32_counters(UNUSED_STATE)
{
	boot(6, 31, true, true);
	for (unsigned int i = 0; i < 32; i++)
		add(i, CYCLES, 64, PMUSTAT_HW_NATIVE);
	assert_result(try_add(32, CYCLES, 64), PMUSTAT_HW_NO_COUNTER);
	pmustat_hw_start(&pmu);
	machine_work(CYCLES, KERNEL, WRAP + 5);
	for (unsigned int i = 0; i < 32; i++)
		assert_int_equal(pmustat_hw_read(&events[i]), WRAP + 5);
}

static void biases_32_bit_events_and_no_others(UNUSED_STATE)
{
	boot(1, 6, true, true);
	add(0, CYCLES, 32, PMUSTAT_HW_INTERRUPT);
	assert_int_equal(armv8.value[31] >> 32, 0xffffffff);
	pmustat_hw_start(&pmu);
	machine_work(CYCLES, USER, 3 * WRAP);
	assert_int_equal(armv8.value[31] >> 32, 0xffffffff);
	assert_int_equal(pmustat_hw_read(&events[0]), 3 * WRAP);
	pmustat_hw_release(&pmu, &events[0]);
	add(0, CYCLES, 64, PMUSTAT_HW_NATIVE);
	assert_int_equal(armv8.value[31], 0);

	boot(6, 6, true, true);
	add(0, INSTRUCTIONS, 32, PMUSTAT_HW_INTERRUPT);
	add(1, INSTRUCTIONS, 64, PMUSTAT_HW_NATIVE);
	assert_int_equal(armv8.value[0] >> 32, 0xffffffff);
	assert_int_equal(armv8.value[1], 0);
}

static void a_polled_counter_crosses_its_wrap(UNUSED_STATE)
{
	uint64_t before;

	boot(1, 6, false, false);
	add(0, INSTRUCTIONS, 64, PMUSTAT_HW_POLLED);
	pmustat_hw_start(&pmu);
	machine_work(INSTRUCTIONS, USER, 0xffffff00 - armv8.value[0]);
	before = pmustat_hw_read(&events[0]);
	armv8.value[0] = 0x100;
	assert_int_equal(pmustat_hw_read(&events[0]) - before, 512);
	assert_int_equal(armv8.interrupts, 0);
}

static void survives_a_late_handler(UNUSED_STATE)
{
	boot(1, 6, false, true);
	add(0, INSTRUCTIONS, 64, PMUSTAT_HW_INTERRUPT);
	pmustat_hw_start(&pmu);
	for (int round = 0; round < 3; round++) {
		uint32_t saved = machine_mask_interrupts();

		machine_work(INSTRUCTIONS, USER, WRAP - 1);
		machine_restore_interrupts(saved);
	}
	assert_int_equal(pmustat_hw_read(&events[0]), 3 * (WRAP - 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		lawful_test(probes_each_version),
		lawful_test(a_missing_pmu_is_never_touched),
		lawful_test(lists_what_pmceid_reports),
		lawful_test(takes_names_as_people_type_them),
		lawful_test(knows_every_generic_name_of_linux),
		lawful_test(refuses_what_would_count_wrongly),
		lawful_test(the_cycle_counter_needs_no_other),
		lawful_test(programs_a_pair_by_the_book),
		lawful_test(falls_back_when_no_pair_is_free),
		lawful_test(makes_room_for_a_pair_only_while_stopped),
		lawful_test(uses_all_32_counters),
		lawful_test(biases_32_bit_events_and_no_others),
		lawful_test(a_polled_counter_crosses_its_wrap),
		lawful_test(survives_a_late_handler),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
