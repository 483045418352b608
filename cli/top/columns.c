// SPDX-License-Identifier: MIT
/* From a plan to columns, and from a snapshot to their cells. */
#include "top/columns.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/marks.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

static const struct preset {
	const char *name, *title;
	bool metric;
} presets[] = {
	{ "cpu-clock", "CPU%", false },
	{ "cpu_wait", "WAIT%", false },
	{ "cpu_throttled", "THROT%", false },
	{ "ipc", "IPC", true },
	{ "llc_occupancy", "L3-USED", false },
	{ "memory_stall", "MSTALL%", false },
	{ "io_stall", "IOSTALL%", false },
	{ "preemptions", "PREEMPT/s", false },
	{ "cache_miss_rate", "CACHE-MISS%", true },
	{ "branch_miss_rate", "BR-MISS%", true },
	{ "mbm_total_bytes", "MEM-B/s", false },
	{ "core_energy", "WATTS", false },
	{ "context-switches", "SWITCH/s", false },
	{ "page-faults", "FAULT/s", false },
};

_Static_assert(COUNT(presets) <= MOST_DEFAULTS, "each may be absent for a reason of its own");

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
	bool wait = event->generic && !event->clock && !strcmp(event->unit, "ns");
	bool time = event->clock || wait;
	const char *unit = time ? "%" : bytes ? "" : event->unit;

	column->name = event->name;
	column->per_second = !event->level;
	column->wait = wait;
	column->factor = time ? 100.0 / NS_PER_SECOND : event->scale;
	column->style = time ? STYLE_PERCENT : bytes ? STYLE_BYTES : STYLE_COUNT;
	snprintf(column->title, sizeof(column->title), "%.64s%s%s%s", event->name, *unit ? " " : "",
		 unit, time || event->level ? "" : "/s");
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

static void note_absence(struct columns *columns, const char *title, const char *reason)
{
	struct absence *absence = columns->absence, *end = absence + columns->absence_count;
	size_t used;

	while (absence < end && strcmp(absence->reason, reason) != 0)
		absence++;
	if (absence == columns->absence + MOST_DEFAULTS)
		return;
	columns->absence_count += absence == end;
	absence->reason = reason;
	used = strlen(absence->titles);
	snprintf(absence->titles + used, sizeof(absence->titles) - used, "%s %s", used ? "," : "No",
		 title);
}

static int compare_absences(const void *left, const void *right)
{
	const struct absence *a = left, *b = right;

	return (int)strlen(b->titles) - (int)strlen(a->titles);
}

static void choose_presets(struct columns *columns, const pmustat_snapshot *snapshot, size_t total)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(snapshot);

	for (const struct preset *preset = presets; preset < presets + COUNT(presets); preset++)
		for (size_t number = 0; number < total; number++) {
			struct column *column = &columns->column[columns->count];
			const char *reason;
			struct cell cell;

			if (!describe(column, plan, number) || !is_preset(column, preset))
				continue;
			reason = column_read(column, snapshot, 0, false, &cell);
			snprintf(column->title, sizeof(column->title), "%s", preset->title);
			if (pmustat_status_about(cell.status)->refused)
				note_absence(columns, preset->title,
					     reason ?: "this machine cannot count it");
			else
				columns->count++;
		}
	qsort(columns->absence, columns->absence_count, sizeof(*columns->absence),
	      compare_absences);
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
	return columns->count ? 0
			      : fail("there is nothing to show. %s: %s", columns->absence->titles,
				     columns->absence->reason ?: "no event was asked for");
}

int columns_for_cpus(struct columns *columns, const struct columns *all)
{
	*columns = *all;
	columns->count = 0;
	columns->column = calloc(all->count, sizeof(*columns->column));
	if (!columns->column)
		return fail("out of memory");
	for (size_t i = 0; i < all->count; i++)
		if (!all->column[i].wait)
			columns->column[columns->count++] = all->column[i];
	return 0;
}

int columns_find(const struct columns *columns, const char *name)
{
	for (size_t i = 0; i < columns->count; i++)
		if (!strcasecmp(columns->column[i].name, name) ||
		    !strcasecmp(columns->column[i].title, name))
			return (int)i;
	return -1;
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
		*cell = (struct cell){ (float)metric.value, marked_as(metric.status),
				       !metric.absent };
		return metric.reason;
	}
	value += column->index;
	number = (double)(own ? value->self : value->count) * column->factor;
	if (column->per_second)
		number *= NS_PER_SECOND / (double)(pmustat_snapshot_elapsed_ns(snapshot) ?: 1);
	*cell = (struct cell){ (float)number, marked_as(value->status), !value->absent };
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
