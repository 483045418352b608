// SPDX-License-Identifier: MIT
/* Trimmed means, and confidence intervals for their difference and their ratio. */
#include "compare/statistics.h"

#include <math.h>
#include <stdlib.h>

/* 5%, less a reserve: the test is a little too eager on lumpy or flat distributions. */
#define FAMILY_ALPHA 0.04
/* Trimming fewer values would too often hide one of two modes, and with it the real spread. */
#define LEAST_TO_TRIM 8
/* Beyond this, the critical value falls by well under 1%. */
#define MOST_FREEDOM 1000

static int ascending(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

void sort_values(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), ascending);
}

double quantile(const double *sorted, size_t count, double share)
{
	double place = share * (double)(count - 1);
	size_t below = (size_t)place;

	if (below + 1 >= count)
		return sorted[count - 1];
	return sorted[below] + (place - (double)below) * (sorted[below + 1] - sorted[below]);
}

struct summary summarise(const double *sorted, size_t count)
{
	size_t cut = count < LEAST_TO_TRIM ? 0 : count / 5, kept = count - 2 * cut;
	double low = sorted[cut], high = sorted[count - 1 - cut], sum = 0, squares = 0, mean;

	/* Sums of distances from the lowest value keep a huge, constant count exact. */
	for (size_t i = cut; i < count - cut; i++)
		sum += sorted[i] - low;
	mean = (sum + (double)cut * (high - low)) / (double)count;
	for (size_t i = 0; i < count; i++) {
		double distance = fmin(fmax(sorted[i], low), high) - low - mean;

		squares += distance * distance;
	}
	return (struct summary){
		.count = count,
		.kept = kept,
		.least = sorted[0],
		.centre = low + sum / (double)kept,
		.spread = (quantile(sorted, count, 0.84) - quantile(sorted, count, 0.16)) / 2,
		.variance = squares / (double)(count - 1),
	};
}

void allow_for_step(struct summary *summary, double step)
{
	summary->variance += step * step / 4;
}

/*
 * P(|T| > t) is the incomplete beta function I(x; a, 1/2), here less its constant factor. The
 * continued fraction (Abramowitz and Stegun, 26.5.8) converges quickly wherever t * t > 3.
 */
static double unscaled_tail(double t, double freedom)
{
	double a = freedom / 2, x = freedom / (freedom + t * t), fraction = 1;

	for (int term = 10 + (int)(2 * sqrt(freedom)); term > 0; term--) {
		double m = term, even = m * (0.5 - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
		double odd = -(a + m - 1) * (a + m - 0.5) * x / ((a + 2 * m - 2) * (a + 2 * m - 1));

		fraction = 1 + odd * fraction / (fraction + even);
	}
	return pow(x, a) * sqrt(1 - x) / (a * fraction);
}

double student_critical(double alpha, double freedom)
{
	/* The answer lies between the normal distribution's at 5% and Cauchy's. */
	double low = 1.9, high = 1 / alpha, tail;

	freedom = fmin(fmax(freedom, 1), MOST_FREEDOM);
	tail = alpha * exp(lgamma(freedom / 2) + lgamma(0.5) - lgamma(freedom / 2 + 0.5));
	while (high > low * (1 + 1e-6)) {
		double middle = sqrt(low * high);

		*(unscaled_tail(middle, freedom) > tail ? &low : &high) = middle;
	}
	return high;
}

static double squares_of(const struct summary *summary)
{
	return summary->variance * (double)(summary->count - 1);
}

static void find_margins(struct change *change, const struct summary *old,
			 const struct summary *new, size_t tests)
{
	double m = (double)old->kept, n = (double)new->kept;
	double old_error = squares_of(old) / (m * (m - 1));
	double new_error = squares_of(new) / (n * (n - 1));
	double error = old_error + new_error, share, freedom, pooled, t;

	if (error <= 0)
		return;
	share = old_error / error;
	freedom = 1 / (share * share / (m - 1) + (1 - share) * (1 - share) / (n - 1));
	t = student_critical(FAMILY_ALPHA / (double)tests, freedom);
	/*
	 * A few skewed runs tend to miss the tail that a long baseline has seen, so the error is
	 * never put below the pooled one. With as many runs on each side, the two are equal.
	 */
	pooled = (squares_of(old) + squares_of(new)) / (m + n - 2) * (1 / m + 1 / n);
	error = fmax(error, pooled);
	change->old_margin = t * sqrt(error * share);
	change->new_margin = t * sqrt(error * (1 - share));
}

/* Fieller's interval: every percentage that change_is_above() or its mirror would not rule out. */
static void find_percent(struct change *change)
{
	double size = fabs(change->old_centre), sign = copysign(1, change->old_centre);
	double share, old, new, room, middle, reach;

	if (size <= fabs(change->absolute.value) * 1e-15)
		return;
	share = change->absolute.value / size;
	change->has_percent = true;
	change->percent.value = 100 * share;
	old = change->old_margin / size;
	new = change->new_margin / size;
	room = 1 - old * old;
	if (room <= 0)
		return;
	middle = (share + sign * old * old) / room;
	reach = hypot(old * (sign + share), new *sqrt(room)) / room;
	change->percent.low = 100 * (middle - reach);
	change->percent.high = 100 * (middle + reach);
	change->percent_bounded = isfinite(change->percent.low) && isfinite(change->percent.high);
}

struct change change_between(const struct summary *old, const struct summary *new, size_t tests)
{
	struct change change = { .old_centre = old->centre,
				 .never_negative = old->least >= 0 && new->least >= 0 };
	double difference = new->centre - old->centre, margin;

	find_margins(&change, old, new, tests);
	margin = hypot(change.old_margin, change.new_margin);
	change.absolute = (struct interval){ difference, difference - margin, difference + margin };
	if (fabs(difference) > margin)
		change.verdict = difference > 0 ? VERDICT_MORE : VERDICT_LESS;
	find_percent(&change);
	if (change.never_negative) {
		change.absolute.low = fmax(change.absolute.low, -old->centre - change.old_margin);
		change.percent.low = fmax(change.percent.low, -100);
	}
	return change;
}

bool change_is_above(const struct change *change, double limit, bool percent)
{
	double growth = limit / 100 * copysign(1, change->old_centre);

	if (!percent)
		return change->absolute.low > limit;
	if (change->never_negative && limit < -100)
		return true;
	/* A percentage of the old centre is as uncertain as that centre. */
	return change->absolute.value - growth * change->old_centre >
	       hypot((1 + growth) * change->old_margin, change->new_margin);
}

const char *verdict_name(enum verdict verdict)
{
	return verdict == VERDICT_SAME ? "same" : verdict == VERDICT_MORE ? "more" : "less";
}
