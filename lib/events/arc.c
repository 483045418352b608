// SPDX-License-Identifier: MIT
/* Working round Linux's ARC driver. */
#include "events/arc.h"

#include <linux/perf_event.h>

#include "base/text.h"

#define CACHE(cache, op, result)                                          \
	(PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##op << 8 | \
	 PERF_COUNT_HW_CACHE_RESULT_##result << 16)

/* The driver opens these even on a core without the condition, and programs an index of -1. */
static const struct {
	uint32_t config;
	char condition[8], on_arcompact[8];
} cache_events[] = {
	{ CACHE(L1D, READ, ACCESS), "imemrdc", "" },  { CACHE(L1D, READ, MISS), "dclm", "" },
	{ CACHE(L1D, WRITE, ACCESS), "imemwrc", "" }, { CACHE(L1D, WRITE, MISS), "dcsm", "" },
	{ CACHE(L1I, READ, ACCESS), "iall", "" },     { CACHE(L1I, READ, MISS), "icm", "" },
	{ CACHE(DTLB, READ, ACCESS), "imemrdc", "" }, { CACHE(DTLB, READ, MISS), "edtlb", "" },
	{ CACHE(ITLB, READ, MISS), "eitlb", "" },     { CACHE(BPU, READ, ACCESS), "ijmptak", "" },
	{ CACHE(BPU, READ, MISS), "bpmp", "bpfail" },
};

static bool is_arc(const struct pms_pmu *pmu)
{
	return pmu && pmu->core && pms_starts_with(pmu->name, "arc_");
}

bool pms_is_arc_event(const struct pms_event *event)
{
	return event->parts && is_arc(event->parts->pmu);
}

int pms_arc_find_condition(const struct pms_part *part)
{
	char text[32];
	int ret = 0;

	for (size_t i = 0; is_arc(part->pmu) && i < PMS_COUNT(cache_events); i++) {
		if (part->encoding.type != PERF_TYPE_HW_CACHE ||
		    part->encoding.config[0] != cache_events[i].config)
			continue;
		ret = pms_pmu_read(part->pmu, "events", cache_events[i].condition, text,
				   sizeof(text));
		if (ret == -ENOENT && *cache_events[i].on_arcompact)
			ret = pms_pmu_read(part->pmu, "events", cache_events[i].on_arcompact, text,
					   sizeof(text));
	}
	return ret < 0 ? ret : 0;
}

int pms_arc_adjust(struct pms_event *event)
{
	const unsigned int both_modes = PMS_EXCLUDE_USER | PMS_EXCLUDE_KERNEL;
	struct pms_part *part = event->parts;
	int ret;

	if (!pms_is_arc_event(event))
		return 0;
	ret = pms_arc_find_condition(part);
	if (ret == -ENOENT) {
		event->status = PMUSTAT_UNSUPPORTED;
		event->reason = "this ARC core has no condition for it";
	} else if ((part->encoding.flags & both_modes) == both_modes) {
		event->status = PMUSTAT_UNSUPPORTED;
		event->reason = "ARC has only user and kernel mode; use :u, :k or neither";
	}
	if (event->status)
		part->trial = PMS_REFUSED;
	/* The driver loses 2^width counts at each wrap, and reloads only events that sample. */
	part->encoding.flags |= PMS_RELOAD;
	return pms_transient(ret);
}
