pmustat_regions_open(3)

# NAME

pmustat_regions_open, pmustat_regions_new, pmustat_region_begin, pmustat_region_end,
pmustat_regions_visit, pmustat_regions_report, pmustat_regions_snapshot, pmustat_regions_json,
pmustat_regions_reset, pmustat_regions_plan, pmustat_regions_close - count and report named regions

# SYNOPSIS

```
#include <pmustat/pmustat.h>

int pmustat_regions_open(const char *events, pmustat_regions **result,
        pmustat_error *error);
int pmustat_regions_new(pmustat_plan *plan, pmustat_regions **result,
        pmustat_error *error);
int pmustat_region_begin(pmustat_regions *regions, const char *name);
int pmustat_region_end(pmustat_regions *regions, const char *name);
int pmustat_regions_visit(pmustat_regions *regions,
        pmustat_region_visitor *visit, void *context);
int pmustat_regions_report(pmustat_regions *regions, char **result);
int pmustat_regions_snapshot(pmustat_regions *regions, bool reset,
        pmustat_snapshot **result);
int pmustat_regions_json(pmustat_regions *regions, bool reset,
        char **result);
int pmustat_regions_reset(pmustat_regions *regions);
const pmustat_plan *pmustat_regions_plan(const pmustat_regions *regions);
void pmustat_regions_close(pmustat_regions *regions);
```

# DESCRIPTION

These are for a program that chooses its events and makes its own reports. To leave both to the
command, use *pmustat_markers*(3).

*pmustat_regions_open*() prepares to count _events_ in each thread that enters a region.
*pmustat_regions_new*() takes a plan instead, which may have metrics and must outlive the regions.
*pmustat_regions_plan*() gives the plan of either.

Any thread may call *pmustat_region_begin*() and *pmustat_region_end*() at any time; with _regions_
NULL they do nothing. Regions nest, and one includes those inside it. Only a thread's first entry
into a region takes a lock and memory. Ending an outer region also closes those inside it, which
lose that call and become partial. A forked child keeps the calls that had ended and adds its own; a
region that was open at the fork is partial there.

*pmustat_regions_close*() frees the regions. No thread may be using them, or exiting after having
used them.

# REPORTS

A report may be made while other threads are in regions. It covers the calls that have ended since
the last reset.

*pmustat_regions_visit*()
	Calls _visit_ for each region, outer before inner, with its _name_, _path_, _depth_, _calls_
	and _values_: first for the sum, with a _tid_ of 0, and then for each thread. Past 256 threads,
	those that have exited are folded into one share, with the _tid_ *PMUSTAT_REGION_EXITED*. A
	visitor that returns other than 0 ends the walk with that result.

*pmustat_regions_report*()
	The same as a table, for the caller to *free*(3).

*pmustat_regions_snapshot*()
	A row for each region, labelled with its path. A name that has several parents also has a
	combined row, below the row "\*". Metrics use the plan's host, so work them out while no other
	thread makes a report. With _reset_, the next report starts where this one ends, and no call is
	lost between them.

*pmustat_regions_json*()
	That snapshot as text, for the caller to *free*(3): an object on a line for each count and
	metric, with the keys of *pmustat --regions --json*.

*pmustat_regions_reset*()
	Drops the calls that have ended.

# RETURN VALUE

0, or a negative _errno_, with _error_ filled in as *libpmustat*(3) describes.

*-EOVERFLOW*
	A begin is more than *PMUSTAT_REGION_DEPTH* (64) deep. It must not be ended: that would
	end another region, and all are then partial.

*-EINVAL*
	An end does not name the innermost open region; or an event is an uncore or cache-monitoring
	one; or a report was asked of NULL.

# SEE ALSO

*libpmustat*(3), *pmustat_markers*(3), *pmustat_snapshot_row*(3)
