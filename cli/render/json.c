// SPDX-License-Identifier: MIT
/* --json: one object for each line, with perf's keys and ours. */
#include "common/json.h"
#include "render/format.h"
#include "render/plan.h"

static void write_names(struct json *json, const struct workload *workload)
{
	if (!workload)
		return;
	json_optional(json, "kind", workload->identity.kind);
	json_optional(json, "namespace", workload->namespace);
	json_optional(json, "pod", workload->pod);
	json_optional(json, "container", workload->container);
}

/* A string that needs no escapes. */
static inline void write_quoted(struct json *json, const char *key, const char *text, size_t length)
{
	out_char(json_value(json, key), '"');
	out_bytes(json->out, text, length);
	out_char(json->out, '"');
}

static void write_process(struct json *json, const struct record *record)
{
	const struct pmustat_row *row = record->row;

	if (record_has_processes(record))
		json_u64_or_null(json, "processes", !row->unattributed, row->processes);
	if (!record_has_pid(record))
		return;
	json_u64_or_null(json, "pid", row->pid >= 0, row->pid);
	json_u64_or_null(json, "ppid", row->ppid >= 0, row->ppid);
}

static struct json begin(const struct record *record, const char *key, const char *name)
{
	static const char keys[][8] = {
		[PMUSTAT_SPLIT_CPU] = "cpu",	   [PMUSTAT_SPLIT_CORE] = "core",
		[PMUSTAT_SPLIT_CACHE] = "cache",   [PMUSTAT_SPLIT_DIE] = "die",
		[PMUSTAT_SPLIT_SOCKET] = "socket", [PMUSTAT_SPLIT_NODE] = "node",
		[PMUSTAT_SPLIT_THREAD] = "thread", [PMUSTAT_SPLIT_CLUSTER] = "cluster",
	};
	enum pmustat_split split = record->report->split;
	struct json json = json_begin_line(record->out);

	json_string(&json, key, name);
	if (record->report->intervals)
		out_decimal(json_value(&json, "interval"),
			    pmustat_snapshot_time_ns(record->snapshot), 9);
	if (record->report->summary)
		json_bool(&json, "summary", true);
	if (*record->report->timestamp)
		write_quoted(&json, "timestamp", record->report->timestamp,
			     strlen(record->report->timestamp));
	if (split)
		json_string(&json, keys[split],
			    record->place + (split == PMUSTAT_SPLIT_CPU && *record->place == 'C'
						     ? strlen("CPU")
						     : 0));
	if (place_has_cpu_count(split))
		json_u64(&json, "aggregate-number", record->row->cpu_count);
	if (record->label)
		json_string(&json, record->kind->name, record->label);
	write_names(&json, workloads_of(record->report->names, record->row));
	if (record->row->has_calls)
		json_u64(&json, "calls", record->row->calls);
	write_process(&json, record);
	if (record->row->folded)
		json_u64(&json, "folded", record->row->folded);
	if (row_is_shown_removed(record->report, record->row))
		json_bool(&json, "removed", true);
	return json;
}

static void end(struct json *json, enum pmustat_status status, const char *reason)
{
	const char *name = pmustat_status_name(status);

	write_quoted(json, "status", name, strlen(name));
	json_optional(json, "reason", reason);
	json_end_line(json);
}

/* As perf has it: a string, always with six decimals. */
static size_t format_counter_value(char *text, const struct pmustat_event_info *event,
				   const pmustat_value *value, double rest)
{
	size_t length;

	if (!pmustat_status_has_number(value->status))
		return stpcpy(text, missing_number(value->status)) - text;
	length = format_precise_mean(text, event, value->count, rest);
	return strchr(text, '.') ? length : (size_t)(stpcpy(text + length, ".000000") - text);
}

static void write_count(const struct record *record, size_t column,
			const struct pmustat_event_info *event)
{
	const pmustat_value *value = &record->values[column];
	bool has_number = pmustat_status_has_number(value->status);
	struct json json = begin(record, "event", event->name);
	char text[NUMBER_SIZE];
	struct derived derived;

	write_quoted(&json, "counter-value", text,
		     format_counter_value(text, event, value, record_rest(record, column)));
	json_string(&json, "unit", event->unit);
	if (record_spread(record, column) >= 0)
		out_fixed(json_value(&json, "variance"), record_spread(record, column), 2);
	json_u64(&json, "event-runtime", value->running_ns);
	out_decimal(json_value(&json, "pcnt-running"), measured_share(value), 2);
	if (record_derive(record, column, &derived)) {
		write_quoted(&json, "metric-value", text, format_fixed(text, derived.value, 6));
		json_string(&json, "metric-unit", derived.unit + (derived.unit[0] == '%' ? 2 : 0));
	}
	json_u64_or_null(&json, "count", has_number, value->count);
	if (record_has_self(record))
		json_u64_or_null(&json, "self", has_number, value->self);
	json_u64_or_null(&json, "raw", has_number, value->raw);
	json_u64(&json, "enabled", value->enabled_ns);
	end(&json, value->status, value->reason);
}

static void write_inputs(struct json *json, const struct record *record,
			 const struct pmustat_metric_info *info)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(record->snapshot);

	json_open(json, "inputs", '{');
	for (size_t i = 0; i < info->input_count; i++) {
		const pmustat_value *value = &record->values[info->inputs[i]];

		json_text_key(json, pmustat_plan_event(plan, info->inputs[i])->name);
		json_u64_or_null(json, NULL, pmustat_status_has_number(value->status),
				 value->count);
	}
	json_close(json, '}');
}

static void write_metric(const struct record *record, const struct pmustat_metric_info *info,
			 const struct pmustat_metric_value *value)
{
	bool has_number = pmustat_status_has_number(value->status);
	struct json json = begin(record, "metric", info->name);

	json_optional(&json, "pmu", info->pmu);
	json_real_or_null(&json, "value", has_number, value->value);
	json_string(&json, "metric-unit", info->unit);
	out_fixed(json_value(&json, "pcnt-running"), has_number ? 100 * value->measured : 0, 2);
	if (info->topdown_level)
		json_u64(&json, "level", info->topdown_level);
	if (info->topdown_parent)
		json_string(&json, "parent", info->topdown_parent->name);
	json_optional(&json, "conclusion", record->conclusion);
	if (info->upper_bound)
		json_string(&json, "bound", "upper");
	if (value->threshold)
		json_string(&json, "threshold",
			    value->threshold == PMUSTAT_THRESHOLD_EXCEEDED ? "exceeded" : "within");
	if (value->implausible) {
		json_bool(&json, "implausible", true);
		write_inputs(&json, record, info);
	}
	end(&json, value->status, value->reason);
}

const struct format json_format = {
	.rows = write_records,
	.count = write_count,
	.metric = write_metric,
	.timestamps = true,
	.names = true,
	.plan = plan_as_json,
};
