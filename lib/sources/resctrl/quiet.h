/* SPDX-License-Identifier: MIT */
/*
 * Knowing cheaply that no thread has changed group.
 *
 * The kernel walks every thread of the machine to list those of one group, so reading all our lists
 * is the dearest part of a tick. A thread changes group only when it is made, or when somebody
 * writes to resctrl or removes a group. The last process id shows the first, and inotify the rest.
 */
#ifndef LIB_SOURCES_RESCTRL_QUIET_H
#define LIB_SOURCES_RESCTRL_QUIET_H

#include "sources/resctrl/groups.h"

/* All zero is never quiet. */
struct pms_quiet {
	bool open;
	bool stale; /* the next check says no, whatever happens */
	int notify_fd, load_fd;
	int old_pid, last_pid; /* the newest thread at the last two checks */
	unsigned int checks;
	uint64_t fingerprint; /* of the members, kept for the tracker */
};

/* If this cannot be set up, as when the user has no inotify instance left, it is never quiet. */
void pms_quiet_open(struct pms_quiet *quiet, const struct pms_resctrl *fs);
void pms_quiet_close(struct pms_quiet *quiet);

/* Whether nothing has happened since the last call, but for the threads made after @old_pid. */
bool pms_quiet_check(struct pms_quiet *quiet);

/* Watch the groups that are in the table now. */
void pms_quiet_watch(struct pms_quiet *quiet, struct pms_resctrl_groups *groups);

/* inotify_add_watch() for @path below a descriptor. */
int pms_notify_add(int notify_fd, int dir_fd, const char *path, uint32_t mask);

#endif
