// SPDX-License-Identifier: MIT
/*
 * Residue: cache lines that are still tagged with an id when it changes hands.
 *
 * They are too many for the new holder and its ancestors, and missing for the old one and its
 * ancestors; only a monitor that includes both is right. The hardware cannot tell old lines from
 * new, so the residue is taken to be the lowest level that the group has had since.
 */
#include "sources/resctrl/tracker.h"

/* Any residue makes a reading partial. It matters to the choice of ids above this part of one. */
#define RESIDUE_PARTS 20

void pms_residue_start(const struct pms_tracker *tracker, struct pms_resctrl_group *group)
{
	group->residue_of = group->holder;
	group->holder = PMS_ROOT;
	group->mixed_residue = group->residue_matters = false;
	for (size_t channel = 0; channel < pms_resctrl_channels(tracker->fs); channel++) {
		struct pms_resctrl_counter *counter = &group->counter[channel];

		if (!pms_resctrl_is_level(tracker->fs, channel))
			continue;
		group->mixed_residue |= counter->residue != 0;
		group->residue_matters |= counter->raw && group->residue_of != PMS_ROOT;
		counter->residue = counter->raw;
	}
}

bool pms_residue_is_owed(const struct pms_tracker *tracker, const struct pms_resctrl_group *group)
{
	for (size_t channel = 0; channel < pms_resctrl_channels(tracker->fs); channel++)
		if (group->counter[channel].residue)
			return group->residue_of != PMS_ROOT;
	return false;
}

void pms_residue_remove_monitor(struct pms_tracker *tracker, uint32_t monitor)
{
	uint32_t parent = pms_tracker_parent(tracker, monitor);

	for (size_t i = 0; i < tracker->groups.count; i++) {
		struct pms_resctrl_group *group = tracker->groups.group[i];

		if (group->holder == monitor)
			group->holder = parent;
		if (group->residue_of == monitor)
			group->residue_of = parent;
	}
}

/* For @monitor and its ancestors that are not @other's. Returns whether it matters to any. */
static bool add_to_path(struct pms_tracker *tracker, const struct pms_resctrl_group *group,
			uint32_t monitor, uint32_t other, unsigned int caveat)
{
	bool matters = false;

	for (size_t channel = 0; channel < pms_resctrl_channels(tracker->fs); channel++) {
		uint64_t residue = group->counter[channel].residue;

		for (uint32_t at = monitor;
		     residue && !pmustat_monitor_within(&tracker->monitors.tree, at, other);
		     at = pms_tracker_parent(tracker, at)) {
			struct pms_tally *tally = &pms_tally_of(tracker, at)[channel];

			tally->residue += residue;
			if (!tally->counted)
				continue;
			tally->caveats |= caveat;
			matters |= tally->residue > tally->bytes / RESIDUE_PARTS;
		}
	}
	return matters;
}

void pms_residue_tally(struct pms_tracker *tracker, struct pms_resctrl_group *group)
{
	group->holder = group->id ? pms_tracker_holder(tracker, group->id) : PMS_ROOT;
	add_to_path(tracker, group, group->holder,
		    group->mixed_residue ? PMS_ROOT : group->residue_of, PMS_CAVEAT_RESIDUE);
	group->residue_matters = add_to_path(tracker, group, group->residue_of, group->holder,
					     PMS_CAVEAT_LINES_LEFT);
}
