// SPDX-License-Identifier: MIT
/* Each function's own count, and the largest rises between two commands. */
#include "compare/functions.h"

#include <stdlib.h>
#include <string.h>

#include "common/fail.h"

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct function *)a)->name, ((const struct function *)b)->name);
}

void functions_sort(struct functions *functions)
{
	qsort(functions->function, functions->count, sizeof(*functions->function), compare_names);
}

int functions_take(struct functions *functions, const pmustat_snapshot *snapshot, size_t column)
{
	size_t rows = pmustat_snapshot_row_count(snapshot);

	functions_free(functions);
	functions->function = allocate(rows, sizeof(*functions->function));
	if (!functions->function)
		return EXIT_OWN;
	for (size_t row = 0; row < rows; row++) {
		struct function *next = &functions->function[functions->count];

		next->count = (double)pmustat_snapshot_values(snapshot, row)[column].count;
		if (next->count <= 0)
			continue;
		if (set_text(&next->name, pmustat_snapshot_row(snapshot, row)->label))
			return EXIT_OWN;
		functions->count++;
	}
	functions_sort(functions);
	return 0;
}

static double rise(const struct growth *growth)
{
	return growth->new - growth->old;
}

size_t functions_grown(const struct functions *old, const struct functions *new,
		       struct growth grown[MOST_GROWN])
{
	size_t count = 0;

	for (size_t i = 0; old->count && i < new->count; i++) {
		const struct function *now = &new->function[i];
		const struct function *before =
			bsearch(now, old->function, old->count, sizeof(*now), compare_names);
		struct growth next = { now->name, before ? before->count : 0, now->count };
		size_t place;

		if (rise(&next) <= (count == MOST_GROWN ? rise(&grown[count - 1]) : 0))
			continue;
		count += count < MOST_GROWN;
		for (place = count - 1; place && rise(&grown[place - 1]) < rise(&next); place--)
			grown[place] = grown[place - 1];
		grown[place] = next;
	}
	/* Beside the largest, a hundredth of it is only a distraction. */
	while (count && rise(&grown[count - 1]) < rise(grown) / 100)
		count--;
	return count;
}
