// SPDX-License-Identifier: MIT
/* Lining up the rows of snapshots, between which rows come and go. */
#include <stdlib.h>
#include <string.h>

#include "meter/snapshot.h"

/*
 * Find @row, under the same parent, among the unmatched rows of @all. Runs list their rows in the
 * same order, so that is nearly always the one at @cursor.
 */
static size_t find_unmatched(const pmustat_snapshot *all, const size_t *match,
			     const struct pmustat_row *row, size_t cursor, pms_comparison *compare)
{
	for (size_t i = 0; i < all->grid.rows; i++) {
		size_t at = (cursor + i) % all->grid.rows, parent = all->row[at].parent;

		if (match[at] == PMUSTAT_NO_ROW && !compare(&all->row[at], row) &&
		    (parent == PMUSTAT_NO_ROW || match[parent] == row->parent))
			return at;
	}
	return PMUSTAT_NO_ROW;
}

/* A binary search of these shows that a row is new; find_unmatched() would have to try them all. */
static struct pmustat_row *sorted_rows(const pmustat_snapshot *all, pms_comparison *compare)
{
	struct pmustat_row *sorted = calloc(all->grid.rows + 1, sizeof(*sorted));

	if (sorted) {
		memcpy(sorted, all->row, all->grid.rows * sizeof(*sorted));
		qsort(sorted, all->grid.rows, sizeof(*sorted), compare);
	}
	return sorted;
}

int pms_snapshot_match(const pmustat_snapshot *all, const pmustat_snapshot *run,
		       pms_comparison *compare, size_t *match)
{
	struct pmustat_row *sorted = NULL;
	size_t count = all->grid.rows;

	for (size_t row = 0; row < count; row++)
		match[row] = PMUSTAT_NO_ROW;
	for (size_t row = 0, cursor = 0; row < run->grid.rows; row++) {
		const struct pmustat_row *wanted = &run->row[row];
		size_t at;

		if (cursor == count || compare(&all->row[cursor], wanted)) {
			if (!sorted && !(sorted = sorted_rows(all, compare)))
				return -ENOMEM;
			if (!bsearch(wanted, sorted, count, sizeof(*sorted), compare))
				continue;
		}
		at = find_unmatched(all, match, wanted, cursor, compare);
		if (at != PMUSTAT_NO_ROW) {
			match[at] = row;
			cursor = at + 1;
		}
	}
	free(sorted);
	return 0;
}

/* A row of one of the two snapshots that are being joined. */
struct link {
	const struct pmustat_row *row;
	struct link *parent, *next;
	size_t index;
};

/* Link the rows of both in order. @of_run has the link of each row of @run that @all has too. */
static void chain(struct link *head, struct link *links, struct link **of_run,
		  const pmustat_snapshot *all, const pmustat_snapshot *run)
{
	struct link *last = head;

	for (size_t row = 0; row < all->grid.rows; row++) {
		size_t parent = all->row[row].parent;

		links[row].row = &all->row[row];
		links[row].parent = parent == PMUSTAT_NO_ROW ? NULL : &links[parent];
		last = last->next = &links[row];
	}
	last = head;
	for (size_t row = 0; row < run->grid.rows; last = of_run[row++]) {
		struct link *link = &links[all->grid.rows + row];
		size_t parent = run->row[row].parent;

		if (of_run[row])
			continue;
		/* Insert it after the whole subtree of the row before it. */
		while (last->next && last->next->row->depth > run->row[row].depth)
			last = last->next;
		*link = (struct link){ &run->row[row],
				       parent == PMUSTAT_NO_ROW ? NULL : of_run[parent], last->next,
				       0 };
		of_run[row] = last->next = link;
	}
}

