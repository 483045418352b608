/* SPDX-License-Identifier: MIT */
/* Rows that outlive a snapshot, so that each keeps its history and whether it is folded. */
#ifndef CLI_TOP_TABLE_H
#define CLI_TOP_TABLE_H

#include "top/columns.h"

#define HISTORY 16

struct node {
	const struct pmustat_row *about; /* in the table's snapshot */
	size_t row;
	const struct workload *workload; /* NULL in the per-CPU view */
	const char *name;		 /* its title, or else what it adds to its parent's path */
	struct node *parent;
	bool has_children, folded, seen;

	/* Set when the view is arranged; links lead only to nodes that pass the filter. */
	bool passes;
	struct node *child, *sibling;

	struct cell cell[]; /* by turn, then column, then total or own */
};

/* Start from all zero, and set the first two fields and the root of the names. */
struct table {
	const struct columns *columns;
	bool by_cpu;
	struct workloads names;
	pmustat_snapshot *snapshot;
	struct node **node; /* by row */
	struct node **by_id;
	size_t count;
	unsigned int turn;
	struct node *selected; /* when it vanishes, its nearest ancestor; may be NULL */
};

/* Take over @snapshot as the newest. Returns false if memory ran out, leaving the table as it was.
 */
bool table_update(struct table *table, pmustat_snapshot *snapshot);

/* A node's cell of @age updates ago, up to HISTORY - 1. */
static inline struct cell *table_cell(const struct table *table, struct node *node, size_t column,
				      bool own, unsigned int age)
{
	size_t turn = (table->turn + HISTORY - age) % HISTORY;

	return &node->cell[(turn * table->columns->count + column) * 2 + own];
}

/* Forget all rows. */
void table_clear(struct table *table);

#endif
