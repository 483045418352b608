/* SPDX-License-Identifier: MIT */
/* Which CPUs are online, and where each sits. */
#ifndef LIB_HOST_TOPOLOGY_H
#define LIB_HOST_TOPOLOGY_H

#include "base/cpuset.h"
#include "host/host.h"

/* An id that the machine does not give is 0, as on a machine that has only one. */
struct pms_cpu_place {
	int core; /* tells the cores of a die apart; pms_cpu_core() gives the id to show */
	int cache, die, socket, node;
};

/* The CPUs that were online at the first call. */
int pms_online_cpus(pmustat_host *host, const struct pms_cpuset **online, pmustat_error *error);

/* The CPUs that are online now. */
int pms_read_online_cpus(pmustat_host *host, struct pms_cpuset *online);

/* Whether a CPU that is not among @known is online now. */
bool pms_cpu_came_online(pmustat_host *host, const struct pms_cpuset *known);

/* Reads the files for this CPU on first use. Returns 0 or a transient failure. */
int pms_cpu_place(pmustat_host *host, int cpu, struct pms_cpu_place *result);

/*
 * The id of an online CPU's core, unique within its die; or -errno. It is core_id, unless that
 * repeats, as it does across Arm's clusters: then cores are numbered in order of their first CPUs.
 * The first call reads every CPU's files.
 */
int pms_cpu_core(pmustat_host *host, int cpu);

/* The id of a CPU's cluster, or a transient failure. */
int pms_cpu_cluster(const pmustat_host *host, int cpu);

/* The same for its cache of this level, or @unknown. */
int pms_cpu_cache(const pmustat_host *host, int cpu, int wanted_level, int unknown);

enum pms_domain {
	PMS_SOCKET,
	PMS_DIE,
	PMS_CACHE,
	PMS_CORE,
	PMS_CPU
};

/* Put in @result the CPUs of @set that share a @domain with @cpu. Returns 0 or -errno. */
int pms_cpu_neighbours(pmustat_host *host, const struct pms_cpuset *set, int cpu,
		       enum pms_domain domain, struct pms_cpuset *result);

#endif
