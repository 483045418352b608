// SPDX-License-Identifier: MIT
/* Walking a snapshot for whichever format was asked for. */
#include "render/report.h"

#include <errno.h>
#include <stdlib.h>

#include "render/record.h"
#include "render/table.h"

static void write_records(const struct record_format *format, struct record *record)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(record->snapshot);
	size_t columns = pmustat_plan_event_count(plan), metrics = pmustat_plan_metric_count(plan);

	for (; (record->row = pmustat_snapshot_row(record->snapshot, record->index));
	     record->index++) {
		record->values = pmustat_snapshot_values(record->snapshot, record->index);
		format_place(record->place, record->report->split, record->row);
		for (size_t i = 0; i < columns; i++)
			if (!record->values[i].absent)
				format->count(record, i, pmustat_plan_event(plan, i));
		for (size_t i = 0; i < metrics; i++) {
			struct pmustat_metric_value value;

			pmustat_snapshot_metric(record->snapshot, record->index, i, false, &value);
			if (!value.absent)
				format->metric(record, pmustat_plan_metric(plan, i), &value);
		}
	}
}

void report_snapshot(struct report *report, const pmustat_snapshot *snapshot)
{
	struct derivation *derivations = derivations_of(pmustat_snapshot_plan(snapshot));
	struct record record = { .report = report,
				 .out = report->out,
				 .snapshot = snapshot,
				 .derivations = derivations };
	const struct record_format *format = report->format == FORMAT_JSON  ? &json_format
					     : report->format == FORMAT_CSV ? &csv_format
									    : &separated_format;

	if (!derivations) {
		report->out->error = -ENOMEM;
		return;
	}
	if (report->format == FORMAT_TABLE) {
		render_table(report, snapshot, derivations);
	} else {
		if (format->heading && !report->started)
			format->heading(report->out);
		write_records(format, &record);
	}
	report->started = true;
	free(derivations);
}
