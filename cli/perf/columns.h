/* SPDX-License-Identifier: MIT */
/* What perf shows for each event of a plan: its name, and the figures beside it. */
#ifndef CLI_PERF_COLUMNS_H
#define CLI_PERF_COLUMNS_H

#include "common/request.h"
#include "render/format.h"

#define NO_COLUMN ((size_t)-1)

/* What a line is about: a column of the plan, or one of perf's events for a metric. */
struct perf_column {
	struct pmustat_event_info event; /* with the name that perf shows */
	size_t source;			 /* the plan's column */
	const char *pmu;		 /* goes into the name, or NULL */
	bool hidden;			 /* only its metrics are shown, under their groups' names */
	bool ratio;			 /* its source's derivation is shown */
	bool frequency;	  /* it has the cycles of one kind of core, and a clock to go with them */
	size_t stalls[2]; /* beside instructions, the plan's columns of stalled cycles */
	size_t *metric, metric_count; /* the plan's metrics that stand beside it */
};

struct perf_columns {
	struct perf_column *column; /* the plan's, and then those for metrics */
	size_t count, plan_count;
	size_t *order, shown;	       /* those that have a line */
	struct derivation *derivation; /* for each of the plan's */
	int unit_width;
};

/* The lists of metrics that were added to the plan: the user's, and then one of perf's own. */
struct perf_lists {
	bool users, topdown, defaults;
};

/* Returns 0 or -errno. */
int perf_columns_init(struct perf_columns *columns, const struct request *request, bool by_cpu,
		      struct perf_lists lists);
void perf_columns_free(struct perf_columns *columns);

struct perf_figure {
	const struct pmustat_metric_info *metric; /* NULL for one of perf's own ratios */
	bool known;
	bool of_time; /* a rate or a share of the CPUs, which --metric-only leaves out */
	bool absent;
	enum pmustat_status status; /* of a metric, with its reason */
	const char *reason;
	double value;
	unsigned int decimals;
	char suffix[2]; /* in a table */
	char unit[256];
};

/* The figure at *@next, from 0, beside @column in the record's row. Returns false at the end. */
bool perf_next_figure(const struct perf_columns *columns, const struct record *record,
		      size_t column, size_t *next, struct perf_figure *figure);

/* Whether perf's columns alone would pass the number off as a whole, true count. */
static inline bool perf_needs_mark(enum pmustat_status status)
{
	return pmustat_status_has_number(status) && status != PMUSTAT_EXACT &&
	       status != PMUSTAT_SCALED;
}

#endif
