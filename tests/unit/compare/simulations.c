// SPDX-License-Identifier: MIT
/* False alarms, coverage and power of compare's verdict, on seeded runs of made-up commands. */
#include "../core/check.h"

#include <math.h>

#include "compare/outliers.h"
#include "compare/statistics.h"

#define MOST_RUNS 100
#define TRIALS 1000

static uint64_t seed;

static double uniform(void)
{
	return ((double)(random_next(&seed) >> 11) + 0.5) * 0x1p-53;
}

static double normal(void)
{
	double radius = sqrt(-2 * log(uniform()));

	return radius * cos(2 * M_PI * uniform());
}

static double bell(void)
{
	return 1e6 + 1e4 * normal();
}

static double skewed(void)
{
	return 1e6 + 1e5 * exp(normal());
}

static double interrupted(void)
{
	double time = bell();

	return uniform() < 0.1 ? time - 5e6 * log(uniform()) : time;
}

static double two_modes(void)
{
	double time = bell();

	return uniform() < 0.3 ? time * 1.5 : time;
}

static double faults(void)
{
	return 1048 + random_below(&seed, 5);
}

static double either_of_two(void)
{
	return 1050 + random_below(&seed, 2);
}

static double rare(void)
{
	return floor(-log(uniform()));
}

static double constant(void)
{
	return 0;
}

static double instructions(void)
{
	return 2e6 + random_below(&seed, 100);
}

typedef double shape(void);
static shape *const shapes[] = { bell,	 skewed,	interrupted, two_modes,
				 faults, either_of_two, rare,	     constant };
static const size_t run_counts[][2] = { { 3, 3 },   { 5, 5 },	  { 8, 8 },   { 10, 10 },
					{ 30, 30 }, { 100, 100 }, { 100, 5 }, { 3, 30 } };

static struct summary sample(shape *draw, size_t runs, double factor, double shift)
{
	double values[MOST_RUNS];
	struct summary summary;

	for (size_t i = 0; i < runs; i++)
		values[i] = draw() * factor + shift;
	sort_values(values, runs);
	summary = summarise(values, runs);
	allow_for_step(&summary, 1);
	return summary;
}

static struct change trial(shape *draw, const size_t *runs, double factor, double shift,
			   size_t tests)
{
	struct summary old = sample(draw, runs[0], 1, 0),
		       new = sample(draw, runs[1], factor, shift);

	return change_between(&old, &new, tests);
}

/* One report has a row of every shape, and any verdict but "same" in it is a false alarm. */
static void a_command_against_itself_differs_at_most_one_time_in_twenty(UNUSED_STATE)
{
	seed = 1;
	for (size_t i = 0; i < LENGTH(run_counts); i++) {
		int alarms = 0;

		for (int report = 0; report < TRIALS; report++) {
			bool differs = false;

			for (size_t row = 0; row < LENGTH(shapes); row++)
				differs |= trial(shapes[row], run_counts[i], 1, 0, LENGTH(shapes))
						   .verdict != VERDICT_SAME;
			alarms += differs;
		}
		print_message("%zu against %zu runs: %d false alarms in %d\n", run_counts[i][0],
			      run_counts[i][1], alarms, TRIALS);
		assert_in_range(alarms, 0, TRIALS / 20);
	}
}

/* The smallest report has three rows. Here they are all alike, so no easy row hides a hard one. */
static void no_shape_alone_raises_more_alarms(UNUSED_STATE)
{
	seed = 2;
	for (size_t row = 0; row < LENGTH(shapes); row++) {
		int total = 0;

		for (size_t i = 0; i < LENGTH(run_counts); i++) {
			int alarms = 0;

			for (int test = 0; test < 3 * TRIALS; test++)
				alarms += trial(shapes[row], run_counts[i], 1, 0, 3).verdict !=
					  VERDICT_SAME;
			/* 5%, and two standard errors of this simulation. */
			assert_in_range(alarms, 0, 64);
			total += alarms;
		}
		assert_in_range(total, 0, LENGTH(run_counts) * TRIALS / 20);
	}
}

