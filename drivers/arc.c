// SPDX-License-Identifier: MIT
/*
 * The driver for ARC's performance counters, on ARCv2 and ARCompact, in kernel mode.
 *
 * PCT_INDEX is shared with whatever interrupts us, so every use of it is made with interrupts
 * masked. A counter has no enable bit: it is paused by having it count condition 0, "never".
 */
#include "arc_events.h"
#include "arc_registers.h"

#if defined(__arc__) || defined(PMUSTAT_EXTERNAL_REGISTERS)

#define BIT(n) (UINT32_C(1) << (n))

#define BUILD_HAS_INTERRUPT BIT(10)
#define CONFIG_NEVER 0
#define CONFIG_USER_ONLY BIT(18)
#define CONFIG_KERNEL_ONLY BIT(19)
#define CONTROL_MODE 0xffffu
#define CONTROL_RUN BIT(0)
#define CONTROL_CLEAR BIT(16)
#define CONTROL_SNAPSHOT BIT(17)

/* PCT_CONTROL as it may be written back: its two commands are not known to read as zero. */
PMS_ACCESSOR uint32_t read_control(void)
{
	return pms_arc_read(ARC_PCT_CONTROL) & ~(CONTROL_CLEAR | CONTROL_SNAPSHOT);
}

/* A snapshot latches both halves at once, so they cannot tear. Leaves the counter selected. */
static uint64_t read_snapshot(struct pmustat_hw_event *event)
{
	uint32_t saved = pms_arc_mask_interrupts();
	uint64_t raw, count;

	pms_arc_write(ARC_PCT_INDEX, event->counter);
	pms_arc_write(ARC_PCT_CONTROL, read_control() | CONTROL_SNAPSHOT);
	raw = (uint64_t)pms_arc_read(ARC_PCT_SNAPH) << 32;
	raw |= pms_arc_read(ARC_PCT_SNAPL);
	count = pms_hw_advance(event, raw);
	pms_arc_restore_interrupts(saved);
	return count;
}

static void pause_counter(unsigned int counter)
{
	pms_arc_write(ARC_PCT_INDEX, counter);
	pms_arc_write(ARC_PCT_CONFIG, CONFIG_NEVER);
}

/* Count from zero on the selected, paused counter, keeping the event's count. */
static void restart(struct pmustat_hw_event *event)
{
	uint32_t bit = BIT(event->counter);

	pms_arc_write(ARC_PCT_COUNTL, 0);
	pms_arc_write(ARC_PCT_COUNTH, 0);
	pms_hw_rebase(event, 0);
	if (event->method == PMUSTAT_HW_INTERRUPT) {
		/* Acknowledging the interrupt also disables it. */
		pms_arc_write(ARC_PCT_INT_ACT, bit);
		pms_arc_write(ARC_PCT_INT_CTRL, pms_arc_read(ARC_PCT_INT_CTRL) | bit);
	}
	pms_arc_write(ARC_PCT_CONFIG, event->config);
}

/* Counters cost the same at any width, so each event gets all that there is. */
static void attach(const struct pmustat_hw *pmu, struct pmustat_hw_event *event)
{
	pms_hw_set_width(pmu, event, pmu->width_bits);
	event->read = read_snapshot;
	pause_counter(event->counter);
	if (event->method == PMUSTAT_HW_INTERRUPT) {
		/* The upper half of the range is how late the handler may be. */
		uint64_t limit = pmustat_count_mask(pmu->width_bits) >> 1;

		pms_arc_write(ARC_PCT_INT_CNTL, limit);
		pms_arc_write(ARC_PCT_INT_CNTH, limit >> 32);
	}
	restart(event);
}

static void silence(uint32_t counters)
{
	pms_arc_write(ARC_PCT_INT_CTRL, pms_arc_read(ARC_PCT_INT_CTRL) & ~counters);
	pms_arc_write(ARC_PCT_INT_ACT, counters);
}

