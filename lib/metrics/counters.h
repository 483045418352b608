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

#endif
