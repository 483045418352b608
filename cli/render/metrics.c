// SPDX-License-Identifier: MIT
/* Lines of metrics in stat's table. */
#include "render/metrics.h"

#include <stdio.h>

#include "common/escape.h"
#include "common/number.h"
#include "render/topdown.h"

#define NUMBER_WIDTH 18
#define UNIT_WIDTH 4

struct lines {
	const struct report *report;
	struct out *out;
	const pmustat_snapshot *snapshot;
	const pmustat_plan *plan;
	size_t row;
	const char *prefix;
	int unit_width, name_width;
	const char *last_reason;
	bool noted; /* this line's remarks have begun */
};

size_t format_metric(char *text, double value)
{
	double size = value < 0 ? -value : value;
	unsigned int decimals = 2;

	for (; size > 0 && size < 0.1 && decimals < 9; decimals++)
		size *= 10;
	return format_fixed(text, value, decimals);
}

static int name_width(const struct pmustat_metric_info *info)
{
	return plain_width(info->name) + (info->pmu ? plain_width(info->pmu) + 3 : 0);
}

static void write_number(const struct lines *lines, const struct pmustat_metric_info *info,
			 const struct pmustat_metric_value *value)
{
	char text[NUMBER_SIZE + 3] = "<= ";
	char *number = text + (info->upper_bound ? 3 : 0);

	if (pmustat_status_has_number(value->status)) {
		format_metric(number, value->value);
		if (!lines->report->ungrouped)
			group_thousands(number);
	} else {
		snprintf(text, sizeof(text), "<%s>", pmustat_status_name(value->status));
	}
	out_spaces(lines->out, NUMBER_WIDTH - (int)strlen(text));
	out_text(lines->out, text);
}

static struct out *remark(struct lines *lines, int padding)
{
	out_spaces(lines->out, lines->noted ? 0 : padding);
	out_text(lines->out, lines->noted ? "; " : "  # ");
	lines->noted = true;
	return lines->out;
}

static void write_inputs(const struct lines *lines, const struct pmustat_metric_info *info)
{
	const pmustat_value *counts = pmustat_snapshot_values(lines->snapshot, lines->row);

	for (size_t i = 0; i < info->input_count; i++) {
		out_text(lines->out, i ? ", " : ": ");
		out_plain(lines->out, pmustat_plan_event(lines->plan, info->inputs[i])->name);
		out_text(lines->out, " = ");
		out_u64(lines->out, counts[info->inputs[i]].count);
	}
}

/* The table explains an event's trouble once, at its foot. */
static void write_reason(struct lines *lines, const struct pmustat_metric_info *info,
			 const struct pmustat_metric_value *value, int padding)
{
	const pmustat_value *counts = pmustat_snapshot_values(lines->snapshot, lines->row);
	bool repeated = value->reason == lines->last_reason && !value->implausible;
	struct out *out = remark(lines, padding);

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
			  const struct pmustat_metric_value *value, int padding)
{
	bool number = pmustat_status_has_number(value->status);

	lines->noted = false;
	if (number && info->upper_bound)
		out_text(remark(lines, padding), "an upper bound");
	if (value->threshold == PMUSTAT_THRESHOLD_EXCEEDED)
		out_text(remark(lines, padding), "past its threshold");
	if (number && value->status != PMUSTAT_EXACT) {
		out_text(remark(lines, padding), pmustat_status_name(value->status));
		if (value->measured < 1)
			out_printf(lines->out, ", %d%% measured", (int)(value->measured * 100));
	}
	if (value->reason)
		write_reason(lines, info, value, padding);
	lines->last_reason = value->reason;
	if (value->implausible)
		write_inputs(lines, info);
}

static void write_line(struct lines *lines, size_t metric, bool bar,
		       struct pmustat_metric_value *value)
{
	const struct pmustat_metric_info *info = pmustat_plan_metric(lines->plan, metric);
	int padding = lines->name_width - name_width(info);
	struct out *out = lines->out;

	pmustat_snapshot_metric(lines->snapshot, lines->row, metric, false, value);
	if (value->absent)
		return;
	out_text(out, lines->prefix);
	write_number(lines, info, value);
	out_char(out, ' ');
	out_spaces(out, lines->unit_width + 1 - out_plain(out, info->unit));
	out_plain(out, info->name);
	if (info->pmu) {
		out_text(out, " [");
		out_plain(out, info->pmu);
		out_char(out, ']');
	}
	if (bar && pmustat_status_has_number(value->status) && !value->implausible) {
		out_spaces(out, padding);
		out_bar(out, value->value);
		padding = 0;
	}
	write_remarks(lines, info, value, padding);
	out_char(out, '\n');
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
	out_text(lines->out, lines->prefix);
	out_spaces(lines->out, NUMBER_WIDTH + lines->unit_width + 2);
	out_printf(lines->out, "%s\n", verdict);
}

void render_metrics(const struct report *report, const pmustat_snapshot *snapshot, size_t row,
		    const char *prefix)
{
	struct lines lines = { .report = report,
			       .out = report->out,
			       .snapshot = snapshot,
			       .plan = pmustat_snapshot_plan(snapshot),
			       .row = row,
			       .prefix = prefix,
			       .unit_width = UNIT_WIDTH };
	size_t count = pmustat_plan_metric_count(lines.plan), shares[TOPDOWN_SHARES];
	struct pmustat_metric_value value;

	for (size_t i = 0; i < count; i++) {
		const struct pmustat_metric_info *info = pmustat_plan_metric(lines.plan, i);

		if (plain_width(info->unit) > lines.unit_width)
			lines.unit_width = plain_width(info->unit);
		if (name_width(info) > lines.name_width)
			lines.name_width = name_width(info);
	}
	for (size_t i = 0; i < count; i++) {
		if (!report->topdown || !find_topdown(lines.plan, i, shares))
			write_line(&lines, i, false, &value);
		else if (i == shares[0])
			write_topdown(&lines, shares);
	}
}
