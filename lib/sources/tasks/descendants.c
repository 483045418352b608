// SPDX-License-Identifier: MIT
/* The processes below a command: adopting its orphans, counting them and signalling them. */
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sources/command.h"

#define KILL_ROUNDS 100

/* A child that was cloned with no exit signal is not for wait(). */
static bool can_wait_for(idtype_t type, int id)
{
	siginfo_t child;

	return !waitid(type, id, &child, WEXITED | WNOHANG | WNOWAIT);
}

/* The caller may have children already: from the shell that became it, or from an earlier run. */
int pms_command_adopt(pmustat_command *command, pmustat_error *error)
{
	bool alone = !can_wait_for(P_ALL, 0);
	int depth = alone ? -1 : pms_proc_depth();

	if (depth >= 0 && pms_tids_add_children(&command->earlier_children, depth, getpid()) < 0)
		command->earlier_children.count = 0;
	pms_tids_sort(&command->earlier_children);
	command->adopts =
		(alone || command->earlier_children.count) && !prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (command->adopts || !command->waits_for_children)
		return 0;
	return pms_fail(error, -EOPNOTSUPP, "cannot wait for the children of '%s': %s",
			command->name,
			alone || command->earlier_children.count
				? "this process may not become a subreaper"
				: "this process has others, and /proc does not list them");
}

static void add_descendants(struct pms_tids *processes, int depth)
{
	for (size_t i = 0; i < processes->count; i++)
		pms_tids_add_children(processes, depth, processes->tid[i]);
}

/* The caller's children, less its earlier ones and its helpers. */
static void list_own_children(const pmustat_command *command, struct pms_tids *children, int depth)
{
	size_t count = 0;

	pms_tids_add_children(children, depth, getpid());
	for (size_t i = 0; i < children->count; i++)
		if (!pms_tids_have(&command->earlier_children, children->tid[i]) &&
		    can_wait_for(P_PID, children->tid[i]))
			children->tid[count++] = children->tid[i];
	children->count = count;
}

size_t pms_command_count_children(const pmustat_command *command)
{
	struct pms_tids below = { 0 };
	int depth = pms_proc_depth();

	if (depth >= 0)
		list_own_children(command, &below, depth);
	if (!command->waits_for_children)
		add_descendants(&below, depth);
	free(below.tid);
	return below.count;
}

/* Beside the caller's earlier children, an orphan is the command's only if it was seen below it. */
static void list_processes(const pmustat_command *command, struct pms_tids *processes, int depth)
{
	size_t count = 0;

	if (command->adopts)
		list_own_children(command, processes, depth);
	for (size_t i = 0; i < processes->count; i++)
		if (processes->tid[i] != command->pid &&
		    (!command->earlier_children.tid ||
		     pms_tids_have(&command->signalled, processes->tid[i])))
			processes->tid[count++] = processes->tid[i];
	processes->count = count;
	if (!command->reaped && pms_tids_add(processes, command->pid) < 0)
		return;
	add_descendants(processes, depth);
	pms_tids_sort(processes);
}

void pmustat_command_kill_all(pmustat_command *command, int signal)
{
	int depth = pms_proc_depth();
	bool again = depth >= 0;

	/* Until SIGKILL has reached a process, it may fork. */
	for (int round = 0; again && round < KILL_ROUNDS; round++) {
		struct pms_tids processes = { 0 };

		list_processes(command, &processes, depth);
		again = false;
		for (size_t i = 0; i < processes.count; i++) {
			kill(processes.tid[i], signal);
			again |= signal == SIGKILL &&
				 (!round || !pms_tids_have(&command->signalled, processes.tid[i]));
		}
		free(command->signalled.tid);
		command->signalled = processes;
	}
	if (!pms_tids_have(&command->signalled, command->pid))
		pmustat_command_kill(command, signal);
	/* One that may not be signalled would keep the last wait from ending. */
	command->waits_for_children = command->adopts && signal != SIGKILL;
}
