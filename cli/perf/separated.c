// SPDX-License-Identifier: MIT
/* perf stat's -x, which has no quotes. */
#include <limits.h>

#include "common/escape.h"
#include "perf/output.h"

static void separate(const struct perf_line *line, int times)
{
	while (times--)
		out_text(line->out, line->record->report->separator);
}

/* The caller typed the names of events, and knows what is in them. It cannot know other text. */
static void write_free_text(const struct perf_line *line, const char *text)
{
	const char *separator = line->record->report->separator;
	char copy[4 * PATH_MAX];

	copy_plain(copy, sizeof(copy), text);
	for (char *at = copy; (at = strstr(at, separator)); at++)
		*at = *separator == '_' ? ' ' : '_';
	out_text(line->out, copy);
}

static void write_heading(struct perf_line *line)
{
	const struct perf_place *place = perf_place_of(line->record->report->split);
	const char *words[] = { line->output->subject ? NULL : "time", place ? place->name : NULL,
				place_has_cpu_count(line->record->report->split) ? "cpus" : NULL };

	for (size_t i = 0; line->record->report->metric_only && i < sizeof(words) / sizeof(*words);
	     i++) {
		if (!words[i])
			continue;
		out_text(line->out, words[i]);
		separate(line, 1);
	}
}

static void begin(const struct perf_line *line)
{
	const struct record *record = line->record;

	if (!line->output->subject) {
		out_decimal(line->out, pmustat_snapshot_time_ns(record->snapshot), 9);
		separate(line, 1);
	} else if (record->report->summary && !record->report->no_csv_summary &&
		   !record->report->metric_only && !line->continued) {
		out_text(line->out, "summary");
		separate(line, 1);
	}
	if (!perf_place_of(record->report->split))
		return;
	if (record->report->split == PMUSTAT_SPLIT_THREAD)
		write_free_text(line, record->place);
	else
		out_text(line->out, record->place);
	separate(line, 1);
	if (place_has_cpu_count(record->report->split)) {
		out_u64(line->out, line->cpus);
		separate(line, 1);
	}
}

static void write_cgroup(const struct perf_line *line)
{
	if (!line->cgroup)
		return;
	separate(line, 1);
	write_free_text(line, line->cgroup);
}

static void write_times(const struct perf_line *line)
{
	if (line->record->report->repeated) {
		separate(line, 1);
		out_fixed(line->out, line->spread, 2);
		out_char(line->out, '%');
	}
	separate(line, 1);
	out_u64(line->out, line->value.running_ns);
	separate(line, 1);
	out_decimal(line->out, perf_share(&line->value), 2);
}

static void write_count(const struct perf_line *line)
{
	const struct pmustat_event_info *event = &line->column->event;
	char text[PERF_TEXT_SIZE];

	if (pmustat_status_has_number(line->value.status))
		out_bytes(line->out, text, format_count(text, event, line->value.count));
	else
		out_text(line->out, missing_number(line->value.status));
	separate(line, 1);
	out_plain(line->out, event->unit);
	separate(line, 1);
	out_plain(line->out, perf_event_name(line->column, text, sizeof(text)));
	write_cgroup(line);
	write_times(line);
}

static void indent(const struct perf_line *line)
{
	separate(line, line->cgroup && *line->cgroup ? 5 : 4);
}

static bool write_group(const struct perf_line *line, const char *name)
{
	write_times(line);
	if (!name) {
		separate(line, 2);
		return true;
	}
	indent(line);
	out_text(line->out, name);
	return false;
}

static void write_cell(const struct perf_line *line, const struct perf_figure *figure)
{
	if (figure && figure->known)
		out_fixed(line->out, figure->value, figure->decimals);
	separate(line, 1);
}

static void write_mark(const struct perf_line *line)
{
	char mark[PERF_TEXT_SIZE];

	if (perf_format_mark(mark, sizeof(mark), &line->value))
		write_free_text(line, mark);
}

static void write_figure(const struct perf_line *line, const struct perf_figure *figure)
{
	separate(line, 1);
	write_cell(line, figure);
	if (figure)
		out_plain(line->out, figure->unit);
	else
		write_mark(line);
}

static void end(const struct perf_line *line, bool last)
{
	(void)last;
	out_char(line->out, '\n');
}

/* A separator follows the last cell, so there is an empty field for the mark. */
static void end_cells(const struct perf_line *line)
{
	write_mark(line);
	end(line, true);
}

static void begin_cells(const struct perf_line *line)
{
	begin(line);
	write_cgroup(line);
	/* perf lets the first figure run into the cgroup's name. */
	separate(line, line->cgroup != NULL);
}

static void write_title(const struct perf_line *line, const char *unit)
{
	out_plain(line->out, unit);
	separate(line, 1);
}

const struct perf_style perf_separated_style = {
	.heading = write_heading,
	.begin = begin,
	.count = write_count,
	.group = write_group,
	.indent = indent,
	.figure = write_figure,
	.end = end,
	.begin_cells = begin_cells,
	.cell = write_cell,
	.title = write_title,
	.end_cells = end_cells,
};
