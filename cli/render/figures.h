/* SPDX-License-Identifier: MIT */
/* What --metric-only shows: the figures beside the counts, and then the metrics. */
#ifndef CLI_RENDER_FIGURES_H
#define CLI_RENDER_FIGURES_H

#include "render/format.h"

/* Steps through the figures of a record's row. Every row has the same ones. Start from zero. */
struct figure {
	size_t next;
	struct pmustat_metric_info info; /* one beside a count has the event's name */
	struct pmustat_metric_value value;
};

bool next_figure(const struct record *record, struct figure *figure);

/* The same, but only as far as the metrics. */
bool next_derived_figure(const struct record *record, struct figure *figure);

/* Returns 1, 0 or -ENOMEM. */
int plan_has_figures(const pmustat_plan *plan);

/* The worst status among the row's figures that have a number. */
enum pmustat_status figures_status(const struct record *record);

/* The table, with a line for each row. */
void render_figures(struct record *record);

#endif
