/* SPDX-License-Identifier: MIT */
/* Every group in resctrl, ours and other people's, with the last readings of its counters. */
#ifndef LIB_SOURCES_RESCTRL_GROUPS_H
#define LIB_SOURCES_RESCTRL_GROUPS_H

#include "sources/resctrl/caveat.h"
#include "sources/resctrl/fs.h"

struct pms_resctrl_counter {
	uint64_t reading;     /* just read from the file */
	uint64_t raw;	      /* the last number, from which traffic is counted */
	uint64_t before_fall; /* @raw before the last sample, if that was a fall; or 0 */
	uint64_t bytes;	      /* the level, or the traffic since the sample before */
	uint64_t residue;     /* of a level: the most that may be left from its last user */
	unsigned int fault;   /* the caveat that left the last sample without a number */
	unsigned int caveats; /* about the number, otherwise */
	bool was_faulty;      /* in the sample before */
	bool has_baseline;    /* in @raw */
	int fd;
};

struct pms_resctrl_group {
	char *path;			   /* "." for the root */
	struct pms_resctrl_group *control; /* itself, for a control group */
	bool own;
	bool listed, watched;
	int watch;	       /* of its directory, if watched */
	bool gained_member;    /* of a control group, since the last sample */
	uint64_t refused_tick; /* of a control group: when it last had no id for us */
	uint64_t sampled_ns;
	int tasks_fd;

	/* Of our own: the id of the monitor tree that it serves, or 0 while it is spare. */
	uint32_t id;
	struct pms_resctrl_group *next_of_id;

	/* residue.c: the monitor that it counts for, and the one whose lines its residue is. */
	uint32_t holder, residue_of;
	bool mixed_residue;   /* some may be anybody's */
	bool residue_matters; /* it is a large part of a reading, or may yet be */

	struct pms_resctrl_counter counter[]; /* by channel */
};

struct pms_resctrl_groups {
	struct pms_resctrl *fs;
	struct pms_resctrl_group **group; /* by path */
	size_t count, capacity;
	struct pms_resctrl_group *root;
	size_t own_count;
	uint64_t forgotten; /* how many have left the table */
	bool lost_any;	    /* since the last sample */

	uint64_t token; /* in our groups' names, once there has been one */
	unsigned int made;

	/* Optional: told of a group that somebody else has removed, before it is forgotten. */
	void (*vanished)(void *context, struct pms_resctrl_group *group);
	void *context;
};

static inline bool pms_resctrl_is_control(const struct pms_resctrl_group *group)
{
	return group->control == group;
}

/* Bring the table up to date. To begin with it is all zero but for @fs. */
int pms_groups_refresh(struct pms_resctrl_groups *groups);

/* Removes our own groups, under the lock if it can be had. */
void pms_groups_close(struct pms_resctrl_groups *groups);

/* Read every channel of a group. */
void pms_groups_sample(const struct pms_resctrl_groups *groups, struct pms_resctrl_group *group);

/* Sample every group, and add the whole machine's share to a tally for each channel. */
void pms_groups_sample_machine(struct pms_resctrl_groups *groups, uint64_t elapsed_ns,
			       struct pms_tally *tally);

/* Visit the threads of a group; a control group has those of its monitor groups too. */
int pms_groups_threads(const struct pms_resctrl_groups *groups, struct pms_resctrl_group *group,
		       pms_tid_visitor *visit, void *context);

/* Ask /proc for one thread's group: -ESRCH if it has no answer, -ENOENT if the table lacks it. */
int pms_groups_locate(const struct pms_resctrl_groups *groups, int tid,
		      struct pms_resctrl_group **group);

/* 1 if a control group other than the root has CPUs, whose threads take its class; 0; or -errno. */
int pms_groups_any_cpus(const struct pms_resctrl_groups *groups);

/* Whether pms_groups_remove_orphans() would try to remove anything. */
bool pms_groups_any_orphan(const struct pms_resctrl_groups *groups);

/* Whether any pmustat makes groups of that name; and whether this one does. */
bool pms_groups_is_pmustat_name(const char *name);
bool pms_groups_is_our_name(const struct pms_resctrl_groups *groups, const char *name);

/* These need the exclusive lock. */

/* Remove the groups that a pmustat made and did not live to remove. */
void pms_groups_remove_orphans(struct pms_resctrl_groups *groups);

/* Make a monitor group. -ENOSPC if every id is owned; -EBUSY if those that are not still drain. */
int pms_groups_make(struct pms_resctrl_groups *groups, struct pms_resctrl_group *control,
		    struct pms_resctrl_group **made);
void pms_groups_remove(struct pms_resctrl_groups *groups, struct pms_resctrl_group *group);

/* -ESRCH if it has exited; -EINVAL if @group belongs to another control group than the thread. */
int pms_groups_assign(const struct pms_resctrl_groups *groups, struct pms_resctrl_group *group,
		      int tid);

/* The table itself, for the files that share these calls. */
struct pms_resctrl_group *pms_groups_enter(struct pms_resctrl_groups *groups, const char *path,
					   struct pms_resctrl_group *control);
void pms_groups_forget(struct pms_resctrl_groups *groups, struct pms_resctrl_group *group);

#endif
