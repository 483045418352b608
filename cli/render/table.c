// SPDX-License-Identifier: MIT
/* stat's table. */
#include "render/table.h"

#include "common/escape.h"
#include "render/figures.h"
#include "render/plan.h"
#include "render/topdown.h"

#define NUMBER_WIDTH 18

/* A default that the machine lacks gets one line among the reasons, and no row. */
static bool is_shown(const struct pmustat_event_info *event, const pmustat_value *value)
{
	return !value->absent && !(event->optional && value->status == PMUSTAT_UNSUPPORTED);
}

/* The columns of numbers have fixed widths, so that a series stays aligned. */
static void measure(struct table *table)
{
	struct record *record = table->record;
	struct layout layout = { 0 };

	for (size_t i = 0; i < record->order->count; i++) {
		const struct pmustat_event_info *event =
			order_event(record->order, record->order->column[i]);

		layout_cell(&layout, &table->unit, event->unit);
		layout_cell(&layout, &table->name, event->name);
	}
	for (size_t row = 0; record->report->split && record_seek(record, row); row++)
		layout_cell(&layout, &table->place, record->place);
}

static void write_margin(struct table *table, const char *time, size_t time_length,
			 const char *place)
{
	if (time_length)
		layout_ascii(&table->layout, &table->time, time, time_length);
	if (table->record->report->split)
		layout_cell(&table->layout, &table->place, place);
}

void table_begin_line(struct table *table, const char *number, size_t length)
{
	const struct record *record = table->record;
	char cpus[NUMBER_SIZE];

	write_margin(table, table->time_text, table->time_length, record->place);
	if (place_has_cpu_count(record->report->split))
		layout_ascii(&table->layout, &table->cpus, cpus,
			     format_u64(cpus, record->row->cpu_count));
	layout_ascii(&table->layout, &table->number, number, length);
}

static void write_heading(struct table *table)
{
	static const char time[] = "#         time";

	write_margin(table, time, strlen(time), "");
	if (place_has_cpu_count(table->record->report->split))
		layout_cell(&table->layout, &table->cpus, "CPUs");
	layout_cell(&table->layout, &table->number, "count");
	layout_cell(&table->layout, &table->unit, "unit");
	layout_cell(&table->layout, &table->name, "event");
	layout_end_line(&table->layout);
}

static void write_derived(struct table *table, size_t column)
{
	struct layout_column mark = { 2, 1, false }, number = { 1, 8, true },
			     unit = { 1, 25, false };
	struct derived derived;
	char text[NUMBER_SIZE + 1];
	size_t length = 0;

	if (record_derive(table->record, column, &derived)) {
		*text = '~';
		length = derived.estimate +
			 format_fixed(text + derived.estimate, derived.value, derived.decimals);
	}
	layout_ascii(&table->layout, &mark, "#", length > 0);
	layout_ascii(&table->layout, &number, text, length);
	layout_cell(&table->layout, &unit, length ? derived.unit : "");
}

static void write_count(struct table *table, size_t column, const struct pmustat_event_info *event)
{
	const pmustat_value *value = &table->record->values[column];
	double spread = record_spread(table->record, column);
	char text[NUMBER_SIZE];

	format_mean(text, event, value->count, record_rest(table->record, column));
	table_begin_line(table, text, format_for_table(text, table->record->report, value->status));
	layout_cell(&table->layout, &table->unit, event->unit);
	layout_cell(&table->layout, &table->name, event->name);
	write_derived(table, column);
	if (spread >= 0)
		out_printf(layout_rest(&table->layout), " (+- %5.2f%%)", spread);
	if (value->status != PMUSTAT_EXACT && pmustat_status_has_number(value->status)) {
		unsigned int share = measured_share(value);

		out_printf(layout_rest(&table->layout),
			   share < 10000 ? " (%s, %.2f%% measured)" : " (%s)",
			   pmustat_status_name(value->status), share / 100.0);
	}
	layout_end_line(&table->layout);
}

static void write_lines(struct record *record)
{
	const struct report *report = record->report;
	const pmustat_plan *plan = pmustat_snapshot_plan(record->snapshot);
	struct table table = { .record = record,
			       .layout = { .out = record->out },
			       .time = { 0, 14, true },
			       .place = { 1 + report->intervals, 0, false },
			       .cpus = { 1, 4, true },
			       .number = { report->intervals || report->split, NUMBER_WIDTH, true },
			       .unit = { 1, 4, false },
			       .name = { 1, 0, false } };

	measure(&table);
	if (report->intervals)
		table.time_length = format_decimal(table.time_text,
						   pmustat_snapshot_time_ns(record->snapshot), 9);
	if (report->intervals && !report->started)
		write_heading(&table);
	for (size_t row = 0; record_seek(record, row); row++) {
		for (size_t position = 0; position < record->order->count; position++) {
			size_t i = record->order->column[position];
			const struct pmustat_event_info *event = order_event(record->order, i);

			/* The dozens of events behind --td-level would bury its tree. */
			if (is_shown(event, &record->values[i]) &&
			    (event->requested || !record->report->conclusions))
				write_count(&table, i, event);
		}
		if (pmustat_plan_metric_count(plan))
			render_metrics(&table);
	}
}

