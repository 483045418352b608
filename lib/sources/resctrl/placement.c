// SPDX-License-Identifier: MIT
/* Moving the threads that are in the wrong group. */
#include "base/clock.h"
#include "sources/resctrl/tracker.h"

/* A thread made during a pass inherits its parent's old group, so passes repeat, up to a point. */
#define PASSES 6

/*
 * The only way out of a monitor group is a write to a control group, which sets the thread's
 * allocation. That changes nothing if the thread is still in our group, and not every tool takes
 * the lock, so look once more at the last moment.
 */
static int evict(struct pms_tracker *tracker, const struct pms_member *member)
{
	struct pms_resctrl_group *now = NULL;
	bool reassigned;
	int ret;

	if (pms_groups_locate(&tracker->groups, member->tid, &now) != -ESRCH &&
	    now != member->group)
		return -EINVAL;
	reassigned = pms_changes_reassigned(&tracker->changes);
	ret = pms_groups_assign(&tracker->groups, member->group->control, member->tid);
	pms_changes_set_reassigned(&tracker->changes, reassigned);
	return ret;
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
		above = pms_tracker_parent(tracker, pms_tracker_holder(tracker, id));
		while ((id = pms_tracker_view(tracker, above).sched_id) == PMUSTAT_OCCUPANCY_NO_ID)
			above = pms_tracker_parent(tracker, above);
		pms_tally_lacks_thread(tracker, member->monitor, above, PMS_CAVEAT_UNPLACED);
		pms_changes_assume(&tracker->changes);
	}
	return control;
}

/* Returns whether another pass is called for. */
static bool move(struct pms_tracker *tracker, struct pms_member *member,
		 struct pms_resctrl_group *to, bool note_moves)
{
	uint32_t from = pms_tracker_charged(tracker, member->group);
	int ret = to->own ? pms_groups_assign(&tracker->groups, to, member->tid)
			  : evict(tracker, member);
	struct pms_caveats *noted = &tracker->tallies.caveats[member->monitor];
	bool arrived = noted->thread_came;

	noted->came_from_seen = true;
	if (ret == -ESRCH) {
		if (arrived)
			pms_tally_note_path(tracker, member->monitor, from, PMS_CAVEAT_MOVED);
		member->tid = -1;
		return false;
	}
	pms_changes_assume(&tracker->changes);
	if (ret == -EPERM || ret == -EACCES) {
		pms_tally_lacks_thread(tracker, member->monitor, PMS_ROOT, PMS_CAVEAT_FORBIDDEN);
		pms_tally_lacks_thread(tracker, from, PMS_ROOT, PMS_CAVEAT_FORBIDDEN);
		return false;
	}
	/* Any other failure is a change by somebody else since it was located: look again. */
	if (ret < 0)
		pms_tally_lacks_thread(tracker, member->monitor, PMS_ROOT, PMS_CAVEAT_MOVED);
	if (note_moves || arrived)
		pms_tally_note_move(tracker, from, member->monitor);
	return true;
}

static bool tid_was_reused(struct pms_tracker *tracker, struct pms_member *member)
{
	if (!member->remembered || member->group->own ||
	    tracker->target->is_same_thread(tracker->target, tracker, member->tid))
		return false;
	member->tid = -1;
	return true;
}

static void compare_with_known(struct pms_tracker *tracker, const struct pms_member *member)
{
	const struct pms_member *known = pms_members_find(&tracker->locator.known, member->tid);

	if (!known || member->tid <= 0)
		return;
	tracker->tallies.caveats[member->monitor].came_from_seen |=
		known->monitor != member->monitor;
	tracker->placement.found_move |= known->group != member->group;
}

/* A member that another program has just moved may have exited since, and so may a new thread. */
static void note_reassigned(struct pms_tracker *tracker, bool forked)
{
	const struct pms_members *known = &tracker->locator.known;

	if (forked && !tracker->placement.found_move)
		pms_tally_note_all(tracker, PMS_CAVEAT_REASSIGNED);
	for (size_t i = 0; i < known->count; i++)
		if (!pms_members_find(&tracker->members, known->member[i].tid) &&
		    pmustat_monitor_exists(&tracker->monitors.tree, known->member[i].monitor))
			pms_tally_note_path(tracker, known->member[i].monitor, PMS_ROOT,
					    PMS_CAVEAT_REASSIGNED);
}

