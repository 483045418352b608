/* SPDX-License-Identifier: MIT */
/* Which of top-down's metrics to show for a row, and what they say. */
#ifndef CLI_RENDER_TOPDOWN_H
#define CLI_RENDER_TOPDOWN_H

#include "render/report.h"

/* Steps through a row's metrics, past the children of shares that are within their thresholds. */
struct metric_walk {
	const pmustat_snapshot *snapshot; /* set these two, and zero the rest */
	size_t row;

	size_t index;
	const struct pmustat_metric_info *info;
	struct pmustat_metric_value value;
	bool ends_topdown; /* it is the last that is shown of one kind of core's tree */

	size_t next, tree_start;
};

bool next_metric(struct metric_walk *walk);

struct conclusion {
	char text[512];
	/* The deepest share that the text names; it has no number if the text names none. */
	struct pmustat_metric_info info;
	struct pmustat_metric_value value;
};

/* Where the slots of the tree that @walk has just ended went. False if a share has no number. */
bool topdown_conclude(const struct metric_walk *walk, struct conclusion *conclusion);

/* The lines that join a metric to its parent, such as "|  `- "; empty outside the tree. */
#define TOPDOWN_GUIDE_SIZE 32
void topdown_guide(const pmustat_plan *plan, size_t index, char guide[TOPDOWN_GUIDE_SIZE]);

void out_bar(struct out *out, double percent);

#endif
