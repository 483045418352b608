// SPDX-License-Identifier: MIT
/* A plan as a table, as CSV or as JSON. */
#include "render/plan.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/json.h"
#include "common/layout.h"

enum {
	GROUP,
	EVENT,
	PMU,
	COUNTER,
	TIME,
	ENCODING,
	COLUMNS
};

struct view {
	const struct report *report;
	const pmustat_plan *plan;
	struct layout layout;
	struct layout_column column[COLUMNS];
};

static const char *const config_names[] = { "config", "config1", "config2", "config3" };

static int write_json(void *context, const struct pmustat_assignment *assignment)
{
	const struct view *view = context;
	const struct pmustat_event_info *event = pmustat_plan_event(view->plan, assignment->column);
	struct json json = json_begin_line(view->report->out);

	json_string(&json, "event", event->name);
	json_string(&json, "pmu", assignment->pmu);
	json_u64_or_null(&json, "type", assignment->encoded, assignment->type);
	for (size_t i = 0; i < 4; i++) {
		char hex[24];

		sprintf(hex, "0x%" PRIx64, assignment->config[i]);
		json_string(&json, config_names[i], assignment->encoded ? hex : NULL);
	}
	if (assignment->config4)
		out_printf(json_value(&json, "config4"), "\"0x%" PRIx64 "\"", assignment->config4);
	json_open(&json, "exclude", '[');
	for (size_t i = 0; assignment->exclude[i]; i++)
		json_string(&json, NULL, assignment->exclude[i]);
	json_close(&json, ']');
	json_string(&json, "cpus", assignment->cpus);
	json_u64_or_null(&json, "group", assignment->encoded, assignment->group);
	json_u64(&json, "counters", assignment->counters);
	json_string(&json, "counter", assignment->counter);
	json_u64(&json, "pass", event->pass);
	out_fixed(json_value(&json, "share"), assignment->share, 4);
	json_exact_real(&json, "scale", event->scale);
	json_string(&json, "unit", event->unit);
	if (assignment->status) {
		json_string(&json, "status", pmustat_status_name(assignment->status));
		json_string(&json, "reason", assignment->reason);
	}
	json_end_line(&json);
	return 0;
}

int plan_as_json(const struct report *report, pmustat_plan *plan, pmustat_error *error)
{
	const struct pmustat_metric_info *metric;
	int ret = pmustat_plan_assignments(plan, write_json,
					   &(struct view){ .report = report, .plan = plan }, error);

	for (size_t i = 0; ret >= 0 && (metric = pmustat_plan_metric(plan, i)); i++) {
		struct json json;

		if (!metric->status)
			continue;
		json = json_begin_line(report->out);
		json_string(&json, "metric", metric->name);
		json_string(&json, "value", NULL);
		json_string(&json, "status", pmustat_status_name(metric->status));
		json_string(&json, "reason", metric->reason);
		json_end_line(&json);
	}
	return ret;
}

static void format_encoding(char *text, const struct pmustat_assignment *assignment)
{
	*text = '\0';
	if (assignment->encoded)
		text += sprintf(text, "type=%" PRIu32, assignment->type);
	for (size_t i = 0; assignment->encoded && i < 4; i++)
		if (!i || assignment->config[i])
			text += sprintf(text, " %s=0x%" PRIx64, config_names[i],
					assignment->config[i]);
	if (assignment->config4)
		text += sprintf(text, " config4=0x%" PRIx64, assignment->config4);
	for (size_t i = 0; assignment->exclude[i]; i++)
		text += sprintf(text, "%s%s", i ? "+" : " exclude=", assignment->exclude[i]);
}

