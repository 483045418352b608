// SPDX-License-Identifier: MIT
/* Keeping a mean as a whole number and a rest. */
#include "meter/rests.h"

#include <errno.h>
#include <math.h>

/* Less than one event in any number of runs, and more than fractions that cancel leave behind. */
#define NEGLIGIBLE 1e-10

void pms_round(uint64_t *whole, double *rest)
{
	int64_t shift = (int64_t)(*rest + 0.5);

	if ((double)*whole + *rest < NEGLIGIBLE) {
		*whole = 0;
		*rest = 0;
		return;
	}
	/* The cast goes towards 0. */
	shift -= (double)shift > *rest + 0.5;
	shift += *whole + shift == 0;
	*whole += shift;
	*rest -= (double)shift;
	if (fabs(*rest) < NEGLIGIBLE)
		*rest = 0;
}

int pms_rests_new(pmustat_snapshot *snapshot)
{
	snapshot->rest =
		calloc(snapshot->grid.rows * snapshot->grid.columns + 1, sizeof(*snapshot->rest));
	snapshot->processes_rest = calloc(snapshot->grid.rows + 1, sizeof(double));
	return snapshot->rest && snapshot->processes_rest ? 0 : -ENOMEM;
}

void pms_add_processes(pmustat_snapshot *sum, size_t index, const pmustat_snapshot *from,
		       size_t row)
{
	sum->row[index].processes += from->row[row].processes;
	if (!from->processes_rest)
		return;
	sum->processes_rest[index] += from->processes_rest[row];
	pms_round(&sum->row[index].processes, &sum->processes_rest[index]);
}

const struct pmustat_rest *pmustat_snapshot_rests(const pmustat_snapshot *snapshot, size_t row)
{
	return row < snapshot->grid.rows ? pms_rest_at(snapshot, row, 0) : NULL;
}

void pmustat_rest_merge(pmustat_value *sum, struct pmustat_rest *rest,
			const struct pmustat_rest *from)
{
	rest->count += from->count;
	rest->raw += from->raw;
	rest->self += from->self;
	pms_round(&sum->count, &rest->count);
	pms_round(&sum->raw, &rest->raw);
	pms_round(&sum->self, &rest->self);
}
