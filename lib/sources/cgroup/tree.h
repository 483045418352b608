/* SPDX-License-Identifier: MIT */
/*
 * The live tree of cgroups, as the sources see it.
 *
 * It is a monitor tree that mirrors the directories, with the mount point as its root. It holds
 * the cgroups that are counted, those on the way to them, and on request all that lie below them.
 * A cgroup's key is its monitor.
 */
#ifndef LIB_SOURCES_CGROUP_TREE_H
#define LIB_SOURCES_CGROUP_TREE_H

#include <pmustat/monitor.h>
#include <regex.h>
#include <sys/queue.h>

#include "sources/cgroup/cgroup.h"
#include "sources/cgroup/mount.h"

#define PMS_ROOT_CGROUP_ID 1
#define PMS_CGROUP_LEVELS 256
#define PMS_CGROUP_SLOTS 16384

/* The note on a cgroup that has counts of others. */
#define PMS_UNLISTED(why) "its own share includes cgroups that came and went with no row; " why

struct pms_cgroup_node {
	struct pms_cgroup cgroup; /* first, so that a report's entries are also nodes */
	const char *directory;	  /* relative to mount_fd */
	const char *name;
	unsigned int levels; /* counted from here down; with 0 it is not counted itself */
	bool inside;	     /* at or below a cgroup that was asked for */
	bool top;	     /* was asked for, by name or by a pattern */
	bool on_way;	     /* may have one that was asked for below it */
	bool shown;	     /* is in reports */
	bool dead;	     /* its directory has been removed */
	bool reported;
	bool monitored;	   /* resctrl has counts for it, so it is reported even without a slot */
	bool unseen;	   /* was asked for, and is dead with no slot; it is kept for one row */
	bool waiting;	   /* for a slot */
	bool inactive;	   /* in this interval no task in or below it ran, woke or was moved in */
	bool late;	   /* may have run before it got its slot, in this interval */
	const char *hides; /* a note on cgroups that were never reported */
	size_t position;   /* in the report, or that of the nearest ancestor that is there */

	int watch;
	uint64_t scan;
	STAILQ_ENTRY(pms_cgroup_node) to_scan;
	TAILQ_ENTRY(pms_cgroup_node) queue;
	char text[];
};

/* A directory that was asked for, or that leads to one. */
struct pms_cgroup_request {
	const char *directory;
	bool top, on_way;
	bool has_unseen; /* a node of this name */
};

/* Tells the tree of cgroups that are made and removed, in place of inotify. */
typedef int pms_cgroup_feed(void *context, pmustat_error *error);

struct pms_cgroups {
	struct pms_scope *scope;
	const struct pms_cgroup_mount *mount;
	int mount_fd;

	struct pms_cgroup_request *request; /* sorted */
	size_t request_count, request_capacity;
	regex_t *pattern; /* if there are any, they take the place of the requests */
	size_t pattern_count;
	unsigned int levels;
	bool deep;
	bool wants_activity; /* a source gains from knowing which nodes are inactive */

	struct pmustat_monitor_tree tree;
	struct pms_cgroup_node **node; /* by key */
	uint32_t *slots;	       /* by key: where its perf events are counted */
	void *by_id;
	TAILQ_HEAD(, pms_cgroup_node) waiting; /* ancestors before descendants, tops first */
	uint64_t generation; /* changes with every node that is added, dies or is freed */

	pms_cgroup_feed *feed;
	void *feed_context;
	struct pms_cgroup_watch *watch;
	bool stale;	  /* changes have been missed, so the directories must be read again */
	bool unwatched;	  /* some directory has no watch, so all are read again for every report */
	bool grown;	  /* the feed has told of a new cgroup since the last scan began */
	bool missed_top;  /* one that was asked for may have been made again, and used unseen */
	bool missed_rows; /* one that should have had a row may have come and gone without */
	bool missed_matches;   /* the same for a match, of which no ancestor's row tells */
	size_t unseen_matches; /* since the last report */
	uint64_t scans;

	const struct pms_cgroup **report;
	size_t report_count, report_capacity;
	uint64_t report_generation, listed_generation; /* the latter, as the scope's subjects */
	bool sweep_due;
};

static inline void pms_cgroup_end_interval(struct pms_cgroup_node *node)
{
	node->late = false;
	node->hides = NULL;
}

