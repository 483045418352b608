// SPDX-License-Identifier: MIT
/* The mean and spread of repeated runs. */
#include <stdlib.h>
#include <string.h>

#include "meter/snapshot.h"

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

static uint64_t rounded_mean(uint64_t sum, size_t count)
{
	return sum / count + (sum % count >= (count + 1) / 2);
}

static bool same_row(const struct pmustat_row *a, const struct pmustat_row *b)
{
	return a->cpu == b->cpu && a->core == b->core && a->cache == b->cache && a->die == b->die &&
	       a->socket == b->socket && a->node == b->node && a->tid == b->tid &&
	       (a->cgroup && b->cgroup ? !strcmp(a->cgroup, b->cgroup) : a->cgroup == b->cgroup);
}

/* Runs list their rows in the same order, so the match is nearly always at @cursor. */
static const pmustat_value *find_row(const pmustat_snapshot *run, const struct pmustat_row *row,
				     size_t *cursor)
{
	for (size_t i = 0; i < run->grid.rows; i++) {
		size_t at = (*cursor + i) % run->grid.rows;

		if (same_row(&run->row[at], row)) {
			*cursor = at + 1;
			return pms_grid_at(&run->grid, at, 0);
		}
	}
	return NULL;
}

static void add_run(pmustat_snapshot *sum, struct moments *moments, const pmustat_snapshot *run)
{
	size_t columns = sum->grid.columns, cursor = 0;

	for (size_t row = 0; row < sum->grid.rows; row++) {
		const pmustat_value *value = find_row(run, &sum->row[row], &cursor);

		for (size_t column = 0; value && column < columns; column++) {
			pms_value_merge(pms_grid_at(&sum->grid, row, column), &value[column]);
			if (!value[column].absent &&
			    pmustat_status_has_number(value[column].status))
				observe(&moments[row * columns + column], value[column].count);
		}
	}
}

int pmustat_snapshot_mean(pmustat_snapshot *const *runs, size_t count, pmustat_snapshot **result,
			  pmustat_error *error)
{
	struct moments *moments, elapsed = { 0 };
	pmustat_snapshot *mean;
	size_t size;

	if (!count)
		return pms_fail(error, -EINVAL, "a mean needs at least one snapshot");
	for (size_t i = 1; i < count; i++)
		if (runs[i]->plan != runs[0]->plan)
			return pms_fail(error, -EINVAL, "a mean needs snapshots of one plan");
	size = runs[0]->grid.rows * runs[0]->grid.columns;
	mean = pms_snapshot_like(runs[0]);
	moments = calloc(size + 1, sizeof(*moments));
	if (!mean || !moments || !(mean->spread = calloc(size + 1, sizeof(*mean->spread)))) {
		pmustat_snapshot_free(mean);
		free(moments);
		return pms_no_memory(error);
	}
	for (size_t i = 0; i < count; i++) {
		add_run(mean, moments, runs[i]);
		observe(&elapsed, runs[i]->elapsed_ns);
	}
	for (size_t i = 0; i < size; i++) {
		pmustat_value *value = &mean->grid.value[i];
		size_t numbers = moments[i].count ? moments[i].count : 1;

		value->count = rounded_mean(value->count, numbers);
		value->raw = rounded_mean(value->raw, numbers);
		value->enabled_ns = rounded_mean(value->enabled_ns, numbers);
		value->running_ns = rounded_mean(value->running_ns, numbers);
		mean->spread[i] = spread_of(&moments[i]);
	}
	free(moments);
	mean->time_ns = mean->elapsed_ns = (uint64_t)elapsed.mean;
	mean->elapsed_spread = spread_of(&elapsed);
	if (mean->grid.rows && mean->row->cgroup)
		pms_snapshot_find_self(mean);
	*result = mean;
	return 0;
}
