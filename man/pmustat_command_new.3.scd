pmustat_command_new(3)

# NAME

pmustat_command_new, pmustat_command_pid, pmustat_command_run, pmustat_command_wait,
pmustat_command_shortfall, pmustat_command_kill, pmustat_command_kill_all, pmustat_command_free,
pmustat_spawner_new, pmustat_spawner_free - a child that waits for a meter

# SYNOPSIS

```
#include <pmustat/pmustat.h>

int pmustat_command_new(const struct pmustat_command_options *options,
        pmustat_command **result, pmustat_error *error);
int pmustat_command_pid(const pmustat_command *command);
int pmustat_command_run(pmustat_command *command, pmustat_error *error);
int pmustat_command_wait(pmustat_command *command, bool block,
        struct pmustat_outcome *outcome, pmustat_error *error);
const char *pmustat_command_shortfall(const pmustat_command *command);
void pmustat_command_kill(pmustat_command *command, int signal);
void pmustat_command_kill_all(pmustat_command *command, int signal);
void pmustat_command_free(pmustat_command *command);

int pmustat_spawner_new(pmustat_spawner **result, pmustat_error *error);
void pmustat_spawner_free(pmustat_spawner *spawner);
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

_share_memory_
	Start sooner, by sharing the caller's memory until the exec, as after *vfork*(2). Then _argv_
	and the environment must stay as they are until the run, neither _prepare_ nor a signal handler
	may write memory in the child, and the peak memory is at least the caller's.

_spawner_
	A helper process from *pmustat_spawner_new*(), for many short commands. It starts each sooner
	than a fork would, and keeps the memory that the caller gains later out of its peak. The commands
	are still the caller's children, but begin as copies of the caller as it was at that call: later
	changes to its environment, limits, descriptors or memory reach neither them nor _prepare_,
	which must not write memory. After a command of a few milliseconds, the next may run beside
	a spare child, which counts towards limits on processes. A meter with rows of its tasks leaves its
	BPF program loaded for the next, and one of functions leaves their files open, until the host is
	closed. Free the spawner after its commands.

*pmustat_command_wait*() reaps the child, and gives its exit status, times and peak memory.
*pmustat_command_pid*() stays the same after that, so send signals with *pmustat_command_kill*(),
which does nothing once the child is reaped. *pmustat_command_kill_all*() also signals the processes
below it. If it adopts orphans they get the signal too, and but for SIGKILL are then waited for.
Where the caller had other children, an orphan gets it only if the last such call found it below the
command. *pmustat_command_free*() kills and reaps a child that is still there.

Once a meter has been read after the wait, *pmustat_command_shortfall*() says why the outcome's peak
memory may lack some process, or returns NULL.

# RETURN VALUE

0, or a negative _errno_, with _error_ filled in as *libpmustat*(3) describes.
*pmustat_command_run*() fails with the errno of the exec.

*-EAGAIN*
	The command still runs, and _block_ is false.

# SEE ALSO

*libpmustat*(3), *pmustat_meter_open*(3)
