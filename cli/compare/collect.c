// SPDX-License-Identifier: MIT
/* Turning readings into series. */
#include "compare/collect.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/fail.h"
#include "compare/definition.h"
#include "compare/functions.h"

#define STEADY_SHARE 1e-6

/* The kernel adds each CPU's pages to a process's total in batches (lib/percpu_counter.c). */
static double memory_step(void)
{
	return fmax(32, 2 * (double)sysconf(_SC_NPROCESSORS_ONLN)) * getpagesize();
}

/* CPU time is divided between user and system by sampling at the timer tick. */
static double event_step(const struct pmustat_event_info *event)
{
	struct timespec tick;

	if (event->generic &&
	    (!strcmp(event->generic, "user_time") || !strcmp(event->generic, "system_time")) &&
	    !clock_getres(CLOCK_MONOTONIC_COARSE, &tick))
		return (double)tick.tv_nsec;
	return event->clock ? 1 : fabs(event->scale);
}

static int begin_series(struct series *series, const pmustat_plan *plan, const struct row *row)
{
	const struct pmustat_event_info *event = pmustat_plan_event(plan, row->index);
	const char *unit = UNIT_TIME;

	if (row->kind == ROW_WALL_TIME) {
		series->step = 1;
	} else if (row->kind == ROW_PEAK_MEMORY) {
		series->step = memory_step();
		unit = UNIT_MEMORY;
	} else if (row->kind == ROW_EVENT) {
		series->step = event_step(event);
		unit = event->clock ? UNIT_TIME : event->unit;
	} else {
		unit = pmustat_plan_metric(plan, row->index)->unit;
		if (define_metric(series, plan, row->index))
			return EXIT_OWN;
	}
	if (set_text(&series->name, row->name) || set_text(&series->label_kind, row->label_kind))
		return EXIT_OWN;
	return set_text(&series->unit, unit);
}

static int copy_names(struct names *names, const struct texts *texts)
{
	names->name = allocate(texts->count, sizeof(*names->name));
	if (!names->name)
		return EXIT_OWN;
	for (; names->count < texts->count; names->count++)
		if (set_text(&names->name[names->count], texts->text[names->count]))
			return EXIT_OWN;
	return 0;
}

/* Give every command a series for each row that it lacks. */
static int add_series(struct record *record, const struct rows *rows)
{
	for (struct result *result = record->result; result < record->result + record->result_count;
	     result++) {
		struct series *series =
			result->series_count == rows->count
				? result->series
				: reallocarray(result->series, rows->count, sizeof(*series));

		if (!series)
			return fail("out of memory");
		result->series = series;
		while (result->series_count < rows->count) {
			size_t next = result->series_count++;

			series[next] = (struct series){ 0 };
			if (begin_series(&series[next], rows->plan, &rows->row[next]))
				return EXIT_OWN;
		}
	}
	return 0;
}

int record_begin(struct record *record, const struct request *request, const struct rows *rows,
		 const struct commands *commands)
{
	time_t now = time(NULL);
	char date[32];

	strftime(date, sizeof(date), "%FT%TZ", gmtime(&now));
	if (set_text(&record->date, date) ||
	    set_text(&record->machine, pmustat_host_identity(request->host)) ||
	    copy_names(&record->events, &request->events) ||
	    copy_names(&record->metrics, &request->metrics) ||
	    !(record->result = allocate(commands->count, sizeof(*record->result))))
		return EXIT_OWN;
	record->result_count = commands->count;
	for (size_t i = 0; i < commands->count; i++)
		if (set_text(&record->result[i].command, commands->command[i].name))
			return EXIT_OWN;
	return add_series(record, rows);
}

/* A series in which only some runs have a number is partial. */
static int add_status(struct series *series, enum pmustat_status status, const char *reason)
{
	bool is_news =
		reason && (!series->reason || (pmustat_status_is_worse(status, series->status) &&
					       pmustat_status_about(series->status)->complete));

	series->status = pmustat_status_worse(series->status, status);
	if (series->count && !pmustat_status_has_number(series->status))
		series->status = PMUSTAT_PARTIAL;
	return is_news ? set_text(&series->reason, reason) : 0;
}

