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

static uint64_t event_number(const struct pms_part *part)
{
	return part->encoding.config[0] & EVENT_FIELD;
}

static bool is_common_event(const struct pms_part *part)
{
	const struct pms_pmu *pmu = part->pmu;

	return pmu && (part->encoding.type == pmu->type || part->encoding.type == PERF_TYPE_RAW) &&
	       event_number(part) < COMMON_EVENTS &&
	       (pms_starts_with(pmu->name, "armv8_") || pms_starts_with(pmu->name, "armv9_"));
}

/* Sets the bits of the events that the CPU surely lacks; fails if that cannot be told. */
static int read_missing(struct pms_pmu *pmu, uint64_t *missing)
{
	const struct pms_names *names;
	char text[64];
	/* A kernel from before caps/slots does not have a name for every common event. */
	int ret = pms_pmu_read(pmu, "caps", "slots", text, sizeof(text));

	if (ret >= 0)
		ret = pms_sysfs_alias_names(pmu, &names);
	if (ret < 0 || !names->count)
		return ret < 0 ? ret : -ENODATA;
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