static void detach(const struct pmustat_hw *pmu, struct pmustat_hw_event *event)
{
	pause_counter(event->counter);
	if (pmu->has_interrupt)
		silence(BIT(event->counter));
}

static void run(struct pmustat_hw *pmu, bool running)
{
	uint32_t saved = pms_arc_mask_interrupts();

	pmu->running = running;
	pms_arc_write(ARC_PCT_CONTROL,
		      (read_control() & ~CONTROL_MODE) | (running ? CONTROL_RUN : 0));
	pms_arc_restore_interrupts(saved);
}

/* Only the counter that reached its limit is paused, and only while it is reloaded. */
static bool overflow(const struct pmustat_hw *pmu)
{
	uint32_t saved = pms_arc_mask_interrupts();
	uint32_t active = pms_arc_read(ARC_PCT_INT_ACT);

	for (struct pmustat_hw_event *event = pmu->events; event; event = event->next) {
		if (event->method != PMUSTAT_HW_INTERRUPT || !(active & BIT(event->counter)))
			continue;
		pause_counter(event->counter);
		read_snapshot(event);
		restart(event);
	}
	pms_arc_restore_interrupts(saved);
	return active;
}

static int translate(const struct pmustat_hw *pmu, struct pmustat_hw_request *request)
{
	unsigned int modes = request->levels & (PMUSTAT_HW_USER | PMUSTAT_HW_KERNEL);
	uint32_t filter = modes == PMUSTAT_HW_USER     ? CONFIG_USER_ONLY
			  : modes == PMUSTAT_HW_KERNEL ? CONFIG_KERNEL_ONLY
						       : 0;

	if (request->number >= pmu->conditions)
		return PMUSTAT_HW_NO_EVENT;
	if (!modes || (filter && !pms_arc_is_v2()))
		return PMUSTAT_HW_UNSUPPORTED;

	request->config = request->number | filter;
	request->demand.alone = request->fallback.alone = UINT32_MAX;
	request->demand.paired = request->fallback.paired = 0;
	return 0;
}

static void reset(struct pmustat_hw *pmu, bool chip_interrupts)
{
	uint32_t saved = pms_arc_mask_interrupts();

	run(pmu, false);
	for (unsigned int counter = 0; counter < pmu->counters; counter++)
		pause_counter(counter);
	if (chip_interrupts)
		silence(UINT32_MAX);
	pms_arc_restore_interrupts(saved);
}

int pmustat_hw_probe_arc(struct pmustat_hw *pmu, bool interrupt)
{
	uint32_t build = pms_arc_read(ARC_PCT_BUILD), conditions = pms_arc_read(ARC_CC_BUILD);
	unsigned int counters = build >> 16 & 0xff, width_bits = 32 + 16 * (build >> 8 & 3);
	/* The bit means nothing on ARCompact. */
	bool chip_interrupts = pms_arc_is_v2() && build & BUILD_HAS_INTERRUPT;

	pms_hw_clear(pmu);
	if (!(build & 0xff) || !(conditions & 0xff) || !counters || counters > 32 ||
	    width_bits > 64)
		return PMUSTAT_HW_NO_PMU;

	pmu->name = pms_arc_is_v2() ? "ARCv2" : "ARCompact";
	pmu->version = build & 0xff;
	pmu->counters = counters;
	pmu->width_bits = width_bits;
	pmu->conditions = conditions >> 16;
	reset(pmu, chip_interrupts);
	pms_arc_use_names(pmu);
	pmu->driver.translate = translate;
	pmu->driver.attach = attach;
	pmu->driver.detach = detach;
	pmu->driver.run = run;
	pmu->driver.overflow = overflow;
	pmu->driver.mask_interrupts = pms_arc_mask_interrupts;
	pmu->driver.restore_interrupts = pms_arc_restore_interrupts;
	pmu->has_interrupt = interrupt && chip_interrupts;
	return 0;
}

#endif
