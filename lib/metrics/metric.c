// SPDX-License-Identifier: MIT
/* Turning a definition into a plan's metrics, and asking the plan for their events. */
#include "metrics/metric.h"

#include <search.h>
#include <string.h>
#include <strings.h>

#include "host/facts.h"
#include "host/policy.h"

/* One with no kind of core equals those of every kind, so the tree never holds both sorts. */
static int by_name_and_pmu(const void *a, const void *b)
{
	const struct pmustat_metric_info *first = a, *second = b;
	int order = strcmp(first->name, second->name);

	return order || !first->pmu || !second->pmu ? order : strcmp(first->pmu, second->pmu);
}

bool pms_metrics_have(const struct pms_metrics *metrics, const char *name, const char *pmu)
{
	struct pmustat_metric_info key = { .name = name, .pmu = pmu };

	return tfind(&key, &metrics->by_name, by_name_and_pmu);
}

void pms_metrics_truncate(struct pms_metrics *metrics, size_t count)
{
	while (metrics->count > count)
		tdelete(&metrics->metric[--metrics->count]->info, &metrics->by_name,
			by_name_and_pmu);
}

static const char *full_name(struct pms_arena *arena, const struct pms_compiled *compiled)
{
	const char *name = compiled->definition->text.name;

	if (compiled->numbers)
		name = pms_arena_printf(arena, "%s_%u", name, compiled->number);
	if (name && compiled->modifiers)
		name = pms_arena_printf(arena, "%s:%s", name, compiled->modifiers);
	return name;
}

static struct pms_metric *new_metric(struct pms_arena *arena, const struct pms_compiled *compiled,
				     bool hybrid)
{
	const struct pms_definition *definition = compiled->definition;
	struct pms_metric *metric = pms_arena_alloc(arena, 1, sizeof(*metric));
	struct pms_unit unit = pms_unit_of(definition);

	if (!metric)
		return NULL;
	metric->compiled = *compiled;
	metric->scale = unit.scale;
	metric->info = (struct pmustat_metric_info){
		.name = full_name(arena, compiled),
		.unit = unit.name,
		.pmu = hybrid && compiled->per_core && compiled->core ? compiled->core->name : NULL,
		.description = definition->text.description,
		.groups = definition->text.groups,
		.default_group = definition->text.default_group,
		.own_formula =
			definition->origin == PMS_FROM_USER ? definition->text.expression : NULL,
		.share = unit.percent,
		.upper_bound = definition->upper_bound,
		.status = compiled->status,
		.reason = compiled->reason,
	};
	return metric->info.name ? metric : NULL;
}

static int note_pick(struct pms_metrics *metrics, const struct pms_metric *metric,
		     pmustat_error *error)
{
	if (metrics->pick_count == PMS_METRIC_LIMIT)
		return pms_fail(error, -E2BIG, "a plan takes at most %d metrics", PMS_METRIC_LIMIT);
	metrics->next_pick.metric = metric->index;
	if (pms_append(metrics->pick, metrics->pick_count, metrics->pick_capacity,
		       metrics->next_pick))
		return pms_no_memory(error);
	return 0;
}

int pms_metrics_append_one(struct pms_metrics *metrics, struct pms_compiled *request,
			   struct pms_metric **result, pmustat_error *error)
{
	struct pms_metric *metric, **slot;
	struct pms_pmus *pmus;
	int ret = pms_core_pmus(metrics->catalog.host, &pmus, error);

	if (!ret)
		ret = pms_compile(&metrics->catalog, request, error);
	if (ret < 0)
		return ret;
	metric = new_metric(&metrics->catalog.arena, request, pmus->core_count > 1);
	if (!metric || pms_grow(&metrics->metric, &metrics->capacity, metrics->count + 1,
				sizeof(struct pms_metric *)))
		return pms_no_memory(error);
	if (metrics->count == PMS_METRIC_LIMIT &&
	    !pms_metrics_have(metrics, metric->info.name, metric->info.pmu))
		return pms_fail(error, -E2BIG, "a plan takes at most %d metrics", PMS_METRIC_LIMIT);
	/* A metric starts with its info. */
	slot = tsearch(metric, &metrics->by_name, by_name_and_pmu);
	if (!slot)
		return pms_no_memory(error);
	if (*slot == metric) {
		metric->index = metrics->count;
		metrics->metric[metrics->count++] = metric;
	}
	*result = *slot;
	return metrics->catalog.as_perf ? note_pick(metrics, *slot, error) : 0;
}

