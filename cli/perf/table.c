// SPDX-License-Identifier: MIT
/* perf stat's table. Its numbers follow the locale, as perf's do. */
#include <stdio.h>

#include "common/escape.h"
#include "perf/output.h"

enum {
	COUNT_WIDTH = 18,
	NAME_WIDTH = 32,
	CGROUP_WIDTH = 16,
	FIGURE_WIDTH = 38,
	FIGURE_INDENT = 49,
	CELL_WIDTH = 20,
};

static void write_padded(struct out *out, const char *text, int width)
{
	out_spaces(out, width - out_plain(out, text));
}

static void write_target(const struct perf_output *output, struct out *out)
{
	const struct stat_options *options = output->options;
	const struct pmustat_meter_options *meter = &options->request.meter_options;

	if (meter->id_count) {
		out_text(out, meter->target == PMUSTAT_TARGET_THREADS ? "thread" : "process");
		out_text(out, " id '");
		out_plain(out, output->typed->pids ?: output->typed->tids);
	} else if (meter->target == PMUSTAT_TARGET_COMMAND) {
		for (char *const *word = options->command; *word; word++) {
			out_char(out, word == options->command ? '\'' : ' ');
			out_plain(out, *word);
		}
	} else if (meter->cpus && !options->all_cpus) {
		out_text(out, "'CPU(s) ");
		out_plain(out, output->typed->cpus);
	} else {
		out_text(out, "'system wide");
	}
	out_char(out, '\'');
}

static void write_heading(struct perf_line *line)
{
	const struct perf_output *output = line->output;
	enum pmustat_split split = line->record->report->split;
	const struct perf_place *place = perf_place_of(split);
	struct out *out = line->out;

	if (output->subject) {
		out_text(out, "\n Performance counter stats for ");
		write_target(output, out);
		if (output->subject->runs > 1)
			out_printf(out, " (%zu runs)", output->subject->runs);
		out_text(out, ":\n\n");
		if (line->record->report->metric_only)
			out_spaces(out, 1 + (place ? place->width : 0) +
						(line->cgroup ? CGROUP_WIDTH + 1 : 0));
		return;
	}
	out_text(out, "#           time");
	if (split == PMUSTAT_SPLIT_THREAD)
		out_text(out, "             comm-pid    ");
	else if (place)
		out_printf(out, " %-*s%s", place->width, place->name,
			   place_has_cpu_count(split) ? " cpus" : "");
	out_char(out, ' ');
	if (!line->record->report->metric_only)
		out_printf(out, "%*s %*s events\n", COUNT_WIDTH, "counts",
			   output->columns.unit_width, "unit");
}

static void write_spread(struct out *out, double percent)
{
	if (percent > 0)
		out_printf(out, "  ( +-%6.2f%% )", percent);
}

/* Two more digits than the first of the standard error. */
static int decimals_for(double error)
{
	int decimals = 2;

	for (; error < 1 && decimals < 11; decimals++)
		error *= 10;
	return decimals;
}

/* For --table. A run gets a further # for every 5% that it is off the mean. */
static void write_each_run(const struct perf_line *line, double mean, int decimals)
{
	const struct report_subject *subject = line->output->subject;
	int indent = 18 - snprintf(NULL, 0, "%.*f", decimals, mean);

	out_spaces(line->out, indent);
	out_text(line->out, "# Table of individual measurements:\n");
	for (size_t i = 0; i < subject->runs; i++) {
		double run = (double)pmustat_snapshot_elapsed_ns(subject->each_run[i]) / 1e9;
		double off = run > mean ? run - mean : mean - run;

		out_printf(line->out, " %17.*f (%+.*f) #", decimals, run, decimals, run - mean);
		for (int marks = 1; marks < 200 && marks * run <= 20 * off; marks++)
			out_char(line->out, '#');
		out_char(line->out, '\n');
	}
	out_char(line->out, '\n');
	out_spaces(line->out, indent);
	out_text(line->out, "# Final result:\n");
}

static void write_footer(const struct perf_line *line)
{
	const struct report_subject *subject = line->output->subject;
	const pmustat_snapshot *snapshot = line->record->snapshot;
	double mean = (double)pmustat_snapshot_elapsed_ns(snapshot) / 1e9;
	double spread = pmustat_snapshot_elapsed_spread(snapshot);
	struct out *out = line->out;

	if (!line->output->options->null_run)
		out_char(out, '\n');
	if (subject->runs > 1 && spread >= 0) {
		int decimals = decimals_for(spread * mean);

		if (subject->each_run)
			write_each_run(line, mean, decimals);
		out_printf(out, " %17.*f +- %.*f seconds time elapsed", decimals, mean, decimals,
			   spread * mean);
		write_spread(out, 100 * spread);
	} else {
		out_printf(out, " %17.9f seconds time elapsed", mean);
		if (subject->outcome && !line->record->report->simulated)
			out_printf(out, "\n\n %17.9f seconds user\n %17.9f seconds sys\n",
				   (double)subject->outcome->user_ns / 1e9,
				   (double)subject->outcome->system_ns / 1e9);
	}
	out_text(out, "\n\n");
}

