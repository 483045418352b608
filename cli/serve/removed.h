/* SPDX-License-Identifier: MIT */
/* The final counts of removed cgroups, kept until every scraper has had time to see them. */
#ifndef CLI_SERVE_REMOVED_H
#define CLI_SERVE_REMOVED_H

#include "common/names.h"

#define DEFAULT_KEEP_REMOVED_S 300

struct removed_cgroup {
	struct removed_cgroup *next;
	uint64_t served_ns; /* when a scrape first had it, or 0 */
	char *labels;
	size_t labels_length;
	pmustat_value value[]; /* by column */
};

/* Start from all zero, and fill in the first two. */
struct removed_cgroups {
	uint64_t keep_ns;
	size_t limit;
	struct removed_cgroup *oldest, *newest;
	size_t count;
	uint64_t lost; /* dropped for the limit before their time was up */
};

/* Keep the removed cgroups of a cumulative snapshot that counted anything. Returns 0 or -ENOMEM. */
int removed_add(struct removed_cgroups *removed, const pmustat_snapshot *snapshot,
		const struct workloads *names);

/* Before a scrape: drop those whose time is up, and start the time of the new ones. */
void removed_expire(struct removed_cgroups *removed, uint64_t now_ns);

void removed_free(struct removed_cgroups *removed);

#endif
