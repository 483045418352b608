// SPDX-License-Identifier: MIT
/* Names by Prometheus's conventions: lower case, a base unit, and _total on counters. */
#include "serve/series.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/fail.h"

/* Leaves room for the longest unit below and _total. */
#define STEM_SIZE (SERIES_NAME_SIZE - 32)

static const struct unit {
	const char *name, *base;
	double factor;
} units[] = {
	{ "%", "ratio", 0.01 },
	{ "B", "bytes", 1 },
	{ "Bytes", "bytes", 1 },
	{ "KB", "bytes", 1e3 },
	{ "MB", "bytes", 1e6 },
	{ "GB", "bytes", 1e9 },
	{ "KiB", "bytes", 0x1p10 },
	{ "MiB", "bytes", 0x1p20 },
	{ "GiB", "bytes", 0x1p30 },
	{ "B/s", "bytes_per_second", 1 },
	{ "MB/s", "bytes_per_second", 1e6 },
	{ "GB/s", "bytes_per_second", 1e9 },
	{ "MiB/s", "bytes_per_second", 0x1p20 },
	{ "ns", "seconds", 1e-9 },
	{ "us", "seconds", 1e-6 },
	{ "ms", "seconds", 1e-3 },
	{ "msec", "seconds", 1e-3 },
	{ "s", "seconds", 1 },
	{ "/s", "per_second", 1 },
	{ "MHz", "hertz", 1e6 },
	{ "GHz", "hertz", 1e9 },
	{ "W", "watts", 1 },
	{ "J", "joules", 1 },
	{ "V", "volts", 1 },
	{ "A", "amperes", 1 },
	{ "C", "celsius", 1 },
	{ "'C", "celsius", 1 },
};

/* Add the letters and digits of @text, with one underscore for each run of anything else. */
static void add_words(char *name, const char *text)
{
	size_t length = strlen(name);
	bool gap = true;

	for (; *text && length + 2 < STEM_SIZE; text++) {
		if (!isalnum((unsigned char)*text)) {
			gap = true;
			continue;
		}
		if (gap && length)
			name[length++] = '_';
		name[length++] = (char)tolower((unsigned char)*text);
		gap = false;
	}
	name[length] = '\0';
}

static bool ends_with(const char *name, const char *word)
{
	size_t length = strlen(name), tail = strlen(word);

	return length >= tail && (length == tail || name[length - tail - 1] == '_') &&
	       !strcmp(name + length - tail, word);
}

static void add_suffix(char *name, const char *word)
{
	size_t length = strlen(name);

	if (!ends_with(name, word))
		snprintf(name + length, SERIES_NAME_SIZE - length, "_%s", word);
}

static void add_unit(struct series *series, const char *unit)
{
	for (size_t i = 0; i < sizeof(units) / sizeof(*units); i++)
		if (!strcasecmp(unit, units[i].name)) {
			add_suffix(series->name, units[i].base);
			series->factor *= units[i].factor;
			return;
		}
	add_words(series->name, unit);
}

static void name_event(struct series *series, const struct pmustat_event_info *event)
{
	/* Synonyms such as cs must give one name on every machine; modifiers and PMUs must not. */
	bool plain = event->generic && !strpbrk(event->name, ":/");

	series->event = event;
	series->source = plain ? event->generic : event->name;
	series->factor = event->scale;
	add_words(series->name, series->source);
	add_unit(series, event->clock ? "s" : event->unit);
	if (!event->level)
		add_suffix(series->name, "total");
}

static void name_metric(struct series *series, const struct pmustat_metric_info *metric)
{
	series->source = metric->name;
	series->pmu = metric->pmu;
	series->factor = 1;
	add_words(series->name, metric->name);
	add_words(series->name, metric->pmu ?: "");
	add_unit(series, metric->unit);
}

/* A gauge must not be named like a counter, a part of a histogram, or the exporter's own series. */
static void avoid_reserved_names(struct series *series)
{
	static const char *const reserved[] = { "total", "count", "sum", "bucket",
						"measured_ratio" };

	if (series->event && !series->event->level)
		return;
	for (size_t i = 0; i < sizeof(reserved) / sizeof(*reserved); i++)
		if (ends_with(series->name, reserved[i]))
			add_suffix(series->name, "value");
}

/* Keep the series that follows the list's last, unless it repeats one. */
static int keep_if_new(struct series_list *list)
{
	struct series *next = &list->series[list->count];

	avoid_reserved_names(next);
	for (const struct series *other = list->series; other < next; other++) {
		if (strcmp(other->name, next->name) != 0)
			continue;
		if (strcasecmp(other->source, next->source) != 0)
			return fail(
				"'%s' and '%s' would both be exported as %s; give one of them another name",
				other->source, next->source, next->name);
		return 0;
	}
	list->count++;
	return 0;
}

int series_of_plan(const pmustat_plan *plan, struct series_list *list)
{
	size_t events = pmustat_plan_event_count(plan);
	size_t count = events + pmustat_plan_metric_count(plan);

	*list = (struct series_list){ .series = calloc(count, sizeof(*list->series)) };
	if (!list->series)
		return fail("out of memory");
	for (size_t i = 0; i < count; i++) {
		struct series *series = &list->series[list->count];

		*series = (struct series){ .index = i < events ? i : i - events };
		if (i < events)
			name_event(series, pmustat_plan_event(plan, i));
		else
			name_metric(series, pmustat_plan_metric(plan, series->index));
		if (keep_if_new(list))
			return EXIT_OWN;
	}
	return 0;
}
