// SPDX-License-Identifier: MIT
/* The lines of perf stat, in perf's order. */
#include "perf/output.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define REPORTS_PER_HEADING 26

const struct perf_place *perf_place_of(enum pmustat_split split)
{
	static const struct {
		enum pmustat_split split;
		struct perf_place place;
	} places[] = {
		{ PMUSTAT_SPLIT_CPU, { "cpu", 6 } },
		{ PMUSTAT_SPLIT_CORE, { "core", 18 } },
		{ PMUSTAT_SPLIT_CACHE, { "cache", 22 } },
		{ PMUSTAT_SPLIT_DIE, { "die", 12 } },
		{ PMUSTAT_SPLIT_SOCKET, { "socket", 6 } },
		{ PMUSTAT_SPLIT_NODE, { "node", 6 } },
		{ PMUSTAT_SPLIT_THREAD, { "thread", 16 } },
		{ PMUSTAT_SPLIT_CLUSTER, { "cluster", 20 } },
	};

	for (size_t i = 0; split && i < sizeof(places) / sizeof(*places); i++)
		if (places[i].split == split)
			return &places[i].place;
	return NULL;
}

bool perf_format_mark(char *text, size_t size, const pmustat_value *value)
{
	if (!perf_needs_mark(value->status))
		return false;
	snprintf(text, size, "%s%s%s", pmustat_status_name(value->status),
		 value->reason ? ": " : "", value->reason ?: "");
	return true;
}

const char *perf_event_name(const struct perf_column *column, char *text, size_t size)
{
	const char *terms = column->pmu ? strchr(column->event.name, '/') : NULL;

	if (!column->pmu)
		return column->event.name;
	if (terms)
		snprintf(text, size, "%s%s", column->pmu, terms);
	else
		snprintf(text, size, "%s [%s]", column->event.name, column->pmu);
	return text;
}

static bool is_tool(const struct pmustat_event_info *event)
{
	return event->clock && !event->pmu;
}

static bool is_duration(const struct pmustat_event_info *event)
{
	return is_tool(event) && !strcmp(event->generic, "duration_time");
}

/* Make the line that of @counter in the nth place. Returns false if perf has no such line. */
static bool seek(struct perf_line *line, const struct perf_counter *counter, size_t place)
{
	struct record *record = line->record;
	const struct pmustat_event_info *event;
	bool gone = counter->row == PMUSTAT_NO_ROW, absent;

	line->column = &line->output->columns.column[counter->column];
	line->cgroup = counter->cgroup;
	event = &line->column->event;
	if (!record_seek(record, gone ? place : counter->row + place) || gone)
		record->values = NULL;
	absent = !record->values || record->values[line->column->source].absent;
	line->value = absent ? (pmustat_value){ .status = PMUSTAT_NOT_COUNTED }
			     : record->values[line->column->source];
	/* Counting was paused throughout. */
	if ((!pmustat_snapshot_elapsed_ns(record->snapshot) ||
	     (pmustat_value_paused_apart(&line->value, NULL) && !line->value.enabled_ns)) &&
	    pmustat_status_has_number(line->value.status))
		line->value = (pmustat_value){ .status = PMUSTAT_NOT_COUNTED };
	line->spread = absent ? 0 : record_spread(record, line->column->source);
	if (line->spread < 0)
		line->spread = 0;
	line->cpus = absent || pmustat_status_about(line->value.status)->refused ? 0
		     : event->machine || is_duration(event)			 ? 1
							    : record->row->cpu_count;
	if (record->report->split == PMUSTAT_SPLIT_THREAD && !line->value.count &&
	    !line->output->options->request.meter_options.id_count)
		return false;
	if (is_tool(event) && !is_duration(event) && !line->value.count &&
	    pmustat_status_has_number(line->value.status))
		return false;
	return (record->row || !record->report->split) &&
	       !(absent && (event->machine || event->level)) && !(place && is_duration(event));
}

