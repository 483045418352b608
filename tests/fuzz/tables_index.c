// SPDX-License-Identifier: MIT
/*
 * The index of event tables. Random bytes would never get past its checksums, so the input is a
 * list of changes to a good index, which is then sealed again.
 */
#include <stdlib.h>
#include <string.h>

#include "host/cpuid.h"
#include "tables/index.h"
#include "tables/mapfile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct pms_buffer *good_index(void)
{
	static const char *const files[][2] = {
		{ "a/e.json", "[{\"EventName\":\"A.B\",\"EventCode\":\"1\",\"ScaleUnit\":\"4B\"},"
			      "{\"EventName\":\"C\",\"Unit\":\"iMC\",\"BriefDescription\":\"d\"},"
			      "{\"MetricName\":\"m\",\"MetricExpr\":\"C / 2\"}]" },
		{ "b/sys/e.json", "[{\"EventName\":\"S\",\"Unit\":\"ddr\",\"Compat\":\"v[12]\"}]" },
		{ PMS_MAPFILE, "Vendor-6-(8F|C[0-9]),v1,a,core\n0x410fd490,v1,a,core\n" },
	};
	static struct pms_buffer index;
	struct pms_tree tree = { .root = "/nonexistent" };

	if (index.size)
		return &index;
	for (size_t i = 0; i < PMS_COUNT(files); i++)
		pms_tree_add(&tree, files[i][0], files[i][1], strlen(files[i][1]), NULL);
	if (pms_index_build(&tree, &index, NULL) < 0)
		abort();
	pms_tree_free(&tree);
	return &index;
}

static void seal(char *bytes, size_t size)
{
	const struct pms_index_head *good = (const void *)good_index()->data;
	struct pms_index_head *head = (void *)bytes;
	struct pms_index_model *model = (void *)((struct pms_index_row *)(head + 1) + good->rows);

	for (size_t i = 0; i < good->models; i++)
		if ((uint64_t)model[i].offset + model[i].size <= size)
			model[i].checksum =
				pms_table_checksum(bytes + model[i].offset, model[i].size);
	if (head->front_bytes >= sizeof(*head) && head->front_bytes <= size)
		head->checksum = pms_front_checksum(head);
}

static void read_text(const char *strings, pms_string string)
{
	static volatile size_t total;

	total += strlen(strings + string);
}

static void read_table(const struct pms_table *table)
{
	const struct pms_table_event *first;

	for (size_t i = 0; i < table->count.events; i++) {
		const struct pms_table_event *event = &table->event[i];

		pms_table_find(table, table->strings + event->name, &first);
		read_text(table->strings, event->terms);
		read_text(table->strings, event->description);
		read_text(table->strings, event->scale_unit);
		read_text(table->strings, table->unit[event->unit].pmu);
		pms_identifier_matches(table->strings + table->unit[event->unit].identifier, "v1");
	}
	for (size_t i = 0; i < table->count.metrics; i++) {
		const struct pms_table_metric *metric = &table->metric[i];
		const pms_string texts[] = {
			metric->name,	     metric->expression, metric->groups,
			metric->description, metric->scale_unit, metric->threshold,
			metric->constraint,  metric->file,	 table->unit[metric->unit].pmu
		};

		for (size_t j = 0; j < PMS_COUNT(texts); j++)
			read_text(table->strings, texts[j]);
	}
}

static void read_index(const struct pms_index *index)
{
	struct pms_table table;

	read_text(index->strings, index->head->source);
	read_text(index->strings, index->head->watch.paths);
	for (size_t i = 0; i < index->head->rows; i++) {
		const struct pms_index_row *row = &index->row[i];

		pms_cpuid_matches(index->strings + row->pattern, "Vendor-6-8F-4");
		read_text(index->strings, index->model[row->model].name);
		read_text(index->strings, index->model[row->model].watch.paths);
		if (!pms_index_table(index, row->model, &table))
			read_table(&table);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct pms_buffer *good = good_index();
	char *bytes = malloc(good->size);
	struct pms_index index;

	if (!bytes)
		return 0;
	memcpy(bytes, good->data, good->size);
	for (; size >= 3; data += 3, size -= 3)
		bytes[(data[0] << 8 | data[1]) % good->size] = (char)data[2];
	seal(bytes, good->size);
	if (!pms_index_open(&index, bytes, good->size))
		read_index(&index);
	free(bytes);
	return 0;
}
