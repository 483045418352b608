/* SPDX-License-Identifier: MIT */
/*
 * Following a tree of tasks through perf's side-band records, for what the counters do not tell:
 * that the kernel dropped a task from the count at its exec, and when tasks exited.
 *
 * An inherited event has a ring only if it is bound to a CPU, so following the whole tree takes an
 * event for each CPU, which every fork copies. Where that would cost too much, only the first
 * threads are followed, each with one event that is not inherited.
 */
#ifndef LIB_SOURCES_TASKS_TREE_H
#define LIB_SOURCES_TASKS_TREE_H

#include <poll.h>
#include <pthread.h>

#include "host/host.h"
#include "host/tasks.h"
#include "sources/group.h"
#include "sources/ring.h"

/* When a record was made, and when it was read. */
struct pms_sighting {
	uint64_t time_ns, seen_ns;
};

/* A task between the record of its exec and that of its first mapping. */
struct pms_exec {
	int tid;
	char name[16];
};

struct pms_task_tree {
	pthread_mutex_t lock; /* a meter and a wait may drain it from two threads */
	unsigned int users;   /* a meter may be serviced after its command is freed */
	struct pollfd *event; /* once an event's tasks have exited, fd holds its complement */
	struct pms_ring *ring;
	size_t event_count, event_capacity, ring_count, ring_capacity;

	int root; /* a command's pid, or 0 */
	struct pms_exec *exec;
	size_t exec_count, exec_capacity;
	uint64_t blind_ns; /* records before this time may have been lost */

	bool whole;		    /* every task is followed */
	bool overflowed;	    /* records were lost */
	bool forked, threaded;	    /* a task was started; a thread of the root */
	bool spawned;		    /* a process was started */
	bool dropped, root_dropped; /* a task left the count at its exec; one of the root's */
	char program[16];	    /* the first that was dropped */
	struct pms_sighting root_exit, last_exit,
		latest; /* the last of the root's, of all, of any kind */
};

/* These return NULL if not even the first threads can be followed. @thorough spares no cost. */
struct pms_task_tree *pms_task_tree_of_command(pmustat_host *host, int pid, bool thorough);
struct pms_task_tree *pms_task_tree_of_target(pmustat_host *host,
					      const struct pmustat_meter_options *options,
					      bool thorough);

/* Take in the records so far. */
void pms_task_tree_drain(struct pms_task_tree *tree);

/* Whether every task has exited or been dropped. Returns early if there are records to drain. */
bool pms_task_tree_wait_empty(struct pms_task_tree *tree, int timeout_ms);

/* Frees it once its last user has done so. */
void pms_task_tree_free(struct pms_task_tree *tree);

#endif