/* Returns whether other kinds of core need results of their own, or -errno. */
static int append_for_core(struct pms_metrics *metrics, const struct pms_compiled *request,
			   struct pms_pmu *core, pmustat_error *error)
{
	for (unsigned int number = 0;; number++) {
		struct pms_compiled compiled = *request;
		struct pms_metric *metric;
		int ret;

		compiled.core = core;
		compiled.number = number;
		ret = pms_metrics_append_one(metrics, &compiled, &metric, error);
		if (ret < 0)
			return ret;
		if (number + 1 >= compiled.numbers)
			return compiled.per_core;
	}
}

int pms_metrics_append(struct pms_metrics *metrics, const struct pms_compiled *request,
		       pmustat_error *error)
{
	struct pms_pmu *only = request->definition->text.core;
	struct pms_pmus *pmus;
	int ret = pms_core_pmus(metrics->catalog.host, &pmus, error);

	if (ret < 0)
		return ret;
	if (only && metrics->only_core && only != metrics->only_core)
		return 0;
	if (only || !pmus->core_count) {
		ret = append_for_core(metrics, request, only, error);
		return ret < 0 ? ret : 0;
	}
	ret = 1;
	for (size_t i = 0; ret > 0 && i < pmus->core_count; i++)
		if (pms_metrics_cover(metrics, pmus->core[i]))
			ret = append_for_core(metrics, request, pmus->core[i], error);
	return ret < 0 ? ret : 0;
}

/* Returns 1, 0 or a transient failure. */
static int forbids_groups(pmustat_host *host, const char *constraint)
{
	if (!constraint)
		return 0;
	/* The second spelling is that of older tables. */
	if (!strcasecmp(constraint, "NO_GROUP_EVENTS_NMI") ||
	    !strcasecmp(constraint, "NO_NMI_WATCHDOG"))
		return pms_nmi_watchdog_is_on(host);
	if (!strcasecmp(constraint, "NO_GROUP_EVENTS_SMT"))
		return pms_smt_on(host);
	return !strcasecmp(constraint, "NO_GROUP_EVENTS");
}

int pms_metric_forbids_groups(pmustat_host *host, const struct pms_metric *metric,
			      pmustat_error *error)
{
	int ret = forbids_groups(host, metric->compiled.definition->text.constraint);

	return ret < 0 ? pms_fail_system(error, ret, "cannot check the constraint on %s",
					 metric->info.name)
		       : ret;
}

/* The distinct events of a metric, and where the plan put them. */
struct needs {
	const char *name[PMS_METRIC_EVENT_LIMIT];
	size_t *column;
	size_t count;
};

static bool reads_event(const struct pms_node *node)
{
	return node->op == PMS_OP_COUNT || node->op == PMS_OP_RATE || node->op == PMS_OP_COUNTERS ||
	       node->op == PMS_OP_CORE;
}

static size_t need_index(const struct needs *needs, const char *event)
{
	size_t i = 0;

	while (i < needs->count && strcmp(needs->name[i], event) != 0)
		i++;
	return i;
}

static struct pms_input_node make_input(const pmustat_plan *plan, const size_t *column, size_t node,
					enum pms_op op)
{
	const struct pms_event *event = plan->events.event[*column];
	bool seconds = event->kind == PMS_EVENT_DURATION || event->kind == PMS_EVENT_USER_TIME ||
		       event->kind == PMS_EVENT_SYSTEM_TIME;

	/* As in perf, these three times are in seconds, and all else is the bare count. */
	return (struct pms_input_node){ .node = node,
					.column = column,
					.factor = seconds ? 1e-9 : 1,
					.op = op,
					.has_self = pms_kind_has_self(event->kind) };
}

