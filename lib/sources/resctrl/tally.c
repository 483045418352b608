// SPDX-License-Identifier: MIT
/* Adding the core's subtree readings to each monitor's tallies, with the doubts about them. */
#include "base/clock.h"
#include "sources/resctrl/tracker.h"

/* A residue is worth a mention while it may be more than this part of the reading. */
#define RESIDUE_PARTS 20

void pms_tally_note(const struct pms_tracker *tracker, struct pms_monitor_facts *facts,
		    unsigned int doubts)
{
	if (!doubts)
		return;
	if (tracker->now_ns >= facts->recent_until_ns)
		facts->recent = 0;
	facts->fresh |= doubts;
	facts->recent |= doubts;
	facts->recent_until_ns = tracker->now_ns + PMS_FILL_NS;
}

void pms_tally_doubt(struct pms_tracker *tracker, uint32_t monitor, uint32_t other,
		     unsigned int doubts)
{
	for (; !pmustat_monitor_within(&tracker->tree, monitor, other);
	     monitor = pms_tracker_parent(tracker, monitor))
		pms_tally_note(tracker, &tracker->facts[monitor], doubts);
}

static unsigned int doubts_of_threads(const struct pms_tracker *tracker, uint32_t monitor,
				      bool level)
{
	const struct pms_monitor_facts *facts = &tracker->facts[monitor];
	unsigned int doubts = facts->standing | (tracker->unsettled ? PMS_DOUBT_LOCKED : 0);

	if (!level)
		return doubts | facts->fresh;
	return tracker->now_ns < facts->recent_until_ns ? doubts | facts->recent : doubts;
}

static unsigned int doubts_of_reading(const struct pms_tracker *tracker, uint32_t monitor,
				      bool level)
{
	const struct pmustat_occupancy_reading *reading = &tracker->readings[monitor];

	switch (reading->cause) {
	case PMUSTAT_OCCUPANCY_WHOLE:
		return 0;
	case PMUSTAT_OCCUPANCY_FILLING:
		return level && !tracker->target->from_birth ? PMS_DOUBT_FILLING : 0;
	case PMUSTAT_OCCUPANCY_BORROWERS:
		return PMS_DOUBT_BORROWERS;
	case PMUSTAT_OCCUPANCY_WAITING:
		/* The root's id is part of a reported figure only if the machine is reported. */
		if (tracker->machine || pms_tracker_view(tracker, monitor).sched_id)
			return PMS_DOUBT_WAITING;
		return tracker->refusal == -EBUSY ? PMS_DOUBT_DRAINING : PMS_DOUBT_NO_ID;
	default:
		return reading->error;
	}
}

static void add_channel(struct pms_tracker *tracker, size_t channel, uint64_t elapsed_ns)
{
	const struct pmustat_monitor_tree *tree = &tracker->tree;
	bool level = pms_resctrl_is_level(tracker->fs, channel);

	pmustat_occupancy_report(&tracker->occupancy, 0, channel + 1, tracker->samples,
				 tracker->readings);
	for (uint32_t at = PMS_ROOT; (at = pmustat_monitor_next(tree, PMS_ROOT, at)) != PMS_NONE;) {
		struct pms_tally part = {
			.bytes = tracker->readings[at].value,
			.doubts = doubts_of_reading(tracker, at, level),
			.counted = pmustat_status_has_number(tracker->readings[at].status),
		};

		if (part.counted) {
			part.doubts |=
				doubts_of_threads(tracker, at, level) | tracker->target->doubts;
			part.measured_ns = elapsed_ns;
		}
		pms_tally_add(&pms_tracker_tally(tracker, at)[channel], &part);
	}
}

/* What the core cannot know of a sample, since it has a number. */
static void add_counter_doubts(struct pms_tracker *tracker, const struct pms_resctrl_group *group)
{
	uint32_t holder = pmustat_occupancy_holder(&tracker->occupancy, 0, group->id);

	for (size_t channel = 0; channel < pms_resctrl_channels(tracker->fs); channel++) {
		const struct pms_resctrl_counter *counter = &group->counter[channel];
		struct pms_tally *tally = &pms_tracker_tally(tracker, holder)[channel];

		if (tally->counted && counter->residue > tally->bytes / RESIDUE_PARTS)
			tally->doubts |= PMS_DOUBT_RESIDUE;
		for (uint32_t at = holder; counter->reset && at != PMS_ROOT;
		     at = pms_tracker_parent(tracker, at))
			pms_tracker_tally(tracker, at)[channel].doubts |= PMS_DOUBT_RESET;
	}
}

static void add_target(struct pms_tracker *tracker, uint64_t elapsed_ns)
{
	for (uint32_t monitor = 1; monitor < tracker->tree.used; monitor++) {
		struct pms_monitor_facts *facts = &tracker->facts[monitor];

		if (facts->disturbed && !facts->populated)
			pms_tally_doubt(tracker, monitor, PMS_ROOT, PMS_DOUBT_MOVED);
		facts->disturbed = false;
	}
	pmustat_occupancy_age(&tracker->occupancy, 0);
	for (size_t channel = 0; channel < pms_resctrl_channels(tracker->fs); channel++)
		add_channel(tracker, channel, elapsed_ns);
	for (size_t i = 0; i < tracker->groups.count; i++)
		if (tracker->groups.group[i]->id)
			add_counter_doubts(tracker, tracker->groups.group[i]);
	for (uint32_t monitor = 1; monitor < tracker->tree.used; monitor++)
		tracker->facts[monitor].fresh = 0;
}

/* Only the latest sample of a level counts. */
static void clear_levels(struct pms_tracker *tracker)
{
	for (size_t channel = 0; channel < pms_resctrl_channels(tracker->fs); channel++)
		for (uint32_t monitor = 0;
		     pms_resctrl_is_level(tracker->fs, channel) && monitor < tracker->tree.used;
		     monitor++)
			pms_tracker_tally(tracker, monitor)[channel] = (struct pms_tally){ 0 };
}

int pms_tally_sample(struct pms_tracker *tracker)
{
	struct pms_resctrl_groups *groups = &tracker->groups;
	uint64_t elapsed_ns;

	if (tracker->machine && tracker->lock != PMS_EXCLUSIVE_HELD) {
		int ret = pms_groups_refresh(groups);

		if (ret < 0)
			return ret;
	}
	tracker->now_ns = pms_now_ns();
	elapsed_ns = tracker->now_ns - tracker->sampled_ns;
	tracker->sampled_ns = tracker->now_ns;
	clear_levels(tracker);
	if (tracker->machine)
		pms_groups_sample_machine(groups, elapsed_ns, pms_tracker_tally(tracker, PMS_ROOT));
	for (size_t i = 0; !tracker->machine && i < groups->count; i++)
		if (groups->group[i]->own)
			pms_groups_sample(groups, groups->group[i]);
	if (tracker->target)
		add_target(tracker, elapsed_ns);
	return 0;
}
