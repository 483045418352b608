// SPDX-License-Identifier: MIT
/* From a plan to columns, and from a snapshot to their cells. */
#include "top/columns.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/clock.h"
#include "common/fail.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

static const struct preset {
	const char *name, *title;
	bool metric;
} presets[] = {
	{ "cpu-clock", "CPU%", false },
	{ "ipc", "IPC", true },
	{ "cache_miss_rate", "CACHE-MISS%", true },
	{ "branch_miss_rate", "BR-MISS%", true },
	{ "llc_occupancy", "L3-USED", false },
	{ "mbm_total_bytes", "MEM-B/s", false },
	{ "context-switches", "SWITCH/s", false },
	{ "page-faults", "FAULT/s", false },
};

static const struct mark {
	const char *text, *legend;
} marks[PMUSTAT_STATUS_COUNT] = {
	[PMUSTAT_EXACT] = { "", NULL },
	[PMUSTAT_SCALED] = { "~", "~ estimate" },
	[PMUSTAT_PARTIAL] = { ">", "> partial" },
	[PMUSTAT_IN_ANCESTOR] = { "^", "^ counted in an ancestor" },
	[PMUSTAT_NOT_COUNTED] = { "-", "- no reading" },
	[PMUSTAT_DENIED] = { "denied", NULL },
	[PMUSTAT_UNSUPPORTED] = { "n/a", "n/a unsupported" },
};

int columns_request_defaults(struct request *request)
{
	request->plan_options.spare = SPARE_COUNTERS;
	for (size_t i = 0; i < COUNT(presets); i++)
		if (texts_add(presets[i].metric ? &request->metrics : &request->events,
			      presets[i].name))
			return EXIT_OWN;
	return 0;
}

static void describe_event(struct column *column, const struct pmustat_event_info *event)
{
	bool bytes = !strcasecmp(event->unit, "bytes") || !strcmp(event->unit, "B");
	const char *unit = event->clock ? "%" : bytes ? "" : event->unit;

	column->name = event->name;
	column->per_second = !event->level;
	column->factor = event->clock ? 100.0 / NS_PER_SECOND : event->scale;
	column->style = event->clock ? STYLE_PERCENT : bytes ? STYLE_BYTES : STYLE_COUNT;
	snprintf(column->title, sizeof(column->title), "%.64s%s%s%s", event->name, *unit ? " " : "",
		 unit, event->clock || event->level ? "" : "/s");
}

static void describe_metric(struct column *column, const struct pmustat_metric_info *metric)
{
	column->name = metric->name;
	column->metric = true;
	column->style = strcmp(metric->unit, "%") ? STYLE_RATIO : STYLE_PERCENT;
	snprintf(column->title, sizeof(column->title), "%.64s%s%s", metric->name,
		 *metric->unit ? " " : "", metric->unit);
}

/* Describe the plan's events and then its metrics by one running number. */
static bool describe(struct column *column, const pmustat_plan *plan, size_t number)
{
	size_t events = pmustat_plan_event_count(plan);

	*column = (struct column){ .index = number < events ? number : number - events };
	if (number >= events) {
		describe_metric(column, pmustat_plan_metric(plan, column->index));
		return true;
	}
	describe_event(column, pmustat_plan_event(plan, number));
	return pmustat_plan_event(plan, number)->requested;
}

/* A hybrid machine has each metric once for each kind of core. */
static void add_core_kind(struct column *column, const pmustat_plan *plan)
{
	const char *pmu = column->metric ? pmustat_plan_metric(plan, column->index)->pmu : NULL;
	size_t length = strlen(column->title);

	if (pmu)
		snprintf(column->title + length, sizeof(column->title) - length, ":%s",
			 strncmp(pmu, "cpu_", 4) ? pmu : pmu + 4);
}

static bool is_preset(const struct column *column, const struct preset *preset)
{
	size_t length = strcspn(column->name, ":");

	return column->metric == preset->metric && !strncmp(column->name, preset->name, length) &&
	       !preset->name[length];
}

