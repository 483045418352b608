// SPDX-License-Identifier: MIT
// A snapshot of cgroups as a table with the tree at its right, where long names disturb nothing.
#include "render/tree.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/escape.h"
#include "render/cell.h"
#include "render/metrics.h"

#define NOTE_SIZE 24
#define CELL_SIZE (NUMBER_SIZE + 2 * NOTE_SIZE)
#define TIME_WIDTH 9
#define GAP 2

struct column {
	const char *name, *unit, *pmu;
	size_t index;
	bool metric;
	int width;
};

struct branch {
	bool has_children, has_next;
};

struct tree {
	const struct report *report;
	struct out *out;
	const pmustat_snapshot *snapshot;
	const pmustat_plan *plan;
	size_t rows, places;
	struct column *column;
	size_t column_count;
	struct branch *branch; /* by row */
	bool *continues;       /* by depth: the line down from an ancestor goes on */
	int place_width;
	unsigned int statuses; /* a bit for each that has been shown */
};

static const struct pmustat_row *row_at(const struct tree *tree, size_t row)
{
	return pmustat_snapshot_row(tree->snapshot, row);
}

/* A default that this machine lacks would be a column of nothing. */
static bool is_shown(const struct tree *tree, size_t index)
{
	const struct pmustat_event_info *event = pmustat_plan_event(tree->plan, index);
	const pmustat_value *first = &pmustat_snapshot_values(tree->snapshot, 0)[index];

	return event->requested &&
	       !(event->optional && !first->absent && first->status == PMUSTAT_UNSUPPORTED);
}

static void choose_columns(struct tree *tree)
{
	for (size_t i = 0; i < pmustat_plan_event_count(tree->plan); i++) {
		const struct pmustat_event_info *event = pmustat_plan_event(tree->plan, i);

		if (is_shown(tree, i))
			tree->column[tree->column_count++] = (struct column){ .name = event->name,
									      .unit = event->unit,
									      .index = i };
	}
	for (size_t i = 0; i < pmustat_plan_metric_count(tree->plan); i++) {
		const struct pmustat_metric_info *metric = pmustat_plan_metric(tree->plan, i);

		tree->column[tree->column_count++] = (struct column){ .name = metric->name,
								      .unit = metric->unit,
								      .pmu = metric->pmu,
								      .index = i,
								      .metric = true };
	}
}

static void find_branches(struct tree *tree)
{
	for (size_t row = tree->rows; row--;) {
		size_t parent = row_at(tree, row)->parent;

		if (parent == PMUSTAT_NO_ROW)
			continue;
		tree->branch[row].has_next = tree->branch[parent].has_children;
		tree->branch[parent].has_children = true;
	}
	while (tree->places < tree->rows &&
	       row_at(tree, tree->places)->cgroup_id == row_at(tree, 0)->cgroup_id &&
	       tree->report->split != PMUSTAT_SPLIT_NONE)
		tree->places++;
}

/* Append a formatted @number to @text, with what is known about it; @share is in percent. */
static int mark(struct tree *tree, char *text, char *number, enum pmustat_status status,
		unsigned int share)
{
	char *end = text + strlen(text);

	tree->statuses |= 1U << status;
	if (!pmustat_status_has_number(status))
		return snprintf(text, CELL_SIZE, "<%s>", pmustat_status_name(status));
	if (!tree->report->ungrouped)
		group_thousands(number);
	if (status == PMUSTAT_SCALED)
		end += snprintf(end, NOTE_SIZE, "(%u%%) ~", share);
	if (status == PMUSTAT_PARTIAL)
		*end++ = '>';
	return stpcpy(end, number) - text;
}

static int format_metric_cell(struct tree *tree, char *text, size_t index, size_t row, bool own)
{
	struct pmustat_metric_value metric;
	char number[NUMBER_SIZE] = "";

	pmustat_snapshot_metric(tree->snapshot, row, index, own, &metric);
	if (metric.absent)
		return 0;
	if (pmustat_status_has_number(metric.status))
		format_metric(number, metric.value);
	if (pmustat_plan_metric(tree->plan, index)->upper_bound)
		snprintf(text, NOTE_SIZE, "<= ");
	return mark(tree, text, number, metric.status, metric.measured * 100);
}

static int format_event_cell(struct tree *tree, char *text, size_t index, size_t row, bool own)
{
	const pmustat_value *value = &pmustat_snapshot_values(tree->snapshot, row)[index];
	double spread = own ? -1 : pmustat_snapshot_spread(tree->snapshot, row, index);
	char number[NUMBER_SIZE];

	if (value->absent)
		return 0;
	format_count(number, pmustat_plan_event(tree->plan, index),
		     own ? value->self : value->count);
	if (spread > 0)
		snprintf(text, NOTE_SIZE, "(+- %.2f%%) ", spread * 100);
	return mark(tree, text, number, value->status, measured_share(value) / 100);
}

static int format_cell(struct tree *tree, char *text, const struct column *column, size_t row,
		       bool own)
{
	*text = '\0';
	return (column->metric ? format_metric_cell : format_event_cell)(tree, text, column->index,
									 row, own);
}

static int widest(int a, int b)
{
	return a > b ? a : b;
}

