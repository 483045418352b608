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

static void write_name(struct lines *lines, struct layout *layout, size_t index)
{
	const struct pmustat_metric_info *info = pmustat_plan_metric(lines->plan, index);
	char guide[TOPDOWN_GUIDE_SIZE];

	topdown_guide(lines->plan, index, guide);
	layout_cell(layout, &lines->unit, info->topdown_level && info->share ? "%" : info->unit);
	layout_cell(layout, &lines->name, guide);
	layout_append(layout, info->name);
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
		out_between(lines->out, i ? ", " : ": ",
			    pmustat_plan_event(lines->plan, info->inputs[i])->name, " = ");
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
			out_between(out, "see ",
				    pmustat_plan_event(lines->plan, info->inputs[i])->name, "");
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

static void write_line(struct lines *lines, const struct metric_walk *walk)
{
	const struct pmustat_metric_value *value = &walk->value;
	struct layout *layout = &lines->table->layout;

	write_number(lines, walk->info, value);
	write_name(lines, layout, walk->index);
	if (walk->info->topdown_level && pmustat_status_has_number(value->status) &&
	    !value->implausible)
		out_bar(layout_rest(layout), value->value);
	write_remarks(lines, walk->info, value);
	layout_end_line(layout);
}

static void write_conclusion(struct lines *lines, const struct metric_walk *walk)
{
	struct conclusion conclusion;

	if (!topdown_conclude(walk, &conclusion))
		return;
	table_begin_line(lines->table, "", 0);
	layout_cell(&lines->table->layout, &lines->unit, "");
	layout_cell(&lines->table->layout, &lines->name, conclusion.text);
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
	const struct metric_walk start = { .snapshot = table->record->snapshot,
					   .row = table->record->index };
	size_t count = pmustat_plan_metric_count(lines.plan);

	for (size_t i = 0; i < count; i++)
		write_name(&lines, &(struct layout){ 0 }, i);
	for (struct metric_walk walk = start; next_metric(&walk);) {
		if (!walk.value.absent)
			write_line(&lines, &walk);
		if (walk.ends_topdown)
			write_conclusion(&lines, &walk);
	}
}
