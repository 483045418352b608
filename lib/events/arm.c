// SPDX-License-Identifier: MIT
/* PMCEID's bits for events 0 to 63, recovered from the names that Linux shows for them. */
#include "events/arm.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "host/alias.h"

#define COMMON_EVENTS 64
#define EVENT_FIELD 0xffff
/* Linux never shows these two, whatever the CPU has. */
#define SW_INCR 0x00
#define CHAIN 0x1e
#define HIDDEN (UINT64_C(1) << SW_INCR | UINT64_C(1) << CHAIN)
/*
 * KVM gives a guest 0 for caps/slots, and so hides the three STALL_SLOT events, which still count.
 * It does show STALL, which came with them.
 */
#define STALL 0x3c
#define STALL_SLOTS (UINT64_C(7) << 0x3d)
#define PC_WRITE_RETIRED 0x0c
#define BR_RETIRED 0x21

static uint64_t event_number(const struct pms_part *part)
{
	return part->encoding.config[0] & EVENT_FIELD;
}

static bool is_armv8(const struct pms_pmu *pmu)
{
	return pms_starts_with(pmu->name, "armv8_") || pms_starts_with(pmu->name, "armv9_");
}

static bool is_common_event(const struct pms_part *part)
{
	const struct pms_pmu *pmu = part->pmu;

	return pmu && (part->encoding.type == pmu->type || part->encoding.type == PERF_TYPE_RAW) &&
	       event_number(part) < COMMON_EVENTS && is_armv8(pmu);
}

/* Sets the bits of the events that the CPU surely lacks; fails if that cannot be told. */
static int read_missing(struct pms_pmu *pmu, uint64_t *missing)
{
	const struct pms_names *names;
	char text[64];
	bool has_slots;
	/* A kernel from before caps/slots does not have a name for every common event. */
	int ret = pms_pmu_read(pmu, "caps", "slots", text, sizeof(text));

	if (ret >= 0)
		ret = pms_sysfs_alias_names(pmu, &names);
	if (ret < 0 || !names->count)
		return ret < 0 ? ret : -ENODATA;
	has_slots = strtoul(text, NULL, 0);
	*missing = ~HIDDEN;
	for (size_t i = 0; i < names->count; i++) {
		unsigned long number;

		ret = pms_pmu_read(pmu, "events", names->name[i], text, sizeof(text));
		if (ret < 0 || !pms_starts_with(text, "event="))
			return ret < 0 ? ret : -EINVAL;
		number = strtoul(text + strlen("event="), NULL, 0);
		if (number < COMMON_EVENTS)
			*missing &= ~(UINT64_C(1) << number);
	}
	if (!has_slots && !(*missing >> STALL & 1))
		*missing &= ~STALL_SLOTS;
	return 0;
}

int pms_arm_read_events(const struct pms_part *part)
{
	uint64_t missing = 0;
	int ret;

	if (!is_common_event(part) || part->pmu->arm_events_read)
		return 0;
	ret = read_missing(part->pmu, &missing);
	part->pmu->arm_missing = ret < 0 ? 0 : missing;
	part->pmu->arm_events_read = !pms_transient(ret);
	return pms_transient(ret);
}

bool pms_arm_lacks(const struct pms_part *part)
{
	return is_common_event(part) && (part->pmu->arm_missing >> event_number(part) & 1);
}

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define LOADS(cache) PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache
#define MISSES(cache) LOADS(cache) | PERF_COUNT_HW_CACHE_RESULT_MISS << 16

static const struct {
	uint32_t type, config, number;
} generic_events[] = {
	{ HARDWARE(CPU_CYCLES), 0x11 },
	{ HARDWARE(INSTRUCTIONS), 0x08 },
	{ HARDWARE(CACHE_REFERENCES), 0x04 },
	{ HARDWARE(CACHE_MISSES), 0x03 },
	{ HARDWARE(BRANCH_INSTRUCTIONS), BR_RETIRED },
	{ HARDWARE(BRANCH_MISSES), 0x10 },
	{ HARDWARE(BUS_CYCLES), 0x1d },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), 0x23 },
	{ HARDWARE(STALLED_CYCLES_BACKEND), 0x24 },
	{ LOADS(L1D), 0x04 },
	{ MISSES(L1D), 0x03 },
	{ LOADS(L1I), 0x14 },
	{ MISSES(L1I), 0x01 },
	{ LOADS(LL), 0x36 },
	{ MISSES(LL), 0x37 },
	{ LOADS(DTLB), 0x25 },
	{ MISSES(DTLB), 0x05 },
	{ LOADS(ITLB), 0x26 },
	{ MISSES(ITLB), 0x02 },
	{ LOADS(BPU), 0x12 },
	{ MISSES(BPU), 0x10 },
};

int pms_arm_map_generic(struct pms_pmu *pmu, struct pms_encoding *encoding)
{
	for (size_t i = 0; is_armv8(pmu) && i < PMS_COUNT(generic_events); i++) {
		struct pms_part part = { .pmu = pmu,
					 .encoding = { .type = pmu->type,
						       .config = { generic_events[i].number } } };
		int ret;

		if (encoding->type != generic_events[i].type ||
		    (uint32_t)encoding->config[0] != generic_events[i].config)
			continue;
		ret = pms_arm_read_events(&part);
		if (ret < 0)
			return ret;
		if (event_number(&part) == BR_RETIRED && pms_arm_lacks(&part))
			part.encoding.config[0] = PC_WRITE_RETIRED;
		/* One that the CPU lacks stays generic, for the kernel to refuse. */
		if (!pms_arm_lacks(&part))
			*encoding = part.encoding;
		break;
	}
	return 0;
}
