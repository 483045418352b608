// SPDX-License-Identifier: MIT
/* Matching each snapshot's rows with those of the one before. */
#include "top/table.h"

#include <stdlib.h>
#include <string.h>

static int compare_row(const void *about, const void *element)
{
	return pmustat_row_compare(about, (*(struct node *const *)element)->about);
}

static int compare_nodes(const void *left, const void *right)
{
	return compare_row((*(struct node *const *)left)->about, right);
}

static struct node *find_or_make(const struct table *table, const struct pmustat_row *about)
{
	struct node **found = NULL;

	if (table->count)
		found = bsearch(about, table->by_id, table->count, sizeof(*found), compare_row);
	if (found && !(*found)->seen)
		return *found;
	return calloc(1, sizeof(struct node) +
				 sizeof(struct cell) * HISTORY * table->columns->count * 2);
}

/* Mark the nodes of @snapshot's rows as seen. If memory runs out, undo that. */
static bool match_rows(const struct table *table, const pmustat_snapshot *snapshot,
		       struct node **node, size_t count)
{
	for (size_t row = 0; row < count; row++) {
		node[row] = find_or_make(table, pmustat_snapshot_row(snapshot, row));
		if (node[row]) {
			node[row]->seen = true;
			continue;
		}
		while (row--) {
			node[row]->seen = false;
			if (!node[row]->about)
				free(node[row]);
		}
		return false;
	}
	return true;
}

/* Keep the survivors in order at the start of @by_id, and return how many they are. */
static size_t drop_unseen(struct table *table, struct node **by_id)
{
	size_t kept = 0;

	while (table->selected && !table->selected->seen)
		table->selected = table->selected->parent;
	for (size_t i = 0; i < table->count; i++)
		if (table->by_id[i]->seen)
			by_id[kept++] = table->by_id[i];
		else
			free(table->by_id[i]);
	return kept;
}

static void refresh_node(struct table *table, size_t row)
{
	struct node *node = table->node[row];
	const struct pmustat_row *about = pmustat_snapshot_row(table->snapshot, row);

	node->about = about;
	node->row = row;
	node->seen = node->has_children = false;
	node->parent = about->parent == PMUSTAT_NO_ROW ? NULL : table->node[about->parent];
	node->workload = workloads_of(&table->names, about);
	node->name = node->workload && node->workload->title ? node->workload->title : about->name;
	if (node->parent)
		node->parent->has_children = true;
	for (size_t i = 0; i < table->columns->count; i++)
		for (int own = 0; own < 2; own++)
			column_read(&table->columns->column[i], table->snapshot, row, own,
				    table_cell(table, node, i, own, 0));
}

bool table_update(struct table *table, pmustat_snapshot *snapshot)
{
	size_t count = pmustat_snapshot_row_count(snapshot), kept;
	struct node **node = calloc(2 * count + 1, sizeof(*node)), **by_id = node + count;

	if (!node || (!table->by_cpu && workloads_update(&table->names, snapshot)) ||
	    !match_rows(table, snapshot, node, count)) {
		free(node);
		pmustat_snapshot_free(snapshot);
		return false;
	}
	kept = drop_unseen(table, by_id);
	free(table->node);
	pmustat_snapshot_free(table->snapshot);
	table->snapshot = snapshot;
	table->node = node;
	table->by_id = by_id;
	table->count = count;
	table->turn++;
	for (size_t row = 0; row < count; row++)
		refresh_node(table, row);
	if (kept < count) {
		memcpy(by_id, node, count * sizeof(*node));
		qsort(by_id, count, sizeof(*by_id), compare_nodes);
	}
	return true;
}

void table_clear(struct table *table)
{
	for (size_t row = 0; row < table->count; row++)
		free(table->node[row]);
	free(table->node);
	pmustat_snapshot_free(table->snapshot);
	workloads_free(&table->names);
	*table = (struct table){ .columns = table->columns,
				 .by_cpu = table->by_cpu,
				 .names = table->names };
}
