// SPDX-License-Identifier: MIT
/* Adding the core's subtree readings to each monitor's tallies, with the caveats about them. */
#include <string.h>

#include "sources/resctrl/tracker.h"

int pms_tally_reserve(struct pms_tracker *tracker, size_t count)
{
	struct pms_tallies *all = &tracker->tallies;

	if (!all->samples)
		all->samples =
			pms_arena_alloc(&tracker->fs->arena, tracker->monitors.occupancy.id_count,
					sizeof(*all->samples));
	if (!all->filter)
		all->filter =
			pms_arena_alloc(&tracker->fs->arena, pms_resctrl_channels(tracker->fs),
					sizeof(*all->filter));
	if (!all->samples || !all->filter ||
	    pms_grow(&all->tally, &all->tally_capacity, count,
		     pms_resctrl_channels(tracker->fs) * sizeof(*all->tally)) ||
	    pms_grow(&all->caveats, &all->caveats_capacity, count, sizeof(*all->caveats)) ||
	    pms_grow(&all->readings, &all->readings_capacity, count, sizeof(*all->readings)))
		return -ENOMEM;
	return 0;
}

void pms_tally_clear(struct pms_tracker *tracker, uint32_t monitor)
{
	memset(pms_tally_of(tracker, monitor), 0,
	       pms_resctrl_channels(tracker->fs) * sizeof(struct pms_tally));
}

void pms_tally_reset(struct pms_tracker *tracker, uint32_t monitor)
{
	tracker->tallies.caveats[monitor] = (struct pms_caveats){ 0 };
	pms_tally_clear(tracker, monitor);
}

void pms_tally_note(struct pms_tracker *tracker, uint32_t monitor, unsigned int caveats)
{
	struct pms_caveats *noted = &tracker->tallies.caveats[monitor];

	if (!caveats)
		return;
	if (tracker->tick.now_ns >= noted->recent_until_ns)
		noted->recent = 0;
	noted->fresh |= caveats;
	noted->recent |= caveats;
	noted->recent_until_ns = tracker->tick.now_ns + PMS_FILL_NS;
}

void pms_tally_note_path(struct pms_tracker *tracker, uint32_t monitor, uint32_t other,
			 unsigned int caveats)
{
	for (; !pmustat_monitor_within(&tracker->monitors.tree, monitor, other);
	     monitor = pms_tracker_parent(tracker, monitor))
		pms_tally_note(tracker, monitor, caveats);
}

void pms_tally_note_all(struct pms_tracker *tracker, unsigned int caveats)
{
	for (uint32_t monitor = 1; monitor < tracker->monitors.tree.used; monitor++)
		pms_tally_note(tracker, monitor, caveats);
}

void pms_tally_note_move(struct pms_tracker *tracker, uint32_t from, uint32_t to)
{
	pms_tally_note_path(tracker, to, from, PMS_CAVEAT_MOVED);
	pms_tally_note_path(tracker, from, to, PMS_CAVEAT_MOVED);
}

void pms_tally_thread_came(struct pms_tracker *tracker, uint32_t monitor)
{
	tracker->tallies.caveats[monitor].thread_came = true;
}

void pms_tally_lacks_thread(struct pms_tracker *tracker, uint32_t monitor, uint32_t charged,
			    unsigned int caveat)
{
	for (; monitor != charged && monitor != PMS_ROOT;
	     monitor = pms_tracker_parent(tracker, monitor))
		tracker->tallies.caveats[monitor].standing |= caveat;
}

void pms_tally_end_standing(struct pms_tracker *tracker)
{
	for (uint32_t monitor = 0; monitor < tracker->monitors.tree.used; monitor++) {
		pms_tally_note(tracker, monitor, tracker->tallies.caveats[monitor].standing);
		tracker->tallies.caveats[monitor].standing = 0;
	}
}

static unsigned int caveats_of_threads(const struct pms_tracker *tracker, uint32_t monitor,
				       bool level)
{
	const struct pms_caveats *noted = &tracker->tallies.caveats[monitor];
	unsigned int caveats = noted->standing | (tracker->unsettled ? PMS_CAVEAT_LOCKED : 0);

	if (!level)
		return caveats | (noted->fresh & ~PMS_CAVEAT_LINES_LEFT);
	return tracker->tick.now_ns < noted->recent_until_ns ? caveats | noted->recent : caveats;
}

static unsigned int caveats_of_reading(const struct pms_tracker *tracker, uint32_t monitor,
				       bool level)
{
	const struct pmustat_occupancy_reading *reading = &tracker->tallies.readings[monitor];

	switch (reading->cause) {
	case PMUSTAT_OCCUPANCY_WHOLE:
		return 0;
	case PMUSTAT_OCCUPANCY_FILLING:
		return level && !tracker->target->from_start ? PMS_CAVEAT_FILLING : 0;
	case PMUSTAT_OCCUPANCY_BORROWERS:
		return PMS_CAVEAT_BORROWERS;
	case PMUSTAT_OCCUPANCY_WAITING:
		/* The root's id is part of a reported figure only if the machine is reported. */
		if (tracker->machine || pms_tracker_view(tracker, monitor).sched_id)
			return PMS_CAVEAT_WAITING;
		if (tracker->ids.refusal == -ENOBUFS)
			return PMS_CAVEAT_NO_COUNTER;
		return tracker->ids.refusal == -EBUSY ? PMS_CAVEAT_DRAINING : PMS_CAVEAT_NO_ID;
	default:
		return reading->error;
	}
}

