// SPDX-License-Identifier: MIT
/*
 * No count is lost or torn. Random calls are made with counters on the brink of a carry or an
 * overflow, while events happen and interrupts arrive between any two register accesses.
 *
 * The truth is kept as a range, because an event that happens during the very call that starts or
 * stops its counting may fall on either side. Otherwise the range is a single number.
 */
#include "fixture.h"

#include <string.h>

#define SLOTS 8
#define CALLS 4000
#define MOST_ACCESSES_WHILE_RELOADING 16

static struct slot {
	struct pmustat_hw_event event;
	uint32_t number;
	unsigned int levels;
	bool live, changing;
	uint64_t least, most;
	unsigned int paused_for, paused_in; /* accesses, in which interrupt */
} slots[SLOTS];

static const uint32_t numbers[] = { 2, 3, 0x11 };
static struct pmustat_hw pmu;
static uint64_t seed;
static bool running, switching, quiet;
static unsigned int narrowest_bits, methods_read, reads_across_a_carry;

/* The one gap that is allowed: a counter that interrupted is paused while it is reloaded. */
static bool is_being_reloaded(struct slot *slot)
{
	if (!machine.in_handler || slot->event.method != PMUSTAT_HW_INTERRUPT ||
	    machine.is_counting(slot->event.counter))
		return false;
	slot->paused_for = slot->paused_in == machine.interrupts ? slot->paused_for + 1 : 1;
	slot->paused_in = machine.interrupts;
	assert_in_range(slot->paused_for, 1, MOST_ACCESSES_WHILE_RELOADING);
	return true;
}

static void happen(uint32_t number, unsigned int level, uint64_t amount)
{
	for (struct slot *slot = slots; slot < slots + SLOTS; slot++) {
		if (slot->number != number || !(slot->levels & level))
			continue;
		if (slot->changing || (slot->live && switching)) {
			slot->most += amount;
		} else if (slot->live && running && !is_being_reloaded(slot)) {
			slot->least += amount;
			slot->most += amount;
		}
	}
	machine.count(number, level, amount);
}

static uint64_t check_read(struct slot *slot)
{
	uint64_t least = slot->least, before = machine.value(slot->event.counter);
	uint64_t count = pmustat_hw_read(&slot->event);

	assert_in_range(count, least, slot->most);
	methods_read |= 1u << slot->event.method;
	reads_across_a_carry += (uint32_t)machine.value(slot->event.counter) < (uint32_t)before;
	return count;
}

static void between_accesses(void)
{
	struct slot *slot = &slots[random_below(&seed, SLOTS)];
	unsigned int level = 1u << random_below(&seed, pmu.fixed ? 3 : 2);

	if (quiet)
		return;
	for (unsigned int i = 0; i < LENGTH(numbers); i++)
		happen(numbers[i], level, random_below(&seed, 3));
	/* Some other interrupt, whose handler reads a counter. */
	if (!machine.masked && slot->live && !slot->changing && !random_below(&seed, 4)) {
		machine.masked = true;
		check_read(slot);
		machine.masked = false;
	}
}

/* Narrow each range back to one number. */
static void settle(void)
{
	quiet = true;
	for (struct slot *slot = slots; slot < slots + SLOTS; slot++)
		if (slot->live && slot->least != slot->most)
			slot->least = slot->most = check_read(slot);
	quiet = false;
}

static void go_to_the_brink(const struct slot *slot)
{
	const unsigned int edges[] = { 31, 32, narrowest_bits - 1, narrowest_bits };
	uint64_t edge = UINT64_C(1) << edges[random_below(&seed, LENGTH(edges))];
	uint64_t slice = UINT64_C(1) << (narrowest_bits - 2);
	uint64_t left = (-machine.value(slot->event.counter) - 1 - random_below(&seed, 8)) % edge;

	quiet = true;
	for (; left; left -= slice) {
		if (slice > left)
			slice = left;
		pmustat_hw_poll(&pmu);
		happen(slot->number, slot->levels & -slot->levels, slice);
		machine_step();
	}
	quiet = false;
}

static void add(struct slot *slot)
{
	unsigned int width_bits = random_below(&seed, 3) ? 64 : 32;
	int error;

	slot->number = numbers[random_below(&seed, LENGTH(numbers))];
	slot->levels = 1 + random_below(&seed, ALL);
	slot->least = slot->most = 0;
	slot->changing = true;
	error = pmustat_hw_add_number(&pmu, &slot->event, slot->number, slot->levels, width_bits);
	assert_true(!error || error == PMUSTAT_HW_NO_COUNTER || error == PMUSTAT_HW_UNSUPPORTED);
	slot->live = !error;
	slot->changing = false;
}

static void release(struct slot *slot)
{
	slot->changing = true;
	pmustat_hw_release(&pmu, &slot->event);
	slot->live = slot->changing = false;
	check_read(slot);
}

static void start_or_stop(void)
{
	switching = true;
	(running ? pmustat_hw_stop : pmustat_hw_start)(&pmu);
	running = !running;
	switching = false;
}

static void exercise(unsigned int width_bits, unsigned int methods_expected)
{
	memset(slots, 0, sizeof(slots));
	narrowest_bits = width_bits < 48 ? width_bits : 48;
	running = false;
	methods_read = reads_across_a_carry = 0;
	machine.between = between_accesses;

	for (int call = 0; call < CALLS; call++) {
		struct slot *slot = &slots[random_below(&seed, SLOTS)];
		unsigned int choice = random_below(&seed, 10);

		if (slot->live && running)
			go_to_the_brink(slot);
		if (choice == 0 || (!running && choice < 4))
			start_or_stop();
		else if (!slot->live)
			add(slot);
		else if (choice < (running ? 2 : 6))
			release(slot);
		else
			check_read(slot);
		settle();
	}
	assert_int_equal(methods_read, methods_expected);
	assert_in_range(reads_across_a_carry, 10, UINT32_MAX);
	assert_int_equal(machine.interrupts > 0, methods_expected >> PMUSTAT_HW_INTERRUPT & 1);
}

static unsigned int software(bool interrupt)
{
	return 1u << (interrupt ? PMUSTAT_HW_INTERRUPT : PMUSTAT_HW_POLLED);
}

static void armv8_loses_nothing(UNUSED_STATE)
{
	const struct armv8_chip chips[] = { armv8_chip(1, 6, true), armv8_chip(5, 5, true),
					    armv8_chip(4, 4, false), armv8_chip(6, 6, true) };

	seed = 4;
	for (unsigned int i = 0; i < 2 * LENGTH(chips); i++) {
		assert_result(boot_armv8(&pmu, chips[i / 2], i % 2), 0);
		exercise(32, 1u << PMUSTAT_HW_NATIVE | software(i % 2) |
				     (i / 2 < 2 ? 1u << PMUSTAT_HW_CHAINED : 0));
	}
}

static void arc_loses_nothing(UNUSED_STATE)
{
	seed = 5;
	for (unsigned int width = 32; width <= 64; width += 16) {
		for (int kind = 0; kind < 3; kind++) {
			bool v2 = kind > 0, interrupt = kind > 1;

			assert_result(boot_arc(&pmu, arc_model_chip(v2, 6, width, true), interrupt),
				      0);
			exercise(width,
				 width == 64 ? 1u << PMUSTAT_HW_NATIVE : software(interrupt));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		lawful_test(armv8_loses_nothing),
		lawful_test(arc_loses_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
