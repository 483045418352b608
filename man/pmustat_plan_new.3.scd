pmustat_plan_new(3)

# NAME

pmustat_plan_new, pmustat_plan_free, pmustat_plan_add_events, pmustat_plan_filter,
pmustat_plan_add_defaults, pmustat_plan_add_details, pmustat_plan_expect_target,
pmustat_plan_finish, pmustat_plan_passes, pmustat_plan_event_count, pmustat_plan_event,
pmustat_plan_assignments - choose events and fit them to the counters

# SYNOPSIS

```
#include <pmustat/pmustat.h>

int pmustat_plan_new(pmustat_host *host,
        const struct pmustat_plan_options *options,
        pmustat_plan **result, pmustat_error *error);
void pmustat_plan_free(pmustat_plan *plan);
int pmustat_plan_add_events(pmustat_plan *plan, const char *events,
        pmustat_error *error);
int pmustat_plan_filter(pmustat_plan *plan, size_t first,
        const char *filter, pmustat_error *error);
int pmustat_plan_add_defaults(pmustat_plan *plan, pmustat_error *error);
int pmustat_plan_add_details(pmustat_plan *plan, unsigned int level,
        pmustat_error *error);
int pmustat_plan_expect_target(pmustat_plan *plan,
        const struct pmustat_meter_options *options,
        pmustat_error *error);
int pmustat_plan_finish(pmustat_plan *plan, pmustat_error *error);
unsigned int pmustat_plan_passes(const pmustat_plan *plan);
size_t pmustat_plan_event_count(const pmustat_plan *plan);
const struct pmustat_event_info *pmustat_plan_event(const pmustat_plan *plan,
        size_t column);
int pmustat_plan_assignments(pmustat_plan *plan,
        pmustat_assignment_visitor *visit, void *context,
        pmustat_error *error);
```

# DESCRIPTION

*pmustat_plan_new*() makes an empty plan, and *pmustat_plan_free*() frees it after its meters and
snapshots. _options_ may be NULL. Its _counters_ and _spare_ limit the general counters that the
plan uses and leaves free; _serviced_ promises that the meters will be serviced, so that a timer can
keep to those limits; _simulate_ runs commands on a simulated CPU. *pmustat_plan_expect_target*()
says what the plan will be opened on, which lets it choose better groups and formulas; call it
before adding metrics.

*pmustat_plan_add_events*() adds _events_, in the syntax of *pmustat-stat*(1). Each becomes a
column, in order. An event that is well formed but cannot be counted here is no error: its values
will say why. On failure nothing is added. *pmustat_plan_filter*() counts the tracepoints from
column _first_ on only when _filter_ holds, such as "fd == 1". *pmustat_plan_add_defaults*() adds
the command's default events, and *pmustat_plan_add_details*() those of *-d* given _level_ times.

*pmustat_plan_finish*() packs the events into groups, and adds ":u" to their names if only user mode
may count. Opening a meter implies it. The plan does not change afterwards. *pmustat_plan_passes*()
then says how many runs would give every group counters of its own.

*pmustat_plan_event_count*() gives the number of columns, and *pmustat_plan_event*() a column's
name, unit, scale and properties. *pmustat_plan_assignments*() finishes the plan, and visits each
event's encoding, group and counter on each PMU. Under a sysroot, a plan that this call finishes is
the same for every user: no event gains ":u".

# RETURN VALUE

0, or a negative _errno_, with _error_ filled in as *libpmustat*(3) describes.
*pmustat_plan_event*() returns a record that the plan owns, or NULL past the end.

*-ENOENT*, *-EINVAL*
	A name is unknown, or the text is malformed at the error's _offset_.

*-EBUSY*
	The plan is finished.

# SEE ALSO

*libpmustat*(3), *pmustat_host_open*(3), *pmustat_plan_add_metrics*(3), *pmustat_meter_open*(3)
