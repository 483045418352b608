/* SPDX-License-Identifier: MIT */
/* The figure that perf shows beside a count, such as instructions per cycle. */
#ifndef CLI_RENDER_DERIVED_H
#define CLI_RENDER_DERIVED_H

#include <pmustat/pmustat.h>

/* How a column's figure is worked out. */
struct derivation {
	const struct derived_rule *rule; /* NULL if it has none */
	size_t divisor;			 /* a column */
};

struct derived {
	double value;
	const char *unit;
	unsigned int decimals;
	bool estimate;
};

/* One for each column, for the caller to free; NULL if memory runs out. */
struct derivation *derivations_of(const pmustat_plan *plan);

/* Returns false if the row's counts support no figure. */
bool derive(const struct derivation *derivation, const pmustat_value *values, size_t column,
	    uint64_t elapsed_ns, struct derived *derived);

#endif
