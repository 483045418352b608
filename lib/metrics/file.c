// SPDX-License-Identifier: MIT
/* Users' files of metric definitions, in perf's JSON format, Intel's or Arm's. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "host/cpuid.h"
#include "metrics/catalog.h"
#include "tables/arm.h"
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

/* A misspelt optional key would silently change a figure. Returns the key that was meant, or NULL.
 */
static const char *meant_key(const char *key)
{
	static const char *const optional[] = { "ScaleUnit", "MetricGroup", "MetricThreshold",
						"MetricConstraint" };

	for (size_t i = 0; i < PMS_COUNT(optional); i++) {
		struct pms_suggestion suggestion = { .wanted = key };

		if (pms_same_key(key, optional[i]))
			return NULL;
		pms_suggest(&suggestion, optional[i]);
		if (suggestion.best[0])
			return optional[i];
	}
	return pms_same_key(key, "Scale") ? optional[0] : NULL;
}

static int check_keys(const struct reader *reader, size_t index, pms_json_value *entry)
{
	for (struct pms_json_cursor member = { 0 }; pms_json_next(reader->json, entry, &member);) {
		if (!meant_key(member.key))
			continue;
		refuse(reader, index, "has the unknown key ", member.key);
		pms_remedy(reader->error, "did you mean %s?", meant_key(member.key));
		return -EINVAL;
	}
	return 0;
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

/* Move the strings of a translation into the catalog, and make them those of @text. */
static int keep_translation(const struct reader *reader, struct pms_buffer *buffer,
			    const struct pms_table_metric *metric, struct pms_vendor_metric *text)
{
	const struct {
		pms_string from;
		const char **to;
	} fields[] = {
		{ metric->name, &text->name },
		{ metric->expression, &text->expression },
		{ metric->groups, &text->groups },
		{ metric->description, &text->description },
		{ metric->threshold, &text->threshold },
		{ metric->scale_unit, &text->scale_unit },
	};
	char *strings =
		buffer->problem ? NULL : pms_arena_alloc(&reader->catalog->arena, buffer->size, 1);

	if (strings)
		memcpy(strings, buffer->data, buffer->size);
	free(buffer->data);
	if (!strings)
		return pms_no_memory(reader->error);
	for (size_t i = 0; i < PMS_COUNT(fields); i++)
		if (fields[i].from)
			*fields[i].to = strings + fields[i].from;
	return 0;
}

static int translate_intels(const struct reader *reader, size_t index, pms_json_value *value,
			    struct pms_vendor_metric *text)
{
	struct pms_entry entry = { .own = { reader->json, value }, .from_intel = true };
	struct pms_table_metric metric = { 0 };
	struct pms_buffer buffer = { 0 };
	int ret;

	pms_buffer_add(&buffer, "", 1);
	pms_intel_metric(&entry, &reader->intel, &buffer, &metric);
	ret = keep_translation(reader, &buffer, &metric, text);
	return !ret && entry.problem[0] ? refuse(reader, index, "is faulty: ", entry.problem) : ret;
}

/* Returns false if @unit is a kind of core that this hybrid machine lacks. */
static bool find_core(const struct pms_pmus *pmus, const char *unit, struct pms_pmu **core)
{
	if (!unit || pmus->core_count < 2)
		return true;
	for (size_t i = 0; i < pmus->core_count; i++)
		if (pms_same_key(pmus->core[i]->name, unit))
			*core = pmus->core[i];
	return *core || strncasecmp(unit, "cpu_", strlen("cpu_")) != 0;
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
		ret = translate_intels(reader, index, entry, text);
	if (ret < 0)
		return ret;
	/* perf's files mix metrics with events. */
	if (!text->name && !text->expression && pms_json_member(reader->json, entry, "EventName"))
		return 0;
	if (!text->name || !text->expression)
		return refuse(reader, index, "has no ", text->name ? "MetricExpr" : "MetricName");
	ret = check_keys(reader, index, entry);
	if (ret < 0 || !find_core(reader->pmus, unit, &text->core))
		return ret;
	return pms_catalog_add(reader->catalog, &definition) ? 0 : pms_no_memory(reader->error);
}

static int read_array(const struct reader *reader, pms_json_value *array)
{
	int ret = 0;

	if (pms_json_kind(reader->json, array) != PMS_JSON_ARRAY) {
		pms_error_set(reader->error, -EINVAL, false, "%s: not an array of metrics",
			      reader->path);
		pms_remedy(reader->error, "a metric file looks like " EXAMPLE);
		return -EINVAL;
	}
	for (size_t i = 0; !ret && i < pms_json_count(reader->json, array); i++)
		ret = read_entry(reader, i, pms_json_item(reader->json, array, i));
	return ret;
}

static int read_arms_for_core(const struct reader *reader, pms_json_value *metrics,
			      struct pms_pmu *core)
{
	struct pms_json_cursor member = { 0 };
	int ret = 0;

	for (size_t i = 0; !ret && pms_json_next(reader->json, metrics, &member); i++) {
		struct pms_definition definition = { .origin = PMS_FROM_USER,
						     .text = { .file = reader->path, .core = core },
						     .from_vendor = true };
		struct pms_table_metric metric = { 0 };
		struct pms_buffer buffer = { 0 };

		if (i == PMS_ARM_METRIC_LIMIT)
			return pms_fail(reader->error, -E2BIG,
					"%s: more than the limit of %d metrics", reader->path,
					PMS_ARM_METRIC_LIMIT);
		pms_arm_metric(reader->json, &member, &buffer, &metric);
		ret = keep_translation(reader, &buffer, &metric, &definition.text);
		if (!ret && (!metric.name || !metric.expression))
			ret = refuse(reader, i, "has no ", metric.name ? "formula" : "name");
		if (!ret && !pms_catalog_add(reader->catalog, &definition))
			ret = pms_no_memory(reader->error);
	}
	return ret;
}

/* Another core would take the file's event codes too, and count something else or nothing. */
static int read_arms(const struct reader *reader, pms_json_value *metrics)
{
	const struct pms_pmus *pmus = reader->pmus;
	const char *id = NULL;
	bool described = false;
	int ret = 0;

	for (size_t i = 0; !ret && (!i || i < pmus->core_count); i++) {
		struct pms_pmu *core = pmus->core_count > 1 ? pmus->core[i] : NULL;

		ret = pms_read_cpuid(reader->catalog->host, core ? core->cpus : NULL, &id);
		if (ret < 0)
			return pms_fail_system(reader->error, ret, "cannot identify the CPU");
		if (pms_arm_describes(reader->json, id)) {
			described = true;
			ret = read_arms_for_core(reader, metrics, core);
		}
	}
	if (ret < 0 || described)
		return ret;
	pms_error_set(reader->error, -EINVAL, false, "%s is for %.64s, and this CPU is %s",
		      reader->path, pms_arm_product(reader->json), id);
	pms_remedy(reader->error,
		   "use Arm's file for this core, or give the other's MIDR with --cpuid");
	return -EINVAL;
}

/* perf's files are an array. Intel's have one in "Metrics", where Arm's have an object. */
static int read_document(struct reader *reader)
{
	pms_json_value *root = pms_json_root(reader->json);
	pms_json_value *metrics = pms_json_member(reader->json, root, "Metrics");

	if (pms_json_kind(reader->json, metrics) == PMS_JSON_OBJECT)
		return read_arms(reader, metrics);
	if (metrics && pms_intel_metrics_index(&reader->intel, reader->json, metrics) < 0)
		return pms_no_memory(reader->error);
	return read_array(reader, metrics ? metrics : root);
}

int pms_load_metric_file(struct pms_catalog *catalog, const char *path, pmustat_error *error)
{
	struct reader reader = { .catalog = catalog,
				 .path = pms_arena_strdup(&catalog->arena, path),
				 .error = error };
	struct pms_definition *before = catalog->from[PMS_FROM_USER].last;
	int ret;

	if (!reader.path)
		return pms_no_memory(error);
	ret = pms_core_pmus(catalog->host, &reader.pmus, error);
	if (!ret)
		ret = pms_json_read(path, &reader.json, error);
	if (!ret)
		ret = read_document(&reader);
	if (ret < 0)
		pms_catalog_withdraw(catalog, before);
	catalog->vendor_shares = NULL;
	free(reader.intel.name);
	pms_json_free(reader.json);
	return ret;
}
