pmustat-stat(1)

# NAME

pmustat-stat - count events for a command, processes, CPUs or cgroups

# SYNOPSIS

*pmustat* [*stat*] [_OPTIONS_] [[*--*] _COMMAND_...]

# DESCRIPTION

Counts _COMMAND_, with its threads and children, and reports on standard error. With a target,
_COMMAND_ only sets how long to count. With no _COMMAND_, counting ends at Ctrl-C or when the target
exits. The event syntax and the flags are those of *perf-stat*(1). As there, *no-* put before a
switch that only turns something on or off, or taken from it, undoes it.

# WHAT

*-e*, *--event* _EVENTS_
	Such as *cycles:u*, *cpu/event=0x3c/*, *sched:sched_switch* or *{cycles,instructions}*.

*-M*, *--metrics* _METRICS_, *--metric-file* _FILE_
	Metrics by name or group, or defined as _NAME_=_FORMULA_ or in a file.

*--filter* _CONDITION_
	Count the tracepoints of the last *-e* only when this holds, such as *'fd == 1'*. The fields are
	in _/sys/kernel/tracing/events/SYSTEM/NAME/format_. Several filters must all hold. A test of a
	system call's string, such as *'filename ~ "\*.md"'*, misses one that is not in memory, and so
	is *partial*.

*--all-user*, *--all-kernel*
	Add *:u*, or *:k*, to each event that names no mode, except clocks and uncore events.

*--cputype* _KIND_
	Count events and metrics on one kind of core, such as *atom*, unless they name another.

*-n*, *--null*
	Leave out the default events, to measure time alone. With *--json*, *--csv* or *-x*, that is
	*duration_time*.

*-T*, *--transaction*; *--pfm-events* _EVENTS_
	The same as *-M transaction*; and as *-e*, which takes libpfm4's names too.

*--metric-no-group*, *--metric-no-merge*, *--metric-no-threshold*
	Do not keep a metric's events in one group; give each metric a group of its own; add no events
	for thresholds.

*--simulate*
	Run the command on a simulated CPU, which needs no PMU and no privilege. It
	counts instructions, branches, loads, stores and cache misses in user mode,
	the same every time. Other events, and times, are not reported.

*-d*, *--detailed*
	Add cache and TLB events; up to three times.

*--topdown*
	Show where the cycles go, as four bars.

*--td-level* _N_
	Draw *--topdown* as a tree down to level _N_, or with 0 to the last. Only the
	shares over their thresholds are opened, and a sentence names the bottleneck.
	Levels below the first need the vendor's tables.

*--counters* _N_
	Use at most _N_ general counters on each core PMU.

*--passes*
	Run _COMMAND_ once for each group, for exact counts in place of estimates.

*--imc-mode* _MODE_
	Put POWER's nest counters in this mode meanwhile; see *pmustat-imc*(1).

# WHERE

*-p*, *--pid* _PIDS_; *-t*, *--tid* _TIDS_
	These processes or threads.

*-a*, *--all-cpus*; *-C*, *--cpu* _CPUS_
	The whole machine, or these CPUs.

*-G*, *--cgroup* _PATH_
	This cgroup and all below it. May be repeated, or be a list with commas. Every cgroup
	has every event.

*--host-root* _DIR_
	Find the names of pods and containers below _DIR_.

*--depth* _N_; *--max-cgroups* _N_
	Fold deeper, or further, cgroups into their ancestors.

*--for-each-cgroup* _LIST_
	Only these cgroups, by name or regular expression.

*-i*, *--no-inherit*
	Leave out threads and children that start later.

*--function* [_FILE_:]_SYMBOL_
	A row for what a thread does from this function's entry to its return, with its calls and its
	self. _SYMBOL_ may be a glob, or a C++ or Rust name. _FILE_ is a path, or a name that PATH or
	the loader would find; without it, the target's own program. May be repeated. Works with a
	command, *-p* or *-a*, and needs root.

*-A*, *--no-aggr*; *--per-thread*, *--per-core*, *--per-cache*, *--per-die*, *--per-socket*, *--per-node*
	A row for each CPU, or for each of these.

*--per-cluster*; *--per-cache*=_LEVEL_
	A row for each cluster; for each cache of a level from *L1* to *L4*, rather than *L3*.

*--no-merge*
	*-A*, and a line for each PMU of an event in place of their sum.

*--no-hybrid-merge*, *--hybrid-merge*
	A line for each kind of core; or their sum, which is the default.

*--percore-show-thread*
	With *-A*, every thread of a core shows the core's count of an event with the term *percore*.

*--regions*
	A row for each region that the command marks, with its calls; see
	*pmustat_markers*(3). With *--per-thread*, for each thread. A call that is open when *-D*,
	*--timeout* or *--control* starts or stops counting is left out, and makes its region *partial*.

*--per-program*; *--per-process*
	A row for each program, the largest first; or a tree of processes, each named by its last
	exec. The rows add up to the plain total, and what belongs to no known process is
	*(unattributed)*. From Linux 6.12 a command needs no privilege, though its rows are *partial*
	where the kernel records nothing at a task's exit, as on Debian's 6.12. Other targets need
	root, or CAP_BPF and CAP_PERFMON.

*--top* _N_
	Keep the _N_ largest rows, and add up the rest as *(others)*. With one row, or more than 12
	events, do the same with the events.

*--sort* _EVENT_
	Order the rows by this event, glob of events or metric. With one row, order the events;
	*count* does only that.

# WHEN

*-I*, *--interval-print* _MS_; *--interval-count* _N_
	Report every _MS_ milliseconds; stop after _N_ reports.

*-D*, *--delay* _MS_; *--timeout* _MS_
	Start, or stop, counting after this long.

*--interval-clear*
	Clear the terminal before each report.

*--summary*; *--no-csv-summary*
	After the intervals, report their totals, which *-x* marks in its first column unless told not
	to. The table ends with each event's and metric's total, least, greatest and sparkline.

*--control* *fifo:*_COMMANDS_[,_ACKS_] | *fd:*_COMMANDS_[,_ACKS_]
	Pause at the line *disable*, and resume at *enable*. Each, and *ping*, is answered with *ack*, a
	newline and a NUL once it has taken effect. *-D -1* starts paused. Time spent paused is in no
	value, and makes none *partial*, but see *--regions*. *enable* _EVENT_ and *disable* _EVENT_
	apply to one event and the group that it leads; *evlist* prints the names.

*--wait-children*
	Go on until every process that _COMMAND_ started has exited. Without it, the counts are
	*partial* if any still runs.

*-r*, *--repeat* _N_
	Run _N_ times, and show the mean with its standard error. Each run gets the
	same standard input, if that is a file or a pipe. With 0, report after each run until a
	signal comes.

*--table*
	List the time of each run of *-r*.

*--pre* _SCRIPT_, *--post* _SCRIPT_; *-S*, *--sync*
	Run this in _/bin/sh_ before each run, or after each that exits 0; call *sync*(2) before each.

# OUTPUT

*-x*, *--field-separator* _SEP_
	perf's columns.

*--csv*
	A header, statuses, and the same columns in every mode.

*-j*, *--json*
	One object for each line.

*-o*, *--output* _FILE_; *--append*
	Write to _FILE_, or to its end. *-* is standard output.

*--log-fd* _FD_
	Write to this open descriptor.

*--metric-only*
	Leave out the counts. The table and *-x* have a line for each row, and a column for each figure.

*--no-scale*
	Where a counter was shared, give what it counted, as *partial*, in place of an estimate.

*-v*, *--verbose*; *--quiet*
	Show the plan first, and each run and pause, on standard error; write no report.

*--no-big-num*
	No commas between thousands in the table.

*--plan*
	Count nothing: show each event's encoding, group, counter and share of the time.

*--strict*
	Fail unless every event and metric can be counted. Check every exec for a set-ID or
	unreadable program, which the kernel stops counting, however many CPUs there are.

# SYSTEM

*--sysroot* _DIR_; *--cpuid* _ID_; *--tables* _PATH_
	Read _sys_, _proc_ and _run_ below _DIR_; use the vendor tables of this CPU; take them from this
	folder or index.

# PERF'S OTHER OPTIONS

*--bpf-counters* and *--bpf-attr-map* change no count, and are ignored. *-b*, *--iostat*,
*--smi-cost* and *--record-tpebs* are refused, with what to use instead.

# EVENTS

Letter case in names, and spaces around punctuation, do not matter. With no *-e* or *-M*, the events
are perf's defaults. *pmustat-list*(1) shows the names that this machine has.

[[ portable
:[ *cycles*, *page-faults*, *L1-dcache-load-misses*
|  the kernel's or the vendor's
:  *msr/tsc/*, *inst_retired*, *FRONTEND_RETIRED.L2_MISS*
|  terms; raw
:  *cpu/event=0x3c,umask=1/*; *r1a8*
|  tracepoint, with globs
:  *sched:sched_switch*
|  probe, with globs
:  *uprobe:libc.so.6:malloc*, *kprobe:vfs_read*, *usdt:python3:python:line*
|  breakpoint
:  *mem:0x404030/8:w*
|  cache monitoring
:  *llc_occupancy*, *mbm_total_bytes*, *mbm_local_bytes*, *core_energy*
|  a cgroup's waits
:  *cpu_wait*, *cpu_throttled*, *memory_stall*, *io_stall*, *preemptions*
|  time
:  *duration_time*, *user_time*, *system_time*
|  sensor; GPU; constant
:  *temp1*, *hwmon_coretemp/temp1/*; *drm-engine-render*; *num_cpus*
|  group, all or nothing
:  *{cycles,instructions}:u*

# MODIFIERS

They follow a *:*, or the closing */* of an event's terms. An event whose modifier the kernel would
ignore, or that would always count 0, is *unsupported*.

