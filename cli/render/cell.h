/* SPDX-License-Identifier: MIT */
/* The pieces of a row that are the same in every format. */
#ifndef CLI_RENDER_CELL_H
#define CLI_RENDER_CELL_H

#include "common/marks.h"
#include "common/number.h"
#include "render/report.h"

/* Room for the text of a place. */
#define PLACE_SIZE 96

/* perf's name for the row's CPU, socket or thread, such as "S0-D0-C1"; empty with no split. */
size_t format_place(char *text, enum pmustat_split split, const struct pmustat_row *row);

/* The name of what a row counts, if it needs a column of its own: a thread's is its place. */
static inline const char *row_label(const struct pmustat_row *row)
{
	return row->kind == PMUSTAT_ROW_THREAD ? NULL : row->label;
}

/* At the end of a run nearly every task has exited, so only a series says which have. */
static inline bool row_is_shown_removed(const struct report *report, const struct pmustat_row *row)
{
	return row->removed && (report->intervals || row->kind == PMUSTAT_ROW_CGROUP);
}

/* Whether perf shows how many CPUs such a place has. */
bool place_has_cpu_count(enum pmustat_split split);

/* @count in the event's unit, as perf shows it: two decimals if its scale is a fraction. */
size_t format_count(char *text, const struct pmustat_event_info *event, uint64_t count);

/* The same for programs: six decimals, as in perf's JSON, if its scale is a fraction. */
size_t format_precise(char *text, const struct pmustat_event_info *event, uint64_t count);

/* The rest of one of a row's @rests, which may be NULL. */
static inline struct pmustat_rest rest_in(const struct pmustat_rest *rests, size_t column)
{
	return rests ? rests[column] : (struct pmustat_rest){ 0 };
}

/* A count, which in a mean need not be whole. */
static inline double true_count(const pmustat_value *values, const struct pmustat_rest *rests,
				size_t column)
{
	return (double)values[column].count + rest_in(rests, column).count;
}

/* As format_count() and format_precise(), with a mean's @rest where it is worth showing. */
size_t format_mean(char *text, const struct pmustat_event_info *event, uint64_t count, double rest);
size_t format_precise_mean(char *text, const struct pmustat_event_info *event, uint64_t count,
			   double rest);

/* With two decimals, or more if it is small. */
size_t format_metric(char *text, double value);

/* In a table: group the thousands of the number in @text, or replace it by its status. */
size_t format_for_table(char *text, const struct report *report, enum pmustat_status status);

/* The share of the time that was measured, in hundredths of a percent; 10000 only if all. */
unsigned int measured_share(const pmustat_value *value);

#endif
