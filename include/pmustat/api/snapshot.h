/* SPDX-License-Identifier: MIT */
/* Part of pmustat.h: one reading of a meter, as rows by columns. It never changes. */
#ifndef PMUSTAT_API_SNAPSHOT_H
#define PMUSTAT_API_SNAPSHOT_H

#include <pmustat/api/types.h>

#define PMUSTAT_NO_ROW ((size_t)-1)
#define PMUSTAT_OTHERS "(others)"

/* Each line gives an enumerator, and its struct pmustat_row_kind_info. */
/* clang-format off */
#define PMUSTAT_ROW_KINDS(X) \
	/* The whole target, or its part on some CPUs. */ \
	X(PMUSTAT_ROW_PLACE, .name = NULL) \
	X(PMUSTAT_ROW_THREAD, .name = "thread") \
	X(PMUSTAT_ROW_CGROUP, .name = "cgroup", .tree = true, .by_label = true) \
	X(PMUSTAT_ROW_PROGRAM, .name = "program", .by_label = true, .shares = true) \
	X(PMUSTAT_ROW_FUNCTION, .name = "function", .by_label = true) \
	/* Labelled with its program; in order of birth. */ \
	X(PMUSTAT_ROW_PROCESS, .name = "program", .shares = true) \
	/* Those below "*" add up all regions of one name. */ \
	X(PMUSTAT_ROW_REGION, .name = "region", .by_label = true)

enum pmustat_row_kind { PMUSTAT_ROW_KINDS(PMUSTAT_AS_ENUMERATOR) };
/* clang-format on */

struct pmustat_row_kind_info {
	const char *name; /* such as "cgroup"; NULL for a plain place */
	bool tree;	  /* a row includes its children, and its values have a self */
	bool by_label;	  /* in another run, the same label is the same thing */
	bool shares;	  /* the rows add up to the plain total */
};

const struct pmustat_row_kind_info *pmustat_row_kind_about(enum pmustat_row_kind kind);

/*
 * A row is one thing, such as a cgroup, in one place, such as a socket. Rows come parent first,
 * each thing with all its places together. Fields that do not apply are -1 or NULL. The struct may
 * grow, so use it only through the pointers that you are given.
 */
struct pmustat_row {
	int cpu, core, cache, die, socket, node;
	unsigned int cpu_count;

	/* The key and the label, in a row of that kind. */
	int tid;
	const char *thread;
	const char *cgroup;
	uint64_t cgroup_id;

	size_t parent;	    /* the row that includes this one, or PMUSTAT_NO_ROW */
	unsigned int depth; /* how many rows include it */
	bool removed;	    /* this is its last report */

	uint64_t key;	   /* a thread's id; a cgroup's, which differs when a name is made again */
	const char *label; /* a thread's name; a cgroup's path, as in /proc/PID/cgroup */
	const char *name;  /* the end of the label: what it adds to its parent's */
	enum pmustat_row_kind kind;

	bool has_calls; /* it is code that is entered and left; its values have a self */
	uint64_t calls;

	int pid, ppid;	    /* of a process; 0 for one that is not in this PID namespace */
	uint64_t processes; /* that ran a program */
	size_t folded;	    /* how many rows pmustat_snapshot_rank() added up in this one */
	bool unattributed;  /* it has what belongs to no known process */

	int cluster, cache_level;
	double calls_rest; /* in a mean, add it to calls to undo the rounding */
};

/* Order the rows of one meter's snapshots by kind, key and place. 0 means the same row. */
int pmustat_row_compare(const struct pmustat_row *a, const struct pmustat_row *b);

size_t pmustat_snapshot_row_count(const pmustat_snapshot *snapshot);
/* These two return NULL past the end. The values are one for each event of the plan. */
const struct pmustat_row *pmustat_snapshot_row(const pmustat_snapshot *snapshot, size_t row);
const pmustat_value *pmustat_snapshot_values(const pmustat_snapshot *snapshot, size_t row);

/*
 * The first row with this label, going round from row @from; or PMUSTAT_NO_ROW. A region whose name
 * has only one parent also stands for that name's row below "*".
 */
