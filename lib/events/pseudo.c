// SPDX-License-Identifier: MIT
/* Events that perf lets one name through a PMU that lists none: software/page-faults/. */
#include <linux/perf_event.h>
#include <string.h>

#include "events/spec.h"

static bool belongs_to(const struct pms_spec *spec, const struct pms_generic *generic)
{
	const char *pmu = spec->head;
	struct pms_pmus *pmus;

	/* With no core PMU, cpu/cycles/ is as well formed as cycles, and as unsupported. */
	if (pms_generic_is_hardware(generic))
		return !strcasecmp(pmu, "cpu") && !pms_core_pmus(spec->host, &pmus, NULL) &&
		       !pmus->core_count;
	if (generic->kind == PMS_EVENT_PERF)
		return generic->type == PERF_TYPE_SOFTWARE && !strcasecmp(pmu, "software");
	return generic->kind >= PMS_EVENT_DURATION && generic->kind <= PMS_EVENT_SYSTEM_TIME &&
	       !strcasecmp(pmu, "tool");
}

/* Each tracepoint that a glob matches is labelled as if it had been written SYSTEM:NAME. */
static int become_tracepoint(struct pms_spec *spec, char *name)
{
	const char *modifiers = strrchr(spec->label, '/') + 1;

	modifiers += *modifiers == ':';
	spec->label =
		pms_arena_printf(spec->arena, "%s%s%s", name, *modifiers ? ":" : "", modifiers);
	spec->head = name;
	spec->has_terms = false;
	return spec->label ? 0 : pms_no_memory(spec->error);
}

int pms_strip_pseudo_pmu(struct pms_spec *spec, struct pms_generic *generic)
{
	for (size_t i = 0; i < spec->terms.count; i++) {
		struct pms_term *term = &spec->terms.term[i];

		if (term->value || term->used)
			continue;
		if (!strcasecmp(spec->head, "tracepoint") && strchr(term->name, ':')) {
			term->used = true;
			return become_tracepoint(spec, term->name);
		}
		if (pms_generic_find(term->name, generic) && belongs_to(spec, generic)) {
			term->used = true;
			return 1;
		}
	}
	return 0;
}