static void choose_presets(struct columns *columns, const pmustat_snapshot *snapshot, size_t total)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(snapshot);
	char missing[128] = "";
	const char *why = NULL;

	for (const struct preset *preset = presets; preset < presets + COUNT(presets); preset++)
		for (size_t number = 0; number < total; number++) {
			struct column *column = &columns->column[columns->count];
			size_t used = strlen(missing);
			const char *reason;
			struct cell cell;

			if (!describe(column, plan, number) || !is_preset(column, preset))
				continue;
			reason = column_read(column, snapshot, 0, false, &cell);
			snprintf(column->title, sizeof(column->title), "%s", preset->title);
			if (!pmustat_status_about(cell.status)->refused) {
				columns->count++;
			} else if (!why || reason == why) {
				snprintf(missing + used, sizeof(missing) - used, ", %s",
					 preset->title);
				why = reason;
			}
		}
	if (*missing)
		snprintf(columns->note, sizeof(columns->note), "No %s: %s", missing + 2,
			 why ?: "this machine cannot count it");
}

int columns_choose(struct columns *columns, const pmustat_snapshot *snapshot, bool defaults)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(snapshot);
	size_t total = pmustat_plan_event_count(plan) + pmustat_plan_metric_count(plan);

	columns->column = calloc(total + 1, sizeof(*columns->column));
	if (!columns->column)
		return fail("out of memory");
	if (defaults)
		choose_presets(columns, snapshot, total);
	for (size_t number = 0; number < total && !defaults; number++)
		columns->count += describe(&columns->column[columns->count], plan, number);
	for (size_t i = 0; i < columns->count; i++)
		add_core_kind(&columns->column[i], plan);
	return columns->count ? 0 : fail("there is nothing to show. %s", columns->note);
}

const char *column_read(const struct column *column, const pmustat_snapshot *snapshot, size_t row,
			bool own, struct cell *cell)
{
	const pmustat_value *value = pmustat_snapshot_values(snapshot, row);
	struct pmustat_metric_value metric;
	double number;

	*cell = (struct cell){ 0 };
	if (!value)
		return NULL;
	if (column->metric) {
		pmustat_snapshot_metric(snapshot, row, column->index, own, &metric);
		*cell = (struct cell){ (float)metric.value, metric.status, !metric.absent };
		return metric.reason;
	}
	value += column->index;
	number = (double)(own ? value->self : value->count) * column->factor;
	if (column->per_second)
		number *= NS_PER_SECOND / (double)(pmustat_snapshot_elapsed_ns(snapshot) ?: 1);
	*cell = (struct cell){ (float)number, value->status, !value->absent };
	return value->reason;
}

/* Three digits and a prefix. A small rate keeps a decimal, so that it does not show as 0. */
static void format_scaled(char *text, const char *mark, double value, double step)
{
	const char *prefix = step == 1000 ? " kMGTPE" : " KMGTPE";
	double size = value < 0 ? -value : value;
	int decimals;

	for (; size >= 999.5 && prefix[1]; prefix++) {
		size /= step;
		value /= step;
	}
	decimals = size < 9.995 ? 2 : size < 99.95 ? 1 : 0;
	if (*prefix == ' ')
		decimals = size > 0 && size < 0.95;
	if (size >= 999.5)
		snprintf(text, CELL_TEXT_SIZE, "%s%.0e", mark, value * 1e18);
	else
		snprintf(text, CELL_TEXT_SIZE, "%s%.*f%.*s", mark, decimals, value, *prefix != ' ',
			 prefix);
}

void cell_format(char *text, const struct column *column, const struct cell *cell)
{
	const char *mark = marks[cell->status].text;
	double value = cell->value, size = value < 0 ? -value : value;

	if (!cell_has_number(cell))
		snprintf(text, CELL_TEXT_SIZE, "%s", cell->present ? mark : "");
	else if (column->style == STYLE_PERCENT && size < 99999)
		snprintf(text, CELL_TEXT_SIZE, "%s%.*f", mark, size < 999.95, value);
	else if (column->style == STYLE_RATIO && size < 99.995)
		snprintf(text, CELL_TEXT_SIZE, "%s%.*f", mark, size > 0 && size < 0.1 ? 3 : 2,
			 value);
	else
		format_scaled(text, mark, value, column->style == STYLE_BYTES ? 1024 : 1000);
}

const char *status_legend(enum pmustat_status status)
{
	return marks[status].legend;
}
