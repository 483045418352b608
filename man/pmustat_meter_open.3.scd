pmustat_meter_open(3)

# NAME

pmustat_meter_open, pmustat_meter_read, pmustat_meter_pause, pmustat_meter_pause_events,
pmustat_value_paused_apart, pmustat_meter_fd,
pmustat_meter_service, pmustat_meter_target_exited, pmustat_meter_slow_fds, pmustat_meter_plan -
count a plan on any target

# SYNOPSIS

```
#include <pmustat/pmustat.h>

int pmustat_meter_open(pmustat_plan *plan,
        const struct pmustat_meter_options *options,
        pmustat_meter **result, pmustat_error *error);
int pmustat_meter_read(pmustat_meter *meter, pmustat_snapshot **result,
        pmustat_error *error);
int pmustat_meter_pause(pmustat_meter *meter, bool paused,
        pmustat_error *error);
int pmustat_meter_pause_events(pmustat_meter *meter,
        const bool *paused, pmustat_snapshot **ended,
        pmustat_error *error);
bool pmustat_value_paused_apart(const pmustat_value *value,
        const pmustat_value *other);
int pmustat_meter_fd(const pmustat_meter *meter);
int pmustat_meter_service(pmustat_meter *meter, pmustat_error *error);
bool pmustat_meter_target_exited(pmustat_meter *meter);
void pmustat_meter_slow_fds(const pmustat_meter *meter, void
        (*visit)(void *context, int fd), void *context);
const pmustat_plan *pmustat_meter_plan(const pmustat_meter *meter);
```

# DESCRIPTION

*pmustat_meter_open*() starts counting; for a command, from its exec. With _options_ NULL it counts
the calling thread. *pmustat_close*(3) releases the meter, and *pmustat_meter_plan*() gives its
plan. The main options are:

_target_
	*PMUSTAT_TARGET_SELF*; *PMUSTAT_TARGET_COMMAND*, with a held _command_;
	*PMUSTAT_TARGET_PROCESSES* or *PMUSTAT_TARGET_THREADS*, with _ids_; *PMUSTAT_TARGET_CPUS*; or
	*PMUSTAT_TARGET_CGROUPS*, with _cgroups_.

_split_
	What a snapshot has a row for: each CPU, core, cache, die, socket, node, thread, program,
	process, function or marked region.

_cpus_, _pass_, _no_inherit_
	Count only on these CPUs, only this pass of the plan, or without the threads and children that
	start later.

_cumulative_
	Snapshots hold totals since the start, which never fall.

_strict_
	Fail if any event cannot be counted, rather than only if none can.

*pmustat_meter_read*() gives a snapshot of what was counted since the last one, for the caller to
free. *pmustat_meter_pause*() leaves a stretch of time out of every value.
*pmustat_meter_pause_events*() takes a flag for each column; unless _ended_ is NULL, it gets the
snapshot of that moment. *pmustat_value_paused_apart*() says whether such pauses made two values, or
with _other_ NULL a value and the elapsed time, cover different times, so that they have no ratio.

Poll *pmustat_meter_fd*(), unless it is -1, and call *pmustat_meter_service*() when it is readable.
A meter that is only read stays correct, but follows cgroups later, and may lose track of tasks that
fork a lot; their values are then partial. After each service, *pmustat_meter_target_exited*() says
whether all the target's processes or threads have gone.

*pmustat_meter_slow_fds*() visits the descriptors that the kernel is slow to close, one for each
tracepoint. A program that is about to exit can keep them open elsewhere.

# RETURN VALUE

0, or a negative _errno_, with _error_ filled in as *libpmustat*(3) describes.

*-EACCES*, *-EOPNOTSUPP*
	Too little can be counted, for lack of a privilege or of the hardware.

*-EMFILE*
	The message says how many descriptors are needed. The library never changes a limit.

*-ESRCH*
	There is no such process or thread.

# SEE ALSO

*libpmustat*(3), *pmustat_plan_new*(3), *pmustat_command_new*(3), *pmustat_snapshot_row*(3)
