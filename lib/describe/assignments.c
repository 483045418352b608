// SPDX-License-Identifier: MIT
/* Showing a plan: where each event will count, and for how much of the time. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "describe/shares.h"
#include "events/open.h"
#include "host/policy.h"
#include "plan/counters.h"
#include "plan/fit.h"
#include "sources/cgroup/waits.h"
#include "sources/resctrl/resctrl.h"

struct counter {
	struct pmustat_placement placement;
	bool placed;
};

struct view {
	pmustat_plan *plan;
	struct pms_arena arena;
	struct counter **counters; /* by group, then by position in it */
	double *share;		   /* by group */
	size_t *next;		   /* by group: the next in its pass, or the next pinned one */
};

static unsigned int turn_of(const struct pms_group *group)
{
	return group->pinned ? 0 : group->pass;
}

/* Place the pinned groups and those of one pass. Each is a chain that ends at group_count. */
static void place_pass(struct view *view, const struct pms_group *group, size_t pinned, size_t own)
{
	pmustat_plan *plan = view->plan;
	struct pms_counter_use use = pms_plan_counters(plan, group->pmu);
	struct pmustat_counters counters = { .general = pmustat_counters_first(use.total),
					     .fixed = PMS_FIXED_COUNTERS & ~use.fixed_taken };
	struct pmustat_placement placement[PMUSTAT_COUNTERS_MAX];
	struct pmustat_demand demand[PMUSTAT_COUNTERS_MAX];
	struct counter *member[PMUSTAT_COUNTERS_MAX];
	unsigned int count = 0;

	while (pinned != own) {
		size_t *earlier = pinned < own ? &pinned : &own;
		const struct pms_group *other = plan->group[*earlier];
		struct counter *next = view->counters[*earlier];

		*earlier = view->next[*earlier];
		for (struct pms_part *part = other->leader; part;
		     part = part->next_in_group, next++) {
			if (part->pmu != group->pmu || part->trial == PMS_REFUSED ||
			    count == PMS_COUNT(member))
				continue;
			demand[count] = pms_demand(part);
			member[count++] = next;
		}
	}
	if (!pmustat_allocate(&counters, demand, count, placement))
		return;
	for (unsigned int i = 0; i < count; i++)
		if (!member[i]->placed)
			*member[i] = (struct counter){ placement[i], true };
}

static int place_on_pmu(struct view *view, const struct pms_pmu *pmu)
{
	const pmustat_plan *plan = view->plan;
	size_t *first = pms_arena_alloc(&view->arena, plan->passes + 1, sizeof(*first));

	if (!first)
		return -ENOMEM;
	for (size_t turn = 0; turn <= plan->passes; turn++)
		first[turn] = plan->group_count;
	for (size_t i = plan->group_count; i--;) {
		if (plan->group[i]->pmu != pmu)
			continue;
		view->next[i] = first[turn_of(plan->group[i])];
		first[turn_of(plan->group[i])] = i;
	}
	for (size_t i = 0; i < plan->group_count; i++) {
		const struct pms_group *group = plan->group[i];

		if (first[turn_of(group)] == i)
			place_pass(view, group, first[0], first[group->pass]);
	}
	return 0;
}

static int place_groups(struct view *view)
{
	const pmustat_plan *plan = view->plan;
	const struct pms_pmus *pmus = plan->host->pmus;

	view->counters = pms_arena_alloc(&view->arena, plan->group_count, sizeof(*view->counters));
	view->next = pms_arena_alloc(&view->arena, plan->group_count, sizeof(*view->next));
	if (!view->counters || !view->next)
		return -ENOMEM;
	for (size_t i = 0; i < plan->group_count; i++) {
		view->counters[i] =
			pms_arena_alloc(&view->arena, plan->group[i]->size, sizeof(struct counter));
		if (!view->counters[i])
			return -ENOMEM;
	}
	for (size_t i = 0; pmus && i < pmus->core_count; i++)
		if (place_on_pmu(view, pmus->core[i]) < 0)
			return -ENOMEM;
	return 0;
}

static void describe_counters(const struct view *view, struct pms_part *part,
			      struct pmustat_assignment *assignment, char *text, size_t size)
{
	const struct counter *member = view->counters[part->group->index];
	unsigned int counter;

	if (!part->pmu || !part->pmu->core) {
		assignment->counters = !pms_part_is_software(part);
		return;
	}
	for (const struct pms_part *other = part->group->leader; other != part;
	     other = other->next_in_group)
		member++;
	assignment->counters = 1 + pms_takes_pair(pms_demand(part));
	if (!member->placed)
		return;
	counter = member->placement.counter;
	assignment->counters = counter >= PMS_GENERAL_LIMIT ? 0 : 1 + member->placement.paired;
	assignment->counter = counter >= PMS_GENERAL_LIMIT ? "fixed" : text;
	if (member->placement.paired)
		snprintf(text, size, "%u+%u", counter, counter + 1);
	else
		snprintf(text, size, "%u", counter);
}

