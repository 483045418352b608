// SPDX-License-Identifier: MIT
/* The formula language alone. Its events are a, b, zero, a-b and 4k; #two is a literal. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../core/check.h"
#include "metrics/expr.h"

static const struct {
	const char *name;
	double count;
} events[] = { { "a", 7 },     { "b", 2 },     { "zero", 0 },
	       { "a-b", 100 }, { "4k", 4096 }, { "cpu/x-y,cmask=1/k", 11 } };

static struct outcome {
	int code;
	double value;
	size_t offset, events, nodes;
	enum pms_op culprit;
	pmustat_error error;
} got;

static size_t find(const char *name)
{
	size_t i = 0;

	while (i < PMS_COUNT(events) && strcmp(events[i].name, name) != 0)
		i++;
	return i;
}

static int exists(void *context, const char *name)
{
	(void)context;
	return find(name) < PMS_COUNT(events);
}

static int resolve(void *context, enum pms_mention mention, const char *name, pmustat_error *error)
{
	struct pms_node node = { .op = PMS_OP_NUMBER, .number = 2 };

	if (mention == PMS_MENTION_HAS_EVENT)
		node.number = exists(NULL, name);
	else if (mention == PMS_MENTION_NAME && !exists(NULL, name))
		return pms_fail(error, -ENOENT, "no %s", name);
	else if (mention == PMS_MENTION_NAME)
		node = (struct pms_node){ .op = PMS_OP_COUNT, .event = events[find(name)].name };
	return pms_expr_add(context, node, error);
}

static double value_of(const char *text)
{
	struct pms_expr expr = { 0 }, needed;
	struct pms_resolver resolver = { resolve, exists, &expr };
	struct pms_arena arena = { 0 };
	double *values;

	got = (struct outcome){ .value = NAN };
	got.code = pms_expr_parse(&expr, text, &resolver, &got.offset, &got.error);
	if (got.code >= 0) {
		assert_int_equal(pms_expr_extract(&arena, &expr, got.code, &needed), 0);
		values = pms_arena_alloc(&arena, needed.count, sizeof(*values));
		for (size_t i = 0; i < needed.count; i++) {
			if (needed.node[i].event) {
				values[i] = events[find(needed.node[i].event)].count;
				got.events++;
			}
		}
		got.nodes = needed.count;
		got.value = pms_expr_run(&needed, values);
		got.culprit = pms_expr_nan_source(&needed, values)->op;
	}
	pms_arena_free(&arena);
	free(expr.node);
	return got.value;
}

static void check(const char *text, double expected)
{
	double value = value_of(text);

	if (got.code < 0)
		fail_msg("%s: %s", text, got.error.message);
	if (value != expected && !(isnan(value) && isnan(expected)))
		fail_msg("%s is %g, not %g", text, value, expected);
}

static void check_refused(const char *text, size_t offset, const char *cause)
{
	value_of(text);
	if (got.code >= 0 || got.offset != offset || !strstr(got.error.message, cause))
		fail_msg("%.40s: code %d at %zu: %s", text, got.code, got.offset,
			 got.error.message);
}

static void operators_bind_as_in_perf(UNUSED_STATE)
{
	check("a + b * 3", 13);
	check("a - b - 1", 4);
	check("a / b / 2", 1.75);
	check("-a * -b", 14);
	check("a - - -b", 5);
	check("a > b + 6", 0);
	check("a > b & b > a", 0);
	check("a < b | b < a", 1);
	check("a | b & zero", 1);
	check("a | b ^ 1", 1);
	check("a ^ b & zero", 1);
	check("a & b", 1);
	check("a >= 7 && b <= 2 || zero", 1);
	check("1 + a if b > a else 2 + b", 4);
	check("1 if zero else 2 if zero else 3", 3);
	check("(1 if a else 2) if zero else 3", 3);
}

static void functions_follow_perf(UNUSED_STATE)
{
	check("min(a, b) + max (a, 10 * b)", 22);
	check("d_ratio(a, b)", 3.5);
	check("d_ratio(a, zero)", 0);
	check("7.9 % 2.9", 1);
	check("-a % 4", -3);
	check("has_event(a-b) + has_event( nothing )", 1);
}

static void numbers_and_names_are_told_apart(UNUSED_STATE)
{
	check("1e3 + 1.5e-1 * 20 + .5 + 2. + 1E+1 + 0x10", 1031.5);
	check("4k", 4096);
	check("a\\-b", 100);
	check("a-b", 100);
	check("a - b", 5);
	check("b-a", -5);
	check("a-b-b-1", 97);
	check("cpu@x\\-y\\,cmask\\=1@k", 11);
	check("min(cpu@x-y,cmask=1@k,100)", 11);
	check(" \tMAX(a,\r\n#two) IF b ELSE 0\n", 7);
}

static void no_number_is_invented(UNUSED_STATE)
{
	check("a / zero", NAN);
	assert_int_equal(got.culprit, PMS_OP_DIVIDE);
	check("1 + min(a % zero, 1)", NAN);
	assert_int_equal(got.culprit, PMS_OP_REMAINDER);
	check("1 / (a * 1e308)", NAN);
	assert_int_equal(got.culprit, PMS_OP_MULTIPLY);
	check("a if zero else NaN", NAN);
	assert_int_equal(got.culprit, PMS_OP_NUMBER);
	check("0 * (a / zero)", NAN);
	check("a / zero > 1", NAN);
	check("1 if a / zero else 2", NAN);
	check("1e300 % a", NAN);
	check("a / zero & b", NAN);
	check("a / zero & zero", 0);
	check("a / zero | b", 1);
	check("a / zero if zero else b", 2);
}

static void only_events_that_can_matter_are_needed(UNUSED_STATE)
{
	check("a if #two < 1 else b", 2);
	assert_int_equal(got.events, 1);
	check("(a & 0) + (b | 1) + d_ratio(a, 0)", 1);
	assert_int_equal(got.nodes, 1);
	/* Intel's formulas bring in the leader of their group like this. */
	check("a + 0 * b", 7);
	assert_int_equal(got.events, 2);
}

