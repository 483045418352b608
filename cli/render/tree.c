// SPDX-License-Identifier: MIT
/* A line for each row, with its label at the right, where a long one moves no other column. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/escape.h"
#include "render/table.h"
#include "render/topdown.h"

#define NOTE_SIZE 24
#define CELL_SIZE (NUMBER_SIZE + 2 * NOTE_SIZE)
#define GAP 2
#define BAR_CELLS 20

struct column {
	const char *name, *unit, *pmu;
	size_t index;
	bool metric;
	struct layout_column layout;
};

struct branch {
	bool has_children, has_next;
};

struct tree {
	const struct report *report;
	struct layout layout;
	struct layout_column time, place, share, bar, calls, label;
	const struct order *order;
	const pmustat_snapshot *total; /* of rows that have shares; or NULL */
	const struct pmustat_row_kind_info *kind;
	const pmustat_snapshot *snapshot;
	const pmustat_plan *plan;
	size_t rows, places;
	char time_text[NUMBER_SIZE];
	struct column *column;
	size_t column_count;
	struct branch *branch; /* by row */
	bool *continues;       /* by depth: the line down from an ancestor goes on */
	unsigned int statuses; /* a bit for each that has been shown */
};

static const struct pmustat_row *row_at(const struct tree *tree, size_t row)
{
	return pmustat_snapshot_row(tree->snapshot, row);
}

static const pmustat_value *value_at(const struct tree *tree, size_t row, size_t column)
{
	const struct pmustat_rest *rests;

	return &(column < tree->order->events
			 ? pmustat_snapshot_values(tree->snapshot, row)
			 : order_values(tree->order, tree->snapshot, row, &rests))[column];
}

static struct pmustat_rest rest_at(const struct tree *tree, size_t row, size_t column)
{
	const struct pmustat_rest *rests = pmustat_snapshot_rests(tree->snapshot, row);

	if (rests && column >= tree->order->events)
		order_values(tree->order, tree->snapshot, row, &rests);
	return rest_in(rests, column);
}

/* A default event that this machine lacks gets no column. */
static bool is_shown(const struct tree *tree, size_t index)
{
	const struct pmustat_event_info *event = order_event(tree->order, index);
	const pmustat_value *first = value_at(tree, 0, index);

	return event->requested && !(event->optional && !first->absent &&
				     (first->status == PMUSTAT_UNSUPPORTED ||
				      (tree->total && first->status == PMUSTAT_DENIED)));
}

/* A share below top-down's first level gets a column if some row opens its parent. */
static bool is_opened(const struct tree *tree, size_t index)
{
	if (!pmustat_plan_metric(tree->plan, index)->topdown_parent)
		return true;
	for (size_t row = 0; row < tree->rows; row++) {
		struct metric_walk walk = { .snapshot = tree->snapshot, .row = row };

		while (walk.next < index && next_metric(&walk))
			;
		if (walk.next == index)
			return true;
	}
	return false;
}

static void choose_columns(struct tree *tree)
{
	for (size_t position = 0; position < tree->order->count; position++) {
		size_t i = tree->order->column[position];
		const struct pmustat_event_info *event = order_event(tree->order, i);

		if (is_shown(tree, i))
			tree->column[tree->column_count++] = (struct column){ .name = event->name,
									      .unit = event->unit,
									      .index = i };
	}
	for (size_t i = 0; i < pmustat_plan_metric_count(tree->plan); i++) {
		const struct pmustat_metric_info *metric = pmustat_plan_metric(tree->plan, i);

		if (!is_opened(tree, i))
			continue;
		tree->column[tree->column_count++] = (struct column){ .name = metric->name,
								      .unit = metric->unit,
								      .pmu = metric->pmu,
								      .index = i,
								      .metric = true };
	}
	for (size_t i = 0; i < tree->column_count; i++)
		tree->column[i].layout = (struct layout_column){ .gap = GAP, .right = true };
}

