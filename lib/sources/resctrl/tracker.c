// SPDX-License-Identifier: MIT
/* The tracker's storage, and what it does in each tick. */
#include "sources/resctrl/tracker.h"

#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"

/* How long to wait for resctrl's lock: at the start, and for a read. */
#define START_WAIT_MS 10000
#define READ_WAIT_MS 250

/* The kernel looks at freed ids once a second, so a run just before this one may still hold all. */
#define DRAIN_POLLS 50
#define DRAIN_POLL_US 50000

/* Make room for @capacity monitors in every part. */
static int reserve(struct pms_tracker *tracker, uint32_t capacity)
{
	struct pms_monitors *monitors = &tracker->monitors;
	size_t links = monitors->tree.capacity, records = links;

	if (pms_grow(&monitors->tree.monitors, &links, capacity,
		     sizeof(*monitors->tree.monitors)) ||
	    pms_grow(&monitors->occupancy.records, &records, capacity,
		     sizeof(*monitors->occupancy.records)) ||
	    pms_ids_reserve(tracker, capacity) || pms_tally_reserve(tracker, capacity))
		return -ENOMEM;
	return 0;
}

static void reset_monitor(struct pms_tracker *tracker, uint32_t monitor)
{
	pms_ids_reset(tracker, monitor);
	pms_tally_reset(tracker, monitor);
	tracker->unsettled = true;
}

int pms_tracker_init(struct pms_tracker *tracker, struct pms_resctrl *fs)
{
	uint32_t ids =
		fs->id_count < PMUSTAT_OCCUPANCY_IDS_MAX ? fs->id_count : PMUSTAT_OCCUPANCY_IDS_MAX;

	ids += !ids;
	tracker->fs = fs;
	tracker->groups = (struct pms_resctrl_groups){ .fs = fs,
						       .vanished = pms_ids_vanished,
						       .context = tracker };
	tracker->monitors.occupancy = (struct pmustat_occupancy){
		.tree = &tracker->monitors.tree,
		.package_count = 1,
		.id_count = ids,
		.packages = &tracker->monitors.package,
		.ids = pms_arena_alloc(&fs->arena, ids, sizeof(*tracker->monitors.occupancy.ids)),
		.free_ids = pms_arena_alloc(&fs->arena, ids, sizeof(uint32_t)),
		.ops = &pms_ids_ops,
		.context = tracker,
		.policy = { .fill_ns = PMS_FILL_NS,
			    .patience_ns = PMS_TURN_NS,
			    .residue_max = fs->threshold_bytes ? fs->threshold_bytes - 1 : 0 },
	};
	if (!tracker->monitors.occupancy.ids || !tracker->monitors.occupancy.free_ids ||
	    reserve(tracker, 2) < 0)
		return -ENOMEM;
	pmustat_monitor_init(&tracker->monitors.tree, tracker->monitors.tree.monitors, 2);
	pmustat_occupancy_init(&tracker->monitors.occupancy);
	return 0;
}

void pms_tracker_close(struct pms_tracker *tracker)
{
	pms_groups_close(&tracker->groups);
	pms_changes_close(&tracker->changes);
	if (tracker->target)
		tracker->target->close(tracker->target);
	free(tracker->monitors.tree.monitors);
	free(tracker->monitors.occupancy.records);
	free(tracker->tallies.tally);
	free(tracker->tallies.caveats);
	free(tracker->tallies.readings);
	free(tracker->ids.demand);
	free(tracker->ids.order);
	free(tracker->members.member);
	free(tracker->locator.known.member);
	free(tracker->placement.strays.member);
	free(tracker->placement.last_strays.member);
}

int pms_tracker_add(struct pms_tracker *tracker, uint32_t parent, uint32_t *monitor)
{
	struct pmustat_monitor_tree *tree = &tracker->monitors.tree;

	if (tree->count == tree->capacity) {
		if (reserve(tracker, 2 * tree->capacity) < 0)
			return -ENOMEM;
		pmustat_monitor_grow(tree, tree->monitors, 2 * tree->capacity);
	}
	*monitor = pmustat_occupancy_add(&tracker->monitors.occupancy, parent);
	pmustat_occupancy_start(&tracker->monitors.occupancy, *monitor, false);
	reset_monitor(tracker, *monitor);
	return 0;
}

void pms_tracker_remove(struct pms_tracker *tracker, uint32_t monitor)
{
	pms_residue_remove_monitor(tracker, monitor);
	pmustat_occupancy_remove(&tracker->monitors.occupancy, monitor);
	reset_monitor(tracker, monitor);
}

void pms_tracker_fail(struct pms_tracker *tracker, int code)
{
	tracker->tick.failure = code;
}

bool pms_tracker_lock(struct pms_tracker *tracker)
{
	if (tracker->tick.lock == PMS_UNLOCKED) {
		tracker->tick.lock = PMS_EXCLUSIVE_REFUSED;
		if (!pms_resctrl_lock(tracker->fs, LOCK_EX, tracker->tick.wait_ms))
			return false;
		tracker->tick.failure = pms_groups_refresh(&tracker->groups);
		if (tracker->tick.failure)
			return false;
		pms_groups_remove_orphans(&tracker->groups);
		tracker->tick.failure = pms_ids_refresh(tracker);
		if (tracker->tick.failure)
			return false;
		tracker->tick.lock = PMS_EXCLUSIVE_HELD;
		tracker->tick.now_ns = pms_now_ns();
	}
	return tracker->tick.lock == PMS_EXCLUSIVE_HELD;
}

