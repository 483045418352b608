// SPDX-License-Identifier: MIT
/* PMUv3's registers. Bits are written out here, so that none is shared with the driver. */
#include "armv8_model.h"

#include "../../drivers/armv8_registers.h"

#define BIT(n) (UINT64_C(1) << (n))
#define CYCLES 31

struct armv8_model armv8;

static uint64_t present(void)
{
	return (BIT(armv8.chip.counters) - 1) | BIT(CYCLES) |
	       (armv8.chip.version >= 9 ? BIT(32) : 0);
}

static bool is_wide(unsigned int n)
{
	return n == CYCLES || armv8.chip.version >= 6;
}

static uint32_t event_of(unsigned int n)
{
	return n == CYCLES ? 0x11 : armv8.type[n] & 0xffff;
}

static bool is_counting(unsigned int n)
{
	return armv8.pmcr & 1 && armv8.enabled & BIT(n);
}

static bool admits(unsigned int n, unsigned int level)
{
	if (level == PMUSTAT_HW_HYPERVISOR)
		return armv8.type[n] & BIT(27);
	return !(armv8.type[n] & BIT(level == PMUSTAT_HW_USER ? 30 : 31));
}

static void add(unsigned int n, uint64_t amount)
{
	uint64_t before = armv8.value[n];
	uint64_t wraps = ((uint32_t)before + amount) >> 32;

	armv8.value[n] = is_wide(n) ? before + amount : (uint32_t)(before + amount);
	if (armv8.pmcr & BIT(n == CYCLES ? 6 : 7))
		wraps = armv8.value[n] < before;
	if (wraps)
		armv8.flags |= BIT(n);
	if (n % 2 == 0 && n + 1 < armv8.chip.counters && armv8.chip.pmceid0 & BIT(0x1e))
		armv8.carry[n + 1] += wraps;
}

static void count(uint32_t event, unsigned int level, uint64_t amount)
{
	for (unsigned int n = 0; n < 32; n++)
		if (is_counting(n) && event_of(n) == event && admits(n, level))
			add(n, amount);
}

/* A carry takes until the next barrier to arrive, and is lost if its counter has stopped. */
void pms_armv8_isb(void)
{
	machine_step();
	for (unsigned int n = 1; n < CYCLES; n += 2) {
		if (is_counting(n) && event_of(n) == 0x1e)
			add(n, armv8.carry[n]);
		armv8.carry[n] = 0;
	}
	armv8.selecting = armv8.writing = false;
	armv8.stopping = armv8.programming = 0;
	armv8.barriers++;
}

static void begin_access(void)
{
	machine_step();
	machine_require(armv8.chip.version && armv8.chip.version != 15, "there is a PMUv3");
}

static unsigned int selected(void)
{
	machine_require(!armv8.selecting, "a barrier follows PMSELR");
	machine_require(!machine.selector_lost, "PMSELR is used with interrupts masked");
	machine_require(armv8.selected < armv8.chip.counters, "the counter exists");
	return armv8.selected;
}

uint64_t pms_armv8_read(enum armv8_register reg)
{
	if (reg == ID_AA64DFR0_EL1)
		return ~UINT64_C(0xf00) | armv8.chip.version << 8;

	begin_access();
	switch (reg) {
	case PMCEID0_EL0:
		return armv8.chip.pmceid0;
	case PMCEID1_EL0:
		return armv8.chip.pmceid1;
	case PMMIR_EL1:
		machine_require(armv8.chip.version >= 5, "PMMIR exists");
		return armv8.chip.pmmir;
	case PMCR_EL0:
		return 0x41030000 | armv8.chip.counters << 11 | armv8.pmcr;
	case PMINTENSET_EL1:
		return armv8.interrupts;
	case PMOVSCLR_EL0:
		return armv8.flags;
	case PMXEVCNTR_EL0:
		return armv8.value[selected()];
	case PMCCNTR_EL0:
		return armv8.value[CYCLES];
	default:
		return machine_require(false, "the register can be read");
	}
}

static void begin_programming(unsigned int n)
{
	machine_require(!(armv8.enabled & BIT(n)), "a counter is programmed while disabled");
	machine_require(!(armv8.stopping & BIT(n)), "a barrier follows disabling");
	armv8.programming |= BIT(n);
	armv8.writing = true;
}

static void write_value(unsigned int n, uint64_t value)
{
	begin_programming(n);
	machine_require(is_wide(n) || value <= UINT32_MAX, "the value fits the counter");
	armv8.value[n] = value;
}

