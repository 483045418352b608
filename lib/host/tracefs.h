/* SPDX-License-Identifier: MIT */
/* The directory of tracepoints. */
#ifndef LIB_HOST_TRACEFS_H
#define LIB_HOST_TRACEFS_H

#include "host/host.h"

struct pms_tracefs {
	int events_fd; /* or the -errno that trying gave */
};

/*
 * A descriptor for tracefs's events directory, which the host owns. Otherwise -EACCES if it takes
 * a privilege, -ENOENT if there is none, or another -errno.
 */
int pms_tracefs(pmustat_host *host);

/* The status and the reason for a failure to read tracefs. */
enum pmustat_status pms_tracefs_refusal(pmustat_host *host, int code, const char **reason);

#endif