static void begin(const struct perf_line *line)
{
	const struct record *record = line->record;
	enum pmustat_split split = record->report->split;
	const struct perf_place *place = perf_place_of(split);
	struct out *out = line->out;
	char time[NUMBER_SIZE];

	if (!line->output->subject) {
		out_spaces(out, 16 - (int)format_decimal(
					     time, pmustat_snapshot_time_ns(record->snapshot), 9));
		out_text(out, time);
		out_char(out, ' ');
	}
	if (split == PMUSTAT_SPLIT_THREAD) {
		out_spaces(out, place->width - plain_width(record->row->thread));
		out_plain(out, record->row->thread);
		out_printf(out, "-%-7d ", record->row->tid);
	} else if (place) {
		write_padded(out, record->place, place->width);
		out_char(out, ' ');
		if (place_has_cpu_count(split))
			out_printf(out, "%4u ", line->cpus);
	}
}

static void write_cgroup(const struct perf_line *line)
{
	if (!line->cgroup)
		return;
	out_char(line->out, ' ');
	write_padded(line->out, line->cgroup, CGROUP_WIDTH);
}

static void write_count(const struct perf_line *line)
{
	const struct pmustat_event_info *event = &line->column->event;
	bool whole = event->scale >= 0x1p53 || event->scale == (double)(uint64_t)event->scale;
	struct out *out = line->out;
	char name[PERF_TEXT_SIZE];

	if (!pmustat_status_has_number(line->value.status))
		out_printf(out, "%*s ", COUNT_WIDTH, missing_number(line->value.status));
	else
		out_printf(out, line->record->report->ungrouped ? "%*.*Lf " : "%'*.*Lf ",
			   COUNT_WIDTH, whole ? 0 : 2,
			   (long double)line->value.count * event->scale);
	write_padded(out, event->unit, line->output->columns.unit_width);
	out_char(out, ' ');
	write_padded(out, perf_event_name(line->column, name, sizeof(name)), NAME_WIDTH);
	write_cgroup(line);
}

static bool write_group(const struct perf_line *line, const char *name)
{
	out_printf(line->out, " %*s%*s", NAME_WIDTH, name ?: "", FIGURE_INDENT - NAME_WIDTH - 1,
		   "");
	return true;
}

static void indent(const struct perf_line *line)
{
	out_spaces(line->out,
		   FIGURE_INDENT + (line->record->report->split == PMUSTAT_SPLIT_CPU ? 8 : 0));
}

static int format_figure(char *text, const struct perf_figure *figure)
{
	if (!figure->known)
		return snprintf(text, NUMBER_SIZE, "%8s", "nan");
	return snprintf(text, NUMBER_SIZE, "%*.*f%s", *figure->suffix ? 7 : 8,
			(int)figure->decimals, figure->value, figure->suffix);
}

static void write_figure(const struct perf_line *line, const struct perf_figure *figure)
{
	char text[NUMBER_SIZE];
	int length;

	if (!figure) {
		out_spaces(line->out, FIGURE_WIDTH);
		return;
	}
	length = format_figure(text, figure);
	out_text(line->out, " # ");
	out_text(line->out, text);
	out_char(line->out, ' ');
	write_padded(line->out, figure->unit, FIGURE_WIDTH - length - 4);
}

static void write_mark(const struct perf_line *line)
{
	char mark[PERF_TEXT_SIZE];

	if (perf_format_mark(mark, sizeof(mark), &line->value))
		out_between(line->out, "  (", mark, ")");
}

static void end(const struct perf_line *line, bool last)
{
	unsigned int share = perf_share(&line->value);

	if (last) {
		write_spread(line->out, line->spread);
		if (share < 10000)
			out_printf(line->out, "  (%.2f%%)", share / 100.0);
		write_mark(line);
	}
	out_char(line->out, '\n');
}

static void begin_cells(const struct perf_line *line)
{
	begin(line);
	write_cgroup(line);
}

static void write_cell(const struct perf_line *line, const struct perf_figure *figure)
{
	int width = plain_width(figure->unit);
	char text[NUMBER_SIZE] = "";

	if (figure->known || (figure->metric && !figure->absent))
		format_figure(text, figure);
	out_printf(line->out, "%*s ", width > CELL_WIDTH ? width + 1 : CELL_WIDTH, text);
}

static void write_title(const struct perf_line *line, const char *unit)
{
	out_spaces(line->out, CELL_WIDTH - plain_width(unit));
	out_plain(line->out, unit);
	out_char(line->out, ' ');
}

static void end_cells(const struct perf_line *line)
{
	write_mark(line);
	out_char(line->out, '\n');
}

const struct perf_style perf_table_style = {
	.heading = write_heading,
	.footer = write_footer,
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
