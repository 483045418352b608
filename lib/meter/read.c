// SPDX-License-Identifier: MIT
/* Reading a meter's sources, into a snapshot or to keep for later. */
#include "base/clock.h"
#include "events/modifiers.h"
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

/* Whole CPUs and running tasks may well hold a guest; a command or the caller seldom does. */
static void mark_guests_missed(const struct pms_scope *scope, const struct pms_grid *grid,
			       size_t column)
{
	enum pmustat_target target = scope->options.target;
	bool own = target == PMUSTAT_TARGET_COMMAND || target == PMUSTAT_TARGET_SELF;

	for (size_t row = 0; row < grid->rows; row++)
		pms_value_degrade(
			pms_grid_at(grid, row, column), own ? PMUSTAT_EXACT : PMUSTAT_PARTIAL,
			"virtual machines are left out, since this host's PMU cannot count in them; add :H to ask for the host alone");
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
	if (verdict->without_guests || pms_misses_guests(event))
		mark_guests_missed(scope, grid, column);
}

static int list_subjects(pmustat_meter *meter, pmustat_error *error)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < meter->open_count; i++)
		if (meter->open[i].source->list)
			ret = meter->open[i].source->list(meter->open[i].state, error);
	return ret;
}

static int read_sources(pmustat_meter *meter, const struct pms_grid *grid, pmustat_error *error)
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

static bool can_pause(const struct pms_scope *scope, size_t column)
{
	return scope->plan->events.event[column]->kind != PMS_EVENT_CONSTANT;
}

/* What was missed during a pause is not missing. What cannot be counted at all still says so. */
static void drop_column(const struct pms_scope *scope, const struct pms_grid *grid, size_t column)
{
	for (size_t row = 0;
	     can_pause(scope, column) && !scope->verdict[column].status && row < grid->rows;
	     row++) {
		pmustat_value *value = pms_grid_at(grid, row, column);

		if (!value->absent && !pmustat_status_about(value->status)->refused)
			pms_value_pause(value, scope->plan->events.event[column]->info.level);
	}
}

static void drop_interval(struct pms_scope *scope, const struct pms_grid *grid)
{
	scope->interval_ns = 0;
	for (size_t i = 0; i < scope->subject_count; i++)
		scope->subject[i].calls = 0;
	for (size_t column = 0; column < grid->columns; column++)
		drop_column(scope, grid, column);
}

static void drop_paused_columns(pmustat_meter *meter, const struct pms_grid *grid)
{
	uint64_t tag = pms_pause_tag(meter, meter->pause_serial++);

	for (size_t column = 0; column < grid->columns; column++) {
		if (!meter->is_paused[column] || !can_pause(&meter->scope, column))
			continue;
		drop_column(&meter->scope, grid, column);
		meter->pauses[column] += tag;
		meter->pauses_since_start[column] += tag;
	}
}

/* Rows with a parent are in it already. */
static void add_since_start(pmustat_meter *meter, const struct pms_grid *grid)
{
	const struct pms_scope *scope = &meter->scope;

	for (size_t column = 0; column < grid->columns; column++) {
		const struct pms_event *event = scope->plan->events.event[column];
		pmustat_value sum;

		pms_value_clear(&sum);
		for (size_t i = 0; i < scope->subject_count; i++) {
			const struct pms_subject *subject = &scope->subject[i];
			const size_t row = i * scope->place_count;

			for (size_t place = 0;
			     subject->parent == PMUSTAT_NO_ROW && place < scope->place_count;
			     place++)
				pms_merge_row(&sum, pms_grid_at(grid, row + place, column), event,
					      scope->row_kind, subject->has_calls);
		}
		pms_value_accumulate(&meter->since_start[column], &sum, event->info.level);
	}
	if (meter->is_paused)
		pms_pauses_note(&(struct pms_grid){ .value = meter->since_start,
						    .rows = 1,
						    .columns = grid->columns },
				meter->pauses_since_start);
}

/* Fill a grid of absent values with an interval; with @keep, add it to the totals and give those.
 */
static int collect(pmustat_meter *meter, const struct pms_grid *grid, bool forked, bool keep,
		   pmustat_error *error)
{
	struct pms_scope *scope = &meter->scope;
	int ret = read_sources(meter, grid, error);

	if (ret < 0)
		return ret;
	if (meter->paused)
		drop_interval(scope, grid);
	if (meter->some_paused)
		drop_paused_columns(meter, grid);
	meter->totals_ns += scope->interval_ns;
	for (size_t i = 0; forked && i < grid->rows * grid->columns; i++)
		pms_value_degrade(&grid->value[i], PMUSTAT_PARTIAL, pms_forked_reason);
	add_since_start(meter, grid);
	if (keep &&
	    pms_totals_add(&meter->totals, scope, grid, meter->read_ns - meter->start_ns) < 0)
		return pms_no_memory(error);
	return 0;
}

/* Returns 1 if this is the first use in a forked child. */
static int prepare(pmustat_meter *meter, pmustat_error *error)
{
	bool forked = pms_meter_is_forked(meter);

	return (forked ? pms_meter_reopen(meter, error) : 0) ?: list_subjects(meter, error) ?: forked;
}

