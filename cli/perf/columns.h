/* SPDX-License-Identifier: MIT */
/* What perf shows for each event of a plan: its name, and the figures beside it. */
#ifndef CLI_PERF_COLUMNS_H
#define CLI_PERF_COLUMNS_H

#include "render/format.h"

#define NO_COLUMN ((size_t)-1)

struct perf_column {
	const struct pmustat_event_info *event;
	const char *pmu; /* follows the name in brackets, or NULL */
	bool hidden;
	bool frequency;	  /* it has the cycles of one kind of core, and a clock to go with them */
	size_t stalls[2]; /* beside instructions, the columns of stalled cycles */
	size_t metric, count; /* its share of perf_columns.metric */
};

struct perf_columns {
	struct perf_column *column;
	struct derivation *derivation;
	size_t *metric; /* indexes in the plan, by the column that they stand beside */
	int unit_width;
};

/*
 * With @grouped, the metrics are those of a default run: they all stand in place of their first
 * event, under their groups' names. Returns 0 or -ENOMEM.
 */
int perf_columns_init(struct perf_columns *columns, const pmustat_plan *plan, bool by_cpu,
		      bool grouped);
void perf_columns_free(struct perf_columns *columns);

struct perf_figure {
	const struct pmustat_metric_info *metric; /* NULL for one of perf's own ratios */
	bool known;
	bool of_time; /* a rate or a share of the CPUs, which --metric-only leaves out */
	bool absent;
	double value;
	unsigned int decimals;
	char suffix[2]; /* in a table */
	char unit[256];
};

/* The figure at *@next, from 0, beside @column in the record's row. Returns false at the end. */
bool perf_next_figure(const struct perf_columns *columns, const struct record *record,
		      size_t column, size_t *next, struct perf_figure *figure);

/* Which of perf's default groups a metric is shown in: 1 for TopdownL1. */
unsigned int perf_topdown_level(const struct pmustat_metric_info *metric);

/* Whether perf's columns alone would pass the number off as a whole, true count. */
static inline bool perf_needs_mark(enum pmustat_status status)
{
	return pmustat_status_has_number(status) && status != PMUSTAT_EXACT &&
	       status != PMUSTAT_SCALED;
}

#endif