static void write_rows(struct record *record)
{
	if (record->report->metric_only)
		render_figures(record);
	else if (record_seek(record, 0) && record->label)
		render_tree(record);
	else
		write_lines(record);
	if (record->report->intervals)
		render_reasons(record->report, record->snapshot);
}

static void write_title(const struct record *record, const struct report_subject *subject)
{
	const struct pmustat_meter_options *meter = subject->target;
	struct out *out = record->out;

	out_text(out, "\n Counts for ");
	if (meter->target == PMUSTAT_TARGET_COMMAND) {
		for (char *const *word = subject->command; *word; word++) {
			out_char(out, word == subject->command ? '\'' : ' ');
			out_plain(out, *word);
		}
		out_char(out, '\'');
	} else if (meter->target == PMUSTAT_TARGET_CGROUPS) {
		out_text(out, "cgroups");
	} else if (meter->id_count) {
		out_text(out, meter->target == PMUSTAT_TARGET_THREADS ? "thread" : "process");
		for (size_t i = 0; i < meter->id_count; i++)
			out_printf(out, "%s%d", i ? "," : " ", meter->ids[i]);
	} else {
		out_text(out, meter->cpus ? "everything" : "the whole machine");
	}
	if (meter->cpus)
		out_between(out, " on CPUs ", meter->cpus, "");
	if (subject->runs > 1)
		out_printf(out, " (%zu runs)", subject->runs);
	out_text(out, ":\n\n");
}

static void write_seconds(struct out *out, uint64_t ns, const char *what)
{
	struct layout_column number = { 0, NUMBER_WIDTH, true };
	char text[NUMBER_SIZE];

	layout_ascii(&(struct layout){ .out = out }, &number, text, format_decimal(text, ns, 9));
	out_text(out, " seconds ");
	out_text(out, what);
}

/* For --table: each run's time, and its distance from the mean. */
static void write_each_run(const struct record *record, const struct report_subject *subject)
{
	double mean_ns = (double)pmustat_snapshot_elapsed_ns(record->snapshot);
	uint64_t longest_ns = 1;

	for (size_t i = 0; i < subject->runs; i++)
		if (pmustat_snapshot_elapsed_ns(subject->each_run[i]) > longest_ns)
			longest_ns = pmustat_snapshot_elapsed_ns(subject->each_run[i]);
	for (size_t i = 0; i < subject->runs; i++) {
		uint64_t ns = pmustat_snapshot_elapsed_ns(subject->each_run[i]);

		write_seconds(record->out, ns, "in run ");
		out_printf(record->out, "%-3zu (%+.9f)", i + 1, ((double)ns - mean_ns) / 1e9);
		out_bar(record->out, 100.0 * (double)ns / (double)longest_ns);
		out_char(record->out, '\n');
	}
	out_char(record->out, '\n');
}

static void write_times(const struct record *record, const struct report_subject *subject)
{
	double spread = pmustat_snapshot_elapsed_spread(record->snapshot);
	uint64_t elapsed_ns = pmustat_snapshot_elapsed_ns(record->snapshot);
	uint64_t paused_ns = pmustat_snapshot_time_ns(record->snapshot) - elapsed_ns;
	struct out *out = record->out;

	out_char(out, '\n');
	if (subject->each_run)
		write_each_run(record, subject);
	write_seconds(out, elapsed_ns, "time elapsed");
	if (spread >= 0)
		out_printf(out, "  (+- %.2f%%)", 100 * spread);
	out_char(out, '\n');
	if (subject->pausable && paused_ns)
		write_seconds(out, paused_ns, "paused\n");
	if (subject->outcome) {
		write_seconds(out, subject->outcome->user_ns,
			      subject->pausable ? "user, with any pauses\n" : "user\n");
		write_seconds(out, subject->outcome->system_ns,
			      subject->pausable ? "sys, with any pauses\n" : "sys\n");
	}
}

static void write_footer(const struct record *record, const struct report_subject *subject)
{
	if (!record->report->simulated)
		write_times(record, subject);
	render_reasons(record->report, record->snapshot);
	out_char(record->out, '\n');
}

const struct format table_format = {
	.rows = write_rows,
	.title = write_title,
	.footer = write_footer,
	.names = true,
	.plan = plan_as_table,
};
