// SPDX-License-Identifier: MIT
/* --sort and --top. */
#include "render/order.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "common/fail.h"
#include "render/cell.h"

#define NO_METRIC SIZE_MAX

/* More events than this do not fit beside each other, so they are ranked as well as the rows. */
#define MOST_SIDE_BY_SIDE 12

enum role {
	WEIGHS = 1,
	RANKED = 2,
	FOLDED = 4,
};

/* It need not repeat the modifiers, which an ordinary user's events get unasked. */
static bool is_named(const char *text, const char *name)
{
	const char *colon = strrchr(name, ':');

	return !strcasecmp(text, name) || !fnmatch(text, name, FNM_CASEFOLD) ||
	       (colon && strlen(text) == (size_t)(colon - name) &&
		!strncasecmp(text, name, colon - name));
}

static bool names_event(const char *text, const struct pmustat_event_info *event)
{
	return text && (is_named(text, event->name) ||
			(event->generic && !strcasecmp(text, event->generic)));
}

static size_t find_metric(const char *text, const pmustat_plan *plan)
{
	const struct pmustat_metric_info *metric;

	for (size_t i = 0; text && (metric = pmustat_plan_metric(plan, i)); i++)
		if (!strcasecmp(text, metric->name) ||
		    (!strpbrk(text, "*?[") && is_named(text, metric->name)))
			return i;
	return NO_METRIC;
}

int order_check(const struct report *report, const pmustat_plan *plan)
{
	const struct pmustat_event_info *event;

	if (!report->sort || !strcasecmp(report->sort, "count") ||
	    find_metric(report->sort, plan) != NO_METRIC)
		return 0;
	for (size_t i = 0; (event = pmustat_plan_event(plan, i)); i++)
		if (names_event(report->sort, event))
			return 0;
	return fail("--sort takes an event or a metric that is being counted, a glob of events, "
		    "or count; add '%s' with -e or -M",
		    report->sort);
}

static bool has_number(const pmustat_value *value)
{
	return !value->absent && pmustat_status_has_number(value->status);
}

static bool is_duration(const struct pmustat_event_info *event)
{
	return event->generic && !strcmp(event->generic, "duration_time");
}

/* Only these can be ranked against each other, and added up. */
static bool is_plain_count(const struct pmustat_event_info *event)
{
	return event->requested && !*event->unit && !event->level && event->scale == 1;
}

/* Negative if no row has a number. */
static double total_of(const pmustat_snapshot *snapshot, size_t column)
{
	const pmustat_value *values;
	double total = -1;

	for (size_t row = 0; (values = pmustat_snapshot_values(snapshot, row)); row++)
		if (has_number(&values[column]) &&
		    pmustat_snapshot_row(snapshot, row)->parent == PMUSTAT_NO_ROW)
			total = (total < 0 ? 0 : total) +
				true_count(values, pmustat_snapshot_rests(snapshot, row), column);
	return total;
}

static bool has_one_row(const pmustat_snapshot *snapshot)
{
	return pmustat_snapshot_row_count(snapshot) == 1 &&
	       pmustat_snapshot_row(snapshot, 0)->kind == PMUSTAT_ROW_PLACE;
}

/* The events that the user asked for come before those that only a metric needs. */
static void weigh_by_first_event(struct order *order)
{
	for (size_t i = 0; i < 2 * order->events && !order->weight_name; i++) {
		const struct pmustat_event_info *event = order_event(order, i % order->events);

		if ((event->requested || i >= order->events) && !is_duration(event) &&
		    total_of(order->snapshot, i % order->events) >= 0) {
			order->role[i % order->events] |= WEIGHS;
			order->weight_name = event->name;
		}
	}
}

static void give_roles(struct order *order, const struct report *report)
{
	size_t named = 0, plain = 0;
	bool ranks;

	for (size_t i = 0; i < order->events; i++) {
		const struct pmustat_event_info *event = order_event(order, i);

		plain += is_plain_count(event);
		if (!names_event(report->sort, event) || (named && !strpbrk(report->sort, "*?[")))
			continue;
		order->role[i] = WEIGHS;
		order->weight_name = named++ ? report->sort : event->name;
	}
	ranks = named > 1 || plain > MOST_SIDE_BY_SIDE || has_one_row(order->snapshot);
	for (size_t i = 0; ranks && i < order->events && (report->sort || report->top); i++) {
		if (!is_plain_count(order_event(order, i)) || (named > 1 && !order->role[i]))
			continue;
		order->role[i] |= RANKED | (named ? 0 : WEIGHS);
		order->weight_name = named ? order->weight_name : "all events";
	}
	weigh_by_first_event(order);
}

static int larger_first(const void *left, const void *right, void *context)
{
	size_t a = *(const size_t *)left, b = *(const size_t *)right;
	const double *total = context;

	return (total[a] < total[b]) - (total[a] > total[b]) ?: (a > b) - (a < b);
}

