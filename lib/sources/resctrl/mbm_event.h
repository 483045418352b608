/* SPDX-License-Identifier: MIT */
/*
 * resctrl's mbm_event mode, the default on recent AMD CPUs from Linux 6.18.
 *
 * A group's traffic is counted only while it has one of a few counters, for each event and domain.
 * Without one, it is missing from its control group's figure too. So each of our groups needs
 * counters for the events that we count, and for those that any control group counts.
 */
#ifndef LIB_SOURCES_RESCTRL_MBM_EVENT_H
#define LIB_SOURCES_RESCTRL_MBM_EVENT_H

#include "sources/resctrl/groups.h"

/* All zero in the default mode. */
struct pms_mbm_counters {
	int64_t all, free;   /* in the domain that has fewest */
	unsigned int needed; /* by each of our groups: a bit for each enum pms_event_kind */
};

/* Returns 0 or -errno. */
int pms_mbm_counters_read(struct pms_mbm_counters *counters,
			  const struct pms_resctrl_groups *groups);

/* Give a new group the counters that it needs, and release others. -ENOBUFS if too few are free. */
int pms_mbm_counters_assign(const struct pms_mbm_counters *counters, const struct pms_resctrl *fs,
			    const struct pms_resctrl_group *group);

/*
 * A control group without a counter still gives a number if one of its monitor groups has one.
 * Add a caveat to the tally of each such channel.
 */
void pms_mbm_check_control(const struct pms_resctrl *fs, const struct pms_resctrl_group *control,
			   struct pms_tally *tally);

#endif
