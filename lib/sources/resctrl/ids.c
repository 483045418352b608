// SPDX-License-Identifier: MIT
/* Which monitors ask for ids, and the monitor groups that implement each id. */
#include <sys/param.h>

#include "sources/resctrl/tracker.h"

/* Rotation needs one group for the top cgroup and one to pass round. */
#define GROUPS_TO_ROTATE 2

/* How many more ids we may take, perhaps under 0. An eighth, and at least one, is for others. */
static int64_t monitor_ids_to_spare(const struct pms_tracker *tracker)
{
	int64_t all = tracker->monitors.occupancy.id_count;

	return all - (int64_t)tracker->groups.count - MAX(all / 8, 1);
}

/* The same for bandwidth counters, in groups. Others are left enough for one group at least. */
static int64_t counters_to_spare(const struct pms_mbm_counters *counters)
{
	int64_t each = __builtin_popcount(counters->needed);
	int64_t spare = counters->free - MAX(counters->all / 8, 2);

	if (!each)
		return INT32_MAX;
	return spare < 0 ? -1 : spare / each;
}

static int64_t ids_to_spare(const struct pms_tracker *tracker)
{
	return MIN(monitor_ids_to_spare(tracker), counters_to_spare(&tracker->ids.counters));
}

int pms_ids_refresh(struct pms_tracker *tracker)
{
	return pms_mbm_counters_read(&tracker->ids.counters, &tracker->groups);
}

int pms_ids_reserve(struct pms_tracker *tracker, size_t count)
{
	struct pms_ids *ids = &tracker->ids;

	if (!ids->groups_of_id)
		ids->groups_of_id =
			pms_arena_alloc(&tracker->fs->arena, tracker->monitors.occupancy.id_count,
					sizeof(*ids->groups_of_id));
	if (!ids->groups_of_id ||
	    pms_grow(&ids->demand, &ids->demand_capacity, count, sizeof(*ids->demand)) ||
	    pms_grow(&ids->order, &ids->order_capacity, count, sizeof(*ids->order)))
		return -ENOMEM;
	return 0;
}

void pms_ids_reset(struct pms_tracker *tracker, uint32_t monitor)
{
	tracker->ids.demand[monitor] = (struct pms_demand){ 0 };
}

static struct pms_resctrl_group *find_spare(const struct pms_tracker *tracker,
					    const struct pms_resctrl_group *control)
{
	for (size_t i = 0; i < tracker->groups.count; i++) {
		struct pms_resctrl_group *group = tracker->groups.group[i];

		if (group->own && !group->id && group->control == control)
			return group;
	}
	return NULL;
}

/* Without counters, our group would hide its threads' traffic from everybody. */
static int make_counted_group(struct pms_tracker *tracker, struct pms_resctrl_group *control,
			      struct pms_resctrl_group **group)
{
	struct pms_mbm_counters *counters = &tracker->ids.counters;
	int each = __builtin_popcount(counters->needed);
	int ret = counters->free < each ? -ENOBUFS
					: pms_groups_make(&tracker->groups, control, group);

	if (ret < 0)
		return ret;
	ret = pms_mbm_counters_assign(counters, tracker->fs, *group);
	if (ret < 0)
		pms_groups_remove(&tracker->groups, *group);
	else
		counters->free -= each;
	return ret;
}

static struct pms_resctrl_group *make_group(struct pms_tracker *tracker,
					    struct pms_resctrl_group *control)
{
	struct pms_resctrl_group *group = NULL;

	if (control->refused_tick == tracker->tick.count)
		return NULL;
	tracker->ids.refusal = make_counted_group(tracker, control, &group);
	if (pms_transient(tracker->ids.refusal))
		pms_tracker_fail(tracker, tracker->ids.refusal);
	if (tracker->ids.refusal) {
		control->refused_tick = tracker->tick.count;
		return NULL;
	}

