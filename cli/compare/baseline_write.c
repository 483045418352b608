// SPDX-License-Identifier: MIT
/* Writing a baseline. */
#include "common/json.h"
#include "compare/baseline.h"

static void write_names(struct json *json, const char *key, const struct names *names)
{
	json_new_line(json, 1);
	json_open(json, key, '[');
	for (size_t i = 0; i < names->count; i++)
		json_string(json, NULL, names->name[i]);
	json_close(json, ']');
}

static void write_functions(struct json *json, const struct functions *functions)
{
	json_new_line(json, 5);
	json_open(json, "functions", '{');
	for (size_t i = 0; i < functions->count; i++) {
		json_text_key(json, functions->function[i].name);
		json_exact_real(json, NULL, functions->function[i].count);
	}
	json_close(json, '}');
}

static void write_series(struct json *json, const struct series *series)
{
	json_new_line(json, 4);
	json_open(json, NULL, '{');
	json_string(json, "name", series->name);
	json_string(json, "unit", series->unit);
	json_optional(json, "definition", series->definition);
	json_optional(json, "digest", series->digest);
	json_optional(json, "kind", series->label_kind);
	json_string(json, "status", pmustat_status_name(series->status));
	json_optional(json, "reason", series->reason);
	json_exact_real(json, "step", series->step);
	json_new_line(json, 5);
	json_open(json, "values", '[');
	for (size_t i = 0; i < series->count; i++)
		json_exact_real(json, NULL, series->value[i]);
	json_close(json, ']');
	if (series->functions.count)
		write_functions(json, &series->functions);
	json_close(json, '}');
}

static void write_result(struct json *json, const struct result *result)
{
	json_new_line(json, 2);
	json_open(json, NULL, '{');
	json_string(json, "command", result->command);
	json_open(json, "series", '[');
	for (size_t i = 0; i < result->series_count; i++)
		write_series(json, &result->series[i]);
	json_close(json, ']');
	json_close(json, '}');
}

void baseline_write(struct out *out, const struct record *record)
{
	struct json json = json_begin_line(out);

	json_string(&json, "format", BASELINE_FORMAT);
	json_u64(&json, "version", record->simulator ? BASELINE_VERSION : BASELINE_COUNTED_VERSION);
	json_string(&json, "pmustat", pmustat_version());
	json_new_line(&json, 1);
	json_string(&json, "date", record->date);
	json_string(&json, "machine", record->machine);
	json_optional(&json, "simulator", record->simulator);
	write_names(&json, "events", &record->events);
	write_names(&json, "metrics", &record->metrics);
	json_new_line(&json, 1);
	json_open(&json, "commands", '[');
	for (size_t i = 0; i < record->result_count; i++)
		write_result(&json, &record->result[i]);
	json_close(&json, ']');
	json_end_line(&json);
}
