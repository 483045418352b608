/* SPDX-License-Identifier: MIT */
/* The metrics of one row, for people to read. */
#ifndef CLI_RENDER_METRICS_H
#define CLI_RENDER_METRICS_H

#include "render/report.h"

/*
 * Write a line for each metric, or with report->topdown its bars, below the row's events. Each
 * line starts with @prefix, the time and place, and a number fills the next 18 columns.
 */
void render_metrics(const struct report *report, const pmustat_snapshot *snapshot, size_t row,
		    const char *prefix);

/* With two decimals, or more if it is small; @text has NUMBER_SIZE bytes. Returns the length. */
size_t format_metric(char *text, double value);

#endif
