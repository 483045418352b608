/* SPDX-License-Identifier: MIT */
/* The figure that perf shows beside a count, such as instructions per cycle. */
#ifndef CLI_RENDER_DERIVED_H
#define CLI_RENDER_DERIVED_H

#include <pmustat/pmustat.h>

/* A column's figure is its count, times the factor, over the divisor's. */
struct derivation {
	const char *unit; /* NULL if it has no figure */
	unsigned int factor, decimals;
	size_t divisor;	 /* a column; its own stands for the elapsed time */
	bool rate;	 /* large values get a prefix */
	bool other_pass; /* the divisor is not from the same run */
};

struct derived {
	double value;
	const char *unit;
	unsigned int decimals;
	bool estimate;
	double unprefixed; /* the value in the derivation's own unit */
};

/* One for each column, for the caller to free; NULL if memory runs out. */
struct derivation *derivations_of(const pmustat_plan *plan, bool by_passes);

/* Returns false if the row's counts support no figure. @rests may be NULL. */
bool derive(const struct derivation *derivation, const pmustat_value *values,
	    const struct pmustat_rest *rests, size_t column, uint64_t elapsed_ns,
	    struct derived *derived);

#endif
