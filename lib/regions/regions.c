// SPDX-License-Identifier: MIT
/* A program's own regions: a recorder with a private store, and a view of it. */
#include "regions/regions.h"

#include <stdlib.h>

#include "base/clock.h"
#include "meter/meter.h"
#include "regions/recorder.h"
#include "sources/regions/view.h"

/* This many threads keep their own shares after they have exited. */
#define KEPT_THREADS 256

struct pmustat_regions {
	pmustat_plan *plan;
	bool owns_plan;
	pmustat_value *blank; /* by column: why it is refused, or else its note */

	/* The lock protects these. */
	struct pms_view view;
	uint64_t opened_ns, reset_ns;

	struct pms_recorder recorder;
};

/* Open the plan once, to learn which events are refused and why. */
static int choose_columns(pmustat_regions *regions, pmustat_error *error)
{
	const struct pms_events *events = &regions->plan->events;
	struct pms_view *view = &regions->view;
	pmustat_meter *meter;
	int ret = pmustat_plan_finish(regions->plan, error);

	for (size_t i = 0; !ret && i < events->count; i++)
		if (pms_is_resctrl_kind(events->event[i]->kind) || events->event[i]->info.machine)
			ret = pms_fail(error, -EINVAL,
				       "%s cannot be counted for a region of one thread's code",
				       events->event[i]->info.name);
	if (ret < 0)
		return ret;
	regions->blank = pms_arena_alloc(&view->arena, events->count, sizeof(*regions->blank));
	view->column_of = pms_arena_alloc(&view->arena, events->count, sizeof(*view->column_of));
	if (!regions->blank || !view->column_of)
		return pms_no_memory(error);
	ret = pmustat_meter_open(regions->plan, NULL, &meter, error);
	if (ret < 0)
		return ret;
	for (size_t i = 0, columns = 0; i < events->count; i++) {
		const struct pms_verdict *verdict = &meter->scope.verdict[i];
		const char *never = pms_why_no_region(events->event[i]);

		if (verdict->status)
			pms_value_none(&regions->blank[i], verdict->status, verdict->reason);
		else
			pms_value_none(&regions->blank[i],
				       never ? PMUSTAT_UNSUPPORTED : PMUSTAT_EXACT,
				       never ?: events->event[i]->reason);
		view->column_of[i] = regions->blank[i].status ? PMS_NO_COLUMN : columns++;
	}
	pmustat_close(meter);
	return 0;
}

int pmustat_regions_new(pmustat_plan *plan, pmustat_regions **result, pmustat_error *error)
{
	pmustat_regions *regions = calloc(1, sizeof(*regions));
	struct pms_store *store;
	int ret;

	if (!regions)
		return pms_no_memory(error);
	store = &regions->recorder.store;
	regions->plan = plan;
	regions->view = (struct pms_view){ .store = store, .plan = plan };
	regions->opened_ns = regions->reset_ns = pms_now_ns();
	ret = choose_columns(regions, error) ?: pms_store_create(store, KEPT_THREADS, NULL, error);
	ret = ret ?: pms_store_put_events(store, plan, regions->view.column_of, error);
	if (!ret && (ret = pms_recorder_start(&regions->recorder)) < 0)
		ret = pms_fail_system(error, ret, "cannot set up regions");
	/* pmustat_region_begin() could not explain a failure. */
	ret = ret ?: pms_recorder_prepare(&regions->recorder, error);
	if (ret < 0)
		pmustat_regions_close(regions);
	else
		*result = regions;
	return ret;
}

int pmustat_regions_open(const char *events, pmustat_regions **result, pmustat_error *error)
{
	pmustat_plan *plan;
	int ret = pms_lone_plan_new(events, &plan, error);

	if (ret < 0)
		return ret;
	ret = pmustat_regions_new(plan, result, error);
	if (ret < 0)
		pms_lone_plan_free(plan);
	else
		(*result)->owns_plan = true;
	return ret;
}

int pmustat_region_begin(pmustat_regions *regions, const char *name)
{
	return regions ? pms_recorder_begin(&regions->recorder, name) : 0;
}

int pmustat_region_end(pmustat_regions *regions, const char *name)
{
	int ret = regions ? pms_recorder_end(&regions->recorder, name) : 0;

	if (ret != -ENOENT)
		return ret;
	if (pms_recorder_overflowed(&regions->recorder))
		pms_store_lose(&regions->recorder.store, PMS_LOST_NESTING);
	return -EINVAL;
}

static void set_values(const pmustat_regions *regions, const struct pms_region *region,
		       const uint64_t *words, pmustat_value *values)
{
	pms_view_values(&regions->view, region, words, values);
	for (size_t i = 0; i < regions->plan->events.count; i++)
		if (regions->blank[i].status)
			values[i] = regions->blank[i];
		else
			pms_value_degrade(&values[i], PMUSTAT_EXACT, regions->blank[i].reason);
}

