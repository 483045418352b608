// SPDX-License-Identifier: MIT
/* A snapshot's rows in order of weight, with the lightest folded into one. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "meter/pauses.h"
#include "meter/rests.h"

#define NONE PMUSTAT_NO_ROW

/* One thing, with a row for each place. */
struct item {
	size_t parent, child, sibling; /* in the order that results */
	size_t position;	       /* in the result */
	size_t folded_into;	       /* the first of its siblings that were folded; or NONE */
	size_t kept_children;
	unsigned int depth;
	double weight;
	bool last; /* whatever it weighs */
};

struct ranking {
	const pmustat_snapshot *from;
	size_t places, count;
	struct item *item; /* one more than the count: the last is above all */
	size_t *order;
};

static const struct pmustat_row *row_of(const struct ranking *ranking, size_t item)
{
	return &ranking->from->row[item * ranking->places];
}

static int heavier_first(const void *left, const void *right, void *context)
{
	const struct item *items = context;
	const struct item *a = &items[*(const size_t *)left], *b = &items[*(const size_t *)right];

	return a->last - b->last ?: (a->weight < b->weight) - (a->weight > b->weight) ?: (a > b) - (a < b);
}

static void sort(struct ranking *ranking)
{
	qsort_r(ranking->order, ranking->count, sizeof(size_t), heavier_first, ranking->item);
}

static void weigh(struct ranking *ranking, const double *weights)
{
	for (size_t i = 0; i < ranking->count; i++) {
		const struct pmustat_row *row = row_of(ranking, i);
		struct item *item = &ranking->item[i];

		item->parent = row->parent == NONE ? ranking->count : row->parent / ranking->places;
		item->last = row->unattributed || pms_row_is_heading(row);
		for (size_t place = 0; place < ranking->places; place++)
			item->weight += weights[i * ranking->places + place];
		if (isnan(item->weight)) {
			item->parent = NONE;
			item->weight = 0;
		}
		ranking->order[i] = i;
	}
}

/* The first sibling past the @top stands for all the rest, and has no children. */
static void fold(struct ranking *ranking, size_t top)
{
	for (size_t i = 0; i < ranking->count; i++) {
		size_t index = ranking->order[i];
		struct item *item = &ranking->item[index], *parent;

		if (item->parent == NONE || item->last)
			continue;
		parent = &ranking->item[item->parent];
		if (parent->kept_children++ < top)
			continue;
		if (parent->child == NONE)
			parent->child = index;
		item->folded_into = parent->child;
		item->last = true;
	}
	for (size_t i = 0; i <= ranking->count; i++)
		ranking->item[i].child = NONE;
}

static bool is_kept(const struct item *item)
{
	return item->parent != NONE && item->folded_into == NONE;
}

static int by_pid(const void *left, const void *right, void *context)
{
	size_t a = *(const size_t *)left, b = *(const size_t *)right;

	return row_of(context, a)->pid - row_of(context, b)->pid ?: (a > b) - (a < b);
}

/* Processes come in order of birth, so of those that had this pid it is the last before @child. */
static size_t find_parent(const struct ranking *ranking, size_t child)
{
	int ppid = row_of(ranking, child)->ppid;
	size_t low = 0, high = ranking->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2, at = ranking->order[middle];
		int pid = row_of(ranking, at)->pid;

		if (pid < ppid || (pid == ppid && at < child))
			low = middle + 1;
		else
			high = middle;
	}
	return low && ppid > 0 && row_of(ranking, ranking->order[low - 1])->pid == ppid
		       ? ranking->order[low - 1]
		       : NONE;
}

/* Each goes below its parent process if that was kept, and adds to its weight. */
static void nest_processes(struct ranking *ranking)
{
	qsort_r(ranking->order, ranking->count, sizeof(size_t), by_pid, ranking);
	for (size_t i = ranking->count; i--;) {
		size_t parent = find_parent(ranking, i);

		if (parent == NONE || !is_kept(&ranking->item[i]) ||
		    !is_kept(&ranking->item[parent]))
			continue;
		ranking->item[i].parent = parent;
		ranking->item[parent].weight += ranking->item[i].weight;
	}
	sort(ranking);
}

static void link_children(struct ranking *ranking)
{
	for (size_t i = ranking->count; i--;) {
		size_t index = ranking->order[i];
		struct item *item = &ranking->item[index];

		if (!is_kept(item) && item->folded_into != index)
			continue;
		if (ranking->item[item->parent].folded_into != NONE)
			continue;
		item->sibling = ranking->item[item->parent].child;
		ranking->item[item->parent].child = index;
	}
}

/* Give each item that is shown its position, parents first. Returns how many there are. */
static size_t number(struct ranking *ranking)
{
	struct item *items = ranking->item;
	size_t count = 0;

	for (size_t at = items[ranking->count].child; at != NONE;) {
		size_t parent = items[at].parent;

		items[at].position = count++;
		items[at].depth = parent == ranking->count ? 0 : items[parent].depth + 1;
		if (items[at].child != NONE) {
			at = items[at].child;
			continue;
		}
		while (at != ranking->count && items[at].sibling == NONE)
			at = items[at].parent;
		at = items[at].sibling;
	}
	return count;
}

/* Its label begins as its members' do, which for a cgroup is the parent's path. */
static void begin_others(pmustat_snapshot *to, size_t index, const struct pmustat_row *first)
{
	struct pmustat_row *row = &to->row[index];
	int prefix = first->label ? (int)(first->name - first->label) : 0;

	*row = first->kind == PMUSTAT_ROW_PLACE ? pms_anywhere : *first;
	row->key = row->calls = row->processes = 0;
	row->calls_rest = 0;
	row->pid = row->ppid = -1;
	row->removed = false;
	if (!first->label)
		return;
	pms_row_set_label(row, to->text, prefix);
	to->text += sprintf(to->text, "%.*s" PMUSTAT_OTHERS, prefix, first->label) + 1;
}

