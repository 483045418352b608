/* SPDX-License-Identifier: MIT */
/* What this user may open, found with as few tries as possible. */
#ifndef LIB_DESCRIBE_ACCESS_H
#define LIB_DESCRIBE_ACCESS_H

#include "events/open.h"

enum pms_access_kind {
	PMS_ACCESS_USER,   /* own tasks, in user mode */
	PMS_ACCESS_KERNEL, /* own tasks, in the kernel too */
	PMS_ACCESS_CPUS,
	PMS_ACCESS_KINDS,
};

struct pms_access {
	enum pmustat_status status[PMS_ACCESS_KINDS];
	const char *reason[PMS_ACCESS_KINDS];
};

/* Under a sysroot nothing can be tried, and everything is taken as allowed. */
void pms_access_find(pmustat_host *host, struct pms_access *access);

#endif
