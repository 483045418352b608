/* SPDX-License-Identifier: MIT */
/* Which rows of a table are listed, and in what order. */
#ifndef CLI_TOP_VIEW_H
#define CLI_TOP_VIEW_H

#include "top/table.h"

#define SORT_BY_NAME (-1)
#define REMOVED " (removed)"

struct view {
	struct table table;
	int sort; /* a column, largest first; or SORT_BY_NAME */
	bool reversed, own, flat;
	bool workloads; /* a flat list of the leaves, less pods' sandboxes */
	bool hide_idle;
	char filter[256];

	struct node **line;
	size_t line_count;
	size_t idle_count; /* of the nodes that are hidden for that */
	size_t cursor;	   /* the line of the selected node */
	size_t scroll;	   /* the first line on the screen */
	int widest_name;   /* so far: it never shrinks, so that the columns stay put */
};

/*
 * List the lines again, after any change to the table or the settings. A selected node that is no
 * longer listed passes the selection to another. Returns false if memory ran out.
 */
bool view_arrange(struct view *view);

/* Move the selection by @lines, as far as there are any. */
void view_move(struct view *view, long lines);

/* Scroll no more than it takes to show the selection in @height lines. */
void view_reveal(struct view *view, size_t height);

/* While a filter is set, no node is folded. */
static inline bool view_is_folded(const struct view *view, const struct node *node)
{
	return node->folded && node->has_children && !view->filter[0];
}

static inline void view_set_flat(struct view *view, bool flat, bool workloads)
{
	view->flat = flat;
	view->workloads = workloads;
	view->widest_name = 0;
}

/* Such as "14 cgroups, 5 idle hidden  own share  every 1 s". */
void view_describe(const struct view *view, uint64_t interval_ms, char *text, size_t size);

/* Forget the rows, and keep the settings. */
void view_clear(struct view *view);

#endif