static void faults_have_a_place_and_a_cause(UNUSED_STATE)
{
	check_refused("", 0, "ends where a number");
	check_refused("a +", 3, "ends where a number");
	check_refused("a + * b", 4, "not '*'");
	check_refused("(a + b", 6, "')'");
	check_refused("a b", 2, "an operator");
	check_refused("a + b)", 5, "an operator");
	check_refused("a $ b", 2, "not '$'");
	check_refused("a if b", 6, "'else'");
	check_refused("min(a)", 5, "','");
	check_refused("1 + sqrt(a)", 4, "no function 'sqrt'");
	check_refused("has_event()", 10, "a name");
	check_refused("1 + 1e999", 4, "too large");
	check_refused("a + nothing", 4, "no nothing");
}

static char *repeated(const char *before, size_t times, const char *middle, const char *after)
{
	char *text = malloc(times * (strlen(before) + strlen(after)) + strlen(middle) + 1);
	char *at = text;

	assert_non_null(text);
	for (size_t i = 0; i < times; i++)
		at = stpcpy(at, before);
	at = stpcpy(at, middle);
	for (size_t i = 0; i < times; i++)
		at = stpcpy(at, after);
	return text;
}

static void size_and_depth_are_limited_well_above_real_use(UNUSED_STATE)
{
	char *text[] = { repeated("a + ", 100000, "a", ""),	    repeated("(", 300, "a", ")"),
			 repeated("a + ", 200000, "a", ""),	    repeated("(", 100000, "a", ")"),
			 repeated("1 if a else ", 100000, "a", ""), repeated("a", 600, "", "") };

	check(text[0], 700007);
	check(text[1], 7);
	for (size_t i = 2; i < PMS_COUNT(text); i++) {
		value_of(text[i]);
		assert_int_equal(got.code, -E2BIG);
	}
	for (size_t i = 0; i < PMS_COUNT(text); i++)
		free(text[i]);
}

/* Write a random formula in full brackets, and work it out with C's own operators. */
static double generate(FILE *text, unsigned int *seed, int depth)
{
	int pick = rand_r(seed) % (depth ? 9 : 2);
	double a, b;

	if (pick < 2) {
		size_t i = rand_r(seed) % 3;

		if (pick)
			fprintf(text, "%g", events[i].count);
		else
			fputs(events[i].name, text);
		return events[i].count;
	}
	fputc('(', text);
	a = generate(text, seed, depth - 1);
	fprintf(text, " %c ", "+-*<&|^"[pick - 2]);
	b = generate(text, seed, depth - 1);
	fputc(')', text);
	return (double[]){
		a + b, a - b, a * b, a < b, a != 0 && b != 0, a != 0 || b != 0, (a != 0) != (b != 0)
	}[pick - 2];
}

static void folding_never_changes_a_value(UNUSED_STATE)
{
	unsigned int seed = 1;

	for (int i = 0; i < 5000; i++) {
		char text[1024];
		FILE *stream = fmemopen(text, sizeof(text), "w");
		double expected = generate(stream, &seed, 5);

		fclose(stream);
		check(text, expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operators_bind_as_in_perf),
		cmocka_unit_test(functions_follow_perf),
		cmocka_unit_test(numbers_and_names_are_told_apart),
		cmocka_unit_test(no_number_is_invented),
		cmocka_unit_test(only_events_that_can_matter_are_needed),
		cmocka_unit_test(faults_have_a_place_and_a_cause),
		cmocka_unit_test(size_and_depth_are_limited_well_above_real_use),
		cmocka_unit_test(folding_never_changes_a_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
