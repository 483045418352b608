/* SPDX-License-Identifier: MIT */
/* The metrics of a plan, tied to its columns. */
#ifndef LIB_METRICS_METRIC_H
#define LIB_METRICS_METRIC_H

#include "metrics/compile.h"
#include "plan/plan.h"

#define PMS_METRIC_LIMIT 10000
#define PMS_METRIC_EVENT_LIMIT 1000

/* Where an event's node gets its value. */
struct pms_input_node {
	size_t node, column;
	double factor;
	bool rate;
	bool has_self; /* false for wall time, which a cgroup does not share with its children */
};

struct pms_program {
	struct pms_expr expr;
	struct pms_input_node *input;
	size_t input_count;
};

struct pms_metric {
	struct pmustat_metric_info info;
	struct pms_compiled compiled;
	struct pms_program formula, threshold;
	double scale;

	/* Found at its first value, when the plan has been packed. */
	enum {
		PMS_TIMING_UNKNOWN,
		PMS_ONE_GROUP,
		PMS_MANY_GROUPS,
		PMS_MANY_PASSES
	} timing;
	bool mixed_modes; /* sets a count that lost kernel mode against CPU time, which keeps it */
};

struct pms_metrics {
	struct pms_catalog catalog;
	struct pms_metric **metric;
	size_t count, capacity;
	void *by_name;	/* a tsearch() tree of their infos */
	double *values; /* room to run the longest program */
	size_t value_capacity;
};

/* With @pmu NULL, for any kind of core. */
bool pms_metrics_have(const struct pms_metrics *metrics, const char *name, const char *pmu);

/* Keep only the first @count. */
void pms_metrics_truncate(struct pms_metrics *metrics, size_t count);

/* Compile @definition and append its results, one for each kind of core, with no columns yet. */
int pms_metrics_append(struct pms_metrics *metrics, struct pms_definition *definition,
		       pmustat_error *error);

/* Put a metric's events in the plan. */
int pms_metric_bind(pmustat_plan *plan, struct pms_metric *metric, pmustat_error *error);

/* Append what one name, group or glob stands for. -ENOENT if that is nothing. */
int pms_metrics_select(struct pms_metrics *metrics, const char *wanted, pmustat_error *error);

#endif
