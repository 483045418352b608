// SPDX-License-Identifier: MIT
/* -x: perf's columns, in perf's order. */
#include <stdio.h>

#include "common/escape.h"
#include "render/figures.h"
#include "render/idle_rows.h"
#include "render/plan.h"

static inline void separate(const struct record *record)
{
	const char *separator = record->report->separator;

	if (separator[1])
		out_text(record->out, separator);
	else
		out_char(record->out, *separator);
}

static void write_text(const struct record *record, const char *text)
{
	if (*text)
		out_csv(record->out, text, record->report->separator);
	separate(record);
}

static void write_decimal(const struct record *record, uint64_t value, unsigned int decimals)
{
	out_decimal(record->out, value, decimals);
	separate(record);
}

static void begin(const struct record *record)
{
	if (record->report->intervals)
		write_decimal(record, pmustat_snapshot_time_ns(record->snapshot), 9);
	else if (record->report->summary && !record->report->no_csv_summary)
		write_text(record, "summary");
	if (record->report->split)
		write_text(record, record->place);
	if (place_has_cpu_count(record->report->split))
		write_decimal(record, record->row->cpu_count, 0);
}

/* Many parsers only split, so free text is kept from needing quotes. */
static void remove_separators(char *text, const char *separator)
{
	for (char *at = text; *at; at++)
		if (*at == *separator || *at == '"')
			*at = *separator == ' ' ? '_' : ' ';
}

/* There is no column for a status, so it goes where perf has free text: in the metric's unit. */
static void write_remark(const struct record *record, const pmustat_value *value)
{
	const char *separator = record->report->separator;
	bool has_number = pmustat_status_has_number(value->status);
	char remark[1100];

	if (value->status == PMUSTAT_UNSUPPORTED ||
	    (pmustat_status_about(value->status)->complete && !value->reason))
		return;
	snprintf(remark, sizeof(remark), "%s%s%s", pmustat_status_name(value->status),
		 has_number && value->reason ? ": " : "",
		 has_number && value->reason ? value->reason : "");
	remove_separators(remark, separator);
	out_csv(record->out, remark, separator);
}

static void write_count(const struct record *record, size_t column,
			const struct pmustat_event_info *event)
{
	const pmustat_value *value = &record->values[column];
	struct out *out = record->out;
	char text[NUMBER_SIZE];
	struct derived derived;

	begin(record);
	if (pmustat_status_has_number(value->status))
		out_bytes(out, text, format_count(text, event, value->count));
	else
		out_csv(out, missing_number(value->status), record->report->separator);
	separate(record);
	write_text(record, event->unit);
	write_text(record, event->name);
	if (record->label)
		write_text(record, record->label);
	if (record->report->repeated) {
		out_fixed(out,
			  record_spread(record, column) > 0 ? record_spread(record, column) : 0, 2);
		out_char(out, '%');
		separate(record);
	}
	write_decimal(record, value->running_ns, 0);
	write_decimal(record, measured_share(value), 2);
	if (record_derive(record, column, &derived)) {
		out_fixed(out, derived.value, derived.decimals);
		separate(record);
		out_csv(out, derived.unit + (derived.unit[0] == '%' ? 2 : 0),
			record->report->separator);
	} else {
		separate(record);
		write_remark(record, value);
	}
	out_char(out, '\n');
}

static const char *metric_number(char *text, const struct pmustat_metric_value *value)
{
	if (!pmustat_status_has_number(value->status))
		return missing_number(value->status);
	format_metric(text, value->value);
	return text;
}

static void format_metric_name(char *text, size_t size, const struct pmustat_metric_info *info)
{
	snprintf(text, size, "%s%s%s%s%s%s", info->unit, *info->unit ? " " : "", info->name,
		 info->pmu ? " on " : "", info->pmu ? info->pmu : "",
		 info->upper_bound ? " (upper bound)" : "");
}

static void write_metric(const struct record *record, const struct pmustat_metric_info *info,
			 const struct pmustat_metric_value *value)
{
	int empty = 5 + !!record->label + record->report->repeated;
	char text[1024];

	begin(record);
	for (int i = 0; i < empty; i++)
		write_text(record, i == 3 && record->label ? record->label : "");
	write_text(record, metric_number(text, value));
	format_metric_name(text, sizeof(text), info);
	if (value->implausible)
		snprintf(text + strlen(text), sizeof(text) - strlen(text), " (implausible)");
	if (number_mark(value->status))
		snprintf(text + strlen(text), sizeof(text) - strlen(text), " (%s)",
			 pmustat_status_name(value->status));
	if (record->conclusion) {
		snprintf(text + strlen(text), sizeof(text) - strlen(text), ": %s",
			 record->conclusion);
		remove_separators(text, record->report->separator);
	}
	out_csv(record->out, text, record->report->separator);
	out_char(record->out, '\n');
}

static void write_figure_names(const struct record *record)
{
	const struct report *report = record->report;
	char text[1024];

	if (report->intervals)
		write_text(record, "time");
	if (report->split)
		write_text(record, "place");
	if (place_has_cpu_count(report->split))
		write_text(record, "cpus");
	if (record->label)
		write_text(record, record->kind->name);
	for (struct figure figure = { 0 }; next_figure(record, &figure);) {
		format_metric_name(text, sizeof(text), &figure.info);
		write_text(record, text);
	}
	out_char(record->out, '\n');
}

/* A line for each row. Its last field, which perf leaves empty, has any status but exact. */
static void write_figures(struct record *record)
{
	char text[NUMBER_SIZE];

	if (!record->report->started && record_seek(record, 0))
		write_figure_names(record);
	for (size_t row = 0; record_seek(record, row); row++) {
		enum pmustat_status status = figures_status(record);

		begin(record);
		if (record->label)
			write_text(record, record->label);
		for (struct figure figure = { 0 }; next_figure(record, &figure);)
			write_text(record,
				   figure.value.absent ? "" : metric_number(text, &figure.value));
		out_text(record->out, status ? pmustat_status_name(status) : "");
		out_char(record->out, '\n');
	}
}

static void write_rows(struct record *record)
{
	if (record->report->metric_only)
		write_figures(record);
	else if (record->report->split == PMUSTAT_SPLIT_CPU)
		write_records_by_event(record);
	else
		write_mostly_idle_records(record);
}

const struct format separated_format = {
	.rows = write_rows,
	.count = write_count,
	.metric = write_metric,
	.plan = plan_as_separated,
};
