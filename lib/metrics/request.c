// SPDX-License-Identifier: MIT
/* The calls that add metrics to a plan, and the list that -M takes. */
#include <stdlib.h>
#include <string.h>

#include "host/facts.h"
#include "metrics/digest.h"
#include "metrics/metric.h"
#include "metrics/probe.h"

/* One piece of the list: a name, or with a definition NAME=FORMULA. */
struct item {
	struct item *next;
	const char *name;
	int offset;
	struct pms_definition *definition;
};

static void free_metrics(struct pms_metrics *metrics)
{
	pms_metrics_truncate(metrics, 0);
	pms_catalog_free(&metrics->catalog);
	free(metrics->metric);
	free(metrics->values);
	free(metrics->pick);
	free(metrics);
}

static int prepare(pmustat_plan *plan, pmustat_error *error)
{
	if (plan->passes)
		return pms_fail(error, -EBUSY, "nothing can be added to a finished plan");
	if (plan->metrics)
		return 0;
	plan->metrics = calloc(1, sizeof(*plan->metrics));
	if (!plan->metrics)
		return pms_no_memory(error);
	plan->metrics->catalog.host = plan->host;
	plan->metrics->catalog.simulated = plan->options.simulate;
	plan->metrics->catalog.as_perf = plan->options.as_perf;
	plan->metrics->only_core = plan->only_core;
	plan->free_metrics = free_metrics;
	return 0;
}

/* Commas in brackets, between a pair of @ or after a backslash belong to a formula. */
static size_t item_length(const char *text)
{
	bool in_event = false;
	size_t length = 0;

	for (long depth = 0; text[length]; length++) {
		char c = text[length];

		if (c == ',' && depth <= 0 && !in_event)
			break;
		depth += (c == '(') - (c == ')');
		in_event ^= c == '@';
		length += c == '\\' && text[length + 1];
	}
	return length;
}

static int fail_at(const struct item *item, int code, pmustat_error *error)
{
	if (error && error->offset < 0)
		error->offset = item->offset;
	return code;
}

static bool is_taken(const struct pms_metrics *metrics, const char *name)
{
	const struct pms_definition *earlier =
		pms_catalog_find(&metrics->catalog, PMS_FROM_USER, name, true, NULL);

	return pms_metrics_have(metrics, name, NULL) || (earlier && !earlier->text.file);
}

static int define(struct pms_metrics *metrics, struct item *item, const char *formula, int offset,
		  pmustat_error *error)
{
	if (!item->name[0])
		return pms_fail(error, -EINVAL, "a formula needs a name, as in NAME=FORMULA");
	if (is_taken(metrics, item->name))
		return pms_fail(error, -EEXIST, "there are two metrics named '%s'", item->name);
	item->definition = pms_catalog_add(&metrics->catalog,
					   &(struct pms_definition){ .text.name = item->name,
								     .text.expression = formula,
								     .origin = PMS_FROM_USER,
								     .offset = offset });
	return item->definition ? 0 : pms_no_memory(error);
}

/* Every definition is made before any is compiled, so that they can come in any order. */
static int split(struct pms_metrics *metrics, const char *list, struct item **link,
		 pmustat_error *error)
{
	char *copy = pms_arena_strdup(&metrics->catalog.arena, list), *next;

	if (!copy)
		return pms_no_memory(error);
	for (char *at = copy; *at; at = next) {
		struct item *item = pms_arena_alloc(&metrics->catalog.arena, 1, sizeof(*item));
		char *formula;
		int ret = 0;

		if (!item)
			return pms_no_memory(error);
		next = at + item_length(at);
		if (*next)
			*next++ = '\0';
		formula = strchr(at, '=');
		if (formula)
			*formula++ = '\0';
		item->name = pms_trim(at);
		item->offset = (int)(item->name - copy);
		if (formula)
			ret = define(metrics, item, formula, (int)(formula - copy), error);
		if (ret < 0)
			return fail_at(item, ret, error);
		if (item->name[0]) {
			*link = item;
			link = &item->next;
		}
	}
	return 0;
}

/*
 * A file may serve machines that lack some of its events, but in a formula that was just typed, a
 * name that no kind of core has is a typing error.
 */
static int check_spelling(const struct pms_metrics *metrics, const struct pms_metric *metric,
			  pmustat_error *error)
{
	const struct pms_definition *definition = metric->compiled.definition;
	const struct pms_expr *expr = &metric->compiled.formula;
	const char *formula = definition->text.expression;
	int ret = 0;

	for (size_t i = 0; !ret && i < expr->count; i++) {
		const struct pms_node *node = &expr->node[i];

		if (node->op != PMS_OP_MISSING || !node->event || node->formula != formula)
			continue;
		ret = pms_check_event(metrics->catalog.host, node->event, error);
		if (ret < 0)
			pms_locate_error(definition, formula, node->offset, ret, error);
	}
	return ret;
}

static int add_item(struct pms_metrics *metrics, const struct item *item, pmustat_error *error)
{
	size_t first = metrics->count;
	int ret;

	metrics->next_pick.word++;
	metrics->next_pick.ungrouped = false;
	if (!item->definition)
		return pms_metrics_select(metrics, item->name, error);
	ret = pms_metrics_append(metrics, &(struct pms_compiled){ .definition = item->definition },
				 error);
	for (size_t i = first; !ret && i < metrics->count; i++)
		ret = check_spelling(metrics, metrics->metric[i], error);
	return ret;
}

