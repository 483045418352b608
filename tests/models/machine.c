// SPDX-License-Identifier: MIT
/* The CPU around a modelled PMU. */
#include "machine.h"

struct machine machine;

void machine_step(void)
{
	if (machine.between)
		machine.between();
	if (machine.masked)
		return;
	machine.selector_lost = true;
	if (machine.routed && !machine.in_handler && machine.wants_interrupt()) {
		machine.in_handler = machine.masked = true;
		machine.interrupts++;
		machine_require(pmustat_hw_overflow(machine.routed), "the handler owns up");
		machine.in_handler = machine.masked = false;
	}
}

void machine_work(uint32_t event, unsigned int level, uint64_t amount)
{
	while (amount) {
		uint64_t slice = amount < 1 << 28 ? amount : 1 << 28;

		machine.count(event, level, slice);
		amount -= slice;
		machine_step();
	}
}

uint32_t machine_mask_interrupts(void)
{
	bool was_masked = machine.masked;

	machine_step();
	machine.masked = true;
	return was_masked;
}

void machine_restore_interrupts(uint32_t saved)
{
	machine_require(machine.masked, "interrupts are restored only after masking");
	machine.masked = saved;
	machine_step();
}

bool machine_require(bool holds, const char *rule)
{
	if (!holds && !machine.violation)
		machine.violation = rule;
	return holds;
}
