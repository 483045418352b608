// SPDX-License-Identifier: MIT
/* The arithmetic of formulas: folding constants, dropping what is unused, and running the rest. */
#include "metrics/expr.h"

#include <math.h>
#include <stdlib.h>

static int operand_count(enum pms_op op)
{
	if (op < PMS_OP_NEGATE)
		return 0;
	if (op == PMS_OP_NEGATE)
		return 1;
	return op == PMS_OP_IF ? 3 : 2;
}

static bool is_true(double value)
{
	return value < 0 || value > 0;
}

static double whole_remainder(double a, double b)
{
	if (fabs(a) >= 0x1p63 || fabs(b) >= 0x1p63 || fabs(b) < 1)
		return NAN;
	return (double)((int64_t)a % (int64_t)b);
}

static inline double apply_to_numbers(enum pms_op op, double a, double b)
{
	switch (op) {
	case PMS_OP_NEGATE:
		return -a;
	case PMS_OP_ADD:
		return a + b;
	case PMS_OP_SUBTRACT:
		return a - b;
	case PMS_OP_MULTIPLY:
		return a * b;
	case PMS_OP_DIVIDE:
	case PMS_OP_RATIO:
		return b == 0 ? NAN : a / b;
	case PMS_OP_REMAINDER:
		return whole_remainder(a, b);
	case PMS_OP_MIN:
		return a < b ? a : b;
	case PMS_OP_MAX:
		return a > b ? a : b;
	case PMS_OP_LESS:
		return a < b;
	case PMS_OP_GREATER:
		return a > b;
	case PMS_OP_AT_MOST:
		return a <= b;
	case PMS_OP_AT_LEAST:
		return a >= b;
	case PMS_OP_AND:
		return is_true(a) && is_true(b);
	case PMS_OP_OR:
		return is_true(a) || is_true(b);
	case PMS_OP_XOR:
		return is_true(a) != is_true(b);
	default:
		return NAN;
	}
}

/* An operand with no number spoils the result, unless the other one decides it alone. */
static inline double apply(enum pms_op op, double a, double b)
{
	double result;

	if (op == PMS_OP_RATIO && b == 0)
		return 0;
	if (isunordered(a, b)) {
		if (op == PMS_OP_AND && (a == 0 || b == 0))
			return 0;
		return op == PMS_OP_OR && (is_true(a) || is_true(b)) ? 1 : NAN;
	}
	result = apply_to_numbers(op, a, b);
	return isfinite(result) ? result : NAN;
}

static double constant(const struct pms_expr *expr, int index)
{
	return expr->node[index].op == PMS_OP_NUMBER ? expr->node[index].number : NAN;
}

int pms_expr_add(struct pms_expr *expr, struct pms_node node, pmustat_error *error)
{
	if (node.op == PMS_OP_NEGATE)
		node.operand[1] = node.operand[0];
	if (node.op == PMS_OP_IF) {
		double condition = constant(expr, node.operand[0]);

		if (!isnan(condition))
			return node.operand[is_true(condition) ? 1 : 2];
	} else if (operand_count(node.op)) {
		double result = apply(node.op, constant(expr, node.operand[0]),
				      constant(expr, node.operand[1]));

		if (!isnan(result))
			node = (struct pms_node){ .op = PMS_OP_NUMBER, .number = result };
	}
	if (expr->count == PMS_EXPR_NODE_LIMIT)
		return pms_fail(error, -E2BIG, "the formula has more than %d terms",
				PMS_EXPR_NODE_LIMIT);
	if (pms_append(expr->node, expr->count, expr->capacity, node))
		return pms_no_memory(error);
	return (int)expr->count - 1;
}

int pms_expr_extract(struct pms_arena *arena, const struct pms_expr *expr, int root,
		     struct pms_expr *result)
{
	/* First whether each node is needed, and then where it went. */
	int *place = calloc((size_t)root + 1, sizeof(*place));
	size_t needed = 0;

	if (!place)
		return -ENOMEM;
	place[root] = 1;
	for (int i = root; i >= 0; i--) {
		needed += place[i];
		for (int j = 0; place[i] && j < operand_count(expr->node[i].op); j++)
			place[expr->node[i].operand[j]] = 1;
	}
	*result = (struct pms_expr){ .node = pms_arena_alloc(arena, needed, sizeof(*expr->node)) };
	for (int i = 0; result->node && i <= root; i++) {
		struct pms_node node = expr->node[i];

		if (!place[i])
			continue;
		for (int j = 0; j < operand_count(node.op); j++)
			node.operand[j] = place[node.operand[j]];
		if (node.op == PMS_OP_NEGATE)
			node.operand[1] = node.operand[0];
		place[i] = (int)result->count;
		result->node[result->count++] = node;
	}
	free(place);
	return result->node ? 0 : -ENOMEM;
}

double pms_expr_run(const struct pms_expr *expr, double *values)
{
	for (size_t i = 0; i < expr->count; i++) {
		const struct pms_node *node = &expr->node[i];
		const int *operand = node->operand;

		if (node->op == PMS_OP_IF)
			values[i] = isnan(values[operand[0]])
					    ? NAN
					    : values[operand[is_true(values[operand[0]]) ? 1 : 2]];
		else if (node->op >= PMS_OP_NEGATE)
			values[i] = apply(node->op, values[operand[0]], values[operand[1]]);
		else if (node->op == PMS_OP_NUMBER || node->op == PMS_OP_ASSUMED)
			values[i] = node->number;
		else if (node->op == PMS_OP_MISSING)
			values[i] = NAN;
	}
	return values[expr->count - 1];
}

struct pms_node *pms_expr_nan_source(const struct pms_expr *expr, const double *values)
{
	struct pms_node *node = &expr->node[expr->count - 1];

	while (operand_count(node->op)) {
		int next = node->operand[0];

		if (!isnan(values[next]))
			next = node->operand[node->op == PMS_OP_IF && values[next] == 0 ? 2 : 1];
		if (!isnan(values[next]))
			break;
		node = &expr->node[next];
	}
	return node;
}
