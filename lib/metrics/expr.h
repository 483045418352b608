/* SPDX-License-Identifier: MIT */
/*
 * Formulas as lists of nodes, in which operands come before their uses. NaN stands for "no number"
 * throughout, and no node ever yields an infinity.
 */
#ifndef LIB_METRICS_EXPR_H
#define LIB_METRICS_EXPR_H

#include "base/memory.h"

/* Both count the metrics that a formula refers to as well. */
#define PMS_EXPR_NODE_LIMIT 250000
#define PMS_EXPR_DEPTH_LIMIT 400

/* In order of the number of operands. */
enum pms_op {
	PMS_OP_NUMBER,
	PMS_OP_ASSUMED,	 /* a number that is never folded, so that its users can be told */
	PMS_OP_COUNT,	 /* of an event */
	PMS_OP_RATE,	 /* the same, per second on a counter */
	PMS_OP_COUNTERS, /* how many counters a row adds up for it */
	PMS_OP_CORE,	 /* its count on the whole core of each of a row's CPUs */
	PMS_OP_MISSING,	 /* something that this machine lacks */
	PMS_OP_NEGATE,
	PMS_OP_ADD,
	PMS_OP_SUBTRACT,
	PMS_OP_MULTIPLY,
	PMS_OP_DIVIDE,
	PMS_OP_REMAINDER,
	PMS_OP_RATIO,
	PMS_OP_MIN,
	PMS_OP_MAX,
	PMS_OP_LESS,
	PMS_OP_GREATER,
	PMS_OP_AT_MOST,
	PMS_OP_AT_LEAST,
	PMS_OP_AND,
	PMS_OP_OR,
	PMS_OP_XOR,
	PMS_OP_IF, /* condition, then, else */
};

struct pms_node {
	enum pms_op op;
	int operand[3];
	double number;
	const char *event;
	const char *formula; /* with offset, where the event was named */
	size_t offset;
	const char *reason; /* why it is assumed, or gives no number once that is known */
};

/* All zero is empty. The nodes are malloc-ed, except in the result of pms_expr_extract(). */
struct pms_expr {
	struct pms_node *node;
	size_t count, capacity;
	unsigned int depth; /* of the parse in progress */
};

/* Append a node, working out now what does not depend on counts. Returns its index or -errno. */
int pms_expr_add(struct pms_expr *expr, struct pms_node node, pmustat_error *error);

/* Copy just the nodes that @root needs, ending with it. Returns 0 or -ENOMEM. */
int pms_expr_extract(struct pms_arena *arena, const struct pms_expr *expr, int root,
		     struct pms_expr *result);

/* Fill in @values, one for each node; the caller has set those of events. Returns the last. */
double pms_expr_run(const struct pms_expr *expr, double *values);

/* After a run that gave no number: the node at which that began. */
struct pms_node *pms_expr_nan_source(const struct pms_expr *expr, const double *values);

/* The ways in which a formula mentions something outside itself. */
enum pms_mention {
	PMS_MENTION_NAME,
	PMS_MENTION_LITERAL, /* without its # */
	PMS_MENTION_HAS_EVENT,
	PMS_MENTION_HAS_LITERAL,
	PMS_MENTION_AGGR_NR,
	PMS_MENTION_CORE_COUNT,
	PMS_MENTION_SOURCE_COUNT,
	PMS_MENTION_EVENT_SCALE,
	PMS_MENTION_EVENT_RATE,
	PMS_MENTION_CPUID,
};

/* Names arrive without their backslashes, and with / for @. */
struct pms_resolver {
	/* Returns the index of a node, or -errno. */
	int (*resolve)(void *context, enum pms_mention mention, const char *name,
		       pmustat_error *error);
	/* Whether a name with bare hyphens exists, and so is not a subtraction; or -errno. */
	int (*exists)(void *context, const char *name);
	void *context;
};

/* Returns the index of the formula's node; or -errno, with *@offset at the fault. */
int pms_expr_parse(struct pms_expr *expr, const char *text, const struct pms_resolver *resolver,
		   size_t *offset, pmustat_error *error);

#endif
