// SPDX-License-Identifier: MIT
/* Working out an uncore PMU's CPUs and node from its cpumask and the topology. */
#include "host/uncore.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "host/cpuid.h"
#include "host/topology.h"

/* Arm's DSU and CoreSight PMUs, and HiSilicon's, list their CPUs. Returns 1, 0 or -errno. */
static int read_associated(const struct pms_pmu *pmu, const struct pms_cpuset *among,
			   struct pms_cpuset *cpus)
{
	char path[PATH_MAX];
	int ret;

	snprintf(path, sizeof(path), "%s/associated_cpus", pmu->name);
	ret = pms_cpuset_read(pmu->host->pmus->dir_fd, path, cpus);
	if (ret < 0 || pms_cpuset_next(cpus, -1) < 0)
		return pms_transient(ret);
	for (size_t i = 0; i < PMS_COUNT(cpus->word); i++)
		cpus->word[i] &= among->word[i];
	return 1;
}

int pms_uncore_cpus(const struct pms_pmu *pmu, int cpu, bool per_package,
		    const struct pms_cpuset *among, struct pms_cpuset *cpus)
{
	enum pms_domain domain = per_package ? PMS_DIE : PMS_SOCKET;
	int ret = pms_cpuset_count(pmu->cpus) == 1 ? read_associated(pmu, among, cpus) : 0;

	if (ret)
		return ret < 0 ? ret : 0;
	/* A CPU of a cpumask stands for the widest domain in which it is the only one. */
	while (!(ret = pms_cpu_neighbours(pmu->host, pmu->cpus, cpu, domain, cpus)) &&
	       !per_package && pms_cpuset_count(cpus) > 1)
		domain++;
	if (ret < 0 || pms_cpuset_next(cpus, -1) != cpu) {
		*cpus = (struct pms_cpuset){ 0 };
		return ret;
	}
	return pms_cpu_neighbours(pmu->host, among, cpu, domain, cpus);
}

/* Which of a socket's nodes each memory channel serves under sub-NUMA clustering, repeating. */
static const struct {
	const char *cpuid;
	int nodes;
	const char *node_of_channel;
} clusterings[] = {
	{ "GenuineIntel-6-CF", 2, "0011" },    /* Emerald Rapids */
	{ "GenuineIntel-6-A[DE]", 2, "1100" }, /* Granite Rapids */
	{ "GenuineIntel-6-A[DE]", 3, "110022" },
};

/* The nodes take equal runs of the L3 cache's slices. */
static int node_of_slice(const struct pms_pmu *pmu, int slice, int nodes)
{
	const struct pms_pmus *pmus = pmu->host->pmus;
	int slices = 0;

	for (size_t i = 0; i < pmus->count; i++)
		slices += pms_number_after(pmus->pmu[i].name, "uncore_cha_", INT_MAX) >= 0;
	return slice >= slices || slices % nodes ? -ENODATA : slice * nodes / slices;
}

/* Which of its socket's @nodes the PMU serves; -ENODATA if that is not known. */
static int cluster_of(const struct pms_pmu *pmu, int nodes)
{
	int channel = pms_number_after(pmu->name, "uncore_imc_", INT_MAX),
	    slice = pms_number_after(pmu->name, "uncore_cha_", INT_MAX);
	const char *id;
	int ret = channel < 0 && slice < 0 ? -ENODATA : pms_read_cpuid(pmu->host, NULL, &id);

	for (size_t i = 0; !ret && i < PMS_COUNT(clusterings); i++) {
		const char *map = clusterings[i].node_of_channel;

		ret = clusterings[i].nodes == nodes ? pms_cpuid_matches(clusterings[i].cpuid, id)
						    : 0;
		if (ret > 0)
			return slice < 0 ? map[channel % strlen(map)] - '0'
					 : node_of_slice(pmu, slice, nodes);
	}
	return ret < 0 ? ret : -ENODATA;
}

/* Put in @result those of @cpus that are in the lowest node above @after, and return that node. */
static int next_node(pmustat_host *host, const struct pms_cpuset *cpus, int after,
		     struct pms_cpuset *result)
{
	int node = INT_MAX;

	pms_for_each_cpu(cpu, cpus) {
		struct pms_cpu_place place;
		int ret = pms_cpu_place(host, cpu, &place);

		if (ret < 0)
			return ret;
		if (place.node <= after || place.node > node)
			continue;
		if (place.node < node)
			*result = (struct pms_cpuset){ 0 };
		node = place.node;
		pms_cpuset_add(result, cpu);
	}
	return node == INT_MAX ? -ENODATA : node;
}

int pms_uncore_node(const struct pms_pmu *pmu, struct pms_cpuset *cpus)
{
	struct pms_cpuset own;
	int nodes = 0, node = -1, cluster;

	while ((node = next_node(pmu->host, cpus, node, &own)) >= 0)
		nodes++;
	if (pms_transient(node) || nodes <= 1)
		return pms_transient(node) ? node : 1;
	cluster = cluster_of(pmu, nodes);
	if (cluster < 0)
		return pms_transient(cluster);
	for (node = -1; cluster-- >= 0;)
		node = next_node(pmu->host, cpus, node, &own);
	*cpus = own;
	return 1;
}
