// SPDX-License-Identifier: MIT
/* Reading a meter into a snapshot. */
#include "base/clock.h"
#include "meter/meter.h"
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

static void add_verdict(const struct pms_scope *scope, const struct pms_grid *grid, size_t column)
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

int pms_meter_list(pmustat_meter *meter, pmustat_error *error)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < meter->open_count; i++)
		if (meter->open[i].source->list)
			ret = meter->open[i].source->list(meter->open[i].state, error);
	return ret;
}

int pms_meter_collect(pmustat_meter *meter, const struct pms_grid *grid, pmustat_error *error)
{
	static const enum pms_stage stages[] = { PMS_STAGE_COUNT, PMS_STAGE_STAND_IN,
						 PMS_STAGE_ANNOTATE };
	int ret = 0;

	advance_clock(meter);
	for (size_t stage = 0; stage < PMS_COUNT(stages); stage++)
		for (size_t i = meter->open_count; !ret && i--;)
			if (meter->open[i].source->stage == stages[stage] &&
			    meter->open[i].source->read)
				ret = meter->open[i].source->read(meter->open[i].state, grid,
								  error);
	for (size_t column = 0; !ret && column < grid->columns; column++)
		add_verdict(&meter->scope, grid, column);
	return ret;
}

static int add_to_totals(pmustat_meter *meter, pmustat_snapshot *snapshot)
{
	const struct pms_scope *scope = &meter->scope;
	int ret = 0;

	for (size_t i = 0; !ret && i < scope->subject_count; i++)
		ret = pms_totals_add(&meter->totals, scope->plan, &scope->subject[i],
				     pms_grid_at(&snapshot->grid, i * scope->place_count, 0),
				     scope->place_count);
	return ret;
}

int pmustat_meter_read(pmustat_meter *meter, pmustat_snapshot **result, pmustat_error *error)
{
	struct pms_scope *scope = &meter->scope;
	bool cumulative = scope->options.cumulative;
	pmustat_snapshot *snapshot;
	int ret = pms_meter_list(meter, error);

	if (ret < 0)
		return ret;
	snapshot = pms_snapshot_of_scope(scope);
	if (!snapshot)
		return pms_no_memory(error);
	ret = pms_meter_collect(meter, &snapshot->grid, error);
	if (!ret && cumulative && add_to_totals(meter, snapshot) < 0)
		ret = pms_no_memory(error);
	if (ret < 0) {
		pmustat_snapshot_free(snapshot);
		return ret;
	}
	snapshot->time_ns = meter->read_ns - meter->start_ns;
	snapshot->elapsed_ns = cumulative ? snapshot->time_ns : scope->interval_ns;
	pms_snapshot_find_self(snapshot);
	*result = snapshot;
	return 0;
}
