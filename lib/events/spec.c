// SPDX-License-Identifier: MIT
/* Making the events and parts that a spec stands for. */
#include "events/spec.h"

#include <linux/perf_event.h>
#include <string.h>

#include "base/text.h"

int pms_spec_failure(const struct pms_spec *spec)
{
	if (spec->events->count >= PMS_EVENT_LIMIT)
		return pms_fail(spec->error, -E2BIG, "a plan holds at most %d events",
				PMS_EVENT_LIMIT);
	return pms_no_memory(spec->error);
}

struct pms_event *pms_spec_event(struct pms_spec *spec)
{
	struct pms_events *events = spec->events;
	struct pms_event *event = pms_arena_alloc(spec->arena, 1, sizeof(*event));

	if (!event || events->count >= PMS_EVENT_LIMIT ||
	    pms_grow(&events->event, &events->capacity, events->count + 1, sizeof(event)) < 0)
		return NULL;
	event->info = (struct pmustat_event_info){ .name = spec->label, .unit = "", .scale = 1 };
	event->column = events->count;
	events->event[events->count++] = event;
	return event;
}

struct pms_part *pms_spec_part(struct pms_spec *spec, struct pms_event *event, struct pms_pmu *pmu,
			       const struct pms_encoding *encoding)
{
	struct pms_part *part = pms_arena_alloc(spec->arena, 1, sizeof(*part)), **last;

	if (!part || !event)
		return NULL;
	*part = (struct pms_part){ .event = event, .pmu = pmu, .encoding = *encoding };
	last = spec->newest && spec->newest->event == event ? &spec->newest->next : &event->parts;
	while (*last)
		last = &(*last)->next;
	*last = spec->newest = part;
	if (part == event->parts && (pmu || encoding->type == PERF_TYPE_SOFTWARE))
		event->info.pmu = pmu ? pmu->name : "software";
	event->info.machine |= pmu && pmu->uncore;
	return part;
}

void pms_spec_fix_case(struct pms_spec *spec, int offset, const char *name)
{
	char *at = spec->label + (offset - spec->offset);

	if (pms_starts_with_any_case(at, name))
		memcpy(at, name, strlen(name)); /* NOLINT(bugprone-not-null-terminated-result) */
}

void pms_events_prefer_core(struct pms_events *events, size_t first)
{
	for (size_t i = first; i < events->count; i++) {
		struct pms_event *event = events->event[i];

		if (event->parts && event->parts->pmu && event->parts->pmu->core) {
			event->column = first;
			events->event[first] = event;
			events->count = first + 1;
		}
	}
}

bool pms_part_is_software(const struct pms_part *part)
{
	uint32_t type = part->encoding.type;

	if (part->pmu && (part->pmu->core || part->pmu->uncore))
		return false;
	return type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT ||
	       type == PERF_TYPE_BREAKPOINT;
}
