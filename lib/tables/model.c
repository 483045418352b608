// SPDX-License-Identifier: MIT
/* Reading one model's JSON files into a table. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "host/cpuid.h"
#include "tables/arm.h"
#include "tables/entry.h"
#include "tables/mapfile.h"
#include "tables/tables.h"

struct standard {
	const char *name;
	struct pms_object object;
};

struct reader {
	const struct pms_tree *tree;
	struct pms_builder builder;
	struct pms_buffer terms;     /* of the event at hand */
	struct pms_buffer documents; /* of the standard files, which must outlast the others */
	struct pms_buffer standards;
	bool standards_sorted;
	pms_string file;  /* the path of the file at hand, once a metric has needed it */
	pms_string topic; /* of its events, likewise */
	pmustat_error *error;
};

/* One array of entries. */
struct list {
	const struct pms_input *input;
	const char *path;
	const struct pms_json *json;
	pms_json_value *value;
	bool from_intel;
	const struct pms_intel_metrics *metrics; /* if it is Intel's "Metrics" */
};

static const char *entry_name(const struct pms_entry *entry)
{
	const char *name = pms_entry_text(entry, "EventName");

	return name ? name : pms_entry_text(entry, "MetricName");
}

static int compare_standards(const void *a, const void *b)
{
	return strcasecmp(((const struct standard *)a)->name, ((const struct standard *)b)->name);
}

static void find_standard(struct reader *reader, struct pms_entry *entry)
{
	struct standard wanted = { .name = pms_entry_text(entry, "ArchStdEvent") };
	size_t count = reader->standards.size / sizeof(wanted);
	const struct standard *found = NULL;

	if (!wanted.name)
		return;
	if (count) {
		if (!reader->standards_sorted)
			qsort(reader->standards.data, count, sizeof(wanted), compare_standards);
		reader->standards_sorted = true;
		found = bsearch(&wanted, reader->standards.data, count, sizeof(wanted),
				compare_standards);
	}
	if (found)
		entry->standard = found->object;
	else
		pms_entry_fail(entry, "ArchStdEvent '%.64s' is in no file beside the mapfile",
			       wanted.name);
}

static pms_string add_field(struct reader *reader, const struct pms_entry *entry, const char *key)
{
	return pms_buffer_string(&reader->builder.strings, pms_entry_text(entry, key));
}

static pms_string add_description(struct reader *reader, const struct pms_entry *entry)
{
	pms_string brief = add_field(reader, entry, "BriefDescription");

	return brief ? brief : add_field(reader, entry, "PublicDescription");
}

static pms_string add_long_description(struct reader *reader, const struct pms_entry *entry)
{
	return pms_buffer_string(&reader->builder.prose,
				 pms_entry_text(entry, "PublicDescription"));
}

/* As in perf, the events of floating-point.json have the topic "floating point". */
static pms_string add_topic(struct reader *reader, const struct list *list)
{
	const char *name = strrchr(list->path, '/') + 1;
	char topic[NAME_MAX + 1];

	if (reader->topic)
		return reader->topic;
	snprintf(topic, sizeof(topic), "%.*s", (int)strcspn(name, "."), name);
	for (char *dash = topic; (dash = strchr(dash, '-'));)
		*dash = ' ';
	return reader->topic =
		       pms_buffer_string(&reader->builder.strings,
					 pms_ends_with(topic, "metrics") ? "metrics" : topic);
}

static uint16_t add_unit(struct reader *reader, struct pms_entry *entry, const char *pmu)
{
	const char *pattern = pms_entry_text(entry, "Compat");
	int unit = pms_builder_unit(&reader->builder, pmu, pattern);

	if (pattern && !pms_is_safe_pattern(pattern))
		pms_entry_fail(entry, "Compat '%.64s' " PMS_UNSAFE_PATTERN, pattern);
	if (unit < 0)
		pms_entry_fail(entry, "more than the limit of %d units", PMS_UNIT_LIMIT);
	return unit;
}

static void add_latency(struct reader *reader, struct pms_entry *entry, const char *event,
			const char *key)
{
	struct pms_buffer *strings = &reader->builder.strings;
	struct pms_table_metric metric = { .expression = add_field(reader, entry, key) };
	char pmu[PMS_UNIT_SIZE];

	if (!metric.expression)
		return;
	pms_entry_pmu(entry, pmu);
	metric.unit = add_unit(reader, entry, pmu);
	metric.name = strings->size;
	pms_buffer_printf(strings, "%s" PMS_LATENCY_SUFFIX, event);
	pms_buffer_add(strings, "", 1);
	pms_buffer_add(&reader->builder.metrics, &metric, sizeof(metric));
}

static pms_string add_lower(struct pms_buffer *strings, const char *text)
{
	pms_string start = pms_buffer_string(strings, text);

	for (size_t i = start; i && strings->data[i]; i++)
		strings->data[i] = pms_lower(strings->data[i]);
	return start;
}

