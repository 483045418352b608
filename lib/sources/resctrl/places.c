// SPDX-License-Identifier: MIT
/* Matching L3 domains with CPUs, and so with the rows of a split. */
#include "sources/resctrl/places.h"

#include <stdlib.h>

#include "host/topology.h"

struct extent {
	unsigned int counted, uncounted; /* its online CPUs, in the scope and outside it */
	int place;			 /* of the first that is counted */
	bool divided;			 /* between places */
};

/* Nodes are told apart only where it matters, so that a copy of resctrl need not describe them. */
static bool is_in(const struct pms_scope *scope, const struct pms_cpu_place *where,
		  const struct pms_resctrl_domain *domain)
{
	enum pmustat_split split = scope->options.split;
	bool by_node = scope->options.cpus || split == PMUSTAT_SPLIT_NODE ||
		       split == PMUSTAT_SPLIT_CORE || split == PMUSTAT_SPLIT_CPU;

	return where->cache == domain->cache &&
	       (!by_node || domain->node < 0 || where->node == domain->node);
}

static int measure(struct pms_scope *scope, const struct pms_resctrl_domain *domain,
		   struct extent *extent, pmustat_error *error)
{
	const struct pms_cpuset *online = &scope->cpus;
	int ret = scope->options.cpus ? pms_online_cpus(scope->host, &online, error) : 0;

	*extent = (struct extent){ 0 };
	if (ret < 0)
		return ret;
	pms_for_each_cpu(cpu, online) {
		struct pms_cpu_place where;

		ret = pms_cpu_place(scope->host, cpu, &where);
		if (ret < 0)
			return pms_fail_system(error, ret, "cannot read the topology of CPU %d",
					       cpu);
		if (!is_in(scope, &where, domain))
			continue;
		if (!pms_cpuset_has(&scope->cpus, cpu))
			extent->uncounted++;
		else if (!extent->counted++)
			extent->place = scope->place_of_cpu[cpu];
		else if (extent->place != scope->place_of_cpu[cpu])
			extent->divided = true;
	}
	return 0;
}

/* A copy of resctrl may come without the files that tell which CPUs share each cache. */
static int add_place(struct pms_scope *scope, int cache, struct extent *extent,
		     pmustat_error *error)
{
	struct pmustat_row *places =
		reallocarray(scope->place, scope->place_count + 1, sizeof(*places));

	if (!places)
		return pms_no_memory(error);
	scope->place = places;
	extent->place = scope->place_count++;
	places[extent->place] = places[0];
	places[extent->place].cache = cache;
	places[extent->place].cpu_count = 0;
	return 0;
}

static bool has_package(const struct pms_resctrl *fs, int package)
{
	for (size_t i = 0; i < fs->domain_count; i++)
		if (fs->domain[i].package == package)
			return true;
	return false;
}

const char *pms_resctrl_packages(struct pms_resctrl *fs, struct pms_scope *scope)
{
	if (scope->options.cpus ||
	    (scope->options.split && scope->options.split != PMUSTAT_SPLIT_SOCKET))
		return "resctrl measures the energy of whole packages; leave out -C, and split only with --per-socket";
	pms_for_each_cpu(cpu, &scope->cpus) {
		struct pms_cpu_place where;
		bool known = pms_cpu_place(scope->host, cpu, &where) >= 0 && where.socket >= 0;

		for (size_t i = 0; known && i < fs->domain_count && !has_package(fs, where.socket);
		     i++)
			if (fs->domain[i].package < 0 && is_in(scope, &where, &fs->domain[i]))
				fs->domain[i].package = where.socket;
		if (!known || !has_package(fs, where.socket))
			return "the package of a CPU, or its L3, is not known";
	}
	return NULL;
}

static int too_fine(pmustat_error *error)
{
	pms_fail(error, -EOPNOTSUPP, "resctrl measures whole L3 domains");
	pms_remedy(error, "use --per-cache, and with -C name all the CPUs of a domain");
	return -EOPNOTSUPP;
}

/* Per CPU or core, a domain goes in the row of its first one, as uncore events do. */
static bool fits(enum pmustat_split split, const struct extent *extent)
{
	return !extent->uncounted &&
	       (!extent->divided || split == PMUSTAT_SPLIT_CPU || split == PMUSTAT_SPLIT_CORE);
}

int pms_resctrl_places(struct pms_resctrl *fs, struct pms_scope *scope, size_t *place_of_domain,
		       pmustat_error *error)
{
	enum pmustat_split split = scope->options.split;
	bool restricted = scope->options.cpus;
	size_t kept = 0;

	if (split == PMUSTAT_SPLIT_THREAD) {
		pms_fail(error, -EOPNOTSUPP, "monitor ids are too scarce to give each thread one");
		pms_remedy(error, "leave out --per-thread, or name one thread with -t");
		return -EOPNOTSUPP;
	}
	if (split == PMUSTAT_SPLIT_NONE && !restricted)
		return 0;
	for (size_t i = 0; i < fs->domain_count; i++) {
		struct extent extent;
		int ret = measure(scope, &fs->domain[i], &extent, error);

		if (ret < 0)
			return ret;
		if (restricted && !extent.counted)
			continue;
		if (!extent.counted && split != PMUSTAT_SPLIT_CACHE)
			return pms_fail(error, -EOPNOTSUPP,
					"no CPU is known to use L3 domain %d; try --per-cache",
					fs->domain[i].cache);
		if (!fits(split, &extent))
			return too_fine(error);
		if (!extent.counted && kept && fs->domain[kept - 1].cache == fs->domain[i].cache)
			extent.place = place_of_domain[kept - 1];
		else if (!extent.counted &&
			 add_place(scope, fs->domain[i].cache, &extent, error) < 0)
			return -ENOMEM;
		place_of_domain[kept] = extent.place;
		fs->domain[kept++] = fs->domain[i];
	}
	fs->domain_count = kept;
	fs->some_domains = scope->options.cpus;
	return kept ? 0 : too_fine(error);
}
