/* SPDX-License-Identifier: MIT */
/* Part of pmustat.h: a child process, held before its exec so that a meter can attach. */
#ifndef PMUSTAT_API_COMMAND_H
#define PMUSTAT_API_COMMAND_H

#include <pmustat/api/types.h>

struct pmustat_command_options {
	size_t size;
	char *const *argv; /* ends with NULL; argv[0] is looked up in PATH */
	const int *stdio;  /* three descriptors for its 0, 1 and 2; NULL or -1 inherits */
	/* Runs in the child after the fork, to undo signal masks or limits; async-signal-safe. */
	void (*prepare)(void *context);
	void *context;
	/*
	 * Make the caller a child subreaper for good, so that the outcome has the command's orphans
	 * too. pmustat_command_wait() then reaps every child of the caller that has exited: use it
	 * only where nothing else waits for one.
	 */
	bool adopt_orphans;
	bool wait_children; /* that too, and the command ends with the last process that it started
			     */
	pmustat_spawner *spawner; /* or NULL */
	/*
	 * Start sooner by sharing the caller's memory until the exec, as after vfork(). Then argv
	 * and the environment must stay as they are until the run, neither prepare() nor a signal
	 * handler may write memory in the child, and peak_bytes is at least the caller's.
	 */
	bool share_memory;
};

struct pmustat_outcome {
	int status; /* as a shell gives it: the exit status, or 128 plus the signal */
	int signal; /* that ended it, or 0 */
	uint64_t elapsed_ns, user_ns, system_ns;
	uint64_t peak_bytes;
	uint64_t switches;
};

/*
 * For many short commands: fork a helper that starts each sooner than a fork of the caller would,
 * and with none of the memory that the caller gains later in its peak. They are still the caller's
 * children, but begin as copies of the caller as it is now: later changes to its environment,
 * limits, descriptors or memory do not reach them, or their prepare(). That must not write memory.
 */
int pmustat_spawner_new(pmustat_spawner **result, pmustat_error *error);
void pmustat_spawner_free(pmustat_spawner *spawner);

/* Fork. The child does nothing until pmustat_command_run(). SIGCHLD must not be ignored. */
int pmustat_command_new(const struct pmustat_command_options *options, pmustat_command **result,
			pmustat_error *error);

/* It stays the same after the wait, when another process may come to have it. */
int pmustat_command_pid(const pmustat_command *command);

/* Let it exec. Fails with the errno of the exec: -ENOENT if there is no such program. */
int pmustat_command_run(pmustat_command *command, pmustat_error *error);

/* Reap it. Unless @block is set, returns -EAGAIN while it runs. */
int pmustat_command_wait(pmustat_command *command, bool block, struct pmustat_outcome *outcome,
			 pmustat_error *error);

/*
 * Why the outcome's peak memory may lack some process, or NULL. It is known once a meter has been
 * read after the wait, and that meter's host owns it.
 */
const char *pmustat_command_shortfall(const pmustat_command *command);

/*
 * Send it @signal, which may be 0, unless it has been reaped. Its children are no longer waited
 * for, so the next pmustat_command_wait() may succeed with no further SIGCHLD.
 */
void pmustat_command_kill(pmustat_command *command, int signal);

/*
 * Send @signal to it and to the processes below it, as far as /proc lists them. If it adopts
 * orphans they get it too, and but for SIGKILL are then waited for. Where the caller had other
 * children, an orphan gets it only if the last such call found it below the command.
 */
void pmustat_command_kill_all(pmustat_command *command, int signal);

/* Kills and reaps a child that is still there. */
void pmustat_command_free(pmustat_command *command);

#endif
