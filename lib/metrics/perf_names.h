/* SPDX-License-Identifier: MIT */
/*
 * The names of a metric's events, in the order in which perf 6.12 prints them. That is the order of
 * a hash table, so it depends on the names, on the table's size and on when each name came.
 */
#ifndef LIB_METRICS_PERF_NAMES_H
#define LIB_METRICS_PERF_NAMES_H

#include "metrics/compile.h"

struct pms_perf_name {
	const char *text; /* as the resolver gets it, with / for @ */
	uint64_t hash;
};

/* All zero is empty. Its memory is an arena's. */
struct pms_perf_names {
	struct pms_perf_name *name;
	size_t count;
	unsigned int bits; /* of the hash that choose a bucket */
};

bool pms_perf_names_have(const struct pms_perf_names *names, const char *text);

/* @text must last as long as the set. Returns 0 or -ENOMEM. */
int pms_perf_names_add(struct pms_arena *arena, struct pms_perf_names *names, const char *text);

/* Fill an empty set for one of the tables' metrics, and with @threshold for that too. */
int pms_perf_names_of(struct pms_arena *arena, struct pms_catalog *catalog,
		      const struct pms_compiled *metric, bool threshold,
		      struct pms_perf_names *names, pmustat_error *error);

#endif
