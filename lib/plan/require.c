// SPDX-License-Identifier: MIT
/* Adding a metric's events: reusing those that the plan has, and bundling them if they fit. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/fit.h"
#include "plan/index.h"
#include "plan/steps.h"
#include "plan/unmerge.h"

/* Trying only the newest bundles that have an event keeps the time linear; older ones are full. */
#define OPEN_BUNDLES 64

struct need {
	pmustat_plan *plan;
	size_t known;		  /* columns before the request */
	struct pms_event **fresh; /* one for each name, not yet in the plan */
	size_t count;
};

static bool is_repeat(const struct need *need, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (pms_same_event(need->fresh[i], need->fresh[index]))
			return true;
	return false;
}

/* How many events @bundle would have to gain; SIZE_MAX if they would not fit. */
static size_t cost_in(const struct need *need, unsigned int bundle, size_t to_beat)
{
	struct pms_load load;
	bool strict = false;
	size_t added = 0;

	pms_load_clear(&load);
	for (const struct pms_indexed_event *entry =
		     pms_event_index_bundle(need->plan->index, bundle);
	     entry; entry = entry->next_in_bundle) {
		pms_load_add(&load, entry->event);
		strict |= !entry->event->loose_bundle;
	}
	for (size_t i = 0; i < need->count; i++) {
		if (!pms_is_core_event(need->fresh[i]) || is_repeat(need, i) ||
		    pms_event_index_find(need->plan->index, need->fresh[i], bundle))
			continue;
		pms_load_add(&load, need->fresh[i]);
		added++;
	}
	if (added && (strict || added >= to_beat || pms_overfull_pmu(need->plan, &load)))
		return SIZE_MAX;
	return added;
}

/* The bundle that needs the fewest new events, a new one if none shares any, or 0. */
static unsigned int choose_bundle(const struct need *need)
{
	struct pms_events *events = &need->plan->events;
	unsigned int best = events->bundles + 1;
	size_t least = cost_in(need, best, SIZE_MAX);

	if (!least || least == SIZE_MAX)
		return 0;
	for (size_t i = 0; i < need->count; i++) {
		const struct pms_indexed_event *entry =
			pms_event_index_last_bundled(need->plan->index, need->fresh[i]);

		for (int left = OPEN_BUNDLES; entry && left--; entry = entry->bundled_before) {
			unsigned int bundle = entry->event->bundle;
			/* Among bundles that exist, the oldest wins a tie. */
			size_t to_beat = least + (bundle < best && best <= events->bundles);
			size_t cost = bundle > need->plan->private_bundles && to_beat
					      ? cost_in(need, bundle, to_beat)
					      : SIZE_MAX;

			if (cost < to_beat) {
				least = cost;
				best = bundle;
			}
		}
	}
	return best > events->bundles ? ++events->bundles : best;
}

/* Returns 0 or -ENOMEM. */
static int provide(pmustat_plan *plan, struct pms_event *fresh, unsigned int bundle, size_t *column)
{
	struct pms_event *event;
	struct pms_indexed_event *entry;

	if (!pms_is_core_event(fresh))
		bundle = 0;
	entry = pms_event_index_find(plan->index, fresh, bundle ? bundle : PMS_ANY_BUNDLE);
	if (entry) {
		*column = entry->event->column;
		return 0;
	}
	entry = bundle ? pms_event_index_find(plan->index, fresh, 0) : NULL;
	event = entry ? entry->event : fresh;
	event->bundle = bundle;
	event->loose_bundle = bundle;
	if (entry) {
		pms_event_index_join(plan->index, entry);
	} else {
		event->column = plan->events.count;
		plan->events.event[plan->events.count++] = event;
	}
	*column = event->column;
	return pms_event_index_update(plan);
}

/* Each kind of core gets a column of its own, and its name must say which. */
static int name_core(pmustat_plan *plan, struct pms_event *event, const struct pms_pmu *core,
		     pmustat_error *error)
{
	const char *name = event->info.name;

	if (!core || !pms_is_core_event(event) ||
	    (pms_starts_with(name, core->name) && name[strlen(core->name)] == '/'))
		return 0;
	event->info.name = strpbrk(name, "/:")
				   ? pms_arena_printf(&plan->arena, "%s [%s]", name, core->name)
				   : pms_arena_printf(&plan->arena, "%s/%s/", core->name, name);
	return event->info.name ? 0 : pms_no_memory(error);
}

static int parse_names(struct need *need, const char *const *names, struct pms_pmu *core,
		       pmustat_error *error)
{
	struct pms_events *events = &need->plan->events;
	int ret = 0;

	for (size_t i = 0; !ret && i < need->count; i++) {
		ret = pms_plan_parse(need->plan, names[i], core, error);
		if (!ret)
			pms_events_prefer_core(events, need->known + i);
		if (!ret && events->count != need->known + i + 1)
			ret = pms_fail(error, -ENOENT, "'%s' is not a single event on this machine",
				       names[i]);
		if (!ret)
			need->fresh[i] = events->event[need->known + i];
		if (!ret)
			ret = name_core(need->plan, need->fresh[i], core, error);
	}
	events->count = need->known;
	return ret;
}

int pms_plan_require(pmustat_plan *plan, const char *const *names, size_t count,
		     struct pms_pmu *core, bool together, size_t *columns, pmustat_error *error)
{
	struct need need = { plan, plan->events.count, calloc(count + 1, sizeof(*need.fresh)),
			     count };
	int ret = need.fresh ? parse_names(&need, names, core, error) : pms_no_memory(error);
	unsigned int bundle;

	if (!ret && pms_event_index_update(plan) < 0)
		ret = pms_no_memory(error);
	bundle = !ret && together ? choose_bundle(&need) : 0;
	for (size_t i = 0; !ret && i < count; i++)
		if (provide(plan, need.fresh[i], bundle, &columns[i]) < 0)
			ret = pms_no_memory(error);
	if (!ret && bundle && pms_plan_note_request(plan, bundle, columns, count) < 0)
		ret = pms_no_memory(error);
	free(need.fresh);
	return ret;
}
