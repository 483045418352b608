// SPDX-License-Identifier: MIT
/* Keeping definitions, and finding them by name. */
#include "metrics/catalog.h"

#include <search.h>
#include <string.h>
#include <strings.h>

void pms_catalog_free(struct pms_catalog *catalog)
{
	for (int origin = 0; origin < PMS_ORIGINS; origin++) {
		tdestroy(catalog->from[origin].by_name, pms_free_nothing);
		tdestroy(catalog->from[origin].groups, pms_free_nothing);
	}
	tdestroy(catalog->probes, pms_free_nothing);
	pms_arena_free(&catalog->arena);
}

static int by_name(const void *a, const void *b)
{
	const struct pms_definition *first = a, *second = b;

	return strcasecmp(first->text.name, second->text.name);
}

static int by_text(const void *a, const void *b)
{
	return strcasecmp(a, b);
}

static bool add_groups(struct pms_arena *arena, struct pms_definitions *list, const char *groups)
{
	for (size_t length; (length = pms_next_group(&groups)); groups += length) {
		const char *name = pms_arena_strndup(arena, groups, length);

		if (!name || !tsearch(name, &list->groups, by_text))
			return false;
	}
	return true;
}

bool pms_catalog_has_group(const struct pms_catalog *catalog, enum pms_origin origin,
			   const char *name)
{
	return tfind(name, &catalog->from[origin].groups, by_text);
}

struct pms_definition *pms_catalog_add(struct pms_catalog *catalog,
				       const struct pms_definition *definition)
{
	struct pms_definition *copy = pms_arena_alloc(&catalog->arena, 1, sizeof(*copy)), **slot;
	struct pms_definitions *list = &catalog->from[definition->origin];

	if (!copy || !add_groups(&catalog->arena, list, definition->text.groups))
		return NULL;
	*copy = *definition;
	slot = tsearch(copy, &list->by_name, by_name);
	if (!slot)
		return NULL;
	if (*slot != copy)
		copy->same_name = *slot;
	*slot = copy;
	*(list->last ? &list->last->next : &list->first) = copy;
	list->last = copy;
	return copy;
}

void pms_catalog_withdraw(struct pms_catalog *catalog, struct pms_definition *last)
{
	struct pms_definition *each = last ? last->next : catalog->from[PMS_FROM_USER].first;

	for (; each; each = each->next)
		each->withdrawn = true;
}

static int add_vendor_metric(void *context, const struct pms_vendor_metric *metric)
{
	struct pms_definition definition = { .text = *metric,
					     .origin = PMS_FROM_VENDOR,
					     .from_vendor = true };

	if (!metric->name || !metric->expression)
		return 0;
	if (pms_ends_with(metric->name, PMS_LATENCY_SUFFIX)) {
		definition.hidden = definition.assumed = true;
		definition.text.description =
			"an estimate: it uses Intel's mean retirement latencies, not this workload's";
	}
	return pms_catalog_add(context, &definition) ? 0 : -ENOMEM;
}

int pms_catalog_load(struct pms_catalog *catalog, enum pms_origin origin, pmustat_error *error)
{
	int ret = 0;

	if (catalog->from[origin].loaded)
		return 0;
	if (origin == PMS_BUILT_IN)
		ret = pms_load_built_in(catalog);
	else if (origin == PMS_FROM_VENDOR)
		ret = pms_vendor_metrics(catalog->host, add_vendor_metric, catalog, error);
	catalog->from[origin].loaded = !ret;
	return ret == -ENOMEM ? pms_no_memory(error) : ret;
}

struct pms_definition *pms_catalog_latest(const struct pms_catalog *catalog, enum pms_origin origin,
					  const char *name)
{
	struct pms_definition key = { .text.name = name };
	struct pms_definition **slot = tfind(&key, &catalog->from[origin].by_name, by_name);

	return slot ? *slot : NULL;
}

struct pms_definition *pms_catalog_find(const struct pms_catalog *catalog, enum pms_origin origin,
					const char *name, bool exact, const struct pms_pmu *core)
{
	struct pms_definition *other = NULL;

	for (struct pms_definition *each = pms_catalog_latest(catalog, origin, name); each;
	     each = each->same_name) {
		if (each->withdrawn || (exact && strcmp(each->text.name, name) != 0))
			continue;
		if (!each->text.core || each->text.core == core)
			return each;
		other = each;
	}
	return other;
}

bool pms_catalog_offers(const struct pms_catalog *catalog, const struct pms_definition *definition)
{
	return !definition->hidden &&
	       definition == pms_catalog_find(catalog, definition->origin, definition->text.name,
					      true, definition->text.core);
}

size_t pms_next_group(const char **groups)
{
	size_t length;

	if (!*groups)
		return 0;
	*groups += strspn(*groups, "; ");
	length = strcspn(*groups, ";");
	while (length && (*groups)[length - 1] == ' ')
		length--;
	return length;
}

struct pms_unit pms_unit_of(const struct pms_definition *definition)
{
	struct pms_unit unit;

	if (pms_parse_scale_unit(definition->text.scale_unit ? definition->text.scale_unit : "",
				 &unit.scale, &unit.name) < 0)
		return (struct pms_unit){ .name = "" };
	unit.percent = unit.name[0] == '%' || !strncasecmp(unit.name, "percent", strlen("percent"));
	return unit;
}

int pms_check_unit(const struct pms_definition *definition, pmustat_error *error)
{
	const struct pms_vendor_metric *text = &definition->text;

	if (pms_unit_of(definition).scale != 0)
		return 0;
	pms_error_set(
		error, -EINVAL, false,
		"%.256s: metric '%.80s' has the ScaleUnit '%.64s', whose factor is 0 or ambiguous",
		text->file, text->name, text->scale_unit);
	pms_remedy(error, "write one number with a decimal point and no separators, as in 0.5MB");
	return -EINVAL;
}

int pms_locate_error(const struct pms_definition *definition, const char *formula, size_t offset,
		     int code, pmustat_error *error)
{
	const char *source = definition->text.file;
	pmustat_error cause;

	if (!error || code == -ENOMEM)
		return code;
	cause = *error;
	pms_error_set(error, code, false, "%.256s%smetric '%.80s', character %zu of its %s: %s",
		      source ? source : "", source ? ": " : "", definition->text.name, offset + 1,
		      formula == definition->text.expression ? "formula" : "threshold",
		      cause.message);
	pms_remedy(error, "%s", cause.remedy);
	if (!source && definition->offset >= 0)
		error->offset = definition->offset + (int)offset;
	return code;
}
