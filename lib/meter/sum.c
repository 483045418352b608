// SPDX-License-Identifier: MIT
/* Adding up a snapshot's rows, and adding up snapshots. */
#include <pmustat/core.h>

#include "base/error.h"
#include "meter/pauses.h"
#include "meter/rests.h"

static const pmustat_value *longest(const struct pms_grid *grid, size_t column)
{
	const pmustat_value *found = pms_grid_at(grid, 0, column);

	for (size_t row = 1; row < grid->rows; row++)
		if (pms_grid_at(grid, row, column)->count > found->count)
			found = pms_grid_at(grid, row, column);
	return found;
}

/* Whether every row has the same value. A region's duration is the time inside it. */
static bool is_shared_duration(const struct pms_event *event, enum pmustat_row_kind kind)
{
	return event->kind == PMS_EVENT_DURATION && kind != PMUSTAT_ROW_REGION;
}

void pms_snapshot_even_durations(pmustat_snapshot *snapshot)
{
	const struct pms_grid *grid = &snapshot->grid;

	for (size_t column = 0; grid->rows && column < grid->columns; column++) {
		uint64_t whole_ns = snapshot->elapsed_ns;

		if (!is_shared_duration(snapshot->plan->events.event[column], snapshot->row->kind))
			continue;
		if (snapshot->pauses[column] || snapshot->of_passes)
			whole_ns = longest(grid, column)->count;
		for (size_t row = 0; row < grid->rows; row++) {
			pmustat_value *value = pms_grid_at(grid, row, column);

			if (value->absent && snapshot->of_passes && whole_ns)
				pms_value_set(value, 0, 0, 0);
			if (pms_value_has_number(value))
				value->count = value->raw = value->enabled_ns = value->running_ns =
					whole_ns;
		}
	}
}

/* A function's count includes those of the other rows that it calls. */
static bool gives_its_self(const struct pms_event *event, enum pmustat_row_kind kind,
			   bool has_calls)
{
	return kind == PMUSTAT_ROW_FUNCTION && has_calls && event->kind == PMS_EVENT_PERF;
}

void pms_merge_row(pmustat_value *sum, const pmustat_value *value, const struct pms_event *event,
		   enum pmustat_row_kind kind, bool has_calls)
{
	pmustat_value part = *value;

	if (!sum->absent && is_shared_duration(event, kind))
		return;
	if (!sum->absent && pms_is_wait_kind(event->kind)) {
		if (sum->status != PMUSTAT_UNSUPPORTED)
			pms_value_none(sum, PMUSTAT_UNSUPPORTED,
				       "the waits of cgroups do not add up");
		return;
	}
	if (part.count && gives_its_self(event, kind, has_calls)) {
		part.raw = pmustat_count_muldiv(part.raw, part.self, part.count);
		part.count = part.self;
	}
	pms_value_merge(sum, &part);
}

void pms_snapshot_merge(pmustat_snapshot *sum, size_t index, const pmustat_snapshot *snapshot,
			size_t row, size_t column)
{
	const struct pms_event *event = snapshot->plan->events.event[column];
	const struct pmustat_row *from = &snapshot->row[row];
	pmustat_value *value = pms_grid_at(&sum->grid, index, column);
	struct pmustat_rest rest;

	pms_merge_row(value, pms_grid_at(&snapshot->grid, row, column), event, from->kind,
		      from->has_calls);
	if (!snapshot->rest)
		return;
	rest = *pms_rest_at(snapshot, row, column);
	if (gives_its_self(event, from->kind, from->has_calls))
		rest.count = rest.raw = rest.self;
	pmustat_rest_merge(value, pms_rest_at(sum, index, column), &rest);
}

int pmustat_snapshot_sum(const pmustat_snapshot *snapshot, pmustat_snapshot **result,
			 pmustat_error *error)
{
	pmustat_snapshot *sum = pms_snapshot_new(snapshot->plan, 1, 0);

	if (!sum || (snapshot->rest && pms_rests_new(sum) < 0)) {
		pmustat_snapshot_free(sum);
		return pms_no_memory(error);
	}
	*sum->row = pms_anywhere;
	sum->row->parent = PMUSTAT_NO_ROW;
	pms_snapshot_time_like(sum, snapshot);
	for (size_t row = 0; row < snapshot->grid.rows; row++)
		pms_add_processes(sum, 0, snapshot, row);
	for (size_t column = 0; column < sum->grid.columns; column++)
		for (size_t row = 0; row < snapshot->grid.rows; row++)
			if (snapshot->row[row].parent == PMUSTAT_NO_ROW)
				pms_snapshot_merge(sum, 0, snapshot, row, column);
	pms_pauses_add(sum, snapshot);
	pms_pauses_note(&sum->grid, sum->pauses);
	*result = sum;
	return 0;
}

static int add_interval(pmustat_snapshot *total, const pmustat_snapshot *interval, size_t *match)
{
	int ret = pms_snapshot_match_counts(total, interval, pms_compare_rows, match);

	for (size_t row = 0; !ret && row < total->grid.rows; row++) {
		if (match[row] == PMUSTAT_NO_ROW) {
			pms_snapshot_expire_levels(total, row);
			continue;
		}
		total->row[row].calls += interval->row[match[row]].calls;
		total->row[row].removed = interval->row[match[row]].removed;
		for (size_t column = 0; column < total->grid.columns; column++)
			pms_value_accumulate(pms_grid_at(&total->grid, row, column),
					     pms_grid_at(&interval->grid, match[row], column),
					     total->plan->events.event[column]->info.level);
	}
	pms_pauses_add(total, interval);
	total->time_ns = interval->time_ns;
	total->pass = interval->pass;
	total->elapsed_ns += interval->elapsed_ns;
	return ret;
}

int pmustat_snapshot_add(pmustat_snapshot *earlier, pmustat_snapshot *later,
			 pmustat_snapshot **result, pmustat_error *error)
{
	pmustat_snapshot *total;
	size_t *match;
	int ret;

	if (earlier->plan != later->plan)
		return pms_fail(error, -EINVAL, "a total needs snapshots of one plan");
	if (earlier->is_total || later->is_total)
		return pms_fail(error, -EINVAL,
				"the snapshots of a cumulative meter are totals already");
	/* Rows are described as in the first snapshot that has them, and an exec renames a task. */
	if (later->grid.rows && (later->row->kind == PMUSTAT_ROW_THREAD ||
				 pmustat_row_kind_about(later->row->kind)->shares))
		total = pms_snapshot_union((pmustat_snapshot *const[]){ later, earlier }, 2,
					   pms_compare_rows);
	else
		total = pms_snapshot_union((pmustat_snapshot *const[]){ earlier, later }, 2,
					   pms_compare_rows);
	if (!total)
		return pms_no_memory(error);
	total->elapsed_ns = 0;
	total->is_interval = false;
	for (size_t row = 0; row < total->grid.rows; row++)
		total->row[row].calls = 0;
	match = calloc(total->grid.rows + 1, sizeof(*match));
	ret = !match ? -ENOMEM : add_interval(total, earlier, match) ?: add_interval(total, later, match);
	free(match);
	if (ret < 0) {
		pmustat_snapshot_free(total);
		return pms_no_memory(error);
	}
	pms_pauses_note(&total->grid, total->pauses);
	pms_snapshot_even_durations(total);
	pms_snapshot_find_self(total);
	*result = total;
	return 0;
}
