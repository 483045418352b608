/* SPDX-License-Identifier: MIT */
/* Snapshots as Prometheus series. */
#ifndef CLI_SERVE_EXPOSITION_H
#define CLI_SERVE_EXPOSITION_H

#include "serve/page.h"
#include "serve/removed.h"
#include "serve/series.h"

/* Two snapshots with the same rows. */
struct reading {
	pmustat_snapshot *total;  /* since the start */
	pmustat_snapshot *recent; /* of the last while, for metrics; NULL if there are none */
	uint64_t since_ns;	  /* when that while began; statuses are about it too */
};

/* Start from all zero, and fill in the first five. The rest is memory that scrapes share. */
struct exposition {
	struct series_list list;
	unsigned int limit; /* most cgroups with a sample of any one series */
	bool whole;	    /* the first cgroup is the whole machine */
	struct workloads *names;
	struct removed_cgroups removed;
	struct page labels;
	size_t *label_start; /* by row, and one more for the end */
	uint64_t *label_id;  /* the cgroup of each */
	size_t settled_rows; /* how many there are, if the next scrape may use them again; or 0 */
};

/*
 * Write the series of each cgroup in @cgroups, and those of the machine from the first row of
 * @machine. That is the same reading if the machine has no meter of its own. A failure is left in
 * out->error.
 */
void expose(struct exposition *exposition, struct out *out, const struct reading *cgroups,
	    const struct reading *machine);

/* The cgroup that speaks for an event: the first that has a number, or else the first. */
size_t leading_row(const pmustat_snapshot *cgroups, size_t column);

void exposition_free(struct exposition *exposition);

#endif
