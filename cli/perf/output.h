/* SPDX-License-Identifier: MIT */
/* perf stat's three formats, which share the order of their lines. */
#ifndef CLI_PERF_OUTPUT_H
#define CLI_PERF_OUTPUT_H

#include <locale.h>
#include <time.h>

#include "perf/options.h"

#define PERF_GROUP_SIZE 64

/* Start from all zero. */
struct perf_output {
	struct format format;
	const struct perf_style *style;
	const struct stat_options *options;
	struct perf_options *typed; /* which holds those */
	struct perf_columns columns;
	const struct pmustat_outcome *last; /* of the latest run */
	time_t started; /* for the first line of a file; 0 once that is written, or not wanted */
	unsigned int reports;
	const struct report_subject *subject; /* of the report in hand, or NULL in a series */
	locale_t locale;
	char last_group[PERF_GROUP_SIZE]; /* of metrics: perf does not name one twice running */
};

/* Replace the format in @options by perf's of the same kind. */
void perf_output_choose(struct perf_output *output, struct perf_options *typed);
void perf_output_free(struct perf_output *output);

/* Where perf waits for more than the command, it does not learn how the command ended. */
static inline bool perf_loses_status(const struct stat_options *options)
{
	return options->interval_ms || options->timeout_ms || options->control;
}

/* One counter in one place. */
struct perf_line {
	const struct perf_output *output;
	struct record *record; /* its values are NULL in a heading, and if the cgroup has gone */
	struct out *out;
	const struct perf_column *column;
	const char *cgroup; /* or NULL */
	pmustat_value value;
	unsigned int cpus;
	double spread;	  /* a percentage */
	char *last_group; /* the output's */
	size_t cells;	  /* of --metric-only, so far */
	bool continued;	  /* it is not its counter's first */
};

/* perf's word for what a split has rows for, and its width in a table. NULL for no split. */
struct perf_place {
	const char *name;
	int width;
};

const struct perf_place *perf_place_of(enum pmustat_split split);

struct perf_style {
	/* Before the first report, and now and then in a series. May be NULL, as may the footer. */
	void (*heading)(struct perf_line *line);
	void (*footer)(const struct perf_line *line);

	/* The time and the place. */
	void (*begin)(const struct perf_line *line);
	void (*count)(const struct perf_line *line);
	/* In place of a count: the name of a group of metrics, or NULL. Returns whether a figure
	 * may follow.
	 */
	bool (*group)(const struct perf_line *line, const char *name);
	/* In place of a count: nothing, on a line for a further figure. */
	void (*indent)(const struct perf_line *line);
	/* NULL for none. */
	void (*figure)(const struct perf_line *line, const struct perf_figure *figure);
	/* With @last, it is the counter's last line. */
	void (*end)(const struct perf_line *line, bool last);

	/* For --metric-only: a line has cells, and the heading has their titles. */
	void (*begin_cells)(const struct perf_line *line);
	void (*cell)(const struct perf_line *line, const struct perf_figure *figure);
	void (*title)(const struct perf_line *line, const char *unit); /* or NULL */
	void (*end_cells)(const struct perf_line *line);
};

extern const struct perf_style perf_table_style, perf_separated_style, perf_json_style;

/* The percentage of the time that was measured, in hundredths. */
static inline unsigned int perf_share(const pmustat_value *value)
{
	return value->enabled_ns ? measured_share(value) : 10000;
}

/* "partial: why", into @size bytes; or nothing if the value needs no mark. Returns whether any. */
bool perf_format_mark(char *text, size_t size, const pmustat_value *value);

/* The event's name with its PMU, into @text if it has to be put together. */
const char *perf_event_name(const struct perf_column *column, char *text, size_t size);

/* Room for either. */
#define PERF_TEXT_SIZE 2400

#endif
