// SPDX-License-Identifier: MIT
/* The rules for fixed counters and chained pairs. */
#include "plan/demand.h"

#include <linux/perf_event.h>

#include "plan/trial.h"

#define GENERAL (~PMS_FIXED_COUNTERS)
#define FIXED(number) (UINT64_C(1) << (PMS_GENERAL_LIMIT + (number)))
/* The eight fields of Intel's PERF_METRICS register act as further fixed counters. */
#define TOPDOWN(config) FIXED(16 + ((config) >> 8 & 7))

#define ARM_CPU_CYCLES 0x11
#define INTEL_INSTRUCTIONS 0xc0
#define INTEL_CYCLES 0x3c
#define INTEL_REF_CYCLES 0x300

bool pms_is_arm(struct pms_pmu *pmu)
{
	return pmu->arm;
}

bool pms_is_intel(struct pms_pmu *pmu)
{
	return pmu->intel;
}

static bool is_raw(const struct pms_part *part)
{
	return part->encoding.type == part->pmu->type;
}

static bool has_slots(const struct pms_part *part)
{
	return part->pmu && part->pmu->has_slots && is_raw(part);
}

bool pms_is_slots(const struct pms_part *part)
{
	return part->encoding.config[0] == PMS_INTEL_SLOTS && has_slots(part);
}

bool pms_needs_slots(const struct pms_part *part)
{
	return (part->encoding.config[0] & ~UINT64_C(0x700)) == 0x8000 && has_slots(part);
}

bool pms_set_term(struct pms_pmu *pmu, const char *term, struct pms_encoding *encoding)
{
	const struct pms_format *format;

	if (pms_pmu_format(pmu, term, &format) < 0)
		return false;
	encoding->config[format->word] |= format->mask;
	return true;
}

static bool has_term(const struct pms_part *part, const char *term)
{
	const struct pms_format *format;

	return !pms_pmu_format(part->pmu, term, &format) &&
	       (part->encoding.config[format->word] & format->mask);
}

/* Whether it is this generic event, or the raw event that it stands for. */
static bool is_event(const struct pms_part *part, uint32_t generic, uint64_t raw)
{
	const struct pms_encoding *encoding = &part->encoding;

	if (encoding->type == PERF_TYPE_HARDWARE)
		return (uint32_t)encoding->config[0] == generic;
	return encoding->type != PERF_TYPE_HW_CACHE && encoding->config[0] == raw;
}

static struct pmustat_demand arm_demand(const struct pms_part *part)
{
	struct pms_pmu *pmu = part->pmu;
	bool cycles = is_event(part, PERF_COUNT_HW_CPU_CYCLES, ARM_CPU_CYCLES);
	uint64_t fixed = cycles && !has_term(part, "threshold") ? FIXED(0) : 0;

	if (has_term(part, "long") && (pmu->host->sysroot || !pms_trial_long_is_native(pmu)))
		return (struct pmustat_demand){ .alone = fixed, .paired = GENERAL };
	return (struct pmustat_demand){ .alone = fixed | GENERAL };
}

static uint64_t intel_counters(const struct pms_part *part, uint64_t general)
{
	if (is_event(part, PERF_COUNT_HW_INSTRUCTIONS, INTEL_INSTRUCTIONS))
		return general | FIXED(0);
	if (is_event(part, PERF_COUNT_HW_CPU_CYCLES, INTEL_CYCLES))
		return general | FIXED(1);
	if (is_event(part, PERF_COUNT_HW_REF_CPU_CYCLES, INTEL_REF_CYCLES))
		return FIXED(2);
	return general;
}

static struct pmustat_demand work_out_demand(const struct pms_part *part)
{
	uint64_t counters = part->counter_mask ? part->counter_mask & GENERAL : GENERAL;

	if (pms_is_slots(part))
		return (struct pmustat_demand){ .alone = FIXED(3) };
	if (pms_needs_slots(part))
		return (struct pmustat_demand){ .alone = TOPDOWN(part->encoding.config[0]) };
	if (pms_is_arm(part->pmu))
		return arm_demand(part);
	if (part->fixed_mask)
		counters = (part->fixed_only ? 0 : counters) | part->fixed_mask
								       << PMS_GENERAL_LIMIT;
	else if (pms_is_intel(part->pmu))
		counters = intel_counters(part, counters);
	return (struct pmustat_demand){ .alone = counters };
}

struct pmustat_demand pms_demand(struct pms_part *part)
{
	if (!part->demand.alone && !part->demand.paired)
		part->demand = work_out_demand(part);
	return part->demand;
}