static int add(struct series *series, double value, enum pmustat_status status, const char *reason)
{
	if (pmustat_status_has_number(status) && series->count < series->room)
		series->value[series->count++] = value;
	return add_status(series, status, reason);
}

static int add_event(struct series *series, const pmustat_snapshot *snapshot, size_t row,
		     size_t column)
{
	const struct pmustat_event_info *event =
		pmustat_plan_event(pmustat_snapshot_plan(snapshot), column);
	const pmustat_value *value = &pmustat_snapshot_values(snapshot, row)[column];

	return add(series, (double)value->count * (event->clock ? 1 : event->scale), value->status,
		   value->reason);
}

static int add_metric(struct series *series, const pmustat_snapshot *snapshot, size_t row,
		      size_t index)
{
	struct pmustat_metric_value metric;

	pmustat_snapshot_metric(snapshot, row, index, false, &metric);
	if (!pmustat_status_has_number(metric.status))
		return add(series, 0, metric.status, metric.reason);
	if (metric.implausible)
		return add(series, 0, PMUSTAT_NOT_COUNTED, metric.reason);
	if (fabs(metric.value) > LARGEST_VALUE)
		return add(series, 0, PMUSTAT_NOT_COUNTED, "the result is too large to compare");
	/* It takes a run of the formula for each input, and matters where all values are alike. */
	if (!series->count)
		series->step = pmustat_snapshot_metric_step(snapshot, row, index);
	return add(series, metric.value, metric.status, metric.reason);
}

/* One round of one command. */
struct round {
	const struct rows *rows;
	const struct pmustat_outcome *outcomes;
	const char *shortfall;
	const pmustat_snapshot *split, *total; /* the same unless the meter has a split */
	size_t found;			       /* the row of the last label that was looked for */
};

static int add_outcomes(struct series *series, const struct round *round, enum row_kind kind)
{
	const char *shortfall = kind == ROW_PEAK_MEMORY ? round->shortfall : NULL;
	int status = 0;

	if (round->rows->simulated)
		return add(series, 0, PMUSTAT_UNSUPPORTED, "it is not taken from a simulated run");
	for (size_t pass = 0; !status && pass < pmustat_plan_passes(round->rows->plan); pass++)
		status = add(series,
			     (double)(kind == ROW_WALL_TIME ? round->outcomes[pass].elapsed_ns
							    : round->outcomes[pass].peak_bytes),
			     shortfall ? PMUSTAT_PARTIAL : PMUSTAT_EXACT, shortfall);
	return status;
}

static int add_missing(struct series *series, const pmustat_snapshot *snapshot,
		       const struct row *row)
{
	pmustat_value value;

	if (row->kind == ROW_METRIC)
		return add(series, 0, PMUSTAT_NOT_COUNTED, "it did not run every time");
	pmustat_snapshot_missing(snapshot, row->index, &value);
	return add(series, 0, value.status, value.reason);
}

static int add_value(struct series *series, struct round *round, const struct row *row)
{
	const pmustat_snapshot *snapshot = row->label ? round->split : round->total;

	if (row->kind < ROW_EVENT)
		return add_outcomes(series, round, row->kind);
	if (row->label)
		round->found = pmustat_snapshot_find(snapshot, row->label, round->found);
	if (row->label && round->found == PMUSTAT_NO_ROW)
		return add_missing(series, snapshot, row);
	if (row->kind == ROW_METRIC)
		return add_metric(series, snapshot, row->label ? round->found : 0, row->index);
	if (round->rows->simulated && !round->rows->labelled &&
	    functions_take(&series->functions, round->split, row->index))
		return EXIT_OWN;
	return add_event(series, snapshot, row->label ? round->found : 0, row->index);
}

/* Whether @part is a region that the combined region @row includes. */
static bool is_part_of(const struct row *part, const struct row *row)
{
	return part->region && part->kind == row->kind && part->index == row->index &&
	       !strncmp(row->label, "*/", 2) && !strcmp(part->region, row->label + 2);
}

/*
 * A label that first shows now counted nothing in the earlier rounds. A combined region had at
 * most one parent in each, and so the sum of its parts.
 */
