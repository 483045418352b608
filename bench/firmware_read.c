// SPDX-License-Identifier: MIT
/* Instructions to read one count, call included. Under QEMU's -icount, a cycle is an instruction.
 */
#include "../examples/firmware/board.h"

static struct pmustat_hw pmu;

static inline __attribute__((always_inline)) uint64_t now(void)
{
	uint64_t cycles;

	__asm__ volatile("mrs %0, pmccntr_el0" : "=r"(cycles) : : "memory");
	return cycles;
}

/* The clock's second reading is itself one instruction. */
static __attribute__((noinline)) void time_read(const char *label, struct pmustat_hw_event *event)
{
	uint64_t start = now();

	pmustat_hw_read(event);
	board_print("%s %u\n", label, now() - start - 1);
}

/* The least that gives an ordered reading of a counter known at compile time. */
static __attribute__((noinline)) void time_bare_read(void)
{
	uint64_t start = now(), value;

	__asm__ volatile("isb\n\tmrs %0, pmevcntr0_el0" : "=r"(value));
	board_print("bare %u\n", now() - start - 1);
}

int main(void)
{
	struct pmustat_hw_event cycles, instructions;

	if (pmustat_hw_probe_armv8(&pmu, true) ||
	    pmustat_hw_add(&pmu, &cycles, "cycles", PMUSTAT_HW_ALL_LEVELS, 64) ||
	    pmustat_hw_add(&pmu, &instructions, "instructions", PMUSTAT_HW_ALL_LEVELS, 64))
		return 1;
	pmustat_hw_start(&pmu);
	time_bare_read();
	time_read("cycles", &cycles);
	time_read(pmustat_hw_method_name(instructions.method), &instructions);
	return 0;
}
