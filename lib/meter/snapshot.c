// SPDX-License-Identifier: MIT
/* A snapshot's storage. */
#include "meter/snapshot.h"

#include <stdlib.h>
#include <string.h>

pmustat_snapshot *pms_snapshot_new(const pmustat_plan *plan, size_t rows, size_t text_size)
{
	size_t columns = plan->events.count, size;
	pmustat_snapshot *snapshot;
	pmustat_value absent;

	if (__builtin_mul_overflow(rows, columns * sizeof(absent) + sizeof(*snapshot->row),
				   &size) ||
	    __builtin_add_overflow(size, sizeof(*snapshot) + text_size, &size))
		return NULL;
	snapshot = malloc(size);
	if (!snapshot)
		return NULL;
	*snapshot = (pmustat_snapshot){
		.plan = plan,
		.grid = { .value = (pmustat_value *)(snapshot + 1),
			  .rows = rows,
			  .columns = columns },
	};
	snapshot->row = (struct pmustat_row *)(snapshot->grid.value + rows * columns);
	snapshot->text = (char *)(snapshot->row + rows);
	pms_value_clear(&absent);
	for (size_t i = 0; i < rows * columns; i++)
		snapshot->grid.value[i] = absent;
	return snapshot;
}

const char *pms_snapshot_keep(pmustat_snapshot *snapshot, const char *text, size_t length)
{
	char *copy = memcpy(snapshot->text, text, length);

	copy[length] = '\0';
	snapshot->text += length + 1;
	return copy;
}

size_t pmustat_snapshot_row_count(const pmustat_snapshot *snapshot)
{
	return snapshot->grid.rows;
}

const struct pmustat_row *pmustat_snapshot_row(const pmustat_snapshot *snapshot, size_t row)
{
	return row < snapshot->grid.rows ? &snapshot->row[row] : NULL;
}

const pmustat_value *pmustat_snapshot_values(const pmustat_snapshot *snapshot, size_t row)
{
	return row < snapshot->grid.rows ? pms_grid_at(&snapshot->grid, row, 0) : NULL;
}

const pmustat_plan *pmustat_snapshot_plan(const pmustat_snapshot *snapshot)
{
	return snapshot->plan;
}

uint64_t pmustat_snapshot_time_ns(const pmustat_snapshot *snapshot)
{
	return snapshot->time_ns;
}

uint64_t pmustat_snapshot_elapsed_ns(const pmustat_snapshot *snapshot)
{
	return snapshot->elapsed_ns;
}

double pmustat_snapshot_spread(const pmustat_snapshot *snapshot, size_t row, size_t column)
{
	if (!snapshot->spread || row >= snapshot->grid.rows || column >= snapshot->grid.columns)
		return -1;
	return snapshot->spread[row * snapshot->grid.columns + column];
}

void pmustat_snapshot_free(pmustat_snapshot *snapshot)
{
	if (snapshot)
		free(snapshot->spread);
	free(snapshot);
}