static int write_csv(void *context, const struct pmustat_assignment *assignment)
{
	const struct view *view = context;
	const char *separator = view->report->separator ? view->report->separator : ",";
	char encoding[256], group[16], share[16];
	const char *fields[] = { pmustat_plan_event(view->plan, assignment->column)->name,
				 assignment->pmu,
				 assignment->encoded ? group : NULL,
				 assignment->counter,
				 share,
				 assignment->cpus,
				 encoding,
				 assignment->status ? assignment->reason : NULL };

	format_encoding(encoding, assignment);
	snprintf(group, sizeof(group), "%u", assignment->group);
	snprintf(share, sizeof(share), "%.4f", assignment->share);
	for (size_t i = 0; i < sizeof(fields) / sizeof(*fields); i++) {
		out_text(view->report->out, i ? separator : "");
		out_csv(view->report->out, fields[i] ? fields[i] : "", separator);
	}
	out_char(view->report->out, '\n');
	return 0;
}

int plan_as_separated(const struct report *report, pmustat_plan *plan, pmustat_error *error)
{
	return pmustat_plan_assignments(plan, write_csv,
					&(struct view){ .report = report, .plan = plan }, error);
}

int plan_as_csv(const struct report *report, pmustat_plan *plan, pmustat_error *error)
{
	out_text(report->out, "event,pmu,group,counter,share,cpus,encoding,reason\n");
	return plan_as_separated(report, plan, error);
}

static void write_cells(struct view *view, const char *const cells[COLUMNS])
{
	for (int i = 0; i < COLUMNS; i++)
		layout_cell(&view->layout, &view->column[i], cells[i] ?: "-");
}

static int write_line(void *context, const struct pmustat_assignment *assignment)
{
	struct view *view = context;
	char encoding[256], group[16], time[16];
	struct out *out = view->layout.out;

	format_encoding(encoding, assignment);
	snprintf(group, sizeof(group), "%u", assignment->group);
	snprintf(time, sizeof(time), "%.0f%%", 100 * assignment->share);
	write_cells(view,
		    (const char *[]){ assignment->encoded ? group : NULL,
				      pmustat_plan_event(view->plan, assignment->column)->name,
				      assignment->pmu, assignment->counter, time, encoding });
	if (out && assignment->cpus) {
		layout_append(&view->layout, " cpus=");
		layout_append(&view->layout, assignment->cpus);
	}
	if (out && assignment->status) {
		layout_append(&view->layout, " (");
		out_printf(out, "%s: ", pmustat_status_name(assignment->status));
		out_between(out, "", assignment->reason ?: "", ")");
	}
	layout_end_line(&view->layout);
	return 0;
}

static int write_lines(struct view *view, pmustat_plan *plan, pmustat_error *error)
{
	write_cells(view,
		    (const char *[]){ "group", "event", "PMU", "counter", "time", "encoding" });
	layout_end_line(&view->layout);
	return pmustat_plan_assignments(plan, write_line, view, error);
}

int plan_as_table(const struct report *report, pmustat_plan *plan, pmustat_error *error)
{
	struct view view = { .plan = plan,
			     .column = { [GROUP] = { .gap = 1, .right = true },
					 [EVENT] = { .gap = 2 },
					 [PMU] = { .gap = 2 },
					 [COUNTER] = { .gap = 2 },
					 [TIME] = { .gap = 2, .right = true },
					 [ENCODING] = { .gap = 2 } } };
	const struct pmustat_metric_info *metric;
	struct out *out = report->out;

	if (write_lines(&view, plan, error) < 0)
		return error->code;
	view.layout.out = out;
	if (write_lines(&view, plan, error) < 0)
		return error->code;
	if (pmustat_plan_passes(plan) > 1)
		out_printf(
			out,
			"\n The groups take turns, so counts will be estimates; --passes makes them "
			"exact in %u runs.\n",
			pmustat_plan_passes(plan));
	for (size_t i = 0; (metric = pmustat_plan_metric(plan, i)); i++) {
		if (!metric->status)
			continue;
		out_between(out, " ", metric->name, "");
		out_printf(out, " (%s): ", pmustat_status_name(metric->status));
		out_between(out, "", metric->reason ?: "", "\n");
	}
	return 0;
}