static pmustat_snapshot *from_chain(const pmustat_plan *plan, struct link *first)
{
	size_t rows = 0, text_size = 0;
	pmustat_snapshot *snapshot;

	for (struct link *link = first; link; link = link->next) {
		link->index = rows++;
		text_size += pms_row_text_size(link->row);
	}
	snapshot = pms_snapshot_new(plan, rows, text_size);
	for (const struct link *link = first; snapshot && link; link = link->next) {
		pms_snapshot_set_row(snapshot, link->index, link->row);
		snapshot->row[link->index].parent =
			link->parent ? link->parent->index : PMUSTAT_NO_ROW;
	}
	return snapshot;
}

static pmustat_snapshot *join_rows(const pmustat_snapshot *all, const pmustat_snapshot *run,
				   pms_comparison *compare)
{
	struct link head = { 0 },
		    *links = calloc(all->grid.rows + run->grid.rows + 1, sizeof(head));
	struct link **of_run = calloc(run->grid.rows + 1, sizeof(struct link *));
	size_t *match = calloc(all->grid.rows + 1, sizeof(*match));
	pmustat_snapshot *joined = NULL;

	if (links && of_run && match && !pms_snapshot_match(all, run, compare, match)) {
		for (size_t row = 0; row < all->grid.rows; row++)
			if (match[row] != PMUSTAT_NO_ROW)
				of_run[match[row]] = &links[row];
		chain(&head, links, of_run, all, run);
		joined = from_chain(all->plan, head.next);
	}
	free(match);
	free(of_run);
	free(links);
	return joined;
}

static bool has_no_region(const pmustat_snapshot *snapshot)
{
	return snapshot->grid.rows && snapshot->row->kind == PMUSTAT_ROW_REGION &&
	       snapshot->row->key == PMS_NO_REGION;
}

static pmustat_snapshot *join(const pmustat_snapshot *all, const pmustat_snapshot *run,
			      pms_comparison *compare)
{
	if (has_no_region(all) || has_no_region(run))
		return pms_snapshot_like(has_no_region(all) ? run : all);
	return join_rows(all, run, compare);
}

pmustat_snapshot *pms_snapshot_union(pmustat_snapshot *const *runs, size_t count,
				     pms_comparison *compare)
{
	pmustat_snapshot *all = pms_snapshot_like(runs[0]);

	for (size_t i = 1; all && i < count; i++) {
		pmustat_snapshot *joined = join(all, runs[i], compare);

		pmustat_snapshot_free(all);
		all = joined;
	}
	for (size_t i = 0; all && i < count; i++)
		all->lacks_rows |= runs[i]->lacks_rows;
	return all;
}

static int copy_values(pmustat_snapshot *to, const pmustat_snapshot *from)
{
	size_t columns = to->grid.columns, *match = calloc(to->grid.rows + 1, sizeof(*match));
	int ret = match ? pms_snapshot_match(to, from, pms_compare_rows, match) : -ENOMEM;

	for (size_t row = 0; !ret && row < to->grid.rows; row++) {
		if (match[row] == PMUSTAT_NO_ROW) {
			pms_snapshot_expire_levels(to, row);
			continue;
		}
		memcpy(pms_grid_at(&to->grid, row, 0), pms_grid_at(&from->grid, match[row], 0),
		       columns * sizeof(*to->grid.value));
		if (to->lapses && from->lapses)
			memcpy(&to->lapses[row * columns], &from->lapses[match[row] * columns],
			       columns * sizeof(*to->lapses));
	}
	free(match);
	return ret;
}

pmustat_snapshot *pms_snapshot_overlay(const pmustat_snapshot *later,
				       const pmustat_snapshot *earlier)
{
	pmustat_snapshot *both = join(later, earlier, pms_compare_rows);

	if (!both)
		return NULL;
	both->time_ns = later->time_ns;
	if (later->lapses)
		both->lapses =
			calloc(both->grid.rows * both->grid.columns + 1, sizeof(*both->lapses));
	if ((later->lapses && !both->lapses) || copy_values(both, earlier) ||
	    copy_values(both, later)) {
		pmustat_snapshot_free(both);
		return NULL;
	}
	return both;
}
