/* SPDX-License-Identifier: MIT */
/*
 * Change detection: a cheap test that no thread has changed group.
 *
 * The kernel walks every thread of the machine to list those of one group, so reading all our lists
 * is the slowest part of a tick. A thread changes group only when it is made, or when somebody
 * writes to resctrl or removes a group. The last process id shows the first, and inotify the rest.
 */
#ifndef LIB_SOURCES_RESCTRL_CHANGES_H
#define LIB_SOURCES_RESCTRL_CHANGES_H

#include "sources/resctrl/groups.h"

/* While it is all zero, every check reports a change. */
struct pms_changes {
	const struct pms_resctrl_groups *groups;
	bool open;
	bool proc_tells_groups;
	bool removed_any; /* of other people's groups */
	bool reassigned;  /* another program has written threads to a group, or may have */
	bool unwatched;	  /* a control group could not be watched */
	bool stale;	  /* the next check reports a change */
	int notify_fd, load_fd;
	int old_pid, last_pid; /* the newest thread at the last two checks */
	unsigned int checks;
};

/* If this fails, as when the user has no inotify instance left, every check reports a change. */
void pms_changes_open(struct pms_changes *changes, const struct pms_resctrl_groups *groups);
void pms_changes_close(struct pms_changes *changes);

/* Whether nothing has happened since the last call, but for the threads made after @old_pid. */
bool pms_changes_only_forks(struct pms_changes *changes);

static inline void pms_changes_assume(struct pms_changes *changes)
{
	changes->stale = true;
}

/* The value of @reassigned now; and a way to keep a write of our own from setting it. */
bool pms_changes_reassigned(struct pms_changes *changes);
void pms_changes_set_reassigned(struct pms_changes *changes, bool reassigned);

/* Whether somebody else has removed a group since the last call. */
bool pms_changes_take_removals(struct pms_changes *changes);

/* Watch the groups that are in the table now. */
void pms_changes_watch(struct pms_changes *changes, struct pms_resctrl_groups *groups);

/* inotify_add_watch() for @path below a descriptor. */
int pms_notify_add(int notify_fd, int dir_fd, const char *path, uint32_t mask);

#endif
