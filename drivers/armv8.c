// SPDX-License-Identifier: MIT
/*
 * The Armv8 PMUv3 driver, for AArch64 at EL1 or above.
 *
 * PMCR.E stays set, and the enable mask alone says what counts. PMSELR is shared with whatever
 * interrupts us, so every use of it is made with interrupts masked.
 */
#include "armv8_events.h"
#include "armv8_registers.h"

#if defined(__aarch64__) || defined(PMUSTAT_EXTERNAL_REGISTERS)

enum version {
	V3P1 = 4,
	V3P4 = 5,
	V3P5 = 6,
	V3P9 = 9,
	NOT_PMUV3 = 15
};

#define BIT(n) (UINT32_C(1) << (n))

#define PMCR_E BIT(0)
#define PMCR_P BIT(1)
#define PMCR_C BIT(2)
#define PMCR_LC BIT(6)
#define PMCR_LP BIT(7)

#define TYPE_INCLUDE_EL2 BIT(27)
#define TYPE_EXCLUDE_EL0 BIT(30)
#define TYPE_EXCLUDE_EL1 BIT(31)

#define CYCLE_COUNTER 31

/* Half the range passes before the interrupt; the other half is how late the handler may be. */
#define NARROW_START UINT32_C(0x80000000)
#define BIAS UINT64_C(0xffffffff00000000)

PMS_ACCESSOR void select_counter(unsigned int counter)
{
	pms_armv8_write(PMSELR_EL0, counter);
	pms_armv8_isb();
}

/* Either way a barrier comes first, so the reading is not taken ahead of the code it measures. */
PMS_ACCESSOR uint64_t read_counter(unsigned int counter)
{
	if (counter == CYCLE_COUNTER) {
		pms_armv8_isb();
		return pms_armv8_read(PMCCNTR_EL0);
	}
	select_counter(counter);
	return pms_armv8_read(PMXEVCNTR_EL0);
}

static uint64_t read_single(struct pmustat_hw_event *event)
{
	uint32_t saved = pms_armv8_mask_interrupts();
	uint64_t count = pms_hw_advance(event, read_counter(event->counter));

	pms_armv8_restore_interrupts(saved);
	return count;
}

PMS_ACCESSOR uint32_t read_half(unsigned int counter)
{
	select_counter(counter);
	return pms_armv8_read(PMXEVCNTR_EL0);
}

/* The halves cannot be read together: a low half is good if the high one held still around it. */
static uint64_t read_pair(struct pmustat_hw_event *event)
{
	uint32_t saved = pms_armv8_mask_interrupts();
	unsigned int even = event->counter;
	uint32_t high = read_half(even + 1), before, low;
	uint64_t count;

	do {
		before = high;
		low = read_half(even);
		high = read_half(even + 1);
	} while (high != before);
	count = pms_hw_advance(event, (uint64_t)high << 32 | low);
	pms_armv8_restore_interrupts(saved);
	return count;
}

static void write_counter(unsigned int counter, uint64_t value)
{
	if (counter == CYCLE_COUNTER) {
		pms_armv8_write(PMCCNTR_EL0, value);
	} else {
		select_counter(counter);
		pms_armv8_write(PMXEVCNTR_EL0, value);
	}
}

static bool is_wide(const struct pmustat_hw *pmu, unsigned int counter)
{
	return counter == CYCLE_COUNTER || pmu->width_bits == 64;
}

/*
 * Load a disabled counter, keeping the count. PMCR.LC and LP make every wide counter overflow at
 * 2^64, so a 32-bit event on one needs the top half filled with ones to overflow at 2^32.
 */
static void load(const struct pmustat_hw *pmu, struct pmustat_hw_event *event)
{
	uint64_t value = 0;

	if (event->width_bits == 32)
		value = is_wide(pmu, event->counter) ? BIAS | NARROW_START : NARROW_START;
	if (event->paired)
		write_counter(event->counter + 1, 0);
	write_counter(event->counter, value);
	pms_hw_rebase(event, value);
}

