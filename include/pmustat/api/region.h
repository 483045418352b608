/* SPDX-License-Identifier: MIT */
/* Part of pmustat.h: named, nested regions of code, counted per thread. */
#ifndef PMUSTAT_API_REGION_H
#define PMUSTAT_API_REGION_H

#include <pmustat/api/types.h>

typedef struct pmustat_regions pmustat_regions;

#define PMUSTAT_REGION_DEPTH 64

int pmustat_regions_open(const char *events, pmustat_regions **result, pmustat_error *error);

/* The same for a plan, which may have metrics, and must outlive the regions. */
int pmustat_regions_new(pmustat_plan *plan, pmustat_regions **result, pmustat_error *error);

/*
 * Any thread may call these two at any time. Only a thread's first entry into each region takes a
 * lock and memory. A region includes those inside it. Beginning fails with -EOVERFLOW past
 * PMUSTAT_REGION_DEPTH. Ending fails with -EINVAL unless @name is the innermost open region; if it
 * is one further out, it ends all the same, and those inside it lose their call and are partial.
 * A forked child counts under its own tid; a region that was open at the fork is partial there.
 * With @regions NULL, both do nothing.
 */
int pmustat_region_begin(pmustat_regions *regions, const char *name);
int pmustat_region_end(pmustat_regions *regions, const char *name);

/* The tid of threads that have exited and been folded together. */
#define PMUSTAT_REGION_EXITED (-1)

struct pmustat_region {
	const char *name;
	const char *path; /* the names from the outermost region, joined by "/" */
	unsigned int depth;
	int tid; /* 0 for the sum of all threads */
	uint64_t calls;
	const pmustat_value *values; /* one for each event */
};
typedef int pmustat_region_visitor(void *context, const struct pmustat_region *region);

/*
 * Visit each region, outer before inner: first its sum, then each thread's share, with threads
 * that have exited. This and the calls below may run while other threads are in regions; they cover
 * the calls that have ended since the last reset.
 */
int pmustat_regions_visit(pmustat_regions *regions, pmustat_region_visitor *visit, void *context);

/* The same as a table. The caller frees the result with free(). */
int pmustat_regions_report(pmustat_regions *regions, char **result);

/* A row for each region. With @reset, the next report starts where this one ends. */
int pmustat_regions_snapshot(pmustat_regions *regions, bool reset, pmustat_snapshot **result);

/* The same as JSON, with a line for each count and metric. The caller frees it with free(). */
int pmustat_regions_json(pmustat_regions *regions, bool reset, char **result);

int pmustat_regions_reset(pmustat_regions *regions);

const pmustat_plan *pmustat_regions_plan(const pmustat_regions *regions);

/* No thread may be using the regions, or exiting after having used them. */
void pmustat_regions_close(pmustat_regions *regions);

#endif
