pmustat-compare(1)

# NAME

pmustat-compare - show whether commands differ in counts, time or memory

# SYNOPSIS

*pmustat compare* [_OPTION_...] '_OLD ARGS_' '_NEW ARGS_'...

*pmustat compare* [_OPTION_...] [*--save* _FILE_] [*--baseline* _FILE_] '_COMMAND_'...

# DESCRIPTION

Runs the commands interleaved, in balanced order. For each event and metric, and
for *wall-time* and *peak-memory*, it shows the centre, the spread, a histogram,
and the change from the first command with a 95% confidence interval.

The verdict is *more* or *less* if the interval leaves out 0, and otherwise
*same*. The method is Yuen's test on trimmed means with Bonferroni's correction,
so the intervals of a report hold together.

Each command is one argument, split into words with quotes and backslashes as in
*sh*(1). Nothing is expanded. Its input and output are /dev/null. If it fails,
the comparison stops and the end of its stderr is shown. With more events than
counters, it is run once for each pass.

# OPTIONS

*-e*, *--event* _EVENTS_; *-M*, *--metrics* _METRICS_
	Compare these instead of the default events.

*--function* [_FILE_:]_SYMBOL_
	Compare what happens inside this function, as _EVENT_@_SYMBOL_; see *pmustat-stat*(1).

*--regions*
	Compare the regions that the commands mark, as _EVENT_@_REGION_; see
	*pmustat_markers*(3).

*--simulate*
	Count on a simulated CPU, which needs no PMU and no privilege. Two runs that
	agree are enough, and a rise comes with the functions that grew most.

*--per-program*
	Also compare each program that the commands run, as _EVENT_@_PROGRAM_.

*--jobs* _N_
	With *--simulate*, make at most _N_ runs at once. The default is one for each
	CPU, or 1 with *--prepare*, *--conclude* or *--wait-children*.

*-r*, *--repeat*, *--runs* _N_
	Run each command _N_ times, from 2 to 100000.

*--budget* _SECONDS_
	Without *-r*, run for about this long in all, but each command at least 5
	and at most 10000 times. The default is 3.

*-w*, *--warmup* _N_
	First run each command _N_ times unmeasured. The default is 1, or 0 with
	*--simulate*.

*--timeout* _TIME_
	Fail if a run takes longer: milliseconds, or a time such as 30s or 5m. The run and the processes
	that it started get SIGTERM, and after two seconds SIGKILL; jobs that run side by side get
	SIGKILL at once. With those, or beside a process that a hook left, the run's orphans are spared.

*--input* _FILE_
	Give each run this file as its standard input.

*-s*, *--setup* _COMMAND_; *-c*, *--cleanup* _COMMAND_
	Run this before a command's first run, or after its last. The commands then
	run one after another, instead of taking turns.

*-p*, *--prepare* _COMMAND_; *--conclude* _COMMAND_
	Run this before or after each run. None of these four hooks is counted. Give
	each once, or once for each command.

*-n*, *--command-name* _NAME_
	Call a command this, in reports and baselines. Give it once for each.

*-L*, *--parameter-list* _NAME_ _VALUE_,...
	Run each command once for each value, which replaces {_NAME_} in it, its name
	and its hooks. Several lists give every combination.

*-P*, *--parameter-scan* _NAME_ _LOW_ _HIGH_; *-D*, *--parameter-step-size* _STEP_
	The same with numbers. The default step is 1.

*--shell*
	Run the commands with *sh -c*. The shell is counted too. Without it, a
	command with an unquoted pipe, redirection, variable or glob is refused.

*-i*, *--ignore-failure*
	Carry on whatever a command's exit status is, unless a signal killed it.

*--wait-children*
	End each run when every process that the command started has exited. Without it, a run that
	leaves one behind is *partial*.

*--fail-above* _NAME_=_LIMIT_[,...]
	Exit with 1 if the whole interval of a change in _NAME_ is above _LIMIT_: a
	percentage such as 5% or, except for times and sizes, an amount. Likewise
	if a few far higher runs lift the plain mean above _LIMIT_. It is an error
	if _NAME_ is not counted, or only in part, or if such runs of a count are
	too few to judge. May be repeated.

*--save* _FILE_
	Keep every run's values and the machine's identity, as versioned JSON.

*--baseline* _FILE_
	Compare each command with the saved one of the same text, or else with the
	only saved one. If several are saved and none matches, a gate refuses. Warns if
	the machine differs. Without *-e* or *-M*, those of the baseline apply.

*-j*, *--json*
	Print an object for each event and each command but the first, with *event*,
	*command*, *change*, *ci-low*, *ci-high*, *verdict* and more. The change is
	an amount, in nanoseconds for clocks. With *-e*, wall time and peak memory
	are left out.

*--csv*
	Print the same fields as CSV.

*--markdown*
	Print tables for a pull request.

*-o*, *--output* _FILE_
	Write the report to _FILE_, which is replaced whole or not at all.

*--counters*, *--metric-file*, *--sysroot*, *--cpuid*, *--tables*
	As in *pmustat-stat*(1).

*-h*, *--help*
	Show a summary.

# ENVIRONMENT

*NO_COLOR*
	If set and not empty, differences are not shown in bold.

*LC_ALL*, *LC_CTYPE*, *LANG*
	The histograms are drawn in ASCII unless the locale is UTF-8.

# EXIT STATUS

0 on success, 1 if a gate tripped, 125 if a command failed or on any other
error, 126 or 127 if a command cannot be run, and 128 plus the signal's number after one.

# EXAMPLES

```
pmustat compare 'gzip -1 -c data' 'gzip -9 -c data'
pmustat compare -e instructions:u --save main.json 'build/prog input'
pmustat compare --baseline main.json --fail-above instructions=1% 'build/prog input'
```

# SEE ALSO

*pmustat*(1), *pmustat-stat*(1), and docs/compare.md in the source for the
method and the format of a baseline.
