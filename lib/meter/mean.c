// SPDX-License-Identifier: MIT
/* The mean and spread of repeated runs. */
#include <stdlib.h>

#include "meter/pauses.h"
#include "meter/rests.h"

/* Welford's running mean and sum of squared deviations. */
struct moments {
	double mean, squares;
	size_t count;
};

static void observe(struct moments *moments, uint64_t number)
{
	double step = (double)number - moments->mean;

	moments->mean += step / (double)++moments->count;
	moments->squares += step * ((double)number - moments->mean);
}

/* Newton's method, since linking libm would slow the start of every run. */
static double square_root(double square)
{
	double root = square > 1 ? square : 1, last;

	if (square <= 0)
		return 0;
	do {
		last = root;
		root = (root + square / root) / 2;
	} while (root < last);
	return last;
}

static double spread_of(const struct moments *moments)
{
	double count = (double)moments->count;

	if (moments->count < 2)
		return -1;
	return moments->mean > 0
		       ? square_root(moments->squares / (count - 1) / count) / moments->mean
		       : 0;
}

/* Turn a sum into a rounded mean, and return the rest. */
static double divide(uint64_t *sum, size_t count)
{
	double rest = (double)(*sum % count) / (double)count;

	*sum /= count;
	pms_round(sum, &rest);
	return rest;
}

static bool is_in_pass(const pmustat_snapshot *run, size_t column)
{
	return !run->pass || run->pass == run->plan->events.event[column]->info.pass;
}

static size_t count_runs_of(pmustat_snapshot *const *runs, size_t count, size_t column)
{
	size_t found = 0;

	while (count--)
		found += is_in_pass(runs[count], column);
	return found;
}

/* From sums to means. */
static void divide_column(pmustat_snapshot *mean, const struct moments *moments, size_t column,
			  size_t runs)
{
	for (size_t row = 0; row < mean->grid.rows; row++) {
		size_t i = row * mean->grid.columns + column, numbers = moments[i].count ?: runs ?: 1;
		pmustat_value *value = &mean->grid.value[i];
		struct pmustat_rest rest = { .count = divide(&value->count, numbers),
					     .raw = divide(&value->raw, numbers),
					     .self = divide(&value->self, numbers) };

		if (!mean->plan->events.event[column]->info.clock)
			mean->rest[i] = rest;
		divide(&value->enabled_ns, numbers);
		divide(&value->running_ns, numbers);
		mean->spread[i] = spread_of(&moments[i]);
		if (!runs && value->absent && !pms_row_is_heading(&mean->row[row]))
			pms_value_none(value, PMUSTAT_NOT_COUNTED,
				       "nothing was counted in its pass");
	}
}

/* A cgroup, a program or a region that is missing from a run counts as 0 there. */
static void add_run(pmustat_snapshot *sum, struct moments *moments, const pmustat_snapshot *run,
		    const size_t *match)
{
	size_t columns = sum->grid.columns;

	for (size_t row = 0; row < sum->grid.rows; row++) {
		if (match[row] == PMUSTAT_NO_ROW)
			continue;
		sum->row[row].calls += run->row[match[row]].calls;
		sum->row[row].processes += run->row[match[row]].processes;
	}
	for (size_t column = 0; column < columns; column++) {
		pmustat_value missing;

		/* Every pass has duration_time, and it must be that of the events beside it. */
		if (sum->of_passes && !is_in_pass(run, column))
			continue;
		pmustat_snapshot_missing(run, column, &missing);
		for (size_t row = 0; row < sum->grid.rows; row++) {
			const pmustat_value *value = &missing;

			if (match[row] != PMUSTAT_NO_ROW)
				value = pms_grid_at(&run->grid, match[row], column);
			else if (!pmustat_row_kind_about(sum->row[row].kind)->by_label ||
				 pms_row_is_heading(&sum->row[row]))
				continue;
			/* An exact 0 must not give a number to an event that no run could count. */
			if (value != &missing || missing.status)
				pms_value_merge(pms_grid_at(&sum->grid, row, column), value);
			if (pms_value_has_number(value))
				observe(&moments[row * columns + column], value->count);
		}
	}
}

int pmustat_snapshot_mean(pmustat_snapshot *const *runs, size_t count, pmustat_snapshot **result,
			  pmustat_error *error)
{
	struct moments *moments, elapsed = { 0 };
	pmustat_snapshot *mean;
	size_t size, *match;
	int ret;

	if (!count)
		return pms_fail(error, -EINVAL, "a mean needs at least one snapshot");
	for (size_t i = 1; i < count; i++)
		if (runs[i]->plan != runs[0]->plan)
			return pms_fail(error, -EINVAL, "a mean needs snapshots of one plan");
	mean = pms_snapshot_union(runs, count, pms_compare_rows_of_runs);
	if (!mean)
		return pms_no_memory(error);
	mean->pass = 0;
	for (size_t i = 1; i < count; i++)
		mean->of_passes |= runs[i]->pass != runs[0]->pass;
	size = mean->grid.rows * mean->grid.columns;
	moments = calloc(size + 1, sizeof(*moments));
	match = calloc(mean->grid.rows + 1, sizeof(*match));
	mean->spread = calloc(size + 1, sizeof(*mean->spread));
	ret = moments && match && mean->spread ? pms_rests_new(mean) : -ENOMEM;
	for (size_t row = 0; row < mean->grid.rows; row++)
		mean->row[row].calls = mean->row[row].processes = 0;
	for (size_t i = 0; !ret && i < count; i++) {
		ret = pms_snapshot_match_counts(mean, runs[i], pms_compare_rows_of_runs, match);
		if (!ret)
			add_run(mean, moments, runs[i], match);
		pms_pauses_add(mean, runs[i]);
		observe(&elapsed, runs[i]->elapsed_ns);
	}
	if (ret < 0) {
		pmustat_snapshot_free(mean);
		free(match);
		free(moments);
		return pms_no_memory(error);
	}
	for (size_t column = 0; column < mean->grid.columns; column++)
		divide_column(mean, moments, column, count_runs_of(runs, count, column));
	for (size_t row = 0; row < mean->grid.rows; row++) {
		mean->row[row].calls_rest = divide(&mean->row[row].calls, count);
		mean->processes_rest[row] = divide(&mean->row[row].processes, count);
	}
	free(match);
	free(moments);
	mean->time_ns = mean->elapsed_ns = (uint64_t)elapsed.mean;
	mean->elapsed_spread = spread_of(&elapsed);
	pms_pauses_note(&mean->grid, mean->pauses);
	pms_snapshot_even_durations(mean);
	pms_snapshot_find_self(mean);
	*result = mean;
	return 0;
}
