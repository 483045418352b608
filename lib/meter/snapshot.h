/* SPDX-License-Identifier: MIT */
/* The inside of a snapshot. */
#ifndef LIB_METER_SNAPSHOT_H
#define LIB_METER_SNAPSHOT_H

#include <stdlib.h>

#include "sources/source.h"

/* The times of the last reads at which a total's interval was an estimate, and fell short; or 0. */
struct pms_lapses {
	uint64_t scaled_ns, partial_ns;
};

struct pmustat_snapshot {
	const pmustat_plan *plan;
	struct pms_grid grid;
	struct pmustat_row *row;
	double *spread;		    /* like the grid; NULL unless it is a mean */
	struct pmustat_rest *rest;  /* like the grid; NULL unless it comes from a mean */
	double *processes_rest;	    /* by row; the same */
	struct pms_lapses *lapses;  /* like the grid; NULL unless it holds totals */
	uint64_t *pauses;	    /* by column; see pauses.h */
	unsigned int pass;	    /* its meter's, or 0 */
	bool of_passes;		    /* it is a mean, and its columns are from different runs */
	bool lacks_rows;	    /* a cgroup may have come and gone with no row */
	bool is_interval, is_total; /* of a meter that is not cumulative; of one that is */
	uint64_t starts;	    /* of its meter so far */
	double elapsed_spread;
	uint64_t time_ns, elapsed_ns;
	char *text; /* unused room for the rows' labels */
};

/* A row with no CPU, socket or thread. */
extern const struct pmustat_row pms_anywhere;

/* The row above the combined regions, which has no values. */
static inline bool pms_row_is_heading(const struct pmustat_row *row)
{
	return row->kind == PMUSTAT_ROW_REGION && !row->has_calls;
}

/* One block, with absent values and @text_size bytes for labels. NULL if memory runs out. */
pmustat_snapshot *pms_snapshot_new(const pmustat_plan *plan, size_t rows, size_t text_size);

/* Give it the times and passes of @model. */
void pms_snapshot_time_like(pmustat_snapshot *snapshot, const pmustat_snapshot *model);

/* One with a row for each of the scope's subjects in each place. */
pmustat_snapshot *pms_snapshot_of_scope(const struct pms_scope *scope);

/* Set the label and the name of a row that has its kind and key, and the fields that repeat them.
 */
void pms_row_set_label(struct pmustat_row *row, const char *label, size_t name_offset);

/* The room that pms_snapshot_set_row() takes for the label of @row. */
size_t pms_row_text_size(const struct pmustat_row *row);

/* Copy a row, with its label into the room that was asked for. */
void pms_snapshot_set_row(pmustat_snapshot *snapshot, size_t index, const struct pmustat_row *row);

/* A snapshot with the rows and times of @model, and absent values. NULL if memory runs out. */
pmustat_snapshot *pms_snapshot_like(const pmustat_snapshot *model);

typedef int pms_comparison(const void *a, const void *b);

/* One like them, with every row that any of @runs has, each below its parent. */
pmustat_snapshot *pms_snapshot_union(pmustat_snapshot *const *runs, size_t count,
				     pms_comparison *compare);

/* @later, with the rows that only @earlier, of the same meter, has. NULL if memory runs out. */
pmustat_snapshot *pms_snapshot_overlay(const pmustat_snapshot *later,
				       const pmustat_snapshot *earlier);

/* In a sum or a mean, give each row the whole duration_time, though it was in only some parts. */
void pms_snapshot_even_durations(pmustat_snapshot *snapshot);

/* The levels of a row that later readings lack are out of date. */
void pms_snapshot_expire_levels(pmustat_snapshot *snapshot, size_t row);

/* For each row of @all, store which row of @run it is, or PMUSTAT_NO_ROW. None is used twice. */
int pms_snapshot_match(const pmustat_snapshot *all, const pmustat_snapshot *run,
		       pms_comparison *compare, size_t *match);

/* The same, but a name's only region also stands for its combined row. */
int pms_snapshot_match_counts(const pmustat_snapshot *all, const pmustat_snapshot *run,
			      pms_comparison *compare, size_t *match);

/* Add a row's value to a sum of rows, in which nothing may count twice. */
void pms_merge_row(pmustat_value *sum, const pmustat_value *value, const struct pms_event *event,
		   enum pmustat_row_kind kind, bool has_calls);
void pms_snapshot_merge(pmustat_snapshot *sum, size_t index, const pmustat_snapshot *snapshot,
			size_t row, size_t column);

/* For qsort(): pmustat_row_compare(), and the same for rows that come from different meters. */
int pms_compare_rows(const void *a, const void *b);
int pms_compare_rows_of_runs(const void *left, const void *right);

/* In a tree, work out each row's own share from its count and its children's. */
void pms_snapshot_find_self(pmustat_snapshot *snapshot);

#endif
