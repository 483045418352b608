// SPDX-License-Identifier: MIT
/* What was counted between two cumulative snapshots. */
#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "meter/pauses.h"

static int compare_rows(const void *a, const void *b)
{
	return pmustat_row_compare(*(const struct pmustat_row *const *)a,
				   *(const struct pmustat_row *const *)b);
}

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
	size_t count = earlier->grid.rows;
	const struct pmustat_row **sorted;
	pmustat_snapshot *result;

	if (later->plan != earlier->plan || later->time_ns < earlier->time_ns)
		return pms_fail(error, -EINVAL, "the snapshots are not of one meter, later first");
	sorted = calloc(count + 1, sizeof(*sorted));
	result = pms_snapshot_like(later);
	if (!sorted || !result) {
		free(sorted);
		pmustat_snapshot_free(result);
		return pms_no_memory(error);
	}
	for (size_t row = 0; row < count; row++)
		sorted[row] = &earlier->row[row];
	qsort(sorted, count, sizeof(*sorted), compare_rows);

	for (size_t row = 0; row < later->grid.rows; row++) {
		const struct pmustat_row *key = &later->row[row];
		const struct pmustat_row **match =
			bsearch(&key, sorted, count, sizeof(*sorted), compare_rows);

		fill_row(result, later, row,
			 match ? pmustat_snapshot_values(earlier, *match - earlier->row) : NULL,
			 earlier->time_ns);
		result->row[row].calls -= match ? (*match)->calls : 0;
	}
	free(sorted);
	for (size_t column = 0; column < result->grid.columns; column++)
		result->pauses[column] = later->pauses[column] - earlier->pauses[column];
	pms_pauses_note(&result->grid, result->pauses);
	pms_snapshot_find_self(result);
	result->elapsed_ns = later->elapsed_ns > earlier->elapsed_ns
				     ? later->elapsed_ns - earlier->elapsed_ns
				     : 0;
	*difference = result;
	return 0;
}
