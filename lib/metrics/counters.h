/* SPDX-License-Identifier: MIT */
/* How many counters are added up in a row's count of an event. */
#ifndef LIB_METRICS_COUNTERS_H
#define LIB_METRICS_COUNTERS_H

#include "events/event.h"
#include "metrics/catalog.h"

/* One for each PMU instance on each of the row's CPUs; 1 for an event that follows tasks. */
unsigned int pms_row_counters(const struct pms_catalog *catalog, const struct pms_event *event,
			      const struct pmustat_row *row);

/* Whether -C leaves out some of an uncore event's counters. */
bool pms_cpus_narrow(const struct pms_catalog *catalog, const struct pms_event *event);

/*
 * The count of @column on the core of each of the row's CPUs, added up. NaN unless the snapshot has
 * a complete count for every thread of those cores, and they all have as many threads.
 */
double pms_row_core_count(const pmustat_snapshot *snapshot, size_t row, size_t column);

#endif
