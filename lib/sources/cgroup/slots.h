/* SPDX-License-Identifier: MIT */
/* What both ways of counting say about a cgroup that has no slot, or got it late. */
#ifndef LIB_SOURCES_CGROUP_SLOTS_H
#define LIB_SOURCES_CGROUP_SLOTS_H

#include "sources/cgroup/tree.h"

/* How many cgroups there are at and below those asked for, as far as the kernel says. */
uint64_t pms_cgroups_count(const struct pms_cgroups *cgroups);

/* Finish a value: say why it has no number if @node has no slot, or what its slot lacks or hides.
 */
void pms_cgroup_explain_slot(const struct pms_cgroups *cgroups, const struct pms_cgroup_node *node,
			     const char *why_no_slot, pmustat_value *value);

/* The reason to give if a CPU that should be counted came online too late for it; or NULL. */
const char *pms_cgroups_missed_cpus(const struct pms_scope *scope);

#define PMS_NO_SLOT_LEFT "more cgroups than --max-cgroups allows"
#define PMS_CPU_MISSED "a CPU was not counted for some of the time"

/* How many cgroups are below @directory, or 0 if that is not known. */
uint64_t pms_cgroup_descendants(const struct pms_cgroups *cgroups, const char *directory);

#endif
