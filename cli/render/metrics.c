// SPDX-License-Identifier: MIT
/* Lines of metrics in stat's table. */
#include "common/escape.h"
#include "render/table.h"
#include "render/topdown.h"

struct lines {
	struct table *table;
	const struct record *record;
	struct out *out;
	const pmustat_plan *plan;
	struct layout_column unit, name;
	const char *last_reason;
	bool has_remark; /* the current line */
};

static void write_name(struct lines *lines, struct layout *layout,
		       const struct pmustat_metric_info *info)
{
	layout_cell(layout, &lines->unit, info->unit);
	layout_cell(layout, &lines->name, info->name);
	if (!info->pmu)
		return;
	layout_append(layout, " [");
	layout_append(layout, info->pmu);
	layout_append(layout, "]");
}

static void write_number(const struct lines *lines, const struct pmustat_metric_info *info,
			 const struct pmustat_metric_value *value)
{
	bool has_number = pmustat_status_has_number(value->status);
	size_t start = has_number && info->upper_bound ? 3 : 0;
	char text[NUMBER_SIZE + 3] = "<= ";

	if (has_number)
		format_metric(text + start, value->value);
	table_begin_line(
		lines->table, text,
		start + format_for_table(text + start, lines->record->report, value->status));
}

static struct out *remark(struct lines *lines)
{
	out_text(layout_rest(&lines->table->layout), lines->has_remark ? "; " : "  # ");
	lines->has_remark = true;
	return lines->out;
}

static void write_inputs(const struct lines *lines, const struct pmustat_metric_info *info)
{
	const pmustat_value *counts = lines->record->values;

	for (size_t i = 0; i < info->input_count; i++) {
		out_text(lines->out, i ? ", " : ": ");
		out_plain(lines->out, pmustat_plan_event(lines->plan, info->inputs[i])->name);
		out_text(lines->out, " = ");
		out_u64(lines->out, counts[info->inputs[i]].count);
	}
}

/* An event's reason is given once, below the table. */
static void write_reason(struct lines *lines, const struct pmustat_metric_info *info,
			 const struct pmustat_metric_value *value)
{
	const pmustat_value *counts = lines->record->values;
	bool repeated = value->reason == lines->last_reason && !value->implausible;
	struct out *out = remark(lines);

	for (size_t i = 0; i < info->input_count; i++) {
		if (counts[info->inputs[i]].reason == value->reason) {
			out_text(out, "see ");
			out_plain(out, pmustat_plan_event(lines->plan, info->inputs[i])->name);
			return;
		}
	}
	out_plain(out, repeated ? "as above" : value->reason);
}

static void write_remarks(struct lines *lines, const struct pmustat_metric_info *info,
			  const struct pmustat_metric_value *value)
{
	bool number = pmustat_status_has_number(value->status);

	lines->has_remark = false;
	if (number && info->upper_bound)
		out_text(remark(lines), "an upper bound");
	if (value->threshold == PMUSTAT_THRESHOLD_EXCEEDED)
		out_text(remark(lines), "past its threshold");
	if (number && value->status != PMUSTAT_EXACT) {
		out_text(remark(lines), pmustat_status_name(value->status));
		if (value->measured < 1)
			out_printf(lines->out, ", %d%% measured", (int)(value->measured * 100));
	}
	if (value->reason)
		write_reason(lines, info, value);
	lines->last_reason = value->reason;
	if (value->implausible)
		write_inputs(lines, info);
}

static void write_line(struct lines *lines, size_t metric, bool bar,
		       struct pmustat_metric_value *value)
{
	const struct pmustat_metric_info *info = pmustat_plan_metric(lines->plan, metric);
	struct layout *layout = &lines->table->layout;

	pmustat_snapshot_metric(lines->record->snapshot, lines->record->index, metric, false,
				value);
	if (value->absent)
		return;
	write_number(lines, info, value);
	write_name(lines, layout, info);
	if (bar && pmustat_status_has_number(value->status) && !value->implausible)
		out_bar(layout_rest(layout), value->value);
	write_remarks(lines, info, value);
	layout_end_line(layout);
}

static void write_topdown(struct lines *lines, const size_t shares[TOPDOWN_SHARES])
{
	struct pmustat_metric_value values[TOPDOWN_SHARES];
	const char *verdict;

	for (int i = 0; i < TOPDOWN_SHARES; i++)
		write_line(lines, shares[i], true, &values[i]);
	verdict = topdown_verdict(values);
	if (!verdict)
		return;
	table_begin_line(lines->table, "", 0);
	layout_cell(&lines->table->layout, &lines->unit, "");
	layout_cell(&lines->table->layout, &lines->name, verdict);
	layout_end_line(&lines->table->layout);
}

void render_metrics(struct table *table)
{
	const struct report *report = table->record->report;
	struct lines lines = { .table = table,
			       .record = table->record,
			       .out = report->out,
			       .plan = pmustat_snapshot_plan(table->record->snapshot),
			       .unit = { 1, 4, false },
			       .name = { 1, 0, false } };
	size_t count = pmustat_plan_metric_count(lines.plan), shares[TOPDOWN_SHARES];
	struct pmustat_metric_value value;

	for (size_t i = 0; i < count; i++)
		write_name(&lines, &(struct layout){ 0 }, pmustat_plan_metric(lines.plan, i));
	for (size_t i = 0; i < count; i++) {
		if (!report->topdown || !find_topdown(lines.plan, i, shares))
			write_line(&lines, i, false, &value);
		else if (i == shares[0])
			write_topdown(&lines, shares);
	}
}
