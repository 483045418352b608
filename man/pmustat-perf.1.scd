pmustat-perf(1)

# NAME

pmustat-perf - stand in for perf stat and perf list

# SYNOPSIS

*pmustat perf stat* [_OPTIONS_] [[--] _COMMAND_...]

*pmustat perf list* [_OPTIONS_] [_KIND_ | _PATTERN_...]

# DESCRIPTION

Takes the options of *pmustat-stat*(1) and *pmustat-list*(1), and answers as perf 6.12 does: with
its table, its columns for *-x*, its JSON, its order of lines and its exit statuses. A symbolic link
to *pmustat* that is named *perf* does the same, so that programs that run perf need no change.

Any other verb, and *stat record* and *stat report*, go to the next *perf* on the PATH, or are
refused if there is none. *perf --version* gives 6.12.0-pmustat.

The nth name of *-G* goes with the nth event of *-e*, and an empty name counts the whole machine. A
first *-G* with one name is for all the events before it.

An event that this machine lacks is *<not supported>*, and no error. A count that is known to miss
something has *partial* and the reason at the end of its line, in the field of the metric's unit.

# EXIT STATUS

As perf's: the command's own, but 0 if a signal killed it, and with *-I*, *--timeout* or *--control*.
129 for a mistake in an option or an event, 234 for options that contradict each other or an unknown
metric, and 255 for any other failure.

# SEE ALSO

*pmustat*(1), *pmustat-stat*(1), *pmustat-list*(1), *perf-stat*(1)
