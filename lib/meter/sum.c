// SPDX-License-Identifier: MIT
/* A snapshot's rows added up into one. */
#include "base/error.h"
#include "meter/snapshot.h"

int pmustat_snapshot_sum(const pmustat_snapshot *snapshot, pmustat_snapshot **result,
			 pmustat_error *error)
{
	pmustat_snapshot *sum = pms_snapshot_new(snapshot->plan, 1, 0);

	if (!sum)
		return pms_no_memory(error);
	*sum->row = pms_anywhere;
	sum->row->parent = PMUSTAT_NO_ROW;
	sum->time_ns = snapshot->time_ns;
	sum->elapsed_ns = snapshot->elapsed_ns;
	for (size_t row = 0; row < snapshot->grid.rows; row++)
		sum->row->processes += snapshot->row[row].processes;
	for (size_t column = 0; column < sum->grid.columns; column++) {
		/* Every row has the same duration. */
		bool once = snapshot->plan->events.event[column]->kind == PMS_EVENT_DURATION;

		for (size_t row = 0; row < snapshot->grid.rows && !(once && row); row++)
			if (snapshot->row[row].parent == PMUSTAT_NO_ROW)
				pms_value_merge(&sum->grid.value[column],
						pms_grid_at(&snapshot->grid, row, column));
	}
	*result = sum;
	return 0;
}
