// SPDX-License-Identifier: MIT
/* The ARC driver on the register model. */
#include "fixture.h"

#include "../../../drivers/arc_registers.h"

#include <stdio.h>
#include <string.h>

#define IALL 2

static struct pmustat_hw pmu;
static struct pmustat_hw_event events[33];

static void boot(bool v2, unsigned int counters, unsigned int width_bits, bool interrupt)
{
	assert_result(boot_arc(&pmu, arc_model_chip(v2, counters, width_bits, interrupt), true), 0);
}

static int add(unsigned int index, uint64_t number, unsigned int levels)
{
	return pmustat_hw_add_number(&pmu, &events[index], number, levels, 64);
}

static void probes_the_build_registers(UNUSED_STATE)
{
	for (unsigned int width = 32; width <= 64; width += 16) {
		boot(true, 8, width, true);
		assert_string_equal(pmu.name, "ARCv2");
		assert_int_equal(pmu.counters, 8);
		assert_int_equal(pmu.width_bits, width);
		assert_true(pmu.has_interrupt);
		assert_int_equal(arc.interrupts | arc.active | (arc.control & 1) | arc.config[7],
				 0);
	}
	boot(false, 8, 32, true);
	assert_string_equal(pmu.name, "ARCompact");
	assert_false(pmu.has_interrupt);
}

static void refuses_builds_that_make_no_sense(UNUSED_STATE)
{
	struct arc_chip chips[] = {
		arc_model_chip(true, 8, 32, true),  arc_model_chip(true, 8, 32, true),
		arc_model_chip(true, 33, 32, true), arc_model_chip(true, 0, 32, true),
		arc_model_chip(true, 8, 80, true),
	};

	chips[0].pct_build &= ~0xffu;
	chips[1].cc_build &= ~0xffu;
	for (unsigned int i = 0; i < LENGTH(chips); i++) {
		assert_result(boot_arc(&pmu, chips[i], true), PMUSTAT_HW_NO_PMU);
		assert_result(add(0, IALL, ALL), PMUSTAT_HW_NO_PMU);
	}
}

static void reads_names_in_either_byte_order(UNUSED_STATE)
{
	struct pmustat_hw_name name;
	uint32_t saved;

	boot(true, 8, 32, true);
	saved = machine_mask_interrupts();
	pms_arc_write(0x240, 5);
	assert_int_equal(pms_arc_read(0x241), 0x706d6a69);
	assert_int_equal(pms_arc_read(0x242), 0x006b6174);
	machine_restore_interrupts(saved);

	assert_result(pmustat_hw_list(&pmu, 5, &name), 0);
	assert_string_equal(name.text, "ijmptak");
	assert_result(number_of(&pmu, "ijmp"), 4);
	assert_result(number_of(&pmu, "BDCSTALL "), 10);
	assert_result(number_of(&pmu, "bdcstalls"), PMUSTAT_HW_NO_EVENT);
	assert_result(number_of(&pmu, ""), PMUSTAT_HW_NO_EVENT);
}

static void odd_names_stay_reachable_by_index(UNUSED_STATE)
{
	const char *const from_20[] = { "", "", "", "", "", "a/b", "pad", "cut", "..", "bfirqex" };
	struct pmustat_hw_name name;

	boot(true, 32, 32, true);
	for (unsigned int i = 0; i < LENGTH(from_20); i++) {
		assert_result(pmustat_hw_list(&pmu, 20 + i, &name), 0);
		assert_string_equal(name.text, from_20[i]);
		assert_result(add(i, name.number, ALL), 0);
		assert_int_equal(arc.config[i], 20 + i);
	}
	assert_result(pmustat_hw_list(&pmu, 30, &name), PMUSTAT_HW_NO_EVENT);
	assert_result(add(20, 30, ALL), PMUSTAT_HW_NO_EVENT);
	assert_result(add(20, 1 << 18 | IALL, ALL), PMUSTAT_HW_NO_EVENT);
	assert_result(add(20, WRAP | IALL, ALL), PMUSTAT_HW_NO_EVENT);
}

static void generic_names_follow_the_chip(UNUSED_STATE)
{
	const char *const pairs[][2] = {
		{ "cycles", "crun" },
		{ "ref-cycles", "crun" },
		{ "instructions", "iall" },
		{ "branches", "ijmptak" },
		{ "branch-misses", "bpmp" },
		{ "stalled-cycles-frontend", "bflush" },
		{ "stalled-cycles-backend", "bstall" },
		{ "cache-references", "imemrdc" },
		{ "cache-misses", "dclm" },
		{ "L1-dcache-stores", "imemwrc" },
		{ "L1-dcache-store-misses", "dcsm" },
		{ "L1-icache-load-misses", "icm" },
		{ "dTLB-load-misses", "edtlb" },
		{ "iTLB-load-misses", "eitlb" },
	};
	struct arc_chip small = arc_model_chip(false, 8, 32, false);

	boot(true, 8, 32, true);
	for (unsigned int i = 0; i < LENGTH(pairs); i++) {
		assert_in_range(number_of(&pmu, pairs[i][0]), 0, arc.chip.named - 1);
		assert_string_equal(arc.chip.names[number_of(&pmu, pairs[i][0])], pairs[i][1]);
	}
	assert_result(number_of(&pmu, "LLC-loads"), PMUSTAT_HW_NO_EVENT);

	small.named = 8;
	assert_result(boot_arc(&pmu, small, false), 0);
	assert_result(number_of(&pmu, "branch-misses"), number_of(&pmu, "bpfail"));
	assert_result(number_of(&pmu, "L1-dcache-load-misses"), PMUSTAT_HW_NO_EVENT);
}

