/* SPDX-License-Identifier: MIT */
/* Part of pmustat.h: one reading of a meter, as rows by columns. It never changes. */
#ifndef PMUSTAT_API_SNAPSHOT_H
#define PMUSTAT_API_SNAPSHOT_H

#include <pmustat/api/types.h>

#define PMUSTAT_NO_ROW ((size_t)-1)

/* What a row counts. Fields that do not apply are -1 or NULL. */
struct pmustat_row {
	int cpu, core, cache, die, socket, node;
	unsigned int cpu_count;
	int tid;
	const char *thread; /* its name */

	/* Cgroups come parent first, each with all its CPUs or sockets together. */
	const char *cgroup; /* as in /proc/PID/cgroup */
	uint64_t cgroup_id; /* differs when a name is made again */
	size_t parent;	    /* the row that includes this one, or PMUSTAT_NO_ROW */
	unsigned int depth; /* below the cgroup that was asked for */
	bool removed;	    /* this is its last report */
};

size_t pmustat_snapshot_row_count(const pmustat_snapshot *snapshot);
/* These two return NULL past the end. The values are one for each event of the plan. */
const struct pmustat_row *pmustat_snapshot_row(const pmustat_snapshot *snapshot, size_t row);
const pmustat_value *pmustat_snapshot_values(const pmustat_snapshot *snapshot, size_t row);

const pmustat_plan *pmustat_snapshot_plan(const pmustat_snapshot *snapshot);
/* When it was taken, since the start, and how long a time its values cover. */
uint64_t pmustat_snapshot_time_ns(const pmustat_snapshot *snapshot);
uint64_t pmustat_snapshot_elapsed_ns(const pmustat_snapshot *snapshot);

/*
 * Combine snapshots of runs of one plan on one target into their mean. Each value is averaged over
 * the runs that counted it, so the passes of a plan combine into one whole snapshot. A cgroup
 * counts as 0 in a run that did not have it.
 */
int pmustat_snapshot_mean(pmustat_snapshot *const *runs, size_t count, pmustat_snapshot **result,
			  pmustat_error *error);

/* The standard error of a mean as a share of it; -1 if it comes from a single run. */
double pmustat_snapshot_spread(const pmustat_snapshot *snapshot, size_t row, size_t column);
double pmustat_snapshot_elapsed_spread(const pmustat_snapshot *snapshot);

/* What was counted between two snapshots of one cumulative meter. It has the rows of @later. */
int pmustat_snapshot_difference(const pmustat_snapshot *later, const pmustat_snapshot *earlier,
				pmustat_snapshot **difference, pmustat_error *error);

void pmustat_snapshot_free(pmustat_snapshot *snapshot);

#endif
