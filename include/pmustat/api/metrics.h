/* SPDX-License-Identifier: MIT */
/* Part of pmustat.h: figures worked out from events. */
#ifndef PMUSTAT_API_METRICS_H
#define PMUSTAT_API_METRICS_H

#include <pmustat/api/host.h>

/* Add metrics or groups of them by name, with the events that they need. */
int pmustat_plan_add_metrics(pmustat_plan *plan, const char *metrics, pmustat_error *error);

/* Make the definitions in a file of perf's JSON format known to pmustat_plan_add_metrics(). */
int pmustat_plan_load_metrics(pmustat_plan *plan, const char *path, pmustat_error *error);

struct pmustat_metric_info {
	const char *name;
	const char *unit; /* may be empty */
	const char *pmu;  /* the kind of core on a hybrid machine, or NULL */
};

size_t pmustat_plan_metric_count(const pmustat_plan *plan);
/* The plan owns the result; NULL past the end. */
const struct pmustat_metric_info *pmustat_plan_metric(const pmustat_plan *plan, size_t metric);

struct pmustat_metric_value {
	double value; /* finite; means something only if pmustat_status_has_number(status) */
	enum pmustat_status status;
	bool absent;	    /* does not apply to this row */
	const char *reason; /* or NULL */
};

/* Work out one metric for one row; with @self, from a cgroup's own share of the counts. */
void pmustat_snapshot_metric(const pmustat_snapshot *snapshot, size_t row, size_t metric, bool self,
			     struct pmustat_metric_value *value);

/* As pmustat_host_events(), for metrics. */
int pmustat_host_metrics(pmustat_host *host, const char *pattern, pmustat_entry_visitor *visit,
			 void *context, pmustat_error *error);

#endif
