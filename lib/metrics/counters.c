// SPDX-License-Identifier: MIT
/* Counting the counters behind a value. */
#include "metrics/counters.h"

#include "host/topology.h"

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
			count += (!catalog->cpus || pms_cpuset_has(catalog->cpus, cpu)) &&
				 row_has_cpu(catalog->host, row, cpu);
	return count;
}