static const char *pmu_name(const struct pms_part *part)
{
	if (part->pmu || !pms_part_is_software(part))
		return part->pmu ? part->pmu->name : NULL;
	return part->encoding.type == PERF_TYPE_SOFTWARE     ? "software"
	       : part->encoding.type == PERF_TYPE_TRACEPOINT ? "tracepoint"
							     : "breakpoint";
}

static const char *why_no_share(pmustat_plan *plan, struct pms_pmu *pmu)
{
	if (!plan->host->sysroot || plan->options.counters)
		return "its group does not fit the counters that are free";
	return pms_reason(plan->host,
			  "its group does not fit the %u general counters assumed; give --counters",
			  pms_plan_counters(plan, pmu).free);
}

static int visit_part(struct view *view, struct pms_part *part, pmustat_assignment_visitor *visit,
		      void *context)
{
	static const char *const modes[] = { "user", "kernel", "hv", "idle", "host", "guest" };
	struct pmustat_assignment assignment = { .column = part->event->column,
						 .pmu = pmu_name(part),
						 .encoded = true,
						 .type = part->encoding.type,
						 .group = part->group->index,
						 .share = view->share[part->group->index] };
	const char **exclude = assignment.exclude, *remedy;
	char counter[16];

	memcpy(assignment.config, part->encoding.config, sizeof(assignment.config));
	assignment.config4 = part->encoding.config[4];
	for (size_t i = 0; i < PMS_COUNT(modes); i++)
		if (part->encoding.flags & (PMS_EXCLUDE_USER << i))
			*exclude++ = modes[i];
	if (pms_part_cpus(part) &&
	    !(assignment.cpus = pms_cpuset_format(&view->arena, pms_part_cpus(part))))
		return -ENOMEM;
	describe_counters(view, part, &assignment, counter, sizeof(counter));
	if (!assignment.pmu) {
		assignment.status = PMUSTAT_UNSUPPORTED;
		pms_why_no_pmu(view->plan->host, &assignment.reason, &remedy);
	} else if (part->trial == PMS_REFUSED) {
		assignment.status = pms_explain_alone(view->plan->host, part, &assignment.reason);
	} else if (!assignment.share) {
		assignment.status = PMUSTAT_NOT_COUNTED;
		assignment.reason = why_no_share(view->plan, part->pmu);
	}
	if (assignment.status)
		assignment.share = 0;
	return visit(context, &assignment);
}

static int visit_event(struct view *view, const struct pms_event *event,
		       pmustat_assignment_visitor *visit, void *context)
{
	struct pmustat_assignment assignment = { .column = event->column, .status = event->status };
	int ret = 0;

	for (struct pms_part *part = event->parts; !ret && part; part = part->next)
		if (!part->missing || part == event->parts)
			ret = visit_part(view, part, visit, context);
	if (event->parts)
		return ret;
	assignment.reason = event->reason;
	if (event->gauge || (event->kind == PMS_EVENT_PERF && event->status)) {
		assignment.pmu = event->info.pmu ?: "tracepoint";
		assignment.share = !assignment.status;
		return visit(context, &assignment);
	}
	assignment.pmu = event->kind == PMS_EVENT_PERF	     ? "tracepoint"
			 : pms_is_cgroup_kind(event->kind)   ? "cgroup"
			 : event->kind >= PMS_EVENT_DURATION ? "tool"
							     : "resctrl";
	ret = pms_is_resctrl_kind(event->kind)
		      ? pms_resctrl_offers(view->plan->host, event->kind, &assignment.reason)
		      : pms_waits_offered(view->plan->host, event->kind, &assignment.reason);
	if (ret < 0)
		return ret;
	assignment.status = ret;
	assignment.share = !assignment.status;
	return visit(context, &assignment);
}

int pmustat_plan_assignments(pmustat_plan *plan, pmustat_assignment_visitor *visit, void *context,
			     pmustat_error *error)
{
	struct view view = { .plan = plan };
	int ret = pms_plan_finish(plan, !plan->host->sysroot, error);

	if (ret < 0)
		return ret;
	view.share = pms_expected_shares(plan, &view.arena);
	ret = view.share ? place_groups(&view) : -ENOMEM;
	for (size_t i = 0; !ret && i < plan->events.count; i++)
		ret = visit_event(&view, plan->events.event[i], visit, context);
	pms_arena_free(&view.arena);
	return pms_transient(ret) ? pms_fail_system(error, ret, "cannot describe the plan") : ret;
}
