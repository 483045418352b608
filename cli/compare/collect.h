/* SPDX-License-Identifier: MIT */
/* From a plan to rows, and from each run's readings to the series of those rows. */
#ifndef CLI_COMPARE_COLLECT_H
#define CLI_COMPARE_COLLECT_H

#include "common/request.h"
#include "compare/record.h"

enum row_kind {
	ROW_WALL_TIME,
	ROW_PEAK_MEMORY,
	ROW_EVENT,
	ROW_METRIC
};

/* Every measured command has one series for each row, in the same order. */
struct row {
	enum row_kind kind;
	size_t index; /* among the plan's events or metrics */
	char *name;
	const char *generic; /* or NULL */
	bool noisy;	     /* other work on the machine can multiply its value in a single run */
};

struct rows {
	const pmustat_plan *plan;
	struct row *row;
	size_t count;
};

/* These return 0, or EXIT_OWN after a message. */

/* Needs a finished plan on which no meter has been opened. */
int rows_of_plan(struct rows *rows, const pmustat_plan *plan);
void rows_free(struct rows *rows);

/* Fill in the machine, the date and what was asked for, and give each command empty series. */
int record_begin(struct record *record, const struct request *request, const struct rows *rows,
		 char *const *commands, size_t count);

/* How many rounds have been collected. */
static inline size_t rounds_in(const struct record *record, const struct rows *rows)
{
	return record->subject->series[ROW_WALL_TIME].count / pmustat_plan_passes(rows->plan);
}

int subject_reserve(struct subject *subject, const struct rows *rows, size_t rounds);

/* Add one round of a command: an outcome and a snapshot for each pass of the plan. */
int collect(struct subject *subject, const struct rows *rows,
	    const struct pmustat_outcome *outcomes, pmustat_snapshot *const *snapshots);

#endif
