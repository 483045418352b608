// SPDX-License-Identifier: MIT
/* Checking and searching a table. */
#include "tables/table.h"

static bool references_hold(const struct pms_table *table)
{
	uint32_t end = table->count.string_bytes;

	for (size_t i = 0; i < table->count.units; i++)
		if (table->unit[i].pmu >= end || table->unit[i].identifier >= end)
			return false;
	for (size_t i = 0; i < table->count.events; i++) {
		const struct pms_table_event *event = &table->event[i];

		if (!event->name || event->name >= end || !event->terms || event->terms >= end ||
		    event->description >= end || event->scale_unit >= end || event->topic >= end ||
		    event->long_description >= table->count.prose_bytes ||
		    event->unit >= table->count.units)
			return false;
	}
	for (size_t i = 0; i < table->count.metrics; i++) {
		const struct pms_table_metric *metric = &table->metric[i];

		if (!metric->name || metric->name >= end || !metric->expression ||
		    metric->expression >= end || metric->groups >= end ||
		    metric->description >= end || metric->scale_unit >= end ||
		    metric->threshold >= end || metric->constraint >= end || metric->file >= end ||
		    metric->ungrouped_in >= end || metric->default_group >= end ||
		    metric->long_description >= table->count.prose_bytes ||
		    metric->unit >= table->count.units)
			return false;
	}
	return true;
}

bool pms_table_open(struct pms_table *table, const void *data, size_t size)
{
	const struct pms_table_head *head = data;

	if (size < sizeof(*head) || head->units > PMS_UNIT_LIMIT || !head->string_bytes ||
	    !head->prose_bytes ||
	    size != sizeof(*head) + head->units * sizeof(*table->unit) +
			    (uint64_t)head->events * sizeof(*table->event) +
			    (uint64_t)head->metrics * sizeof(*table->metric) + head->string_bytes +
			    head->prose_bytes)
		return false;
	table->count = *head;
	table->unit = (const void *)(head + 1);
	table->event = (const void *)(table->unit + head->units);
	table->metric = (const void *)(table->event + head->events);
	table->strings = (const void *)(table->metric + head->metrics);
	table->prose = table->strings + head->string_bytes;
	return !table->strings[head->string_bytes - 1] && !table->prose[head->prose_bytes - 1] &&
	       references_hold(table);
}

/* As strcmp(), with @wanted put in lower case. */
static int compare(const struct pms_table *table, size_t event, const char *wanted)
{
	const char *name = table->strings + table->event[event].name;

	while (*name && *name == pms_lower(*wanted))
		name++, wanted++;
	return (unsigned char)*name - (unsigned char)pms_lower(*wanted);
}

size_t pms_table_find(const struct pms_table *table, const char *name,
		      const struct pms_table_event **first)
{
	size_t low = 0, high = table->count.events;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare(table, middle, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	while (high < table->count.events && !compare(table, high, name))
		high++;
	*first = table->event + low;
	return high - low;
}