	/* Its traffic starts at 0, though some hardware will not say so until there is any. */
	pms_groups_sample(&tracker->groups, group);
	for (size_t channel = 0; channel < pms_resctrl_channels(tracker->fs); channel++) {
		if (pms_resctrl_is_energy(tracker->fs, channel))
			continue;
		group->counter[channel].fault = 0;
		group->counter[channel].has_baseline = true;
	}
	pms_residue_start(tracker, group);
	return group;
}

/* A target's only top cgroup may use the ids left for others: without one, no row has a number. */
static bool is_essential(const struct pms_tracker *tracker, uint32_t monitor)
{
	const struct pmustat_monitor *root = &tracker->monitors.tree.monitors[PMS_ROOT];

	return !tracker->machine && root->first_child == monitor && root->last_child == monitor;
}

/* A drained group is used again as it is: removing it would cost a second in the kernel's limbo. */
static struct pms_resctrl_group *extend(struct pms_tracker *tracker, uint32_t id, uint32_t monitor,
					struct pms_resctrl_group *control)
{
	struct pms_resctrl_group *group = find_spare(tracker, control);
	bool essential = is_essential(tracker, monitor);
	int64_t spare = ids_to_spare(tracker);

	if (!essential && spare < 0 && tracker->groups.own_count > GROUPS_TO_ROTATE)
		group = NULL;
	if (!group && (essential || spare > 0))
		group = make_group(tracker, control);
	else if (!group)
		tracker->ids.refusal = monitor_ids_to_spare(tracker) > 0 ? -ENOBUFS : -ENOSPC;
	if (!group)
		return NULL;

	group->id = id;
	group->next_of_id = tracker->ids.groups_of_id[id];
	tracker->ids.groups_of_id[id] = group;
	return group;
}

struct pms_resctrl_group *pms_ids_group(struct pms_tracker *tracker, uint32_t id,
					struct pms_resctrl_group *control)
{
	struct pms_resctrl_group *group = tracker->ids.groups_of_id[id];

	while (group && group->control != control)
		group = group->next_of_id;
	return group ? group : extend(tracker, id, pms_tracker_holder(tracker, id), control);
}

/* A spare group stays while its residue matters, to see that drain, unless ids are wanted. */
static bool is_surplus(const struct pms_tracker *tracker, const struct pms_resctrl_group *group)
{
	return group->own && !group->id &&
	       (!group->residue_matters || tracker->monitors.package.waiting.count ||
		ids_to_spare(tracker) <= 0);
}

void pms_ids_trim(struct pms_tracker *tracker)
{
	bool any = false;

	for (size_t i = 0; i < tracker->groups.count; i++)
		any |= is_surplus(tracker, tracker->groups.group[i]);
	if (!any || !pms_tracker_lock(tracker))
		return;
	for (size_t i = tracker->groups.count; i--;) {
		struct pms_resctrl_group *group = tracker->groups.group[i];

		if (!is_surplus(tracker, group))
			continue;
		if (pms_residue_is_owed(tracker, group))
			pms_tally_note_path(tracker, group->residue_of, PMS_ROOT,
					    PMS_CAVEAT_LINES_LEFT);
		pms_groups_remove(&tracker->groups, group);
	}
}

void pms_ids_vanished(void *context, struct pms_resctrl_group *group)
{
	struct pms_tracker *tracker = context;
	struct pms_resctrl_group **link = &tracker->ids.groups_of_id[group->id];

	for (uint32_t monitor = 0; monitor < tracker->monitors.tree.used; monitor++)
		if (tracker->ids.demand[monitor].control == group)
			tracker->ids.demand[monitor].control = NULL;
	if (!group->id)
		return;
	while (*link != group)
		link = &(*link)->next_of_id;
	*link = group->next_of_id;
	pms_tally_note_path(tracker, pms_tracker_holder(tracker, group->id), PMS_ROOT,
			    PMS_CAVEAT_VANISHED);
}

