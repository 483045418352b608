pmustat_markers(3)

# NAME

pmustat_markers, PMUSTAT_BEGIN, PMUSTAT_END, PMUSTAT_SCOPE - name regions of code for pmustat

# SYNOPSIS

```
#include <pmustat/markers.h>

PMUSTAT_BEGIN(const char *name);
PMUSTAT_END(const char *name);
PMUSTAT_SCOPE(const char *name);
```

Compile and link with *pkg-config --cflags --libs pmustat-markers*, which loads the library only
while the program is counted; or with *pmustat* for all of *libpmustat*(3).

# DESCRIPTION

Markers do nothing until the program runs under *pmustat --regions*, which chooses the events and
writes the report. *-DPMUSTAT_NO_MARKERS* compiles them out, and the library is then not needed.

*PMUSTAT_BEGIN*() and *PMUSTAT_END*() enclose a region of one thread's code. *PMUSTAT_SCOPE*() makes
a region of the rest of its block, however that is left, in C++ and in C with gcc or clang. Its
_name_ must last as long as the block. Regions nest up to 64 deep, and each is reported under its
path, such as request/parse.

Markers work in any thread, and in the processes that the command forks or executes. A call is kept
from the moment that it ends, even if its process is killed afterwards. A call that never ends, or
an end that matches no open region, makes that region partial, with the reason. So does a call that
is open when counting starts, pauses, resumes or stops; it is left out. Ending an outer region closes
those inside it.

Markers never fail, print or change _errno_. Do not use them in a signal handler. Under
*--regions* they may be cancellation points, and each thread that uses one holds a descriptor for
each event, numbered from 512 where the limit allows. If the program closes them outside any region,
while no other thread has any, they are opened again; otherwise the report is partial.

# ENVIRONMENT

*PMUSTAT_REGIONS*
	Set by *pmustat --regions*, as is the soft limit *RLIMIT_LOCKS*, which serves where the
	environment has been cleared. A program that has neither, or is set-user-ID, is not counted,
	and makes the report partial. To show that, it takes the name pmustat-markers for an instant
	as it starts.

*PMUSTAT_LIBRARY*
	The path of the library for *pmustat-markers* to load, if it is not installed.

# SEE ALSO

*pmustat-stat*(1), *pmustat-compare*(1), *pmustat_regions_open*(3), *libpmustat*(3)