static void find_branches(struct tree *tree)
{
	while (tree->places < tree->rows &&
	       row_at(tree, tree->places)->key == row_at(tree, 0)->key &&
	       tree->report->split != PMUSTAT_SPLIT_NONE)
		tree->places++;
	for (size_t row = tree->rows; row--;) {
		unsigned int depth = row_at(tree, row)->depth;

		tree->branch[row] =
			(struct branch){ tree->continues[depth + 1], tree->continues[depth] };
		if (row % tree->places)
			continue;
		tree->continues[depth] = true;
		tree->continues[depth + 1] = false;
	}
}

/* Append a formatted @number to @text, with what is known about it; @share is in percent. */
static int mark(struct tree *tree, char *text, char *number, enum pmustat_status status,
		unsigned int share)
{
	char *end = text + strlen(text);

	format_for_table(number, tree->report, status);
	status = marked_as(status);
	tree->statuses |= 1U << status;
	if (!pmustat_status_has_number(status))
		end = text;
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
	const pmustat_value *value = value_at(tree, row, index);
	double spread = own ? -1 : pmustat_snapshot_spread(tree->snapshot, row, index);
	struct pmustat_rest rest = rest_at(tree, row, index);
	char number[NUMBER_SIZE];

	if (value->absent)
		return 0;
	format_mean(number, order_event(tree->order, index), own ? value->self : value->count,
		    own ? rest.self : rest.count);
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

/* The heading of the number that rows of this kind have before their counts; or NULL. */
static const char *number_name(const struct pmustat_row *row)
{
	if (row->kind == PMUSTAT_ROW_PROCESS)
		return "pid";
	return row->kind == PMUSTAT_ROW_PROGRAM ? "processes" : row->has_calls ? "calls" : NULL;
}

static void format_number(const struct tree *tree, char *text, const struct pmustat_row *row)
{
	if (row->pid >= 0)
		format_u64(text, row->pid);
	if (!row->has_calls && !row->processes)
		return;
	format_u64(text, row->has_calls ? row->calls : row->processes);
	format_for_table(text, tree->report, PMUSTAT_EXACT);
}

static void write_margin(struct tree *tree, const char *time, const char *place, const char *calls)
{
	if (tree->report->intervals)
		layout_ascii(&tree->layout, &tree->time, time, strlen(time));
	if (tree->report->split)
		layout_cell(&tree->layout, &tree->place, place);
	if (number_name(row_at(tree, 0)) || tree->total)
		layout_cell(&tree->layout, &tree->calls, calls);
}

/* Every row but the total has its part of the total, in figures and as a bar. */
static void write_share(struct tree *tree, size_t row)
{
	double whole = order_weight(tree->order, tree->total, 0);
	double share = order_weight(tree->order, tree->snapshot, row) / (whole ?: 1);
	bool shown = whole > 0 && tree->snapshot != tree->total;
	char text[NUMBER_SIZE + 1], bar[BAR_CELLS];
	size_t length = format_fixed(text, 100 * share, 1);

	text[length++] = '%';
	memset(bar, '#', sizeof(bar));
	layout_ascii(&tree->layout, &tree->share, text, shown ? length : 0);
	layout_ascii(&tree->layout, &tree->bar, bar, shown ? (size_t)(share * BAR_CELLS + 0.5) : 0);
}

/* A heading is a name, and under it the kind of core or the unit. */
static void write_headings(struct tree *tree)
{
	struct column *column, *end = tree->column + tree->column_count;
	bool has_units = false;

	write_margin(tree, "time", "", number_name(row_at(tree, 0)) ?: "");
	for (column = tree->column; column < end; column++) {
		layout_cell(&tree->layout, &column->layout, column->name);
		has_units |= column->pmu || *column->unit;
	}
	if (tree->total) {
		layout_cell(&tree->layout, &tree->share, "share");
		layout_cell(&tree->layout, &tree->bar, "of ");
		layout_append(&tree->layout, tree->order->weight_name ?: "nothing");
	}
	layout_cell(&tree->layout, &tree->label, tree->kind->name);
	layout_end_line(&tree->layout);
	if (!has_units)
		return;
	write_margin(tree, "", "", "");
	for (column = tree->column; column < end; column++)
		layout_cell(&tree->layout, &column->layout, column->pmu ?: column->unit);
	layout_end_line(&tree->layout);
}

static void write_cells(struct tree *tree, size_t row, bool own)
{
	char place[PLACE_SIZE], text[CELL_SIZE] = "";

	if (!own)
		format_number(tree, text, row_at(tree, row));
	/* The first rows have every place, so only they need measuring. */
	if (tree->layout.out || row < tree->places || *text) {
		format_place(place, tree->report->split, row_at(tree, row));
		write_margin(tree, tree->time_text, place, text);
	}
	for (struct column *column = tree->column; column < tree->column + tree->column_count;
	     column++)
		layout_ascii(&tree->layout, &column->layout, text,
			     format_cell(tree, text, column, row, own));
	if (tree->total)
		write_share(tree, row);
}

static void write_label(struct tree *tree, unsigned int depth, bool has_next, const char *name)
{
	struct out *out = layout_rest(&tree->layout);

	out_spaces(out, GAP);
	for (unsigned int level = 1; level < depth; level++)
		out_text(out, tree->continues[level] ? "|  " : "   ");
	if (depth)
		out_text(out, has_next ? "|- " : "`- ");
	out_plain(out, name);
}

static void write_title(struct out *out, const struct workload *workload)
{
	if (workload && workload->title)
		out_between(out, "  (", workload->title, ")");
}

static void write_conclusions(struct tree *tree, size_t row)
{
	struct conclusion conclusion;

	for (struct metric_walk walk = { .snapshot = tree->snapshot, .row = row };
	     next_metric(&walk);) {
		if (!walk.ends_topdown || !topdown_conclude(&walk, &conclusion))
			continue;
		out_text(tree->layout.out, "  # ");
		if (conclusion.info.pmu)
			out_between(tree->layout.out, "", conclusion.info.pmu, ": ");
		out_plain(tree->layout.out, conclusion.text);
	}
}

/* An event that was paused alone has missed some of the calls. */
static void write_cells_per_call(struct tree *tree, size_t row)
{
	double calls = (double)row_at(tree, row)->calls + row_at(tree, row)->calls_rest;

	write_margin(tree, tree->time_text, "", "");
	for (struct column *column = tree->column; column < tree->column + tree->column_count;
	     column++) {
		const pmustat_value *value =
			column->metric ? NULL : value_at(tree, row, column->index);
		char text[NUMBER_SIZE] = "";

		if (value && !value->absent && pmustat_status_has_number(value->status) &&
		    !pmustat_snapshot_paused_apart(tree->snapshot, column->index, SIZE_MAX)) {
			format_metric(
				text,
				((double)value->count + rest_at(tree, row, column->index).count) *
					order_event(tree->order, column->index)->scale / calls);
			format_for_table(text, tree->report, value->status);
		}
		layout_cell(&tree->layout, &column->layout, text);
	}
}

/* Whether the row has a line for what is its own. */
static bool has_own_line(const struct tree *tree, size_t row)
{
	const pmustat_value *values = pmustat_snapshot_values(tree->snapshot, row);

	for (size_t i = 0; row_at(tree, row)->has_calls && i < pmustat_plan_event_count(tree->plan);
	     i++)
		if (pmustat_status_has_number(values[i].status) &&
		    (values[i].self != values[i].count ||
		     rest_at(tree, row, i).self != rest_at(tree, row, i).count))
			return true;
	return tree->branch[row].has_children && tree->kind->tree;
}

static void write_row(struct tree *tree, size_t index)
{
	const struct pmustat_row *row = row_at(tree, index);

	write_cells(tree, index, false);
	write_label(tree, row->depth, tree->branch[index].has_next, row->name);
	write_title(tree->layout.out, workloads_of(tree->report->names, row));
	if (row->folded)
		out_printf(tree->layout.out, "  %zu row%s", row->folded,
			   row->folded > 1 ? "s" : "");
	if (row_is_shown_removed(tree->report, row))
		out_text(tree->layout.out, tree->total ? "  (exited)" : "  (removed)");
	if (tree->report->conclusions)
		write_conclusions(tree, index);
	layout_end_line(&tree->layout);
	tree->continues[row->depth] = tree->branch[index].has_next;
	if (row->calls > 1) {
		write_cells_per_call(tree, index);
		write_label(tree, row->depth + 1,
			    tree->branch[index].has_children || has_own_line(tree, index),
			    "(per call)");
		layout_end_line(&tree->layout);
	}
	if (!has_own_line(tree, index))
		return;
	write_cells(tree, index, true);
	write_label(tree, row->depth + 1, tree->branch[index].has_children,
		    row->has_calls ? "(self)" : "(own share)");
	layout_end_line(&tree->layout);
}

static void write_total(struct tree *tree)
{
	const pmustat_snapshot *rows = tree->snapshot;

	if (!tree->total || tree->rows < 2)
		return;
	tree->snapshot = tree->total;
	write_cells(tree, 0, false);
	tree->snapshot = rows;
	layout_cell(&tree->layout, &tree->label, "(total)");
	layout_end_line(&tree->layout);
}

static void measure(struct tree *tree)
{
	write_headings(tree);
	for (size_t row = 0; row < tree->rows; row++) {
		write_cells(tree, row, false);
		if (has_own_line(tree, row))
			write_cells(tree, row, true);
		if (row_at(tree, row)->calls > 1)
			write_cells_per_call(tree, row);
	}
	write_total(tree);
}

static void write_tree(struct tree *tree)
{
	struct out *out = tree->report->out;

	choose_columns(tree);
	find_branches(tree);
	measure(tree);
	format_decimal(tree->time_text, pmustat_snapshot_time_ns(tree->snapshot) / 1000000, 3);
	tree->layout = (struct layout){ .out = out };
	if (tree->report->intervals && tree->report->started)
		out_char(out, '\n');
	write_headings(tree);
	for (size_t place = 0; place < tree->places; place++)
		for (size_t row = place; row < tree->rows; row += tree->places)
			write_row(tree, row);
	write_total(tree);
	if (tree->statuses & 1U << PMUSTAT_SCALED)
		out_text(out, "  ~ estimated from the share of the time that was measured\n");
	if (tree->statuses & 1U << PMUSTAT_PARTIAL)
		out_text(out, "  > partial: some of it is known to be missing\n");
}

void render_tree(const struct record *record)
{
	const struct report *report = record->report;
	const pmustat_snapshot *snapshot = record->snapshot;
	pmustat_snapshot *total = NULL;
	struct tree tree = {
		.report = report,
		.time = { GAP, 9, true },
		.place = { GAP, 0, true },
		.order = record->order,
		.share = { GAP, 6, true },
		.bar = { 1, BAR_CELLS, false },
		.calls = { GAP, 0, true },
		.label = { GAP, 0, false },
		.kind = pmustat_row_kind_about(pmustat_snapshot_row(snapshot, 0)->kind),
		.snapshot = snapshot,
		.plan = pmustat_snapshot_plan(snapshot),
		.rows = pmustat_snapshot_row_count(snapshot),
		.places = 1,
	};

	tree.column =
		calloc(pmustat_plan_event_count(tree.plan) + pmustat_plan_metric_count(tree.plan),
		       sizeof(*tree.column));
	tree.branch = calloc(tree.rows, sizeof(*tree.branch));
	tree.continues = calloc(tree.rows + 1, sizeof(*tree.continues));
	if (tree.kind->shares)
		pmustat_snapshot_sum(snapshot, &total, NULL);
	tree.total = total;
	if (tree.column && tree.branch && tree.continues && (total || !tree.kind->shares))
		write_tree(&tree);
	else
		report->out->error = -ENOMEM;
	pmustat_snapshot_free(total);
	free(tree.column);
	free(tree.branch);
	free(tree.continues);
}
