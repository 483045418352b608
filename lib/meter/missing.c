// SPDX-License-Identifier: MIT
/* What a snapshot says of a row that another snapshot has. */
#include <string.h>

#include "base/text.h"
#include "meter/snapshot.h"

static bool is_combined(const char *label)
{
	return label && pms_starts_with(label, "*/");
}

size_t pmustat_snapshot_find(const pmustat_snapshot *snapshot, const char *label, size_t from)
{
	size_t count = snapshot->grid.rows, only = PMUSTAT_NO_ROW;

	for (size_t i = 0; i < count; i++) {
		size_t at = (from % count + i) % count;
		const struct pmustat_row *row = &snapshot->row[at];

		if (row->label && !strcmp(row->label, label))
			return at;
		if (row->kind == PMUSTAT_ROW_REGION && is_combined(label) &&
		    !strcmp(row->name, label + 2))
			only = at;
	}
	return only;
}

int pms_snapshot_match_counts(const pmustat_snapshot *all, const pmustat_snapshot *run,
			      pms_comparison *compare, size_t *match)
{
	int ret = pms_snapshot_match(all, run, compare, match);

	for (size_t row = 0; !ret && row < all->grid.rows; row++)
		if (match[row] == PMUSTAT_NO_ROW && is_combined(all->row[row].label))
			match[row] = pmustat_snapshot_find(run, all->row[row].label, 0);
	return ret;
}

/* The elapsed time and constants are the same in every row. */
static bool is_of_its_row(const pmustat_snapshot *snapshot, size_t column)
{
	const struct pms_event *event =
		column < snapshot->grid.columns ? snapshot->plan->events.event[column] : NULL;

	return !event || (event->kind != PMS_EVENT_DURATION && event->kind != PMS_EVENT_CONSTANT);
}

/* Whatever else can hide a row marks every row of that run. */
void pmustat_snapshot_missing(const pmustat_snapshot *snapshot, size_t column, pmustat_value *value)
{
	const pmustat_value *best = NULL;

	for (size_t row = 0; row < snapshot->grid.rows && column < snapshot->grid.columns; row++) {
		const pmustat_value *each = pms_grid_at(&snapshot->grid, row, column);

		if (each->reason && pms_starts_with(each->reason, PMS_REGIONS_TOO_DEEP)) {
			pms_value_none(value, PMUSTAT_PARTIAL, each->reason);
			return;
		}
		if (!each->absent && (!best || pmustat_status_is_worse(best->status, each->status)))
			best = each;
	}
	if (best && snapshot->row->kind == PMUSTAT_ROW_FUNCTION && snapshot->row->has_calls)
		pms_value_none(value, PMUSTAT_NOT_COUNTED,
			       "no function of that name was found; it may have been inlined");
	else if (!best && (snapshot->grid.rows || snapshot->plan->passes > 1))
		pms_value_clear(value);
	else if (!best || best->status == PMUSTAT_EXACT || best->status == PMUSTAT_SCALED)
		pms_value_set(value, 0, 0, 0);
	else
		pms_value_none(value,
			       best->status == PMUSTAT_NOT_COUNTED ? PMUSTAT_PARTIAL : best->status,
			       best->reason);
	if (snapshot->lacks_rows && !value->absent && value->status == PMUSTAT_EXACT &&
	    is_of_its_row(snapshot, column))
		pms_value_none(value, PMUSTAT_PARTIAL,
			       "in some run it may have been among the cgroups that had no row");
}
