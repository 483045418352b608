pmustat-list(1)

# NAME

pmustat-list - show the events and metrics that this machine has

# SYNOPSIS

*pmustat list* [_OPTIONS_] [_KIND_ | _PATTERN_...]

# DESCRIPTION

Lists the events that you can count here: portable ones, those that the kernel or the chip names,
vendors' events and tracepoints. A last line sums up the rest. With a _KIND_, a _PATTERN_ or *--json*,
those are listed too, each with its reason. Numbered instances of an uncore unit are
listed once. A _PATTERN_ is a glob on the name, or text to find in the name, kind or description,
in any letter case.

A _KIND_ is *hw*, *sw*, *cache*, *pmu* (the kernel's and the vendor's names), *tracepoint*, *pfm*
(libpfm4's names), *metric* or *metricgroup*.

Probes are listed on request, by a pattern that begins like their names: *uprobe:*_FILE_,
*usdt:*_FILE_ or *kprobe:*.

# OPTIONS

*--metrics*
	List metrics and their groups instead.

*--names*
	Only the names that you can open, one to a line.

*--raw-dump*
	The same on one line.

*--unit* _PMU_, *--cputype* _TYPE_
	Leave out what belongs to other PMUs than _PMU_, which may be a glob, or than the kind of core
	_TYPE_, such as *core* or *atom*.

*--no-desc*, *-d*, *--desc*
	Leave out the descriptions, or bring them back.

*-v*, *--long-desc*
	The vendor's full descriptions.

*--details*
	Each event's encoding and scale, and each metric's formula and threshold. In JSON these are
	*definition*, *scale_unit* and *threshold*.

*--deprecated*
	Include deprecated events in *pmustat perf list*. Here they are always listed, and marked.

*-j*, *--json*
	One object for each line.

*-o*, *--output* _FILE_
	Write to _FILE_.

# EXAMPLES

```
pmustat list '*faults'
pmustat list --metrics topdown
pmustat list 'uprobe:libc.so.6:mall*'
```

# SEE ALSO

*pmustat*(1), *pmustat-tables*(1)
