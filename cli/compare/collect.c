// SPDX-License-Identifier: MIT
/* Turning readings into series. */
#include "compare/collect.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/fail.h"

static int add_row(struct rows *rows, enum row_kind kind, size_t index, const char *name)
{
	rows->row[rows->count] =
		(struct row){ .kind = kind, .index = index, .noisy = kind != ROW_PEAK_MEMORY };
	return set_text(&rows->row[rows->count++].name, name);
}

static bool follows_scheduling(const struct pmustat_event_info *event)
{
	const char *name = event->generic ?: "";

	return event->clock || event->machine || !strcmp(name, "context-switches") ||
	       !strcmp(name, "cpu-migrations");
}

int rows_of_plan(struct rows *rows, const pmustat_plan *plan)
{
	const struct pmustat_metric_info *metric;
	const struct pmustat_event_info *event;

	rows->plan = plan;
	rows->row = allocate(2 + pmustat_plan_event_count(plan) + pmustat_plan_metric_count(plan),
			     sizeof(*rows->row));
	if (!rows->row || add_row(rows, ROW_WALL_TIME, 0, "wall-time") ||
	    add_row(rows, ROW_PEAK_MEMORY, 0, "peak-memory"))
		return EXIT_OWN;
	for (size_t i = 0; (event = pmustat_plan_event(plan, i)); i++) {
		if (!event->requested)
			continue;
		if (add_row(rows, ROW_EVENT, i, event->name))
			return EXIT_OWN;
		rows->row[rows->count - 1].generic = event->generic;
		rows->row[rows->count - 1].noisy = follows_scheduling(event);
	}
	for (size_t i = 0; (metric = pmustat_plan_metric(plan, i)); i++) {
		char name[1024];

		/* A hybrid machine has a metric of one name for each kind of core. */
		snprintf(name, sizeof(name), "%s%s%s", metric->name, metric->pmu ? ":" : "",
			 metric->pmu ? metric->pmu : "");
		if (add_row(rows, ROW_METRIC, i, name))
			return EXIT_OWN;
	}
	return 0;
}

void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		free(rows->row[i].name);
	free(rows->row);
}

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
	}
	return set_text(&series->name, row->name) ? EXIT_OWN : set_text(&series->unit, unit);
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

int record_begin(struct record *record, const struct request *request, const struct rows *rows,
		 char *const *commands, size_t count)
{
	time_t now = time(NULL);
	char date[32];

	strftime(date, sizeof(date), "%FT%TZ", gmtime(&now));
	if (set_text(&record->date, date) ||
	    set_text(&record->machine, pmustat_host_identity(request->host)) ||
	    copy_names(&record->events, &request->events) ||
	    copy_names(&record->metrics, &request->metrics) ||
	    !(record->subject = allocate(count, sizeof(*record->subject))))
		return EXIT_OWN;
	record->subject_count = count;
	for (size_t i = 0; i < count; i++) {
		struct subject *subject = &record->subject[i];

		if (set_text(&subject->command, commands[i]) ||
		    !(subject->series = allocate(rows->count, sizeof(*subject->series))))
			return EXIT_OWN;
		subject->series_count = rows->count;
		for (size_t j = 0; j < rows->count; j++)
			if (begin_series(&subject->series[j], rows->plan, &rows->row[j]))
				return EXIT_OWN;
	}
	return 0;
}

int subject_reserve(struct subject *subject, const struct rows *rows, size_t rounds)
{
	for (size_t i = 0; i < rows->count; i++) {
		size_t each = rows->row[i].kind < ROW_EVENT ? pmustat_plan_passes(rows->plan) : 1;

		if (series_reserve(&subject->series[i], rounds * each))
			return EXIT_OWN;
	}
	return 0;
}

/* A series in which only some runs have a number is partial. */
static int add(struct series *series, double value, enum pmustat_status status, const char *reason)
{
	bool is_news =
		reason && (!series->reason || (pmustat_status_is_worse(status, series->status) &&
					       pmustat_status_about(series->status)->complete));

	if (pmustat_status_has_number(status) && series->count < series->room)
		series->value[series->count++] = value;
	series->status = pmustat_status_worse(series->status, status);
	if (series->count && !pmustat_status_has_number(series->status))
		series->status = PMUSTAT_PARTIAL;
	return is_news ? set_text(&series->reason, reason) : 0;
}

static int add_event(struct series *series, const pmustat_snapshot *snapshot, size_t column)
{
	const struct pmustat_event_info *event =
		pmustat_plan_event(pmustat_snapshot_plan(snapshot), column);
	const pmustat_value *value = &pmustat_snapshot_values(snapshot, 0)[column];

	return add(series, (double)value->count * (event->clock ? 1 : event->scale), value->status,
		   value->reason);
}

/* One more or less of its smallest input moves a product or a ratio by about this much. */
static double metric_step(const pmustat_snapshot *snapshot, size_t index, double value)
{
	const struct pmustat_metric_info *metric =
		pmustat_plan_metric(pmustat_snapshot_plan(snapshot), index);
	double step = 0;

	for (size_t i = 0; i < metric->input_count; i++) {
		uint64_t count = pmustat_snapshot_values(snapshot, 0)[metric->inputs[i]].count;

		if (count)
			step = fmax(step, fabs(value) / (double)count);
	}
	return step;
}

static int add_metric(struct series *series, const pmustat_snapshot *snapshot, size_t index)
{
	struct pmustat_metric_value metric;
	double step;

	pmustat_snapshot_metric(snapshot, 0, index, false, &metric);
	if (!pmustat_status_has_number(metric.status))
		return add(series, 0, metric.status, metric.reason);
	if (metric.implausible)
		return add(series, 0, PMUSTAT_NOT_COUNTED, metric.reason);
	if (fabs(metric.value) > LARGEST_VALUE)
		return add(series, 0, PMUSTAT_NOT_COUNTED, "the result is too large to compare");
	step = metric_step(snapshot, index, metric.value);
	if (step > 0 && (series->step <= 0 || step < series->step))
		series->step = step;
	return add(series, metric.value, metric.status, metric.reason);
}

int collect(struct subject *subject, const struct rows *rows,
	    const struct pmustat_outcome *outcomes, pmustat_snapshot *const *snapshots)
{
	unsigned int passes = pmustat_plan_passes(rows->plan);
	pmustat_snapshot *whole = NULL;
	pmustat_error error;
	int status = 0;

	if (passes > 1 && pmustat_snapshot_mean(snapshots, passes, &whole, &error) < 0)
		return fail_with(&error, NULL);
	for (size_t i = 0; !status && i < rows->count; i++) {
		const struct row *row = &rows->row[i];
		struct series *series = &subject->series[i];

		if (row->kind == ROW_EVENT)
			status = add_event(series, whole ? whole : *snapshots, row->index);
		else if (row->kind == ROW_METRIC)
			status = add_metric(series, whole ? whole : *snapshots, row->index);
		for (size_t pass = 0; row->kind < ROW_EVENT && pass < passes; pass++)
			add(series,
			    (double)(row->kind == ROW_WALL_TIME ? outcomes[pass].elapsed_ns
								: outcomes[pass].peak_bytes),
			    PMUSTAT_EXACT, NULL);
	}
	pmustat_snapshot_free(whole);
	return status;
}
