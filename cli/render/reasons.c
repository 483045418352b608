// SPDX-License-Identifier: MIT
/* The lines below a table that say why values are not plain exact counts. */
#include "common/escape.h"
#include "render/table.h"

#define MOST_NAMES 6

static bool column_has(const pmustat_snapshot *snapshot, size_t column, const char *reason)
{
	const pmustat_value *values;

	for (size_t row = 0; (values = pmustat_snapshot_values(snapshot, row)); row++)
		if (!values[column].absent && values[column].reason == reason)
			return true;
	return false;
}

static void explain(struct out *out, const pmustat_snapshot *snapshot, const pmustat_value *value)
{
	const struct pmustat_event_info *event;
	size_t names = 0;

	for (size_t column = 0;
	     (event = pmustat_plan_event(pmustat_snapshot_plan(snapshot), column)); column++) {
		if (!column_has(snapshot, column, value->reason) || names++ >= MOST_NAMES)
			continue;
		out_between(out, names > 1 ? ", " : "", event->name, "");
	}
	if (names > MOST_NAMES)
		out_printf(out, " and %zu more", names - MOST_NAMES);
	if (value->status)
		out_printf(out, " (%s)", pmustat_status_name(value->status));
	out_between(out, ": ", value->reason, "\n");
}

static bool is_new(const struct report *report, const char *reason)
{
	for (size_t i = 0; i < report->explained_count; i++)
		if (report->explained[i] == reason)
			return false;
	return true;
}

static void add_line(struct report *report, const pmustat_snapshot *snapshot,
		     const pmustat_value *value)
{
	out_text(report->out, report->intervals ? "# " : report->explained_count ? " " : "\n ");
	if (report->explained_count == sizeof(report->explained) / sizeof(*report->explained)) {
		out_text(report->out,
			 "there are more reasons; --csv and --json give each value's\n");
		report->too_many_reasons = true;
		return;
	}
	report->explained[report->explained_count++] = value->reason;
	explain(report->out, snapshot, value);
}

void render_reasons(struct report *report, const pmustat_snapshot *snapshot)
{
	size_t columns = pmustat_plan_event_count(pmustat_snapshot_plan(snapshot));
	const pmustat_value *values;

	for (size_t row = 0; (values = pmustat_snapshot_values(snapshot, row)); row++)
		for (size_t i = 0; i < columns && !report->too_many_reasons; i++)
			if (!values[i].absent && values[i].reason &&
			    is_new(report, values[i].reason))
				add_line(report, snapshot, &values[i]);
}