static bool next_figure(const struct perf_line *line, size_t *next, struct perf_figure *figure)
{
	const struct perf_columns *columns = &line->output->columns;

	return perf_next_figure(columns, line->record, line->column - columns->column, next,
				figure);
}

static void continue_line(struct perf_line *line)
{
	const struct perf_style *style = line->output->style;

	style->end(line, false);
	line->continued = true;
	style->begin(line);
	style->indent(line);
}

static void write_count(struct perf_line *line)
{
	const struct perf_style *style = line->output->style;
	struct perf_figure figure;
	bool any = false;

	style->begin(line);
	style->count(line);
	for (size_t next = 0;
	     pmustat_status_has_number(line->value.status) && next_figure(line, &next, &figure);) {
		if (figure.metric ? figure.absent : !figure.known)
			continue;
		if (any)
			continue_line(line);
		style->figure(line, &figure);
		any = true;
	}
	if (!any)
		style->figure(line, NULL);
	style->end(line, true);
}

/* The metrics of a default run come under their groups' names, without their events. */
static void write_groups(struct perf_line *line)
{
	const struct perf_style *style = line->output->style;
	char name[PERF_GROUP_SIZE], last[sizeof(name)] = "";
	struct perf_figure figure;

	for (size_t next = 0; next_figure(line, &next, &figure);) {
		const struct pmustat_metric_info *metric = figure.metric;
		bool repeated;

		if (!metric || !figure.known || !metric->input_count)
			continue;
		snprintf(name, sizeof(name), metric->pmu ? "%s (%s)" : "%s",
			 metric->default_group ?: "Default", metric->pmu);
		if (strcmp(name, last) != 0) {
			if (*last)
				style->end(line, true);
			line->continued = *last;
			line->value = line->record->values[metric->inputs[0]];
			line->cpus = line->record->row->cpu_count;
			style->begin(line);
			repeated = !strcmp(name, line->last_group);
			memcpy(line->last_group, name, sizeof(name));
			if (!style->group(line, repeated ? NULL : name))
				continue_line(line);
		} else {
			continue_line(line);
		}
		style->figure(line, &figure);
		memcpy(last, name, sizeof(last));
	}
	if (*last)
		style->end(line, true);
}

static void write_counter(struct perf_line *line, const struct perf_counter *counter, size_t place)
{
	if (!seek(line, counter, place))
		return;
	line->continued = false;
	if (line->column->hidden)
		write_groups(line);
	else
		write_count(line);
}

/* The cells of one place, or with @titles what they are. The line ends with a cell's mark. */
static void write_cells(struct perf_line *line, const struct perf_counter *block, size_t count,
			size_t place, bool titles)
{
	const struct perf_style *style = line->output->style;
	char unit[sizeof(((struct perf_figure *)NULL)->unit)];
	pmustat_value marked = { .status = PMUSTAT_EXACT };
	struct perf_figure figure;

	line->cells = 0;
	for (size_t i = 0; i < count; i++) {
		seek(line, &block[i], place);
		if (titles)
			line->record->values = NULL;
		for (size_t next = 0; next_figure(line, &next, &figure);) {
			if (figure.of_time)
				continue;
			if (!figure.metric && !strncmp(figure.unit, "of all", 6)) {
				snprintf(unit, sizeof(unit), "%.150s %.100s",
					 line->column->event.name, figure.unit);
				memcpy(figure.unit, unit, sizeof(unit));
			}
			if (titles)
				style->title(line, figure.unit);
			else
				style->cell(line, &figure);
			line->cells += figure.known;
			if (figure.known && !marked.status && perf_needs_mark(figure.status))
				marked = (pmustat_value){ .status = figure.status,
							  .reason = figure.reason };
		}
	}
	line->value = marked;
	style->end_cells(line);
}

