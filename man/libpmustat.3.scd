libpmustat(3)

# NAME

libpmustat - count hardware performance events from a program

# SYNOPSIS

```
#include <pmustat/pmustat.h>

int pmustat_open(const char *events, pmustat_meter **meter, pmustat_error *error);
int pmustat_start(pmustat_meter *meter);
int pmustat_read(pmustat_meter *meter, pmustat_value *values, size_t count);
int pmustat_stop(pmustat_meter *meter, pmustat_value *values, size_t count);
void pmustat_close(pmustat_meter *meter);
```

Compile and link with *pkg-config --cflags --libs pmustat*.

# DESCRIPTION

*pmustat_open*() counts _events_, in the syntax of *pmustat-stat*(1), in the calling thread.
*pmustat_start*() begins from zero. *pmustat_read*() and *pmustat_stop*() store a value for each of
the first _count_ events, with no lock or allocation, and with no system call where the kernel lets
a thread read its counters. A value's _count_ means something only if
*pmustat_status_has_number*() holds for its _status_; otherwise its _reason_ says why.

The rest of the interface is described in the headers, in _pmustat/api_:

_region.h_
	Named, nested regions, for each thread, with a report.

_host.h_
	A machine's events, PMUs and obstacles.

_plan.h_, _metrics.h_, _tables.h_
	Events and metrics, grouped to fit the counters.

_meter.h_, _command.h_, _snapshot.h_
	Counting commands, processes, CPUs and cgroups.

_imc.h_
	The run mode of POWER's nest counters.

A host must outlive its plans, and a plan its meters and snapshots; together they belong to one
thread at a time. The library never prints, exits, installs a signal handler or starts a thread.

# RETURN VALUE

0, or a negative _errno_. On failure _error_, which may be NULL, has a _message_, a _remedy_, and
the _offset_ of the fault in the caller's text or -1.

# SEE ALSO

*pmustat*(1), *perf_event_open*(2)