static bool claim(void *context, uint32_t package, uint32_t id, uint32_t monitor)
{
	struct pms_tracker *tracker = context;
	struct pms_resctrl_group *control;

	(void)package;
	if (!pms_tracker_lock(tracker))
		return false;
	control = tracker->ids.demand[monitor].control;
	return extend(tracker, id, monitor, control ? control : tracker->groups.root);
}

static void release(void *context, uint32_t package, uint32_t id)
{
	struct pms_tracker *tracker = context;

	(void)package;
	for (struct pms_resctrl_group *at = tracker->ids.groups_of_id[id]; at;
	     at = at->next_of_id) {
		at->id = 0;
		pms_residue_start(tracker, at);
	}
	tracker->ids.groups_of_id[id] = NULL;
}

static int add_groups(const struct pms_tracker *tracker, uint32_t id, size_t channel, uint64_t *sum)
{
	for (struct pms_resctrl_group *at = tracker->ids.groups_of_id[id]; at;
	     at = at->next_of_id) {
		if (at->counter[channel].fault)
			return at->counter[channel].fault;
		*sum += at->counter[channel].bytes;
	}
	return 0;
}

/*
 * From this tick's samples; the core's channels are ours plus one. An id has drained when its
 * fullest domain has, and at once if nobody asked for occupancy.
 */
static int read_id(void *context, uint32_t package, uint32_t id, uint32_t channel, uint64_t *value)
{
	const struct pms_tracker *tracker = context;

	(void)package;
	*value = 0;
	if (channel != PMUSTAT_OCCUPANCY_LEVEL)
		return add_groups(tracker, id, channel - 1, value);
	for (size_t each = 0; each < pms_resctrl_channels(tracker->fs); each++) {
		uint64_t level = 0;

		if (pms_resctrl_is_level(tracker->fs, each) &&
		    add_groups(tracker, id, each, &level))
			return PMS_CAVEAT_UNREADABLE;
		if (level > *value)
			*value = level;
	}
	return 0;
}

static uint64_t now_ns(void *context)
{
	return ((const struct pms_tracker *)context)->tick.now_ns;
}

const struct pmustat_occupancy_ops pms_ids_ops = {
	.read = read_id, .now_ns = now_ns, .claim = claim, .release = release
};

/* List the monitors level by level, so that scarce ids go to the widest subtrees first. */
static void order_by_depth(struct pms_tracker *tracker)
{
	const struct pmustat_monitor *links = tracker->monitors.tree.monitors;
	uint32_t count = 1;

	tracker->ids.order[0] = PMS_ROOT;
	for (uint32_t i = 0; i < count; i++)
		for (uint32_t child = links[tracker->ids.order[i]].first_child; child != PMS_NONE;
		     child = links[child].next_sibling)
			tracker->ids.order[count++] = child;
}

static void note_populated(struct pms_tracker *tracker)
{
	for (uint32_t i = 0; i < tracker->monitors.tree.count; i++) {
		struct pms_demand *demand = &tracker->ids.demand[tracker->ids.order[i]];

		demand->has_threads = demand->populated = false;
	}
	for (size_t i = 0; i < tracker->members.count; i++) {
		const struct pms_member *member = &tracker->members.member[i];
		struct pms_demand *demand = &tracker->ids.demand[member->monitor];

		demand->has_threads = demand->populated = true;
		demand->control = member->group->control;
	}
	for (uint32_t i = tracker->monitors.tree.count; --i;) {
		const struct pms_demand *demand = &tracker->ids.demand[tracker->ids.order[i]];
		struct pms_demand *parent =
			&tracker->ids.demand[pms_tracker_parent(tracker, tracker->ids.order[i])];

		if (demand->populated && !parent->populated) {
			parent->populated = true;
			parent->control = demand->control;
		}
	}
}

/*
 * Tops keep their ids, unless they are so many that little would be left to pass round. They go
 * first in every control group too, so that no thread lacks an id to borrow.
 */
