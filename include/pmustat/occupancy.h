/* SPDX-License-Identifier: MIT */
/*
 * Cache occupancy over a monitor tree.
 *
 * A CPU runs under one id, which tags the cache lines that it fills; the tags stay until the lines
 * are evicted. So occupancy is a level, an id that is taken away is of no use to anyone else until
 * it has drained, and a new id tells the truth only once it has had time to fill. Ids are scarce
 * and each package has its own: monitors that find none borrow an ancestor's, and take turns.
 *
 * The caller owns all storage. With lock callbacks, any calls may run concurrently.
 */
#ifndef PMUSTAT_OCCUPANCY_H
#define PMUSTAT_OCCUPANCY_H

#include <pmustat/monitor.h>
#include <pmustat/status.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMUSTAT_OCCUPANCY_IDS_MAX 4096U
#define PMUSTAT_OCCUPANCY_NO_ID 0x1fffU

/* The channel that measures occupancy. The meaning of any other is up to the caller. */
#define PMUSTAT_OCCUPANCY_LEVEL 0U

enum pmustat_occupancy_state {
	PMUSTAT_OCCUPANCY_OFF,	     /* not monitoring */
	PMUSTAT_OCCUPANCY_UNUSED,    /* has not run on this package */
	PMUSTAT_OCCUPANCY_ACTIVE,    /* owns an id */
	PMUSTAT_OCCUPANCY_DEP_IDLE,  /* borrows the id of its nearest Active ancestor */
	PMUSTAT_OCCUPANCY_DEP_DIRTY, /* borrows, while its former id still tags its lines */
};

/* One monitor on one package, at one instant. */
struct pmustat_occupancy_view {
	enum pmustat_occupancy_state state;
	uint32_t sched_id; /* to load into the CPU, or PMUSTAT_OCCUPANCY_NO_ID */
	uint32_t read_id;  /* its own, if Active or Dep_Dirty; otherwise PMUSTAT_OCCUPANCY_NO_ID */
};

/* Why a reading is not exact. */
enum pmustat_occupancy_cause {
	PMUSTAT_OCCUPANCY_WHOLE,       /* exact */
	PMUSTAT_OCCUPANCY_FILLING,     /* partial: an id is new */
	PMUSTAT_OCCUPANCY_BORROWERS,   /* partial: descendants use an id from outside the subtree */
	PMUSTAT_OCCUPANCY_WAITING,     /* in-ancestor: it has no id of its own */
	PMUSTAT_OCCUPANCY_UNMONITORED, /* in-ancestor: it is Off */
	PMUSTAT_OCCUPANCY_UNSETTLED,   /* not-counted: ids changed hands during every attempt */
	PMUSTAT_OCCUPANCY_FAULT,       /* not-counted: see @error */
};

struct pmustat_occupancy_reading {
	uint64_t value; /* in the unit of the read callback; 0 if the status has no number */
	enum pmustat_status status;
	enum pmustat_occupancy_cause cause;
	int error; /* what the read callback returned for an id of the subtree */
};

struct pmustat_occupancy_sample {
	uint64_t value;
	int error;
};

struct pmustat_occupancy_ops {
	/* Read one id: return 0, or any other code for a fault. No lock is held. */
	int (*read)(void *context, uint32_t package, uint32_t id, uint32_t channel,
		    uint64_t *value);
	uint64_t (*now_ns)(void *context); /* never goes back */

	/* Optional. Several packages are only ever locked in rising order. */
	void (*lock)(void *context, uint32_t package);
	void (*unlock)(void *context, uint32_t package);

	/*
	 * Optional, for ids that others use too; called under the lock. claim() may refuse a free
	 * id, and @monitor then waits. release() tells that a claimed id has drained.
	 */
	bool (*claim)(void *context, uint32_t package, uint32_t id, uint32_t monitor);
	void (*release)(void *context, uint32_t package, uint32_t id);
};

struct pmustat_occupancy_policy {
	uint64_t fill_ns;     /* an id is new for this long */
	uint64_t slice_ns;    /* and is not taken away sooner than this */
	uint64_t patience_ns; /* how long the queue may stand still before a residue is accepted */
	uint64_t residue_max; /* the most that an id may hold when it changes hands */
};

/* The members of the next four structures are private. They are here for their sizes. */

struct pmustat_occupancy_record {
	uint32_t word;		 /* atomic: scheduling id, reading id and flags */
	uint32_t changes;	 /* atomic: raised after each store to @word */
	uint32_t previous, next; /* among the Active records, or among the waiting */
	uint32_t retired_ids;	 /* ids of stopped monitors that count here until they drain */
	bool pinned;
	uint64_t since_ns; /* when it became Active */
};

struct pmustat_occupancy_id {
	uint32_t holder; /* the monitor that it counts for */
	uint32_t use;
	uint32_t generation; /* the package's, when @use last changed */
	uint64_t since_ns;
	uint64_t level; /* last seen while draining */
};

