// SPDX-License-Identifier: MIT
/* A plan's life, and the events that users add to it. */
#include "plan/plan.h"

#include <stdlib.h>

#include "events/open.h"
#include "events/simulated.h"
#include "plan/index.h"
#include "plan/steps.h"
#include "plan/trial.h"

int pmustat_plan_new(pmustat_host *host, const struct pmustat_plan_options *options,
		     pmustat_plan **result, pmustat_error *error)
{
	struct pmustat_plan_options given;
	pmustat_plan *plan;
	int ret = pms_options_copy(&given, sizeof(given), options, error);

	if (ret < 0)
		return ret;
	if (given.user_only && given.kernel_only)
		return pms_fail(error, -EINVAL, "give only one of --all-user and --all-kernel");
	plan = calloc(1, sizeof(*plan));
	if (!plan)
		return pms_no_memory(error);
	plan->host = host;
	plan->options = given;
	plan->events.modes = given.user_only ? "u" : given.kernel_only ? "k" : NULL;
	plan->events.unsorted = given.as_perf;
	ret = given.core_type ? pms_plan_choose_core(plan, given.core_type, error) : 0;
	if (ret < 0)
		pmustat_plan_free(plan);
	else
		*result = plan;
	return ret;
}

void pmustat_plan_free(pmustat_plan *plan)
{
	if (!plan)
		return;
	if (plan->metrics)
		plan->free_metrics(plan->metrics);
	pms_event_index_free(plan->index);
	free(plan->events.event);
	free(plan->group);
	pms_arena_free(&plan->arena);
	free(plan);
}

int pms_plan_parse(pmustat_plan *plan, const char *text, struct pms_pmu *core, pmustat_error *error)
{
	size_t first = plan->events.count;
	int ret;

	if (plan->passes)
		return pms_fail(error, -EBUSY, "nothing can be added to a plan that is finished");
	ret = pms_events_parse(plan->host, &plan->arena, text, core, &plan->events, error);
	for (size_t i = first; !ret && i < plan->events.count; i++) {
		if (plan->options.as_perf)
			plan->events.event[i]->info.name = plan->events.event[i]->own_name;
		if (plan->options.simulate) {
			pms_event_simulate(plan->events.event[i]);
		} else if (pms_plan_match_cores(plan, plan->events.event[i]) < 0) {
			plan->events.count = first;
			ret = pms_no_memory(error);
		}
	}
	return ret;
}

/* With one mode for all, perf gives its default events these modifiers, and shows them. */
static int parse_defaults_as_perf(pmustat_plan *plan, const char *text, pmustat_error *error)
{
	const char *modes = plan->events.modes, *shown = *modes == 'u' ? "uhH" : "khH";
	size_t column = plan->events.count;
	int ret;

	plan->events.modes = shown;
	ret = pms_plan_parse(plan, text, NULL, error);
	plan->events.modes = modes;
	for (size_t i = column; !ret && i < plan->events.count; i++) {
		struct pmustat_event_info *info = &plan->events.event[i]->info;

		if (!info->clock &&
		    !(info->name = pms_arena_printf(&plan->arena, "%s:%s", info->name, shown))) {
			plan->events.count = column;
			ret = pms_no_memory(error);
		}
	}
	return ret;
}

static int add(pmustat_plan *plan, const char *text, bool optional, pmustat_error *error)
{
	size_t column = plan->events.count;
	int ret = optional && plan->options.as_perf && plan->events.modes
			  ? parse_defaults_as_perf(plan, text, error)
			  : pms_plan_parse(plan, text, NULL, error);

	for (size_t i = column; i < plan->events.count; i++) {
		plan->events.event[i]->info.requested = true;
		plan->events.event[i]->info.optional = optional;
	}
	if (!ret && (plan->options.split_cores || plan->options.split_units || plan->only_core) &&
	    pms_plan_split(plan, column) < 0)
		return pms_no_memory(error);
	return ret;
}

int pmustat_plan_add_events(pmustat_plan *plan, const char *events, pmustat_error *error)
{
	return add(plan, events, false, error);
}

int pms_lone_plan_new(const char *events, pmustat_plan **result, pmustat_error *error)
{
	pmustat_host *host = NULL;
	pmustat_plan *plan = NULL;
	int ret = pmustat_host_open(NULL, &host, error);

	if (!ret)
		ret = pmustat_plan_new(host, NULL, &plan, error);
	if (!ret && events)
		ret = add(plan, events, false, error);
	if (!ret) {
		plan->target = PMS_FOR_SELF;
		*result = plan;
		return 0;
	}
	pmustat_plan_free(plan);
	pmustat_host_close(host);
	return ret;
}

