pmustat-top(1)

# NAME

pmustat-top - watch performance counts of the cgroup tree, live

# SYNOPSIS

*pmustat top* [*-e* _EVENTS_] [*-M* _METRICS_] [*-G* _CGROUP_]... [*-I* _MS_] [*-b*] [*-n* _COUNT_] [_OPTION_...]

# DESCRIPTION

Shows each cgroup with its counts per second, the busiest first, and the recent
history of the sorted column. By default the columns are whichever the machine
can count of CPU time, waits for a CPU, memory and I/O, throttling, preemptions,
IPC, cache and branch miss rates, cache occupancy, memory bandwidth, the cores'
power, context switches and page faults. 100% is one CPU, or for a wait all of
the time.

Pods and containers are shown by name. A wait is yellow from 10% and red from
40%, and the line below the table says whether a CPU limit explains it.

It needs the same privileges as *pmustat stat -G*.

# KEYS

*Up*, *Down*, *k*, *j*, *PgUp*, *PgDn*, *Home*, *End*
	Select a row.

*Space*, *Enter*, *Left*, *Right*, *h*, *l*
	Fold or unfold it. *Left* on a folded row goes to its parent. *Enter* on a
	leaf, or in a list, shows its processes; *Esc* goes back.

*-*, *+*
	Fold or unfold all.

*<*, *>*, *r*
	Sort by the previous or next column; reverse the order.

*/*
	Filter by name, path, container id or pod UID, in any letter case. *Esc*
	clears the filter.

*w*
	List the workloads by name, or go back to the tree.

*i*
	Hide or show the cgroups that have neither run nor waited in five refreshes.

*o*
	Switch between subtree totals and each cgroup's own share.

*t*
	Switch between the tree and one list.

*c*
	Show the selected cgroup on each CPU, or go back.

*p*, *?*, *q*
	Pause or resume; show help; quit.

# MARKS

*~* before a number marks an estimate, and *>* a partial count. In place of a
number, *^* means counted in an ancestor, *-* no reading, *denied* that a
privilege is missing, and *n/a* that the machine cannot count it.

# OPTIONS

*-e*, *--event* _EVENTS_; *-M*, *--metrics* _METRICS_
	Show these instead of the default columns.

*-G*, *--cgroup* _PATH_
	Show this cgroup and all below it, instead of the whole tree. May be repeated.

*-C*, *--cpu* _CPUS_
	Count only on these CPUs, such as 0-3,8.

*-I*, *--interval* _MS_
	The time between refreshes. The default is 1000.

*-b*, *--batch*
	Print each refresh as plain text, with every column and why each workload
	waits. It needs no terminal.

*-n*, *--iterations* _COUNT_
	Stop after this many refreshes.

*-w*, *--workloads*; *-i*, *--hide-idle*
	Start as after the keys *w* and *i*.

*--sort* _COLUMN_
	Sort by the column with this title, event or metric.

*--ascii*
	Draw with ASCII only, as it does when the locale is not UTF-8.

*--depth*, *--max-cgroups*, *--counters*, *--metric-file*, *--sysroot*, *--cpuid*, *--tables*
	As in *pmustat-stat*(1).

*-h*, *--help*
	Show a summary.

# ENVIRONMENT

*NO_COLOR*
	If set and not empty, no colour is used.

# EXIT STATUS

0 after *q* or the last refresh, 128 plus the signal's number after one, and 125 on failure.

# EXAMPLES

```
pmustat top -G kubepods.slice -w -i
pmustat top -b -n 1 --sort wait%
```

# SEE ALSO

*pmustat*(1), *pmustat-stat*(1), *pmustat-serve*(1)
