// SPDX-License-Identifier: MIT
/* Noticing that a marked program has closed its markers' descriptors. */
#include "regions/canary.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "events/open.h"

/* Each fork copies the table of descriptors up to the highest. */
#define LEAST_FD 512

int pms_canary_least_fd(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return (int)MIN(limit.rlim_cur / 2, LEAST_FD);
}

uint64_t pms_canary_id(const struct pms_canary *canary)
{
	return canary->id && pms_event_id(canary->fd) == canary->id ? canary->id : 0;
}

void pms_canary_open(struct pms_canary *canary)
{
	struct pms_open how = pms_own_thread;

	how.least_fd = pms_canary_least_fd();
	canary->fd = pms_open_encoding(&pms_user_dummy, &how);
	canary->id = pms_event_id(canary->fd);
}
