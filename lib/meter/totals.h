/* SPDX-License-Identifier: MIT */
/* Totals over time, which never fall. */
#ifndef LIB_METER_TOTALS_H
#define LIB_METER_TOTALS_H

#include "sources/source.h"

/* All zero is empty. Rows are kept in blocks of one cgroup each, known by its key. */
struct pms_totals {
	pmustat_value *value;
	uint64_t *id;
	size_t value_capacity, id_capacity;
};

/*
 * Add @rows of @values to the block @key, and replace them with its totals. A new @id starts the
 * block from nothing.
 */
int pms_totals_add(struct pms_totals *totals, const pmustat_plan *plan, size_t key, uint64_t id,
		   pmustat_value *values, size_t rows);

void pms_totals_free(struct pms_totals *totals);

#endif
