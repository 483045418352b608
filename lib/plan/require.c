// SPDX-License-Identifier: MIT
/* Providing a metric's events: shared with others, and together where they fit. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/fit.h"
#include "plan/steps.h"

struct need {
	pmustat_plan *plan;
	size_t known;		  /* columns before the request */
	struct pms_event **fresh; /* one for each name, not yet in the plan */
	size_t count;
};

static bool same_encoding(const struct pms_part *a, const struct pms_part *b)
{
	const struct pms_encoding *x = &a->encoding, *y = &b->encoding;

	return a->pmu == b->pmu && x->type == y->type && x->breakpoint_type == y->breakpoint_type &&
	       !memcmp(x->config, y->config, sizeof(x->config)) &&
	       (x->flags & ~PMS_WEAK) == (y->flags & ~PMS_WEAK);
}

static bool same_event(const struct pms_event *a, const struct pms_event *b)
{
	const struct pms_part *x = a->parts, *y = b->parts;

	if (a->kind != b->kind || a->info.scale != b->info.scale)
		return false;
	if (!x && !y)
		return a->kind != PMS_EVENT_PERF || !strcmp(a->info.name, b->info.name);
	for (; x && y; x = x->next, y = y->next)
		if (!same_encoding(x, y))
			return false;
	return !x && !y;
}

#define ANY_BUNDLE (~0U)

static struct pms_event *find(const pmustat_plan *plan, const struct pms_event *wanted,
			      unsigned int bundle)
{
	for (size_t i = 0; i < plan->events.count; i++) {
		struct pms_event *event = plan->events.event[i];

		if ((bundle == ANY_BUNDLE || event->bundle == bundle) && same_event(event, wanted))
			return event;
	}
	return NULL;
}

static bool is_repeat(const struct need *need, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (same_event(need->fresh[i], need->fresh[index]))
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
	for (size_t i = 0; i < need->known; i++) {
		const struct pms_event *event = need->plan->events.event[i];

		if (event->bundle == bundle) {
			pms_load_add(&load, event);
			strict |= !event->loose_bundle;
		}
	}
	for (size_t i = 0; i < need->count; i++) {
		if (!pms_is_core_event(need->fresh[i]) || is_repeat(need, i) ||
		    find(need->plan, need->fresh[i], bundle))
			continue;
		pms_load_add(&load, need->fresh[i]);
		added++;
	}
	if (added && (strict || added >= to_beat || pms_load_misfit(need->plan, &load)))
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
	for (unsigned int bundle = 1; least && bundle <= events->bundles; bundle++) {
		size_t cost = cost_in(need, bundle, least);

		if (cost < least) {
			least = cost;
			best = bundle;
		}
	}
	return best > events->bundles ? ++events->bundles : best;
}

static size_t provide(pmustat_plan *plan, struct pms_event *fresh, unsigned int bundle)
{
	struct pms_event *event;

	if (!pms_is_core_event(fresh))
		bundle = 0;
	event = find(plan, fresh, bundle ? bundle : ANY_BUNDLE);
	if (event)
		return event->column;
	event = bundle ? find(plan, fresh, 0) : NULL;
	if (!event) {
		event = fresh;
		event->column = plan->events.count;
		plan->events.event[plan->events.count++] = event;
	}
	event->bundle = bundle;
	event->loose_bundle = bundle;
	return event->column;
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
	unsigned int bundle = !ret && together ? choose_bundle(&need) : 0;

	for (size_t i = 0; !ret && i < count; i++)
		columns[i] = provide(plan, need.fresh[i], bundle);
	free(need.fresh);
	return ret;
}
