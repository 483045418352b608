// SPDX-License-Identifier: MIT
/* What was counted between two cumulative snapshots. */
#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "meter/pauses.h"

static void fill_row(pmustat_snapshot *result, const pmustat_snapshot *later, size_t row,
		     const pmustat_value *before, uint64_t since_ns)
{
	for (size_t column = 0; column < result->grid.columns; column++) {
		pmustat_value *value = pms_grid_at(&result->grid, row, column);

		*value = *pms_grid_at(&later->grid, row, column);
		if (pms_value_has_number(value))
			pms_value_restate(
				value, pmustat_snapshot_status_since(later, row, column, since_ns));
		if (before && !pmustat_plan_event(later->plan, column)->level)
			pms_value_subtract(value, &before[column]);
	}
}

int pmustat_snapshot_difference(const pmustat_snapshot *later, const pmustat_snapshot *earlier,
				pmustat_snapshot **difference, pmustat_error *error)
{
	pmustat_snapshot *result;
	size_t *match;

	if (later->plan != earlier->plan || later->time_ns < earlier->time_ns)
		return pms_fail(error, -EINVAL, "the snapshots are not of one meter, later first");
	if (later->is_interval || earlier->is_interval)
		return pms_fail(error, -EINVAL,
				"a difference needs snapshots of a cumulative meter");
	if (later->starts != earlier->starts)
		return pms_fail(error, -EINVAL,
				"the meter was started again between the snapshots");
	match = calloc(later->grid.rows + 1, sizeof(*match));
	result = pms_snapshot_like(later);
	if (!match || !result ||
	    pms_snapshot_match_counts(later, earlier, pms_compare_rows, match) < 0) {
		free(match);
		pmustat_snapshot_free(result);
		return pms_no_memory(error);
	}
	for (size_t row = 0; row < later->grid.rows; row++) {
		const struct pmustat_row *before = pmustat_snapshot_row(earlier, match[row]);

		fill_row(result, later, row, pmustat_snapshot_values(earlier, match[row]),
			 earlier->time_ns);
		result->row[row].calls -= before ? before->calls : 0;
	}
	free(match);
	result->is_total = false;
	for (size_t column = 0; column < result->grid.columns; column++)
		result->pauses[column] = later->pauses[column] - earlier->pauses[column];
	pms_pauses_note(&result->grid, result->pauses);
	result->elapsed_ns = later->elapsed_ns > earlier->elapsed_ns
				     ? later->elapsed_ns - earlier->elapsed_ns
				     : 0;
	pms_snapshot_even_durations(result);
	pms_snapshot_find_self(result);
	*difference = result;
	return 0;
}
