/* SPDX-License-Identifier: MIT */
/* Giving metrics that share a bundle one each, as perf does. */
#ifndef LIB_PLAN_UNMERGE_H
#define LIB_PLAN_UNMERGE_H

#include "plan/plan.h"

/* The events that one metric wanted together. */
struct pms_request {
	struct pms_request *earlier;
	unsigned int number;	  /* from 1 */
	unsigned int bundle;	  /* that they were given */
	size_t *columns;	  /* the metric's own */
	struct pms_event **event; /* as many */
	struct pms_event **apart; /* the same, in bundles that are not shared */
	size_t count, core_events;
};

struct pms_unmerged {
	size_t columns;	      /* before */
	unsigned int bundles; /* likewise */
	struct {
		unsigned int bundle, metric;
	} * event; /* for each of those columns */
};

/* Note a request whose columns have just been filled. Returns 0 or -ENOMEM. */
int pms_plan_note_request(pmustat_plan *plan, unsigned int bundle, size_t *columns, size_t count);

/* Returns 1, and then needs one of the next two; or 0 if no bundle is shared; or -ENOMEM. */
int pms_plan_unmerge(pmustat_plan *plan, struct pms_unmerged *saved);
void pms_plan_keep_unmerged(pmustat_plan *plan);
void pms_plan_merge_again(pmustat_plan *plan, const struct pms_unmerged *saved);

#endif
