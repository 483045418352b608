/* SPDX-License-Identifier: MIT */
/* The part of a machine that an uncore PMU counts for. */
#ifndef LIB_HOST_UNCORE_H
#define LIB_HOST_UNCORE_H

#include "host/pmu.h"

/*
 * Put in @cpus those of @among that @pmu counts for when it is opened on @cpu, one of its cpumask.
 * For a @per_package event, only the first of the cpumask on each die has any. 0 or -errno.
 */
int pms_uncore_cpus(const struct pms_pmu *pmu, int cpu, bool per_package,
		    const struct pms_cpuset *among, struct pms_cpuset *cpus);

/*
 * Narrow all the @cpus that @pmu counts for to the NUMA node that it serves. Returns 1; 0 if it
 * serves several nodes, or an unknown one of them; or -errno.
 */
int pms_uncore_node(const struct pms_pmu *pmu, struct pms_cpuset *cpus);

#endif