/* Events that are not ranked stay first. One that has no number is never hidden in a sum. */
static int order_events(struct order *order, size_t top)
{
	double *total = calloc(order->events + 1, sizeof(*total));
	size_t kept = 0;

	if (!total)
		return -ENOMEM;
	for (size_t i = 0; i < order->events; i++) {
		order->column[i] = i;
		total[i] = order->role[i] & RANKED ? total_of(order->snapshot, i) : INFINITY;
	}
	qsort_r(order->column, order->events, sizeof(size_t), larger_first, total);
	for (size_t i = 0; i < order->events; i++) {
		size_t column = order->column[i];

		if (top && (order->role[column] & RANKED) && total[column] >= 0 && kept++ >= top)
			order->role[column] |= FOLDED;
		else
			order->column[order->count++] = column;
	}
	free(total);
	if (order->count == order->events)
		return 0;
	order->column[order->count++] = order->events;
	order->values = calloc(order->events + 1, sizeof(*order->values));
	order->rests = calloc(order->events + 1, sizeof(*order->rests));
	return order->values && order->rests ? 0 : -ENOMEM;
}

static bool is_idle(const struct order *order, const pmustat_value *values)
{
	for (size_t i = 0; i < order->events; i++)
		if ((values[i].count || values[i].enabled_ns) &&
		    !is_duration(order_event(order, i)))
			return false;
	return true;
}

/* Programs and processes that did not run are left out, unless none did. */
static void leave_out_idle(const struct order *order, double *weights, size_t rows)
{
	bool any_ran = false;

	for (size_t row = 0; row < rows; row++)
		any_ran |= !is_idle(order, pmustat_snapshot_values(order->snapshot, row));
	for (size_t row = 0; any_ran && row < rows; row++)
		if (is_idle(order, pmustat_snapshot_values(order->snapshot, row)))
			weights[row] = NAN;
}

static int order_rows(struct order *order, const struct report *report, bool shares)
{
	const pmustat_snapshot *snapshot = order->snapshot;
	size_t metric = find_metric(report->sort, pmustat_snapshot_plan(snapshot));
	size_t rows = pmustat_snapshot_row_count(snapshot);
	double *weights = calloc(rows, sizeof(*weights));
	int ret;

	if (!weights)
		return -ENOMEM;
	for (size_t row = 0; row < rows; row++) {
		struct pmustat_metric_value value;

		if (metric == NO_METRIC) {
			weights[row] = order_weight(order, snapshot, row);
			continue;
		}
		pmustat_snapshot_metric(snapshot, row, metric, false, &value);
		if (!value.absent && pmustat_status_has_number(value.status))
			weights[row] = value.value;
	}
	if (shares)
		leave_out_idle(order, weights, rows);
	ret = pmustat_snapshot_rank(snapshot, weights, report->top, &order->ranked, NULL);
	if (!ret)
		order->snapshot = order->ranked;
	free(weights);
	return ret;
}

int order_make(struct order *order, const struct report *report, const pmustat_snapshot *snapshot)
{
	const struct pmustat_row *first = pmustat_snapshot_row(snapshot, 0);
	bool shares = first && pmustat_row_kind_about(first->kind)->shares;
	size_t events = pmustat_plan_event_count(pmustat_snapshot_plan(snapshot));

	*order = (struct order){ .snapshot = snapshot,
				 .events = events,
				 .column = calloc(events + 1, sizeof(*order->column)),
				 .role = calloc(events + 1, 1) };
	if (!order->column || !order->role)
		return -ENOMEM;
	if (!first || (!shares && !report->sort && !report->top)) {
		for (; order->count < events; order->count++)
			order->column[order->count] = order->count;
		return 0;
	}
	give_roles(order, report);
	return order_events(order, report->top)
		       ?: has_one_row(snapshot) ? 0
						: order_rows(order, report, shares);
}

void order_free(struct order *order)
{
	pmustat_snapshot_free(order->ranked);
	free(order->column);
	free(order->role);
	free(order->values);
	free(order->rests);
}

const struct pmustat_event_info *order_event(const struct order *order, size_t column)
{
	static const struct pmustat_event_info others = {
		.name = PMUSTAT_OTHERS, .unit = "", .scale = 1, .requested = true
	};

	return pmustat_plan_event(pmustat_snapshot_plan(order->snapshot), column) ?: &others;
}

const pmustat_value *order_values(const struct order *order, const pmustat_snapshot *snapshot,
				  size_t row, const struct pmustat_rest **rests)
{
	const pmustat_value *values = pmustat_snapshot_values(snapshot, row);
	struct pmustat_rest *rest = NULL;
	pmustat_value *sum;

	*rests = pmustat_snapshot_rests(snapshot, row);
	if (!order->values)
		return values;
	sum = mempcpy(order->values, values, order->events * sizeof(*values));
	*sum = (pmustat_value){ .absent = true };
	if (*rests) {
		rest = mempcpy(order->rests, *rests, order->events * sizeof(*rest));
		*rest = (struct pmustat_rest){ 0 };
		*rests = order->rests;
	}
	for (size_t i = 0; i < order->events; i++) {
		if (!(order->role[i] & FOLDED))
			continue;
		pmustat_value_merge(sum, &values[i]);
		if (rest)
			pmustat_rest_merge(sum, rest, &order->rests[i]);
	}
	return order->values;
}

double order_weight(const struct order *order, const pmustat_snapshot *snapshot, size_t row)
{
	const pmustat_value *values = pmustat_snapshot_values(snapshot, row);
	double weight = 0;

	for (size_t i = 0; i < order->events; i++)
		if ((order->role[i] & WEIGHS) && has_number(&values[i]))
			weight += true_count(values, pmustat_snapshot_rests(snapshot, row), i);
	return weight;
}