/* Sources set these while they read, and so after the rows were made. */
static void note_calls(const struct pms_scope *scope, pmustat_snapshot *snapshot)
{
	for (size_t i = 0; i < scope->subject_count; i++) {
		const struct pms_subject *subject = &scope->subject[i];

		if (!subject->has_calls && !subject->calls && !subject->thread)
			continue;
		for (size_t place = 0; place < scope->place_count; place++) {
			struct pmustat_row *row = &snapshot->row[i * scope->place_count + place];

			row->has_calls = subject->has_calls;
			row->calls = subject->calls;
			if (subject->thread) {
				row->thread = subject->thread;
				row->tid = subject->tid;
			}
		}
	}
}

/* Read into a snapshot, which also takes over the rows that were removed since the last one. */
static int take_snapshot(pmustat_meter *meter, bool forked, bool keep, pmustat_snapshot **result,
			 pmustat_error *error)
{
	struct pms_totals *totals = &meter->totals;
	pmustat_snapshot *snapshot = pms_snapshot_of_scope(&meter->scope), *whole = snapshot;
	int ret;

	if (!snapshot)
		return pms_no_memory(error);
	ret = collect(meter, &snapshot->grid, forked, keep, error);
	snapshot->time_ns = meter->read_ns - meter->start_ns;
	note_calls(&meter->scope, snapshot);
	if (!ret && meter->scope.options.cumulative &&
	    pms_totals_date(totals, &meter->scope, snapshot) < 0)
		ret = pms_no_memory(error);
	if (!ret && totals->removed && !(whole = pms_snapshot_overlay(snapshot, totals->removed)))
		ret = pms_no_memory(error);
	if (ret < 0 || whole != snapshot)
		pmustat_snapshot_free(snapshot);
	if (ret < 0)
		return ret;
	pmustat_snapshot_free(totals->removed);
	totals->removed = NULL;
	*result = whole;
	return 0;
}

static int read_into_totals(pmustat_meter *meter, bool keep, pmustat_error *error)
{
	struct pms_scope *scope = &meter->scope;
	struct pms_grid *grid = &meter->scratch;
	int forked = prepare(meter, error);

	if (forked < 0)
		return forked;
	for (size_t i = 0; keep && i < scope->subject_count; i++)
		if (scope->subject[i].removed)
			return take_snapshot(meter, forked, true, &meter->totals.removed, error);
	grid->columns = scope->plan->events.count;
	grid->rows = scope->subject_count * scope->place_count;
	if (pms_grow(&grid->value, &meter->scratch_capacity, grid->rows * grid->columns + 1,
		     sizeof(*grid->value)) < 0)
		return pms_no_memory(error);
	for (size_t i = 0; i < grid->rows * grid->columns; i++)
		pms_value_clear(&grid->value[i]);
	return collect(meter, grid, forked, keep, error);
}

static int read_aside(pmustat_meter *meter, bool keep, pmustat_error *error)
{
	int ret;

	meter->scope.aside = true;
	ret = read_into_totals(meter, keep, error);
	meter->scope.aside = false;
	return ret;
}

int pms_meter_catch_up(pmustat_meter *meter, pmustat_error *error)
{
	return read_aside(meter, true, error);
}

/* Where the target may be the caller, the totals' pages must be faulted in before it is counted. */
int pms_meter_discard(pmustat_meter *meter, pmustat_error *error)
{
	return read_aside(meter, meter->scope.options.target < PMUSTAT_TARGET_CPUS, error);
}

static void hand_over_pauses(pmustat_meter *meter, pmustat_snapshot *snapshot)
{
	for (size_t column = 0; column < snapshot->grid.columns; column++) {
		snapshot->pauses[column] = meter->pauses[column];
		if (!meter->scope.options.cumulative)
			meter->pauses[column] = 0;
	}
	pms_pauses_note(&snapshot->grid, snapshot->pauses);
}

int pmustat_meter_read(pmustat_meter *meter, pmustat_snapshot **result, pmustat_error *error)
{
	bool cumulative = meter->scope.options.cumulative;
	int ret = prepare(meter, error);
	pmustat_snapshot *snapshot = NULL;

	if (ret >= 0)
		ret = take_snapshot(meter, ret, cumulative || meter->totals.used, &snapshot, error);
	if (ret < 0)
		return ret;
	ret = pms_snapshot_present(&meter->scope, snapshot);
	if (ret < 0) {
		pmustat_snapshot_free(snapshot);
		return pms_fail_system(error, ret, "cannot read where the CPUs are");
	}
	snapshot->elapsed_ns = meter->totals_ns;
	snapshot->pass = meter->scope.options.pass;
	snapshot->is_interval = !cumulative;
	snapshot->is_total = cumulative;
	snapshot->starts = meter->starts;
	for (size_t i = 0; meter->stopped && i < snapshot->grid.rows * snapshot->grid.columns; i++)
		pms_value_degrade(
			&snapshot->grid.value[i], PMUSTAT_PARTIAL,
			"it may be too high, since counting went on after pmustat_stop(); use pmustat_meter_pause()");
	snapshot->lacks_rows = meter->scope.lacks_rows;
	meter->scope.lacks_rows &= cumulative;
	if (meter->is_paused)
		hand_over_pauses(meter, snapshot);
	if (meter->totals.used && !cumulative)
		pms_snapshot_even_durations(snapshot);
	pms_snapshot_find_self(snapshot);
	*result = snapshot;
	if (!cumulative) {
		pms_totals_clear(&meter->totals);
		meter->totals_ns = 0;
	}
	return 0;
}