static bool place(struct pms_tracker *tracker, struct pms_member *member, bool note_moves)
{
	struct pms_resctrl_group *to;

	/* Written to resctrl, 0 would mean this process. */
	if (!member->tid) {
		pms_tally_lacks_thread(tracker, member->monitor, PMS_ROOT, PMS_CAVEAT_HIDDEN);
		return false;
	}
	if (tid_was_reused(tracker, member))
		return false;
	if (!member->group->own && !pms_resctrl_is_control(member->group)) {
		pms_tally_lacks_thread(tracker, member->monitor, PMS_ROOT, PMS_CAVEAT_FOREIGN);
		return false;
	}
	if (tracker->placement.keep_root_threads &&
	    member->group->control == tracker->groups.root) {
		pms_tally_lacks_thread(tracker, member->monitor, PMS_ROOT, PMS_CAVEAT_CPU_CLASS);
		to = tracker->groups.root;
	} else {
		to = destination(tracker, member);
	}
	return to != member->group && move(tracker, member, to, note_moves);
}

static int adopt_strays(struct pms_tracker *tracker)
{
	for (size_t i = 0; i < tracker->placement.strays.count; i++) {
		const struct pms_member *stray = &tracker->placement.strays.member[i];
		uint32_t monitor = pms_tracker_charged(tracker, stray->group);

		if (monitor != PMS_ROOT &&
		    pms_members_add(&tracker->members, stray->tid, monitor) < 0)
			return -ENOMEM;
	}
	return 0;
}

/*
 * A thread in our group that is no member may have left the target, or be newer than the list of
 * members. It is moved out only if the next list does not have it either.
 */
static bool evict_strays(struct pms_tracker *tracker, bool note_moves)
{
	struct pms_members last_strays = tracker->placement.last_strays;
	bool again = false;

	for (size_t i = 0; i < tracker->placement.strays.count; i++) {
		struct pms_member *stray = &tracker->placement.strays.member[i];

		if (pms_members_find(&last_strays, stray->tid))
			again |= move(tracker, stray, stray->group->control, note_moves);
	}
	tracker->placement.last_strays = tracker->placement.strays;
	tracker->placement.strays = last_strays;
	pms_members_sort(&tracker->placement.last_strays);
	return again;
}

/* Returns 1 if another pass is called for. */
static int run_pass(struct pms_tracker *tracker, bool note_moves, bool only_forks, bool first)
{
	bool again = false;
	int ret = pms_locate_threads(tracker, only_forks && first, &tracker->placement.strays);

	if (ret < 0)
		return ret;
	for (size_t i = 0; first && i < tracker->members.count; i++)
		compare_with_known(tracker, &tracker->members.member[i]);
	pms_ids_grant(tracker);
	for (size_t i = 0; i < tracker->members.count; i++)
		again |= place(tracker, &tracker->members.member[i], note_moves);
	if (tracker->target->adopts)
		ret = adopt_strays(tracker);
	else
		again |= evict_strays(tracker, note_moves);
	tracker->placement.placed_boot_ns = pms_clock_ns(CLOCK_BOOTTIME);
	return ret < 0 ? ret : again;
}

/*
 * A thread of the root group takes the class of the CPU that it runs on. On x86 it still does in a
 * monitor group; under MPAM it does not. It may change its CPUs at any time, so all such threads
 * are left out if any CPU has a class.
 */
int pms_placement_settle(struct pms_tracker *tracker, bool note_moves, bool only_forks)
{
	struct pms_changes *changes = &tracker->changes;
	const bool reassigned = changes->reassigned;
	const bool forked = changes->last_pid != tracker->placement.last_pid;
	int classes = tracker->fs->mpam ? pms_groups_any_cpus(&tracker->groups) : 0;

	if (classes < 0)
		return classes;
	tracker->placement.keep_root_threads = classes;
	tracker->placement.found_move = changes->reassigned = false;
	tracker->placement.last_pid = changes->last_pid;
	pms_tally_end_standing(tracker);
	tracker->placement.last_strays.count = 0;
	for (int pass = 1;; pass++) {
		int ret = run_pass(tracker, note_moves, only_forks, pass == 1);

		if (ret < 0)
			return ret;
		if (pass == PASSES || (!ret && (pass > 1 || !tracker->placement.last_strays.count)))
			break;
		pms_changes_assume(&tracker->changes);
		ret = tracker->target->gather(tracker->target, tracker);
		if (ret < 0)
			return ret;
	}
	pms_members_sort(&tracker->members);
	if (reassigned)
		note_reassigned(tracker, forked);
	return pms_locate_remember(tracker);
}
