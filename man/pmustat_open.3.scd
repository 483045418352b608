pmustat_open(3)

# NAME

pmustat_open, pmustat_open_process, pmustat_start, pmustat_read, pmustat_stop, pmustat_close,
pmustat_status_name, pmustat_value_merge - count a piece of code

# SYNOPSIS

```
#include <pmustat/pmustat.h>

int pmustat_open(const char *events, pmustat_meter **meter,
        pmustat_error *error);
int pmustat_open_process(const char *events, pmustat_meter **meter,
        pmustat_error *error);
int pmustat_start(pmustat_meter *meter);
int pmustat_read(pmustat_meter *meter, pmustat_value *values,
        size_t count);
int pmustat_stop(pmustat_meter *meter, pmustat_value *values,
        size_t count);
void pmustat_close(pmustat_meter *meter);
const char *pmustat_status_name(enum pmustat_status status);
void pmustat_value_merge(pmustat_value *into,
        const pmustat_value *from);
```

# DESCRIPTION

*pmustat_open*() counts _events_, in the syntax of *pmustat-stat*(1), in the calling thread, which
alone may use the meter. *pmustat_open_process*() counts every thread of the calling process, and
the threads and children that they start. Both fail only if no event can be counted.

*pmustat_start*() begins again from zero. *pmustat_read*() stores what has been counted since then
for the first _count_ events. For the calling thread it takes no lock and no memory, and makes no
system call where the kernel lets a thread read its counters. *pmustat_stop*() reads for the last
time before the next start. *pmustat_close*() releases any meter, and puts back whatever it changed.
The last close of each tracepoint takes the kernel tens of milliseconds, so start one meter again
rather than open another.

In a forked child, a meter of the calling thread moves to the child at its first use; values that
span the fork are partial. The child may have closed the descriptors that it inherited. A child must
neither use nor close any other kind of meter.

# VALUES

The numbers in a *pmustat_value* mean something only if *pmustat_status_has_number*() holds for its
status.

*pmustat_value_merge*() adds one value to another, under the worse status.

_status_, _reason_
	Exact, scaled, partial, in-ancestor, not-counted, denied, unsupported or simulated, which is
	how *pmustat_status_name*() spells it; and why it is not a plain exact count, or NULL.

_count_, _raw_
	The result, which is an estimate if it is scaled, and what the counters showed.

_enabled_ns_, _running_ns_
	How long the event should have counted, and how long it did.

_self_, _absent_
	In a snapshot: the count without the rows inside this one, and whether the event does not apply
	to the row.

# RETURN VALUE

0, or a negative _errno_, with _error_ filled in as *libpmustat*(3) describes.

*-ENOENT*
	An event's name is unknown.

*-EACCES*, *-EOPNOTSUPP*
	Nothing can be counted, for lack of a privilege or of the hardware.

*-EINVAL*
	The events are malformed; or a read asks for more than there are, or follows a stop.

# SEE ALSO

*libpmustat*(3), *pmustat_meter_open*(3), *pmustat_regions_open*(3)