size_t pmustat_snapshot_find(const pmustat_snapshot *snapshot, const char *label, size_t from);
/* The value of a row that it lacks: 0, which is exact only if the row cannot have been missed. */
void pmustat_snapshot_missing(const pmustat_snapshot *snapshot, size_t column,
			      pmustat_value *value);

const pmustat_plan *pmustat_snapshot_plan(const pmustat_snapshot *snapshot);
/* When it was taken, since the start, and how long a time its values cover. */
uint64_t pmustat_snapshot_time_ns(const pmustat_snapshot *snapshot);
uint64_t pmustat_snapshot_elapsed_ns(const pmustat_snapshot *snapshot);

/*
 * Combine snapshots of runs of one plan on one target into their mean. Each value is averaged over
 * the runs that counted it, so the passes of a plan combine into one whole snapshot. A row with
 * a label counts as pmustat_snapshot_missing() in a run that did not have it.
 */
int pmustat_snapshot_mean(pmustat_snapshot *const *runs, size_t count, pmustat_snapshot **result,
			  pmustat_error *error);

/*
 * A mean's values are rounded, but never to 0 from above it. Add these to undo that. Clocks have
 * none.
 */
struct pmustat_rest {
	double count, raw, self;
};

/* One for each of the row's values. NULL past the end, or unless the snapshot comes from a mean. */
const struct pmustat_rest *pmustat_snapshot_rests(const pmustat_snapshot *snapshot, size_t row);

/* After pmustat_value_merge() of means: add @from to the @rest of @sum, and round @sum again. */
void pmustat_rest_merge(pmustat_value *sum, struct pmustat_rest *rest,
			const struct pmustat_rest *from);

/* One row that adds up those that have no parent. Functions overlap, so each gives its self. */
int pmustat_snapshot_sum(const pmustat_snapshot *snapshot, pmustat_snapshot **result,
			 pmustat_error *error);

/*
 * A copy in which siblings come in order of @weights, one for each row, the largest first. Those
 * past the @top, unless that is 0, become one row, PMUSTAT_OTHERS; a weight of NaN leaves a row
 * out. A process comes below its parent, as its depth shows, and their weights are added.
 */
int pmustat_snapshot_rank(const pmustat_snapshot *snapshot, const double *weights, size_t top,
			  pmustat_snapshot **result, pmustat_error *error);

/* What two snapshots of one meter that is not cumulative counted together, with the rows of both.
 */
int pmustat_snapshot_add(pmustat_snapshot *earlier, pmustat_snapshot *later,
			 pmustat_snapshot **result, pmustat_error *error);

/* The standard error of a mean as a share of it; -1 if it comes from a single run. */
double pmustat_snapshot_spread(const pmustat_snapshot *snapshot, size_t row, size_t column);
double pmustat_snapshot_elapsed_spread(const pmustat_snapshot *snapshot);

/* What was counted between two snapshots of one cumulative meter. It has the rows of @later. */
int pmustat_snapshot_difference(const pmustat_snapshot *later, const pmustat_snapshot *earlier,
				pmustat_snapshot **difference, pmustat_error *error);

/*
 * The status of what a total gained after @time_ns, the time of an earlier snapshot. The total's
 * own is the worst since the start. The row and the column must exist.
 */
enum pmustat_status pmustat_snapshot_status_since(const pmustat_snapshot *snapshot, size_t row,
						  size_t column, uint64_t time_ns);

/*
 * Whether pmustat_meter_pause_events() made two columns cover different times, so that their ratio
 * means nothing. A column that does not exist, such as SIZE_MAX, stands for the elapsed time.
 */
bool pmustat_snapshot_paused_apart(const pmustat_snapshot *snapshot, size_t column, size_t other);

/* Whether it is a mean of different passes, whose columns come from different runs. */
bool pmustat_snapshot_of_passes(const pmustat_snapshot *snapshot);

void pmustat_snapshot_free(pmustat_snapshot *snapshot);

#endif