[[ *u*, *k*, *h*
:[ count in user mode, the kernel, the hypervisor; naming any leaves out the others
|  *G*, *H*
:  count in guests, in the host; by default both
|  *I*
:  leave out idle time
|  *D*
:  pinned: keep a counter all the time
|  *e*
:  exclusive: share the PMU with no other group
|  *W*
:  weak group: split it if it does not fit
|  *p*, *P*, *S*, *X*, *b*
:  accepted, with no effect

# STATUSES

Every value has one, and a reason where it needs one. The last four have no number.

[[ *exact*
:[ counted the whole time; an idle target is an exact 0
|  *simulated*
:  from the CPU of *--simulate*
|  *scaled*
:  shared a counter: an estimate, shown with the share of time measured
|  *partial*
:  part of the target, or of the time, is or may be missing
|  *in-ancestor*
:  included in the nearest monitored cgroup above
|  *not-counted*
:  never got a counter, or the hardware gave no reading
|  *denied*
:  needs a privilege
|  *unsupported*
:  this machine cannot count it

# COLUMNS

*-x* has these; brackets mark those that depend on the options. A missing number is *<not supported>*
or *<not counted>*, and a status that needs a remark is in the last column.

```
[time] [place [CPUs]] value unit event [cgroup] [variance]
running-ns running-% figure figure-unit
```

*--csv* has these. In *--json*, *value* is *counter-value* for an event, *running* is *event-runtime*,
and the key of a place is its kind, such as *cpu*.

[[ *interval*
:[ with *-I*, seconds since the start
|  *place*, *cgroup*
:  the row, such as CPU3 or S0-D0-C1; such as /a/b
|  *event*, *metric*
:  the name; one of them is filled in
|  *value*, *unit*
:  the count times the event's scale, or the metric
|  *count*, *self*, *raw*
:  the count, or its estimate; that less the row's children's; what the counters showed
|  *enabled*, *running*
:  ns for which it should have counted, and did
|  *pcnt-running*
:  the share of the time that was measured
|  *variance*
:  with *-r*, the standard error in percent of the mean
|  *status*, *reason*
:  as above
|  *program*, *processes*
:  only with *--per-program*: its name, and how many ran it
|  *program*, *pid*, *ppid*
:  only with *--per-process*, whose count leaves out the children
|  *function* or *region*, *calls*
:  only with *--function* or *--regions*: its name or path, and its calls
|  *timestamp*
:  only with *-I*, and last: the time of the report, in UTC

# EXIT STATUS

The command's; 128 plus the number of the signal that ended it; 126 or 127 if it cannot be run; 125 for pmustat's
own failure.

# EXAMPLES

```
pmustat -- sha256sum README.md
pmustat -e cycles,instructions -a --per-socket -I 1000
pmustat -G kubepods.slice -M ipc -I 1000 --summary
pmustat -e syscalls:sys_enter_write --filter 'fd == 1' -- ./prog
```

# SEE ALSO

*pmustat*(1), *pmustat-list*(1)
