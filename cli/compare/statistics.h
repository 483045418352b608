/* SPDX-License-Identifier: MIT */
/* Telling two samples apart: Yuen's test on trimmed means, with Bonferroni's correction. */
#ifndef CLI_COMPARE_STATISTICS_H
#define CLI_COMPARE_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

/* The fewest values that have a spread. */
#define LEAST_VALUES 2

struct summary {
	size_t count, kept; /* before and after trimming */
	double least;
	double centre;	 /* the trimmed mean */
	double spread;	 /* half the width of the middle 68%: for a bell curve, its sigma */
	double variance; /* of the sample with its tails pulled in to the trimming points */
};

enum verdict {
	VERDICT_SAME,
	VERDICT_MORE,
	VERDICT_LESS
};

struct interval {
	double value, low, high;
};

struct change {
	enum verdict verdict; /* VERDICT_SAME exactly if the interval holds 0 */
	struct interval absolute;
	struct interval percent;
	bool has_percent;     /* false if the old centre is 0 */
	bool percent_bounded; /* false if it cannot be told from 0 */
	bool never_negative;  /* so it cannot fall by more than all of it */
	double old_centre;
	double old_margin, new_margin; /* each side's part in the interval, added in quadrature */
};

void sort_values(double *values, size_t count);

/* The value below which @share of a sorted sample lies. */
double quantile(const double *sorted, size_t count, double share);

/* Needs LEAST_VALUES. */
struct summary summarise(const double *sorted, size_t count);

/*
 * Runs that agree do not prove that the next one will. A value that moves in steps of @step is
 * given the further variance of one that falls on two neighbouring steps equally often.
 */
void allow_for_step(struct summary *summary, double step);

/* The size that Student's t exceeds, either way, with probability @alpha, which is at most 0.05. */
double student_critical(double alpha, double freedom);

/* The intervals of @tests such changes all hold their true values with probability 95% or more. */
struct change change_between(const struct summary *old, const struct summary *new, size_t tests);

/* Whether the whole interval lies above @limit, which is an amount or a percentage. */
bool change_is_above(const struct change *change, double limit, bool percent);

const char *verdict_name(enum verdict verdict);

#endif