static void write_block(struct perf_line *line, const struct perf_counter *block,
			const struct perf_counters *counters)
{
	const struct perf_style *style = line->output->style;
	size_t count = counters->block, places = counters->places;

	if (line->record->report->metric_only) {
		for (size_t place = 0; place < places; place++) {
			seek(line, block, place);
			line->cpus = line->record->row ? line->record->row->cpu_count : 0;
			style->begin_cells(line);
			write_cells(line, block, count, place, false);
		}
	} else if (place_has_cpu_count(line->record->report->split)) {
		for (size_t i = 0; i < count * places; i++)
			write_counter(line, &block[i % count], i / count);
	} else {
		for (size_t i = 0; i < count * places; i++)
			write_counter(line, &block[i / places], i % places);
	}
}

static void write_heading(struct perf_output *output, struct perf_line *line,
			  const struct perf_counters *counters)
{
	char date[32];

	if (output->started && ctime_r(&output->started, date))
		out_printf(line->out, "# started on %s\n", date);
	output->started = 0;
	if (output->options->interval_clear)
		output->reports = 0;
	if (output->reports++ % REPORTS_PER_HEADING || !output->style->heading)
		return;
	line->cgroup = counters->counter->cgroup;
	output->style->heading(line);
	if (line->record->report->metric_only)
		write_cells(line, counters->counter, counters->count ? counters->block : 0, 0,
			    true);
}

static struct perf_output *output_of(const struct record *record)
{
	return (struct perf_output *)record->report->format;
}

static void note_subject(const struct record *record, const struct report_subject *subject)
{
	struct perf_output *output = output_of(record);
	uint64_t timeout_ms = output->options->timeout_ms;
	bool timed_out = timeout_ms && output->last->elapsed_ns / 1000000 >= timeout_ms;

	output->subject = subject;
	if (subject->command && output->last->signal &&
	    (timed_out || !perf_loses_status(output->options)))
		psignal(output->last->signal, *subject->command);
}

static void write_report(struct record *record)
{
	struct perf_output *output = output_of(record);
	struct perf_line line = { .output = output,
				  .record = record,
				  .out = record->out,
				  .last_group = output->last_group };
	struct perf_counters counters = { 0 };
	int ret = 0;

	if (!output->columns.order) {
		perf_columns_free(&output->columns);
		ret = perf_columns_init(&output->columns, &output->options->request,
					record->report->split == PMUSTAT_SPLIT_CPU,
					output->typed->lists);
	}
	if (!ret)
		ret = perf_counters_of(&output->typed->cgroups, &output->columns,
				       output->options->request.meter_options.cgroup_patterns,
				       record->snapshot, &counters);
	if (ret) {
		record->out->error = ret;
	} else {
		locale_t before = uselocale(output->locale);

		write_heading(output, &line, &counters);
		for (size_t i = 0; i < counters.count; i += counters.block)
			write_block(&line, &counters.counter[i], &counters);
		if (output->subject && output->style->footer)
			output->style->footer(&line);
		uselocale(before);
	}
	output->subject = NULL;
	free(counters.counter);
}

void perf_output_choose(struct perf_output *output, struct perf_options *typed)
{
	struct stat_options *options = &typed->stat;
	const struct format *asked = options->report.format;

	output->options = options;
	output->typed = typed;
	output->style = asked == &table_format	     ? &perf_table_style
			: asked == &separated_format ? &perf_separated_style
			: asked == &json_format	     ? &perf_json_style
						     : NULL;
	if (!output->style)
		return;
	output->format =
		(struct format){ .rows = write_report, .title = note_subject, .plan = asked->plan };
	options->report.format = &output->format;
	if (options->output && asked != &json_format)
		output->started = time(NULL);
	if (asked == &table_format)
		output->locale = newlocale(LC_NUMERIC_MASK, "", (locale_t)0);
}

void perf_output_free(struct perf_output *output)
{
	if (output->locale)
		freelocale(output->locale);
	perf_columns_free(&output->columns);
}
