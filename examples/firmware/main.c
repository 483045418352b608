// SPDX-License-Identifier: MIT
/* Describe this CPU's PMU, then count a short loop and one that passes 2^32 twice. */
#include "board.h"

static struct pmustat_hw pmu;

static int report(const char *what, int error)
{
	board_print("%s: %s\n", what, pmustat_hw_error_text(error));
	return 1;
}

static void describe(void)
{
	struct pmustat_hw_name name;

	board_print("%s: %u counters of %u bits, %s\n", pmu.name, (uint64_t)pmu.counters,
		    (uint64_t)pmu.width_bits, pmu.can_chain ? "chaining" : "no chaining");
	for (int cap = 0; cap < PMUSTAT_CAP_COUNT; cap++)
		board_print(pmu.caps[cap] ? "%s: %u\n" : "%s: unknown\n", pmustat_cap_name(cap),
			    (uint64_t)pmu.caps[cap]);
	for (uint32_t n = 0; pmustat_hw_list(&pmu, n, &name) == 0; n = name.number + 1)
		board_print("event 0x%x %s\n", (uint64_t)name.number, name.text);
}

static int measure(uint64_t length)
{
	static const char names[2][16] = { "instructions", "cycles" };
	struct pmustat_hw_event events[2];

	for (int i = 0; i < 2; i++) {
		int error = pmustat_hw_add(&pmu, &events[i], names[i], PMUSTAT_HW_USER, 64);

		if (error)
			return report(names[i], error);
	}

	pmustat_hw_start(&pmu);
	board_run_user(length);
	pmustat_hw_stop(&pmu);

	board_print("a loop of %u instructions:\n", length);
	for (int i = 0; i < 2; i++) {
		board_print("  %u %s (%s)\n", pmustat_hw_read(&events[i]), names[i],
			    pmustat_hw_method_name(events[i].method));
		pmustat_hw_release(&pmu, &events[i]);
	}
	return 0;
}

int main(void)
{
	int error = pmustat_hw_probe_armv8(&pmu, true);

	if (error)
		return report("probe", error);
	board_route_interrupt(&pmu);
	describe();
	return measure(2000) || measure(10000000000);
}