static void filters_only_where_it_can(UNUSED_STATE)
{
	boot(true, 8, 32, true);
	assert_result(add(0, IALL, USER), 0);
	assert_result(add(1, IALL, KERNEL), 0);
	assert_result(add(2, IALL, HYPERVISOR), PMUSTAT_HW_UNSUPPORTED);
	assert_int_equal(arc.config[0], 0x40002);
	assert_int_equal(arc.config[1], 0x80002);

	boot(false, 8, 32, false);
	assert_result(add(0, IALL, USER), PMUSTAT_HW_UNSUPPORTED);
	assert_result(add(0, IALL, KERNEL), PMUSTAT_HW_UNSUPPORTED);
	assert_result(add(0, IALL, USER | KERNEL), 0);
}

static void every_counter_interrupts_again_and_again(UNUSED_STATE)
{
	boot(true, 32, 32, true);
	for (unsigned int i = 0; i < 32; i++)
		assert_result(add(i, IALL, ALL), 0);
	assert_result(add(32, IALL, ALL), PMUSTAT_HW_NO_COUNTER);
	assert_false(pmustat_hw_overflow(&pmu));
	pmustat_hw_start(&pmu);
	machine_work(IALL, USER, 5 * WRAP + 9);
	for (unsigned int i = 0; i < 32; i++) {
		assert_int_equal(events[i].method, PMUSTAT_HW_INTERRUPT);
		assert_int_equal(pmustat_hw_read(&events[i]), 5 * WRAP + 9);
		pmustat_hw_release(&pmu, &events[i]);
	}
	assert_int_equal(arc.interrupts, 0);
}

static void interrupts_at_half_the_range(UNUSED_STATE)
{
	for (unsigned int width = 32; width <= 48; width += 16) {
		boot(true, 8, width, true);
		assert_result(add(0, IALL, ALL), 0);
		pmustat_hw_start(&pmu);
		machine.count(IALL, USER, (UINT64_C(1) << (width - 1)) - 2);
		assert_int_equal(arc.active, 0);
		machine_work(IALL, USER, 1);
		assert_int_equal(machine.interrupts, 1);
	}
}

static void a_polled_counter_of_any_width_crosses_its_wrap(UNUSED_STATE)
{
	for (unsigned int width = 32; width <= 64; width += 16) {
		uint64_t before;

		boot(true, 8, width, false);
		assert_result(add(0, IALL, ALL), 0);
		assert_int_equal(events[0].method,
				 width == 64 ? PMUSTAT_HW_NATIVE : PMUSTAT_HW_POLLED);
		arc.value[0] = (UINT64_MAX >> (64 - width)) - 0xff;
		before = pmustat_hw_read(&events[0]);
		arc.value[0] = 0x100;
		assert_int_equal(pmustat_hw_read(&events[0]) - before, 512);
	}
}

#define DESCRIPTION_SIZE 2000

static void append(void *description, const char *path, const char *text)
{
	size_t used = strlen(description);

	snprintf((char *)description + used, DESCRIPTION_SIZE - used, "%s: %s", path, text);
}

static void describes_itself_as_linux_does(UNUSED_STATE)
{
	char description[DESCRIPTION_SIZE] = "";

	boot(true, 8, 32, true);
	pmustat_hw_describe_arc(&pmu, append, description);
	assert_ptr_equal(description, strstr(description, "type: 4\n"
							  "format/event: config:0-14\n"
							  "events/never: event=0x0000\n"));
	assert_string_equal(strstr(description, "events/bdata64"),
			    "events/bdata64: event=0x0013\n"
			    "events/pad: event=0x001a\n"
			    "events/cut: event=0x001b\n"
			    "events/bfirqex: event=0x001d\n");
}

static void an_index_past_15_bits_counts_but_is_not_described(UNUSED_STATE)
{
	static char names[0x8001][9];
	const struct arc_chip chip = { true, 0x080001, 0x80010001, names, LENGTH(names), false };
	char description[DESCRIPTION_SIZE] = "";

	snprintf(names[0x7fff], sizeof(names[0]), "last");
	snprintf(names[0x8000], sizeof(names[0]), "beyond");
	assert_result(boot_arc(&pmu, chip, false), 0);
	pmustat_hw_describe_arc(&pmu, append, description);
	assert_string_equal(strstr(description, "events/"), "events/last: event=0x7fff\n");
	assert_result(pmustat_hw_add(&pmu, events, "beyond", ALL, 32), 0);
	assert_int_equal(arc.config[0], 0x8000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		lawful_test(probes_the_build_registers),
		lawful_test(refuses_builds_that_make_no_sense),
		lawful_test(reads_names_in_either_byte_order),
		lawful_test(odd_names_stay_reachable_by_index),
		lawful_test(generic_names_follow_the_chip),
		lawful_test(filters_only_where_it_can),
		lawful_test(every_counter_interrupts_again_and_again),
		lawful_test(interrupts_at_half_the_range),
		lawful_test(a_polled_counter_of_any_width_crosses_its_wrap),
		lawful_test(describes_itself_as_linux_does),
		lawful_test(an_index_past_15_bits_counts_but_is_not_described),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
