/* SPDX-License-Identifier: MIT */
/*
 * The core's occupancy tree, on resctrl.
 *
 * resctrl holds an id on every domain at once, so the tree has one package. One of its ids stands
 * for a monitor group in each control group that the monitor's threads are in. Id 0, the root's,
 * stands for being in none of our groups. A dirty id keeps its groups, emptied, so that they can
 * still be read.
 */
#ifndef LIB_SOURCES_RESCTRL_TRACKER_H
#define LIB_SOURCES_RESCTRL_TRACKER_H

#include <pmustat/occupancy.h>

#include "sources/resctrl/groups.h"
#include "sources/resctrl/members.h"
#include "sources/resctrl/quiet.h"

#define PMS_ROOT PMUSTAT_MONITOR_ROOT
#define PMS_NONE PMUSTAT_MONITOR_NONE

/* Just under a second, so that with -I 1000 a new id's first report is already whole. */
#define PMS_FILL_NS UINT64_C(900000000)
/* The shortest turn with an id, and the longest time between two looks at the threads. */
#define PMS_TURN_NS UINT64_C(1200000000)

/* What we know of a monitor beyond the core's record. */
struct pms_monitor_facts {
	bool has_threads, populated; /* the second includes its subtree */
	bool disturbed;		     /* the target saw a thread come, which may have gone again */
	bool pinned;
	struct pms_resctrl_group *control; /* of one of its threads, or NULL */

	unsigned int standing; /* doubts that last until the threads are next placed */
	unsigned int fresh;    /* doubts about the traffic since the last sample */
	unsigned int recent;   /* doubts about its level, until the lines have been replaced */
	uint64_t recent_until_ns;
};

struct pms_tracker;

/* What is watched. It adds and removes monitors, and knows which threads are whose. */
struct pms_resctrl_target {
	/* Bring the monitors and tracker->members up to date. */
	int (*gather)(struct pms_resctrl_target *target, struct pms_tracker *tracker);
	/* Needed if members are carried: whether @tid is still the thread that it was. */
	bool (*vouch)(struct pms_resctrl_target *target, struct pms_tracker *tracker, int tid);
	void (*close)(struct pms_resctrl_target *target);

	bool adopts;	     /* threads that inherit one of our groups belong to its monitor */
	bool from_birth;     /* nothing ran before it had its id */
	unsigned int doubts; /* about every number, for good */
};

struct pms_tracker {
	struct pms_resctrl *fs;
	struct pms_resctrl_groups groups;
	struct pms_resctrl_target *target; /* NULL for the machine alone */
	bool machine;			   /* the root monitor is reported, as the whole machine */

	struct pmustat_occupancy occupancy;
	struct pmustat_monitor_tree tree;
	struct pmustat_occupancy_package package;
	struct pmustat_occupancy_sample *samples; /* by id */
	struct pms_resctrl_group **groups_of_id;
	int refusal; /* why the last group could not be made */

	/* By monitor; the tallies by channel too, since the last read. */
	struct pms_monitor_facts *facts;
	struct pms_tally *tally;
	struct pmustat_occupancy_reading *readings;
	uint32_t *order;

	struct pms_members members, strays, suspects;
	struct pms_members known; /* the members as last surveyed */
	uint64_t known_at;	  /* groups.forgotten, then */
	struct pms_quiet quiet;
	bool only_forks; /* since then, no thread has changed group */
	bool unsettled;	 /* threads may not be where the tree has them */

	/* The present tick. Time stands still within each of its steps. */
	uint64_t ticks;
	uint64_t now_ns, sampled_ns, read_ns;
	uint64_t placed_boot_ns; /* when the members were last known to be alive */
	unsigned int wait_ms;
	enum {
		PMS_UNLOCKED,
		PMS_EXCLUSIVE_HELD,
		PMS_EXCLUSIVE_REFUSED
	} lock;
	int failure; /* from a callback that cannot return one */
};

static inline struct pms_tally *pms_tracker_tally(const struct pms_tracker *tracker,
						  uint32_t monitor)
{
	return &tracker->tally[monitor * pms_resctrl_channels(tracker->fs)];
}

static inline uint32_t pms_tracker_parent(const struct pms_tracker *tracker, uint32_t monitor)
{
	return tracker->tree.monitors[monitor].parent;
}

static inline struct pmustat_occupancy_view pms_tracker_view(const struct pms_tracker *tracker,
							     uint32_t monitor)
{
	return pmustat_occupancy_view(&tracker->occupancy, 0, monitor);
}

/* tracker.c: the tree, and the order of work. Calls that can fail return -errno. */

/* @tracker starts all zero; close it even after a failure. */
int pms_tracker_init(struct pms_tracker *tracker, struct pms_resctrl *fs);
void pms_tracker_close(struct pms_tracker *tracker);

/* Sweep up after dead runs, and place the target's threads. -EAGAIN if the lock cannot be had. */
int pms_tracker_start(struct pms_tracker *tracker);

/* Follow the threads, add to the tallies, and pass ids on. Ids are taken away only @for_read. */
int pms_tracker_tick(struct pms_tracker *tracker, bool for_read);

int pms_tracker_add(struct pms_tracker *tracker, uint32_t parent, uint32_t *monitor);
void pms_tracker_remove(struct pms_tracker *tracker, uint32_t monitor);

/* Take the exclusive lock for the rest of this tick, with the groups up to date and swept. */
bool pms_tracker_hold(struct pms_tracker *tracker);

/* ids.c: which monitors get ids, and the groups behind them. */

extern const struct pmustat_occupancy_ops pms_ids_ops;

/* Ask for ids for the monitors that have threads, given where those are. */
void pms_ids_grant(struct pms_tracker *tracker);

/* The group of an Active id in this control group, made if need be and allowed; or NULL. */
struct pms_resctrl_group *pms_ids_group(struct pms_tracker *tracker, uint32_t id,
					struct pms_resctrl_group *control);

/* Give the kernel back the groups that no id has. */
void pms_ids_trim(struct pms_tracker *tracker);
void pms_ids_vanished(void *context, struct pms_resctrl_group *group);

/* survey.c: where threads are. */

/* Sort the members, note the group of each, and list the strays. */
int pms_survey(struct pms_tracker *tracker);
int pms_survey_remember(struct pms_tracker *tracker);

/* placement.c: moving threads. */

/* Put the gathered members where they belong. With @blame, a thread out of place is a doubt. */
int pms_placement_settle(struct pms_tracker *tracker, bool blame);

/* tally.c: from samples to tallies. */

/* Note a passing doubt on @monitor and on its ancestors, short of those that include @other. */
void pms_tally_doubt(struct pms_tracker *tracker, uint32_t monitor, uint32_t other,
		     unsigned int doubts);
/* Note one on this monitor alone. */
void pms_tally_note(const struct pms_tracker *tracker, struct pms_monitor_facts *facts,
		    unsigned int doubts);
int pms_tally_sample(struct pms_tracker *tracker);

#endif
