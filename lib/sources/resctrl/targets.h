/* SPDX-License-Identifier: MIT */
/* What a tracker can watch. Each call sets tracker->target, which the tracker then closes. */
#ifndef LIB_SOURCES_RESCTRL_TARGETS_H
#define LIB_SOURCES_RESCTRL_TARGETS_H

#include "sources/resctrl/migrations.h"
#include "sources/resctrl/tracker.h"

/* A command, processes, threads or the calling thread, as the one @monitor. */
int pms_resctrl_tasks_open(struct pms_tracker *tracker, const struct pms_scope *scope,
			   uint32_t *monitor);

/* The scope's cgroups, with a monitor for each that is reported. */
int pms_resctrl_cgroups_open(struct pms_tracker *tracker, struct pms_scope *scope,
			     pmustat_error *error);

/* The monitor of the cgroup at this position in the report, after a tick. */
uint32_t pms_resctrl_cgroups_monitor(const struct pms_tracker *tracker, size_t position);

/* 1 if a cgroup or its threads are known to have changed since the last tick; 0; or -errno. */
int pms_resctrl_cgroups_changed(struct pms_tracker *tracker);

const struct pms_migrations *pms_resctrl_cgroups_migrations(const struct pms_tracker *tracker);

#endif
