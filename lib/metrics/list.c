// SPDX-License-Identifier: MIT
/* The metrics and groups that `list --metrics` shows. */
#include <stdlib.h>
#include <string.h>

#include "events/match.h"
#include "metrics/compile.h"

struct member {
	const char *group, *metric;
	struct pms_definition *definition;
	size_t order;
};

struct listing {
	struct pms_catalog catalog;
	const char *pattern;
	pmustat_entry_visitor *visit;
	void *context;
	struct member *member;
	size_t member_count, member_capacity;
	pmustat_error *error;
};

/* A built-in metric is usable if some kind of core has what it needs. */
static int check_built_in(struct listing *listing, struct pms_definition *definition,
			  struct pmustat_entry *entry)
{
	struct pms_pmus *pmus;
	int ret = pms_core_pmus(listing->catalog.host, &pmus, listing->error);

	for (size_t i = 0; !ret && (!i || (entry->status && i < pmus->core_count)); i++) {
		struct pms_compiled compiled = { .definition = definition,
						 .core = pmus->core_count ? pmus->core[i] : NULL };

		ret = pms_compile(&listing->catalog, &compiled, listing->error);
		entry->status = compiled.status;
		entry->reason = compiled.reason;
	}
	return ret;
}

static int add_groups(struct listing *listing, struct pms_definition *definition)
{
	const char *groups = definition->text.groups;

	for (size_t length; (length = pms_next_group(&groups)); groups += length) {
		struct member member = { pms_arena_strndup(&listing->catalog.arena, groups, length),
					 definition->text.name, definition, listing->member_count };

		if (!member.group || pms_append(listing->member, listing->member_count,
						listing->member_capacity, member))
			return pms_no_memory(listing->error);
	}
	return 0;
}

static int list_metric(struct listing *listing, struct pms_definition *definition)
{
	const struct pms_vendor_metric *text = &definition->text;
	bool built_in = definition->origin == PMS_BUILT_IN;
	struct pmustat_entry entry = { .name = text->name,
				       .kind = built_in ? "Built-in metric" : "Vendor metric",
				       .pmu = text->core ? text->core->name : NULL,
				       .description = text->description,
				       .type = PMUSTAT_ENTRY_METRIC,
				       .long_description = text->long_description,
				       .groups = text->groups,
				       .definition = text->expression,
				       .scale_unit = text->scale_unit,
				       .threshold = text->threshold };
	int ret = add_groups(listing, definition);

	if (ret < 0 || !pms_list_selects(&entry, listing->pattern))
		return ret;
	if (built_in)
		ret = check_built_in(listing, definition, &entry);
	return ret < 0 ? ret : listing->visit(listing->context, &entry);
}

static int by_group(const void *a, const void *b)
{
	const struct member *first = a, *second = b;

	return strcmp(first->group, second->group) ?: PMS_ORDER(first->order, second->order);
}

/* Kinds of core can each define a metric of one name. */
static bool repeats(const struct member *first, const struct member *member)
{
	while (first < member && strcmp(first->metric, member->metric) != 0)
		first++;
	return first < member;
}

/* A group is usable if one of its members is. Only the built-in ones are tried. */
static int check_group(struct listing *listing, const struct member *member,
		       const struct member *end, struct pmustat_entry *entry)
{
	int ret;

	if (end[-1].definition->origin != PMS_BUILT_IN)
		return 0;
	do
		ret = check_built_in(listing, member->definition, entry);
	while (!ret && entry->status && ++member < end);
	return ret;
}

/* A group is described by its members. */
static int list_group(struct listing *listing, const struct member *first, const struct member *end)
{
	struct pmustat_entry entry = { .name = first->group,
				       .kind = "Metric group",
				       .type = PMUSTAT_ENTRY_GROUP };
	size_t size = 1;
	char *at;

	for (const struct member *member = first; member < end; member++)
		size += strlen(member->metric) + 2;
	entry.description = at = pms_arena_alloc(&listing->catalog.arena, size, 1);
	if (!at)
		return pms_no_memory(listing->error);
	for (const struct member *member = first; member < end; member++)
		if (!repeats(first, member))
			at = stpcpy(stpcpy(at, member == first ? "" : ", "), member->metric);
	if (!pms_list_selects(&entry, listing->pattern))
		return 0;
	return check_group(listing, first, end, &entry) ?: listing->visit(listing->context, &entry);
}

static int list_groups(struct listing *listing)
{
	const struct member *end = listing->member + listing->member_count, *next;
	int ret = 0;

	qsort(listing->member, listing->member_count, sizeof(*listing->member), by_group);
	for (const struct member *first = listing->member; !ret && first < end; first = next) {
		for (next = first + 1; next < end && !strcmp(next->group, first->group);)
			next++;
		ret = list_group(listing, first, next);
	}
	return ret;
}

int pmustat_host_metrics(pmustat_host *host, const char *pattern, pmustat_entry_visitor *visit,
			 void *context, pmustat_error *error)
{
	struct listing listing = { .catalog = { .host = host, .open_events = !host->sysroot },
				   .pattern = pattern,
				   .visit = visit,
				   .context = context,
				   .error = error };
	int ret = 0;

	for (enum pms_origin origin = PMS_BUILT_IN; !ret && origin < PMS_ORIGINS; origin++) {
		ret = pms_catalog_load(&listing.catalog, origin, error);
		for (struct pms_definition *each = listing.catalog.from[origin].first; each && !ret;
		     each = each->next)
			if (pms_catalog_offers(&listing.catalog, each))
				ret = list_metric(&listing, each);
	}
	if (!ret && listing.member)
		ret = list_groups(&listing);
	free(listing.member);
	pms_catalog_free(&listing.catalog);
	return ret;
}