struct pmustat_occupancy_list {
	uint32_t first, last, count;
};

struct pmustat_occupancy_package {
	struct pmustat_slot_pool free;
	struct pmustat_occupancy_list active, waiting; /* oldest first */
	uint32_t idle_count;			       /* waiters in Dep_Idle */
	uint32_t generation;			       /* raised whenever an id changes hands */
	uint64_t progress_ns;			       /* when the queue last moved */
	uint64_t threshold;			       /* an id at or below this has drained */
};

/*
 * Fill this in, then call pmustat_occupancy_init(). From then on, change the tree only through the
 * calls below. While no call is running, @policy may be changed, and @records may be replaced by a
 * larger copy to match pmustat_monitor_grow().
 */
struct pmustat_occupancy {
	struct pmustat_monitor_tree *tree; /* holding only its root */
	uint32_t package_count;
	uint32_t id_count; /* on each package, id 0 included */

	struct pmustat_occupancy_package *packages; /* @package_count */
	struct pmustat_occupancy_record *records;   /* @package_count * the tree's capacity */
	struct pmustat_occupancy_id *ids;	    /* @package_count * @id_count */
	uint32_t *free_ids;			    /* @package_count * @id_count */

	const struct pmustat_occupancy_ops *ops;
	void *context;
	struct pmustat_occupancy_policy policy;
};

/* Make the root Active on id 0, for good. Return false if a count is 0 or there are too many ids.
 */
bool pmustat_occupancy_init(struct pmustat_occupancy *occupancy);

/* Add a monitor, Off, below @parent. Return it, or PMUSTAT_MONITOR_NONE if the tree is full. */
uint32_t pmustat_occupancy_add(struct pmustat_occupancy *occupancy, uint32_t parent);

/* Move @sibling, with its subtree, below @monitor. Return false if they are not siblings. */
bool pmustat_occupancy_adopt(struct pmustat_occupancy *occupancy, uint32_t monitor,
			     uint32_t sibling);

/* Stop and remove any monitor but the root. Its children and its draining ids go to its parent. */
void pmustat_occupancy_remove(struct pmustat_occupancy *occupancy, uint32_t monitor);

/* Turn a monitor from Off to Unused on every package. A @pinned one never has its id taken away. */
void pmustat_occupancy_start(struct pmustat_occupancy *occupancy, uint32_t monitor, bool pinned);

/* Turn any monitor but the root Off. Its ids count for it and its ancestors until they drain. */
void pmustat_occupancy_stop(struct pmustat_occupancy *occupancy, uint32_t monitor);

/*
 * @monitor is about to run on @package: return the id to load. One that is Off runs as its lowest
 * monitored ancestor. Takes no lock if the monitor is on and has run there before.
 */
uint32_t pmustat_occupancy_schedule(struct pmustat_occupancy *occupancy, uint32_t package,
				    uint32_t monitor);

/* Takes no lock. */
struct pmustat_occupancy_view pmustat_occupancy_view(const struct pmustat_occupancy *occupancy,
						     uint32_t package, uint32_t monitor);

/* The monitor that @id counts for, or PMUSTAT_MONITOR_NONE if it is free. */
uint32_t pmustat_occupancy_holder(struct pmustat_occupancy *occupancy, uint32_t package,
				  uint32_t id);

/* Stop calling ids new once they have had their time to fill. */
void pmustat_occupancy_age(struct pmustat_occupancy *occupancy, uint32_t package);

/**
 * pmustat_occupancy_rotate() - Age ids, free those that have drained, and move the queue on.
 *
 * Call it about once a second, from one thread for each package.
 *
 * Return: whether any id changed hands. If so, as after stopping or removing a monitor, every
 * CPU of the package must schedule again before the next call, or it would go on filling an id
 * that is thought to be draining.
 */
bool pmustat_occupancy_rotate(struct pmustat_occupancy *occupancy, uint32_t package);

/**
 * pmustat_occupancy_read() - Add up @channel over the subtree of @top on one package.
 *
 * Each id is read once, and all again if one changed hands meanwhile. A leaf takes no lock and
 * constant time. Uses under 1 KiB of stack.
 */
void pmustat_occupancy_read(struct pmustat_occupancy *occupancy, uint32_t package, uint32_t top,
			    uint32_t channel, struct pmustat_occupancy_reading *reading);

/**
 * pmustat_occupancy_report() - Read every subtree at once, in linear time and each id once.
 * @samples: scratch space, one for each id.
 * @readings: one for each monitor that the tree has room for; those in the tree are filled.
 */
void pmustat_occupancy_report(struct pmustat_occupancy *occupancy, uint32_t package,
			      uint32_t channel, struct pmustat_occupancy_sample *samples,
			      struct pmustat_occupancy_reading *readings);

#ifdef __cplusplus
}
#endif

#endif