static void write_types(const struct pmustat_hw_event *event)
{
	if (event->counter == CYCLE_COUNTER) {
		pms_armv8_write(PMCCFILTR_EL0, event->config & ~ARMV8_CPU_CYCLES);
		return;
	}
	/*
	 * Selecting a counter takes a barrier, and a disabled pair needs none between its two
	 * types, so those are written directly. CHAIN counts at every level: a carry must not be
	 * lost for arriving just after a change of level.
	 */
	pms_armv8_write_type(event->counter, event->config);
	if (event->paired)
		pms_armv8_write_type(event->counter + 1, ARMV8_CHAIN | TYPE_INCLUDE_EL2);
}

static void enable(uint32_t counters)
{
	pms_armv8_isb();
	pms_armv8_write(PMCNTENSET_EL0, counters);
	pms_armv8_isb();
}

/* High halves stop last, so that they still catch a carry that is on its way. */
static void disable(const struct pmustat_hw *pmu, uint32_t counters)
{
	pms_armv8_write(PMCNTENCLR_EL0, counters & ~pmu->high_halves);
	pms_armv8_isb();
	pms_armv8_write(PMCNTENCLR_EL0, counters);
	pms_armv8_isb();
}

/* A free counter is disabled, with its interrupt off and its flag clear. */
static void attach(const struct pmustat_hw *pmu, struct pmustat_hw_event *event)
{
	bool holds_64 = event->paired || (event->wants_64 && is_wide(pmu, event->counter));

	pms_hw_set_width(pmu, event, holds_64 ? 64 : 32);
	event->read = event->paired ? read_pair : read_single;
	load(pmu, event);
	write_types(event);
	if (pmu->has_interrupt)
		pms_armv8_write(PMINTENSET_EL1, pms_hw_top_counter(event));
	if (pmu->running)
		enable(pms_hw_counters_of(event));
}

static void silence(uint64_t counters)
{
	pms_armv8_write(PMINTENCLR_EL1, counters);
	pms_armv8_isb();
	pms_armv8_write(PMOVSCLR_EL0, counters);
	pms_armv8_isb();
}

static void detach(const struct pmustat_hw *pmu, struct pmustat_hw_event *event)
{
	disable(pmu, pms_hw_counters_of(event));
	silence(pms_hw_counters_of(event));
}

static void run(struct pmustat_hw *pmu, bool running)
{
	uint32_t saved = pms_armv8_mask_interrupts();

	pmu->running = running;
	if (running)
		enable(pmu->in_use);
	else
		disable(pmu, pmu->in_use);
	pms_armv8_restore_interrupts(saved);
}

/* Only the counter that overflowed is paused, and only while it is reloaded. */
static bool overflow(const struct pmustat_hw *pmu)
{
	uint32_t saved = pms_armv8_mask_interrupts();
	uint64_t flags = pms_armv8_read(PMOVSCLR_EL0);

	pms_armv8_write(PMOVSCLR_EL0, flags);
	pms_armv8_isb();
	/* A low half's flag rises at every carry, and means nothing. */
	flags &= pms_armv8_read(PMINTENSET_EL1);
	for (struct pmustat_hw_event *event = pmu->events; event; event = event->next) {
		uint32_t counter = BIT(event->counter);

		if (event->method != PMUSTAT_HW_INTERRUPT || !(flags & counter))
			continue;
		pms_armv8_write(PMCNTENCLR_EL0, counter);
		read_single(event);
		load(pmu, event);
		if (pmu->running)
			enable(counter);
	}
	pms_armv8_restore_interrupts(saved);
	return flags;
}

static uint32_t filter(unsigned int levels)
{
	return (levels & PMUSTAT_HW_USER ? 0 : TYPE_EXCLUDE_EL0) |
	       (levels & PMUSTAT_HW_KERNEL ? 0 : TYPE_EXCLUDE_EL1) |
	       (levels & PMUSTAT_HW_HYPERVISOR ? TYPE_INCLUDE_EL2 : 0);
}

