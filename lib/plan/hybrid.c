// SPDX-License-Identifier: MIT
/* Fitting an event's parts to the kinds of core that a machine has online. */
#include "plan/fit.h"
#include "plan/steps.h"

static void mark_missing(struct pms_part *part)
{
	part->missing = true;
	part->trial = PMS_REFUSED;
}

/* Returns whether any part is left that can count. */
static bool drop_offline_parts(struct pms_event *event)
{
	struct pms_part *first = event->parts;

	for (struct pms_part **at = &event->parts; *at;) {
		if (pms_pmu_is_offline((*at)->pmu))
			*at = (*at)->next;
		else
			at = &(*at)->next;
	}
	if (event->parts || !first)
		return event->parts;
	event->parts = first;
	first->next = NULL;
	mark_missing(first);
	return false;
}

/* A part that cannot open makes the count partial if, and only if, the target runs there. */
static int add_missing_part(pmustat_plan *plan, struct pms_event *event, struct pms_pmu *pmu)
{
	struct pms_part **at = &event->parts;
	struct pms_encoding encoding = { .type = pmu->type, .flags = event->parts->encoding.flags };

	for (; *at; at = &(*at)->next)
		if ((*at)->pmu == pmu)
			return 0;
	*at = pms_arena_alloc(&plan->arena, 1, sizeof(**at));
	if (!*at)
		return -ENOMEM;
	**at = (struct pms_part){ .event = event, .pmu = pmu, .encoding = encoding };
	mark_missing(*at);
	return 0;
}

int pms_plan_match_cores(pmustat_plan *plan, struct pms_event *event)
{
	const struct pms_pmus *pmus = plan->host->pmus;
	int ret = 0;

	if (!pms_is_core_event(event) || !drop_offline_parts(event) || !event->on_any_core)
		return 0;
	for (size_t i = 0; !ret && i < pmus->core_count; i++)
		if (!pms_pmu_is_offline(pmus->core[i]))
			ret = add_missing_part(plan, event, pmus->core[i]);
	return ret;
}
