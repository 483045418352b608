/* SPDX-License-Identifier: MIT */
/* Some processes, and those that they start from now on. */
#ifndef LIB_SOURCES_TASKS_FAMILY_H
#define LIB_SOURCES_TASKS_FAMILY_H

#include "host/tasks.h"
#include "sources/ring.h"

struct pms_family {
	struct pms_tids heads; /* in order */
	bool grows;	       /* their children belong to it */
	struct pms_descendant {
		int pid;
		unsigned int threads;
	} * descendant; /* malloc-ed; those that still run */
	size_t count, capacity;
};

/* Take in the machine's next record. Returns whether it is the family's, or -ENOMEM. */
int pms_family_take(struct pms_family *family, const struct perf_event_header *record);

#endif
