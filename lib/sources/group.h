/* SPDX-License-Identifier: MIT */
/* Opening and reading groups of perf events, for every source that has any. */
#ifndef LIB_SOURCES_GROUP_H
#define LIB_SOURCES_GROUP_H

#include "events/open.h"
#include "sources/source.h"

/* Opens the parts of one group on one task, CPU or cgroup. */
struct pms_group_opener {
	struct pms_open how; /* for a leader; group_fd is the current leader, or -1 */
	bool grouped;	     /* false opens each part alone */
	bool strict;	     /* a part that cannot join fails; otherwise it leads the rest */
	bool direct_read;    /* the thread will read the counters from user mode */
	struct pms_verdict *verdict; /* a scope's, to note what the kernel would not do; or NULL */
};

/*
 * Open the next part. Returns its descriptor or -errno. The part has become the leader if the
 * descriptor is opener->how.group_fd. A leader stays disabled until pms_group_start().
 */
int pms_group_add(struct pms_group_opener *opener, const struct pms_part *part);

/* Enable the current leader, unless it waits for an exec. The next part begins a new group. */
int pms_group_start(struct pms_group_opener *opener);

/* Close @count descriptors, members before their leaders, and set them to -1. */
void pms_group_close(int *fds, size_t count);

#define PMS_GROUP_WORDS(members) (3 + (members))

/*
 * Read the event @fd into @words, which has room for PMS_GROUP_WORDS(members). Returns how many
 * counts that gave, 0 for a pinned event that has lost its counter, or -errno.
 */
int pms_group_read(int fd, bool group_read, size_t members, uint64_t *words);

/* One of those counts, by its position in the group. */
static inline struct pms_reading pms_group_reading(const uint64_t *words, size_t position)
{
	return (struct pms_reading){ words[3 + position], words[1], words[2] };
}

#endif
