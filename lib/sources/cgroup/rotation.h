/* SPDX-License-Identifier: MIT */
/* Keeping the kernel's rotation of multiplexed groups out of step with the cgroups. */
#ifndef LIB_SOURCES_CGROUP_ROTATION_H
#define LIB_SOURCES_CGROUP_ROTATION_H

#include "sources/cgroup/counters.h"
#include "sources/cgroup/program.h"

struct pms_rotation;

/* Sets *@result, in the scope's arena, unless no group can multiplex. The rest accept NULL. */
int pms_rotation_open(const struct pms_cgroup_counters *counters, const struct pms_charge *charge,
		      struct pms_rotation **result, pmustat_error *error);

void pms_rotation_service(struct pms_rotation *rotation);

/* The meter has been read, so a new interval begins. */
void pms_rotation_restart(struct pms_rotation *rotation);

/* @cpu has been offline, which ends its events. */
void pms_rotation_forget_cpu(struct pms_rotation *rotation, int cpu);

void pms_rotation_close(struct pms_rotation *rotation);

#endif