static void add_to_others(pmustat_snapshot *to, size_t index, const pmustat_snapshot *from,
			  size_t source)
{
	struct pmustat_row *row = &to->row[index];

	row->folded++;
	row->calls += from->row[source].calls;
	row->calls_rest += from->row[source].calls_rest;
	pms_round(&row->calls, &row->calls_rest);
	if (row->kind == PMUSTAT_ROW_REGION && row->tid != from->row[source].tid) {
		row->thread = PMUSTAT_OTHERS;
		row->tid = 0;
	}
	pms_add_processes(to, index, from, source);
	if (row->kind == PMUSTAT_ROW_PLACE)
		row->cpu_count += from->row[source].cpu_count;
	for (size_t column = 0; column < to->grid.columns; column++) {
		pmustat_value *value = pms_grid_at(&to->grid, index, column);
		struct pmustat_rest *rest = pms_rest_at(to, index, column);

		pms_snapshot_merge(to, index, from, source, column);
		if (!pmustat_row_kind_about(row->kind)->tree)
			continue;
		value->self = value->count;
		if (rest)
			rest->self = rest->count;
	}
}

static void copy_row(pmustat_snapshot *to, size_t index, const pmustat_snapshot *from,
		     size_t source)
{
	size_t columns = to->grid.columns;

	pms_snapshot_set_row(to, index, &from->row[source]);
	memcpy(pms_grid_at(&to->grid, index, 0), pms_grid_at(&from->grid, source, 0),
	       columns * sizeof(*to->grid.value));
	if (to->spread)
		memcpy(&to->spread[index * columns], &from->spread[source * columns],
		       columns * sizeof(*to->spread));
	if (!to->rest)
		return;
	memcpy(pms_rest_at(to, index, 0), pms_rest_at(from, source, 0),
	       columns * sizeof(*to->rest));
	to->processes_rest[index] = from->processes_rest[source];
}

static void fill(const struct ranking *ranking, pmustat_snapshot *to)
{
	const pmustat_snapshot *from = ranking->from;
	size_t places = ranking->places;

	for (size_t row = 0; row < from->grid.rows; row++) {
		const struct item *item = &ranking->item[row / places];
		size_t index = item->position * places + row % places;

		if (item->position == NONE)
			continue;
		if (item->folded_into == NONE)
			copy_row(to, index, from, row);
		else
			begin_others(to, index, &from->row[row]);
		to->row[index].depth = item->depth;
		to->row[index].parent =
			from->row[row].parent == NONE
				? NONE
				: ranking->item[item->parent].position * places + row % places;
	}
	for (size_t row = 0; row < from->grid.rows; row++) {
		size_t into = ranking->item[row / places].folded_into;

		if (into != NONE && ranking->item[into].position != NONE)
			add_to_others(to, ranking->item[into].position * places + row % places,
				      from, row);
	}
}

static pmustat_snapshot *make_result(const struct ranking *ranking, size_t rows)
{
	const pmustat_snapshot *from = ranking->from;
	size_t text_size = 0, cells = rows * from->grid.columns;
	pmustat_snapshot *to;

	for (size_t row = 0; row < from->grid.rows; row++)
		if (ranking->item[row / ranking->places].position != NONE)
			text_size += pms_row_text_size(&from->row[row]) + strlen(PMUSTAT_OTHERS);
	to = pms_snapshot_new(from->plan, rows, text_size);
	if (to && ((from->spread && !(to->spread = calloc(cells + 1, sizeof(*to->spread)))) ||
		   (from->rest && pms_rests_new(to) < 0))) {
		pmustat_snapshot_free(to);
		return NULL;
	}
	if (!to)
		return NULL;
	for (size_t i = 0; to->spread && i < cells; i++)
		to->spread[i] = -1;
	pms_snapshot_time_like(to, from);
	to->elapsed_spread = from->elapsed_spread;
	fill(ranking, to);
	pms_pauses_add(to, from);
	return to;
}

static size_t count_places(const pmustat_snapshot *snapshot)
{
	size_t places = 1;

	while (places < snapshot->grid.rows && snapshot->row->kind != PMUSTAT_ROW_PLACE &&
	       snapshot->row[places].key == snapshot->row->key &&
	       pmustat_row_compare(&snapshot->row[places], snapshot->row))
		places++;
	return places;
}

int pmustat_snapshot_rank(const pmustat_snapshot *snapshot, const double *weights, size_t top,
			  pmustat_snapshot **result, pmustat_error *error)
{
	struct ranking ranking = { .from = snapshot, .places = count_places(snapshot) };
	pmustat_snapshot *ranked = NULL;

	ranking.count = snapshot->grid.rows / ranking.places;
	ranking.item = calloc(ranking.count + 1, sizeof(*ranking.item));
	ranking.order = calloc(ranking.count + 1, sizeof(*ranking.order));
	if (ranking.item && ranking.order) {
		for (size_t i = 0; i <= ranking.count; i++)
			ranking.item[i] = (struct item){ .child = NONE,
							 .sibling = NONE,
							 .position = NONE,
							 .folded_into = NONE };
		weigh(&ranking, weights);
		sort(&ranking);
		if (top)
			fold(&ranking, top);
		if (ranking.count && snapshot->row->kind == PMUSTAT_ROW_PROCESS)
			nest_processes(&ranking);
		link_children(&ranking);
		ranked = make_result(&ranking, number(&ranking) * ranking.places);
	}
	free(ranking.item);
	free(ranking.order);
	if (!ranked)
		return pms_no_memory(error);
	*result = ranked;
	return 0;
}
