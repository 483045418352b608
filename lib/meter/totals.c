// SPDX-License-Identifier: MIT
/* Adding up intervals, each scaled by its own times. */
#include "meter/totals.h"

#include <stdlib.h>
#include <string.h>

int pms_totals_add(struct pms_totals *totals, const pmustat_plan *plan,
		   const struct pms_subject *subject, pmustat_value *values, size_t rows)
{
	size_t columns = plan->events.count, size = rows * columns, slot = subject->slot;
	pmustat_value *total;

	if (pms_grow(&totals->key, &totals->key_capacity, slot + 1, sizeof(*totals->key)) < 0 ||
	    pms_grow(&totals->value, &totals->value_capacity, (slot + 1) * size + 1,
		     sizeof(*total)) < 0)
		return -ENOMEM;
	totals->used = true;
	total = &totals->value[slot * size];
	/* Stored plus one, so that a block that was never used matches no key. */
	if (totals->key[slot] != subject->key + 1)
		for (size_t i = 0; i < size; i++)
			pms_value_clear(&total[i]);
	totals->key[slot] = subject->key + 1;
	for (size_t row = 0; row < rows; row++) {
		for (size_t column = 0; column < columns; column++, total++, values++) {
			pms_value_accumulate(total, values, plan->events.event[column]->info.level);
			*values = *total;
		}
	}
	return 0;
}

void pms_totals_clear(struct pms_totals *totals)
{
	if (totals->used)
		memset(totals->key, 0, totals->key_capacity * sizeof(*totals->key));
	totals->used = false;
}

void pms_totals_free(struct pms_totals *totals)
{
	free(totals->value);
	free(totals->key);
}