int pms_regions_snapshot(pmustat_regions *regions, bool reset, pmustat_snapshot **result)
{
	struct pmustat_row place = pms_anywhere;
	struct pms_scope scope = { .plan = regions->plan, .place = &place, .place_count = 1 };
	pmustat_snapshot *snapshot = NULL;
	struct pms_view_row *row = NULL;
	uint64_t now_ns = pms_now_ns();

	if (!pms_view_update(&regions->view, PMS_CALLS_GO_ON) &&
	    !pms_view_list(&regions->view, &scope, false, 2, &row))
		snapshot = pms_snapshot_of_scope(&scope);
	for (size_t i = 0; snapshot && i < scope.subject_count; i++) {
		snapshot->row[i].has_calls = scope.subject[i].has_calls;
		snapshot->row[i].calls = scope.subject[i].calls;
		if (row[i].words)
			set_values(regions, row[i].region, row[i].words,
				   pms_grid_at(&snapshot->grid, i, 0));
	}
	free(row);
	free(scope.subject);
	if (!snapshot)
		return -ENOMEM;
	snapshot->time_ns = now_ns - regions->opened_ns;
	snapshot->elapsed_ns = now_ns - regions->reset_ns;
	if (reset) {
		pms_view_mark(&regions->view);
		regions->reset_ns = now_ns;
	}
	*result = snapshot;
	return 0;
}

int pmustat_regions_snapshot(pmustat_regions *regions, bool reset, pmustat_snapshot **result)
{
	int ret;

	if (!regions)
		return -EINVAL;
	pms_regions_lock();
	ret = pms_regions_snapshot(regions, reset, result);
	pms_regions_unlock();
	return ret;
}

int pmustat_regions_reset(pmustat_regions *regions)
{
	pmustat_snapshot *snapshot = NULL;
	int ret = regions ? pmustat_regions_snapshot(regions, true, &snapshot) : 0;

	pmustat_snapshot_free(snapshot);
	return ret;
}

struct list {
	const pmustat_regions *regions;
	struct pmustat_region *entry; /* NULL while they are only counted */
	pmustat_value *values;
	size_t count;
};

static void add_entry(struct list *list, const struct pms_region *region, int tid,
		      const uint64_t *words)
{
	if (!pms_view_was_used(&list->regions->view, words))
		return;
	if (list->entry) {
		list->entry[list->count] =
			(struct pmustat_region){ region->name, region->path, region->depth,
						 tid,	       words[0],     list->values };
		set_values(list->regions, region, words, list->values);
		list->values += list->regions->plan->events.count;
	}
	list->count++;
}

static void add_entries(struct list *list)
{
	list->count = 0;
	for (const struct pms_region *region = &list->regions->view.root;
	     (region = pms_region_next(region));) {
		add_entry(list, region, 0, region->words);
		for (const struct pms_share *share = region->shares; share; share = share->next)
			add_entry(list, region, (int)(uint32_t)share->owner, share->words);
		add_entry(list, region, PMUSTAT_REGION_EXITED, region->exited.words);
	}
}

int pms_regions_list(pmustat_regions *regions, struct pmustat_region **result, size_t *count)
{
	size_t size = sizeof(**result) + regions->plan->events.count * sizeof(pmustat_value);
	struct list list = { .regions = regions };

	pms_regions_lock();
	if (!pms_view_update(&regions->view, PMS_CALLS_GO_ON)) {
		add_entries(&list);
		list.entry = calloc(list.count + 1, size);
	}
	if (list.entry) {
		list.values = (pmustat_value *)(list.entry + list.count);
		add_entries(&list);
	}
	pms_regions_unlock();
	*result = list.entry;
	*count = list.count;
	return list.entry ? 0 : -ENOMEM;
}

int pmustat_regions_visit(pmustat_regions *regions, pmustat_region_visitor *visit, void *context)
{
	struct pmustat_region *entry = NULL;
	size_t count = 0;
	int ret = regions ? pms_regions_list(regions, &entry, &count) : 0;

	for (size_t i = 0; !ret && i < count; i++)
		ret = visit(context, &entry[i]);
	free(entry);
	return ret;
}

const pmustat_plan *pmustat_regions_plan(const pmustat_regions *regions)
{
	return regions ? regions->plan : NULL;
}

void pmustat_regions_close(pmustat_regions *regions)
{
	if (!regions)
		return;
	pms_recorder_close(&regions->recorder);
	pms_view_free(&regions->view);
	if (regions->owns_plan)
		pms_lone_plan_free(regions->plan);
	free(regions);
}
