// SPDX-License-Identifier: MIT
/* Walking a snapshot for whichever format was asked for. */
#include "render/report.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "render/figures.h"
#include "render/topdown.h"

bool record_seek(struct record *record, size_t index)
{
	record->index = index;
	record->row = pmustat_snapshot_row(record->snapshot, index);
	if (!record->row)
		return false;
	record->values = order_values(record->order, record->snapshot, index, &record->rests);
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

static void write_count(struct record *record, size_t position)
{
	size_t column = record->order->column[position];

	if (!record->values[column].absent)
		record->report->format->count(record, column, order_event(record->order, column));
}

void write_records(struct record *record)
{
	const struct format *format = record->report->format;
	bool metric_only = record->report->metric_only;
	size_t columns = record->order->count;

	if (format->heading && !record->report->started) {
		record_seek(record, 0);
		format->heading(record);
	}
	for (size_t row = 0; record_seek(record, row); row++) {
		for (size_t i = 0; i < columns && !metric_only; i++)
			write_count(record, i);
		for (struct figure figure = { 0 };
		     metric_only && next_derived_figure(record, &figure);)
			if (!figure.value.absent)
				format->metric(record, &figure.info, &figure.value);
		write_metrics(record);
	}
}

void write_records_by_event(struct record *record)
{
	size_t columns = record->order->count;
	const struct pmustat_row *first, *other;

	for (size_t start = 0, end = 0; (first = pmustat_snapshot_row(record->snapshot, start));
	     start = end) {
		while ((other = pmustat_snapshot_row(record->snapshot, end)) &&
		       other->key == first->key)
			end++;
		for (size_t i = 0; i < columns; i++)
			for (size_t row = start; row < end && record_seek(record, row); row++)
				write_count(record, i);
		for (size_t row = start; row < end && record_seek(record, row); row++)
			write_metrics(record);
	}
}

/* RFC 3339, in UTC. */
static void set_timestamp(struct report *report)
{
	struct timespec now;
	struct tm parts;
	size_t length;

	clock_gettime(CLOCK_REALTIME, &now);
	length = strftime(report->timestamp, sizeof(report->timestamp), "%FT%T",
			  gmtime_r(&now.tv_sec, &parts));
	snprintf(report->timestamp + length, sizeof(report->timestamp) - length, ".%06ldZ",
		 now.tv_nsec / 1000);
}

void report_restart(struct report *report)
{
	report->started = report->too_many_reasons = false;
	report->explained_count = 0;
}

void report_snapshot(struct report *report, const pmustat_snapshot *snapshot,
		     const struct report_subject *subject)
{
	struct derivation *derivations = derivations_of(pmustat_snapshot_plan(snapshot),
							pmustat_snapshot_of_passes(snapshot));
	struct order order;
	struct record record = {
		.report = report, .out = report->out, .order = &order, .derivations = derivations
	};

	if (order_make(&order, report, snapshot) < 0 || !derivations ||
	    (report->names && report->format->names && workloads_update(report->names, snapshot))) {
		order_free(&order);
		free(derivations);
		report->out->error = -ENOMEM;
		return;
	}
	record.snapshot = order.snapshot;
	if (report->intervals && report->format->timestamps)
		set_timestamp(report);
	if (subject && report->format->title)
		report->format->title(&record, subject);
	report->format->rows(&record);
	if (subject && report->format->footer)
		report->format->footer(&record, subject);
	report->started = true;
	order_free(&order);
	free(derivations);
}
