// SPDX-License-Identifier: MIT
/* stat's table. */
#include "render/table.h"

#include <stdio.h>

#include "common/escape.h"
#include "render/cell.h"
#include "render/metrics.h"
#include "render/tree.h"

#define NUMBER_WIDTH 18
#define TIME_WIDTH 14
#define DERIVED_WIDTH 8
#define DERIVED_UNIT_WIDTH 26

struct table {
	const struct report *report;
	struct out *out;
	const pmustat_snapshot *snapshot;
	const pmustat_plan *plan;
	const struct derivation *derivations;
	int place_width, unit_width, name_width;
	int owed; /* spaces that are written only if something follows them */
};

static void widen(int *width, const char *text)
{
	if (*width < plain_width(text))
		*width = plain_width(text);
}

/* A default that the machine lacks gets one line among the reasons, and no row. */
static bool is_shown(const struct pmustat_event_info *event, const pmustat_value *value)
{
	return !value->absent && !(event->optional && value->status == PMUSTAT_UNSUPPORTED);
}

static void measure(struct table *table)
{
	const struct pmustat_event_info *event;
	const struct pmustat_row *row;
	char place[PLACE_SIZE];

	for (size_t i = 0; (event = pmustat_plan_event(table->plan, i)); i++) {
		widen(&table->unit_width, event->unit);
		widen(&table->name_width, event->name);
	}
	for (size_t i = 0; (row = pmustat_snapshot_row(table->snapshot, i)); i++) {
		format_place(place, table->report->split, row);
		widen(&table->place_width, place);
	}
}

static void write_right(struct out *out, const char *text, int width)
{
	out_spaces(out, width - (int)strlen(text));
	out_text(out, text);
}

static void write_left(struct table *table, const char *text, int width)
{
	out_spaces(table->out, table->owed);
	table->owed = width - out_plain(table->out, text) + 1;
	if (table->owed < 1)
		table->owed = 1;
}

/* The time and the place, which start every line of a row. */
static void format_prefix(const struct table *table, const struct pmustat_row *row, char *prefix)
{
	enum pmustat_split split = table->report->split;
	char text[NUMBER_SIZE], plain[4 * PLACE_SIZE];

	*prefix = '\0';
	if (table->report->intervals) {
		format_decimal(text, pmustat_snapshot_time_ns(table->snapshot), 9);
		prefix += sprintf(prefix, "%*s ", TIME_WIDTH, text);
	}
	if (split) {
		format_place(text, split, row);
		copy_plain(plain, sizeof(plain), text);
		prefix += sprintf(prefix, " %s%*s ", plain, table->place_width - plain_width(text),
				  "");
	}
	if (place_has_cpu_count(split))
		sprintf(prefix, "%4u ", row->cpu_count);
}

static void write_derived(struct table *table, const pmustat_value *values, size_t column)
{
	char number[NUMBER_SIZE + 1] = "~", text[2 * NUMBER_SIZE];
	struct derived derived;

	if (!derive(table->derivations, values, column,
		    pmustat_snapshot_elapsed_ns(table->snapshot), &derived)) {
		table->owed += 3 + DERIVED_WIDTH + DERIVED_UNIT_WIDTH;
		return;
	}
	format_fixed(number + derived.estimate, derived.value, derived.decimals);
	snprintf(text, sizeof(text), "# %*s %s", DERIVED_WIDTH, number, derived.unit);
	write_left(table, text, 2 + DERIVED_WIDTH + DERIVED_UNIT_WIDTH);
}

static void write_count(struct table *table, size_t row, size_t column)
{
	const struct pmustat_event_info *event = pmustat_plan_event(table->plan, column);
	const pmustat_value *values = pmustat_snapshot_values(table->snapshot, row),
			    *value = &values[column];
	double spread = pmustat_snapshot_spread(table->snapshot, row, column);
	char text[NUMBER_SIZE];

	if (pmustat_status_has_number(value->status)) {
		format_count(text, event, value->count);
		if (!table->report->ungrouped)
			group_thousands(text);
	} else {
		snprintf(text, sizeof(text), "<%s>", pmustat_status_name(value->status));
	}
	write_right(table->out, text, NUMBER_WIDTH);
	table->owed = 1;
	write_left(table, event->unit, table->unit_width);
	write_left(table, event->name, table->name_width + 1);
	write_derived(table, values, column);
	if (spread >= 0) {
		snprintf(text, sizeof(text), "(+- %5.2f%%)", 100 * spread);
		write_left(table, text, 0);
	}
	if (value->status == PMUSTAT_SCALED || value->status == PMUSTAT_PARTIAL) {
		unsigned int share = measured_share(value);

		snprintf(text, sizeof(text), share < 10000 ? "(%s, %.2f%% measured)" : "(%s)",
			 pmustat_status_name(value->status), share / 100.0);
		write_left(table, text, 0);
	}
	out_char(table->out, '\n');
}

static void write_heading(const struct table *table)
{
	out_printf(table->out, "#%*s ", TIME_WIDTH - 1, "time");
	if (table->report->split)
		out_spaces(table->out, table->place_width + 2);
	if (place_has_cpu_count(table->report->split))
		out_text(table->out, "CPUs ");
	out_printf(table->out, "%*s %-*s event\n", NUMBER_WIDTH, "count", table->unit_width,
		   "unit");
}

static void write_rows(struct table *table)
{
	size_t columns = pmustat_plan_event_count(table->plan);
	const struct pmustat_row *row;
	char prefix[10 * PLACE_SIZE];

	measure(table);
	if (table->report->intervals && !table->report->started)
		write_heading(table);
	for (size_t i = 0; (row = pmustat_snapshot_row(table->snapshot, i)); i++) {
		const pmustat_value *values = pmustat_snapshot_values(table->snapshot, i);

		format_prefix(table, row, prefix);
		for (size_t column = 0; column < columns; column++) {
			if (!is_shown(pmustat_plan_event(table->plan, column), &values[column]))
				continue;
			out_text(table->out, prefix);
			write_count(table, i, column);
		}
		if (pmustat_plan_metric_count(table->plan))
			render_metrics(table->report, table->snapshot, i, prefix);
	}
}

void render_table(struct report *report, const pmustat_snapshot *snapshot,
		  const struct derivation *derivations)
{
	const struct pmustat_row *first = pmustat_snapshot_row(snapshot, 0);
	struct table table = { .report = report,
			       .out = report->out,
			       .snapshot = snapshot,
			       .plan = pmustat_snapshot_plan(snapshot),
			       .derivations = derivations,
			       .unit_width = 4 };

	if (first && first->cgroup)
		render_tree(report, snapshot);
	else
		write_rows(&table);
	if (report->intervals)
		render_reasons(report, snapshot);
}

static void write_seconds(struct out *out, uint64_t ns, const char *what)
{
	char text[NUMBER_SIZE];

	format_decimal(text, ns, 9);
	write_right(out, text, NUMBER_WIDTH);
	out_text(out, " seconds ");
	out_text(out, what);
}

void render_times(const struct report *report, const pmustat_snapshot *snapshot,
		  const struct pmustat_outcome *outcome)
{
	double spread = pmustat_snapshot_elapsed_spread(snapshot);

	out_char(report->out, '\n');
	write_seconds(report->out, pmustat_snapshot_elapsed_ns(snapshot), "time elapsed");
	if (spread >= 0)
		out_printf(report->out, "  (+- %.2f%%)", 100 * spread);
	out_char(report->out, '\n');
	if (outcome) {
		write_seconds(report->out, outcome->user_ns, "user\n");
		write_seconds(report->out, outcome->system_ns, "sys\n");
	}
}
