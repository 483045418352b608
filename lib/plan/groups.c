// SPDX-License-Identifier: MIT
/* Forming the kernel's groups from events that have their passes. */
#include <stdlib.h>
#include <string.h>

#include "plan/fit.h"
#include "plan/steps.h"

/* The kernel's checks on a group take time that grows with the square of its size. */
#define SOFTWARE_GROUP_LIMIT 64

/* The groups of one pass or of one bundle, which take further members. */
struct open_groups {
	struct open_groups *next;
	struct pms_group *group;
};

static struct pms_group *new_group(pmustat_plan *plan, const struct pms_part *part)
{
	const struct pms_event *event = part->event;
	struct pms_group *group = pms_arena_alloc(&plan->arena, 1, sizeof(*group));

	if (!group ||
	    pms_grow(&plan->group, &plan->group_capacity, plan->group_count + 1, sizeof(group)) < 0)
		return NULL;
	*group = (struct pms_group){ .index = plan->group_count,
				     .share = 1,
				     .pmu = pms_part_is_software(part) ? NULL : part->pmu,
				     .strict = event->bundle && !event->loose_bundle,
				     .pass = event->info.pass };
	plan->group[plan->group_count++] = group;
	return group;
}

static void join(struct pms_group *group, struct pms_part *part)
{
	struct pms_part **at = &group->leader;
	unsigned int rank = group->leader ? pms_group_rank(part) : 0;
	unsigned int shared = PMS_PINNED | PMS_EXCLUSIVE;

	while (*at && pms_group_rank(*at) <= rank)
		at = &(*at)->next_in_group;
	if (group->leader) {
		/* The kernel takes these from the leader, whichever member that turns out to be. */
		part->encoding.flags |= group->leader->encoding.flags & shared;
		group->leader->encoding.flags |= part->encoding.flags & shared;
	}
	part->next_in_group = *at;
	*at = part;
	part->group = group;
	group->pinned = part->encoding.flags & PMS_PINNED;
	group->size++;
}

static struct pms_group *open_group(pmustat_plan *plan, struct open_groups **list,
				    const struct pms_part *part)
{
	const struct pms_pmu *pmu = pms_part_is_software(part) ? NULL : part->pmu;
	struct open_groups *entry;

	for (entry = *list; entry; entry = entry->next)
		if (entry->group->pmu == pmu)
			break;
	if (entry && (entry->group->strict || entry->group->size < SOFTWARE_GROUP_LIMIT))
		return entry->group;
	entry = pms_arena_alloc(&plan->arena, 1, sizeof(*entry));
	if (!entry)
		return NULL;
	*entry = (struct open_groups){ .next = *list, .group = new_group(plan, part) };
	*list = entry;
	return entry->group;
}

/* A software member of a {} counts when the hardware does, if there is only one such group. */
static struct pms_group *only_core_group(const struct open_groups *list)
{
	const struct pms_pmu *pmu = list && !list->next ? list->group->pmu : NULL;

	return pmu && pmu->core && pmu->host->pmus->core_count <= 1 ? list->group : NULL;
}

/* x86's msr events only read a register, so any number of them fit together. */
static bool needs_no_counter(const struct pms_part *part)
{
	return pms_part_is_software(part) || (part->pmu && !strcmp(part->pmu->name, "msr"));
}

static struct pms_group *group_for(pmustat_plan *plan, struct pms_part *part,
				   enum pms_layout layout, struct open_groups **of_pass,
				   struct open_groups **of_bundle)
{
	const struct pms_event *event = part->event;
	bool strict = event->bundle && !event->loose_bundle, software = pms_part_is_software(part);
	bool special = pms_event_has_flag(event, PMS_PINNED | PMS_EXCLUSIVE);
	bool always_fits = needs_no_counter(part);

	if (strict && software && only_core_group(*of_bundle))
		return (*of_bundle)->group;
	if ((strict || (special && event->bundle)) && (software || part->pmu))
		return open_group(plan, of_bundle, part);
	/* Uncore PMUs cannot be tried without disturbing them, so the kernel shares them out. */
	if (special || (!always_fits && !pms_is_core_event(event)) || part->trial == PMS_REFUSED)
		return new_group(plan, part);
	if (always_fits || layout == PMS_LARGE_GROUPS)
		return open_group(plan, of_pass, part);
	return event->bundle ? open_group(plan, of_bundle, part) : new_group(plan, part);
}

static int compare_by_pass(const void *left, const void *right)
{
	const struct pms_group *a = *(struct pms_group *const *)left;
	const struct pms_group *b = *(struct pms_group *const *)right;
	int order = (int)a->pass - (int)b->pass;

	if (!order)
		order = (int)pms_group_rank(a->leader) - (int)pms_group_rank(b->leader);
	return order ? order : (int)a->index - (int)b->index;
}

/* The largest come first, and of those the latest. */
static int compare_by_size(const void *left, const void *right)
{
	const struct pms_group *a = *(struct pms_group *const *)left;
	const struct pms_group *b = *(struct pms_group *const *)right;

	return (int)b->size - (int)a->size ?: (int)b->leader->event->metric - (int)a->leader->event->metric ?: (int)a->index - (int)b->index;
}

static void sort(pmustat_plan *plan, int (*compare)(const void *, const void *))
{
	qsort(plan->group, plan->group_count, sizeof(*plan->group), compare);
	for (size_t i = 0; i < plan->group_count; i++)
		plan->group[i]->index = i;
}

static bool joins_last(const struct pms_event *event)
{
	return event->bundle && event->parts && pms_part_is_software(event->parts);
}

int pms_plan_make_groups(pmustat_plan *plan, unsigned int passes, enum pms_layout layout)
{
	struct open_groups **of_pass = pms_arena_alloc(&plan->arena, passes + 1, sizeof(*of_pass));
	struct open_groups **of_bundle =
		pms_arena_alloc(&plan->arena, plan->events.bundles + 1, sizeof(*of_bundle));

	if (!of_pass || !of_bundle)
		return -ENOMEM;
	plan->group_count = 0;
	for (int last = 0; last < 2; last++) {
		for (size_t i = 0; i < plan->events.count; i++) {
			struct pms_event *event = plan->events.event[i];

			if (joins_last(event) != last)
				continue;
			for (struct pms_part *part = event->parts; part; part = part->next) {
				struct pms_group *group =
					group_for(plan, part, layout, &of_pass[event->info.pass],
						  &of_bundle[event->bundle]);

				if (!group)
					return -ENOMEM;
				join(group, part);
			}
		}
	}
	if (layout == PMS_BY_PASS && plan->group_count && plan->pmu[0].pmu)
		sort(plan, compare_by_pass);
	else if (layout == PMS_BY_SIZE && plan->group_count)
		sort(plan, compare_by_size);
	return 0;
}
