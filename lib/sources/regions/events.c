// SPDX-License-Identifier: MIT
/* Carrying a finished plan through a store, to the threads that count. */
#include "sources/regions/events.h"

#include <stdio.h>
#include <string.h>

#include "events/arm.h"

const char *pms_why_no_region(const struct pms_event *event)
{
	if (event->info.machine)
		return "an uncore event counts the whole machine; use -a";
	if (event->kind == PMS_EVENT_USER_TIME || event->kind == PMS_EVENT_SYSTEM_TIME)
		return "it is known only for a whole command; use task-clock";
	if (event->info.level ||
	    (event->kind != PMS_EVENT_PERF && event->kind != PMS_EVENT_DURATION))
		return "it cannot be counted for a region of one thread's code";
	return NULL;
}

static int put_part(struct pms_store *store, struct pms_stored_part *stored,
		    const struct pms_part *part, size_t column)
{
	const char *filter = part->event->filter;
	size_t size = filter ? strlen(filter) + 1 : 0;

	*stored = (struct pms_stored_part){ .encoding = part->encoding,
					    .column = column,
					    .group = part->group->index + 1,
					    .pass = part->group->pass,
					    .share = part->group->share,
					    .strict = part->group->strict,
					    .missing = part->missing || pms_arm_lacks(part),
					    .clock = part->event->info.clock };
	snprintf(stored->pmu, sizeof(stored->pmu), "%s", part->pmu ? part->pmu->name : "");
	if (!filter)
		return 0;
	stored->filter = pms_store_alloc(store, size);
	if (!stored->filter)
		return -E2BIG;
	memcpy(pms_store_at(store, stored->filter), filter, size);
	return 0;
}

int pms_store_put_events(struct pms_store *store, const pmustat_plan *plan, const size_t *column_of,
			 pmustat_error *error)
{
	size_t most = plan->events.count + 1, columns = 0;
	struct pms_stored_part *stored;

	for (size_t i = 0; i < plan->group_count; i++)
		most += plan->group[i]->size;
	store->header->events = pms_store_alloc(store, most * sizeof(*stored));
	if (!store->header->events)
		return pms_fail(error, -E2BIG, "there are too many events to count in regions");
	stored = pms_store_at(store, store->header->events);
	for (size_t i = 0; i < plan->group_count; i++)
		for (const struct pms_part *part = plan->group[i]->leader; part;
		     part = part->next_in_group)
			if (column_of[part->event->column] != PMS_NO_COLUMN &&
			    put_part(store, stored++, part, column_of[part->event->column]) < 0)
				return pms_fail(error, -E2BIG,
						"there is no room for the filter of %s",
						part->event->info.name);
	for (size_t i = 0; i < plan->events.count; i++) {
		if (column_of[i] == PMS_NO_COLUMN)
			continue;
		columns++;
		if (plan->events.event[i]->kind == PMS_EVENT_DURATION)
			stored++->column = column_of[i];
	}
	stored->column = PMS_NO_COLUMN;
	store->header->columns = columns;
	pms_store_set_columns(store, columns);
	return 0;
}

static int find_pmu(pmustat_host *host, const char *name, struct pms_pmu **result)
{
	struct pms_pmus *pmus;
	int ret = pms_core_pmus(host, &pmus, NULL);

	for (size_t i = 0; !ret && i < pmus->count; i++) {
		if (strcmp(pmus->pmu[i].name, name) != 0)
			continue;
		*result = &pmus->pmu[i];
		return pms_pmu_load(*result);
	}
	return ret ?: -ENODEV;
}

/* Add a part to the last group, after @last, or with @last NULL as the leader of a new one. */
static int add_part(pmustat_plan *plan, const struct pms_stored_part *stored,
		    struct pms_part **last)
{
	struct pms_event *event = plan->events.event[stored->column];
	struct pms_part *part = pms_arena_alloc(&plan->arena, 1, sizeof(*part));
	struct pms_group *group =
		*last ? (*last)->group : pms_arena_alloc(&plan->arena, 1, sizeof(*group));
	int ret;

	if (!part || !group ||
	    pms_grow(&plan->group, &plan->group_capacity, plan->group_count + 1,
		     sizeof(struct pms_group *)) < 0)
		return -ENOMEM;
	*part = (struct pms_part){ .event = event,
				   .next = event->parts,
				   .encoding = stored->encoding,
				   .missing = stored->missing,
				   .group = group };
	ret = *stored->pmu ? find_pmu(plan->host, stored->pmu, &part->pmu) : 0;
	if (*last) {
		(*last)->next_in_group = part;
	} else {
		*group = (struct pms_group){ .index = plan->group_count,
					     .leader = part,
					     .strict = stored->strict,
					     .share = stored->share,
					     .pass = stored->pass };
		plan->group[plan->group_count++] = group;
	}
	if (!group->pmu && !pms_part_is_software(part))
		group->pmu = part->pmu;
	group->size++;
	if (plan->passes < stored->pass)
		plan->passes = stored->pass;
	event->kind = PMS_EVENT_PERF;
	event->info.clock = stored->clock;
	*last = event->parts = part;
	return ret;
}

static int fill_plan(const struct pms_store *store, pmustat_plan *plan)
{
	const struct pms_stored_part *stored = pms_store_at(store, store->header->events);
	struct pms_event *event = pms_arena_alloc(&plan->arena, store->columns + 1, sizeof(*event));
	struct pms_part *last = NULL;
	int ret = 0;

	if (!event || pms_grow(&plan->events.event, &plan->events.capacity, store->columns + 1,
			       sizeof(struct pms_event *)) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < store->columns; i++) {
		event[i] = (struct pms_event){ .info = { .name = "a region's event", .unit = "" },
					       .column = i,
					       .kind = PMS_EVENT_DURATION };
		plan->events.event[plan->events.count++] = &event[i];
	}
	plan->passes = 1;
	for (; !ret && stored->column < store->columns && stored->group; stored++) {
		if (last && stored->group != stored[-1].group)
			last = NULL;
		if (stored->filter)
			event[stored->column].filter = pms_store_at(store, stored->filter);
		ret = add_part(plan, stored, &last);
	}
	return ret;
}

int pms_store_get_events(const struct pms_store *store, pmustat_plan **result, pmustat_error *error)
{
	pmustat_plan *plan;
	int ret = pms_lone_plan_new(NULL, &plan, error);

	if (ret < 0)
		return ret;
	ret = fill_plan(store, plan);
	if (ret < 0) {
		pms_lone_plan_free(plan);
		return pms_fail_system(error, ret, "cannot set up the regions' events");
	}
	*result = plan;
	return 0;
}
