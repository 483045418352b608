/* SPDX-License-Identifier: MIT */
/* The parts of stat's table. */
#ifndef CLI_RENDER_TABLE_H
#define CLI_RENDER_TABLE_H

#include "common/layout.h"
#include "render/format.h"

/* The table that has a line for each count and each metric. */
struct table {
	struct record *record;
	struct layout layout;
	struct layout_column time, place, cpus, number, unit, name;
	char time_text[NUMBER_SIZE];
	size_t time_length;
};

/* Start a line of the current row with its time and place, and then a number. */
void table_begin_line(struct table *table, const char *number, size_t length);

/* metrics.c: a line for each metric of the current row, or with --topdown its bars. */
void render_metrics(struct table *table);

/* tree.c: for rows that have labels, a line for each row and a column for each event and metric. */
void render_tree(const struct record *record);

/* reasons.c: a line for each reason that has not been given yet, with the events that it is about.
 */
void render_reasons(struct report *report, const pmustat_snapshot *snapshot);

#endif
