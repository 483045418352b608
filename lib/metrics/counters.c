// SPDX-License-Identifier: MIT
/* Counting the counters behind a value. */
#include "metrics/counters.h"

#include <math.h>

#include "host/topology.h"
#include "host/uncore.h"
#include "plan/plan.h"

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

static double count_in(const pmustat_snapshot *snapshot, size_t row, size_t column)
{
	const pmustat_value *value = &pmustat_snapshot_values(snapshot, row)[column];
	const struct pmustat_rest *rests = pmustat_snapshot_rests(snapshot, row);

	return !value->absent && pmustat_status_about(value->status)->complete
		       ? (double)value->count + (rests ? rests[column].count : 0)
		       : NAN;
}

double pms_row_core_count(const pmustat_snapshot *snapshot, size_t row, size_t column)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(snapshot);
	const struct pms_part *part = plan->events.event[column]->parts;
	const struct pmustat_row *own = pmustat_snapshot_row(snapshot, row), *other;
	const struct pms_cpuset *online;
	struct pms_cpuset threads = { 0 };
	size_t width = 0, found = 0;
	double sum = 0;

	if (pms_online_cpus(plan->host, &online, NULL) < 0)
		return NAN;
	pms_for_each_cpu(cpu, part && !part->next ? pms_part_cpus(part) ?: online : online) {
		if (!row_has_cpu(plan->host, own, cpu) ||
		    (plan->cpus && !pms_cpuset_has(plan->cpus, cpu)))
			continue;
		if (pms_cpu_neighbours(plan->host, online, cpu, PMS_CORE, &threads) < 0 ||
		    (width && width != pms_cpuset_count(&threads)))
			return NAN;
		width = pms_cpuset_count(&threads);
	}
	if (own->cpu < 0)
		return count_in(snapshot, row, column) * (double)width;
	for (size_t i = 0; (other = pmustat_snapshot_row(snapshot, i)); i++) {
		if (other->cpu >= 0 && pms_cpuset_has(&threads, other->cpu)) {
			sum += count_in(snapshot, i, column);
			found++;
		}
	}
	return found == width ? sum : NAN;
}