static void write_type(unsigned int n, uint64_t type)
{
	uint64_t event_bits = n == CYCLES ? 0 : armv8.chip.version >= 4 ? 0xffff : 0x3ff;

	begin_programming(n);
	machine_require(!(type & ~(BIT(31) | BIT(30) | BIT(27) | event_bits)),
			"reserved type bits are 0");
	armv8.type[n] = type;
	armv8.typed_at[n] = armv8.barriers;
	if (event_of(n) != 0x1e || !machine_require(n % 2, "CHAIN is on an odd counter"))
		return;
	machine_require(armv8.chip.pmceid0 & BIT(0x1e) && !is_wide(n), "CHAIN is of use");
	machine_require(type == 0x0800001e, "CHAIN counts at every level");
	machine_require(!(armv8.enabled & BIT(n - 1)), "a pair is programmed while disabled");
	machine_require(armv8.typed_at[n - 1] == armv8.barriers, "no barrier parts a pair's types");
}

void pms_armv8_write_type(unsigned int counter, uint64_t value)
{
	begin_access();
	if (machine_require(counter < armv8.chip.counters, "the counter exists"))
		write_type(counter, value);
}

static void enable(uint64_t mask)
{
	machine_require(!(mask & ~present()), "the counter exists");
	machine_require(!(mask & armv8.programming), "a barrier follows programming");
	armv8.enabled |= mask;
	for (unsigned int n = 1; n < CYCLES; n += 2) {
		if (mask & BIT(n) && event_of(n) == 0x1e) {
			machine_require(mask & BIT(n - 1), "a pair is enabled in one write");
			machine_require(!(armv8.interrupts & BIT(n - 1)),
					"only the high half interrupts");
		}
	}
}

static void write_control(uint64_t value)
{
	machine_require(!armv8.writing, "a barrier precedes a PMCR write");
	machine_require(!(value & ~UINT64_C(0xc7)), "PMCR's other bits are 0");
	machine_require(!(value & BIT(7)) || armv8.chip.version >= 6, "PMCR.LP exists");
	for (unsigned int n = 0; n < 32; n++)
		if (value & BIT(n == CYCLES ? 2 : 1))
			armv8.value[n] = 0;
	armv8.pmcr = value & ~UINT64_C(6);
}

void pms_armv8_write(enum armv8_register reg, uint64_t value)
{
	begin_access();
	switch (reg) {
	case PMCR_EL0:
		write_control(value);
		break;
	case PMCNTENSET_EL0:
		enable(value);
		break;
	case PMCNTENCLR_EL0:
		armv8.stopping |= armv8.enabled & value;
		armv8.enabled &= ~value;
		break;
	case PMINTENSET_EL1:
		machine_require(!(value & armv8.flags), "a stale flag is cleared before unmasking");
		armv8.interrupts |= value & present();
		break;
	case PMINTENCLR_EL1:
		armv8.interrupts &= ~value;
		break;
	case PMOVSCLR_EL0:
		armv8.flags &= ~value;
		break;
	case PMSELR_EL0:
		armv8.selected = value & 31;
		armv8.selecting = true;
		machine.selector_lost = false;
		break;
	case PMXEVCNTR_EL0:
		write_value(selected(), value);
		break;
	case PMCCNTR_EL0:
		write_value(CYCLES, value);
		break;
	case PMCCFILTR_EL0:
		write_type(CYCLES, value);
		break;
	default:
		machine_require(false, "the register can be written");
	}
	armv8.writing = true;
}

uint32_t pms_armv8_mask_interrupts(void)
{
	return machine_mask_interrupts();
}

void pms_armv8_restore_interrupts(uint32_t saved)
{
	machine_restore_interrupts(saved);
}

static uint64_t value_of(unsigned int n)
{
	return armv8.value[n];
}

static bool wants_interrupt(void)
{
	return armv8.pmcr & 1 && armv8.flags & armv8.interrupts;
}

void armv8_model_reset(struct armv8_chip chip)
{
	machine = (struct machine){ .count = count,
				    .is_counting = is_counting,
				    .value = value_of,
				    .wants_interrupt = wants_interrupt };
	armv8 = (struct armv8_model){ .chip = chip, .barriers = 1 };
	armv8.enabled = armv8.interrupts = armv8.flags = present();
	for (unsigned int n = 0; n < 32; n++) {
		armv8.value[n] = 0xfffffff0;
		armv8.type[n] = n % 2 ? 0x1e : 0x08;
	}
}
