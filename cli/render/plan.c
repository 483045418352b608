// SPDX-License-Identifier: MIT
/* A plan as a table, as CSV or as JSON. */
#include "render/plan.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/escape.h"
#include "common/fail.h"

struct view {
	const struct report *report;
	struct out *out;
	const pmustat_plan *plan;
	int name_width, pmu_width;
};

static const char *const config_names[] = { "config", "config1", "config2", "config3" };

static int write_json(void *context, const struct pmustat_assignment *assignment)
{
	const struct view *view = context;
	const struct pmustat_event_info *event = pmustat_plan_event(view->plan, assignment->column);
	struct out *out = view->out;

	out_text(out, "{\"event\":");
	out_json(out, event->name);
	out_json_field(out, "pmu", assignment->pmu);
	out_printf(out, assignment->encoded ? ",\"type\":%" PRIu32 : ",\"type\":null",
		   assignment->type);
	for (size_t i = 0; i < 4; i++)
		out_printf(out, assignment->encoded ? ",\"%s\":\"0x%" PRIx64 "\"" : ",\"%s\":null",
			   config_names[i], assignment->config[i]);
	out_text(out, ",\"exclude\":[");
	for (size_t i = 0; assignment->exclude[i]; i++)
		out_printf(out, "%s\"%s\"", i ? "," : "", assignment->exclude[i]);
	out_char(out, ']');
	out_json_field(out, "cpus", assignment->cpus);
	out_printf(out, assignment->encoded ? ",\"group\":%u" : ",\"group\":null",
		   assignment->group);
	out_printf(out, ",\"counters\":%u", assignment->counters);
	out_json_field(out, "counter", assignment->counter);
	out_printf(out, ",\"pass\":%u,\"share\":%.4f,\"scale\":%.17g", event->pass,
		   assignment->share, event->scale);
	out_json_field(out, "unit", event->unit);
	if (assignment->status) {
		out_json_field(out, "status", pmustat_status_name(assignment->status));
		out_json_field(out, "reason", assignment->reason);
	}
	out_text(out, "}\n");
	return 0;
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
		out_text(view->out, i ? separator : "");
		out_csv(view->out, fields[i] ? fields[i] : "", separator);
	}
	out_char(view->out, '\n');
	return 0;
}

static int measure(void *context, const struct pmustat_assignment *assignment)
{
	struct view *view = context;
	int name = plain_width(pmustat_plan_event(view->plan, assignment->column)->name);
	int pmu = assignment->pmu ? plain_width(assignment->pmu) : 0;

	view->name_width = name > view->name_width ? name : view->name_width;
	view->pmu_width = pmu > view->pmu_width ? pmu : view->pmu_width;
	return 0;
}

static int write_line(void *context, const struct pmustat_assignment *assignment)
{
	const struct view *view = context;
	struct out *out = view->out;
	char encoding[256];

	out_printf(out, assignment->encoded ? "%6u  " : "     -  ", assignment->group);
	out_spaces(
		out,
		view->name_width + 2 -
			out_plain(out, pmustat_plan_event(view->plan, assignment->column)->name));
	out_spaces(out,
		   view->pmu_width + 2 - out_plain(out, assignment->pmu ? assignment->pmu : "-"));
	format_encoding(encoding, assignment);
	out_printf(out, "%-7s %4.0f%%  %s", assignment->counter ? assignment->counter : "-",
		   100 * assignment->share, encoding);
	if (assignment->cpus)
		out_printf(out, " cpus=%s", assignment->cpus);
	if (assignment->status) {
		out_printf(out, " (%s: ", pmustat_status_name(assignment->status));
		out_plain(out, assignment->reason ? assignment->reason : "");
		out_char(out, ')');
	}
	out_char(out, '\n');
	return 0;
}

static void write_metrics_without_value(const struct view *view)
{
	const struct pmustat_metric_info *metric;
	struct out *out = view->out;

	for (size_t i = 0; (metric = pmustat_plan_metric(view->plan, i)); i++) {
		if (metric->status && view->report->format == FORMAT_JSON) {
			out_text(out, "{\"metric\":");
			out_json(out, metric->name);
			out_text(out, ",\"value\":null");
			out_json_field(out, "status", pmustat_status_name(metric->status));
			out_json_field(out, "reason", metric->reason);
			out_text(out, "}\n");
		} else if (metric->status && view->report->format == FORMAT_TABLE) {
			out_char(out, ' ');
			out_plain(out, metric->name);
			out_printf(out, " (%s): ", pmustat_status_name(metric->status));
			out_plain(out, metric->reason ? metric->reason : "");
			out_char(out, '\n');
		}
	}
}

int render_plan(const struct report *report, pmustat_plan *plan)
{
	struct view view = { report, report->out, plan, strlen("event"), strlen("PMU") };
	pmustat_assignment_visitor *write = report->format == FORMAT_JSON ? write_json : write_csv;
	pmustat_error error;

	if (report->format == FORMAT_TABLE) {
		if (pmustat_plan_assignments(plan, measure, &view, &error) < 0)
			return fail_with(&error, NULL);
		out_printf(view.out, " group  %-*s  %-*s  counter  time  encoding\n",
			   view.name_width, "event", view.pmu_width, "PMU");
		write = write_line;
	} else if (report->format == FORMAT_CSV) {
		out_text(view.out, "event,pmu,group,counter,share,cpus,encoding,reason\n");
	}
	if (pmustat_plan_assignments(plan, write, &view, &error) < 0)
		return fail_with(&error, NULL);
	if (report->format == FORMAT_TABLE && pmustat_plan_passes(plan) > 1)
		out_printf(
			view.out,
			"\n The groups take turns, so counts will be estimates; --passes makes them exact in %u runs.\n",
			pmustat_plan_passes(plan));
	write_metrics_without_value(&view);
	return 0;
}
