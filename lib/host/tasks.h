/* SPDX-License-Identifier: MIT */
/* The threads that are running. They are always read from the live /proc. */
#ifndef LIB_HOST_TASKS_H
#define LIB_HOST_TASKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PMS_THREAD_NAME_SIZE 64

struct pms_tids {
	int *tid; /* malloc-ed */
	size_t count, capacity;
};

/* These return 0 or -errno; -ESRCH if there is no such process. */
int pms_tids_add(struct pms_tids *tids, int tid);
int pms_tids_add_process(struct pms_tids *tids, int pid);
int pms_tids_add_all(struct pms_tids *tids);

/* Put them in order, each once. */
void pms_tids_sort(struct pms_tids *tids);

/* Whether sorted @tids has one. */
bool pms_tids_have(const struct pms_tids *tids, int tid);

/*
 * A number that stays the same only while no task starts anywhere and these processes keep their
 * numbers of threads; 0 if that cannot be told. Far quicker than listing thousands of threads.
 */
uint64_t pms_thread_stamp(const int *pids, size_t count);

/* Empty if the thread has gone. */
void pms_thread_name(int tid, char *name);

#endif
