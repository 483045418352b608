/* SPDX-License-Identifier: MIT */
/* Where a simulated count grew. */
#ifndef CLI_COMPARE_FUNCTIONS_H
#define CLI_COMPARE_FUNCTIONS_H

#include "compare/record.h"

#define MOST_GROWN 5

struct growth {
	const char *name;
	double old, new;
};

/* Keep a column of a snapshot whose rows are functions. Returns 0, or EXIT_OWN after a message. */
int functions_take(struct functions *functions, const pmustat_snapshot *snapshot, size_t column);

void functions_sort(struct functions *functions);

/* Store those that grew most, largest first, and return how many. */
size_t functions_grown(const struct functions *old, const struct functions *new,
		       struct growth grown[MOST_GROWN]);

#endif
