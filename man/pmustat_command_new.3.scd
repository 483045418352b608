pmustat_command_new(3)

# NAME

pmustat_command_new, pmustat_command_pid, pmustat_command_run, pmustat_command_wait,
pmustat_command_kill, pmustat_command_free - a child that waits for a meter

# SYNOPSIS

```
#include <pmustat/pmustat.h>

int pmustat_command_new(const struct pmustat_command_options *options,
        pmustat_command **result, pmustat_error *error);
int pmustat_command_pid(const pmustat_command *command);
int pmustat_command_run(pmustat_command *command, pmustat_error *error);
int pmustat_command_wait(pmustat_command *command, bool block,
        struct pmustat_outcome *outcome, pmustat_error *error);
void pmustat_command_kill(pmustat_command *command, int signal);
void pmustat_command_free(pmustat_command *command);
```

# DESCRIPTION

*pmustat_command_new*() forks a child that does nothing until *pmustat_command_run*() lets it exec,
so a meter can be opened on it between the two. SIGCHLD must not be ignored. The options are:

_argv_, _stdio_
	Its words, of which the first is looked up in PATH and none reaches a shell; and three
	descriptors, where NULL or -1 inherits.

_prepare_, _context_
	An async-signal-safe function for the child to call before its exec.

_adopt_orphans_, _wait_children_
	Make the caller a child subreaper for good, so that the outcome has the command's orphans; the
	wait then reaps any child of the caller. With the second, the command ends with the last
	process that it started.

*pmustat_command_wait*() reaps the child, and gives its exit status, times and peak memory.
*pmustat_command_pid*() stays the same after that, so send signals with *pmustat_command_kill*(),
which does nothing once the child is reaped. *pmustat_command_free*() kills and reaps a child that
is still there.

# RETURN VALUE

0, or a negative _errno_, with _error_ filled in as *libpmustat*(3) describes.
*pmustat_command_run*() fails with the errno of the exec.

*-EAGAIN*
	The command still runs, and _block_ is false.

# SEE ALSO

*libpmustat*(3), *pmustat_meter_open*(3)
