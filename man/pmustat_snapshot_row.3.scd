pmustat_snapshot_row(3)

# NAME

pmustat_snapshot_row, pmustat_snapshot_row_count, pmustat_snapshot_values, pmustat_snapshot_plan,
pmustat_snapshot_time_ns, pmustat_snapshot_elapsed_ns, pmustat_snapshot_mean,
pmustat_snapshot_rests, pmustat_rest_merge,
pmustat_snapshot_spread, pmustat_snapshot_elapsed_spread, pmustat_snapshot_sum,
pmustat_snapshot_add, pmustat_snapshot_difference, pmustat_snapshot_status_since,
pmustat_snapshot_paused_apart, pmustat_snapshot_of_passes, pmustat_snapshot_find,
pmustat_snapshot_missing, pmustat_snapshot_rank, pmustat_snapshot_free, pmustat_row_compare,
pmustat_row_kind_about - one reading of a meter

# SYNOPSIS

```
#include <pmustat/pmustat.h>

const struct pmustat_row *pmustat_snapshot_row(const pmustat_snapshot *snapshot,
        size_t row);
size_t pmustat_snapshot_row_count(const pmustat_snapshot *snapshot);
const pmustat_value *pmustat_snapshot_values(const pmustat_snapshot *snapshot,
        size_t row);
size_t pmustat_snapshot_find(const pmustat_snapshot *snapshot,
        const char *label, size_t from);
void pmustat_snapshot_missing(const pmustat_snapshot *snapshot,
        size_t column, pmustat_value *value);
const pmustat_plan *pmustat_snapshot_plan(const pmustat_snapshot *snapshot);
uint64_t pmustat_snapshot_time_ns(const pmustat_snapshot *snapshot);
uint64_t pmustat_snapshot_elapsed_ns(const pmustat_snapshot *snapshot);
int pmustat_snapshot_mean(pmustat_snapshot *const *runs, size_t count,
        pmustat_snapshot **result, pmustat_error *error);
const struct pmustat_rest *pmustat_snapshot_rests(const pmustat_snapshot *snapshot,
        size_t row);
void pmustat_rest_merge(pmustat_value *sum, struct pmustat_rest *rest,
        const struct pmustat_rest *from);
double pmustat_snapshot_spread(const pmustat_snapshot *snapshot,
        size_t row, size_t column);
double pmustat_snapshot_elapsed_spread(const pmustat_snapshot *snapshot);
int pmustat_snapshot_sum(const pmustat_snapshot *snapshot,
        pmustat_snapshot **result, pmustat_error *error);
int pmustat_snapshot_add(pmustat_snapshot *earlier,
        pmustat_snapshot *later, pmustat_snapshot **result,
        pmustat_error *error);
int pmustat_snapshot_difference(const pmustat_snapshot *later,
        const pmustat_snapshot *earlier, pmustat_snapshot **difference,
        pmustat_error *error);
enum pmustat_status pmustat_snapshot_status_since(const pmustat_snapshot *snapshot,
        size_t row, size_t column, uint64_t time_ns);
bool pmustat_snapshot_paused_apart(const pmustat_snapshot *snapshot,
        size_t column, size_t other);
bool pmustat_snapshot_of_passes(const pmustat_snapshot *snapshot);
int pmustat_snapshot_rank(const pmustat_snapshot *snapshot,
        const double *weights, size_t top, pmustat_snapshot **result,
        pmustat_error *error);
void pmustat_snapshot_free(pmustat_snapshot *snapshot);
int pmustat_row_compare(const struct pmustat_row *a,
        const struct pmustat_row *b);
const struct pmustat_row_kind_info *pmustat_row_kind_about(enum
        pmustat_row_kind kind);
```

# DESCRIPTION

A snapshot has *pmustat_snapshot_row_count*() rows, and never changes. *pmustat_snapshot_row*()
describes one: its _kind_, _key_ and _label_, its _parent_, which comes before it, its CPU or
socket, and for code its _calls_. The record may grow, so use it only through the pointer.
*pmustat_snapshot_values*() gives the row's values, one for each event of *pmustat_snapshot_plan*();
*pmustat_read*(3) describes them. *pmustat_row_kind_about*() gives a kind's name and properties, and
*pmustat_row_compare*() orders the rows of one meter, with 0 for the same row.

*pmustat_snapshot_find*() gives the first row with a label, going round from row _from_, or
*PMUSTAT_NO_ROW*. A region whose name has only one parent also stands for that name's combined row.
*pmustat_snapshot_missing*() gives the value of a row that the snapshot lacks: 0, which is partial if
no row has a whole count in that column, or if some cgroups or regions had no row. A function that was
not probed is not-counted.

*pmustat_snapshot_time_ns*() is when it was taken, since the start, and
*pmustat_snapshot_elapsed_ns*() how long a time its values cover.

These make a new snapshot. Free each with *pmustat_snapshot_free*().

*pmustat_snapshot_mean*()
	The mean of runs of one plan on one target. Each value is averaged over the runs that counted
	it, so a plan's passes combine into one whole. *pmustat_snapshot_spread*() and
	*pmustat_snapshot_elapsed_spread*() then give the standard error as a share of the mean, or -1
	for a single run.

	Its numbers are rounded, but never to 0 from above it. A row's _calls_rest_ is what that took
	from its _calls_. *pmustat_snapshot_rests*() gives the same for the _count_, _raw_ and _self_
	of each of a row's values, or NULL if the snapshot does not come from a mean. To add up such
	values, follow each *pmustat_value_merge*() with *pmustat_rest_merge*().

*pmustat_snapshot_sum*()
	One row that adds up those that have no parent. Functions overlap, so each gives its _self_.

*pmustat_snapshot_add*()
	What two snapshots of one meter that is not cumulative counted together.

*pmustat_snapshot_rank*()
	Siblings in order of _weights_, one for each row, the largest first. Those past the _top_,
	unless that is 0, become one row; a weight of NaN leaves a row out.

*pmustat_snapshot_difference*()
	What a cumulative meter counted between two snapshots, with no *pmustat_start*() between them.
	A total's own status is the worst since the start; *pmustat_snapshot_status_since*() gives that of
	what it gained after an earlier snapshot's time.

*pmustat_snapshot_paused_apart*()
	Whether two columns were paused at different times, however briefly, and so have no ratio.
	A column that does not exist stands for the elapsed time.

*pmustat_snapshot_of_passes*()
	Whether it is a mean of different passes. Each column, duration_time too, then comes from the
	runs of its event's pass, so a ratio between passes is an estimate.

# RETURN VALUE

0, or a negative _errno_, with _error_ filled in as *libpmustat*(3) describes. A row past the end is
NULL.

# SEE ALSO

*libpmustat*(3), *pmustat_meter_open*(3), *pmustat_snapshot_metric*(3)
