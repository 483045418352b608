// SPDX-License-Identifier: MIT
/* Finding the group of each member, and the strays: other threads that are in our groups. */
#include "sources/resctrl/tracker.h"

/* Looking one thread up in /proc costs about as much as the kernel's walk past this many. */
#define WALKED_PER_LOOKUP 1000
#define FEW_LOOKUPS 64

struct search {
	struct pms_tracker *tracker;
	struct pms_members *strays;
	struct pms_resctrl_group *group;
	size_t lookups_left;
};

static int note_thread(void *context, int tid)
{
	const struct search *search = context;
	struct pms_members *strays = search->strays;
	struct pms_member *member = pms_members_find(&search->tracker->members, tid);

	if (member) {
		member->group = search->group;
	} else if (search->group->own) {
		if (pms_members_add(strays, tid, PMS_ROOT) < 0)
			return -ENOMEM;
		strays->member[strays->count - 1].group = search->group;
	}
	return 0;
}

/*
 * The lists are read after the members were, so a member that inherited a foreign group is seen to
 * be in it. Monitor groups follow their control group, whose list has their threads too.
 */
static int read_lists(struct search *search)
{
	struct pms_resctrl_groups *groups = &search->tracker->groups;
	int ret = 0;

	for (size_t i = 0; !ret && i < groups->count; i++) {
		search->group = groups->group[i];
		if (search->group != groups->root)
			ret = pms_groups_threads(groups, search->group, note_thread, search);
	}
	return ret;
}

static int look_up(struct search *search, int tid)
{
	int ret;

	if (!search->lookups_left--)
		return -E2BIG;
	ret = pms_groups_locate(&search->tracker->groups, tid, &search->group);
	if (ret < 0)
		return ret == -ESRCH ? 0 : ret;
	return note_thread(search, tid);
}

static bool is_new(const struct pms_changes *changes, int tid)
{
	return tid > changes->old_pid && tid <= changes->last_pid;
}

/* Nobody has moved a thread, so look up only those that are new, have come or have gone. */
static int locate_changed(struct search *search)
{
	struct pms_tracker *tracker = search->tracker;
	const struct pms_changes *changes = &tracker->changes;
	int ret =
		(size_t)(changes->last_pid - changes->old_pid) > search->lookups_left ? -E2BIG : 0;

	for (int tid = changes->old_pid + 1; !ret && tid <= changes->last_pid; tid++)
		ret = look_up(search, tid);
	for (size_t i = 0; !ret && i < tracker->members.count; i++) {
		struct pms_member *member = &tracker->members.member[i];
		const struct pms_member *known =
			pms_members_find(&tracker->locator.known, member->tid);

		if (member->tid && !is_new(changes, member->tid)) {
			if (known)
				member->group = known->group;
			else
				ret = look_up(search, member->tid);
		}
	}
	for (size_t i = 0; !ret && i < tracker->locator.known.count; i++) {
		int tid = tracker->locator.known.member[i].tid;

		if (tid && !is_new(changes, tid) && !pms_members_find(&tracker->members, tid))
			ret = look_up(search, tid);
	}
	return ret;
}

static void reset(struct search *search)
{
	struct pms_tracker *tracker = search->tracker;

	for (size_t i = 0; i < tracker->members.count; i++)
		tracker->members.member[i].group = tracker->groups.root;
	search->strays->count = 0;
}

int pms_locate_threads(struct pms_tracker *tracker, bool only_forks, struct pms_members *strays)
{
	struct search search = {
		.tracker = tracker,
		.strays = strays,
		.lookups_left = FEW_LOOKUPS +
				tracker->members.count * tracker->groups.count / WALKED_PER_LOOKUP,
	};
	bool incremental = only_forks && tracker->locator.known_at == tracker->groups.forgotten;

	pms_members_sort(&tracker->members);
	reset(&search);
	if (incremental && !locate_changed(&search))
		return 0;
	reset(&search);
	return read_lists(&search);
}

int pms_locate_remember(struct pms_tracker *tracker)
{
	struct pms_members *known = &tracker->locator.known;

	known->count = 0;
	tracker->locator.known_at = tracker->groups.forgotten;
	if (!tracker->changes.open || !tracker->members.count)
		return 0;
	if (pms_grow(&known->member, &known->capacity, tracker->members.count,
		     sizeof(*known->member)) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < tracker->members.count; i++)
		if (tracker->members.member[i].tid >= 0)
			known->member[known->count++] = tracker->members.member[i];
	return 0;
}
