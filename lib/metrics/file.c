// SPDX-License-Identifier: MIT
/* Users' files of metric definitions, in perf's JSON format or in Intel's. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "metrics/catalog.h"
#include "tables/entry.h"

#define EXAMPLE "[{\"MetricName\": \"cpi\", \"MetricExpr\": \"cycles / instructions\"}]"

struct reader {
	struct pms_catalog *catalog;
	const char *path;
	struct pms_json *json;
	struct pms_pmus *pmus;
	struct pms_intel_metrics intel; /* has names only for a file in Intel's format */
	pmustat_error *error;
};

static int refuse(const struct reader *reader, size_t index, const char *cause, const char *key)
{
	pms_error_set(reader->error, -EINVAL, false, "%s: entry %zu %s%s", reader->path, index + 1,
		      cause, key);
	pms_remedy(reader->error, "a metric file looks like " EXAMPLE);
	return -EINVAL;
}

/* An empty field is as good as none. */
static int read_fields(const struct reader *reader, size_t index, pms_json_value *entry,
		       struct pms_vendor_metric *text, const char **unit)
{
	const struct {
		const char *key;
		const char **field;
	} fields[] = {
		{ "MetricName", &text->name },
		{ "MetricExpr", &text->expression },
		{ "MetricGroup", &text->groups },
		{ "MetricThreshold", &text->threshold },
		{ "MetricConstraint", &text->constraint },
		{ "BriefDescription", &text->description },
		{ "ScaleUnit", &text->scale_unit },
		{ "Unit", unit },
	};

	for (size_t i = 0; i < PMS_COUNT(fields); i++) {
		const char *value = pms_json_text(reader->json, entry, fields[i].key);
		char *copy;

		if (!value && pms_json_member(reader->json, entry, fields[i].key))
			return refuse(reader, index, "needs a string for ", fields[i].key);
		if (!value)
			continue;
		copy = pms_arena_strdup(&reader->catalog->arena, value);
		if (!copy)
			return pms_no_memory(reader->error);
		copy = pms_trim(copy);
		*fields[i].field = *copy ? copy : NULL;
	}
	return 0;
}

/* Take what Intel spells in its own way from the translation into perf's language. */
static int translate(const struct reader *reader, size_t index, pms_json_value *value,
		     struct pms_vendor_metric *text)
{
	struct pms_entry entry = { .own = { reader->json, value }, .from_intel = true };
	struct pms_table_metric metric = { 0 };
	struct pms_buffer buffer = { 0 };
	char *strings;

	pms_buffer_add(&buffer, "", 1);
	pms_intel_metric(&entry, &reader->intel, &buffer, &metric);
	strings = buffer.problem ? NULL : pms_arena_alloc(&reader->catalog->arena, buffer.size, 1);
	if (strings)
		memcpy(strings, buffer.data, buffer.size);
	free(buffer.data);
	if (!strings)
		return pms_no_memory(reader->error);
	if (entry.problem[0])
		return refuse(reader, index, "is faulty: ", entry.problem);
	text->expression = metric.expression ? strings + metric.expression : text->expression;
	text->threshold = metric.threshold ? strings + metric.threshold : text->threshold;
	text->scale_unit = metric.scale_unit ? strings + metric.scale_unit : text->scale_unit;
	return 0;
}

static int read_entry(const struct reader *reader, size_t index, pms_json_value *entry)
{
	struct pms_definition definition = { .origin = PMS_FROM_USER,
					     .text.file = reader->path,
					     .from_vendor = reader->intel.name };
	struct pms_vendor_metric *text = &definition.text;
	const char *unit = NULL;
	int ret;

	if (pms_json_kind(reader->json, entry) != PMS_JSON_OBJECT)
		return refuse(reader, index, "is not an object", "");
	ret = read_fields(reader, index, entry, text, &unit);
	if (!ret && reader->intel.name)
		ret = translate(reader, index, entry, text);
	if (ret < 0)
		return ret;
	/* perf's files mix metrics with events. */
	if (!text->name && !text->expression && pms_json_member(reader->json, entry, "EventName"))
		return 0;
	if (!text->name || !text->expression)
		return refuse(reader, index, "has no ", text->name ? "MetricExpr" : "MetricName");
	for (size_t i = 0; unit && reader->pmus->core_count > 1 && i < reader->pmus->core_count;
	     i++)
		if (!strcasecmp(reader->pmus->core[i]->name, unit))
			text->core = reader->pmus->core[i];
	return pms_catalog_add(reader->catalog, &definition) ? 0 : pms_no_memory(reader->error);
}

static int read_entries(struct reader *reader)
{
	pms_json_value *root = pms_json_root(reader->json);
	pms_json_value *intel = pms_json_member(reader->json, root, "Metrics");
	struct pms_definition *before = reader->catalog->from[PMS_FROM_USER].last;
	int ret = 0;

	if (intel) {
		root = intel;
		if (pms_intel_metrics_index(&reader->intel, reader->json, intel) < 0)
			return pms_no_memory(reader->error);
	}
	if (pms_json_kind(reader->json, root) != PMS_JSON_ARRAY) {
		pms_error_set(reader->error, -EINVAL, false, "%s: not an array of metrics",
			      reader->path);
		pms_remedy(reader->error, "a metric file looks like " EXAMPLE);
		return -EINVAL;
	}
	for (size_t i = 0; !ret && i < pms_json_count(reader->json, root); i++)
		ret = read_entry(reader, i, pms_json_item(reader->json, root, i));
	if (ret < 0)
		pms_catalog_withdraw(reader->catalog, before);
	return ret;
}

int pms_load_metric_file(struct pms_catalog *catalog, const char *path, pmustat_error *error)
{
	struct reader reader = { .catalog = catalog,
				 .path = pms_arena_strdup(&catalog->arena, path),
				 .error = error };
	int ret;

	if (!reader.path)
		return pms_no_memory(error);
	ret = pms_core_pmus(catalog->host, &reader.pmus, error);
	if (!ret)
		ret = pms_json_read(path, &reader.json, error);
	if (!ret)
		ret = read_entries(&reader);
	catalog->vendor_shares = NULL;
	free(reader.intel.name);
	pms_json_free(reader.json);
	return ret;
}
