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

size_t pms_row_text_size(const struct pmustat_row *row)
{
	return (row->thread ? strlen(row->thread) + 1 : 0) +
	       (row->cgroup ? strlen(row->cgroup) + 1 : 0);
}

void pms_snapshot_set_row(pmustat_snapshot *snapshot, size_t index, const struct pmustat_row *row)
{
	struct pmustat_row *copy = &snapshot->row[index];

	*copy = *row;
	if (row->thread)
		copy->thread = pms_snapshot_keep(snapshot, row->thread, strlen(row->thread));
	if (row->cgroup)
		copy->cgroup = pms_snapshot_keep(snapshot, row->cgroup, strlen(row->cgroup));
}

pmustat_snapshot *pms_snapshot_like(const pmustat_snapshot *model)
{
	pmustat_snapshot *snapshot;
	size_t text_size = 0;

	for (const struct pmustat_row *row = model->row; row < model->row + model->grid.rows; row++)
		text_size += pms_row_text_size(row);
	snapshot = pms_snapshot_new(model->plan, model->grid.rows, text_size);
	if (!snapshot)
		return NULL;
	for (size_t i = 0; i < model->grid.rows; i++)
		pms_snapshot_set_row(snapshot, i, &model->row[i]);
	snapshot->time_ns = model->time_ns;
	snapshot->elapsed_ns = model->elapsed_ns;
	return snapshot;
}

int pms_compare_places(const struct pmustat_row *a, const struct pmustat_row *b)
{
	const int place_a[] = { a->tid, a->cpu, a->core, a->cache, a->die, a->socket, a->node };
	const int place_b[] = { b->tid, b->cpu, b->core, b->cache, b->die, b->socket, b->node };

	return memcmp(place_a, place_b, sizeof(place_a));
}

/* Parents come first, so each has its count in self before its children take theirs out. */
void pms_snapshot_find_self(pmustat_snapshot *snapshot)
{
	const struct pms_grid *grid = &snapshot->grid;

	for (size_t row = 0; row < grid->rows; row++) {
		for (size_t column = 0; column < grid->columns; column++) {
			pmustat_value *value = pms_grid_at(grid, row, column), *above = NULL;
			size_t parent = snapshot->row[row].parent;

			value->self = pmustat_status_has_number(value->status) ? value->count : 0;
			if (!value->self ||
			    snapshot->plan->events.event[column]->kind == PMS_EVENT_DURATION)
				continue;
			/* A parent with no number passes its children on to its own parent. */
			for (; parent != PMUSTAT_NO_ROW; parent = snapshot->row[parent].parent) {
				above = pms_grid_at(grid, parent, column);
				if (pmustat_status_has_number(above->status))
					break;
			}
			if (above)
				above->self -=
					value->self < above->self ? value->self : above->self;
		}
	}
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

double pmustat_snapshot_elapsed_spread(const pmustat_snapshot *snapshot)
{
	return snapshot->spread ? snapshot->elapsed_spread : -1;
}

void pmustat_snapshot_free(pmustat_snapshot *snapshot)
{
	if (snapshot)
		free(snapshot->spread);
	free(snapshot);
}
