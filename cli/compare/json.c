// SPDX-License-Identifier: MIT
/* The comparison for programs: an object on each line. */
#include <stdio.h>

#include "common/json.h"
#include "compare/report.h"

static void write_change(struct json *json, const struct cell *cell)
{
	const struct change *change = &cell->change;

	json_real_or_null(json, "change", cell->has_change, change->absolute.value);
	json_real_or_null(json, "ci-low", cell->has_change, change->absolute.low);
	json_real_or_null(json, "ci-high", cell->has_change, change->absolute.high);
	json_string(json, "verdict", cell->has_change ? verdict_name(change->verdict) : NULL);
	json_real_or_null(json, "change-percent", change->has_percent, change->percent.value);
	json_real_or_null(json, "ci-low-percent", change->percent_bounded, change->percent.low);
	json_real_or_null(json, "ci-high-percent", change->percent_bounded, change->percent.high);
}

static void write_object(struct out *out, const struct analysis *analysis, size_t row, size_t index)
{
	const struct entrant *entrant = &analysis->entrant[index];
	const struct cell *cell = cell_at(analysis, row, index);
	const struct cell *old = base_cell(analysis, row, index);
	struct json json = json_begin_line(out);

	json_string(&json, "event", cell->series->name);
	json_string(&json, "command", entrant->subject->command);
	write_change(&json, cell);
	json_string(&json, "unit", cell->series->unit);
	json_real_or_null(&json, "centre", cell->has_summary, cell->summary.centre);
	json_real_or_null(&json, "spread", cell->has_summary, cell->summary.spread);
	json_u64(&json, "runs", cell->series->count);
	json_string(&json, "base-command", analysis->entrant[entrant->against].subject->command);
	json_real_or_null(&json, "base-centre", old->has_summary, old->summary.centre);
	json_real_or_null(&json, "base-spread", old->has_summary, old->summary.spread);
	json_u64(&json, "base-runs", old->series ? old->series->count : 0);
	json_string(&json, "status", pmustat_status_name(cell->status));
	if (cell->reason) {
		char reason[1024];

		snprintf(reason, sizeof(reason), "%s%s",
			 cell->from_baseline ? "in the baseline: " : "", cell->reason);
		json_string(&json, "reason", reason);
	}
	if (cell->outliers.finding) {
		json_u64(&json, "high-runs", cell->outliers.count);
		json_u64(&json, "base-high-runs", cell->outliers.old_count);
		json_real_or_null(&json, "mean", true, cell->outliers.mean);
		json_real_or_null(&json, "base-mean", true, cell->outliers.old_mean);
	}
	json_optional(&json, "above", cell->limit);
	json_end_line(&json);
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
