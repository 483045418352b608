// SPDX-License-Identifier: MIT
/* The virt board's PL011 serial port and GICv2 interrupt controller. */
#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define UART_DATA REGISTER(0x09000000)
#define GICD_CTLR REGISTER(0x08000000)
#define GICD_ISENABLER0 REGISTER(0x08000100)
#define GICC_CTLR REGISTER(0x08010000)
#define GICC_PMR REGISTER(0x08010004)
#define GICC_IAR REGISTER(0x0801000c)
#define GICC_EOIR REGISTER(0x08010010)

#define PMU_INTERRUPT 23

static struct pmustat_hw *routed;

void board_put(char c)
{
	UART_DATA = (unsigned char)c;
}

void board_route_interrupt(struct pmustat_hw *pmu)
{
	routed = pmu;
	GICD_ISENABLER0 = 1 << PMU_INTERRUPT;
	GICD_CTLR = 1;
	GICC_PMR = 0xff;
	GICC_CTLR = 1;
	__asm__ volatile("msr daifclr, #2" : : : "memory");
}

void board_interrupt(void)
{
	uint32_t id = GICC_IAR;

	if (id == PMU_INTERRUPT)
		pmustat_hw_overflow(routed);
	GICC_EOIR = id;
}

/*
 * Under -icount, QEMU notices that an event counter has overflowed only at the next change of
 * level or access to the PMU. Coming back to EL1 now and then lets it raise the interrupt.
 */
void board_run_user(uint64_t instructions)
{
	const uint64_t slice = 500000000;

	for (; instructions >= 2 * slice; instructions -= slice)
		board_run_slice(slice);
	board_run_slice(instructions);
}

void board_fault(uint64_t syndrome, uint64_t address)
{
	board_print("fault: syndrome 0x%x at 0x%x\n", syndrome, address);
}
