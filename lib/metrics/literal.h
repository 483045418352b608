/* SPDX-License-Identifier: MIT */
/* The facts about a machine that formulas spell with #. */
#ifndef LIB_METRICS_LITERAL_H
#define LIB_METRICS_LITERAL_H

#include "host/facts.h"
#include "metrics/catalog.h"
#include "metrics/expr.h"

/*
 * Make @node the value of the literal @name for @core, which may be NULL; or missing, with the
 * reason. Returns 1 if it can differ between kinds of core, 0 if not, -ENOENT for no such name,
 * or a transient failure.
 */
int pms_literal(const struct pms_catalog *catalog, const struct pms_pmu *core, const char *name,
		struct pms_node *node);

#endif
