// SPDX-License-Identifier: MIT
/* Walking a snapshot for whichever format was asked for. */
#include "render/report.h"

#include <errno.h>
#include <stdlib.h>

#include "render/format.h"
#include "render/topdown.h"

bool record_seek(struct record *record, size_t index)
{
	record->index = index;
	record->row = pmustat_snapshot_row(record->snapshot, index);
	if (!record->row)
		return false;
	record->values = pmustat_snapshot_values(record->snapshot, index);
	record->label = row_label(record->row);
	record->kind = pmustat_row_kind_about(record->row->kind);
	format_place(record->place, record->report->split, record->row);
	return true;
}

static void write_metrics(struct record *record)
{
	const struct format *format = record->report->format;
	struct metric_walk walk = { .snapshot = record->snapshot, .row = record->index };
	struct conclusion conclusion;

	while (next_metric(&walk)) {
		if (!walk.value.absent)
			format->metric(record, walk.info, &walk.value);
		if (walk.ends_topdown && record->report->conclusions &&
		    topdown_conclude(&walk, &conclusion)) {
			record->conclusion = conclusion.text;
			format->metric(record, &conclusion.info, &conclusion.value);
			record->conclusion = NULL;
		}
	}
}

void write_records(struct record *record)
{
	const struct format *format = record->report->format;
	const pmustat_plan *plan = pmustat_snapshot_plan(record->snapshot);
	size_t columns = pmustat_plan_event_count(plan);

	if (format->heading && !record->report->started) {
		record_seek(record, 0);
		format->heading(record);
	}
	for (size_t row = 0; record_seek(record, row); row++) {
		for (size_t i = 0; i < columns; i++)
			if (!record->values[i].absent)
				format->count(record, i, pmustat_plan_event(plan, i));
		write_metrics(record);
	}
}

void report_snapshot(struct report *report, const pmustat_snapshot *snapshot,
		     const struct report_subject *subject)
{
	struct derivation *derivations = derivations_of(pmustat_snapshot_plan(snapshot));
	struct record record = { .report = report,
				 .out = report->out,
				 .snapshot = snapshot,
				 .derivations = derivations };

	if (!derivations || (report->names && workloads_update(report->names, snapshot))) {
		free(derivations);
		report->out->error = -ENOMEM;
		return;
	}
	if (subject && report->format->title)
		report->format->title(&record, subject);
	report->format->rows(&record);
	if (subject && report->format->footer)
		report->format->footer(&record, subject);
	report->started = true;
	free(derivations);
}
