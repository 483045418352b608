// SPDX-License-Identifier: MIT
/* The statistics of compare, against closed forms, tables and sums that can be done on paper. */
#include "../core/check.h"

#include <math.h>

#include "compare/statistics.h"

#define assert_near(actual, expected, tolerance)                        \
	do {                                                            \
		if (!(fabs((actual) - (expected)) <= (tolerance)))      \
			fail_msg("%.9g is not %.9g", actual, expected); \
	} while (0)

static struct summary three(double a, double b, double c, double step)
{
	struct summary summary = summarise((double[]){ a, b, c }, 3);

	allow_for_step(&summary, step);
	return summary;
}

static void critical_values_match_the_tables(UNUSED_STATE)
{
	static const double table[][3] = {
		{ 0.05, 4, 2.776 },   { 0.05, 10, 2.228 },   { 0.05, 30, 2.042 },
		{ 0.05, 120, 1.980 }, { 0.01, 3, 5.841 },    { 0.01, 20, 2.845 },
		{ 0.001, 5, 6.869 },  { 0.001, 60, 3.460 },  { 0.05, 1e3, 1.962 },
		{ 0.05, 1e6, 1.962 }, { 0.001, 1e3, 3.300 },
	};

	for (size_t i = 0; i < LENGTH(table); i++)
		assert_near(student_critical(table[i][0], table[i][1]), table[i][2], 0.0006);
}

static void critical_values_match_the_closed_forms(UNUSED_STATE)
{
	for (int power = 0; power < 7; power++) {
		double alpha = 0.05 / pow(10, power), inside = 1 - alpha;

		assert_near(student_critical(alpha, 1) * tan(M_PI * alpha / 2), 1.0, 1e-5);
		assert_near(student_critical(alpha, 2) / inside * sqrt((1 - inside * inside) / 2),
			    1.0, 1e-5);
	}
}

/* With its tails pulled in, the sample is 3 3 3 4 5 6 7 8 8 8, whose squares sum to 42.5. */
static void a_fifth_is_trimmed_from_each_end(UNUSED_STATE)
{
	double values[] = { 1e9, 1, 2, 3, 4, 5, 6, 7, 8, 9 };
	struct summary summary;

	sort_values(values, LENGTH(values));
	summary = summarise(values, LENGTH(values));
	assert_int_equal(summary.kept, 6);
	assert_near(summary.centre, 5.5, 1e-12);
	assert_near(summary.variance, 42.5 / 9, 1e-12);
}

/* Both variances are 1, so the error is the root of 2/3, on 4 degrees of freedom; 4% is shared out.
 */
static void few_runs_give_welchs_interval(UNUSED_STATE)
{
	struct summary old = three(9, 10, 11, 0), new = three(12, 13, 14, 0);
	struct change alone = change_between(&old, &new, 1), among = change_between(&old, &new, 4);

	assert_near(alone.absolute.value, 3.0, 1e-12);
	assert_near(alone.percent.value, 30.0, 1e-9);
	assert_near(alone.absolute.low, 3 - 2.9985 * sqrt(2.0 / 3), 1e-3);
	assert_int_equal(alone.verdict, VERDICT_MORE);
	assert_int_equal(change_between(&new, &old, 1).verdict, VERDICT_LESS);
	assert_near(among.absolute.high, 3 + 4.6041 * sqrt(2.0 / 3), 1e-3);
	assert_int_equal(among.verdict, VERDICT_SAME);
}

static void zero_against_zero_is_the_same(UNUSED_STATE)
{
	for (int step = 0; step < 2; step++) {
		struct summary zero = three(0, 0, 0, step);
		struct change change = change_between(&zero, &zero, 1);

		assert_int_equal(change.verdict, VERDICT_SAME);
		assert_true(isfinite(change.absolute.low) && isfinite(change.absolute.high));
		assert_false(change.has_percent);
		assert_false(change_is_above(&change, 0, true));
	}
}

static void a_rise_from_zero_trips_a_percentage_gate(UNUSED_STATE)
{
	struct summary zero = three(0, 0, 0, 1), some = three(50, 50, 50, 1);
	struct change change = change_between(&zero, &some, 3);

	assert_int_equal(change.verdict, VERDICT_MORE);
	assert_true(change_is_above(&change, 5, true));
	assert_true(change_is_above(&change, 200, true));
}

static void constant_counts_need_more_than_one_step(UNUSED_STATE)
{
	struct summary old = three(1e15, 1e15, 1e15, 1);
	struct summary next = three(1e15 + 1, 1e15 + 1, 1e15 + 1, 1);
	struct summary far = three(1e15 + 3, 1e15 + 3, 1e15 + 3, 1);

	assert_int_equal(change_between(&old, &next, 1).verdict, VERDICT_SAME);
	assert_int_equal(change_between(&old, &far, 10).verdict, VERDICT_MORE);
	assert_near(change_between(&old, &far, 10).absolute.value, 3.0, 0);
}

static void a_gate_trips_where_the_shown_interval_begins(UNUSED_STATE)
{
	uint64_t seed = 1;

	for (int i = 0; i < 1000; i++) {
		double a = (i % 2 ? 1 : -1) * (100.0 + random_below(&seed, 900));
		double b = (double)random_below(&seed, 4000) - 2000;
		struct summary old = three(a - random_below(&seed, 9), a, a + 1, 1);
		struct summary new = three(b - random_below(&seed, 90), b, b + 1, 1);
		struct change change = change_between(&old, &new, 2);

		assert_true(change.percent_bounded);
		assert_true(change_is_above(&change, change.percent.low - 1e-6, true));
		assert_false(change_is_above(&change, change.percent.low + 1e-6, true));
		assert_true(change_is_above(&change, change.absolute.low - 1e-6, false));
		assert_false(change_is_above(&change, change.absolute.low + 1e-6, false));
		assert_int_equal(change.percent.low > 0, change.verdict == VERDICT_MORE);
		assert_int_equal(change.percent.high < 0, change.verdict == VERDICT_LESS);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(critical_values_match_the_tables),
		cmocka_unit_test(critical_values_match_the_closed_forms),
		cmocka_unit_test(a_fifth_is_trimmed_from_each_end),
		cmocka_unit_test(few_runs_give_welchs_interval),
		cmocka_unit_test(zero_against_zero_is_the_same),
		cmocka_unit_test(a_rise_from_zero_trips_a_percentage_gate),
		cmocka_unit_test(constant_counts_need_more_than_one_step),
		cmocka_unit_test(a_gate_trips_where_the_shown_interval_begins),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
