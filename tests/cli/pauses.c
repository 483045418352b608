// SPDX-License-Identifier: MIT
/* Which events a meter takes to have been paused together, against a model of the pauses. */
#include <pmustat/pmustat.h>

#include "../unit/core/check.h"
#include "../workloads/touch.h"

#define COLUMNS 3
#define ELAPSED COLUMNS
#define ALL ((1u << COLUMNS) - 1)
#define PAIRS (1u << 2 * COLUMNS)

static pmustat_host *host;
static pmustat_plan *plan;

static int make_plan(UNUSED_STATE)
{
	return pmustat_host_open(NULL, &host, NULL) || pmustat_plan_new(host, NULL, &plan, NULL) ||
	       pmustat_plan_add_events(plan, "page-faults:u,minor-faults:u,major-faults:u", NULL) ||
	       pmustat_plan_add_metrics(plan, "sum=page\\-faults:u + minor\\-faults:u", NULL) ||
	       pmustat_plan_finish(plan, NULL) || pmustat_plan_event_count(plan) != COLUMNS;
}

static int free_plan(UNUSED_STATE)
{
	pmustat_plan_free(plan);
	pmustat_host_close(host);
	return 0;
}

static pmustat_meter *open_meter(bool cumulative)
{
	struct pmustat_meter_options options = { sizeof(options), .cumulative = cumulative };
	pmustat_meter *meter = NULL;

	assert_int_equal(pmustat_meter_open(plan, &options, &meter, NULL), 0);
	return meter;
}

/* Do the same few microseconds of work each time, with the columns in the mask @paused. */
static pmustat_snapshot *work(pmustat_meter *meter, unsigned int paused)
{
	const bool flags[COLUMNS] = { paused & 1, paused & 2, paused & 4 }, none[COLUMNS] = { 0 };
	pmustat_snapshot *ended = NULL;

	assert_int_equal(pmustat_meter_pause_events(meter, flags, NULL, NULL), 0);
	touch_pages(2);
	assert_int_equal(pmustat_meter_pause_events(meter, none, &ended, NULL), 0);
	return ended;
}

/* Time stands still only while every column is paused. */
static bool differ(unsigned int paused, size_t a, size_t b)
{
	paused |= (paused == ALL) << ELAPSED;
	return (paused >> a & 1) != (paused >> b & 1);
}

static void check_values(const pmustat_value *values, unsigned int first, unsigned int second)
{
	for (size_t a = 0; a < COLUMNS; a++) {
		assert_int_equal(values[a].status, PMUSTAT_EXACT);
		for (size_t b = 0; b <= ELAPSED; b++)
			assert_int_equal(pmustat_value_paused_apart(
						 &values[a], b == ELAPSED ? NULL : &values[b]),
					 differ(first, a, b) || differ(second, a, b));
	}
}

/* @snapshot covers two pieces of work, with these columns paused. */
static void check(const pmustat_snapshot *snapshot, unsigned int first, unsigned int second)
{
	struct pmustat_metric_value sum;

	check_values(pmustat_snapshot_values(snapshot, 0), first, second);
	for (size_t a = 0; a < COLUMNS; a++)
		for (size_t b = 0; b <= ELAPSED; b++)
			assert_int_equal(pmustat_snapshot_paused_apart(snapshot, a, b),
					 differ(first, a, b) || differ(second, a, b));
	pmustat_snapshot_metric(snapshot, 0, 0, false, &sum);
	assert_int_equal(sum.status, differ(first, 0, 1) || differ(second, 0, 1)
					     ? PMUSTAT_NOT_COUNTED
					     : PMUSTAT_EXACT);
}

static void check_and_free(pmustat_snapshot *snapshot, unsigned int first, unsigned int second)
{
	check(snapshot, first, second);
	pmustat_snapshot_free(snapshot);
}

static void intervals_their_total_and_a_read(UNUSED_STATE)
{
	pmustat_meter *meter = open_meter(false);

	for (unsigned int pair = 0; pair < PAIRS; pair++) {
		unsigned int first = pair & ALL, second = pair >> COLUMNS;
		pmustat_snapshot *one, *two, *made = NULL;
		pmustat_value values[COLUMNS];

		assert_int_equal(pmustat_start(meter), 0);
		one = work(meter, first);
		two = work(meter, second);
		assert_int_equal(pmustat_read(meter, values, COLUMNS), 0);
		check_values(values, first, second);
		assert_int_equal(pmustat_snapshot_add(one, two, &made, NULL), 0);
		check_and_free(made, first, second);
		check_and_free(one, first, 0);
		check_and_free(two, second, 0);
	}
	pmustat_close(meter);
}

static void totals_their_difference_sum_and_ranking(UNUSED_STATE)
{
	pmustat_meter *meter = open_meter(true);

	for (unsigned int pair = 0; pair < PAIRS; pair++) {
		unsigned int first = pair & ALL, second = pair >> COLUMNS;
		pmustat_snapshot *one, *both, *made = NULL;

		assert_int_equal(pmustat_start(meter), 0);
		one = work(meter, first);
		both = work(meter, second);
		assert_int_equal(pmustat_snapshot_difference(both, one, &made, NULL), 0);
		check_and_free(made, second, 0);
		assert_int_equal(pmustat_snapshot_sum(both, &made, NULL), 0);
		check_and_free(made, first, second);
		assert_int_equal(pmustat_snapshot_rank(both, &(double){ 1 }, 0, &made, NULL), 0);
		check_and_free(made, first, second);
		check_and_free(both, first, second);
		pmustat_snapshot_free(one);
	}
	pmustat_close(meter);
}

static void the_mean_of_two_meters(UNUSED_STATE)
{
	for (unsigned int pair = 0; pair < PAIRS; pair++) {
		unsigned int first = pair & ALL, second = pair >> COLUMNS;
		pmustat_snapshot *runs[2], *mean = NULL;

		for (size_t i = 0; i < 2; i++) {
			pmustat_meter *meter = open_meter(false);

			runs[i] = work(meter, i ? second : first);
			pmustat_close(meter);
		}
		assert_int_equal(pmustat_snapshot_mean(runs, 2, &mean, NULL), 0);
		check_and_free(mean, first, second);
		pmustat_snapshot_free(runs[0]);
		pmustat_snapshot_free(runs[1]);
	}
}

static void values_merged_by_hand_stay_apart(UNUSED_STATE)
{
	pmustat_meter *meter = open_meter(false);
	pmustat_snapshot *one = work(meter, 1), *two = work(meter, 2);
	pmustat_value sum[2];

	for (size_t i = 0; i < 2; i++) {
		sum[i] = pmustat_snapshot_values(one, 0)[i];
		pmustat_value_merge(&sum[i], &pmustat_snapshot_values(two, 0)[i]);
	}
	assert_true(pmustat_value_paused_apart(&sum[0], &sum[1]));
	pmustat_snapshot_free(one);
	pmustat_snapshot_free(two);
	pmustat_close(meter);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intervals_their_total_and_a_read),
		cmocka_unit_test(totals_their_difference_sum_and_ranking),
		cmocka_unit_test(the_mean_of_two_meters),
		cmocka_unit_test(values_merged_by_hand_stay_apart),
	};

	return cmocka_run_group_tests(tests, make_plan, free_plan);
}
