/* SPDX-License-Identifier: MIT */
/* The inside of a snapshot. */
#ifndef LIB_METER_SNAPSHOT_H
#define LIB_METER_SNAPSHOT_H

#include "sources/source.h"

struct pmustat_snapshot {
	const pmustat_plan *plan;
	struct pms_grid grid;
	struct pmustat_row *row;
	double *spread; /* like the grid; NULL unless it is a mean */
	double elapsed_spread;
	uint64_t time_ns, elapsed_ns;
	char *text; /* unused room for the rows' names */
};

/* One block, with absent values and @text_size bytes for names. NULL if memory runs out. */
pmustat_snapshot *pms_snapshot_new(const pmustat_plan *plan, size_t rows, size_t text_size);

/* Copy a name of @length bytes, and a NUL, into the room that was asked for. */
const char *pms_snapshot_keep(pmustat_snapshot *snapshot, const char *text, size_t length);

/* The room that pms_snapshot_set_row() takes for the names of @row. */
size_t pms_row_text_size(const struct pmustat_row *row);

/* Copy a row, with its names into the room that was asked for. */
void pms_snapshot_set_row(pmustat_snapshot *snapshot, size_t index, const struct pmustat_row *row);

/* A snapshot with the rows and times of @model, and absent values. NULL if memory runs out. */
pmustat_snapshot *pms_snapshot_like(const pmustat_snapshot *model);

/* The same with every row that any of @runs has, each cgroup below its parent. */
pmustat_snapshot *pms_snapshot_union(pmustat_snapshot *const *runs, size_t count);

/* For each row of @all, store which row of @run it is, or PMUSTAT_NO_ROW. None is used twice. */
int pms_snapshot_match(const pmustat_snapshot *all, const pmustat_snapshot *run, size_t *match);

/* Some total order of rows by thread and place, for searching. */
int pms_compare_places(const struct pmustat_row *a, const struct pmustat_row *b);

/* Work out each cgroup's own share from its count and its children's. */
void pms_snapshot_find_self(pmustat_snapshot *snapshot);

#endif
