// SPDX-License-Identifier: MIT
/* --json: one object for each line, with perf's keys and ours. */
#include "common/escape.h"
#include "render/record.h"

static void begin(const struct record *record)
{
	static const char keys[][8] = {
		[PMUSTAT_SPLIT_CPU] = "cpu",	   [PMUSTAT_SPLIT_CORE] = "core",
		[PMUSTAT_SPLIT_CACHE] = "cache",   [PMUSTAT_SPLIT_DIE] = "die",
		[PMUSTAT_SPLIT_SOCKET] = "socket", [PMUSTAT_SPLIT_NODE] = "node",
		[PMUSTAT_SPLIT_THREAD] = "thread",
	};
	enum pmustat_split split = record->report->split;
	struct out *out = record->out;

	if (record->report->intervals) {
		out_text(out, ",\"interval\":");
		out_decimal(out, pmustat_snapshot_time_ns(record->snapshot), 9);
	}
	if (split)
		out_json_field(out, keys[split],
			       record->place + (split == PMUSTAT_SPLIT_CPU ? strlen("CPU") : 0));
	if (place_has_cpu_count(split)) {
		out_text(out, ",\"aggregate-number\":");
		out_u64(out, record->row->cpu_count);
	}
	if (!record->row->cgroup)
		return;
	out_json_field(out, "cgroup", record->row->cgroup);
	if (record->row->removed)
		out_text(out, ",\"removed\":true");
}

static void write_number(struct out *out, const char *key, bool known, uint64_t number)
{
	out_text(out, key);
	if (known)
		out_u64(out, number);
	else
		out_text(out, "null");
}

static void end(struct out *out, enum pmustat_status status, const char *reason)
{
	out_text(out, ",\"status\":\"");
	out_text(out, pmustat_status_name(status));
	out_char(out, '"');
	if (reason)
		out_json_field(out, "reason", reason);
	out_text(out, "}\n");
}

static void write_counter_value(struct out *out, const struct pmustat_event_info *event,
				const pmustat_value *value)
{
	char text[NUMBER_SIZE];

	out_text(out, ",\"counter-value\":\"");
	if (pmustat_status_has_number(value->status)) {
		out_bytes(out, text, format_precise(text, event, value->count));
		if (!strchr(text, '.'))
			out_text(out, ".000000");
	} else {
		out_text(out, missing_number(value->status));
	}
	out_char(out, '"');
}

static void write_count(const struct record *record, size_t column,
			const struct pmustat_event_info *event)
{
	const pmustat_value *value = &record->values[column];
	bool has_number = pmustat_status_has_number(value->status);
	struct out *out = record->out;
	struct derived derived;

	out_text(out, "{\"event\":");
	out_json(out, event->name);
	begin(record);
	write_counter_value(out, event, value);
	out_json_field(out, "unit", event->unit);
	if (record_spread(record, column) >= 0) {
		out_text(out, ",\"variance\":");
		out_fixed(out, record_spread(record, column), 2);
	}
	write_number(out, ",\"event-runtime\":", true, value->running_ns);
	out_text(out, ",\"pcnt-running\":");
	out_decimal(out, measured_share(value), 2);
	if (record_derive(record, column, &derived)) {
		out_text(out, ",\"metric-value\":\"");
		out_fixed(out, derived.value, 6);
		out_char(out, '"');
		out_json_field(out, "metric-unit", derived.unit + (derived.unit[0] == '%' ? 2 : 0));
	}
	write_number(out, ",\"count\":", has_number, value->count);
	if (record->row->cgroup)
		write_number(out, ",\"self\":", has_number, value->self);
	write_number(out, ",\"raw\":", has_number, value->raw);
	write_number(out, ",\"enabled\":", true, value->enabled_ns);
	end(out, value->status, value->reason);
}

static void write_inputs(const struct record *record, const struct pmustat_metric_info *info)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(record->snapshot);

	out_text(record->out, ",\"implausible\":true,\"inputs\":{");
	for (size_t i = 0; i < info->input_count; i++) {
		const pmustat_value *value = &record->values[info->inputs[i]];

		out_text(record->out, i ? "," : "");
		out_json(record->out, pmustat_plan_event(plan, info->inputs[i])->name);
		write_number(record->out, ":", pmustat_status_has_number(value->status),
			     value->count);
	}
	out_char(record->out, '}');
}

static void write_metric(const struct record *record, const struct pmustat_metric_info *info,
			 const struct pmustat_metric_value *value)
{
	bool has_number = pmustat_status_has_number(value->status);
	struct out *out = record->out;
	char text[NUMBER_SIZE] = "null";

	out_text(out, "{\"metric\":");
	out_json(out, info->name);
	begin(record);
	if (info->pmu)
		out_json_field(out, "pmu", info->pmu);
	if (has_number)
		format_significant(text, value->value);
	out_text(out, ",\"value\":");
	out_text(out, text);
	out_json_field(out, "metric-unit", info->unit);
	out_text(out, ",\"pcnt-running\":");
	out_fixed(out, has_number ? 100 * value->measured : 0, 2);
	if (info->upper_bound)
		out_json_field(out, "bound", "upper");
	if (value->threshold)
		out_json_field(out, "threshold",
			       value->threshold == PMUSTAT_THRESHOLD_EXCEEDED ? "exceeded"
									      : "within");
	if (value->implausible)
		write_inputs(record, info);
	end(out, value->status, value->reason);
}

const struct record_format json_format = { NULL, write_count, write_metric };