void pms_lone_plan_free(pmustat_plan *plan)
{
	pmustat_host *host = plan ? plan->host : NULL;

	pmustat_plan_free(plan);
	pmustat_host_close(host);
}

void pms_plan_set_target(pmustat_plan *plan, enum pmustat_target target)
{
	bool tasks = target != PMUSTAT_TARGET_CPUS && target != PMUSTAT_TARGET_CGROUPS;

	if (plan->passes)
		return;
	plan->target = target == PMUSTAT_TARGET_SELF ? PMS_FOR_SELF
		       : tasks			     ? PMS_FOR_TASKS
						     : PMS_FOR_ANY;
}

/* Few machines count stalls, and on the others they are not worth a mention. */
static int add_if_it_opens(pmustat_plan *plan, const char *name, pmustat_error *error)
{
	size_t column = plan->events.count;
	int ret = add(plan, name, true, error);
	struct pms_part *part =
		plan->events.count > column ? plan->events.event[column]->parts : NULL;

	if (part && (!part->pmu || plan->host->sysroot || !pms_trial_opens(part)))
		plan->events.count = column;
	return ret;
}

int pmustat_plan_add_defaults(pmustat_plan *plan, pmustat_error *error)
{
	bool of_cpus = plan->options.as_perf && plan->target == PMS_FOR_ANY;
	int ret;

	if (plan->options.simulate)
		return add(plan, "instructions,branches,L1-dcache-loads,L1-dcache-stores", true,
			   error);
	ret = add(plan, of_cpus ? "cpu-clock" : "task-clock", true, error);
	if (!ret)
		ret = add(plan, "context-switches,cpu-migrations,page-faults,cycles", true, error);
	if (!ret)
		ret = add_if_it_opens(plan, "stalled-cycles-frontend", error);
	if (!ret)
		ret = add_if_it_opens(plan, "stalled-cycles-backend", error);
	return ret ? ret : add(plan, "instructions,branches,branch-misses", true, error);
}

int pmustat_plan_add_details(pmustat_plan *plan, unsigned int level, pmustat_error *error)
{
	static const char *const details[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
		 "iTLB-load-misses"),
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};
	int ret = 0;

	if (plan->options.simulate && level)
		return add(plan,
			   "L1-dcache-load-misses,L1-icache-load-misses,LLC-loads,LLC-load-misses",
			   true, error);
	for (size_t i = 0; !ret && i < level && i < PMS_COUNT(details); i++)
		ret = add(plan, details[i], true, error);
	return ret;
}

/* Asking the kernel for these again, for each thread or each run, would only take time. */
static void find_parts_without_pmu(const pmustat_plan *plan)
{
	for (size_t i = 0; i < plan->events.count; i++) {
		for (struct pms_part *part = plan->events.event[i]->parts; part;
		     part = part->next) {
			struct pms_encoding encoding = part->encoding;

			part->has_no_pmu = !part->pmu && !pms_part_is_software(part) &&
					   pms_try_lenient(&encoding) == -ENOENT;
		}
	}
}

int pms_plan_finish(pmustat_plan *plan, bool for_counting, pmustat_error *error)
{
	unsigned int passes = 0;
	int ret;

	if (plan->passes)
		return 0;
	/* The files that its probes were found in. */
	if (plan->host->binaries)
		plan->host->close_binaries(plan->host);
	ret = pms_plan_check_bundles(plan, error);
	if (!ret && for_counting) {
		find_parts_without_pmu(plan);
		ret = pms_plan_choose_modes(plan, error);
	}
	if (!ret && pms_plan_arrange(plan, &passes) < 0)
		ret = pms_no_memory(error);
	if (!ret)
		plan->passes = passes;
	return ret;
}

int pmustat_plan_finish(pmustat_plan *plan, pmustat_error *error)
{
	return pms_plan_finish(plan, true, error);
}

unsigned int pmustat_plan_passes(const pmustat_plan *plan)
{
	return plan->passes;
}

size_t pmustat_plan_event_count(const pmustat_plan *plan)
{
	return plan->events.count;
}

const struct pmustat_event_info *pmustat_plan_event(const pmustat_plan *plan, size_t column)
{
	return column < plan->events.count ? &plan->events.event[column]->info : NULL;
}

bool pms_plan_same_group(const pmustat_plan *plan, size_t a, size_t b)
{
	const struct pms_part *x = plan->events.event[a]->parts, *y = plan->events.event[b]->parts;

	for (; x && y; x = x->next, y = y->next)
		if (x->group != y->group && x->trial != PMS_REFUSED && y->trial != PMS_REFUSED)
			return false;
	return !x && !y;
}