static void grant_tops(struct pms_tracker *tracker)
{
	int64_t usable = ids_to_spare(tracker) + (int64_t)tracker->groups.own_count;
	uint32_t end = 1;

	while (end < tracker->monitors.tree.count &&
	       pms_tracker_parent(tracker, tracker->ids.order[end]) == PMS_ROOT)
		end++;
	for (uint32_t i = 1; i < end; i++) {
		struct pms_demand *demand = &tracker->ids.demand[tracker->ids.order[i]];

		demand->pinned = end == 2 || 2 * (int64_t)(end - 1) <= usable;
		pmustat_occupancy_start(&tracker->monitors.occupancy, tracker->ids.order[i],
					demand->pinned);
		if (demand->populated)
			pmustat_occupancy_schedule(&tracker->monitors.occupancy, 0,
						   tracker->ids.order[i]);
	}
	for (size_t i = 0; i < tracker->members.count; i++) {
		const struct pms_member *member = &tracker->members.member[i];
		uint32_t top = member->monitor;
		struct pmustat_occupancy_view view;

		while (pms_tracker_parent(tracker, top) != PMS_ROOT)
			top = pms_tracker_parent(tracker, top);
		view = pms_tracker_view(tracker, top);
		if (view.state == PMUSTAT_OCCUPANCY_ACTIVE)
			pms_ids_group(tracker, view.read_id, member->group->control);
	}
}

static bool is_waiting(const struct pms_tracker *tracker, uint32_t monitor)
{
	return pms_tracker_view(tracker, monitor).state >= PMUSTAT_OCCUPANCY_DEP_IDLE;
}

static bool is_unused(const struct pms_tracker *tracker, uint32_t monitor)
{
	return pms_tracker_view(tracker, monitor).state == PMUSTAT_OCCUPANCY_UNUSED;
}

static bool ids_are_short(const struct pms_tracker *tracker)
{
	int64_t wanted = 0;

	for (uint32_t i = 1; i < tracker->monitors.tree.count; i++) {
		uint32_t monitor = tracker->ids.order[i];

		if (is_waiting(tracker, monitor))
			return true;
		wanted += tracker->ids.demand[monitor].has_threads && is_unused(tracker, monitor);
	}
	return wanted && wanted > ids_to_spare(tracker);
}

/* An empty cgroup needs no turns. The lines that it has left count for it until they drain. */
static void stop_empty(struct pms_tracker *tracker, uint32_t monitor)
{
	if (is_waiting(tracker, monitor))
		pms_tally_note(tracker, monitor, PMS_CAVEAT_MOVED);
	pmustat_occupancy_stop(&tracker->monitors.occupancy, monitor);
	pmustat_occupancy_start(&tracker->monitors.occupancy, monitor, false);
}

/*
 * A cgroup without threads of its own is the sum of its children, and needs no id while they all
 * have one. Once some borrow, it must own an id or have no number, or its sum would fall short.
 */
static void grant_others(struct pms_tracker *tracker, bool scarce)
{
	for (uint32_t i = 1; i < tracker->monitors.tree.count; i++) {
		uint32_t monitor = tracker->ids.order[i];
		const struct pms_demand *demand = &tracker->ids.demand[monitor];

		if (scarce ? demand->populated : demand->has_threads)
			pmustat_occupancy_schedule(&tracker->monitors.occupancy, 0, monitor);
		else if (scarce && !demand->pinned && !is_unused(tracker, monitor))
			stop_empty(tracker, monitor);
	}
}

void pms_ids_grant(struct pms_tracker *tracker)
{
	order_by_depth(tracker);
	note_populated(tracker);
	if (!tracker->machine)
		grant_tops(tracker);
	if (!ids_are_short(tracker))
		grant_others(tracker, false);
	if (ids_are_short(tracker))
		grant_others(tracker, true);
}
