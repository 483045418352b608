// SPDX-License-Identifier: MIT
/* Sorting, filtering and folding. */
#include "top/view.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "top/label.h"

/* A cgroup that works now and then should not come and go at every refresh. */
#define IDLE_REFRESHES 5

static int compare_names(const struct view *view, const struct node *a, const struct node *b)
{
	int order = view->table.by_cpu ? 0 : label_compare(a, b, view->flat);

	return order ?: pmustat_row_compare(a->about, b->about);
}

/* Rows without a number come last in either direction. */
static int compare_lines(const void *left, const void *right, void *context)
{
	struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
	const struct view *view = context;
	int sign = view->reversed ? -1 : 1;
	const struct cell *x, *y;

	if (!view->flat && a->parent != b->parent)
		return a->about->parent < b->about->parent ? -1 : 1;
	if (view->sort == SORT_BY_NAME)
		return sign * compare_names(view, a, b);
	x = table_cell(&view->table, a, view->sort, view->own, 0);
	y = table_cell(&view->table, b, view->sort, view->own, 0);
	if (cell_has_number(x) != cell_has_number(y))
		return cell_has_number(x) ? -1 : 1;
	if (cell_has_number(x) && x->value != y->value)
		return x->value > y->value ? -sign : sign;
	return compare_names(view, a, b);
}

/* A starved cgroup has no CPU time, but it waits. What it holds in the cache does not count. */
static bool is_idle(const struct table *table, struct node *node)
{
	for (size_t i = 0; i < table->columns->count; i++)
		for (int age = 0; table->columns->column[i].per_second && age < IDLE_REFRESHES;
		     age++) {
			const struct cell *cell = table_cell(table, node, i, false, age);

			if (cell_has_number(cell) && cell->value > 0)
				return false;
		}
	return true;
}

static bool is_workload(const struct node *node)
{
	const char *kind = node->workload->identity.kind;

	return !node->has_children && !(kind && !strcmp(kind, "sandbox"));
}

static bool passes(struct view *view, struct node *node, const char *wanted)
{
	bool hidden;

	if ((*wanted && !label_matches(node, wanted)) || (view->workloads && !is_workload(node)))
		return false;
	hidden = view->hide_idle && is_idle(&view->table, node);
	view->idle_count += hidden;
	return !hidden;
}

/* List the nodes that pass, and in a tree those that lead to them. */
static void apply_filter(struct view *view)
{
	const struct table *table = &view->table;
	char wanted[sizeof(view->filter)];
	size_t length =
		snprintf(wanted, sizeof(wanted), "%s", view->filter + strspn(view->filter, " "));

	while (length && wanted[length - 1] == ' ')
		wanted[--length] = '\0';
	view->idle_count = 0;
	for (size_t row = 0; row < table->count; row++) {
		struct node *node = table->node[row];

		node->passes = passes(view, node, wanted);
		node->child = node->sibling = NULL;
	}
	view->line_count = 0;
	for (size_t row = table->count; row--;) {
		struct node *node = table->node[row];

		if (node->passes)
			view->line[view->line_count++] = node;
		if (node->passes && node->parent && !view->flat)
			node->parent->passes = true;
	}
}

/* Put the sorted lines in tree order, which leaves out what is folded away. */
static void nest(struct view *view)
{
	struct node *next = NULL;

	while (view->line_count) {
		struct node *node = view->line[--view->line_count];
		struct node **first = node->parent ? &node->parent->child : &next;

		node->sibling = *first;
		*first = node;
	}
	while (next) {
		view->line[view->line_count++] = next;
		if (next->child && !view_is_folded(view, next)) {
			next = next->child;
			continue;
		}
		while (next && !next->sibling)
			next = next->parent;
		next = next ? next->sibling : NULL;
	}
}

static size_t find_line(const struct view *view, const struct node *node)
{
	for (; node; node = node->parent)
		for (size_t line = 0; line < view->line_count; line++)
			if (view->line[line] == node)
				return line;
	return 0;
}

bool view_arrange(struct view *view)
{
	struct node **line = reallocarray(view->line, view->table.count + 1, sizeof(*line));

	view->line_count = 0;
	if (!line)
		return false;
	view->line = line;
	apply_filter(view);
	qsort_r(line, view->line_count, sizeof(*line), compare_lines, view);
	if (!view->flat)
		nest(view);
	view->cursor = find_line(view, view->table.selected);
	view_move(view, 0);
	return true;
}

void view_move(struct view *view, long lines)
{
	long line = (long)view->cursor + lines, last = (long)view->line_count - 1;

	if (!view->line_count)
		return;
	view->cursor = line < 0 ? 0 : line > last ? last : line;
	view->table.selected = view->line[view->cursor];
}

void view_reveal(struct view *view, size_t height)
{
	if (view->scroll + height > view->line_count)
		view->scroll = view->line_count > height ? view->line_count - height : 0;
	if (view->scroll > view->cursor)
		view->scroll = view->cursor;
	if (height && view->scroll + height <= view->cursor)
		view->scroll = view->cursor - height + 1;
}

void view_describe(const struct view *view, uint64_t interval_ms, char *text, size_t size)
{
	size_t count = view->workloads ? view->line_count + view->idle_count : view->table.count;
	char hidden[48] = "";

	if (view->hide_idle)
		snprintf(hidden, sizeof(hidden), ", %zu idle hidden", view->idle_count);
	snprintf(text, size, "%zu %s%s%s  %severy %g s", count,
		 view->table.by_cpu ? "CPU"
		 : view->workloads  ? "workload"
				    : "cgroup",
		 count == 1 ? "" : "s", hidden,
		 view->workloads ? ""
		 : view->own	 ? "own share  "
				 : "subtree totals  ",
		 (double)interval_ms / 1000);
}

void view_clear(struct view *view)
{
	table_clear(&view->table);
	free(view->line);
	view->line = NULL;
	view->line_count = view->cursor = view->scroll = 0;
}
