/* SPDX-License-Identifier: MIT */
/* perf's -G, in which the nth cgroup goes with the nth event, and the rows that it asks for. */
#ifndef CLI_PERF_CGROUPS_H
#define CLI_PERF_CGROUPS_H

#include "common/request.h"
#include "perf/columns.h"

/* An event in one cgroup. */
struct perf_counter {
	size_t column;
	const char
		*cgroup; /* as typed; empty for the whole machine, NULL if there are no cgroups */
	size_t row;	 /* the first of that cgroup's in the snapshot, or PMUSTAT_NO_ROW */
};

/* Start from all zero. */
struct perf_cgroups {
	struct texts lists; /* as given to -G */
	size_t first_texts; /* how many -e came before the first -G */

	struct texts names, events;   /* these own their text */
	struct perf_counter *counter; /* one for each event of -e, in order */
	size_t counter_count, column_count;

	bool located;
	size_t mount_length; /* of the start of each row's label, which names leave out */
};

/* Returns 0, or EXIT_OWN after a message. */
int perf_cgroups_take(struct perf_cgroups *cgroups, const struct request *request,
		      const char *list);

/*
 * Pair the events with the cgroups, and make @request count each distinct event once for all of
 * them. Returns 0, or EXIT_OWN after a message.
 */
int perf_cgroups_assign(struct perf_cgroups *cgroups, struct request *request, bool details);
void perf_cgroups_free(struct perf_cgroups *cgroups);

/* A snapshot as perf sees it: blocks of counters, each with a row for every place. */
struct perf_counters {
	struct perf_counter *counter; /* for the caller to free */
	size_t count;
	size_t block; /* how many make one: a cgroup of --for-each-cgroup, or else all */
	size_t places;
};

/* @each is the list of --for-each-cgroup, or NULL. Returns 0 or -ENOMEM. */
int perf_counters_of(struct perf_cgroups *cgroups, const struct perf_columns *columns,
		     const char *each, const pmustat_snapshot *snapshot,
		     struct perf_counters *counters);

#endif
