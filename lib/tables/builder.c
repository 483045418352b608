// SPDX-License-Identifier: MIT
/* Growing buffers, and laying a table out in one. */
#include "tables/builder.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint32_t pms_buffer_add(struct pms_buffer *buffer, const void *data, size_t size)
{
	size_t start = buffer->size;

	if (!buffer->problem && size > PMS_BUFFER_LIMIT - start)
		buffer->problem = -EFBIG;
	if (!buffer->problem)
		buffer->problem = pms_grow(&buffer->data, &buffer->capacity, start + size + 1, 1);
	if (buffer->problem)
		return 0;
	if (data)
		memcpy(buffer->data + start, data, size);
	else
		memset(buffer->data + start, 0, size);
	buffer->size += size;
	buffer->data[buffer->size] = '\0';
	return start;
}

pms_string pms_buffer_string(struct pms_buffer *buffer, const char *text)
{
	if (!buffer->size)
		pms_buffer_add(buffer, "", 1);
	return text && *text ? pms_buffer_add(buffer, text, strlen(text) + 1) : 0;
}

void pms_buffer_printf(struct pms_buffer *buffer, const char *format, ...)
{
	va_list arguments;
	char *text;
	int length;

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0) {
		buffer->problem = -ENOMEM;
		return;
	}
	pms_buffer_add(buffer, text, length);
	free(text);
}

int pms_buffer_check(const struct pms_buffer *buffer, const char *what, pmustat_error *error)
{
	if (buffer->problem == -EFBIG)
		return pms_fail(error, -EFBIG, "%s: the tables pass the limit of %d MiB", what,
				PMS_BUFFER_LIMIT >> 20);
	return buffer->problem ? pms_no_memory(error) : 0;
}

static bool same_text(const struct pms_builder *builder, pms_string string, const char *text)
{
	return !strcmp(string ? builder->strings.data + string : "", text ? text : "");
}

int pms_builder_unit(struct pms_builder *builder, const char *pmu, const char *identifier)
{
	const struct pms_table_unit *known = (const void *)builder->units.data;
	int count = builder->units.size / sizeof(*known);
	struct pms_table_unit unit;

	for (int i = count - 1; i >= 0; i--)
		if (same_text(builder, known[i].pmu, pmu) &&
		    same_text(builder, known[i].identifier, identifier))
			return i;
	if (count == PMS_UNIT_LIMIT)
		return -E2BIG;
	unit.pmu = pms_buffer_string(&builder->strings, pmu);
	unit.identifier = pms_buffer_string(&builder->strings, identifier);
	pms_buffer_add(&builder->units, &unit, sizeof(unit));
	return count;
}

static int compare_keys(const struct pms_table_event *a, const struct pms_table_event *b,
			const char *strings)
{
	int order = strcmp(strings + a->name, strings + b->name);

	return order ? order : a->unit - b->unit;
}

/* Strings are stored as they arrive, so a name's offset tells which event came first. */
static int compare_events(const void *left, const void *right, void *strings)
{
	const struct pms_table_event *a = left, *b = right;
	int order = compare_keys(a, b, strings);

	return order ? order : (a->name > b->name) - (a->name < b->name);
}

static void sort_events(struct pms_builder *builder)
{
	struct pms_table_event *event = (void *)builder->events.data;
	size_t count = builder->events.size / sizeof(*event), kept = 1;

	if (!count)
		return;
	qsort_r(event, count, sizeof(*event), compare_events, builder->strings.data);
	for (size_t i = 1; i < count; i++)
		if (compare_keys(&event[kept - 1], &event[i], builder->strings.data))
			event[kept++] = event[i];
	builder->events.size = kept * sizeof(*event);
}

void pms_builder_finish(struct pms_builder *builder, struct pms_buffer *table)
{
	const struct pms_buffer *parts[] = { &builder->units, &builder->events, &builder->metrics,
					     &builder->strings, &builder->prose };
	struct pms_table_head head;

	pms_buffer_string(&builder->strings, NULL);
	pms_buffer_string(&builder->prose, NULL);
	for (size_t i = 0; i < PMS_COUNT(parts); i++)
		if (parts[i]->problem)
			table->problem = parts[i]->problem;
	if (table->problem)
		return;
	sort_events(builder);
	head = (struct pms_table_head){
		.units = builder->units.size / sizeof(struct pms_table_unit),
		.events = builder->events.size / sizeof(struct pms_table_event),
		.metrics = builder->metrics.size / sizeof(struct pms_table_metric),
		.string_bytes = builder->strings.size,
		.prose_bytes = builder->prose.size,
	};
	pms_buffer_add(table, &head, sizeof(head));
	for (size_t i = 0; i < PMS_COUNT(parts); i++)
		pms_buffer_add(table, parts[i]->data, parts[i]->size);
}

void pms_builder_free(struct pms_builder *builder)
{
	free(builder->units.data);
	free(builder->events.data);
	free(builder->metrics.data);
	free(builder->strings.data);
	free(builder->prose.data);
}
