// SPDX-License-Identifier: MIT
/* ARC's counter registers. Numbers are written out here, so that none is shared with the driver. */
#include "arc_model.h"

#include "../../drivers/arc_registers.h"

#define BIT(n) (UINT32_C(1) << (n))
#define CONTROL_UNKNOWN_BITS 0xa5000000

struct arc_model arc;

static unsigned int counters(void)
{
	return arc.chip.pct_build >> 16 & 0xff;
}

static uint64_t range(void)
{
	return UINT64_MAX >> (32 - 16 * (arc.chip.pct_build >> 8 & 3));
}

static bool is_counting(unsigned int n)
{
	return arc.control & 1 && arc.config[n] & 0xffff;
}

static void count(uint32_t event, unsigned int level, uint64_t amount)
{
	uint32_t excluded_by = level == PMUSTAT_HW_USER ? BIT(19) : BIT(18);

	for (unsigned int n = 0; n < counters(); n++) {
		if (!is_counting(n) || (arc.config[n] & 0xffff) != event ||
		    arc.config[n] & excluded_by)
			continue;
		if (arc.interrupts & BIT(n) &&
		    ((arc.limit[n] - arc.value[n] - 1) & range()) < amount)
			arc.active |= BIT(n);
		arc.value[n] = (arc.value[n] + amount) & range();
	}
}

static void begin_access(uint32_t reg)
{
	machine_step();
	if (reg >= 0x240)
		machine_require(arc.chip.pct_build & 0xff, "there are counters");
	if (reg >= 0x25c)
		machine_require(arc.chip.v2 && arc.chip.pct_build & BIT(10),
				"there is an interrupt");
}

static unsigned int selected(void)
{
	machine_require(!machine.selector_lost, "a selector is used with interrupts masked");
	return arc.index;
}

static uint32_t name_word(unsigned int first)
{
	uint32_t word = 0;

	selected();
	for (unsigned int k = 0; k < 4 && arc.condition < arc.chip.named; k++)
		word |= (uint32_t)(uint8_t)arc.chip.names[arc.condition][first + k] << 8 * k;
	return word;
}

static uint64_t junk(uint64_t bits)
{
	return arc.chip.zero_fills ? 0 : bits;
}

uint32_t pms_arc_read(uint32_t reg)
{
	begin_access(reg);
	switch (reg) {
	case 0xf5:
		return arc.chip.pct_build;
	case 0xf6:
		return arc.chip.cc_build;
	case 0x241:
	case 0x242:
		return name_word(reg == 0x241 ? 0 : 4);
	case 0x252:
	case 0x253:
		selected();
		machine_require(arc.snapped, "each counter gets its own snapshot");
		return (arc.snapshot | junk(~range())) >> (reg == 0x253 ? 32 : 0);
	case 0x255:
		return arc.control | junk(BIT(16) | BIT(17));
	case 0x25e:
		return arc.interrupts;
	case 0x25f:
		return arc.active;
	default:
		return machine_require(false, "the register can be read");
	}
}

static void write_half(uint64_t *whole, bool high, uint32_t value)
{
	machine_require(!is_counting(selected()), "a counter is loaded while paused");
	*whole = high ? (uint64_t)value << 32 | (uint32_t)*whole : *whole >> 32 << 32 | value;
	machine_require(*whole <= range(), "the value fits the counter");
}

static void write_config(uint32_t value)
{
	uint32_t filter = value & ~UINT32_C(0xffff);

	machine_require(!value || (value & 0xffff) < arc.chip.cc_build >> 16,
			"the condition exists");
	machine_require(!filter || (arc.chip.v2 && (filter == BIT(18) || filter == BIT(19))),
			"the filter exists");
	arc.config[selected()] = value;
}

static void write_control(uint32_t value)
{
	machine_require(!(value & BIT(16)), "counts are never cleared wholesale");
	machine_require((value & ~(BIT(17) | BIT(16) | 1)) == CONTROL_UNKNOWN_BITS,
			"CONTROL's other bits are kept");
	arc.control = value & ~BIT(17);
	if (value & BIT(17)) {
		arc.snapshot = arc.value[selected()];
		arc.snapped = true;
	}
}

void pms_arc_write(uint32_t reg, uint32_t value)
{
	begin_access(reg);
	switch (reg) {
	case 0x240:
		machine_require(value < arc.chip.cc_build >> 16, "the condition exists");
		arc.condition = value;
		machine.selector_lost = false;
		break;
	case 0x250:
	case 0x251:
		write_half(&arc.value[arc.index], reg == 0x251, value);
		break;
	case 0x254:
		write_config(value);
		break;
	case 0x255:
		write_control(value);
		break;
	case 0x256:
		if (machine_require(value < counters(), "the counter exists"))
			arc.index = value;
		machine.selector_lost = arc.snapped = false;
		break;
	case 0x25c:
	case 0x25d:
		write_half(&arc.limit[arc.index], reg == 0x25d, value);
		break;
	case 0x25e:
		arc.interrupts = value;
		break;
	case 0x25f:
		arc.active &= ~value;
		arc.interrupts &= ~value;
		break;
	default:
		machine_require(false, "the register can be written");
	}
}

bool pms_arc_is_v2(void)
{
	return arc.chip.v2;
}

uint32_t pms_arc_mask_interrupts(void)
{
	return machine_mask_interrupts();
}

void pms_arc_restore_interrupts(uint32_t saved)
{
	machine_restore_interrupts(saved);
}

static uint64_t value_of(unsigned int n)
{
	return arc.value[n];
}

static bool wants_interrupt(void)
{
	return arc.active;
}

struct arc_chip arc_model_chip(bool v2, unsigned int count_of_counters, unsigned int width_bits,
			       bool interrupt)
{
	static const char names[][9] = {
		"never",   "always", "iall",	 "crun",     "ijmp", "ijmptak", "bpmp",	  "bpfail",
		"bflush",  "bstall", "bdcstall", "bflgstal", "dclm", "dcsm",	"icm",	  "imemrdc",
		"imemwrc", "edtlb",  "eitlb",	 "bdata64",  "",     "iall",	"a\001b", "caf\351",
		"IJMP",	   "a/b",    "pad  ",	 "cut\0off", "..",   "bfirqex",
	};
	const unsigned int named = sizeof(names) / sizeof(names[0]);

	return (struct arc_chip){
		.v2 = v2,
		.pct_build = 0xff00f802 | count_of_counters << 16 | (uint32_t)interrupt << 10 |
			     (width_bits - 32) / 16 << 8,
		.cc_build = named << 16 | 0xff01,
		.names = names,
		.named = named,
	};
}

struct arc_chip arc_model_linux_chip(bool v2, unsigned int count_of_counters,
				     unsigned int width_bits, bool interrupt,
				     unsigned int conditions)
{
	struct arc_chip chip = arc_model_chip(v2, count_of_counters, width_bits, interrupt);

	chip.cc_build = conditions << 16 | (chip.cc_build & 0xffff);
	chip.zero_fills = true;
	return chip;
}

void arc_model_reset(struct arc_chip chip)
{
	machine = (struct machine){ .count = count,
				    .is_counting = is_counting,
				    .value = value_of,
				    .wants_interrupt = wants_interrupt };
	arc = (struct arc_model){ .chip = chip, .control = CONTROL_UNKNOWN_BITS | 1 };
	if (chip.v2 && chip.pct_build & BIT(10))
		arc.interrupts = arc.active = UINT32_MAX;
	for (unsigned int n = 0; n < 32; n++) {
		arc.config[n] = 2;
		arc.value[n] = 0xfffffff0;
	}
}
