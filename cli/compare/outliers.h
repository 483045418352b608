/* SPDX-License-Identifier: MIT */
/* Changes that touch only a few runs, which a trimmed mean leaves out. */
#ifndef CLI_COMPARE_OUTLIERS_H
#define CLI_COMPARE_OUTLIERS_H

#include <stddef.h>

struct sample {
	double *sorted;
	size_t count;
	double step; /* the least amount by which a value can move */
};

struct outliers {
	enum {
		OUTLIERS_NONE,	   /* or too few and too near to lift the mean that far */
		OUTLIERS_POSSIBLE, /* they lift it, but chance could have put them on the new side
				    */
		OUTLIERS_SHOWN,
	} finding;
	size_t count, old_count; /* of runs that lie far above what is allowed */
	double old_mean, mean;	 /* of all runs */
};

/* Whether runs far above the rest lift the plain mean by more than the amount @allowed. */
struct outliers find_outliers(const struct sample *old, const struct sample *new, double allowed);

#endif
