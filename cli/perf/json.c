// SPDX-License-Identifier: MIT
/* perf stat's JSON: its keys and no others, with its spacing, since scripts match it as text. */
#include "common/escape.h"
#include "perf/output.h"

static struct out *key(const struct perf_line *line, const char *name)
{
	out_char(line->out, '"');
	out_text(line->out, name);
	out_text(line->out, "\" : ");
	return line->out;
}

static void comma(const struct perf_line *line)
{
	out_text(line->out, ", ");
}

static void write_string(const struct perf_line *line, const char *name, const char *text)
{
	out_json(key(line, name), text);
	comma(line);
}

static void write_decimal(const struct perf_line *line, const char *name, uint64_t value,
			  unsigned int decimals)
{
	out_decimal(key(line, name), value, decimals);
	comma(line);
}

static void begin(const struct perf_line *line)
{
	const struct record *record = line->record;
	enum pmustat_split split = record->report->split;
	const struct perf_place *place = perf_place_of(split);

	out_char(line->out, '{');
	if (!line->output->subject)
		write_decimal(line, "interval", pmustat_snapshot_time_ns(record->snapshot), 9);
	if (place)
		write_string(line, place->name,
			     record->place + (split == PMUSTAT_SPLIT_CPU ? strlen("CPU") : 0));
	if (place && place_has_cpu_count(split))
		write_decimal(line, "aggregate-number", line->cpus, 0);
}

static void write_times(const struct perf_line *line)
{
	if (line->record->report->repeated) {
		out_fixed(key(line, "variance"), line->spread, 2);
		comma(line);
	}
	write_decimal(line, "event-runtime", line->value.running_ns, 0);
	write_decimal(line, "pcnt-running", perf_share(&line->value), 2);
}

static void write_count(const struct perf_line *line)
{
	const struct pmustat_event_info *event = &line->column->event;
	char text[PERF_TEXT_SIZE];
	size_t length = format_precise(text, event, line->value.count);

	if (!memchr(text, '.', length))
		memcpy(text + length, ".000000", sizeof(".000000"));
	write_string(line, "counter-value",
		     pmustat_status_has_number(line->value.status)
			     ? text
			     : missing_number(line->value.status));
	write_string(line, "unit", event->unit);
	write_string(line, "event", perf_event_name(line->column, text, sizeof(text)));
	if (line->cgroup)
		write_string(line, "cgroup", line->cgroup);
	write_times(line);
}

static bool write_group(const struct perf_line *line, const char *name)
{
	write_times(line);
	if (name)
		out_json(key(line, "metricgroup"), name);
	return !name;
}

static void indent(const struct perf_line *line)
{
	(void)line;
}

/* The keys are there even with no figure, and then hold perf's placeholders. */
static void write_figure(const struct perf_line *line, const struct perf_figure *figure)
{
	char value[NUMBER_SIZE] = "0.000000", mark[PERF_TEXT_SIZE];
	const char *unit = pmustat_status_has_number(line->value.status) ? "(null)" : "";

	if (figure && figure->known)
		format_fixed(value, figure->value, 6);
	if (figure)
		unit = figure->unit;
	else if (perf_format_mark(mark, sizeof(mark), &line->value))
		unit = mark;
	write_string(line, "metric-value", figure && !figure->known ? "nan" : value);
	out_json(key(line, "metric-unit"), unit);
}

static void end(const struct perf_line *line, bool last)
{
	(void)last;
	out_text(line->out, "}\n");
}

static void begin_cells(const struct perf_line *line)
{
	begin(line);
	if (line->cgroup)
		write_string(line, "cgroup", line->cgroup);
}

static void write_cell(const struct perf_line *line, const struct perf_figure *figure)
{
	char text[NUMBER_SIZE];

	if (!figure->known)
		return;
	if (line->cells)
		comma(line);
	out_json(line->out, figure->unit);
	out_text(line->out, " : ");
	format_fixed(text, figure->value, figure->decimals);
	out_json(line->out, text);
}

static void end_cells(const struct perf_line *line)
{
	if (!line->cells)
		out_json(key(line, "metric-value"), "none");
	end(line, true);
}

const struct perf_style perf_json_style = {
	.begin = begin,
	.count = write_count,
	.group = write_group,
	.indent = indent,
	.figure = write_figure,
	.end = end,
	.begin_cells = begin_cells,
	.cell = write_cell,
	.end_cells = end_cells,
};
