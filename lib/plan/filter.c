// SPDX-License-Identifier: MIT
/* Conditions on a tracepoint's fields. */
#include <linux/perf_event.h>
#include <string.h>

#include "plan/plan.h"

/* One that tracefs would not show has no part, and already says why it cannot count. */
static bool has_fields(const struct pms_event *event)
{
	const struct pms_part *part = event->parts;

	if (!part)
		return event->status != PMUSTAT_EXACT;
	return part->encoding.type == PERF_TYPE_TRACEPOINT;
}

int pmustat_plan_filter(pmustat_plan *plan, size_t first, const char *filter, pmustat_error *error)
{
	struct pms_events *events = &plan->events;

	if (plan->passes)
		return pms_fail(error, -EBUSY, "nothing can be added to a plan that is finished");
	if (!filter[strspn(filter, " \t\r\n")])
		return pms_fail(error, -EINVAL, "the filter is empty");
	for (size_t i = first; i < events->count; i++) {
		if (has_fields(events->event[i]))
			continue;
		pms_error_set(error, -EINVAL, false, "%s is no tracepoint, so it takes no filter",
			      events->event[i]->info.name);
		pms_remedy(error, "a filter is for all events of the -e before it; give this one "
				  "an -e of its own");
		return -EINVAL;
	}
	for (size_t i = first; i < events->count; i++) {
		struct pms_event *event = events->event[i];
		const char *both = event->filter ? pms_arena_printf(&plan->arena, "(%s) && (%s)",
								    event->filter, filter)
						 : pms_arena_strdup(&plan->arena, filter);

		if (!both)
			return pms_no_memory(error);
		event->filter = both;
	}
	return 0;
}
