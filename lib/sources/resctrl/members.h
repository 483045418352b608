/* SPDX-License-Identifier: MIT */
/* Lists of threads, each with the monitor that it belongs to. */
#ifndef LIB_SOURCES_RESCTRL_MEMBERS_H
#define LIB_SOURCES_RESCTRL_MEMBERS_H

#include "base/memory.h"

struct pms_member {
	int tid; /* first, to search by; 0 in another PID namespace, -1 once known to have exited */
	uint32_t monitor;
	bool remembered;		 /* from an earlier list, so the tid may have been reused */
	struct pms_resctrl_group *group; /* the control or monitor group that it was found in */
};

struct pms_members {
	struct pms_member *member;
	size_t count, capacity;
};

/* Returns 0 or -ENOMEM. */
int pms_members_add(struct pms_members *members, int tid, uint32_t monitor);

/* Order them by thread id, and drop the repeated and the exited. */
void pms_members_sort(struct pms_members *members);

/* In a sorted list; NULL if it is not there. */
struct pms_member *pms_members_find(const struct pms_members *members, int tid);

/* A hash of the threads and their monitors that does not depend on their order. */
uint64_t pms_members_hash(const struct pms_members *members);

#endif
