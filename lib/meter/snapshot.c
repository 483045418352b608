// SPDX-License-Identifier: MIT
/* A snapshot's storage. */
#include "meter/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "meter/rests.h"

pmustat_snapshot *pms_snapshot_new(const pmustat_plan *plan, size_t rows, size_t text_size)
{
	size_t columns = plan->events.count, pauses_size = columns * sizeof(uint64_t), size;
	pmustat_snapshot *snapshot;
	pmustat_value absent;

	if (__builtin_mul_overflow(rows, columns * sizeof(absent) + sizeof(*snapshot->row),
				   &size) ||
	    __builtin_add_overflow(size, sizeof(*snapshot) + pauses_size + text_size, &size))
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
	snapshot->pauses = memset(snapshot->row + rows, 0, pauses_size);
	snapshot->text = (char *)(snapshot->pauses + columns);
	pms_value_clear(&absent);
	for (size_t i = 0; i < rows * columns; i++)
		snapshot->grid.value[i] = absent;
	return snapshot;
}

static const char *keep_text(pmustat_snapshot *snapshot, const char *text, size_t length)
{
	char *copy = memcpy(snapshot->text, text, length);

	copy[length] = '\0';
	snapshot->text += length + 1;
	return copy;
}

pmustat_snapshot *pms_snapshot_of_scope(const struct pms_scope *scope)
{
	size_t places = scope->place_count, text_size = 0;
	pmustat_snapshot *snapshot;

	for (size_t i = 0; i < scope->subject_count; i++) {
		text_size += scope->subject[i].label_length + 1;
		/* After an interval's sleep, none is in a cache. */
		__builtin_prefetch(scope->subject[i].label);
	}
	snapshot = pms_snapshot_new(scope->plan, scope->subject_count * places, text_size);
	for (size_t i = 0; snapshot && i < scope->subject_count; i++) {
		const struct pms_subject *subject = &scope->subject[i];
		const char *label =
			subject->label ? keep_text(snapshot, subject->label, subject->label_length)
				       : NULL;
		size_t parent = subject->parent;

		for (size_t place = 0; place < places; place++) {
			struct pmustat_row *row = &snapshot->row[i * places + place];

			*row = scope->place[place];
			row->kind = scope->row_kind;
			row->key = subject->key;
			row->parent = parent == PMUSTAT_NO_ROW ? parent : parent * places + place;
			row->depth = subject->depth;
			row->removed = subject->removed;
			row->unattributed = subject->unattributed;
			row->processes = subject->processes;
			if (row->kind == PMUSTAT_ROW_PROCESS) {
				row->pid = subject->pid;
				row->ppid = subject->ppid;
			}
			pms_row_set_label(row, label, subject->name_offset);
		}
	}
	return snapshot;
}

size_t pms_row_text_size(const struct pmustat_row *row)
{
	return row->label ? strlen(row->label) + 1 : 0;
}

void pms_snapshot_set_row(pmustat_snapshot *snapshot, size_t index, const struct pmustat_row *row)
{
	snapshot->row[index] = *row;
	if (row->label)
		pms_row_set_label(&snapshot->row[index],
				  keep_text(snapshot, row->label, strlen(row->label)),
				  row->name - row->label);
}

void pms_snapshot_time_like(pmustat_snapshot *snapshot, const pmustat_snapshot *model)
{
	snapshot->time_ns = model->time_ns;
	snapshot->elapsed_ns = model->elapsed_ns;
	snapshot->pass = model->pass;
	snapshot->of_passes = model->of_passes;
	snapshot->lacks_rows = model->lacks_rows;
	snapshot->is_interval = model->is_interval;
	snapshot->is_total = model->is_total;
	snapshot->starts = model->starts;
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
	pms_snapshot_time_like(snapshot, model);
	return snapshot;
}

void pms_snapshot_expire_levels(pmustat_snapshot *snapshot, size_t row)
{
	for (size_t column = 0; column < snapshot->grid.columns; column++) {
		const struct pms_event *event = snapshot->plan->events.event[column];
		pmustat_value *value = pms_grid_at(&snapshot->grid, row, column);

		if (event->info.level && event->kind != PMS_EVENT_CONSTANT &&
		    pms_value_has_number(value))
			pms_value_none(
				value, PMUSTAT_NOT_COUNTED,
				"it is a level, and its row had gone before the last reading");
	}
}

/* Take a row's count out of the self of @parent. */
static void take_out(pmustat_snapshot *snapshot, size_t parent, size_t row, size_t column)
{
	uint64_t count = pms_grid_at(&snapshot->grid, row, column)->count;
	uint64_t *self = &pms_grid_at(&snapshot->grid, parent, column)->self;
	uint64_t taken = count < *self ? count : *self;
	struct pmustat_rest *rest = pms_rest_at(snapshot, parent, column);

	*self -= taken;
	if (!rest)
		return;
	rest->self -= (double)(count - taken) + pms_rest_at(snapshot, row, column)->count;
	pms_round(self, &rest->self);
}

/* Parents come first, so each has its count in self before its children take theirs out. */
void pms_snapshot_find_self(pmustat_snapshot *snapshot)
{
	const struct pms_grid *grid = &snapshot->grid;

	if (!grid->rows || !pmustat_row_kind_about(snapshot->row->kind)->tree)
		return;
	for (size_t row = 0; row < grid->rows; row++) {
		for (size_t column = 0; column < grid->columns; column++) {
			pmustat_value *value = pms_grid_at(grid, row, column);
			struct pmustat_rest *rest = pms_rest_at(snapshot, row, column);
			size_t parent = snapshot->row[row].parent;

			value->self = pmustat_status_has_number(value->status) ? value->count : 0;
			if (rest)
				rest->self = value->self ? rest->count : 0;
			if (!value->self ||
			    !pms_kind_has_self(snapshot->plan->events.event[column]->kind))
				continue;
			/* A parent with no number passes its children on to its own parent. */
			while (parent != PMUSTAT_NO_ROW &&
			       !pmustat_status_has_number(
				       pms_grid_at(grid, parent, column)->status))
				parent = snapshot->row[parent].parent;
			if (parent != PMUSTAT_NO_ROW)
				take_out(snapshot, parent, row, column);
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

bool pmustat_snapshot_of_passes(const pmustat_snapshot *snapshot)
{
	return snapshot->of_passes;
}

void pmustat_snapshot_free(pmustat_snapshot *snapshot)
{
	if (!snapshot)
		return;
	free(snapshot->spread);
	free(snapshot->rest);
	free(snapshot->processes_rest);
	free(snapshot->lapses);
	free(snapshot);
}
