// SPDX-License-Identifier: MIT
/* Online CPUs and their cores, caches, dies, sockets and nodes. */
#include "host/topology.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define CPU_DIR "sys/devices/system/cpu"
#define NODE_DIR "sys/devices/system/node"

struct pms_topology {
	struct pms_cpuset online, placed;
	bool online_read;
	struct pms_cpu_place *place; /* by CPU number */
};

static struct pms_topology *topology_of(pmustat_host *host)
{
	if (!host->topology)
		host->topology = pms_arena_alloc(&host->arena, 1, sizeof(*host->topology));
	return host->topology;
}

/* The number in a name such as "cpu12", or -1. */
static int number_after(const char *name, const char *prefix)
{
	uint64_t number;

	if (!pms_starts_with(name, prefix) || pms_parse_u64(name + strlen(prefix), &number) < 0)
		return -1;
	return number < PMS_CPU_LIMIT ? (int)number : -1;
}

/* Kernels give -1, or no file, for an id that they do not know. */
static int read_id(const pmustat_host *host, int cpu, const char *file, int unknown)
{
	char path[128];
	uint64_t id;

	snprintf(path, sizeof(path), CPU_DIR "/cpu%d/%s", cpu, file);
	return pms_read_u64(host->root_fd, path, &id) < 0 || id > INT_MAX ? unknown : (int)id;
}

struct census {
	const pmustat_host *host;
	struct pms_cpuset *online;
};

/* A CPU that cannot be taken offline has no file to say so. */
static int count_cpu(void *context, const char *name, unsigned char type)
{
	const struct census *census = context;
	int cpu = number_after(name, "cpu");

	(void)type;
	if (cpu >= 0 && read_id(census->host, cpu, "online", 1))
		pms_cpuset_add(census->online, cpu);
	return 0;
}

int pms_read_online_cpus(pmustat_host *host, struct pms_cpuset *online)
{
	int ret = pms_cpuset_read(host->root_fd, CPU_DIR "/online", online);

	/* Captures of some machines have only the CPUs' own directories. */
	if (ret == -ENOENT) {
		*online = (struct pms_cpuset){ 0 };
		ret = pms_walk_dir(host->root_fd, CPU_DIR, count_cpu,
				   &(struct census){ host, online });
	}
	/* A made-up machine that says nothing of CPUs has those that its events are opened on. */
	if (ret == -ENOENT && host->sysroot)
		ret = pms_cpuset_read(AT_FDCWD, "/" CPU_DIR "/online", online);
	return !ret && pms_cpuset_next(online, -1) < 0 ? -EINVAL : ret;
}

int pms_online_cpus(pmustat_host *host, const struct pms_cpuset **online, pmustat_error *error)
{
	struct pms_topology *topology = topology_of(host);

	if (!topology)
		return pms_no_memory(error);
	if (!topology->online_read) {
		int ret = pms_read_online_cpus(host, &topology->online);

		if (ret < 0)
			return pms_fail_system(error, ret, "cannot read %s/" CPU_DIR "/online",
					       host->sysroot ? host->sysroot : "");
		topology->online_read = true;
	}
	*online = &topology->online;
	return 0;
}

/* Where firmware gives the cache no id, its lowest CPU serves as one. */
static int cache_id(const pmustat_host *host, int cpu, int index, int unknown)
{
	struct pms_cpuset sharers;
	char path[128];

	snprintf(path, sizeof(path), CPU_DIR "/cpu%d/cache/index%d/shared_cpu_list", cpu, index);
	if (!pms_cpuset_read(host->root_fd, path, &sharers) && pms_cpuset_has(&sharers, cpu))
		unknown = pms_cpuset_next(&sharers, -1);
	snprintf(path, sizeof(path), "cache/index%d/id", index);
	return read_id(host, cpu, path, unknown);
}

/* A machine with no L3 counts each socket as one domain. */
static int cache_of(const pmustat_host *host, int cpu, int socket)
{
	for (int index = 0;; index++) {
		char file[64];
		int level;

		snprintf(file, sizeof(file), "cache/index%d/level", index);
		level = read_id(host, cpu, file, -1);
		if (level < 0)
			return socket;
		if (level == 3)
			return cache_id(host, cpu, index, socket);
	}
}

/* A cpumap is hexadecimal, highest CPU first, with commas between words. */
static int read_cpumap(const pmustat_host *host, const char *path, struct pms_cpuset *cpus)
{
	char text[PMS_CPU_LIMIT / 3];
	int length = pms_read_text(host->root_fd, path, text, sizeof(text));

	*cpus = (struct pms_cpuset){ 0 };
	for (int at = length - 1, cpu = 0; at >= 0 && cpu < PMS_CPU_LIMIT; at--) {
		if (text[at] == ',')
			continue;
		cpus->word[cpu / 64] |= strtoull((char[]){ text[at], '\0' }, NULL, 16) << cpu % 64;
		cpu += 4;
	}
	return length < 0 ? length : 0;
}

static int place_node(void *context, const char *name, unsigned char type)
{
	pmustat_host *host = context;
	int node = number_after(name, "node");
	struct pms_cpuset cpus;
	char path[128];

	(void)type;
	if (node < 0)
		return 0;
	snprintf(path, sizeof(path), NODE_DIR "/node%d/cpulist", node);
	if (pms_cpuset_read(host->root_fd, path, &cpus) < 0) {
		snprintf(path, sizeof(path), NODE_DIR "/node%d/cpumap", node);
		if (read_cpumap(host, path, &cpus) < 0)
			return 0;
	}
	pms_for_each_cpu(cpu, &cpus)
		host->topology->place[cpu].node = node;
	return 0;
}

static int find_place(pmustat_host *host, int cpu, struct pms_cpu_place *result)
{
	struct pms_topology *topology = topology_of(host);
	struct pms_cpu_place *place;

	if (!topology)
		return -ENOMEM;
	if (!topology->place) {
		topology->place = pms_arena_alloc(&host->arena, PMS_CPU_LIMIT, sizeof(*place));
		if (!topology->place)
			return -ENOMEM;
		/* A kernel without NUMA has no such directory, and one node. */
		pms_walk_dir(host->root_fd, NODE_DIR, place_node, host);
	}
	place = &topology->place[cpu];
	if (!pms_cpuset_has(&topology->placed, cpu)) {
		place->socket = read_id(host, cpu, "topology/physical_package_id", 0);
		place->die = read_id(host, cpu, "topology/die_id", 0);
		place->core = read_id(host, cpu, "topology/core_id", cpu);
		place->cache = cache_of(host, cpu, place->socket);
		pms_cpuset_add(&topology->placed, cpu);
	}
	*result = *place;
	return 0;
}

int pms_cpu_place(pmustat_host *host, int cpu, struct pms_cpu_place *result)
{
	return pms_heeding(&host->mishap, NULL, find_place(host, cpu, result));
}