static int add_list(struct pms_metrics *metrics, const char *list, pmustat_error *error)
{
	struct item *items = NULL;
	int ret = split(metrics, list, &items, error);

	if (!ret && !items)
		return pms_fail(error, -EINVAL, "the list of metrics is empty");
	for (const struct item *item = items; !ret && item; item = item->next) {
		ret = add_item(metrics, item, error);
		if (ret < 0)
			return fail_at(item, ret, error);
	}
	for (const struct item *item = items; item; item = item->next)
		if (item->definition)
			item->definition->offset = -1;
	return ret;
}

/* Add the metrics in @list, or without one top-down to a depth of @levels: all or nothing. */
static int add(pmustat_plan *plan, const char *list, unsigned int levels, pmustat_error *error)
{
	int ret = prepare(plan, error);
	struct pms_metrics *metrics = plan->metrics;
	struct pms_definition *last;
	size_t first, picks;

	if (ret < 0)
		return ret;
	first = metrics->count;
	picks = metrics->pick_count;
	metrics->next_pick.by_default = list && !strcmp(list, "Default");
	last = metrics->catalog.from[PMS_FROM_USER].last;
	ret = list ? add_list(metrics, list, error)
		   : pms_metrics_append_topdown(metrics, levels, error);
	/* The plan's events change only now that everything is known to compile. */
	for (size_t i = first; !ret && i < metrics->count; i++)
		ret = pms_metric_bind(plan, metrics->metric[i], error);
	if (ret < 0) {
		pms_metrics_truncate(metrics, first);
		pms_catalog_withdraw(&metrics->catalog, last);
	}
	if (ret < 0 || !list)
		metrics->pick_count = picks;
	else
		metrics->next_pick.list++;
	return ret;
}

int pmustat_plan_add_metrics(pmustat_plan *plan, const char *metrics, pmustat_error *error)
{
	return add(plan, metrics, 0, error);
}

int pmustat_plan_add_topdown(pmustat_plan *plan, unsigned int levels, pmustat_error *error)
{
	if (!plan->options.simulate)
		return add(plan, NULL, levels, error);
	pms_error_set(error, -EINVAL, false,
		      "the simulated CPU has no pipeline, and so no top-down");
	pms_remedy(error, "drop --simulate on a machine with a PMU, or simulate misses with -d");
	return -EINVAL;
}

int pmustat_plan_load_metrics(pmustat_plan *plan, const char *path, pmustat_error *error)
{
	int ret = prepare(plan, error);

	return ret < 0 ? ret : pms_load_metric_file(&plan->metrics->catalog, path, error);
}

static int expect_target(struct pms_catalog *catalog, const struct pmustat_meter_options *meter,
			 pmustat_error *error)
{
	struct pms_cpuset *cpus = pms_arena_alloc(&catalog->arena, 1, sizeof(*cpus));
	int ret;

	if (!cpus)
		return pms_no_memory(error);
	/* A faulty list is the meter's to report. */
	catalog->cpus = meter->cpus && !pms_cpuset_parse(meter->cpus, cpus) ? cpus : NULL;
	catalog->on_cpus =
		meter->target == PMUSTAT_TARGET_CPUS || meter->target == PMUSTAT_TARGET_CGROUPS;
	ret = meter->target == PMUSTAT_TARGET_CPUS
		      ? pms_covers_whole_cores(catalog->host, meter->cpus)
		      : 0;
	catalog->whole_cores = ret > 0;
	return ret < 0 ? pms_fail_system(error, ret, "cannot read the CPUs' topology") : 0;
}

int pmustat_plan_expect_target(pmustat_plan *plan, const struct pmustat_meter_options *options,
			       pmustat_error *error)
{
	struct pmustat_meter_options meter;
	int ret = pms_options_copy(&meter, sizeof(meter), options, error);

	if (!ret)
		ret = prepare(plan, error);
	if (ret < 0)
		return ret;
	/* Marked threads count for themselves, so no timer can give their groups turns. */
	pms_plan_set_target(plan, meter.split == PMUSTAT_SPLIT_REGION ? PMUSTAT_TARGET_SELF
								      : meter.target);
	ret = expect_target(&plan->metrics->catalog, &meter, error);
	plan->cpus = plan->metrics->catalog.cpus;
	return ret;
}

size_t pmustat_plan_metric_count(const pmustat_plan *plan)
{
	return plan->metrics ? plan->metrics->count : 0;
}

const struct pmustat_metric_info *pmustat_plan_metric(const pmustat_plan *plan, size_t metric)
{
	return metric < pmustat_plan_metric_count(plan) ? &plan->metrics->metric[metric]->info
							: NULL;
}

uint64_t pmustat_plan_metric_digest(const pmustat_plan *plan, size_t metric)
{
	const struct pms_metric *own =
		metric < pmustat_plan_metric_count(plan) ? plan->metrics->metric[metric] : NULL;

	return own ? pms_digest_number(own->compiled.digest, own->scale) : 0;
}
