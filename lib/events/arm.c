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

/* The result always has the hidden events' bits, and in any doubt no others. */
static uint64_t unnamed_events(struct pms_pmu *pmu)
{
	const struct pms_names *names;
	uint64_t unnamed = UINT64_MAX;
	char text[64];

	/* A kernel from before caps/slots does not have a name for every common event. */
	if (pms_pmu_read(pmu, "caps", "slots", text, sizeof(text)) < 0 ||
	    pms_sysfs_alias_names(pmu, &names) < 0 || !names->count)
		return HIDDEN;
	for (size_t i = 0; i < names->count; i++) {
		unsigned long number;

		if (pms_pmu_read(pmu, "events", names->name[i], text, sizeof(text)) < 0 ||
		    !pms_starts_with(text, "event="))
			return HIDDEN;
		number = strtoul(text + strlen("event="), NULL, 0);
		if (number < COMMON_EVENTS)
			unnamed &= ~(UINT64_C(1) << number);
	}
	return unnamed | HIDDEN;
}

bool pms_arm_lacks(const struct pms_part *part)
{
	uint64_t number = part->encoding.config[0] & EVENT_FIELD;
	uint32_t type = part->encoding.type;
	struct pms_pmu *pmu = part->pmu;

	if (!pmu || (type != pmu->type && type != PERF_TYPE_RAW) || number >= COMMON_EVENTS ||
	    !(pms_starts_with(pmu->name, "armv8_") || pms_starts_with(pmu->name, "armv9_")))
		return false;
	if (!pmu->arm_unnamed)
		pmu->arm_unnamed = unnamed_events(pmu);
	return (pmu->arm_unnamed & ~HIDDEN) >> number & 1;
}
