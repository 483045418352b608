/* SPDX-License-Identifier: MIT */
/* Which cgroups the user asked for. */
#ifndef LIB_SOURCES_CGROUP_SELECT_H
#define LIB_SOURCES_CGROUP_SELECT_H

#include "sources/cgroup/tree.h"

/* Choose the mount, and fill in the requests, patterns and levels from the scope's options. */
int pms_cgroups_select(struct pms_cgroups *cgroups, pmustat_error *error);
void pms_cgroups_deselect(struct pms_cgroups *cgroups);

#endif
