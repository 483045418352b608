/* SPDX-License-Identifier: MIT */
/* Totals over time, which never fall. */
#ifndef LIB_METER_TOTALS_H
#define LIB_METER_TOTALS_H

#include "meter/snapshot.h"

struct pms_total {
	pmustat_value value;
	struct pms_lapses lapses;
	/* Of intervals too short for a turn on a counter, which a later one is to estimate. */
	uint64_t owed_ns, owed_count;
	uint64_t calls; /* in the first of a subject's block */
};

/* All zero is empty. Each subject has a block of rows, at its index. */
struct pms_totals {
	struct pms_total *total;
	uint64_t *key;
	size_t total_capacity, key_capacity;
	bool used;
	pmustat_snapshot *removed; /* has the subjects that left since the last snapshot; or NULL */
};

/* Add the scope's last interval, which ended at @time_ns, and replace its values with the totals.
 */
int pms_totals_add(struct pms_totals *totals, const struct pms_scope *scope,
		   const struct pms_grid *grid, uint64_t time_ns);

/* Give a snapshot of the totals their lapses. */
int pms_totals_date(const struct pms_totals *totals, const struct pms_scope *scope,
		    pmustat_snapshot *snapshot);

/* Empty them, but keep the memory. */
void pms_totals_clear(struct pms_totals *totals);

void pms_totals_free(struct pms_totals *totals);

#endif
