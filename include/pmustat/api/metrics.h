/* SPDX-License-Identifier: MIT */
/* Part of pmustat.h: figures worked out from events. */
#ifndef PMUSTAT_API_METRICS_H
#define PMUSTAT_API_METRICS_H

#include <pmustat/api/host.h>
#include <pmustat/api/meter.h>

/*
 * Add metrics, with the events that they need. @metrics is a comma-separated list of names, groups,
 * globs and definitions of the form NAME=FORMULA; the first three may end in modifiers, as in
 * ipc:u. A metric that this machine cannot provide is no error: its values will say why.
 */
int pmustat_plan_add_metrics(pmustat_plan *plan, const char *metrics, pmustat_error *error);

/*
 * Add top-down's four shares, each followed by the vendor's tree below it, to a depth of @levels; 0
 * is all that there are. -ENOTSUP if @levels is above 1 and no tree is known for this CPU.
 */
int pmustat_plan_add_topdown(pmustat_plan *plan, unsigned int levels, pmustat_error *error);

/* Make the definitions in a JSON file (perf's, Intel's or Arm's) known to
 * pmustat_plan_add_metrics(). */
int pmustat_plan_load_metrics(pmustat_plan *plan, const char *path, pmustat_error *error);

/*
 * Say, before adding metrics, what the plan will be opened on. Some vendors' formulas have a more
 * accurate form for targets that cover whole cores; without this call they take the general one.
 * For tasks, the plan also chooses groups that still run when other programs take counters.
 */
int pmustat_plan_expect_target(pmustat_plan *plan, const struct pmustat_meter_options *options,
			       pmustat_error *error);

struct pmustat_metric_info {
	const char *name;
	const char *unit;	 /* may be empty */
	const char *pmu;	 /* the kind of core on a hybrid machine, or NULL */
	const char *description; /* or NULL */
	bool share;		 /* a percentage, which should lie between 0 and 100 */
	bool upper_bound;	 /* the true figure may be any amount lower */
	const size_t *inputs;	 /* the columns that it is worked out from */
	size_t input_count;
	enum pmustat_status status; /* PMUSTAT_EXACT, or why it is known to have no value */
	const char *reason;
	/* For those of pmustat_plan_add_topdown(): the level from 1, and the metric above. */
	unsigned int topdown_level;
	const struct pmustat_metric_info *topdown_parent;
	const char *groups;	   /* separated by semicolons; or NULL */
	const char *default_group; /* that perf shows it under in a default run, or NULL */
	const char *own_formula;   /* if the user typed it or gave its file; or NULL */
};

size_t pmustat_plan_metric_count(const pmustat_plan *plan);
/* The plan owns the result; NULL past the end. */
const struct pmustat_metric_info *pmustat_plan_metric(const pmustat_plan *plan, size_t metric);

/*
 * A hash of its scale and of the text, less white space, of every formula that it uses but the
 * built-in ones. The same definitions give the same hash on every machine and in every release; 0
 * past the end.
 */
uint64_t pmustat_plan_metric_digest(const pmustat_plan *plan, size_t metric);

/* A line of perf stat's for an event of a metric. It lasts until the visitor returns. */
struct pmustat_perf_line {
	const char *name;   /* as the formula has it */
	size_t column;	    /* several lines may have the same */
	unsigned int group; /* lines that perf would count together share a number other than 0 */
	const size_t *metrics; /* those that stand beside it, from the top */
	size_t metric_count;
};
typedef int pmustat_perf_line_visitor(void *context, const struct pmustat_perf_line *line);

/*
 * Finish a plan that has the option as_perf, and visit, in perf 6.12's order, the lines for one
 * call of pmustat_plan_add_metrics(). @list counts the calls that succeeded, from 0. With
 * @own_list, the list is one that perf makes itself, for --topdown or a default run: that has no
 * thresholds, and takes no notice of the options for metrics.
 */
int pmustat_plan_perf_lines(pmustat_plan *plan, size_t list, bool own_list,
			    pmustat_perf_line_visitor *visit, void *context, pmustat_error *error);

enum pmustat_threshold {
	PMUSTAT_THRESHOLD_UNKNOWN, /* it has none, or the counts cannot tell */
	PMUSTAT_THRESHOLD_WITHIN,
	PMUSTAT_THRESHOLD_EXCEEDED, /* its author thinks that this value needs attention */
};

struct pmustat_metric_value {
	double value; /* finite; means something only if pmustat_status_has_number(status) */
	enum pmustat_status status;
	bool absent;	    /* does not apply to this row */
	bool implausible;   /* a share far outside 0-100%: conclude nothing from it */
	const char *reason; /* or NULL; the host owns it */
	enum pmustat_threshold threshold;
	double measured; /* the least share of the time that an input was counted, up to 1 */
};

/* Work out one metric for one row; with @self, from a cgroup's own share of the counts. */
void pmustat_snapshot_metric(const pmustat_snapshot *snapshot, size_t row, size_t index, bool self,
			     struct pmustat_metric_value *value);

/* The least by which one more of any of its events moves that value; 0 if none does. */
double pmustat_snapshot_metric_step(const pmustat_snapshot *snapshot, size_t row, size_t index);

/* The built-in metric that divides one generic event by another, to show beside the first. */
struct pmustat_ratio {
	const char *event, *divisor; /* as pmustat_event_info.generic */
	const char *caption; /* such as "insn per cycle"; if it starts with %, show a percentage */
};

/* NULL if @generic has none. */
const struct pmustat_ratio *pmustat_ratio_of(const char *generic);

/* As pmustat_host_events(), for metrics and their groups. */
int pmustat_host_metrics(pmustat_host *host, const char *pattern, pmustat_entry_visitor *visit,
			 void *context, pmustat_error *error);

#endif
