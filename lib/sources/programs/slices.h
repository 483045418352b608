/* SPDX-License-Identifier: MIT */
/* What slices.bpf.c shares with the library. */
#ifndef LIB_SOURCES_PROGRAMS_SLICES_H
#define LIB_SOURCES_PROGRAMS_SLICES_H

#include <linux/types.h>

enum pms_slices_target {
	PMS_SLICES_ALL,
	PMS_SLICES_CGROUPS,
	/* These count a task only up to its exit, as an event on the task would. */
	PMS_SLICES_PROCESSES,
	PMS_SLICES_THREADS,
	PMS_SLICES_COMMAND,
};

struct pms_slices_config {
	__u32 target, counters, cgroups;
	__u32 no_inherit;
	__u32 timed; /* read each counter's times; otherwise it counts whenever it can be read */
	struct {
		__u32 flags, state, thread_pid, group_leader, real_parent, start_time, comm;
		__u32 pid_level, pid_numbers, exec_path;
	} at;
};

struct pms_slices_shared {
	__u64 namespace; /* the reader's PID namespace, and how deep it is */
	__u32 level;
	__u32 sees_resumes;
	__u32 missed; /* counts of the target went nowhere */
};

/* The time that was lost is kept, and not the time that ran, so that a torn read shows no loss. */
struct pms_slices_sum {
	__u64 raw, enabled_ns, lost_ns;
};

struct pms_slices_counter {
	__u32 covered;	/* it is meant for this CPU */
	__u32 switches; /* it counts a switch just after the program has run */
	struct pms_slices_sum last, stray;
};

struct pms_slices_cpu {
	__u64 task, since_ns; /* of the slice in progress */
	__u64 serial;
	__u32 busy, mixed;
	struct pms_slices_counter counter[];
};

enum pms_slices_kind {
	PMS_SLICES_RUNS,
	PMS_SLICES_ENDED,
	PMS_SLICES_BEGAN,
	PMS_SLICES_EXEC,
};

/* In the table of tasks, by address; and once it has ended, in the ring or else by its id. */
struct pms_slices_task {
	__u32 kind;
	__u16 outside; /* it is not part of the target */
	__u16 unknown; /* a record of it was lost, so its counts are strays */
	__u64 id;
	char comm[16];
	struct pms_slices_sum sum[]; /* by counter, since it began */
};

struct pms_slices_begin {
	__u32 kind, forked;
	__u64 id;
	char comm[16];
	__u64 parent_id, start_ns;
	__s32 pid, ppid, tid;
};

struct pms_slices_exec {
	__u32 kind, unused;
	__u64 id;
	char comm[16];
	char path[256]; /* as far as its end */
};

#endif
