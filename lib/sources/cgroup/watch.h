/* SPDX-License-Identifier: MIT */
/* Following mkdir and rmdir with inotify, where no BPF program reports them. */
#ifndef LIB_SOURCES_CGROUP_WATCH_H
#define LIB_SOURCES_CGROUP_WATCH_H

#include "sources/cgroup/tree.h"

/* Set cgroups->watch; or, if inotify is not to be had, cgroups->unwatched. */
int pms_watch_open(struct pms_cgroups *cgroups, pmustat_error *error);

/* The next three do nothing without a watch. A directory is watched before it is read. */
int pms_watch_add(struct pms_cgroups *cgroups, struct pms_cgroup_node *node);
void pms_watch_drop(struct pms_cgroup_watch *watch, struct pms_cgroup_node *node);
void pms_watch_close(struct pms_cgroups *cgroups);

/* Apply what has happened since the last call. */
int pms_watch_drain(struct pms_cgroups *cgroups);

/* Empty a tsearch() tree, leaving its items alone. */
void pms_clear_index(void **index);

#endif