static void add_event(struct reader *reader, struct pms_entry *entry, const struct list *list)
{
	const char *scale_unit = pms_entry_text(entry, "ScaleUnit"), *rest;
	struct pms_buffer *strings = &reader->builder.strings;
	struct pms_table_event event = { 0 };
	char pmu[PMS_UNIT_SIZE];
	double scale;

	pms_entry_pmu(entry, pmu);
	reader->terms.size = 0;
	if (!pms_entry_encode(entry, pmu, &reader->terms, &event))
		return;
	if (scale_unit && (pms_parse_scale_unit(scale_unit, &scale, &rest) <= 0 || scale < 0))
		pms_entry_fail(
			entry,
			"ScaleUnit '%.64s' does not start with a positive number, such as 0.5",
			scale_unit);
	event.unit = add_unit(reader, entry, pmu);
	event.name = add_lower(strings, pms_entry_text(entry, "EventName"));
	event.terms = pms_buffer_string(strings, reader->terms.data);
	event.description = add_description(reader, entry);
	event.long_description = add_long_description(reader, entry);
	event.topic = add_topic(reader, list);
	event.scale_unit = pms_buffer_string(strings, scale_unit);
	pms_buffer_add(&reader->builder.events, &event, sizeof(event));
	add_latency(reader, entry, pms_entry_text(entry, "EventName"), "RetirementLatencyMean");
}

static void add_metric(struct reader *reader, struct pms_entry *entry, const struct list *list)
{
	struct pms_table_metric metric = { 0 };
	char pmu[PMS_UNIT_SIZE];

	pms_entry_pmu(entry, pmu);
	metric.unit = add_unit(reader, entry, pmu);
	if (!reader->file)
		reader->file = pms_buffer_string(&reader->builder.strings, list->path);
	metric.file = reader->file;
	metric.name = add_field(reader, entry, "MetricName");
	metric.description = add_description(reader, entry);
	metric.long_description = add_long_description(reader, entry);
	if (list->metrics) {
		pms_intel_metric(entry, list->metrics, &reader->builder.strings, &metric);
	} else {
		metric.groups = add_field(reader, entry, "MetricGroup");
		metric.expression = add_field(reader, entry, "MetricExpr");
		metric.threshold = add_field(reader, entry, "MetricThreshold");
		metric.constraint = add_field(reader, entry, "MetricConstraint");
		metric.ungrouped_in = add_field(reader, entry, "MetricgroupNoGroup");
		metric.default_group = add_field(reader, entry, "DefaultMetricgroupName");
		metric.scale_unit = add_field(reader, entry, "ScaleUnit");
	}
	if (!metric.expression && !reader->builder.strings.problem)
		pms_entry_fail(entry, "it has no %s", list->metrics ? "Formula" : "MetricExpr");
	pms_buffer_add(&reader->builder.metrics, &metric, sizeof(metric));
}

/* An entry may be an event and a metric at once, or neither. */
static void add_entry(struct reader *reader, struct pms_entry *entry, const struct list *list)
{
	if (pms_json_kind(list->json, entry->own.value) != PMS_JSON_OBJECT) {
		pms_entry_fail(entry, "it is not an object");
	} else if (list->input->standard) {
		struct standard standard = { entry_name(entry), entry->own };

		if (standard.name)
			pms_buffer_add(&reader->standards, &standard, sizeof(standard));
	} else {
		find_standard(reader, entry);
		if (pms_entry_text(entry, "EventName"))
			add_event(reader, entry, list);
		if (pms_entry_text(entry, "MetricName"))
			add_metric(reader, entry, list);
	}
}

static int add_list(struct reader *reader, const struct list *list)
{
	for (size_t i = 0; i < pms_json_count(list->json, list->value); i++) {
		struct pms_entry entry = {
			.own = { list->json, pms_json_item(list->json, list->value, i) },
			.unit = list->input->unit,
			.from_intel = list->from_intel,
		};
		const char *name;

		add_entry(reader, &entry, list);
		if (!entry.problem[0])
			continue;
		name = entry_name(&entry);
		return pms_fail(reader->error, -EINVAL, "%s: entry %zu (%.64s): %s", list->path,
				i + 1, name ? name : "unnamed", entry.problem);
	}
	return 0;
}

static int add_latencies(struct reader *reader, const struct list *list)
{
	for (struct pms_json_cursor member = { 0 };
	     pms_json_next(list->json, list->value, &member);) {
		struct pms_entry entry = { .own = { list->json, member.value },
					   .unit = list->input->unit,
					   .from_intel = true };

		add_latency(reader, &entry, member.key, "MEAN");
		if (entry.problem[0])
			return pms_fail(reader->error, -EINVAL, "%s: %.64s: %s", list->path,
					member.key, entry.problem);
	}
	return 0;
}

