// SPDX-License-Identifier: MIT
/* A line for each event and metric: its total, least, greatest and a sparkline. */
#include "render/picture.h"

#include <math.h>
#include <stdlib.h>

#include "common/layout.h"
#include "common/spark.h"
#include "render/cell.h"

#define CELLS 40

/* What an event or a metric came to in one snapshot. */
struct point {
	bool has_number;
	enum pmustat_status status;
	uint64_t count; /* of an event; a double would lose its low digits */
	double value;
};

struct trace {
	struct point least, greatest;
	bool least_is_short;
	double cell[CELLS]; /* the greatest of its intervals, so that a spike stays in sight; or NAN
			     */
};

static size_t trace_count(const pmustat_plan *plan)
{
	return pmustat_plan_event_count(plan) + pmustat_plan_metric_count(plan);
}

/* Returns false if it does not apply to @sum. */
static bool find_point(const pmustat_snapshot *sum, size_t index, struct point *point)
{
	size_t events = pmustat_plan_event_count(pmustat_snapshot_plan(sum));
	struct pmustat_metric_value metric;

	if (index < events) {
		const pmustat_value *value = &pmustat_snapshot_values(sum, 0)[index];

		*point = (struct point){ pmustat_status_has_number(value->status), value->status,
					 value->count, (double)value->count };
		return !value->absent;
	}
	pmustat_snapshot_metric(sum, 0, index - events, false, &metric);
	*point = (struct point){ pmustat_status_has_number(metric.status), metric.status, 0,
				 metric.value };
	return !metric.absent;
}

/* Each pause ends an interval, so one that has a pause was paused throughout. */
static bool is_paused(const pmustat_snapshot *interval, size_t index)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(interval);
	size_t events = pmustat_plan_event_count(plan);

	if (index >= events) {
		const struct pmustat_metric_info *metric =
			pmustat_plan_metric(plan, index - events);

		index = metric->input_count ? metric->inputs[0] : SIZE_MAX;
	}
	return !pmustat_snapshot_elapsed_ns(interval) ||
	       pmustat_snapshot_paused_apart(interval, index, SIZE_MAX);
}

static double greater(double a, double b)
{
	return isnan(a) || b > a ? b : a;
}

/* Merge the cells in pairs, to make room for as many intervals again. */
static void halve(struct trace *trace)
{
	for (size_t i = 0; i < CELLS; i++)
		trace->cell[i] =
			i < CELLS / 2 ? greater(trace->cell[2 * i], trace->cell[2 * i + 1]) : NAN;
}

static void add_point(struct trace *trace, const struct point *point, size_t cell, bool cut_short)
{
	bool first = !trace->greatest.has_number;

	trace->cell[cell] = greater(trace->cell[cell], point->value);
	if (first || point->value > trace->greatest.value)
		trace->greatest = *point;
	if (first ||
	    (cut_short == trace->least_is_short ? point->value < trace->least.value : !cut_short)) {
		trace->least = *point;
		trace->least_is_short = cut_short;
	}
}

int picture_add(struct picture *picture, const pmustat_snapshot *interval, bool cut_short)
{
	size_t count = trace_count(pmustat_snapshot_plan(interval));
	bool full = picture->intervals >> picture->shift == CELLS;
	pmustat_snapshot *sum;
	struct point point;

	if (!picture->trace)
		picture->trace = calloc(count + 1, sizeof(*picture->trace));
	if (!picture->trace || pmustat_snapshot_sum(interval, &sum, NULL) < 0)
		return -ENOMEM;
	picture->shift += full;
	for (size_t i = 0; i < count; i++) {
		struct trace *trace = &picture->trace[i];

		for (size_t cell = 0; !picture->intervals && cell < CELLS; cell++)
			trace->cell[cell] = NAN;
		if (full)
			halve(trace);
		if (!is_paused(sum, i) && find_point(sum, i, &point) && point.has_number)
			add_point(trace, &point, picture->intervals >> picture->shift, cut_short);
	}
	picture->intervals++;
	pmustat_snapshot_free(sum);
	return 0;
}

