/* SPDX-License-Identifier: MIT */
/* The time that cgroups wait for a CPU, their CPU limit, memory and I/O. */
#ifndef LIB_SOURCES_CGROUP_WAITS_H
#define LIB_SOURCES_CGROUP_WAITS_H

#include "sources/source.h"

/* A status with its @reason if @kind needs pressure files that the kernel lacks; 0; or -errno. */
int pms_waits_offered(pmustat_host *host, enum pms_event_kind kind, const char **reason);

#endif
