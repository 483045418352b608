pmustat-list(1)

# NAME

pmustat-list - show the events and metrics that this machine has

# SYNOPSIS

*pmustat list* [*--metrics*] [*--names* | *--json*] [_PATTERN_...]

# DESCRIPTION

Lists portable events, those that the kernel or the chip names, vendors' events and tracepoints,
and marks each that you cannot open with the reason. Numbered instances of an uncore unit are
listed once. A _PATTERN_ is a glob on the name, or text to find in the name, kind or description,
in any letter case.

# OPTIONS

*--metrics*
	List metrics and their groups instead.

*--names*
	Only the names that you can open, one to a line.

*-j*, *--json*
	One object for each line.

# SEE ALSO

*pmustat*(1), *pmustat-tables*(1)
