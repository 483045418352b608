// SPDX-License-Identifier: MIT
/*
 * One story, told on QEMU and on the register model, whose transcripts must agree. The first part
 * uses no driver, so it compares the model itself with a PMU that other people wrote.
 */
#include "../../drivers/armv8_registers.h"
#include "../../examples/firmware/board.h"

#define LONG_LOOP UINT64_C(9000000000)
#define USER_INSTRUCTIONS 0x80000008

static struct pmustat_hw pmu;

static void write_synchronised(enum armv8_register reg, uint64_t value)
{
	pms_armv8_write(reg, value);
	pms_armv8_isb();
}

static uint64_t peek(unsigned int counter)
{
	write_synchronised(PMSELR_EL0, counter);
	return pms_armv8_read(PMXEVCNTR_EL0);
}

static void poke(unsigned int counter, uint64_t value)
{
	write_synchronised(PMSELR_EL0, counter);
	write_synchronised(PMXEVCNTR_EL0, value);
}

/* Run 512 instructions with counter 0 and the cycle counter set by hand, and show what is left. */
static void by_hand(const char *title, uint64_t pmcr, uint64_t start, uint32_t type, bool chain)
{
	uint32_t saved = pms_armv8_mask_interrupts();
	uint32_t counters = 1u << 31 | (chain ? 3 : 1);

	write_synchronised(PMCR_EL0, pmcr);
	poke(0, pmu.width_bits == 64 ? start : (uint32_t)start);
	poke(1, 0);
	pms_armv8_write(PMCCNTR_EL0, start);
	pms_armv8_write(PMCCFILTR_EL0, type & ~0xffffu);
	pms_armv8_write_type(0, type);
	pms_armv8_write_type(1, chain ? 0x0800001e : 0);
	write_synchronised(PMOVSCLR_EL0, UINT32_MAX);
	write_synchronised(PMCNTENSET_EL0, counters);
	board_run_user(512);
	pms_armv8_isb();
	write_synchronised(PMCNTENCLR_EL0, counters);

	board_print("%s: low %x, high %x, cycles %x, flags %x\n", title, peek(0), peek(1),
		    pms_armv8_read(PMCCNTR_EL0), pms_armv8_read(PMOVSCLR_EL0));
	pms_armv8_restore_interrupts(saved);
}

static void without_the_driver(void)
{
	const uint64_t long_overflow = pmu.width_bits == 64 ? 0xc1 : 0x41;

	by_hand("short overflow", 1, 0xffffff00, USER_INSTRUCTIONS, false);
	by_hand("long overflow", long_overflow, 0xffffff00, USER_INSTRUCTIONS, false);
	by_hand("biased", long_overflow, UINT64_MAX - 0xff, USER_INSTRUCTIONS, false);
	by_hand("excluded", 1, 0xffffff00, USER_INSTRUCTIONS | 1u << 30, false);
	by_hand("halted", 0, 0xffffff00, USER_INSTRUCTIONS, false);
	if (pmu.can_chain)
		by_hand("chain", long_overflow, 0xffffff00, USER_INSTRUCTIONS, true);
}

static int count_across_wraps(bool interrupt)
{
	static const struct {
		char name[16];
		unsigned int width_bits;
	} wanted[] = {
		{ "cycles", 32 }, { "instructions", 64 }, { "instructions", 32 }, { "cycles", 64 }
	};
	struct pmustat_hw_event events[4], kernel;
	int error = pmustat_hw_probe_armv8(&pmu, interrupt);

	for (int i = 0; i < 4 && !error; i++)
		error = pmustat_hw_add(&pmu, &events[i], wanted[i].name, PMUSTAT_HW_USER,
				       wanted[i].width_bits);
	if (error || pmustat_hw_add(&pmu, &kernel, "instructions", PMUSTAT_HW_KERNEL, 32))
		return 1;
	board_print("interrupts %x\n", pms_armv8_read(PMINTENSET_EL1));

	board_run_user(1000);
	pmustat_hw_start(&pmu);
	for (int third = 0; third < 3; third++) {
		board_run_user(LONG_LOOP / 3);
		pmustat_hw_poll(&pmu);
	}
	pmustat_hw_stop(&pmu);
	board_run_user(1000);
	pmustat_hw_start(&pmu);
	board_run_user(123);

	board_print("the kernel's count %s the loop\n",
		    pmustat_hw_read(&kernel) < 100000 ? "leaves out" : "includes");
	pmustat_hw_release(&pmu, &kernel);
	for (int i = 0; i < 4; i++) {
		board_print("%s/%u: %u %s\n", wanted[i].name, (uint64_t)wanted[i].width_bits,
			    pmustat_hw_read(&events[i]), pmustat_hw_method_name(events[i].method));
		pmustat_hw_release(&pmu, &events[i]);
	}
	return 0;
}

int main(void)
{
	if (pmustat_hw_probe_armv8(&pmu, false))
		return 1;
	without_the_driver();
	if (count_across_wraps(false))
		return 1;
	board_route_interrupt(&pmu);
	return count_across_wraps(true);
}
