// SPDX-License-Identifier: MIT
/* --csv: a header, and the same columns in every mode. */
#include <stdio.h>

#include "common/escape.h"
#include "render/format.h"
#include "render/plan.h"

/* Cgroups have a column in every mode; any other kind of row adds its own at the end. */
static bool has_label_column(const struct record *record)
{
	return record->label && record->row->kind != PMUSTAT_ROW_CGROUP;
}

static void write_heading(const struct record *record)
{
	out_text(record->out,
		 "interval,place,cgroup,event,metric,value,unit,count,self,raw,enabled,running,"
		 "pcnt-running,variance,status,reason");
	if (has_label_column(record))
		out_printf(record->out, ",%s%s%s%s", record->kind->name,
			   record->row->has_calls ? ",calls" : "",
			   record_has_processes(record) ? ",processes" : "",
			   record_has_pid(record) ? ",pid,ppid" : "");
	out_text(record->out, *record->report->timestamp ? ",timestamp\n" : "\n");
}

/* A spreadsheet would run a field that starts like a formula; an apostrophe keeps it text. */
static void write_field(struct out *out, const char *text)
{
	char guarded[4096];

	if (text && *text && strchr("=+-@\t", *text)) {
		snprintf(guarded, sizeof(guarded), "'%s", text);
		text = guarded;
	}
	if (text && *text)
		out_csv(out, text, ",");
}

static void write_text(struct out *out, const char *text, char end)
{
	write_field(out, text);
	out_char(out, end);
}

static void write_number(struct out *out, bool applies, uint64_t number, unsigned int decimals)
{
	if (applies)
		out_decimal(out, number, decimals);
	out_char(out, ',');
}

static void begin(const struct record *record)
{
	if (record->report->summary)
		out_text(record->out, "summary");
	write_number(record->out, record->report->intervals,
		     pmustat_snapshot_time_ns(record->snapshot), 9);
	write_text(record->out, record->place, ',');
	write_text(record->out, record->row->cgroup, ',');
}

static void append_number(struct out *out, bool known, uint64_t number)
{
	out_char(out, ',');
	if (known)
		out_decimal(out, number, 0);
}

static void append_label(const struct record *record)
{
	const struct pmustat_row *row = record->row;

	out_char(record->out, ',');
	write_field(record->out, record->label);
	if (row->has_calls)
		append_number(record->out, true, row->calls);
	if (record_has_processes(record))
		append_number(record->out, !row->unattributed, row->processes);
	if (!record_has_pid(record))
		return;
	append_number(record->out, row->pid >= 0, row->pid);
	append_number(record->out, row->ppid >= 0, row->ppid);
}

static void end(const struct record *record, enum pmustat_status status, const char *reason)
{
	const char *timestamp = record->report->timestamp;

	write_text(record->out, pmustat_status_name(status), ',');
	write_field(record->out, reason);
	if (has_label_column(record))
		append_label(record);
	if (*timestamp)
		out_char(record->out, ',');
	write_text(record->out, timestamp, '\n');
}

static void write_count(const struct record *record, size_t column,
			const struct pmustat_event_info *event)
{
	const pmustat_value *value = &record->values[column];
	bool has_number = pmustat_status_has_number(value->status);
	struct out *out = record->out;
	char text[NUMBER_SIZE];

	begin(record);
	write_text(out, event->name, ',');
	out_char(out, ',');
	if (has_number)
		out_bytes(out, text,
			  format_precise_mean(text, event, value->count,
					      record_rest(record, column)));
	out_char(out, ',');
	write_text(out, event->unit, ',');
	write_number(out, has_number, value->count, 0);
	write_number(out, has_number && record_has_self(record), value->self, 0);
	write_number(out, has_number, value->raw, 0);
	write_number(out, true, value->enabled_ns, 0);
	write_number(out, true, value->running_ns, 0);
	write_number(out, true, measured_share(value), 2);
	if (record_spread(record, column) >= 0)
		out_fixed(out, record_spread(record, column), 2);
	out_char(out, ',');
	end(record, value->status, value->reason);
}

static void write_metric(const struct record *record, const struct pmustat_metric_info *info,
			 const struct pmustat_metric_value *value)
{
	bool has_number = pmustat_status_has_number(value->status);
	const char *reason = value->reason ?: info->upper_bound ? "an upper bound" : NULL;
	struct out *out = record->out;
	char text[1024];

	begin(record);
	out_char(out, ',');
	snprintf(text, sizeof(text), "%s%s%s", info->name, info->pmu ? " on " : "",
		 info->pmu ? info->pmu : "");
	write_text(out, text, ',');
	if (has_number)
		out_bytes(out, text, format_significant(text, value->value));
	out_char(out, ',');
	write_text(out, info->unit, ',');
	out_text(out, ",,,,,");
	out_fixed(out, has_number ? 100 * value->measured : 0, 2);
	out_text(out, ",,");
	if (info->upper_bound && has_number && value->reason) {
		snprintf(text, sizeof(text), "an upper bound; %s", value->reason);
		reason = text;
	}
	end(record, value->status, record->conclusion ?: reason);
}

const struct format csv_format = {
	.rows = write_records,
	.heading = write_heading,
	.count = write_count,
	.metric = write_metric,
	.timestamps = true,
	.plan = plan_as_csv,
};