static int translate(const struct pmustat_hw *pmu, struct pmustat_hw_request *request)
{
	uint32_t number = request->number;
	uint32_t general = pms_armv8_lacks(pmu, number) ? 0 : BIT(pmu->counters) - 1;
	uint32_t fixed = number == ARMV8_CPU_CYCLES ? BIT(CYCLE_COUNTER) : 0;
	bool needs_pair = request->wants_64 && pmu->width_bits == 32;

	if (number == ARMV8_CHAIN)
		return PMUSTAT_HW_INVALID;
	/* Before PMUv3p1 the field has ten bits, and would silently count something else. */
	if (!(general | fixed) || (pmu->version < V3P1 && number > 0x3ff))
		return PMUSTAT_HW_NO_EVENT;

	request->config = number | filter(request->levels);
	request->demand.alone = needs_pair ? fixed : fixed | general;
	request->demand.paired = needs_pair && pmu->can_chain ? general : 0;
	request->fallback.alone = fixed | general;
	request->fallback.paired = 0;
	return 0;
}

static void identify(struct pmustat_hw *pmu, unsigned int version)
{
	static const char names[][8] = { "PMUv3p1", "PMUv3p4", "PMUv3p5",
					 "PMUv3p7", "PMUv3p8", "PMUv3p9" };
	uint64_t low = pms_armv8_read(PMCEID0_EL0), high = pms_armv8_read(PMCEID1_EL0);
	/* The register does not exist earlier, and reading it would trap. */
	uint64_t pmmir = version >= V3P4 ? pms_armv8_read(PMMIR_EL1) : 0;

	pmu->name = version >= V3P1 && version <= V3P9 ? names[version - V3P1] : "PMUv3";
	pmu->version = version;
	pmu->counters = pms_armv8_read(PMCR_EL0) >> 11 & 0x1f;
	pmu->fixed = BIT(CYCLE_COUNTER);
	pmu->width_bits = version >= V3P5 ? 64 : 32;
	pmu->implemented[0] = high << 32 | (uint32_t)low;
	pmu->implemented[1] = version >= V3P1 ? high >> 32 << 32 | low >> 32 : 0;
	pmu->can_chain = version < V3P5 && pmu->counters >= 2 && !pms_armv8_lacks(pmu, ARMV8_CHAIN);
	for (int cap = 0; cap < PMUSTAT_CAP_COUNT; cap++)
		pmu->caps[cap] = pmustat_cap_from_pmmir(cap, pmmir);
}

/* The masks come out of reset with unknown values. */
static void reset(const struct pmustat_hw *pmu)
{
	/* PMUv3p9 may add an instruction counter, as bit 32. */
	uint64_t all = pmustat_count_mask(pmu->version >= V3P9 ? 33 : 32);
	uint32_t saved = pms_armv8_mask_interrupts();

	pms_armv8_write(PMCNTENCLR_EL0, all);
	silence(all);
	pms_armv8_write(PMCR_EL0,
			PMCR_E | PMCR_P | PMCR_C | PMCR_LC | (pmu->version >= V3P5 ? PMCR_LP : 0));
	pms_armv8_isb();
	pms_armv8_restore_interrupts(saved);
}

int pmustat_hw_probe_armv8(struct pmustat_hw *pmu, bool interrupt)
{
	unsigned int version = pms_armv8_read(ID_AA64DFR0_EL1) >> 8 & 0xf;

	pms_hw_clear(pmu);
	if (!version || version == NOT_PMUV3)
		return PMUSTAT_HW_NO_PMU;

	identify(pmu, version);
	reset(pmu);
	pms_armv8_use_names(pmu);
	pmu->driver.translate = translate;
	pmu->driver.attach = attach;
	pmu->driver.detach = detach;
	pmu->driver.run = run;
	pmu->driver.overflow = overflow;
	pmu->driver.mask_interrupts = pms_armv8_mask_interrupts;
	pmu->driver.restore_interrupts = pms_armv8_restore_interrupts;
	pmu->has_interrupt = interrupt;
	return 0;
}

#endif
