/* SPDX-License-Identifier: MIT */
/* The live tree of cgroups that a meter reports on, and counting perf events in it. */
#ifndef LIB_SOURCES_CGROUP_CGROUP_H
#define LIB_SOURCES_CGROUP_CGROUP_H

#include "host/check.h"
#include "sources/source.h"

/* One cgroup of a report. */
struct pms_cgroup {
	const char *path; /* as in /proc/PID/cgroup */
	size_t path_length;
	uint64_t id;
	size_t key;    /* small, and its own for as long as it is reported */
	size_t parent; /* position in the report, or PMUSTAT_NO_ROW */
	unsigned int depth;
	bool removed; /* reported for the last time */
};

/* Find the cgroups that scope->options name, and set scope->cgroups. Comes before any source. */
int pms_cgroups_open(struct pms_scope *scope, pmustat_error *error);

/* Take note of cgroups made and removed. Comes before the sources' own service. */
int pms_cgroups_service(struct pms_cgroups *cgroups, pmustat_error *error);

/*
 * Bring the tree up to date and fix the report, in pre-order, that the sources are about to fill.
 * It stays valid until the next call or service. Cgroups that the last report marked removed are
 * forgotten.
 */
int pms_cgroups_report(struct pms_cgroups *cgroups, const struct pms_cgroup *const **report,
		       size_t *count, pmustat_error *error);

/* Comes after the sources are closed. */
void pms_cgroups_close(struct pms_cgroups *cgroups);

/* Perf events, when the target is cgroups. */
extern const struct pms_source pms_cgroup_source;

void pms_cgroup_checks(struct pms_checker *checker);

#endif
