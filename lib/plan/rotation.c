// SPDX-License-Identifier: MIT
/*
 * The share of the time that each group will get.
 *
 * The kernel keeps a PMU's groups in a list. It runs the pinned ones, then the others in order
 * until one does not fit, and at each tick it moves the first of those to the end. So a list of N
 * groups has N turns, and a group runs in every turn whose run of groups reaches it.
 */
#include <stdlib.h>

#include "plan/fit.h"
#include "plan/steps.h"

struct rotation {
	pmustat_plan *plan;
	struct pms_load pinned;
	struct pms_group **group; /* the others */
	size_t count;
};

static bool is_exclusive(const struct pms_group *group)
{
	return group->leader->encoding.flags & PMS_EXCLUSIVE;
}

static bool fit_together(const struct rotation *rotation, size_t first, size_t count)
{
	struct pms_load load = rotation->pinned;

	for (size_t i = first; i < first + count; i++) {
		const struct pms_group *group = rotation->group[i % rotation->count];

		if (count > 1 && is_exclusive(group))
			return false;
		pms_load_add_group(&load, group);
	}
	return !pms_overfull_pmu(rotation->plan, &load);
}

static void rotate(const struct rotation *rotation)
{
	size_t running = 0;

	for (size_t first = 0; first < rotation->count; first++) {
		/* What ran in the last turn still fits without its first group. */
		running -= running > 0;
		while (running < rotation->count && fit_together(rotation, first, running + 1))
			running++;
		for (size_t i = first; i < first + running; i++)
			rotation->group[i % rotation->count]->share++;
	}
	for (size_t i = 0; i < rotation->count; i++)
		rotation->group[i]->share /= (double)rotation->count;
}

static bool opens(const struct pms_group *group)
{
	for (struct pms_part *part = group->leader; part; part = part->next_in_group)
		if (part->pmu == group->pmu && !pms_cannot_open(part))
			return true;
	return false;
}

static void add_pinned(struct rotation *rotation, struct pms_group *group)
{
	struct pms_load load = rotation->pinned;

	pms_load_add_group(&load, group);
	group->share = !pms_overfull_pmu(rotation->plan, &load);
	if (group->share)
		rotation->pinned = load;
}

static void share_pmu(struct rotation *rotation, const struct pms_pmu *pmu)
{
	const pmustat_plan *plan = rotation->plan;

	pms_load_clear(&rotation->pinned);
	rotation->count = 0;
	for (size_t i = 0; i < plan->group_count; i++) {
		struct pms_group *group = plan->group[i];

		if (group->pmu != pmu || !opens(group))
			continue;
		group->share = 0;
		if (group->pinned)
			add_pinned(rotation, group);
		else
			rotation->group[rotation->count++] = group;
	}
	rotate(rotation);
}

int pms_plan_share_time(pmustat_plan *plan, struct pms_least_share *least)
{
	const struct pms_pmus *pmus = plan->host->pmus;
	struct rotation rotation = { .plan = plan };

	rotation.group = calloc(plan->group_count, sizeof(*rotation.group));
	if (!rotation.group)
		return -ENOMEM;
	for (size_t i = 0; i < pmus->core_count; i++)
		share_pmu(&rotation, pmus->core[i]);
	free(rotation.group);
	*least = (struct pms_least_share){ .share = 1 };
	for (size_t i = 0; i < plan->group_count; i++) {
		const struct pms_group *group = plan->group[i];

		if (!group->share)
			least->starves |= !group->pinned;
		else if (group->share < least->share)
			least->share = group->share;
	}
	return 0;
}
