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
	size_t node;
	const size_t *column; /* among the metric's inputs, which finishing the plan may change */
	double factor;
	enum pms_op op;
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
	size_t index; /* in the plan */

	/* Found at its first value, when the plan has been packed. */
	enum {
		PMS_TIMING_UNKNOWN,
		PMS_ONE_GROUP,
		PMS_MANY_GROUPS,
		PMS_MANY_PASSES
	} timing;
	bool spans_passes; /* its inputs, clocks included, are not all in one pass */
	bool narrowed;	   /* it is defined for the whole machine, and -C leaves some of that out */
	bool mixed_modes;  /* sets a count of some modes against CPU time, which has all */
};

/* One mention of a metric in a list. perf prints a metric as often as it is mentioned. */
struct pms_pick {
	size_t metric;
	size_t list, word;
	bool ungrouped;	 /* the tables say so, for the group that the word names */
	bool by_default; /* the list is just "Default" */
};

struct pms_metrics {
	struct pms_catalog catalog;
	const struct pms_pmu *only_core; /* or NULL */
	struct pms_metric **metric;
	size_t count, capacity;
	void *by_name;	/* a tsearch() tree of their infos */
	double *values; /* room to run the longest program */
	size_t value_capacity;

	/* Only as perf. */
	struct pms_pick *pick, next_pick;
	size_t pick_count, pick_capacity;
};

/* With @pmu NULL, for any kind of core. */
bool pms_metrics_have(const struct pms_metrics *metrics, const char *name, const char *pmu);

/* Keep only the first @count. */
void pms_metrics_truncate(struct pms_metrics *metrics, size_t count);

/* Compile @request and append its results, one for each kind of core, with no columns yet. */
int pms_metrics_append(struct pms_metrics *metrics, const struct pms_compiled *request,
		       pmustat_error *error);

/* The same for the request's own core and number. *@result may be an earlier one of that name. */
int pms_metrics_append_one(struct pms_metrics *metrics, struct pms_compiled *request,
			   struct pms_metric **result, pmustat_error *error);

/* Append top-down's tree to a depth of @levels, or 0 for all. */
int pms_metrics_append_topdown(struct pms_metrics *metrics, unsigned int levels,
			       pmustat_error *error);

/* Whether its definition keeps its events out of groups on this machine: 1, 0 or -errno. */
int pms_metric_forbids_groups(pmustat_host *host, const struct pms_metric *metric,
			      pmustat_error *error);

/* Put a metric's events in the plan. */
int pms_metric_bind(pmustat_plan *plan, struct pms_metric *metric, pmustat_error *error);

/* Append what one name, group or glob stands for, with any :MODIFIERS. -ENOENT if that is nothing.
 */
int pms_metrics_select(struct pms_metrics *metrics, const char *wanted, pmustat_error *error);

/* Whether this kind of core, which may be NULL, gets metrics. */
static inline bool pms_metrics_cover(const struct pms_metrics *metrics, const struct pms_pmu *core)
{
	return !pms_pmu_is_offline(core) && (!metrics->only_core || core == metrics->only_core);
}

#endif
