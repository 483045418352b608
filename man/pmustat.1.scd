pmustat(1)

# NAME

pmustat - count hardware performance events, and say how much was really measured

# SYNOPSIS

*pmustat* [*stat*] [_OPTIONS_] [[*--*] _COMMAND_...]

*pmustat* _VERB_ [_ARGUMENTS_]

*pmustat* *--help* | *--version*

# DESCRIPTION

pmustat counts events for a command, a process, a machine or a live tree of cgroups. With no verb
it does *stat*; put *--* before a command that has a verb's name.

[[ *pmustat-stat*(1)
:[ count
|  *pmustat-list*(1)
:  what can be counted here
|  *pmustat-info*(1)
:  the PMUs, and what stands in the way
|  *pmustat-compare*(1)
:  whether a change helped
|  *pmustat-top*(1)
:  cgroups, live
|  *pmustat-serve*(1)
:  a Prometheus exporter
|  *pmustat-imc*(1)
:  pause and switch POWER's nest counters
|  *pmustat-perf*(1)
:  stand in for perf stat and perf list
|  *pmustat-tables*(1)
:  index vendors' event names

Every value has a status, such as *exact*, *scaled* or *partial*, that says how much of it was
measured; *pmustat-stat*(1) lists them.

# EXAMPLES

```
pmustat -- sha256sum README.md
pmustat --per-program -- make
pmustat compare --simulate --fail-above instructions=0.1% ./old ./new
sudo pmustat top
```

# OPTIONS

Every verb that reads the system takes these.

*--sysroot* _DIR_
	Read _sys_, _proc_ and _run_ below _DIR_, such as an unpacked capture.

*--cpuid* _ID_
	Use the vendor tables of this CPU, such as GenuineIntel-6-8F-4.

*--tables* _PATH_
	Read vendor tables from this folder or index; see *pmustat-tables*(1).

Those that count cgroups also take this.

*--host-root* _DIR_
	Find the names of pods and containers in the files of the kubelet and of
	container engines below _DIR_. Without *-G*, *top* and *serve* watch the cgroups
	at _DIR/sys/fs/cgroup_, if they are mounted there.

# ENVIRONMENT

*PMUSTAT_HOST_ROOT*
	The default for *--host-root*, which is otherwise _/_.

*PMUSTAT_TABLES*
	The default for *--tables*. Empty means no tables.

*PMUSTAT_SIMULATOR*
	The program that *--simulate* runs, instead of the installed one.

# EXIT STATUS

125 is pmustat's own failure. Otherwise *stat* exits with its command's status.

# SEE ALSO

*libpmustat*(3), *perf_event_open*(2), and the manual in _/usr/share/doc/pmustat_.
