/* SPDX-License-Identifier: MIT */
/* What rounding to whole numbers takes from a mean. */
#ifndef LIB_METER_RESTS_H
#define LIB_METER_RESTS_H

#include "meter/snapshot.h"

/* Make *@whole the nearest to the sum of the two, but not 0 unless that is; *@rest has the rest. */
void pms_round(uint64_t *whole, double *rest);

/* Give @snapshot rests of 0. Returns 0 or -ENOMEM. */
int pms_rests_new(pmustat_snapshot *snapshot);

/* Add the processes of a row of @from to those of row @index of @sum. */
void pms_add_processes(pmustat_snapshot *sum, size_t index, const pmustat_snapshot *from,
		       size_t row);

/* NULL if the snapshot has none. */
static inline struct pmustat_rest *pms_rest_at(const pmustat_snapshot *snapshot, size_t row,
					       size_t column)
{
	return snapshot->rest ? &snapshot->rest[row * snapshot->grid.columns + column] : NULL;
}

#endif
