/* SPDX-License-Identifier: MIT */
/* Totals over time, which never fall. */
#ifndef LIB_METER_TOTALS_H
#define LIB_METER_TOTALS_H

#include "sources/source.h"

/* All zero is empty. Each subject has a block of rows, at its slot. */
struct pms_totals {
	pmustat_value *value;
	uint64_t *key;
	size_t value_capacity, key_capacity;
	bool used;
};

/* Add @rows of @values to the subject's totals, and replace them with those. */
int pms_totals_add(struct pms_totals *totals, const pmustat_plan *plan,
		   const struct pms_subject *subject, pmustat_value *values, size_t rows);

/* Empty them, but keep the memory. */
void pms_totals_clear(struct pms_totals *totals);

void pms_totals_free(struct pms_totals *totals);

#endif