static void intervals_hold_the_true_change(UNUSED_STATE)
{
	int amounts = 0, percentages = 0, tripped = 0;

	seed = 3;
	for (int i = 0; i < TRIALS; i++) {
		struct change shifted = trial(skewed, (size_t[]){ 20, 20 }, 1, 5e4, 1);
		struct change tripled = trial(skewed, (size_t[]){ 20, 20 }, 3, 0, 1);

		amounts += shifted.absolute.low <= 5e4 && 5e4 <= shifted.absolute.high;
		percentages += tripled.percent.low <= 200 && 200 <= tripled.percent.high;
		tripped += change_is_above(&tripled, 200, true);
	}
	assert_in_range(amounts, TRIALS * 95 / 100, TRIALS * 99 / 100);
	assert_in_range(percentages, TRIALS * 95 / 100, TRIALS * 99 / 100);
	assert_in_range(tripped, 0, TRIALS / 20);
}

static void three_runs_find_small_changes_in_counts_among_twenty_rows(UNUSED_STATE)
{
	seed = 4;
	for (int i = 0; i < TRIALS; i++) {
		struct change pages = trial(faults, run_counts[0], 1, 100, 20);

		assert_int_equal(pages.verdict, VERDICT_MORE);
		assert_true(change_is_above(&pages, 5, true));
		assert_int_equal(trial(instructions, run_counts[0], 0.999, 0, 20).verdict,
				 VERDICT_LESS);
	}
}

static void outliers_do_not_hide_a_change_in_time(UNUSED_STATE)
{
	int found = 0;

	seed = 5;
	for (int i = 0; i < TRIALS; i++)
		found += trial(interrupted, (size_t[]){ 50, 50 }, 1.02, 0, 8).verdict ==
			 VERDICT_MORE;
	assert_in_range(found, TRIALS * 95 / 100, TRIALS);
}

static double wild(void)
{
	return exp(2 * normal());
}

static void nothing_falls_by_more_than_all_of_it(UNUSED_STATE)
{
	seed = 6;
	for (int i = 0; i < TRIALS; i++) {
		struct summary old = sample(bell, 5, 1e-6, 0), new = sample(wild, 5, 0.1, 0);
		struct change change = change_between(&old, &new, 3);

		assert_true(!change.percent_bounded || change.percent.low >= -100);
	}
}

static struct outliers outliers_between(shape *before, shape *after, const size_t *runs)
{
	double values[2][MOST_RUNS];

	for (size_t side = 0; side < 2; side++) {
		for (size_t i = 0; i < runs[side]; i++)
			values[side][i] = (side ? after : before)();
		sort_values(values[side], runs[side]);
	}
	return find_outliers(&(struct sample){ values[0], runs[0], 1 },
			     &(struct sample){ values[1], runs[1], 1 },
			     quantile(values[0], runs[0], 0.5) / 100);
}

static void outliers_seldom_trip_a_gate_on_the_same_command(UNUSED_STATE)
{
	seed = 7;
	for (size_t row = 0; row < LENGTH(shapes); row++) {
		for (size_t i = 0; i < LENGTH(run_counts); i++) {
			int shown = 0;

			for (int test = 0; test < TRIALS; test++)
				shown += outliers_between(shapes[row], shapes[row], run_counts[i])
						 .finding == OUTLIERS_SHOWN;
			assert_in_range(shown, 0, TRIALS * 4 / 100);
		}
	}
}

static double faults_with_a_slow_path(void)
{
	return faults() * (random_below(&seed, 6) ? 1 : 1.5);
}

static void a_rare_slow_path_is_found_whenever_a_run_takes_it(UNUSED_STATE)
{
	int shown = 0;

	seed = 8;
	for (int i = 0; i < TRIALS; i++) {
		struct outliers few =
			outliers_between(faults, faults_with_a_slow_path, run_counts[4]);

		assert_true(few.finding || few.mean < 1055);
		assert_false(outliers_between(faults, faults, run_counts[0]).finding);
		shown += outliers_between(faults, faults_with_a_slow_path, run_counts[5]).finding ==
			 OUTLIERS_SHOWN;
	}
	assert_in_range(shown, TRIALS * 99 / 100, TRIALS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_command_against_itself_differs_at_most_one_time_in_twenty),
		cmocka_unit_test(no_shape_alone_raises_more_alarms),
		cmocka_unit_test(intervals_hold_the_true_change),
		cmocka_unit_test(three_runs_find_small_changes_in_counts_among_twenty_rows),
		cmocka_unit_test(outliers_do_not_hide_a_change_in_time),
		cmocka_unit_test(nothing_falls_by_more_than_all_of_it),
		cmocka_unit_test(outliers_seldom_trip_a_gate_on_the_same_command),
		cmocka_unit_test(a_rare_slow_path_is_found_whenever_a_run_takes_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
