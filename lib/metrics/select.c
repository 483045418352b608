// SPDX-License-Identifier: MIT
/* Finding the metrics that a name, a group or a glob stands for. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "events/modifiers.h"
#include "metrics/metric.h"

struct search {
	struct pms_metrics *metrics;
	const char *wanted;
	const char *modifiers; /* or NULL */
	bool exact;	       /* in letter case */
	size_t found;
	pmustat_error *error;
};

static bool is_wanted(const struct search *search, const char *name, size_t length)
{
	return !(search->exact ? strncmp : strncasecmp)(name, search->wanted, length) &&
	       !search->wanted[length];
}

static bool in_wanted_group(const struct search *search, const char *groups)
{
	for (size_t length; (length = pms_next_group(&groups)); groups += length)
		if (is_wanted(search, groups, length))
			return true;
	return false;
}

static bool matches(const struct search *search, const struct pms_vendor_metric *text)
{
	if (is_wanted(search, "all", strlen("all")))
		return text->file || is_wanted(search, text->name, strlen(text->name));
	if (pms_is_glob(search->wanted))
		return !fnmatch(search->wanted, text->name, FNM_CASEFOLD);
	return is_wanted(search, text->name, strlen(text->name)) ||
	       in_wanted_group(search, text->groups);
}

/* Narrow the search to *@first up to @end, where a plain name has one definition or none. */
static void narrow(const struct search *search, enum pms_origin origin,
		   struct pms_definition **first, struct pms_definition **end)
{
	const struct pms_catalog *catalog = &search->metrics->catalog;
	struct pms_definition *latest = pms_catalog_latest(catalog, origin, search->wanted);

	if ((latest && latest->same_name) || !strcasecmp(search->wanted, "all") ||
	    pms_is_glob(search->wanted) || pms_catalog_has_group(catalog, origin, search->wanted))
		return;
	*first = latest;
	*end = latest ? latest->next : NULL;
}

static const struct pms_node *missing_event(const struct pms_expr *expr)
{
	for (size_t i = 0; i < expr->count; i++)
		if (expr->node[i].op == PMS_OP_MISSING && expr->node[i].event)
			return &expr->node[i];
	return NULL;
}

/* perf takes no list in which a metric needs an event that the machine lacks. */
static int refuse_missing_events(const struct search *search, size_t first)
{
	const struct pms_metrics *metrics = search->metrics;

	for (size_t i = first; i < metrics->count; i++) {
		const struct pms_metric *metric = metrics->metric[i];
		const struct pms_node *node = missing_event(&metric->compiled.formula);

		if (!node)
			continue;
		pms_error_set(search->error, -ENODEV, false, "cannot work out %s: %s",
			      metric->info.name, node->reason);
		pms_remedy(search->error, "`pmustat stat` shows the other metrics all the same");
		return -ENODEV;
	}
	return 0;
}

static int search_origin(struct search *search, enum pms_origin origin)
{
	struct pms_catalog *catalog = &search->metrics->catalog;
	int ret = pms_catalog_load(catalog, origin, search->error);
	struct pms_definition *each = catalog->from[origin].first, *end = NULL;
	size_t first = search->metrics->count;

	narrow(search, origin, &each, &end);
	for (; each != end && !ret; each = each->next) {
		/* A faulty formula is an error if it was asked for by name, and spares its group.
		 */
		struct pms_compiled request = {
			.definition = each,
			.modifiers = search->modifiers,
			.optional = !is_wanted(search, each->text.name, strlen(each->text.name)),
		};

		if (!matches(search, &each->text) || !pms_catalog_offers(catalog, each))
			continue;
		search->found++;
		search->metrics->next_pick.ungrouped =
			in_wanted_group(search, each->text.ungrouped_in);
		ret = pms_metrics_append(search->metrics, &request, search->error);
	}
	if (!ret && catalog->as_perf && origin == PMS_FROM_VENDOR &&
	    !search->metrics->next_pick.by_default)
		ret = refuse_missing_events(search, first);
	return ret;
}

static void suggest_from(struct pms_suggestion *suggestion, const struct pms_vendor_metric *text)
{
	const char *groups = text->groups;
	char group[sizeof(suggestion->best)];

	pms_suggest(suggestion, text->name);
	for (size_t length; (length = pms_next_group(&groups)); groups += length) {
		snprintf(group, sizeof(group), "%.*s", (int)length, groups);
		pms_suggest(suggestion, group);
	}
}

static int refuse(const struct pms_catalog *catalog, const char *wanted, pmustat_error *error)
{
	struct pms_suggestion suggestion = { .wanted = wanted };
	const char *advice = pms_vendor_advice(catalog->host);

	for (int origin = 0; origin < PMS_ORIGINS; origin++)
		for (struct pms_definition *each = catalog->from[origin].first; each;
		     each = each->next)
			if (pms_catalog_offers(catalog, each))
				suggest_from(&suggestion, &each->text);
	pms_error_set(error, -ENOENT, false, "unknown metric or group '%s'", wanted);
	if (suggestion.best[0])
		pms_remedy(error, "did you mean '%s'? See `pmustat list --metrics`",
			   suggestion.best);
	else
		pms_remedy(error, "see `pmustat list --metrics`, or define one as NAME=FORMULA%s%s",
			   advice ? "; " : "", advice ? advice : "");
	return -ENOENT;
}

static int split_modifiers(struct search *search)
{
	struct pms_catalog *catalog = &search->metrics->catalog;
	const char *colon = strrchr(search->wanted, ':');

	if (!colon || !pms_are_modifiers(colon + 1) ||
	    pms_catalog_latest(catalog, PMS_FROM_USER, search->wanted))
		return 0;
	search->modifiers = colon + 1;
	search->wanted = pms_arena_strndup(&catalog->arena, search->wanted, colon - search->wanted);
	return search->wanted ? 0 : pms_no_memory(search->error);
}

/*
 * The first origin that has the name wins, so the tables are read only when they are needed. An
 * exact spelling goes before the rest: Intel's group Power is not the built-in power. perf
 * ignores case, and has only the tables.
 */
int pms_metrics_select(struct pms_metrics *metrics, const char *wanted, pmustat_error *error)
{
	struct search search = { .metrics = metrics, .wanted = wanted, .error = error };
	static const enum pms_origin origins[][PMS_ORIGINS] = {
		{ PMS_FROM_USER, PMS_BUILT_IN, PMS_FROM_VENDOR },
		{ PMS_FROM_USER, PMS_FROM_VENDOR, PMS_BUILT_IN },
	};
	bool glob = pms_is_glob(wanted), as_perf = metrics->catalog.as_perf;
	int ret = split_modifiers(&search);

	if (ret < 0)
		return ret;
	for (int round = glob || as_perf; round < 2; round++) {
		search.exact = !round;
		for (size_t i = 0; i < PMS_ORIGINS; i++) {
			ret = search_origin(&search, origins[as_perf][i]);
			if (ret < 0 || (search.found && !glob))
				return ret;
		}
	}
	return search.found ? 0 : refuse(&metrics->catalog, search.wanted, error);
}
