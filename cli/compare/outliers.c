// SPDX-License-Identifier: MIT
/* Counting the runs above a fence, and Fisher's exact test on those counts. */
#include "compare/outliers.h"

#include <math.h>

#include "compare/statistics.h"

/* In widths of the densest half; about 13 standard deviations of a bell curve. */
#define FENCE_WIDTHS 10
#define ALPHA 0.04

/* The width of the narrowest range with half of the values. The other half may lie anywhere. */
static double densest_half(const struct sample *sample)
{
	size_t span = sample->count > 2 ? (sample->count - 1) / 2 : 1;
	double width = INFINITY;

	for (size_t i = 0; i + span < sample->count; i++)
		width = fmin(width, sample->sorted[i + span] - sample->sorted[i]);
	return fmax(width, sample->step);
}

static double mean_of(const struct sample *sample)
{
	double sum = 0;

	for (size_t i = 0; i < sample->count; i++)
		sum += sample->sorted[i] - sample->sorted[0];
	return sample->sorted[0] + sum / (double)sample->count;
}

static size_t count_above(const struct sample *sample, double fence)
{
	size_t count = 0;

	while (count < sample->count && sample->sorted[sample->count - 1 - count] > fence)
		count++;
	return count;
}

static double log_choose(size_t n, size_t k)
{
	return lgamma((double)n + 1) - lgamma((double)k + 1) - lgamma((double)(n - k) + 1);
}

/* The chance that at least this many of all outliers fall on the new side if the sides are alike.
 */
static double chance_of(const struct outliers *found, size_t old_runs, size_t runs)
{
	size_t all = found->count + found->old_count;
	double chance = 0;

	for (size_t k = found->count; k <= all && k <= runs; k++)
		chance += exp(log_choose(runs, k) + log_choose(old_runs, all - k) -
			      log_choose(runs + old_runs, all));
	return chance;
}

struct outliers find_outliers(const struct sample *old, const struct sample *new, double allowed)
{
	double fence = quantile(old->sorted, old->count, 0.5) + allowed +
		       FENCE_WIDTHS * fmax(densest_half(old), densest_half(new));
	struct outliers found = { .count = count_above(new, fence),
				  .old_count = count_above(old, fence),
				  .old_mean = mean_of(old),
				  .mean = mean_of(new) };

	if (found.mean - found.old_mean > allowed &&
	    found.count * old->count > found.old_count * new->count)
		found.finding = chance_of(&found, old->count, new->count) <= ALPHA
					? OUTLIERS_SHOWN
					: OUTLIERS_POSSIBLE;
	return found;
}
