/* SPDX-License-Identifier: MIT */
/*
 * Following a tree of tasks through perf's side-band records, for what the counters do not tell:
 * that the kernel dropped a task from the count at its exec, and when tasks exited.
 *
 * An inherited event has a ring only if it is bound to a CPU, so following the whole tree takes an
 * event for each CPU, which every fork copies. Where those cannot be had, only a command's first
 * thread is followed; running.c has the way for threads that run already.
 */
#ifndef LIB_SOURCES_TASKS_TREE_H
#define LIB_SOURCES_TASKS_TREE_H

#include <poll.h>
#include <pthread.h>

#include "events/open.h"
#include "host/host.h"
#include "host/tasks.h"
#include "probes/files.h"
#include "sources/group.h"
#include "sources/tasks/family.h"

struct pms_scope;

/* A short process makes about 700 bytes of records. Each page of a ring takes time to set up. */
#define PMS_SMALL_RING (32 << 10)
#define PMS_LARGE_RING (256 << 10)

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
	struct pms_ring
		*ring; /* each takes the records of the event of its number, and maybe more */
	size_t event_count, event_capacity, ring_count, ring_capacity;
	struct pms_task_tree *lender; /* of the rings, or NULL */

	struct pms_cpuset cpus; /* that have rings */
	bool every_cpu;		/* no other can come online */
	bool missed_cpu;	/* another has */
	uint64_t start_ns;

	size_t cpu_event_count;	  /* the first events are those of whole CPUs */
	struct pms_family family; /* if it has heads, others' records are passed over */
	struct pms_exec_timer {
		int tid, fd;
	} * exec_timer;
	size_t exec_timer_count, exec_timer_capacity;
	bool has_exec_timers; /* one for each thread */
	bool has_presence;    /* though it is not whole, it can tell when every task has gone */

	int root; /* a command's pid, or 0 */
	struct pms_exec *exec;
	size_t exec_count, exec_capacity;
	uint64_t blind_ns; /* records before this time may have been lost */

	bool lists_mappings;
	struct pms_mapping *mapping; /* each file of code once, without its addresses */
	size_t mapping_count, mapping_capacity;
	struct pms_arena paths;

	bool whole;		    /* every task is followed */
	bool overflowed;	    /* records were lost */
	bool forked, threaded;	    /* a task was started; a thread of the root */
	bool spawned;		    /* a process was started */
	bool dropped, root_dropped; /* a task left the count at its exec; one of the root's */
	char program[16];	    /* the first that was dropped */
	bool checks_parents;	    /* set this for the next to be found */
	bool unwaited;		    /* a process that forked ignores SIGCHLD */
	int idle_tid;		    /* the first task to say that its markers are idle, or 0 */
	char idle_program[16];
	bool lacks_library; /* that is why */
	struct pms_sighting root_exit, last_exit,
		latest; /* the last of the root's, of all, of any kind */
};

/*
 * These return NULL if nothing can be followed. @thorough spares no cost. Unless @rings is NULL, a
 * tree that has nothing but rings is kept there, for one command after another to borrow.
 */
struct pms_task_tree *pms_task_tree_of_command(pmustat_host *host, int pid, bool thorough,
					       bool lists_mappings, struct pms_task_tree **rings);
struct pms_task_tree *pms_task_tree_of_target(const struct pms_scope *scope, bool thorough);

/* The steps of those two. */
struct pms_task_tree *pms_task_tree_new(pmustat_host *host, int root);
/* Open an event that writes to the ring numbered @index, which it maps if that is the next. */
int pms_task_tree_add(struct pms_task_tree *tree, const struct pms_open *how, size_t index,
		      size_t size);
int pms_task_tree_add_on_each_cpu(struct pms_task_tree *tree, struct pms_open how, size_t size);
/* Close all but the first @count events and rings. */
void pms_task_tree_cut(struct pms_task_tree *tree, size_t count);
void pms_task_tree_drop_exec_timers(struct pms_task_tree *tree);

static inline int pms_task_tree_fd(const struct pms_task_tree *tree, size_t event)
{
	return tree->event[event].fd < 0 ? ~tree->event[event].fd : tree->event[event].fd;
}

/* Whether the tasks that it follows may have made records that it did not get. */
bool pms_task_tree_has_gaps(struct pms_task_tree *tree, pmustat_host *host);

/* Whether the event of a whole CPU has stopped, as it does for good when that goes offline. */
bool pms_task_tree_lost_cpu(const struct pms_task_tree *tree);

/* List, in order, the threads with exec timers that made no exec and started no task that did. */
int pms_task_tree_find_quiet(const struct pms_task_tree *tree, struct pms_tids *quiet);

/* Take in the records so far. */
void pms_task_tree_drain(struct pms_task_tree *tree);

/* Whether every task has exited or been dropped. Returns early if there are records to drain. */
bool pms_task_tree_wait_empty(struct pms_task_tree *tree, int timeout_ms);

/* Frees it once its last user has done so. */
void pms_task_tree_free(struct pms_task_tree *tree);

#endif
