// SPDX-License-Identifier: MIT
/* The tracker's storage, and what it does in each tick. */
#include "sources/resctrl/tracker.h"

#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"

/* How long to wait for resctrl's lock: at the start, and for a read. */
#define START_WAIT_MS 10000
#define READ_WAIT_MS 250

/* The kernel looks at freed ids once a second, so a run just before this one may still hold all. */
#define DRAIN_POLLS 50
#define DRAIN_POLL_US 50000

static int resize(void *array, size_t count, size_t size)
{
	void *bigger = reallocarray(*(void **)array, count, size);

	if (!bigger)
		return -ENOMEM;
	*(void **)array = bigger;
	return 0;
}

static int make_room(struct pms_tracker *tracker, uint32_t capacity)
{
	size_t channels = pms_resctrl_channels(tracker->fs);

	if (resize(&tracker->tree.monitors, capacity, sizeof(*tracker->tree.monitors)) ||
	    resize(&tracker->occupancy.records, capacity, sizeof(*tracker->occupancy.records)) ||
	    resize(&tracker->facts, capacity, sizeof(*tracker->facts)) ||
	    resize(&tracker->tally, capacity, channels * sizeof(*tracker->tally)) ||
	    resize(&tracker->readings, capacity, sizeof(*tracker->readings)) ||
	    resize(&tracker->order, capacity, sizeof(*tracker->order)))
		return -ENOMEM;
	memset(&tracker->occupancy.records[tracker->tree.capacity], 0,
	       (capacity - tracker->tree.capacity) * sizeof(*tracker->occupancy.records));
	return 0;
}

static void clear_monitor(struct pms_tracker *tracker, uint32_t monitor)
{
	tracker->facts[monitor] = (struct pms_monitor_facts){ 0 };
	memset(pms_tracker_tally(tracker, monitor), 0,
	       pms_resctrl_channels(tracker->fs) * sizeof(*tracker->tally));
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
	tracker->samples = pms_arena_alloc(&fs->arena, ids, sizeof(*tracker->samples));
	tracker->groups_of_id = pms_arena_alloc(&fs->arena, ids, sizeof(*tracker->groups_of_id));
	tracker->occupancy = (struct pmustat_occupancy){
		.tree = &tracker->tree,
		.package_count = 1,
		.id_count = ids,
		.packages = &tracker->package,
		.ids = pms_arena_alloc(&fs->arena, ids, sizeof(*tracker->occupancy.ids)),
		.free_ids = pms_arena_alloc(&fs->arena, ids, sizeof(uint32_t)),
		.ops = &pms_ids_ops,
		.context = tracker,
		.policy = { .fill_ns = PMS_FILL_NS,
			    .patience_ns = PMS_TURN_NS,
			    .residue_max = fs->threshold_bytes ? fs->threshold_bytes - 1 : 0 },
	};
	if (!tracker->samples || !tracker->groups_of_id || !tracker->occupancy.ids ||
	    !tracker->occupancy.free_ids || make_room(tracker, 2) < 0)
		return -ENOMEM;
	pmustat_monitor_init(&tracker->tree, tracker->tree.monitors, 2);
	pmustat_occupancy_init(&tracker->occupancy);
	clear_monitor(tracker, PMS_ROOT);
	return 0;
}

void pms_tracker_close(struct pms_tracker *tracker)
{
	pms_groups_close(&tracker->groups);
	pms_quiet_close(&tracker->quiet);
	if (tracker->target)
		tracker->target->close(tracker->target);
	free(tracker->tree.monitors);
	free(tracker->occupancy.records);
	free(tracker->facts);
	free(tracker->tally);
	free(tracker->readings);
	free(tracker->order);
	free(tracker->members.member);
	free(tracker->known.member);
	free(tracker->strays.member);
	free(tracker->suspects.member);
}

int pms_tracker_add(struct pms_tracker *tracker, uint32_t parent, uint32_t *monitor)
{
	struct pmustat_monitor_tree *tree = &tracker->tree;

	if (tree->count == tree->capacity) {
		if (make_room(tracker, 2 * tree->capacity) < 0)
			return -ENOMEM;
		pmustat_monitor_grow(tree, tree->monitors, 2 * tree->capacity);
	}
	*monitor = pmustat_occupancy_add(&tracker->occupancy, parent);
	pmustat_occupancy_start(&tracker->occupancy, *monitor, false);
	clear_monitor(tracker, *monitor);
	tracker->unsettled = true;
	return 0;
}

void pms_tracker_remove(struct pms_tracker *tracker, uint32_t monitor)
{
	pmustat_occupancy_remove(&tracker->occupancy, monitor);
	clear_monitor(tracker, monitor);
	tracker->unsettled = true;
}