static int add_arms_events(struct reader *reader, const struct list *list, uint16_t unit)
{
	struct pms_buffer *strings = &reader->builder.strings;
	struct pms_arm_event own;

	for (struct pms_arm_cursor at = { 0 }; pms_arm_next_event(list->json, &at, &own);) {
		struct pms_table_event event = { .unit = unit };
		char terms[32];
		uint64_t code;

		if (!own.name || !*own.name || !own.code)
			continue;
		if (pms_parse_u64(own.code, &code) < 0)
			return pms_fail(reader->error, -EINVAL,
					"%s: %.64s has the code '%.64s', which is not a number",
					list->path, own.name, own.code);
		snprintf(terms, sizeof(terms), "event=%#" PRIx64, code);
		event.name = add_lower(strings, own.name);
		event.terms = pms_buffer_string(strings, terms);
		event.description = pms_buffer_string(strings, own.description);
		event.long_description =
			pms_buffer_string(&reader->builder.prose, own.long_description);
		event.topic = add_lower(strings, own.topic);
		pms_buffer_add(&reader->builder.events, &event, sizeof(event));
	}
	return 0;
}

static int add_arms(struct reader *reader, const struct list *list)
{
	pms_json_value *metrics = pms_json_member(list->json, pms_json_root(list->json), "metrics");
	pms_string file = pms_buffer_string(&reader->builder.strings, list->path);
	uint16_t unit = pms_builder_unit(&reader->builder, "", NULL);
	size_t count = 0;

	for (struct pms_json_cursor member = { 0 }; pms_json_next(list->json, metrics, &member);) {
		struct pms_table_metric metric = { .unit = unit, .file = file };

		if (count++ == PMS_ARM_METRIC_LIMIT)
			return pms_fail(reader->error, -E2BIG,
					"%s: more than the limit of %d metrics", list->path,
					PMS_ARM_METRIC_LIMIT);
		pms_arm_metric(list->json, &member, &reader->builder.strings, &metric);
		if (metric.name && metric.expression)
			pms_buffer_add(&reader->builder.metrics, &metric, sizeof(metric));
	}
	return add_arms_events(reader, list, unit);
}

/* perf's files are an array; Intel's are an object with "Events", "Metrics" or latencies in "Data".
 */
static int add_document(struct reader *reader, struct list *list)
{
	pms_json_value *root = pms_json_root(list->json);
	struct pms_intel_metrics metrics = { 0 };
	int ret;

	list->from_intel = pms_json_kind(list->json, root) == PMS_JSON_OBJECT;
	list->value = list->from_intel ? pms_json_member(list->json, root, "Events") : root;
	if (pms_json_kind(list->json, list->value) == PMS_JSON_ARRAY)
		return add_list(reader, list);
	list->value = pms_json_member(list->json, root, "Data");
	if (pms_json_kind(list->json, list->value) == PMS_JSON_OBJECT)
		return add_latencies(reader, list);
	list->value = pms_json_member(list->json, root, "Metrics");
	if (pms_json_kind(list->json, list->value) != PMS_JSON_ARRAY)
		return pms_fail(reader->error, -EINVAL,
				"%s: expected an array of events or metrics", list->path);
	if (pms_intel_metrics_index(&metrics, list->json, list->value) < 0)
		return pms_no_memory(reader->error);
	list->metrics = &metrics;
	ret = add_list(reader, list);
	list->metrics = NULL;
	free(metrics.name);
	return ret;
}

static int add_input(struct reader *reader, const struct pms_input *input)
{
	char path[PATH_MAX], *data;
	struct list list = { .input = input, .path = path };
	struct pms_json *json;
	size_t size;
	int ret = pms_tree_read(reader->tree, input->file, &data, &size, reader->error);

	if (ret < 0)
		return ret;
	snprintf(path, sizeof(path), "%s/%s", reader->tree->root, input->file->path);
	ret = pms_json_parse(path, data, size, &json, reader->error);
	free(data);
	if (ret < 0)
		return ret;
	list.json = json;
	reader->file = reader->topic = 0;
	ret = pms_arm_midr(json) ? add_arms(reader, &list) : add_document(reader, &list);
	if (input->standard)
		pms_buffer_add(&reader->documents, &json, sizeof(json));
	if (!input->standard || reader->documents.problem)
		pms_json_free(json);
	if (reader->documents.problem || reader->standards.problem || reader->terms.problem)
		return pms_no_memory(reader->error);
	return ret;
}

int pms_model_build(const struct pms_tree *tree, const struct pms_model *model,
		    struct pms_buffer *table, pmustat_error *error)
{
	struct reader reader = { .tree = tree, .error = error };
	struct pms_json **documents;
	int ret = 0;

	for (const struct pms_input *input = model->inputs; input && !ret; input = input->next)
		ret = add_input(&reader, input);
	if (!ret) {
		pms_builder_finish(&reader.builder, table);
		ret = pms_buffer_check(table, tree->root, error);
	}
	documents = (void *)reader.documents.data;
	for (size_t i = 0; i < reader.documents.size / sizeof(*documents); i++)
		pms_json_free(documents[i]);
	free(documents);
	free(reader.standards.data);
	free(reader.terms.data);
	pms_builder_free(&reader.builder);
	return ret;
}
