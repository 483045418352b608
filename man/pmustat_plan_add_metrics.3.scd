pmustat_plan_add_metrics(3)

# NAME

pmustat_plan_add_metrics, pmustat_plan_add_topdown, pmustat_plan_perf_lines,
pmustat_plan_load_metrics,
pmustat_plan_metric_count, pmustat_plan_metric, pmustat_plan_metric_digest, pmustat_snapshot_metric,
pmustat_snapshot_metric_step, pmustat_ratio_of - figures worked out from events

# SYNOPSIS

```
#include <pmustat/pmustat.h>

int pmustat_plan_add_metrics(pmustat_plan *plan, const char *metrics,
        pmustat_error *error);
int pmustat_plan_perf_lines(pmustat_plan *plan, size_t list,
        bool own_list, pmustat_perf_line_visitor *visit, void *context,
        pmustat_error *error);
int pmustat_plan_add_topdown(pmustat_plan *plan, unsigned int levels,
        pmustat_error *error);
int pmustat_plan_load_metrics(pmustat_plan *plan, const char *path,
        pmustat_error *error);
size_t pmustat_plan_metric_count(const pmustat_plan *plan);
const struct pmustat_metric_info *pmustat_plan_metric(const pmustat_plan *plan,
        size_t metric);
uint64_t pmustat_plan_metric_digest(const pmustat_plan *plan, size_t metric);
void pmustat_snapshot_metric(const pmustat_snapshot *snapshot,
        size_t row, size_t index, bool self,
        struct pmustat_metric_value *value);
double pmustat_snapshot_metric_step(const pmustat_snapshot *snapshot,
        size_t row, size_t index);
const struct pmustat_ratio *pmustat_ratio_of(const char *generic);
```

# DESCRIPTION

*pmustat_plan_add_metrics*() adds _metrics_, with the events that they need. It is a comma-separated
list of names, groups, globs and definitions of the form NAME=FORMULA. A metric that this machine
cannot provide is no error: its values will say why. *pmustat_plan_load_metrics*() makes the
definitions in a JSON file, perf's, Intel's or Arm's, known to it. *pmustat_plan_add_topdown*() adds
top-down's four shares, each followed by the vendor's tree to a depth of _levels_; 0 is all.

*pmustat_plan_metric_count*() gives the number of metrics, and *pmustat_plan_metric*() one's name,
unit, kind of core and inputs. *pmustat_plan_metric_digest*() is a hash of its scale and of the text,
less white space, of every formula that it uses but the built-in ones. The same definitions give the
same hash on every machine and in every release.

*pmustat_snapshot_metric*() works out metric _index_ for one row; with _self_, from the row's own
share of the counts. The _value_ is finite, and means something only if its _status_ has a number.
_implausible_ marks a share far outside 0-100%, from which nothing should be concluded.
*pmustat_snapshot_metric_step*() gives the least by which one more of any of its events moves that
value, or 0 if none does.

*pmustat_ratio_of*() gives the built-in ratio that the command shows beside a generic event, such as
instructions for each cycle.

*pmustat_plan_perf_lines*() finishes a plan that has the option _as_perf_, and visits the lines that
perf 6.12 would print for the metrics of one call of *pmustat_plan_add_metrics*(), in perf's order.
_list_ counts those calls from 0. _own_list_ is for the lists that perf makes itself, for *--topdown*
and for a default run, which have no thresholds.

# RETURN VALUE

0, or a negative _errno_, with _error_ filled in as *libpmustat*(3) describes.
*pmustat_plan_metric*() and *pmustat_ratio_of*() return NULL if there is no such record.

*-ENOTSUP*
	_levels_ is above 1, and no tree is known for this CPU.

# SEE ALSO

*libpmustat*(3), *pmustat_plan_new*(3), *pmustat_snapshot_row*(3)