/* A heading is a name, and under it the unit or the kind of core. */
static const char *subheading(const struct column *column)
{
	return column->pmu ? column->pmu : column->unit;
}

static void measure(struct tree *tree)
{
	char text[CELL_SIZE];

	for (struct column *column = tree->column; column < tree->column + tree->column_count;
	     column++) {
		column->width = widest(plain_width(column->name), plain_width(subheading(column)));
		for (size_t row = 0; row < tree->rows; row++)
			for (int own = 0; own <= tree->branch[row].has_children; own++)
				column->width = widest(column->width,
						       format_cell(tree, text, column, row, own));
	}
	for (size_t place = 0; place < tree->places; place++)
		tree->place_width =
			widest(tree->place_width,
			       format_place(text, tree->report->split, row_at(tree, place)));
}

static void write_right(struct out *out, const char *text, int width)
{
	out_spaces(out, GAP + width - plain_width(text));
	out_plain(out, text);
}

static void write_margin(const struct tree *tree, const char *time, const char *place)
{
	if (tree->report->intervals)
		write_right(tree->out, time, TIME_WIDTH);
	if (tree->place_width)
		write_right(tree->out, place, tree->place_width);
}

static void write_headings(const struct tree *tree)
{
	size_t units = 0;

	write_margin(tree, "time", "");
	for (size_t i = 0; i < tree->column_count; i++) {
		write_right(tree->out, tree->column[i].name, tree->column[i].width);
		if (*subheading(&tree->column[i]))
			units = i + 1;
	}
	out_text(tree->out, "  cgroup\n");
	if (!units)
		return;
	write_margin(tree, "", "");
	for (size_t i = 0; i < units; i++)
		write_right(tree->out, subheading(&tree->column[i]), tree->column[i].width);
	out_char(tree->out, '\n');
}

static void write_cells(struct tree *tree, size_t row, bool own)
{
	char time[NUMBER_SIZE], place[PLACE_SIZE], text[CELL_SIZE];

	format_decimal(time, pmustat_snapshot_time_ns(tree->snapshot) / 1000000, 3);
	format_place(place, tree->report->split, row_at(tree, row));
	write_margin(tree, time, place);
	for (size_t i = 0; i < tree->column_count; i++) {
		int length = format_cell(tree, text, &tree->column[i], row, own);

		out_spaces(tree->out, GAP + tree->column[i].width - length);
		out_bytes(tree->out, text, length);
	}
	out_spaces(tree->out, GAP);
}

static void write_twig(const struct tree *tree, unsigned int depth, bool has_next)
{
	for (unsigned int level = 1; level < depth; level++)
		out_text(tree->out, tree->continues[level] ? "|  " : "   ");
	if (depth)
		out_text(tree->out, has_next ? "|- " : "`- ");
}

static void write_cgroup(struct tree *tree, size_t index)
{
	const struct pmustat_row *row = row_at(tree, index);
	const char *name = row->cgroup;

	if (row->parent != PMUSTAT_NO_ROW) {
		name += strlen(row_at(tree, row->parent)->cgroup);
		name += *name == '/';
	}
	write_cells(tree, index, false);
	write_twig(tree, row->depth, tree->branch[index].has_next);
	out_plain(tree->out, name);
	out_text(tree->out, row->removed ? "  (removed)\n" : "\n");
	tree->continues[row->depth] = tree->branch[index].has_next;
	if (!tree->branch[index].has_children)
		return;
	write_cells(tree, index, true);
	write_twig(tree, row->depth + 1, true);
	out_text(tree->out, "(own share)\n");
}

static void write_tree(struct tree *tree)
{
	choose_columns(tree);
	find_branches(tree);
	measure(tree);
	if (tree->report->intervals && tree->report->started)
		out_char(tree->out, '\n');
	write_headings(tree);
	for (size_t place = 0; place < tree->places; place++)
		for (size_t row = place; row < tree->rows; row += tree->places)
			write_cgroup(tree, row);
	if (tree->statuses & 1U << PMUSTAT_SCALED)
		out_text(tree->out, "  ~ estimated from the share of the time that was measured\n");
	if (tree->statuses & 1U << PMUSTAT_PARTIAL)
		out_text(tree->out, "  > partial: some of it is known to be missing\n");
}

void render_tree(const struct report *report, const pmustat_snapshot *snapshot)
{
	struct tree tree = {
		.report = report,
		.out = report->out,
		.snapshot = snapshot,
		.plan = pmustat_snapshot_plan(snapshot),
		.rows = pmustat_snapshot_row_count(snapshot),
		.places = 1,
	};

	if (!tree.rows) {
		out_text(tree.out, "  no cgroup is left to report on\n");
		return;
	}
	tree.column =
		calloc(pmustat_plan_event_count(tree.plan) + pmustat_plan_metric_count(tree.plan),
		       sizeof(*tree.column));
	tree.branch = calloc(tree.rows, sizeof(*tree.branch));
	tree.continues = calloc(tree.rows, sizeof(*tree.continues));
	if (tree.column && tree.branch && tree.continues)
		write_tree(&tree);
	else
		tree.out->error = -ENOMEM;
	free(tree.column);
	free(tree.branch);
	free(tree.continues);
}
