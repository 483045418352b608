// SPDX-License-Identifier: MIT
/* The formats of `perf list`. */
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/escape.h"
#include "perf/list.h"

#define KIND_COLUMN 53
#define INDENT 8

struct member {
	const char *key, *text; /* which is left out if NULL */
};

static void write_object(struct perf_printer *printer, const struct member *member, size_t count)
{
	const char *before = printer->any ? ",\n{\n\t\"" : "{\n\t\"";

	for (; count--; member++) {
		if (!member->text)
			continue;
		out_text(printer->out, before);
		out_text(printer->out, member->key);
		out_text(printer->out, "\": ");
		out_json(printer->out, member->text);
		before = ",\n\t\"";
	}
	out_text(printer->out, "\n}");
	printer->any = true;
}

const char *perf_unit_of(const struct pmustat_entry *event, char *text, size_t size)
{
	const char *last = event->pmu ? strrchr(event->pmu, '_') : NULL;

	if (!event->pmu || !event->topic || event->type != PMUSTAT_ENTRY_PMU)
		return event->pmu;
	if (event->core_pmu)
		return event->pmu;
	if (!last || last[1 + strspn(last + 1, "0123456789")])
		return event->pmu;
	snprintf(text, size, "%.*s", (int)(last - event->pmu), event->pmu);
	return text;
}

static void write_event_object(struct perf_printer *printer, const struct pmustat_entry *event,
			       const char *unit)
{
	const struct member members[] = {
		{ "Unit", unit },
		{ "Topic", event->topic },
		{ "EventName", event->name },
		{ "EventAlias", event->alias },
		{ "ScaleUnit", event->scale_unit },
		{ "EventType", event->kind },
		{ "Deprecated", event->deprecated ? "1" : NULL },
		{ "BriefDescription", event->description },
		{ "PublicDescription", event->long_description },
		{ "Encoding", event->definition },
	};

	write_object(printer, members, sizeof(members) / sizeof(*members));
}

static void write_metric_object(struct perf_printer *printer, const struct pmustat_entry *metric)
{
	const struct member members[] = {
		{ "MetricGroup", metric->groups },
		{ "MetricName", metric->name },
		{ "MetricExpr", metric->definition },
		{ "MetricThreshold", metric->threshold },
		{ "ScaleUnit", metric->scale_unit },
		{ "BriefDescription", metric->description },
		{ "PublicDescription", metric->long_description },
	};

	write_object(printer, members, sizeof(members) / sizeof(*members));
}

/* A line may end at a space or a comma, and does at a newline. No space follows a comma. */
static void write_words(const struct perf_printer *printer, const char *text, int *column)
{
	static const char gaps[] = " ,\t\r\n";
	char before = ' ';

	for (text += strspn(text, gaps); *text; text += strspn(text, gaps)) {
		char word[256];
		size_t length = strcspn(text, gaps);
		bool breaks;

		length = length < sizeof(word) ? length : sizeof(word) - 1;
		*(char *)mempcpy(word, text, length) = '\0';
		breaks = before == '\n' || *column + (int)length >= printer->width;
		if (*column > INDENT && (before == ',' || !breaks)) {
			out_char(printer->out, before == ',' ? ',' : ' ');
			++*column;
		}
		if (*column > INDENT && breaks) {
			out_char(printer->out, '\n');
			out_spaces(printer->out, *column = INDENT);
		}
		*column += out_plain(printer->out, word);
		text += length;
		before = *text;
	}
}

/* In brackets, on lines of its own. @unit may be NULL. */
static void write_note(const struct perf_printer *printer, const char *text, const char *unit)
{
	int column = INDENT;

	if (!text || !*text)
		return;
	out_spaces(printer->out, INDENT - 1);
	out_char(printer->out, '[');
	write_words(printer, text, &column);
	if (unit) {
		out_text(printer->out, text[strlen(text) - 1] == '.' ? "" : ".");
		write_words(printer, "Unit:", &column);
		write_words(printer, unit, &column);
	}
	out_text(printer->out, "]\n");
}

