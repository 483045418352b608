libpmustat(3)

# NAME

libpmustat, pmustat_version - count hardware performance events from a program

# SYNOPSIS

```
#include <pmustat/pmustat.h>

const char *pmustat_version(void);
```

Compile and link with *pkg-config --cflags --libs pmustat*.

# DESCRIPTION

*pmustat_markers*(3)
	Regions that are idle until the program runs under *pmustat --regions*.

*pmustat_open*(3)
	Counting a piece of code, and what a value holds.

*pmustat_regions_open*(3)
	Regions that the program counts and reports itself.

*pmustat_host_open*(3)
	A machine's events, PMUs and obstacles.

*pmustat_plan_new*(3), *pmustat_plan_add_metrics*(3)
	Events and metrics, grouped to fit the counters.

*pmustat_meter_open*(3), *pmustat_command_new*(3), *pmustat_snapshot_row*(3)
	Counting commands, processes, CPUs and cgroups.

*pmustat_imc_open*(3)
	The run mode of POWER's nest counters.

*pmustat_version*() gives the library's version, such as "0.1.0". For C++, _pmustat/pmustat.hpp_
adds a meter that closes itself. In an options struct, set _size_ to its sizeof; zero is the default
for every other field. Calls that free an object accept NULL.

A host must outlive its plans, and a plan its meters and snapshots; together they belong to one
thread at a time. The library never prints, exits, installs a signal handler or leaves a thread
running.

# RETURN VALUE

0, or a negative _errno_. On failure _error_, which may be NULL, has a _message_, a _remedy_, and
the _offset_ of the fault in the caller's text or -1.

# SEE ALSO

*pmustat*(1), *perf_event_open*(2)
