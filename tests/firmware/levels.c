// SPDX-License-Identifier: MIT
/* Which filter counts a loop at the level that the image was entered at. It takes no exception. */
#include "../../examples/firmware/board.h"

int main(void)
{
	static const char names[3][12] = { "user", "kernel", "hypervisor" };
	struct pmustat_hw_event events[3];
	struct pmustat_hw pmu;
	uint64_t level;

	__asm__ volatile("mrs %0, currentel" : "=r"(level));
	level >>= 2;
	/* MDCR_EL3.SPME allows counting in Secure state. */
	if (level == 3)
		__asm__ volatile("msr mdcr_el3, %0\n\tisb" : : "r"(UINT64_C(1) << 17));

	if (pmustat_hw_probe_armv8(&pmu, false))
		return 1;
	for (int i = 0; i < 3; i++)
		if (pmustat_hw_add(&pmu, &events[i], "instructions", 1u << i, 32))
			return 1;
	pmustat_hw_start(&pmu);
	__asm__ volatile(".rept 1000\n\tnop\n\t.endr");
	pmustat_hw_stop(&pmu);

	for (int i = 0; i < 3; i++)
		board_print("EL%u %s %u\n", level, names[i], pmustat_hw_read(&events[i]));
	return 0;
}