static void write_description(const struct perf_printer *printer, const struct pmustat_entry *entry,
			      const char *unit)
{
	if (printer->options->long_desc && entry->long_description)
		write_note(printer, entry->long_description, NULL);
	else if (!printer->options->no_desc)
		write_note(printer, entry->description, unit);
}

static void write_line(struct out *out, const char *before, const char *text, const char *after)
{
	out_text(out, before);
	out_plain(out, text);
	out_text(out, after);
}

static void write_event_text(struct perf_printer *printer, const struct pmustat_entry *event,
			     const char *unit)
{
	struct out *out = printer->out;
	int column = 2;

	if (strcmp(printer->topic, event->topic ?: "") != 0) {
		snprintf(printer->topic, sizeof(printer->topic), "%s", event->topic ?: "");
		if (event->topic)
			write_line(out, "\n", event->topic, ":\n");
	}
	out_spaces(out, column);
	column += out_plain(out, event->name);
	if (event->alias) {
		out_text(out, " OR ");
		column += 4 + out_plain(out, event->alias);
	}
	if (!event->topic) {
		out_spaces(out, KIND_COLUMN - column);
		write_line(out, "[", event->kind, "]");
	}
	out_char(out, '\n');
	write_description(printer, event, unit);
	if (printer->options->details && event->definition) {
		out_spaces(out, column = INDENT);
		write_words(printer, event->definition, &column);
		out_char(out, '\n');
	}
}

void perf_print_event(struct perf_printer *printer, const struct pmustat_entry *event)
{
	char text[256];
	const char *unit = perf_unit_of(event, text, sizeof(text));

	if (printer->options->json)
		write_event_object(printer, event, unit);
	else if (printer->options->raw_dump || printer->options->names)
		write_line(printer->out, "", event->alias ?: event->name, " ");
	else
		write_event_text(printer, event, unit);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void write_metric_name(struct perf_printer *printer, const struct pmustat_entry *metric,
			      bool new_group)
{
	const char **found;

	if (new_group)
		write_line(printer->out, "", metric->groups, " ");
	if (!printer->metrics)
		return;
	found = tsearch(metric->name, &printer->named, compare_names);
	if (!found)
		printer->out->error = -ENOMEM;
	else if (*found == metric->name)
		write_line(printer->out, "", metric->name, " ");
}

static void write_metric_text(struct perf_printer *printer, const struct pmustat_entry *metric,
			      bool new_group)
{
	struct out *out = printer->out;

	if (!printer->group)
		out_text(out, !printer->groups	 ? "\nMetrics:\n\n"
			      : printer->metrics ? "\nMetric Groups:\n"
						 : "\nMetric Groups:\n\n");
	if (new_group)
		write_line(out, printer->metrics ? "\n" : "", metric->groups,
			   printer->metrics ? ":\n" : "\n");
	if (!printer->metrics)
		return;
	write_line(out, "  ", metric->name, "\n");
	write_description(printer, metric, NULL);
	if (printer->options->details) {
		write_note(printer, metric->definition, NULL);
		write_note(printer, metric->threshold, NULL);
	}
}

void perf_print_metric(struct perf_printer *printer, const struct pmustat_entry *metric)
{
	bool new_group =
		printer->groups && (!printer->group || strcmp(printer->group, metric->groups) != 0);

	if (printer->options->json)
		write_metric_object(printer, metric);
	else if (printer->options->raw_dump || printer->options->names)
		write_metric_name(printer, metric, new_group);
	else
		write_metric_text(printer, metric, new_group);
	printer->group = metric->groups;
}

static void leave_alone(void *name)
{
	(void)name;
}

void perf_end_section(struct perf_printer *printer)
{
	tdestroy(printer->named, leave_alone);
	printer->named = NULL;
	printer->group = NULL;
}

void perf_begin_list(struct perf_printer *printer)
{
	long columns = strtol(getenv("COLUMNS") ?: "", NULL, 10);

	printer->width = columns > 0 && columns < 100000 ? (int)columns : 78;
	if (printer->options->json)
		out_text(printer->out, "[\n");
}

void perf_end_list(struct perf_printer *printer)
{
	if (printer->options->json)
		out_text(printer->out, printer->any ? "\n]\n" : "]\n");
}
