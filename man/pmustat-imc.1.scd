pmustat-imc(1)

# NAME

pmustat-imc - pause, resume or switch the mode of POWER's nest counters

# SYNOPSIS

*pmustat imc* [*status* | *pause* | *resume* | *set* _MODE_ | *restore*] [_OPTION_...]

# DESCRIPTION

On bare-metal POWER9 and later, microcode collects each chip's off-core ("nest")
counters in memory. It normally runs in production mode; a debug mode turns the
counters on one unit. Some firmware does not implement the debug modes.

A change is made on all the chosen chips or on none, and lasts until *restore*.
To switch for one measurement only, use *pmustat stat --imc-mode* _MODE_.

Every action ends by showing the chips. A state is *requested* unless the
firmware's export shows that the microcode has reached it; then it is
*confirmed*. The command needs root, a mounted debugfs, and no kernel lockdown.

# ACTIONS

*status*
	Show each chip's mode, and whether it runs. This is the default.

*pause*, *resume*
	Stop or start the collection of counts. The kernel also resumes a chip when
	its first nest event is opened, and pauses it when the last is closed.

*set* _MODE_
	Pause, write the mode, read it back, and resume if the chip was running.
	_MODE_ is *production*, *powerbus*, *memory*, *pcie*, *capp*, *npu1* or
	*npu2*, or a number from 0 to 6 in that order.

*restore*
	Undo every *pause*, *resume* and *set*. A mode written to debugfs by other
	means is not in the journal; use *set production* for that.

Each action first undoes whatever a killed run left on any chip.

# OPTIONS

*--chip* _N_
	Only the chip with this id. May be a list such as 0,8, or be repeated.

*-j*, *--json*
	Write one JSON object per chip.

*--sysroot* _DIR_
	Use _DIR_/sys and _DIR_/run, which may hold plain files.

*-h*, *--help*
	Show a summary.

# FILES

/sys/kernel/debug/powerpc/imc/, or /sys/kernel/debug/imc/
	The command and mode of each chip.

/sys/firmware/opal/exports/
	The microcode's status, where the firmware exports it.

/run/pmustat/imc.journal, /run/pmustat/imc.lock
	How to undo the changes, and the lock that keeps runs apart.

# EXIT STATUS

0 on success, and 125 on failure.

# EXAMPLES

```
pmustat imc set memory --chip 8
pmustat imc restore
```

# SEE ALSO

*pmustat*(1), *pmustat-stat*(1), *pmustat-info*(1)