bool pms_tracker_hold(struct pms_tracker *tracker)
{
	if (tracker->lock == PMS_UNLOCKED) {
		tracker->lock = PMS_EXCLUSIVE_REFUSED;
		if (!pms_resctrl_lock(tracker->fs, LOCK_EX, tracker->wait_ms))
			return false;
		tracker->failure = pms_groups_refresh(&tracker->groups);
		if (tracker->failure)
			return false;
		pms_groups_sweep(&tracker->groups);
		tracker->lock = PMS_EXCLUSIVE_HELD;
		tracker->now_ns = pms_now_ns();
	}
	return tracker->lock == PMS_EXCLUSIVE_HELD;
}

static void begin(struct pms_tracker *tracker, unsigned int wait_ms)
{
	tracker->ticks++;
	tracker->wait_ms = wait_ms;
	tracker->lock = PMS_UNLOCKED;
	tracker->failure = 0;
	tracker->now_ns = pms_now_ns();
}

static int end(struct pms_tracker *tracker, int ret)
{
	pms_resctrl_lock(tracker->fs, LOCK_UN, 0);
	return ret < 0 ? ret : tracker->failure;
}

static int follow(struct pms_tracker *tracker, bool blame)
{
	bool only_forks = pms_quiet_check(&tracker->quiet) && !tracker->unsettled;
	bool quiet = only_forks && tracker->quiet.last_pid == tracker->quiet.old_pid;
	int ret = tracker->target->gather(tracker->target, tracker);
	uint64_t before = tracker->quiet.fingerprint;

	tracker->quiet.fingerprint = pms_members_fingerprint(&tracker->members);
	if (ret < 0 || !quiet || tracker->quiet.fingerprint != before)
		tracker->unsettled = true;
	if (ret < 0 || !tracker->unsettled || !pms_tracker_hold(tracker))
		return ret;
	tracker->only_forks = only_forks;
	pms_quiet_watch(&tracker->quiet, &tracker->groups);
	ret = pms_placement_settle(tracker, blame);
	tracker->unsettled = ret < 0;
	return ret;
}

static int rotate(struct pms_tracker *tracker, bool for_read)
{
	struct pmustat_occupancy_policy *policy = &tracker->occupancy.policy;
	int ret = 0;

	/*
	 * A turn ends only at a read, and only when it has spanned the whole time since the one
	 * before: so each turn gives at least one report with nothing missing.
	 */
	tracker->now_ns = pms_now_ns();
	policy->slice_ns = for_read ? tracker->now_ns - tracker->read_ns : UINT64_MAX;
	if (policy->slice_ns < PMS_TURN_NS)
		policy->slice_ns = PMS_TURN_NS;
	if (pmustat_occupancy_rotate(&tracker->occupancy, 0)) {
		tracker->unsettled = true;
		ret = follow(tracker, false);
	}
	pms_ids_trim(tracker);
	return ret;
}

int pms_tracker_tick(struct pms_tracker *tracker, bool for_read)
{
	int ret = 0;

	begin(tracker, for_read ? READ_WAIT_MS : 0);
	if (tracker->target)
		ret = follow(tracker, true);
	if (!for_read && tracker->unsettled)
		return end(tracker, ret);

	/* Each file is read in one piece, so the numbers are good even if this is refused. */
	if (tracker->lock == PMS_UNLOCKED &&
	    !pms_resctrl_lock(tracker->fs, LOCK_SH, tracker->wait_ms))
		tracker->lock = PMS_EXCLUSIVE_REFUSED;
	if (!ret)
		ret = pms_tally_sample(tracker);

	/* An id that still has threads must not be seen to drain. */
	if (!ret && tracker->target && !tracker->unsettled)
		ret = rotate(tracker, for_read);
	if (for_read)
		tracker->read_ns = tracker->now_ns;
	return end(tracker, ret);
}

static int start_machine(struct pms_tracker *tracker)
{
	const char *reason;
	int ret;

	begin(tracker, READ_WAIT_MS);
	ret = pms_groups_refresh(&tracker->groups);
	if (!ret && pms_groups_any_orphan(&tracker->groups) &&
	    pms_resctrl_writable(tracker->fs, &reason) == PMUSTAT_EXACT)
		pms_tracker_hold(tracker);
	return end(tracker, ret);
}

int pms_tracker_start(struct pms_tracker *tracker)
{
	int polls = DRAIN_POLLS;
	int ret;

	tracker->sampled_ns = tracker->read_ns = pms_now_ns();
	if (!tracker->target)
		return start_machine(tracker);
	begin(tracker, START_WAIT_MS);
	ret = end(tracker, follow(tracker, false));
	if (!ret && tracker->unsettled)
		return -EAGAIN;
	while (!ret && !tracker->groups.own_count && tracker->refusal == -EBUSY && polls--) {
		usleep(DRAIN_POLL_US);
		begin(tracker, READ_WAIT_MS);
		ret = end(tracker, rotate(tracker, false));
	}
	return ret;
}
