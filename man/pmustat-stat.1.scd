pmustat-stat(1)

# NAME

pmustat-stat - count events for a command, processes, CPUs or cgroups

# SYNOPSIS

*pmustat* [*stat*] [_OPTIONS_] [[*--*] _COMMAND_...]

# DESCRIPTION

Counts _COMMAND_, with its threads and children, and reports on standard error. With a target,
_COMMAND_ only sets how long to count. With no _COMMAND_, counting ends at Ctrl-C or when the target
exits. The event syntax and the flag letters are those of *perf-stat*(1).

# WHAT

*-e*, *--event* _EVENTS_
	Such as *cycles:u*, *cpu/event=0x3c/*, *sched:sched_switch* or *{cycles,instructions}*.

*-M*, *--metrics* _METRICS_, *--metric-file* _FILE_
	Metrics by name or group, or defined as _NAME_=_FORMULA_ or in a file.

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
	This cgroup and all below it. May be repeated.

*--depth* _N_; *--max-cgroups* _N_
	Fold deeper, or further, cgroups into their ancestors.

*--for-each-cgroup* _LIST_
	Only these cgroups, by name or regular expression.

*-i*, *--no-inherit*
	Leave out threads and children that start later.

*-A*, *--no-aggr*; *--per-thread*, *--per-core*, *--per-cache*, *--per-die*, *--per-socket*, *--per-node*
	A row for each CPU, or for each of these.

# WHEN

*-I*, *--interval-print* _MS_; *--interval-count* _N_
	Report every _MS_ milliseconds; stop after _N_ reports.

*-D*, *--delay* _MS_; *--timeout* _MS_
	Start, or stop, counting after this long.

*--wait-children*
	Go on until every process that _COMMAND_ started has exited. Without it, the counts are
	*partial* if any still runs.

*-r*, *--repeat* _N_
	Run _N_ times, and show the mean with its standard error. Each run gets the
	same standard input, if that is a file or a pipe.

# OUTPUT

*-x*, *--field-separator* _SEP_
	perf's columns.

*--csv*
	A header, statuses, and the same columns in every mode.

*-j*, *--json*
	One object for each line.

*-o*, *--output* _FILE_; *--append*
	Write to _FILE_, or to its end. *-* is standard output.

*--no-big-num*
	No commas between thousands in the table.

*--plan*
	Count nothing: show each event's encoding, group, counter and share of the time.

*--strict*
	Fail unless every event and metric can be counted. Check every exec for a set-ID or
	unreadable program, which the kernel stops counting, however many CPUs there are.

# EXIT STATUS

The command's; 128+_n_ if signal _n_ ended it; 126 or 127 if it cannot be run; 125 for pmustat's
own failure.

# EXAMPLES

```
pmustat -- sha256sum README.md
pmustat -e cycles,instructions -a --per-socket -I 1000
pmustat -G kubepods.slice -M ipc -I 1000
```

# SEE ALSO

*pmustat*(1), *pmustat-list*(1)
