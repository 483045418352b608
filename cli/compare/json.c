// SPDX-License-Identifier: MIT
/* The comparison for programs: an object on each line. */
#include <stdio.h>

#include "common/escape.h"
#include "common/number.h"
#include "compare/report.h"

static void write_number(struct out *out, const char *key, bool known, double value)
{
	char text[NUMBER_SIZE] = "null";

	if (known)
		format_significant(text, value);
	out_printf(out, ",\"%s\":%s", key, text);
}

static void write_change(struct out *out, const struct cell *cell)
{
	const struct change *change = &cell->change;

	write_number(out, "change", cell->has_change, change->absolute.value);
	write_number(out, "ci-low", cell->has_change, change->absolute.low);
	write_number(out, "ci-high", cell->has_change, change->absolute.high);
	out_json_field(out, "verdict", cell->has_change ? verdict_name(change->verdict) : NULL);
	write_number(out, "change-percent", change->has_percent, change->percent.value);
	write_number(out, "ci-low-percent", change->percent_bounded, change->percent.low);
	write_number(out, "ci-high-percent", change->percent_bounded, change->percent.high);
}

static void write_object(struct out *out, const struct analysis *analysis, size_t row, size_t index)
{
	const struct entrant *entrant = &analysis->entrant[index];
	const struct cell *cell = cell_at(analysis, row, index);
	const struct cell *old = base_cell(analysis, row, index);

	out_text(out, "{\"event\":");
	out_json(out, cell->series->name);
	out_json_field(out, "command", entrant->subject->command);
	write_change(out, cell);
	out_json_field(out, "unit", cell->series->unit);
	write_number(out, "centre", cell->has_summary, cell->summary.centre);
	write_number(out, "spread", cell->has_summary, cell->summary.spread);
	out_printf(out, ",\"runs\":%zu", cell->series->count);
	out_json_field(out, "base-command", analysis->entrant[entrant->against].subject->command);
	write_number(out, "base-centre", old->has_summary, old->summary.centre);
	write_number(out, "base-spread", old->has_summary, old->summary.spread);
	out_printf(out, ",\"base-runs\":%zu", old->series ? old->series->count : 0);
	out_json_field(out, "status", pmustat_status_name(cell->status));
	if (cell->reason) {
		char reason[1024];

		snprintf(reason, sizeof(reason), "%s%s",
			 cell->from_baseline ? "in the baseline: " : "", cell->reason);
		out_json_field(out, "reason", reason);
	}
	if (cell->outliers.finding) {
		write_number(out, "high-runs", true, (double)cell->outliers.count);
		write_number(out, "base-high-runs", true, (double)cell->outliers.old_count);
		write_number(out, "mean", true, cell->outliers.mean);
		write_number(out, "base-mean", true, cell->outliers.old_mean);
	}
	if (cell->limit)
		out_json_field(out, "above", cell->limit);
	out_text(out, "}\n");
}

void report_json(struct out *out, const struct analysis *analysis, bool only_asked)
{
	for (size_t row = 0; row < analysis->rows->count; row++) {
		if (only_asked && analysis->rows->row[row].kind < ROW_EVENT)
			continue;
		for (size_t i = 0; i < analysis->entrant_count; i++)
			if (analysis->entrant[i].compared)
				write_object(out, analysis, row, i);
	}
}