struct lines {
	const struct picture *picture;
	const struct report *report;
	const pmustat_snapshot *sum;
	bool unicode;
	struct layout layout;
	struct layout_column number[3], unit, name;
};

/* @event is NULL for a metric. The marks are those of the table of cgroups. */
static void write_point(struct lines *lines, size_t column, const struct pmustat_event_info *event,
			const struct point *point)
{
	char text[NUMBER_SIZE + 1];
	size_t marked = number_mark(point->status) != '\0';

	*text = number_mark(point->status);

	if (event)
		format_count(text + marked, event, point->count);
	else
		format_metric(text + marked, point->has_number ? point->value : 0);
	layout_ascii(&lines->layout, &lines->number[column], text,
		     marked + format_for_table(text + marked, lines->report, point->status));
}

/* The bottom is zero, so that a steady figure looks steady. */
static void write_sparkline(struct lines *lines, const struct trace *trace)
{
	const struct picture *picture = lines->picture;
	size_t used = ((picture->intervals - 1) >> picture->shift) + 1;
	double bottom = trace->least.value < 0 ? trace->least.value : 0;
	double height = trace->greatest.value - bottom;
	struct out *out = layout_rest(&lines->layout);

	out_text(out, "  ");
	while (isnan(trace->cell[used - 1]))
		used--;
	for (size_t i = 0; i < used; i++) {
		double above = trace->cell[i] - bottom;
		size_t level = above > 0 ? (size_t)(above / height * (SPARK_LEVELS - 1) + 0.5) : 0;

		out_text(out, spark_cell(isnan(above) ? 0 : 1 + level, lines->unicode));
	}
}

static void write_line(struct lines *lines, size_t index)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(lines->sum);
	const struct pmustat_event_info *event = pmustat_plan_event(plan, index);
	const struct pmustat_metric_info *metric =
		event ? NULL : pmustat_plan_metric(plan, index - pmustat_plan_event_count(plan));
	const struct trace *trace = &lines->picture->trace[index];
	struct point total;

	if (!trace->greatest.has_number || !find_point(lines->sum, index, &total) ||
	    (event && !event->requested && lines->report->conclusions))
		return;
	write_point(lines, 0, event, &total);
	write_point(lines, 1, event, &trace->least);
	write_point(lines, 2, event, &trace->greatest);
	layout_cell(&lines->layout, &lines->unit, event ? event->unit : metric->unit);
	layout_cell(&lines->layout, &lines->name, event ? event->name : metric->name);
	if (metric && metric->pmu) {
		layout_append(&lines->layout, " on ");
		layout_append(&lines->layout, metric->pmu);
	}
	if (!lines->layout.out)
		return;
	write_sparkline(lines, trace);
	layout_end_line(&lines->layout);
}

static void write_lines(struct lines *lines, struct out *out)
{
	static const char headings[][9] = { "total", "least", "greatest" };

	lines->layout = (struct layout){ .out = out };
	for (size_t i = 0; i < 3; i++)
		layout_cell(&lines->layout, &lines->number[i], headings[i]);
	if (out)
		layout_end_line(&lines->layout);
	for (size_t i = 0; i < trace_count(pmustat_snapshot_plan(lines->sum)); i++)
		write_line(lines, i);
}

int picture_write(const struct picture *picture, const struct report *report,
		  const pmustat_snapshot *total)
{
	struct lines lines = { .picture = picture,
			       .report = report,
			       .unicode = locale_is_unicode(),
			       .number = { { 0, 18, true }, { 2, 0, true }, { 2, 0, true } },
			       .unit = { 1, 0, false },
			       .name = { 1, 0, false } };
	pmustat_snapshot *sum;

	if (pmustat_snapshot_sum(total, &sum, NULL) < 0)
		return -ENOMEM;
	lines.sum = sum;
	write_lines(&lines, NULL);
	write_lines(&lines, report->out);
	pmustat_snapshot_free(sum);
	return 0;
}

void picture_free(struct picture *picture)
{
	free(picture->trace);
}
