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

/*
 * How many PID namespaces lie between /proc's and the caller's: 0 unless /proc was mounted further
 * out, as after `unshare -pf` or `nsenter -p`. The calls below take it, and speak in the caller's
 * numbers. -ENOENT if /proc does not show the caller at all.
 */
int pms_proc_depth(void);

/* Whether the caller is in the machine's own namespace of this kind, whose inode never changes. */
#define PMS_FIRST_PID_NAMESPACE "/proc/self/ns/pid", 0xeffffffc
#define PMS_FIRST_CGROUP_NAMESPACE "/proc/self/ns/cgroup", 0xeffffffb
bool pms_is_in_namespace(const char *path, uint64_t inode);

/* Returns a descriptor or -errno. Before Linux 6.9 only a main thread has one: its process's. */
int pms_pidfd_open(int id, bool thread);

/*
 * For a task with no pidfd: whether it has exited, even if it has not been waited for. A process
 * has once all of its threads have.
 */
bool pms_task_has_exited(int id, bool thread);

/* These return 0 or -errno; -ESRCH if there is no such process. */
int pms_tids_add(struct pms_tids *tids, int tid);
/* These threads, or every thread of these @processes; those that have gone are left out. */
int pms_tids_add_each(struct pms_tids *tids, int depth, const int *ids, size_t count,
		      bool processes);
int pms_tids_add_all(struct pms_tids *tids, int depth);
/* Its child processes; none on a kernel without CONFIG_PROC_CHILDREN. */
int pms_tids_add_children(struct pms_tids *tids, int depth, int pid);

/* Put them in order, each once. */
void pms_tids_sort(struct pms_tids *tids);

/* Whether sorted @tids has one. */
bool pms_tids_have(const struct pms_tids *tids, int tid);

/* Take one out of sorted @tids. Returns whether it was there. */
bool pms_tids_remove(struct pms_tids *tids, int tid);

/* How many threads these processes have; 0 if that cannot be told. */
size_t pms_thread_count(int depth, const int *pids, size_t count);

/*
 * A number that stays the same only while no task starts anywhere and these processes keep their
 * numbers of threads; 0 if that cannot be told. Far quicker than listing thousands of threads.
 */
uint64_t pms_thread_stamp(int depth, const int *pids, size_t count);

/* Whether a process, which may be a zombie, ignores SIGCHLD; false if that cannot be told. */
bool pms_ignores_children(int depth, int pid);

/* Empty if the thread has gone. */
void pms_thread_name(int depth, int tid, char *name);

#endif
