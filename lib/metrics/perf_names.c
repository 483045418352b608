// SPDX-License-Identifier: MIT
/* A metric's events in perf's order. */
#include "metrics/perf_names.h"

#include <stdlib.h>
#include <string.h>

#define DEPTH_LIMIT 100

/* A polynomial in 31 of the name as a formula spells it, spread by Fibonacci hashing. */
static uint64_t hash_of(const char *text)
{
	uint64_t sum = 0;

	for (; *text; text++)
		sum = 31 * sum + (unsigned char)(*text == '/' ? '@' : *text);
	return sum * 0x9e3779b97f4a7c15;
}

/* Buckets are in order, and a bucket has its newest name first. */
static void place(struct pms_perf_names *names, struct pms_perf_name name)
{
	unsigned int shift = 64 - names->bits;
	size_t at = names->count++;

	for (; at && names->name[at - 1].hash >> shift >= name.hash >> shift; at--)
		names->name[at] = names->name[at - 1];
	names->name[at] = name;
}

bool pms_perf_names_have(const struct pms_perf_names *names, const char *text)
{
	uint64_t hash = hash_of(text);

	for (size_t i = 0; i < names->count; i++)
		if (names->name[i].hash == hash && !strcmp(names->name[i].text, text))
			return true;
	return false;
}

int pms_perf_names_add(struct pms_arena *arena, struct pms_perf_names *names, const char *text)
{
	if (pms_perf_names_have(names, text))
		return 0;
	/* The table starts with four buckets, and doubles when it is three quarters full. */
	if (!names->bits || (names->count + 1) * 4 / 3 > (size_t)1 << names->bits) {
		struct pms_perf_names grown = { .bits = names->bits ? names->bits + 1 : 2 };

		grown.name = pms_arena_alloc(arena, (size_t)1 << grown.bits, sizeof(*grown.name));
		if (!grown.name)
			return -ENOMEM;
		for (size_t i = 0; i < names->count; i++)
			place(&grown, names->name[i]);
		*names = grown;
	}
	place(names, (struct pms_perf_name){ text, hash_of(text) });
	return 0;
}

/* The smaller set goes into the larger, or else the second into the first. Both are used up. */
static int join(struct pms_arena *arena, struct pms_perf_names first, struct pms_perf_names second,
		struct pms_perf_names *both)
{
	bool keeps_first = first.count && first.count >= second.count;
	const struct pms_perf_names *other = keeps_first ? &second : &first;
	int ret = 0;

	*both = keeps_first ? first : second;
	for (size_t i = 0; !ret && i < other->count; i++)
		ret = pms_perf_names_add(arena, both, other->name[i].text);
	return ret;
}

/* Add the names that the node @root mentions to @names. Returns 0 or -ENOMEM. */
static int gather(struct pms_arena *arena, const struct pms_expr *expr, int root,
		  struct pms_perf_names *names)
{
	struct pms_perf_names *below = calloc((size_t)root + 1, sizeof(*below));
	int ret = below ? 0 : -ENOMEM;

	for (int i = 0; !ret && i <= root; i++) {
		const struct pms_node *node = &expr->node[i];
		const int *operand = node->operand;

		if (node->event)
			ret = pms_perf_names_add(arena, &below[i], node->event);
		else if (node->op == PMS_OP_NEGATE)
			below[i] = below[operand[0]];
		else if (node->op == PMS_OP_IF)
			ret = join(arena, below[operand[0]], below[operand[2]], &below[i])
				      ?: join(arena, below[operand[1]], below[i], &below[i]);
		else if (node->op > PMS_OP_NEGATE)
			ret = join(arena, below[operand[0]], below[operand[1]], &below[i]);
	}
	if (!ret)
		ret = join(arena, below[root], *names, names);
	free(below);
	return ret;
}

struct expansion {
	struct pms_arena *arena;
	struct pms_catalog *catalog;
	const struct pms_compiled *metric;
	struct pms_perf_names *names;
	struct pms_perf_names expanded; /* the metrics */
	pmustat_error *error;
};

static struct pms_definition *metric_named(const struct expansion *expansion, const char *name)
{
	const struct pms_pmu *core = expansion->metric->core;
	struct pms_definition *found =
		pms_catalog_find(expansion->catalog, PMS_FROM_VENDOR, name, false, core);

	return found && !found->hidden && (!found->text.core || found->text.core == core) ? found
											  : NULL;
}

/* Add a formula's names; then take out those that are metrics, and do the same for each of them. */
static int expand(struct expansion *expansion, const char *formula, unsigned int depth)
{
	struct pms_perf_names *names = expansion->names;
	struct pms_definition **inner;
	struct pms_expr expr;
	size_t count = 0, kept = 0;
	int ret = pms_compile_shallow(expansion->catalog, expansion->metric, formula, &expr,
				      expansion->error);

	if (ret >= 0 && (ret = gather(expansion->arena, &expr, ret, names)) < 0)
		pms_no_memory(expansion->error);
	free(expr.node);
	if (ret < 0)
		return ret;
	inner = pms_arena_alloc(expansion->arena, names->count + 1,
				sizeof(struct pms_definition *));
	if (!inner)
		return pms_no_memory(expansion->error);
	for (size_t i = 0; i < names->count; i++)
		if ((inner[count] = metric_named(expansion, names->name[i].text)))
			count++;
		else
			names->name[kept++] = names->name[i];
	names->count = kept;
	for (size_t i = 0; !ret && i < count && depth < DEPTH_LIMIT; i++) {
		const struct pms_vendor_metric *text = &inner[i]->text;

		if (pms_perf_names_have(&expansion->expanded, text->name))
			continue;
		ret = pms_perf_names_add(expansion->arena, &expansion->expanded, text->name) < 0
			      ? pms_no_memory(expansion->error)
			      : expand(expansion, text->expression, depth + 1);
	}
	return ret;
}

int pms_perf_names_of(struct pms_arena *arena, struct pms_catalog *catalog,
		      const struct pms_compiled *metric, bool threshold,
		      struct pms_perf_names *names, pmustat_error *error)
{
	const struct pms_vendor_metric *text = &metric->definition->text;
	struct expansion expansion = { arena, catalog, metric, names, .error = error };

	/* A threshold mentions its own metric. */
	return expand(&expansion, threshold && text->threshold ? text->threshold : text->expression,
		      0);
}
