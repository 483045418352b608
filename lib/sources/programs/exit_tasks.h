/* SPDX-License-Identifier: MIT */
/* The tasks of a command, followed through side-band records until their counts have come. */
#ifndef LIB_SOURCES_PROGRAMS_EXIT_TASKS_H
#define LIB_SOURCES_PROGRAMS_EXIT_TASKS_H

#include "sources/programs/ledger.h"
#include "sources/ring.h"

struct pms_exit_task {
	int tid;		       /* first, to search by */
	uint64_t since_ns;	       /* from when it has had that tid */
	struct pms_exit_task *earlier; /* that had it before */
	LIST_ENTRY(pms_exit_task) link;
	struct pms_account *account;
	bool exited, unmapped; /* it has not yet mapped the program of its exec */

	/* It was running at a read, or is the first task: its counts are in what remains. */
	bool in_rest;
	bool ended_before_read;
	size_t records;
	struct pms_reading count[]; /* by counter, from those; or by reporter, at its last sample */
};

struct pms_exit_tasks {
	struct pms_ledger *ledger;
	size_t readings; /* in each task */
	LIST_HEAD(, pms_exit_task) all;
	bool several;	   /* accounts have had tasks */
	void *by_tid;	   /* a tsearch() tree of the latest with each */
	uint64_t blind_ns; /* records before this time may have been lost */
};

/* NULL if memory runs out. */
struct pms_exit_task *pms_exit_tasks_add(struct pms_exit_tasks *tasks,
					 const struct pms_birth *birth);

/* The task that had @tid at that time, or NULL. */
struct pms_exit_task *pms_exit_tasks_find(const struct pms_exit_tasks *tasks, int tid,
					  uint64_t time_ns);

void pms_exit_tasks_remove(struct pms_exit_tasks *tasks, struct pms_exit_task *task);

/* Take the records up to @until_ns. If any was lost, forget every task and return false. */
bool pms_exit_tasks_follow(struct pms_exit_tasks *tasks, struct pms_ring *rings, size_t count,
			   uint64_t until_ns);

void pms_exit_tasks_clear(struct pms_exit_tasks *tasks);

#endif
