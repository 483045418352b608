/* SPDX-License-Identifier: MIT */
/* What the sources know of a command. */
#ifndef LIB_SOURCES_COMMAND_H
#define LIB_SOURCES_COMMAND_H

#include <limits.h>
#include <sys/resource.h>

#include "sources/tasks/tree.h"

/* A sum of rusages. */
struct pms_usage {
	uint64_t user_ns, system_ns, peak_bytes, switches, faults;
};

/* A file for the command to inherit; see pms_command_share(). */
struct pms_shared_file {
	int fd; /* 0 for none */
	char path[44], setting[80];
	uint64_t limit; /* or 0 */
};

/* A held child's CPU time up to its exec. */
struct pms_early_clock {
	int fd;		  /* an event that runs until then, or negative */
	uint64_t held_ns; /* the time before that was opened */
};

struct pmustat_command {
	int pid;
	/*
	 * Pipes to the child and from it; a kernel may have no sockets. Each writer also holds the
	 * reading end, so that neither can get SIGPIPE. A spawner's child has one socket in their
	 * place, which is report[0].
	 */
	int go[2], report[2];
	char *name;
	pmustat_spawner *spawner; /* that started it, or NULL */
	char *stack;		  /* its own, if it shares the memory of the caller */
	/* These are sent in one write to release it. The wrapper's words each end with NUL. */
	struct pms_shared_file shared;
	char wrapper[PIPE_BUF - sizeof(struct pms_shared_file)];
	size_t wrapper_size;
	uint64_t started_ns, ended_ns; /* 0 until then */
	struct pms_usage early;	       /* before it called exec */
	struct pms_usage usage;	       /* of what has been reaped */
	struct pmustat_outcome outcome;
	bool reaped; /* its first process */

	bool adopts, waits_for_children;
	struct pms_tids earlier_children; /* the caller's, in order */
	struct pms_tids signalled;	  /* by the last pmustat_command_kill_all(), in order */
	bool mixed;			  /* the usage has orphans that may be theirs */

	/* From pms_command_follow(). Each may be missing. */
	struct pms_task_tree *tree;
	struct pms_early_clock early_clock;
	struct pms_reading counted; /* by faults_fd, if has_counted */
	int faults_fd; /* its tasks' faults in user mode, and their time, from the exec */
	bool has_counted;
	bool has_machine_events; /* in one of its meters */

	/* Once it has ended. */
	uint64_t cpu_ns;       /* by its rusage, from the exec */
	size_t children;       /* processes that still ran, if it adopts */
	bool outlived;	       /* by tasks that were being counted */
	bool end_unknown;      /* it ended at some time before ended_ns */
	const char *shortfall; /* of its rusage, once a meter has read it; or NULL */
};

/* Put a path and its arguments, which end with NULL, before a held command. 0 or -E2BIG. */
int pms_command_wrap(pmustat_command *command, const char *const *words);

/*
 * Renumber *fd, and give a held command the file under the same number, with its address as in
 * regions/signs.h. Where a descendant has closed it, /proc/PID/fd/FD still leads to it.
 */
int pms_command_share(pmustat_command *command, int *fd, pmustat_error *error);

void pms_usage_add(struct pms_usage *sum, const struct rusage *usage);

/* Become the parent of its orphans, before it is forked. */
int pms_command_adopt(pmustat_command *command, pmustat_error *error);

/* Its orphans, and unless it waits for them, all below those. 0 if /proc does not tell. */
size_t pms_command_count_children(const pmustat_command *command);

/* Reap a spawner's child that goes without an exec, and send the SIGCHLD. 0 or -EAGAIN. */
int pms_command_reap_unstarted(pmustat_command *command, bool block);

/* Follow the tasks of a held command, as far as the kernel allows. A second call does nothing. */
void pms_command_follow(pmustat_command *command, pmustat_host *host, bool thorough,
			bool lists_mappings);

/* Read faults_fd into counted. The wait does so at the end. */
void pms_command_update(pmustat_command *command);

#endif
