/* SPDX-License-Identifier: MIT */
/*
 * Counts by process or by thread, since the last read. A process is named by its last exec, so its
 * counts go to a program only when it ends, or at a read. It is then forgotten unless it has a row.
 */
#ifndef LIB_SOURCES_PROGRAMS_LEDGER_H
#define LIB_SOURCES_PROGRAMS_LEDGER_H

#include <sys/queue.h>

#include "sources/source.h"

#define PMS_COMM_SIZE 16

/* A process, a thread or a program. */
struct pms_account {
	char name[64]; /* if it is empty, the counts are unattributed */
	int pid, ppid, tid;
	uint64_t born_ns;
	bool falls_short; /* some of its counts are unattributed */

	TAILQ_ENTRY(pms_account) link;
	uint64_t serial;
	size_t index;			      /* 1 + its subject's, once it has had a row */
	size_t tasks;			      /* that have not ended */
	uint64_t processes;		      /* of a program */
	const struct pms_account *counted_in; /* the program whose processes include it */
	struct pms_reading count[];	      /* by counter */
};

TAILQ_HEAD(pms_accounts, pms_account);

struct pms_ledger {
	struct pms_scope *scope;
	size_t counters;
	struct pms_accounts accounts, programs;
	struct pms_account *unattributed;
	void *by_pid, *by_name; /* tsearch() trees of the two lists */
	uint64_t serial;
	bool no_memory; /* something could not be recorded */

	struct pms_account **row; /* by subject */
	size_t row_count, row_capacity;
	size_t *free_index;
	size_t free_count, free_capacity, indexes;
};

struct pms_birth {
	int pid, ppid, tid;
	bool forked; /* it has only now started */
	uint64_t time_ns;
	const char *name;
};

int pms_ledger_init(struct pms_ledger *ledger, struct pms_scope *scope, size_t counters);
void pms_ledger_free(struct pms_ledger *ledger);

/* The account that a task is charged to, until pms_ledger_end(). NULL if memory runs out. */
struct pms_account *pms_ledger_begin(struct pms_ledger *ledger, const struct pms_birth *birth);
void pms_ledger_end(struct pms_ledger *ledger, struct pms_account *account);

/* The kernel's @comm is cut to 15 bytes. The program's @path, or NULL, may have the rest. */
void pms_account_name(struct pms_account *account, const char *comm, const char *path);

static inline void pms_reading_add(struct pms_reading *sum, const struct pms_reading *more)
{
	sum->raw += more->raw;
	sum->enabled_ns += more->enabled_ns;
	sum->running_ns += more->running_ns;
}

/* Add to @sum how far @total is past @given, which then catches up. */
void pms_reading_advance(struct pms_reading *sum, struct pms_reading *given,
			 const struct pms_reading *total);

/* Make the scope's subjects. The unattributed row is last, if it has counts or with @always. */
int pms_ledger_list(struct pms_ledger *ledger, bool always);

/* Once the rows have been read: start again from zero, and forget those that have ended. */
void pms_ledger_clear(struct pms_ledger *ledger);

#endif