static void add_channel(struct pms_tracker *tracker, size_t channel, uint64_t elapsed_ns)
{
	const struct pmustat_monitor_tree *tree = &tracker->monitors.tree;
	bool level = pms_resctrl_is_level(tracker->fs, channel);

	pmustat_occupancy_report(&tracker->monitors.occupancy, 0, channel + 1,
				 tracker->tallies.samples, tracker->tallies.readings);
	for (uint32_t at = PMS_ROOT; (at = pmustat_monitor_next(tree, PMS_ROOT, at)) != PMS_NONE;) {
		struct pms_tally part = {
			.bytes = tracker->tallies.readings[at].value,
			.caveats = caveats_of_reading(tracker, at, level),
			.counted = pmustat_status_has_number(tracker->tallies.readings[at].status),
		};

		if (part.counted) {
			part.caveats |= caveats_of_threads(tracker, at, level) |
					(tracker->late ? PMS_CAVEAT_LATE : 0);
			part.measured_ns = elapsed_ns;
		}
		pms_tally_add(&pms_tally_of(tracker, at)[channel], &part);
	}
}

/* Caveats about counters that did give a number, of which the core knows nothing. */
static void add_counter_caveats(struct pms_tracker *tracker, const struct pms_resctrl_group *group)
{
	for (size_t channel = 0; channel < pms_resctrl_channels(tracker->fs); channel++) {
		unsigned int caveats = group->counter[channel].caveats;

		for (uint32_t at = group->holder; caveats && at != PMS_ROOT;
		     at = pms_tracker_parent(tracker, at))
			pms_tally_of(tracker, at)[channel].caveats |= caveats;
	}
}

static void add_target(struct pms_tracker *tracker, uint64_t elapsed_ns)
{
	for (uint32_t monitor = 1; monitor < tracker->monitors.tree.used; monitor++) {
		struct pms_caveats *noted = &tracker->tallies.caveats[monitor];

		if (noted->thread_came &&
		    (!noted->came_from_seen || !tracker->ids.demand[monitor].populated))
			pms_tally_note_path(tracker, monitor, PMS_ROOT, PMS_CAVEAT_MOVED);
		noted->thread_came = noted->came_from_seen = false;
	}
	pmustat_occupancy_age(&tracker->monitors.occupancy, 0);
	for (size_t channel = 0; channel < pms_resctrl_channels(tracker->fs); channel++)
		add_channel(tracker, channel, elapsed_ns);
	for (size_t i = 0; i < tracker->groups.count; i++) {
		pms_residue_tally(tracker, tracker->groups.group[i]);
		add_counter_caveats(tracker, tracker->groups.group[i]);
	}
	for (uint32_t monitor = 1; monitor < tracker->monitors.tree.used; monitor++)
		tracker->tallies.caveats[monitor].fresh = 0;
}

/* Only the latest sample of a level counts. */
static void clear_levels(struct pms_tracker *tracker)
{
	for (size_t channel = 0; channel < pms_resctrl_channels(tracker->fs); channel++)
		for (uint32_t monitor = 0; pms_resctrl_is_level(tracker->fs, channel) &&
					   monitor < tracker->monitors.tree.used;
		     monitor++)
			pms_tally_of(tracker, monitor)[channel] = (struct pms_tally){ 0 };
}

static void add_channel_caveats(struct pms_tracker *tracker)
{
	for (size_t channel = 0; channel < pms_resctrl_channels(tracker->fs); channel++) {
		unsigned int caveat = tracker->tallies.filter[channel] |
				      (tracker->lacks_domain ? PMS_CAVEAT_NEW_DOMAIN : 0);

		for (uint32_t monitor = 0; caveat && monitor < tracker->monitors.tree.used;
		     monitor++)
			if (pms_tally_of(tracker, monitor)[channel].counted)
				pms_tally_of(tracker, monitor)[channel].caveats |= caveat;
	}
}

static void add_machine(struct pms_tracker *tracker, uint64_t elapsed_ns)
{
	const struct pms_resctrl *fs = tracker->fs;
	bool unwatched = fs->live && (!tracker->changes.open || tracker->changes.unwatched);
	struct pms_tally *tally = pms_tally_of(tracker, PMS_ROOT);

	pms_groups_sample_machine(&tracker->groups, elapsed_ns, tally);
	for (size_t channel = 0; unwatched && channel < pms_resctrl_channels(fs); channel++)
		if (!pms_resctrl_is_level(fs, channel))
			tally[channel].caveats |= PMS_CAVEAT_UNWATCHED;
}

void pms_tally_start(struct pms_tracker *tracker)
{
	tracker->tallies.sampled_ns = tracker->tick.now_ns;
}

void pms_tally_sample(struct pms_tracker *tracker)
{
	struct pms_resctrl_groups *groups = &tracker->groups;
	uint64_t elapsed_ns = tracker->tick.now_ns - tracker->tallies.sampled_ns;

	tracker->tallies.sampled_ns = tracker->tick.now_ns;
	clear_levels(tracker);
	if (tracker->machine)
		add_machine(tracker, elapsed_ns);
	for (size_t i = 0; !tracker->machine && i < groups->count; i++)
		if (groups->group[i]->own)
			pms_groups_sample(groups, groups->group[i]);
	if (tracker->target)
		add_target(tracker, elapsed_ns);
	tracker->lacks_domain = tracker->lacks_domain || pms_resctrl_has_new_domain(tracker->fs);
	add_channel_caveats(tracker);
	if (!tracker->fs->has_filters)
		return;
	/* A filter spoils the interval if it was set at either end. */
	pms_resctrl_read_filters(tracker->fs, tracker->tallies.filter);
	add_channel_caveats(tracker);
}
