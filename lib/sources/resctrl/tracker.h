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

#include "sources/resctrl/changes.h"
#include "sources/resctrl/groups.h"
#include "sources/resctrl/mbm_event.h"
#include "sources/resctrl/members.h"

#define PMS_ROOT PMUSTAT_MONITOR_ROOT
#define PMS_NONE PMUSTAT_MONITOR_NONE

/* Just under a second, so that with -I 1000 a new id's first report is already exact. */
#define PMS_FILL_NS UINT64_C(900000000)
/* The shortest turn with an id, and the longest time between two looks at the threads. */
#define PMS_TURN_NS UINT64_C(1200000000)

struct pms_tracker;

/* What is measured. It adds and removes monitors, and knows which threads belong to each. */
struct pms_resctrl_target {
	/* Bring the monitors and tracker->members up to date. */
	int (*gather)(struct pms_resctrl_target *target, struct pms_tracker *tracker);
	/* Needed if members are remembered: false once @tid has exited, or has been reused. */
	bool (*is_same_thread)(struct pms_resctrl_target *target, struct pms_tracker *tracker,
			       int tid);
	void (*close)(struct pms_resctrl_target *target);

	bool adopts;	 /* threads that inherit one of our groups belong to its monitor */
	bool from_start; /* nothing ran before it had its id */
};

/* Each part of a tracker is written only by the file that is named. The others may read it. */

/* tracker.c: the core's storage. */
struct pms_monitors {
	struct pmustat_occupancy occupancy;
	struct pmustat_monitor_tree tree;
	struct pmustat_occupancy_package package;
};

/* tracker.c: one round of following threads, sampling and rotating ids. */
struct pms_tick {
	uint64_t count;
	uint64_t now_ns;  /* read once for each step */
	uint64_t read_ns; /* of the last tick that was for a read */
	unsigned int wait_ms;
	enum {
		PMS_UNLOCKED,
		PMS_EXCLUSIVE_HELD,
		PMS_EXCLUSIVE_REFUSED
	} lock;
	int failure; /* from a callback that cannot return one */
};

/* ids.c */
struct pms_ids {
	struct pms_resctrl_group **groups_of_id;
	int refusal; /* why the last group could not be made */
	struct pms_mbm_counters counters;

	struct pms_demand {
		bool has_threads, populated; /* the second includes its subtree */
		bool pinned;
		struct pms_resctrl_group *control; /* of one of its threads, or NULL */
	} * demand;				   /* by monitor */
	uint32_t *order;			   /* the monitors, level by level */
	size_t demand_capacity, order_capacity;
};

/* locate.c */
struct pms_locator {
	struct pms_members known; /* the members as last located */
	uint64_t known_at;	  /* groups.forgotten, then */
};

/* placement.c. A stray is a thread in one of our groups that is not a member. */
struct pms_placement {
	struct pms_members strays, last_strays;
	int last_pid;		 /* the newest thread when they were last placed */
	bool found_move;	 /* a member was not in the group in which it was left */
	bool keep_root_threads;	 /* out of our groups, for the sake of their allocation class */
	uint64_t placed_boot_ns; /* when the members were last known to be alive */
};

/* tally.c. @samples is by id; the first three arrays are by monitor. */
struct pms_tallies {
	struct pms_tally *tally; /* by channel too, since the last read */
	struct pms_caveats {
		bool thread_came;      /* since the last sample; it may have gone again */
		bool came_from_seen;   /* the monitor that one came from is known */
		unsigned int standing; /* until the threads are next placed */
		unsigned int fresh;    /* about the traffic since the last sample */
		unsigned int recent;   /* about its level, until the lines have been replaced */
		uint64_t recent_until_ns;
	} * caveats;
	struct pmustat_occupancy_reading *readings;
	size_t tally_capacity, caveats_capacity, readings_capacity;
	struct pmustat_occupancy_sample *samples;
	unsigned int *filter; /* by channel: the caveat of its filter at the last sample */
	uint64_t sampled_ns;
};

struct pms_tracker {
	struct pms_resctrl *fs;
	struct pms_resctrl_target *target; /* NULL for the machine alone */
	bool machine;			   /* the root monitor is reported, as the whole machine */
	bool late;			   /* the command started before it had an id */
	bool lacks_domain;		   /* an L3 has come online since the start */
	bool unsettled;			   /* threads may not be where the tree has them */

	struct pms_members members; /* listed by the target */
	uint64_t members_hash;
	struct pms_resctrl_groups groups;
	struct pms_changes changes;
	struct pms_monitors monitors;
	struct pms_tick tick;
	struct pms_ids ids;
	struct pms_locator locator;
	struct pms_placement placement;
	struct pms_tallies tallies;
};

static inline struct pms_tally *pms_tally_of(const struct pms_tracker *tracker, uint32_t monitor)
{
	return &tracker->tallies.tally[monitor * pms_resctrl_channels(tracker->fs)];
}

static inline uint32_t pms_tracker_holder(struct pms_tracker *tracker, uint32_t id)
{
	return pmustat_occupancy_holder(&tracker->monitors.occupancy, 0, id);
}

/* The monitor that a thread in @group counts for. */
static inline uint32_t pms_tracker_charged(struct pms_tracker *tracker,
					   const struct pms_resctrl_group *group)
{
	return group->id ? pms_tracker_holder(tracker, group->id) : PMS_ROOT;
}

