/* SPDX-License-Identifier: MIT */
/* The name and base unit under which each event and metric of a plan is exported. */
#ifndef CLI_SERVE_SERIES_H
#define CLI_SERVE_SERIES_H

#include <pmustat/pmustat.h>

#define SERIES_NAME_SIZE 256

struct series {
	const struct pmustat_event_info *event; /* NULL for a metric */
	size_t index;				/* of the event or metric in the plan */
	const char *source;			/* its name there */
	const char *pmu;			/* a metric's kind of core, or NULL */
	double factor;				/* to the base unit */
	uint64_t last_id;   /* in this scrape, cgroups with a higher id are over the cap */
	size_t leading_row; /* in this scrape, the cgroup whose value the event's facts are about */
	char name[SERIES_NAME_SIZE]; /* follows pmustat_machine_ or pmustat_cgroup_ */
};

struct series_list {
	struct series *series; /* the caller frees it */
	size_t count;
};

/* The plan must be finished, which can rename events. Returns 0, or fails with a message. */
int series_of_plan(const pmustat_plan *plan, struct series_list *list);

#endif
