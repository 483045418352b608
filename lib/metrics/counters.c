// SPDX-License-Identifier: MIT
/* Counting the counters behind a value. */
#include "metrics/counters.h"

#include "host/topology.h"
#include "host/uncore.h"

static bool is_in(int wanted, int own)
{
	return wanted < 0 || wanted == own;
}

static bool row_has_cpu(pmustat_host *host, const struct pmustat_row *row, int cpu)
{
	struct pms_cpu_place place;

	if (row->socket < 0 && row->node < 0)
		return is_in(row->cpu, cpu);
	return !pms_cpu_place(host, cpu, &place) && is_in(row->node, place.node) &&
	       is_in(row->socket, place.socket) && is_in(row->die, place.die) &&
	       is_in(row->cache, place.cache) &&
	       (row->core < 0 || row->core == pms_cpu_core(host, cpu));
}

/* Whether the target takes in the part's counter on @cpu. An uncore one serves other CPUs too. */
static bool is_in_target(const struct pms_catalog *catalog, const struct pms_part *part, int cpu)
{
	struct pms_cpuset served;

	if (!catalog->cpus || pms_cpuset_has(catalog->cpus, cpu))
		return true;
	return part->pmu && part->pmu->uncore &&
	       !pms_uncore_cpus(part->pmu, cpu, part->event->per_package, catalog->cpus, &served) &&
	       pms_cpuset_next(&served, -1) >= 0;
}

bool pms_cpus_narrow(const struct pms_catalog *catalog, const struct pms_event *event)
{
	for (const struct pms_part *part = event->parts; part && event->info.machine;
	     part = part->next)
		pms_for_each_cpu(cpu, part->pmu->cpus)
			if (!is_in_target(catalog, part, cpu))
				return true;
	return false;
}

unsigned int pms_row_counters(const struct pms_catalog *catalog, const struct pms_event *event,
			      const struct pmustat_row *row)
{
	const struct pms_cpuset *online;
	unsigned int count = 0;

	if (!event->parts || (!event->info.machine && !catalog->on_cpus))
		return 1;
	if (pms_online_cpus(catalog->host, &online, NULL) < 0)
		return 0;
	for (const struct pms_part *part = event->parts; part; part = part->next)
		pms_for_each_cpu(cpu, pms_part_cpus(part) ? pms_part_cpus(part) : online)
			count += row_has_cpu(catalog->host, row, cpu) &&
				 is_in_target(catalog, part, cpu);
	return count;
}
