// SPDX-License-Identifier: MIT
/* Moving the threads that are in the wrong group. */
#include <time.h>

#include "sources/resctrl/tracker.h"

/* A thread made during a pass inherits its parent's old group, so passes repeat, up to a point. */
#define PASSES 6

/* The monitor that a thread in @group counts for. */
static uint32_t payer_of(struct pms_tracker *tracker, const struct pms_resctrl_group *group)
{
	return group->id ? pmustat_occupancy_holder(&tracker->occupancy, 0, group->id) : PMS_ROOT;
}

/* For as long as it lasts, @monitor and its ancestors miss a thread, but for those above @payer. */
static void lacks_thread(struct pms_tracker *tracker, uint32_t monitor, uint32_t payer,
			 unsigned int doubt)
{
	for (; monitor != payer && monitor != PMS_ROOT;
	     monitor = pms_tracker_parent(tracker, monitor))
		tracker->facts[monitor].standing |= doubt;
}

/*
 * The only way out of a monitor group is a write to a control group, which sets the thread's
 * allocation. That changes nothing if the thread is still in our group, and not every tool takes
 * the lock, so look once more at the last moment.
 */
static int evict(struct pms_tracker *tracker, const struct pms_member *member)
{
	struct pms_resctrl_group *now = NULL;

	if (pms_groups_locate(&tracker->groups, member->tid, &now) != -ESRCH &&
	    now != member->group)
		return -EINVAL;
	return pms_groups_assign(&tracker->groups, member->group->control, member->tid);
}

/* The group of the nearest id that has one in the member's control group; else that group. */
static struct pms_resctrl_group *destination(struct pms_tracker *tracker,
					     const struct pms_member *member)
{
	struct pms_resctrl_group *control = member->group->control;
	uint32_t id = pms_tracker_view(tracker, member->monitor).sched_id;

	while (id) {
		struct pms_resctrl_group *group = pms_ids_group(tracker, id, control);
		uint32_t above;

		if (group)
			return group;
		above = pms_tracker_parent(tracker,
					   pmustat_occupancy_holder(&tracker->occupancy, 0, id));
		while ((id = pms_tracker_view(tracker, above).sched_id) == PMUSTAT_OCCUPANCY_NO_ID)
			above = pms_tracker_parent(tracker, above);
		lacks_thread(tracker, member->monitor, above, PMS_DOUBT_UNPLACED);
		tracker->quiet.stale = true;
	}
	return control;
}

/* Returns whether another pass is called for. */
static bool move(struct pms_tracker *tracker, struct pms_member *member,
		 struct pms_resctrl_group *to, bool blame)
{
	uint32_t from = payer_of(tracker, member->group);
	int ret = to->own ? pms_groups_assign(&tracker->groups, to, member->tid)
			  : evict(tracker, member);
	bool arrived = tracker->facts[member->monitor].disturbed;

	if (ret == -ESRCH) {
		if (arrived)
			pms_tally_doubt(tracker, member->monitor, from, PMS_DOUBT_MOVED);
		member->tid = -1;
		return false;
	}
	tracker->quiet.stale = true;
	if (ret == -EPERM || ret == -EACCES) {
		lacks_thread(tracker, member->monitor, PMS_ROOT, PMS_DOUBT_FORBIDDEN);
		lacks_thread(tracker, from, PMS_ROOT, PMS_DOUBT_FORBIDDEN);
		return false;
	}
	/* Any other failure is a change by somebody else since the survey: look again. */
	if (ret < 0)
		lacks_thread(tracker, member->monitor, PMS_ROOT, PMS_DOUBT_MOVED);
	if (blame || arrived) {
		pms_tally_doubt(tracker, member->monitor, from, PMS_DOUBT_MOVED);
		pms_tally_doubt(tracker, from, member->monitor, PMS_DOUBT_MOVED);
	}
	return true;
}

static bool is_impostor(struct pms_tracker *tracker, struct pms_member *member)
{
	if (!member->carried || member->group->own ||
	    tracker->target->vouch(tracker->target, tracker, member->tid))
		return false;
	member->tid = -1;
	return true;
}

static bool place(struct pms_tracker *tracker, struct pms_member *member, bool blame)
{
	struct pms_resctrl_group *to;

	/* Written to resctrl, 0 would mean this process. */
	if (!member->tid) {
		lacks_thread(tracker, member->monitor, PMS_ROOT, PMS_DOUBT_HIDDEN);
		return false;
	}
	if (is_impostor(tracker, member))
		return false;
	if (!member->group->own && !pms_resctrl_is_control(member->group)) {
		lacks_thread(tracker, member->monitor, PMS_ROOT, PMS_DOUBT_FOREIGN);
		return false;
	}
	to = destination(tracker, member);
	return to != member->group && move(tracker, member, to, blame);
}

static int adopt_strays(struct pms_tracker *tracker)
{
	for (size_t i = 0; i < tracker->strays.count; i++) {
		const struct pms_member *stray = &tracker->strays.member[i];
		uint32_t monitor = payer_of(tracker, stray->group);

		if (monitor != PMS_ROOT &&
		    pms_members_add(&tracker->members, stray->tid, monitor) < 0)
			return -ENOMEM;
	}
	return 0;
}

/*
 * A thread in our group that is no member may have left the target, or be newer than the list of
 * members. It is a suspect first, and goes if the next list does not have it either.
 */
static bool evict_strays(struct pms_tracker *tracker, bool blame)
{
	struct pms_members suspects = tracker->suspects;
	bool again = false;

	for (size_t i = 0; i < tracker->strays.count; i++) {
		struct pms_member *stray = &tracker->strays.member[i];

		if (pms_members_find(&suspects, stray->tid))
			again |= move(tracker, stray, stray->group->control, blame);
	}
	tracker->suspects = tracker->strays;
	tracker->strays = suspects;
	pms_members_sort(&tracker->suspects);
	return again;
}

/* Returns 1 if another pass is called for. */
static int run_pass(struct pms_tracker *tracker, bool blame)
{
	struct timespec boot;
	bool again = false;
	int ret = pms_survey(tracker);

	if (ret < 0)
		return ret;
	pms_ids_grant(tracker);
	for (size_t i = 0; i < tracker->members.count; i++)
		again |= place(tracker, &tracker->members.member[i], blame);
	if (tracker->target->adopts)
		ret = adopt_strays(tracker);
	else
		again |= evict_strays(tracker, blame);
	clock_gettime(CLOCK_BOOTTIME, &boot);
	tracker->placed_boot_ns = (uint64_t)boot.tv_sec * 1000000000 + boot.tv_nsec;
	return ret < 0 ? ret : again;
}

int pms_placement_settle(struct pms_tracker *tracker, bool blame)
{
	for (uint32_t monitor = 0; monitor < tracker->tree.used; monitor++) {
		struct pms_monitor_facts *facts = &tracker->facts[monitor];

		pms_tally_note(tracker, facts, facts->standing);
		facts->standing = 0;
	}
	tracker->suspects.count = 0;
	for (int pass = 1;; pass++) {
		int ret = run_pass(tracker, blame);

		if (ret < 0)
			return ret;
		if (pass == PASSES || (!ret && (pass > 1 || !tracker->suspects.count)))
			return pms_survey_remember(tracker);
		tracker->quiet.stale = true;
		ret = tracker->target->gather(tracker->target, tracker);
		if (ret < 0)
			return ret;
	}
}