static int add_earlier_rounds(struct result *result, const struct rows *rows, size_t index)
{
	const struct row *row = &rows->row[index];
	struct series *series = &result->series[index];
	int status = 0;

	if (row->kind == ROW_METRIC)
		return add_missing(series, NULL, row);
	for (size_t i = 0; !status && i < result->rounds; i++)
		status = add(series, 0, result->unseen[row->index].status,
			     result->unseen[row->index].reason);
	for (size_t i = 0; !status && i < index; i++) {
		const struct series *part = &result->series[i];

		if (!is_part_of(&rows->row[i], row))
			continue;
		for (size_t round = 0; round < part->count && round < series->count; round++)
			series->value[round] += part->value[round];
		status = add_status(series, part->status, part->reason);
	}
	return status;
}

static int note_unseen(struct result *result, const pmustat_snapshot *snapshot)
{
	size_t columns = pmustat_plan_event_count(pmustat_snapshot_plan(snapshot));
	int status = 0;

	if (!result->unseen && !(result->unseen = allocate(columns, sizeof(*result->unseen))))
		return EXIT_OWN;
	result->unseen_count = columns;
	for (size_t i = 0; !status && i < columns; i++)
		status = add_missing(&result->unseen[i], snapshot,
				     &(struct row){ .kind = ROW_EVENT, .index = i });
	return status;
}

static int make_room(struct result *result, const struct rows *rows, size_t index)
{
	size_t each = rows->row[index].kind < ROW_EVENT ? pmustat_plan_passes(rows->plan) : 1;

	if (series_reserve(&result->series[index], rows->most_rounds * each))
		return EXIT_OWN;
	return result->rounds ? add_earlier_rounds(result, rows, index) : 0;
}

static int add_round(struct record *record, struct result *result, struct round *round)
{
	const pmustat_value *totals = pmustat_snapshot_values(round->total, 0);
	const struct rows *rows = round->rows;

	for (size_t i = 0; i < rows->count; i++)
		if (add_value(&result->series[i], round, &rows->row[i]))
			return EXIT_OWN;
	if (rows->labelled && note_unseen(result, round->split))
		return EXIT_OWN;
	result->rounds++;
	for (size_t i = 0; !record->simulator && i < pmustat_plan_event_count(rows->plan); i++)
		if (totals[i].status == PMUSTAT_SIMULATED &&
		    set_text(&record->simulator, totals[i].reason))
			return EXIT_OWN;
	return 0;
}

static int add_rows(struct record *record, struct rows *rows, const pmustat_snapshot *snapshot)
{
	if (rows_add_labels(rows, snapshot) || add_series(record, rows))
		return EXIT_OWN;
	for (struct result *result = record->result; result < record->result + record->result_count;
	     result++)
		for (size_t i = 0; i < rows->count; i++)
			if (!result->series[i].room && make_room(result, rows, i))
				return EXIT_OWN;
	return 0;
}

int collect(struct record *record, size_t command, struct rows *rows,
	    const struct pmustat_outcome *outcomes, const char *shortfall,
	    pmustat_snapshot *const *snapshots)
{
	unsigned int passes = pmustat_plan_passes(rows->plan);
	struct result *result = &record->result[command];
	pmustat_snapshot *mean = NULL, *sum = NULL;
	struct round round = { .rows = rows, .outcomes = outcomes, .shortfall = shortfall };
	pmustat_error error;
	int status;

	if ((passes > 1 && pmustat_snapshot_mean(snapshots, passes, &mean, &error) < 0) ||
	    (rows->split && pmustat_snapshot_sum(mean ?: *snapshots, &sum, &error) < 0)) {
		status = fail_with(&error, NULL);
	} else {
		round.split = mean ?: *snapshots;
		round.total = sum ?: round.split;
		status = add_rows(record, rows, round.split) ?: add_round(record, result, &round);
	}
	pmustat_snapshot_free(mean);
	pmustat_snapshot_free(sum);
	return status;
}

bool result_is_steady(const struct result *result)
{
	for (const struct series *series = result->series;
	     series < result->series + result->series_count; series++)
		for (size_t i = 1; i < series->count; i++)
			if (fabs(series->value[i] - series->value[0]) >
			    STEADY_SHARE * fabs(series->value[0]))
				return false;
	return true;
}

void result_restart(struct result *result)
{
	result->rounds = 0;
	for (size_t i = 0; i < result->series_count; i++)
		result->series[i].count = 0;
}