static int add_needs(struct needs *needs, const struct pms_metric *metric,
		     const struct pms_expr *expr, pmustat_error *error)
{
	for (size_t i = 0; i < expr->count; i++) {
		const struct pms_node *node = &expr->node[i];

		if (!reads_event(node) || need_index(needs, node->event) < needs->count)
			continue;
		if (needs->count == PMS_METRIC_EVENT_LIMIT)
			return pms_fail(error, -E2BIG, "metric '%s' needs more than %d events",
					metric->info.name, PMS_METRIC_EVENT_LIMIT);
		needs->name[needs->count++] = node->event;
	}
	return 0;
}

/* Returns 0 or -ENOMEM. */
static int make_program(pmustat_plan *plan, const struct needs *needs, const struct pms_expr *expr,
			struct pms_program *program)
{
	struct pms_metrics *metrics = plan->metrics;
	size_t inputs = 1;

	for (size_t i = 0; i < expr->count; i++)
		inputs += reads_event(&expr->node[i]);
	program->expr = *expr;
	program->input = pms_arena_alloc(&metrics->catalog.arena, inputs, sizeof(*program->input));
	if (!program->input)
		return -ENOMEM;
	for (size_t i = 0; i < expr->count; i++) {
		if (reads_event(&expr->node[i])) {
			const size_t *column =
				&needs->column[need_index(needs, expr->node[i].event)];

			program->input[program->input_count++] =
				make_input(plan, column, i, expr->node[i].op);
		}
	}
	return pms_grow(&metrics->values, &metrics->value_capacity, expr->count, sizeof(double));
}

/*
 * The threshold's events join the formula's group if all fit, since a second group would make the
 * value an estimate. If not, the second request still keeps the formula's own together.
 */
static int require(pmustat_plan *plan, const struct pms_metric *metric, struct needs *needs,
		   pmustat_error *error)
{
	int ret = pms_metric_forbids_groups(plan->host, metric, error);
	struct pms_pmu *core = metric->info.pmu ? metric->compiled.core : NULL;
	size_t own = metric->info.input_count, unused;
	bool together = !ret && !plan->options.metric_no_group;

	if (ret < 0)
		return ret;
	if (plan->options.metric_no_merge)
		plan->private_bundles = plan->events.bundles;
	/* A meter needs something to count, even for a figure that depends on nothing. */
	if (!needs->count)
		return pms_plan_require(plan, (const char *const[]){ "duration_time" }, 1, NULL,
					false, &unused, error);
	ret = pms_plan_require(plan, needs->name, needs->count, core, together, needs->column,
			       error);
	if (!ret && together && own && own < needs->count)
		ret = pms_plan_require(plan, needs->name, own, core, true, needs->column, error);
	return ret;
}

int pms_metric_bind(pmustat_plan *plan, struct pms_metric *metric, pmustat_error *error)
{
	struct pms_compiled *compiled = &metric->compiled;
	struct needs needs = { 0 };
	int ret;

	if (compiled->incomplete)
		return 0;
	ret = add_needs(&needs, metric, &compiled->formula, error);
	metric->info.input_count = needs.count;
	if (!ret)
		ret = add_needs(&needs, metric, &compiled->threshold, error);
	if (plan->options.metric_no_threshold && needs.count > metric->info.input_count) {
		needs.count = metric->info.input_count;
		compiled->threshold.count = 0;
	}
	if (ret < 0)
		return ret;
	needs.column = pms_arena_alloc(&plan->arena, needs.count + 1, sizeof(*needs.column));
	ret = needs.column ? require(plan, metric, &needs, error) : pms_no_memory(error);
	if (ret < 0)
		return ret;
	if (make_program(plan, &needs, &compiled->formula, &metric->formula) < 0 ||
	    make_program(plan, &needs, &compiled->threshold, &metric->threshold) < 0)
		return pms_no_memory(error);
	metric->info.inputs = needs.column;
	return 0;
}
