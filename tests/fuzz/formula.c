// SPDX-License-Identifier: MIT
/* Any text as a formula: it is refused at a place inside it, or runs and gives no infinity. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/expr.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int resolve(void *context, enum pms_mention mention, const char *name, pmustat_error *error)
{
	struct pms_node node = { .op = mention == PMS_MENTION_NAME ? PMS_OP_COUNT : PMS_OP_NUMBER,
				 .number = (double)(strlen(name) % 3) };

	return pms_expr_add(context, node, error);
}

static int exists(void *context, const char *name)
{
	(void)context;
	return strlen(name) % 2 != 0;
}

static void run(const struct pms_expr *expr, int root)
{
	struct pms_arena arena = { 0 };
	struct pms_expr needed;
	double *values = pms_arena_alloc(&arena, expr->count, sizeof(*values)), result;

	if (!values || pms_expr_extract(&arena, expr, root, &needed) < 0)
		abort();
	for (size_t i = 0; i < needed.count; i++)
		values[i] = needed.node[i].number;
	result = pms_expr_run(&needed, values);
	if (isinf(result) ||
	    (isnan(result) && !isnan(values[pms_expr_nan_source(&needed, values) - needed.node])))
		abort();
	pms_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pms_expr expr = { 0 };
	struct pms_resolver resolver = { resolve, exists, &expr };
	char *text = strndup((const char *)data, size);
	pmustat_error error = { 0 };
	size_t offset;
	int root;

	if (!text)
		abort();
	root = pms_expr_parse(&expr, text, &resolver, &offset, &error);
	if (offset > strlen(text) || expr.depth || (root < 0 && !error.message[0]))
		abort();
	if (root >= 0)
		run(&expr, root);
	free(expr.node);
	free(text);
	return 0;
}
