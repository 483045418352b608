/* SPDX-License-Identifier: MIT */
/* The four top-down shares of one kind of core, and what they say. */
#ifndef CLI_RENDER_TOPDOWN_H
#define CLI_RENDER_TOPDOWN_H

#include "render/report.h"

#define TOPDOWN_SHARES 4

/* Find the set of four that @metric belongs to, in the order to draw them; false if none. */
bool find_topdown(const pmustat_plan *plan, size_t metric, size_t shares[TOPDOWN_SHARES]);

void out_bar(struct out *out, double percent);

/* A line on where the slots went, or on why the shares cannot say; NULL if there is no number. */
const char *topdown_verdict(const struct pmustat_metric_value values[TOPDOWN_SHARES]);

#endif
