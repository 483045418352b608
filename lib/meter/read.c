// SPDX-License-Identifier: MIT
/* Reading a meter into a snapshot. */
#include <string.h>

#include "base/clock.h"
#include "meter/meter.h"
#include "sources/cgroup/cgroup.h"
#include "sources/command.h"

/* A command's time runs from its exec to its end, however late the meter is read. */
static void advance_clock(pmustat_meter *meter)
{
	const pmustat_command *command = meter->scope.options.command;
	uint64_t now_ns = command && command->ended_ns ? command->ended_ns : pms_now_ns();

	if (command && meter->start_ns < command->started_ns)
		meter->start_ns = command->started_ns;
	if (meter->read_ns < meter->start_ns)
		meter->read_ns = meter->start_ns;
	meter->scope.interval_ns = now_ns > meter->read_ns ? now_ns - meter->read_ns : 0;
	meter->read_ns += meter->scope.interval_ns;
}

static void annotate(const struct pms_scope *scope, const struct pms_grid *grid, size_t column)
{
	const struct pms_event *event = scope->plan->events.event[column];
	const struct pms_verdict *verdict = &scope->verdict[column];
	const char *note = event->reason;

	if (!note && event->info.machine && scope->options.target != PMUSTAT_TARGET_CPUS)
		note = "an uncore event counts the whole machine, not only the target";
	if (scope->options.pass && event->info.pass != scope->options.pass)
		return;
	for (size_t row = 0; (verdict->status || note) && row < grid->rows; row++) {
		pmustat_value *value = pms_grid_at(grid, row, column);

		if (verdict->status)
			pms_value_none(value, verdict->status, verdict->reason);
		else if (!value->reason)
			value->reason = note;
	}
}

int pms_meter_collect(pmustat_meter *meter, const struct pms_grid *grid, pmustat_error *error)
{
	int ret = 0;

	advance_clock(meter);
	for (size_t i = PMS_SOURCES; !ret && i--;)
		if (meter->state[i])
			ret = pms_sources[i]->read(meter->state[i], grid, error);
	if (!ret && meter->tool)
		ret = pms_tool_source.read(meter->tool, grid, error);
	for (size_t column = 0; !ret && column < grid->columns; column++)
		annotate(&meter->scope, grid, column);
	return ret;
}

static pmustat_snapshot *with_places(const struct pms_scope *scope)
{
	pmustat_snapshot *snapshot;
	size_t text_size = 0;

	for (size_t i = 0; i < scope->place_count; i++)
		text_size += pms_row_text_size(&scope->place[i]);
	snapshot = pms_snapshot_new(scope->plan, scope->place_count, text_size);
	for (size_t i = 0; snapshot && i < scope->place_count; i++)
		pms_snapshot_set_row(snapshot, i, &scope->place[i]);
	return snapshot;
}

static pmustat_snapshot *with_cgroups(const struct pms_scope *scope,
				      const struct pms_cgroup *const *cgroup, size_t count)
{
	size_t places = scope->place_count, text_size = 0;
	pmustat_snapshot *snapshot;

	for (size_t i = 0; i < count; i++)
		text_size += cgroup[i]->path_length + 1;
	snapshot = pms_snapshot_new(scope->plan, count * places, text_size);
	for (size_t i = 0; snapshot && i < count; i++) {
		const char *path =
			pms_snapshot_keep(snapshot, cgroup[i]->path, cgroup[i]->path_length);
		size_t parent = cgroup[i]->parent;

		for (size_t place = 0; place < places; place++) {
			struct pmustat_row *row = &snapshot->row[i * places + place];

			*row = scope->place[place];
			row->cgroup = path;
			row->cgroup_id = cgroup[i]->id;
			row->parent = parent == PMUSTAT_NO_ROW ? parent : parent * places + place;
			row->depth = cgroup[i]->depth;
			row->removed = cgroup[i]->removed;
		}
	}
	return snapshot;
}

static int add_to_totals(pmustat_meter *meter, pmustat_snapshot *snapshot,
			 const struct pms_cgroup *const *cgroup, size_t count)
{
	const struct pms_scope *scope = &meter->scope;
	int ret = 0;

	for (size_t i = 0; !ret && i < count; i++)
		ret = pms_totals_add(&meter->totals, scope->plan, cgroup ? cgroup[i]->key : 0,
				     cgroup ? cgroup[i]->id : 0,
				     pms_grid_at(&snapshot->grid, i * scope->place_count, 0),
				     scope->place_count);
	return ret;
}

int pms_meter_take(pmustat_meter *meter, bool keep_totals, pmustat_snapshot **result,
		   pmustat_error *error)
{
	struct pms_scope *scope = &meter->scope;
	const struct pms_cgroup *const *cgroup = NULL;
	pmustat_snapshot *snapshot;
	size_t count = 1;
	int ret = scope->cgroups ? pms_cgroups_report(scope->cgroups, &cgroup, &count, error) : 0;

	if (ret < 0)
		return ret;
	snapshot = scope->cgroups ? with_cgroups(scope, cgroup, count) : with_places(scope);
	if (!snapshot)
		return pms_no_memory(error);
	ret = pms_meter_collect(meter, &snapshot->grid, error);
	if (!ret && keep_totals && add_to_totals(meter, snapshot, cgroup, count) < 0)
		ret = pms_no_memory(error);
	if (ret < 0) {
		pmustat_snapshot_free(snapshot);
		return ret;
	}
	snapshot->time_ns = meter->read_ns - meter->start_ns;
	snapshot->elapsed_ns = keep_totals ? snapshot->time_ns : scope->interval_ns;
	if (scope->cgroups)
		pms_snapshot_find_self(snapshot);
	*result = snapshot;
	return 0;
}

int pmustat_meter_read(pmustat_meter *meter, pmustat_snapshot **snapshot, pmustat_error *error)
{
	return pms_meter_take(meter, meter->scope.options.cumulative, snapshot, error);
}
