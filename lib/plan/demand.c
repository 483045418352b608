// SPDX-License-Identifier: MIT
/* The rules for fixed counters and chained pairs. */
#include "plan/demand.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/trial.h"

#define GENERAL (~PMS_FIXED_COUNTERS)
#define REF_CYCLE_COUNTER PMS_FIXED_COUNTER(2)
#define SLOT_COUNTER PMS_FIXED_COUNTER(3)
/* The eight fields of Intel's PERF_METRICS register act as further fixed counters. */
#define TOPDOWN(config) PMS_FIXED_COUNTER(16 + ((config) >> 8 & 7))

#define ARM_CPU_CYCLES 0x11
#define INTEL_INSTRUCTIONS 0xc0
#define INTEL_CYCLES 0x3c
#define INTEL_REF_CYCLES 0x300
#define INTEL_REF_CYCLES_ALIAS 0x13c /* from Golden Cove on */
#define INTEL_ANY_THREAD (UINT64_C(1) << 21)
#define AMD_EVENT_FIELD UINT64_C(0xf000000ff)
#define AMD_RETIRED_FLOPS 0x03
#define AMD_FIRST_ZEN_FAMILY 0x17

/* The family of an AMD or Hygon CPU, or 0. */
static unsigned long amd_family(const struct pms_pmu *pmu)
{
	const char *cpuid = pmu->cpuid;

	if (!cpuid ||
	    !(pms_starts_with(cpuid, "AuthenticAMD-") || pms_starts_with(cpuid, "HygonGenuine-")))
		return 0;
	return strtoul(strchr(cpuid, '-') + 1, NULL, 10);
}

bool pms_is_amd(const struct pms_pmu *pmu)
{
	return amd_family(pmu) != 0;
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

static bool is_on_intel_core(const struct pms_part *part)
{
	return part->pmu && part->pmu->intel;
}

const struct pms_extra_register *pms_extra_register(const struct pms_part *part, uint64_t *value)
{
	static const struct pms_extra_register off_core = { "off-core response", 2 },
					       latency = { "load latency", 1 },
					       front_end = { "front-end event", 1 };
	const struct pms_encoding *encoding = &part->encoding;
	uint8_t event = encoding->config[0];

	if (!is_on_intel_core(part))
		return NULL;
	if (encoding->type == PERF_TYPE_HW_CACHE) {
		*value = encoding->config[0];
		return event == PERF_COUNT_HW_CACHE_LL || event == PERF_COUNT_HW_CACHE_NODE
			       ? &off_core
			       : NULL;
	}
	*value = encoding->config[1];
	if (!*value)
		return NULL;
	if (event == 0xb7 || event == 0xbb || event == 0x2a || event == 0x2b)
		return &off_core;
	return event == 0xcd || event == 0xd0 ? &latency : &front_end;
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
	uint64_t fixed = cycles && !has_term(part, "threshold") ? PMS_ARM_CYCLE_COUNTER : 0;

	if (has_term(part, "long") && (pmu->host->sysroot || !pms_trial_long_is_native(pmu)))
		return (struct pmustat_demand){ .alone = fixed, .paired = GENERAL };
	return (struct pmustat_demand){ .alone = fixed | GENERAL };
}

/* Fixed counters have an AnyThread bit of their own. */
static uint64_t intel_counters(const struct pms_part *part, uint64_t general)
{
	uint64_t any = part->encoding.config[0] & INTEL_ANY_THREAD;

	if (is_event(part, PERF_COUNT_HW_INSTRUCTIONS, INTEL_INSTRUCTIONS | any))
		return general | PMS_INTEL_INSTRUCTION_COUNTER;
	if (is_event(part, PERF_COUNT_HW_CPU_CYCLES, INTEL_CYCLES | any))
		return general | PMS_INTEL_CYCLE_COUNTER;
	if (is_event(part, PERF_COUNT_HW_REF_CPU_CYCLES, INTEL_REF_CYCLES | any))
		return REF_CYCLE_COUNTER;
	return general;
}

/* It can add more than 15 in a cycle, which takes the odd counter above as well. */
static bool is_amd_pair(const struct pms_part *part)
{
	return is_raw(part) && (part->encoding.config[0] & AMD_EVENT_FIELD) == AMD_RETIRED_FLOPS &&
	       amd_family(part->pmu) >= AMD_FIRST_ZEN_FAMILY;
}

static struct pmustat_demand work_out_demand(const struct pms_part *part)
{
	uint64_t counters = part->counter_mask ? part->counter_mask & GENERAL : GENERAL;

	if (pms_is_slots(part))
		return (struct pmustat_demand){ .alone = SLOT_COUNTER };
	if (pms_needs_slots(part))
		return (struct pmustat_demand){ .alone = TOPDOWN(part->encoding.config[0]) };
	if (part->pmu->arm)
		return arm_demand(part);
	if (is_amd_pair(part))
		return (struct pmustat_demand){ .paired = GENERAL };
	/* Tables name only the fixed counter for some events that are encoded as general ones. */
	if (part->fixed_only && !(uint8_t)part->encoding.config[0])
		counters = part->fixed_mask << PMS_GENERAL_LIMIT;
	else if (part->pmu->intel)
		counters = intel_counters(part, counters);
	return (struct pmustat_demand){ .alone = counters };
}

struct pmustat_demand pms_demand(struct pms_part *part)
{
	if (!part->demand.alone && !part->demand.paired)
		part->demand = work_out_demand(part);
	return part->demand;
}

struct pmustat_demand pms_loosest_demand(struct pms_part *part)
{
	struct pmustat_demand demand = pms_demand(part);

	if (!demand.paired)
		demand.alone |= GENERAL;
	if (part->encoding.config[0] == INTEL_REF_CYCLES_ALIAS && is_on_intel_core(part))
		demand.alone |= REF_CYCLE_COUNTER;
	return demand;
}
