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
	bool online_read, nodes_read, cores_read;
	struct pms_cpu_place *place; /* by CPU number */
	int *core;		     /* the same */
};

static struct pms_topology *topology_of(pmustat_host *host)
{
	if (!host->topology)
		host->topology = pms_arena_alloc(&host->arena, 1, sizeof(*host->topology));
	return host->topology;
}

/* The id, or a transient failure. Kernels give -1, or no file, for an id that is @unknown. */
static int read_id(const pmustat_host *host, int cpu, const char *file, int unknown)
{
	char path[128];
	uint64_t id;
	int ret;

	snprintf(path, sizeof(path), CPU_DIR "/cpu%d/%s", cpu, file);
	ret = pms_read_u64(host->root_fd, path, &id);
	if (pms_transient(ret))
		return ret;
	return ret < 0 || id > INT_MAX ? unknown : (int)id;
}

struct scan {
	const pmustat_host *host;
	struct pms_cpuset *online;
};

/* A CPU that cannot be taken offline has no file "online". */
static int add_if_online(void *context, const char *name, unsigned char type)
{
	const struct scan *scan = context;
	int cpu = pms_number_after(name, "cpu", PMS_CPU_LIMIT - 1);
	int online = cpu < 0 ? 0 : read_id(scan->host, cpu, "online", 1);

	(void)type;
	if (online > 0)
		pms_cpuset_add(scan->online, cpu);
	return pms_transient(online);
}

int pms_read_online_cpus(pmustat_host *host, struct pms_cpuset *online)
{
	int ret = pms_cpuset_read(host->root_fd, CPU_DIR "/online", online);

	/* Captures of some machines have only the CPUs' own directories. */
	if (ret == -ENOENT) {
		*online = (struct pms_cpuset){ 0 };
		ret = pms_walk_dir(host->root_fd, CPU_DIR, add_if_online,
				   &(struct scan){ host, online });
	}
	/* A sysroot with no CPU directory takes the live machine's CPUs. */
	if (ret == -ENOENT && host->sysroot)
		ret = pms_cpuset_read(AT_FDCWD, "/" CPU_DIR "/online", online);
	return !ret && pms_cpuset_next(online, -1) < 0 ? -EINVAL : ret;
}

bool pms_cpu_came_online(pmustat_host *host, const struct pms_cpuset *known)
{
	struct pms_cpuset online;

	if (pms_read_online_cpus(host, &online) < 0)
		return false;
	pms_for_each_cpu(cpu, &online)
		if (!pms_cpuset_has(known, cpu))
			return true;
	return false;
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

/*
 * The lowest CPU in a set that @cpu belongs to, or a transient failure. The set is in the file
 * @name with "_list" added, or on old kernels in @name itself as a map.
 */
static int first_sibling(const pmustat_host *host, int cpu, const char *name, int unknown)
{
	struct pms_cpuset siblings;
	char path[128];
	int length = snprintf(path, sizeof(path), CPU_DIR "/cpu%d/%s_list", cpu, name);
	int ret = pms_cpuset_read(host->root_fd, path, &siblings);

	path[length - strlen("_list")] = '\0';
	if (ret == -ENOENT)
		ret = read_cpumap(host, path, &siblings);
	if (pms_transient(ret))
		return ret;
	return !ret && pms_cpuset_has(&siblings, cpu) ? pms_cpuset_next(&siblings, -1) : unknown;
}

/* Where firmware gives a package or a cache no id, its lowest CPU serves as one. */
static int id_or_first_sibling(const pmustat_host *host, int cpu, const char *id_file,
			       const char *siblings, int unknown)
{
	int id = read_id(host, cpu, id_file, INT_MAX);

	return id == INT_MAX ? first_sibling(host, cpu, siblings, unknown) : id;
}

int pms_cpu_cluster(const pmustat_host *host, int cpu)
{
	return read_id(host, cpu, "topology/cluster_id", 0);
}

int pms_cpu_cache(const pmustat_host *host, int cpu, int wanted_level, int unknown)
{
	for (int index = 0;; index++) {
		char file[64], siblings[64];
		int level;

		snprintf(file, sizeof(file), "cache/index%d/level", index);
		level = read_id(host, cpu, file, 0);
		if (level <= 0)
			return level ? level : unknown;
		if (level != wanted_level)
			continue;
		snprintf(file, sizeof(file), "cache/index%d/id", index);
		snprintf(siblings, sizeof(siblings), "cache/index%d/shared_cpu", index);
		return id_or_first_sibling(host, cpu, file, siblings, unknown);
	}
}

static int read_node(void *context, const char *name, unsigned char type)
{
	pmustat_host *host = context;
	int node = pms_number_after(name, "node", PMS_CPU_LIMIT - 1), ret;
	struct pms_cpuset cpus;
	char path[128];

	(void)type;
	if (node < 0)
		return 0;
	snprintf(path, sizeof(path), NODE_DIR "/node%d/cpulist", node);
	ret = pms_cpuset_read(host->root_fd, path, &cpus);
	if (ret < 0 && !pms_transient(ret)) {
		snprintf(path, sizeof(path), NODE_DIR "/node%d/cpumap", node);
		ret = read_cpumap(host, path, &cpus);
	}
	if (ret < 0)
		return pms_transient(ret);
	pms_for_each_cpu(cpu, &cpus)
		host->topology->place[cpu].node = node;
	return 0;
}

static int read_nodes(pmustat_host *host, struct pms_topology *topology)
{
	int ret;

	if (!topology->place)
		topology->place =
			pms_arena_alloc(&host->arena, PMS_CPU_LIMIT, sizeof(*topology->place));
	if (!topology->place)
		return -ENOMEM;
	/* A kernel without NUMA has no such directory, and one node. */
	ret = pms_transient(pms_walk_dir(host->root_fd, NODE_DIR, read_node, host));
	topology->nodes_read = !ret;
	return ret;
}

static int read_place(const pmustat_host *host, int cpu, struct pms_cpu_place *place)
{
	place->socket = id_or_first_sibling(host, cpu, "topology/physical_package_id",
					    "topology/core_siblings", 0);
	if (place->socket < 0)
		return place->socket;
	place->die = read_id(host, cpu, "topology/die_id", 0);
	if (place->die < 0)
		return place->die;
	place->core = first_sibling(host, cpu, "topology/thread_siblings", INT_MAX);
	if (place->core == INT_MAX)
		place->core = read_id(host, cpu, "topology/core_id", cpu);
	if (place->core < 0)
		return place->core;
	/* A machine with no L3 counts each socket as one domain. */
	place->cache = pms_cpu_cache(host, cpu, 3, place->socket);
	return pms_transient(place->cache);
}

int pms_cpu_place(pmustat_host *host, int cpu, struct pms_cpu_place *result)
{
	struct pms_topology *topology = topology_of(host);
	int ret;

	if (!topology)
		return -ENOMEM;
	ret = topology->nodes_read ? 0 : read_nodes(host, topology);
	if (!ret && !pms_cpuset_has(&topology->placed, cpu))
		ret = read_place(host, cpu, &topology->place[cpu]);
	if (ret < 0)
		return ret;
	pms_cpuset_add(&topology->placed, cpu);
	*result = topology->place[cpu];
	return 0;
}

static bool share(const struct pms_cpu_place *a, const struct pms_cpu_place *b,
		  enum pms_domain domain)
{
	return a->socket == b->socket && (domain < PMS_DIE || a->die == b->die) &&
	       (domain < PMS_CACHE || a->cache == b->cache) &&
	       (domain < PMS_CORE || a->core == b->core) && (domain < PMS_CPU || a == b);
}

/* Callers ask this for every CPU, so it goes through the set a word at a time. */
int pms_cpu_neighbours(pmustat_host *host, const struct pms_cpuset *set, int cpu,
		       enum pms_domain domain, struct pms_cpuset *result)
{
	struct pms_cpu_place unused;
	int ret = pms_cpu_place(host, cpu, &unused);
	const struct pms_topology *topology = host->topology;

	*result = (struct pms_cpuset){ 0 };
	for (int word = 0; !ret && word < (int)PMS_COUNT(set->word); word++) {
		uint64_t left = set->word[word] & ~topology->placed.word[word];

		for (; !ret && left; left &= left - 1)
			ret = pms_cpu_place(host, word * 64 + __builtin_ctzll(left), &unused);
		for (left = set->word[word]; !ret && left; left &= left - 1) {
			int each = word * 64 + __builtin_ctzll(left);

			if (share(&topology->place[each], &topology->place[cpu], domain))
				pms_cpuset_add(result, each);
		}
	}
	return ret;
}

struct core {
	int socket, die, id;
	int key; /* as in struct pms_cpu_place */
};

static int compare_cores(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct core, key));
}