static inline uint32_t pms_tracker_parent(const struct pms_tracker *tracker, uint32_t monitor)
{
	return tracker->monitors.tree.monitors[monitor].parent;
}

static inline struct pmustat_occupancy_view pms_tracker_view(const struct pms_tracker *tracker,
							     uint32_t monitor)
{
	return pmustat_occupancy_view(&tracker->monitors.occupancy, 0, monitor);
}

/* tracker.c: the tree, and the order of work. Calls that can fail return -errno. */

/* @tracker starts all zero; close it even after a failure. */
int pms_tracker_init(struct pms_tracker *tracker, struct pms_resctrl *fs);
void pms_tracker_close(struct pms_tracker *tracker);

/* Remove dead runs' groups, and place the target's threads. -EAGAIN without the lock. */
int pms_tracker_start(struct pms_tracker *tracker);

enum pms_tick_cause {
	PMS_FOR_TIMER,
	PMS_FOR_PAUSE, /* a read that nobody sees, as counting starts, pauses or resumes */
	PMS_FOR_REPORT,
};

/* Follow the threads, add to the tallies, and pass ids on. Only a report takes ids away. */
int pms_tracker_tick(struct pms_tracker *tracker, enum pms_tick_cause cause);

int pms_tracker_add(struct pms_tracker *tracker, uint32_t parent, uint32_t *monitor);
void pms_tracker_remove(struct pms_tracker *tracker, uint32_t monitor);

/* Make this tick fail, from a callback. */
void pms_tracker_fail(struct pms_tracker *tracker, int code);

/* Take the exclusive lock for the rest of this tick, with the groups up to date. */
bool pms_tracker_lock(struct pms_tracker *tracker);

/* ids.c: which monitors get ids, and the groups behind them. */

extern const struct pmustat_occupancy_ops pms_ids_ops;

/* Make room for @count monitors, and forget a monitor's past. */
int pms_ids_reserve(struct pms_tracker *tracker, size_t count);
void pms_ids_reset(struct pms_tracker *tracker, uint32_t monitor);

/* Learn what others have left us, once the lock is held. */
int pms_ids_refresh(struct pms_tracker *tracker);

/* Ask for ids for the monitors that have threads, given where those are. */
void pms_ids_grant(struct pms_tracker *tracker);

/* The group of an Active id in this control group, made if need be and allowed; or NULL. */
struct pms_resctrl_group *pms_ids_group(struct pms_tracker *tracker, uint32_t id,
					struct pms_resctrl_group *control);

/* Give the kernel back the groups that no id has. */
void pms_ids_trim(struct pms_tracker *tracker);
void pms_ids_vanished(void *context, struct pms_resctrl_group *group);

/* residue.c: lines that are left on an id when it changes hands. */

/* All that is on @group now, which is new or has lost its id, is residue. */
void pms_residue_start(const struct pms_tracker *tracker, struct pms_resctrl_group *group);
/* Whether any of its residue belongs in the figure of a monitor. */
bool pms_residue_is_owed(const struct pms_tracker *tracker, const struct pms_resctrl_group *group);
void pms_residue_remove_monitor(struct pms_tracker *tracker, uint32_t monitor);

/* After a sample, add the caveats of one of our groups to the tallies. */
void pms_residue_tally(struct pms_tracker *tracker, struct pms_resctrl_group *group);

/* locate.c: where threads are. */

/* Sort the members, note the group of each, and list the strays. @only_forks: none has moved. */
int pms_locate_threads(struct pms_tracker *tracker, bool only_forks, struct pms_members *strays);
int pms_locate_remember(struct pms_tracker *tracker);

/* placement.c: moving threads. */

/* Put the members where they belong. With @note_moves, one that was out of place is a caveat. */
int pms_placement_settle(struct pms_tracker *tracker, bool note_moves, bool only_forks);

/* tally.c: from samples to tallies. */

/* Make room for @count monitors, and forget a monitor's past. */
int pms_tally_reserve(struct pms_tracker *tracker, size_t count);
void pms_tally_reset(struct pms_tracker *tracker, uint32_t monitor);

/* Start its tallies again, after a read. */
void pms_tally_clear(struct pms_tracker *tracker, uint32_t monitor);

/* Note a passing caveat on @monitor; or also on those of its ancestors that are not @other's. */
void pms_tally_note(struct pms_tracker *tracker, uint32_t monitor, unsigned int caveats);
void pms_tally_note_path(struct pms_tracker *tracker, uint32_t monitor, uint32_t other,
			 unsigned int caveats);
void pms_tally_note_all(struct pms_tracker *tracker, unsigned int caveats);
/* A thread of monitor @to has run under the id of @from. */
void pms_tally_note_move(struct pms_tracker *tracker, uint32_t from, uint32_t to);
void pms_tally_thread_came(struct pms_tracker *tracker, uint32_t monitor);

/* @monitor and its ancestors below @charged lack a thread, until pms_tally_end_standing(). */
void pms_tally_lacks_thread(struct pms_tracker *tracker, uint32_t monitor, uint32_t charged,
			    unsigned int caveat);
void pms_tally_end_standing(struct pms_tracker *tracker);

/* Sample the groups, and add the time since the last call, or since the start, to the tallies. */
void pms_tally_start(struct pms_tracker *tracker);
void pms_tally_sample(struct pms_tracker *tracker);

#endif