/* Also keep the cgroups below the depth limit: inside, with no levels. Call it while opening. */
static inline void pms_cgroups_keep_deep(struct pms_cgroups *cgroups)
{
	cgroups->deep = true;
	cgroups->stale = true;
}

static inline const char *pms_cgroups_thread_file(const struct pms_cgroups *cgroups)
{
	return cgroups->mount->v1 ? "tasks" : "cgroup.threads";
}

static inline struct pms_cgroup_node *pms_cgroups_root(const struct pms_cgroups *cgroups)
{
	return cgroups->node[PMUSTAT_MONITOR_ROOT];
}

/* Every key, children before their parents. */
#define pms_for_each_cgroup_up(key, cgroups)                                                  \
	for (uint32_t key = pmustat_monitor_first_up(&(cgroups)->tree, PMUSTAT_MONITOR_ROOT); \
	     (key) != PMUSTAT_MONITOR_NONE;                                                   \
	     (key) = pmustat_monitor_next_up(&(cgroups)->tree, PMUSTAT_MONITOR_ROOT, key))

/* The next node in pre-order, and the parent; NULL if there is none. */
struct pms_cgroup_node *pms_cgroups_next(const struct pms_cgroups *cgroups,
					 const struct pms_cgroup_node *node);
struct pms_cgroup_node *pms_cgroups_parent(const struct pms_cgroups *cgroups,
					   const struct pms_cgroup_node *node);

/* Until the first pms_cgroups_service() or report, the tree holds only its root. */
int pms_cgroups_init_tree(struct pms_cgroups *cgroups);
void pms_cgroups_free_tree(struct pms_cgroups *cgroups);

/* Dead cgroups are found too, until they are freed. */
struct pms_cgroup_node *pms_cgroups_find(const struct pms_cgroups *cgroups, uint64_t id);

/* Set @node to the child with this id, adding it if need be; or to NULL if it is not wanted. */
int pms_cgroups_add(struct pms_cgroups *cgroups, struct pms_cgroup_node *parent, uint64_t id,
		    const char *name, struct pms_cgroup_node **node);

/* @node and all below it are dead. Those with nothing to report are freed at once. */
void pms_cgroups_mark_dead(struct pms_cgroups *cgroups, struct pms_cgroup_node *node);

/* A cgroup that was asked for, or may lead to some that were, has come and gone unseen. */
int pms_cgroups_add_gone(struct pms_cgroups *cgroups, struct pms_cgroup_node *parent,
			 const char *name);

/* The nearest of @node and its ancestors that has a slot, or NULL. @node may be NULL. */
struct pms_cgroup_node *pms_cgroups_counted_in(const struct pms_cgroups *cgroups,
					       struct pms_cgroup_node *node);

/* A cgroup at or below @node was made and removed with no row, for the reason @why. */
void pms_cgroups_note_unlisted(struct pms_cgroups *cgroups, struct pms_cgroup_node *node,
			       const char *why);

/* The kernel's queue of changes has overflowed. */
void pms_cgroups_lose_changes(struct pms_cgroups *cgroups);

/* Free the cgroups that have been reported for the last time. */
void pms_cgroups_sweep(struct pms_cgroups *cgroups);

/* Whether its children belong in the tree. */
bool pms_cgroups_descends(const struct pms_cgroups *cgroups, const struct pms_cgroup_node *node);

/* Take @node off the waiting list. Its source frees the slot again after reporting it removed. */
void pms_cgroups_set_slot(struct pms_cgroups *cgroups, struct pms_cgroup_node *node, uint32_t slot);

/* NULL unless the directory was asked for, or leads to one that was. */
struct pms_cgroup_request *pms_cgroups_request_for(const struct pms_cgroups *cgroups,
						   const char *directory);

/* Decide from its place and name whether a new node is counted and shown. */
void pms_cgroups_classify(const struct pms_cgroups *cgroups, const struct pms_cgroup_node *parent,
			  struct pms_cgroup_node *node);

/* Read the directories at and below @top, and make the tree agree with them. */
int pms_cgroups_scan(struct pms_cgroups *cgroups, struct pms_cgroup_node *top);

/*
 * The same for the whole tree, without a look into children that the kernel's counts show to be
 * leaves. That is right only if no cgroup is made meanwhile.
 */
int pms_cgroups_scan_quickly(struct pms_cgroups *cgroups);

/* From now on take changes from @feed, or with NULL from inotify. */
void pms_cgroups_follow(struct pms_cgroups *cgroups, pms_cgroup_feed *feed, void *context);

#endif
