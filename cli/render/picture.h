/* SPDX-License-Identifier: MIT */
/* The end of --summary: each event and metric over the intervals of a run. */
#ifndef CLI_RENDER_PICTURE_H
#define CLI_RENDER_PICTURE_H

#include "render/report.h"

/* Start from all zero. Its size does not depend on the length of the run. */
struct picture {
	struct trace *trace; /* for each event, and then each metric */
	size_t intervals;
	unsigned int shift; /* a cell stands for 2^shift intervals */
};

/*
 * Add one interval, whose rows are added up. If it is @cut_short, its counts are low for that
 * reason alone, and are not taken for the least. These two return 0 or -ENOMEM.
 */
int picture_add(struct picture *picture, const pmustat_snapshot *interval, bool cut_short);
int picture_write(const struct picture *picture, const struct report *report,
		  const pmustat_snapshot *total);

void picture_free(struct picture *picture);

#endif
