// SPDX-License-Identifier: MIT
/* The example's board, on the host and the register model. The compiler's -DCHIP says which chip.
 */
#include "../../examples/firmware/board.h"
#include "../models/armv8_model.h"

#include <stdio.h>

__attribute__((constructor)) static void power_on(void)
{
	armv8_model_reset((struct armv8_chip){ CHIP });
}

__attribute__((destructor)) static void power_off(void)
{
	if (machine.violation)
		printf("broke the rule that %s\n", machine.violation);
}

void board_put(char c)
{
	putchar(c);
}

void board_route_interrupt(struct pmustat_hw *pmu)
{
	machine.routed = pmu;
}

/* As under QEMU's -icount, each instruction takes one cycle. */
void board_run_user(uint64_t instructions)
{
	machine_work(0x08, PMUSTAT_HW_USER, instructions);
	machine_work(0x11, PMUSTAT_HW_USER, instructions);
}