/*
 * Fill @cores in order of first CPU, and set each CPU's entry in topology->core to its core's index
 * there. Returns the number of cores.
 */
static int list_cores(pmustat_host *host, struct pms_topology *topology, struct core *cores)
{
	int count = 0;

	pms_for_each_cpu(cpu, &topology->online) {
		struct pms_cpu_place place;
		int ret = pms_cpu_place(host, cpu, &place), index = count - 1, id;

		if (ret < 0)
			return ret;
		while (index >= 0 &&
		       (cores[index].key != place.core || cores[index].socket != place.socket ||
			cores[index].die != place.die))
			index--;
		topology->core[cpu] = index < 0 ? count : index;
		if (index >= 0)
			continue;
		id = read_id(host, cpu, "topology/core_id", cpu);
		if (id < 0)
			return id;
		cores[count++] = (struct core){ place.socket, place.die, id, place.core };
	}
	return count;
}

static bool has_repeats(struct core *cores, int count)
{
	qsort(cores, count, sizeof(*cores), compare_cores);
	for (int i = 1; i < count; i++)
		if (!compare_cores(&cores[i - 1], &cores[i]))
			return true;
	return false;
}

static int read_cores(pmustat_host *host, struct pms_topology *topology)
{
	size_t most = pms_cpuset_count(&topology->online);
	struct core *cores = calloc(2 * most, sizeof(*cores));
	int count;

	if (!topology->core)
		topology->core = pms_arena_alloc(&host->arena, PMS_CPU_LIMIT, sizeof(int));
	count = cores && topology->core ? list_cores(host, topology, cores) : -ENOMEM;
	if (count > 0 && !has_repeats(memcpy(cores + most, cores, most * sizeof(*cores)), count))
		pms_for_each_cpu(cpu, &topology->online)
			topology->core[cpu] = cores[topology->core[cpu]].id;
	free(cores);
	topology->cores_read = count > 0;
	return pms_transient(count);
}

int pms_cpu_core(pmustat_host *host, int cpu)
{
	const struct pms_cpuset *online;
	int ret = pms_online_cpus(host, &online, NULL);

	if (!ret && !host->topology->cores_read)
		ret = read_cores(host, host->topology);
	return ret < 0 ? ret : host->topology->core[cpu];
}