static void begin(struct pms_tracker *tracker, unsigned int wait_ms)
{
	tracker->tick.count++;
	tracker->tick.wait_ms = wait_ms;
	tracker->tick.lock = PMS_UNLOCKED;
	tracker->tick.failure = 0;
	tracker->tick.now_ns = pms_now_ns();
}

static int end(struct pms_tracker *tracker, int ret)
{
	pms_resctrl_lock(tracker->fs, LOCK_UN, 0);
	return ret < 0 ? ret : tracker->tick.failure;
}

static int follow(struct pms_tracker *tracker, bool note_moves)
{
	bool only_forks = pms_changes_only_forks(&tracker->changes) && !tracker->unsettled;
	bool unchanged = only_forks && tracker->changes.last_pid == tracker->changes.old_pid;
	int ret = tracker->target->gather(tracker->target, tracker);
	uint64_t before = tracker->members_hash;

	tracker->members_hash = pms_members_hash(&tracker->members);
	if (ret < 0 || !unchanged || tracker->members_hash != before)
		tracker->unsettled = true;
	if (ret < 0 || !tracker->unsettled || !pms_tracker_lock(tracker))
		return ret;
	pms_changes_watch(&tracker->changes, &tracker->groups);
	ret = pms_placement_settle(tracker, note_moves, only_forks);
	tracker->unsettled = ret < 0;
	return ret;
}

static int rotate(struct pms_tracker *tracker, bool for_report)
{
	struct pmustat_occupancy_policy *policy = &tracker->monitors.occupancy.policy;
	int ret = 0;

	/*
	 * A turn ends only at a report, and only when it has spanned the whole time since the one
	 * before: so each turn gives at least one report with nothing missing.
	 */
	tracker->tick.now_ns = pms_now_ns();
	policy->slice_ns = for_report ? tracker->tick.now_ns - tracker->tick.read_ns : UINT64_MAX;
	if (policy->slice_ns < PMS_TURN_NS)
		policy->slice_ns = PMS_TURN_NS;
	if (pmustat_occupancy_rotate(&tracker->monitors.occupancy, 0)) {
		tracker->unsettled = true;
		ret = follow(tracker, false);
	}
	pms_ids_trim(tracker);
	return ret;
}

/* A monitor group that came and went since the last tick took its traffic with it. */
static int follow_machine(struct pms_tracker *tracker)
{
	int ret =
		tracker->tick.lock == PMS_EXCLUSIVE_HELD ? 0 : pms_groups_refresh(&tracker->groups);

	if (ret < 0 || !tracker->changes.open || !pms_resctrl_counts_traffic(tracker->fs))
		return ret;
	pms_changes_watch(&tracker->changes, &tracker->groups);
	tracker->groups.lost_any |= pms_changes_take_removals(&tracker->changes);
	return 0;
}

int pms_tracker_tick(struct pms_tracker *tracker, enum pms_tick_cause cause)
{
	bool for_read = cause != PMS_FOR_TIMER;
	int ret = 0;

	begin(tracker, for_read ? READ_WAIT_MS : 0);
	if (tracker->target)
		ret = follow(tracker, true);
	if (!for_read && tracker->unsettled)
		return end(tracker, ret);

	/* Each file is read in one piece, so the numbers are good even if this is refused. */
	if (tracker->tick.lock == PMS_UNLOCKED &&
	    !pms_resctrl_lock(tracker->fs, LOCK_SH, tracker->tick.wait_ms))
		tracker->tick.lock = PMS_EXCLUSIVE_REFUSED;
	if (!ret && tracker->machine)
		ret = follow_machine(tracker);
	tracker->tick.now_ns = pms_now_ns();
	if (!ret)
		pms_tally_sample(tracker);

	/* Until its threads have moved, a stolen id is still in use, however low its level. */
	if (!ret && tracker->target && !tracker->unsettled)
		ret = rotate(tracker, cause == PMS_FOR_REPORT);
	if (cause == PMS_FOR_REPORT)
		tracker->tick.read_ns = tracker->tick.now_ns;
	return end(tracker, ret);
}

static int start_machine(struct pms_tracker *tracker)
{
	const char *reason;
	int ret;

	if (tracker->fs->live && pms_resctrl_counts_traffic(tracker->fs))
		pms_changes_open(&tracker->changes, &tracker->groups);
	begin(tracker, READ_WAIT_MS);
	ret = pms_groups_refresh(&tracker->groups);
	if (!ret && pms_groups_any_orphan(&tracker->groups) &&
	    pms_resctrl_writable(tracker->fs, &reason) == PMUSTAT_EXACT)
		pms_tracker_lock(tracker);
	return end(tracker, ret);
}

int pms_tracker_start(struct pms_tracker *tracker)
{
	int polls = DRAIN_POLLS;
	int ret;

	tracker->tick.now_ns = tracker->tick.read_ns = pms_now_ns();
	pms_tally_start(tracker);
	if (!tracker->target)
		return start_machine(tracker);
	begin(tracker, START_WAIT_MS);
	ret = end(tracker, follow(tracker, false));
	if (!ret && tracker->unsettled)
		return -EAGAIN;
	while (!ret && !tracker->groups.own_count && tracker->ids.refusal == -EBUSY && polls--) {
		usleep(DRAIN_POLL_US);
		begin(tracker, READ_WAIT_MS);
		ret = end(tracker, rotate(tracker, false));
	}
	/* Children that a command starts before it has an id are never found. */
	tracker->late = tracker->target->from_start && !tracker->groups.own_count;
	return ret;
}
