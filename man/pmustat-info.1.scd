pmustat-info(1)

# NAME

pmustat-info - show the PMUs, and what stands in the way of counting

# SYNOPSIS

*pmustat info* [*--json*] [*--capture* _FILE_]

# DESCRIPTION

Shows each PMU with its capabilities, such as Arm's slots, bus_slots and bus_width. Then it tries to
count, and says how to mend what it meets: no PMU, *kernel.perf_event_paranoid*, a seccomp filter,
counters that the NMI watchdog or other programs have taken, a counter that opens and counts little or
nothing, and the state of tracefs, cgroup counting, resctrl, POWER's nest counters and the vendor tables. A failed check does
not change the exit status.

# OPTIONS

*--capture* _FILE_
	Also save a tar archive, compressed if the name ends in _.tar.gz_, of the files that describe
	this machine. Unpacked, it works as a *--sysroot*.

*-j*, *--json*
	One object, with *pmus* and *checks*.

# SEE ALSO

*pmustat*(1)
