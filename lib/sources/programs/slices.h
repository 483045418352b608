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
	__u32 target, cpus, counters, cgroups;
	__u32 no_inherit;
	__u32 timed; /* the kernel gives each counter's times; otherwise its group's clock does */
	struct {
		__u32 flags, state, thread_pid, group_leader, real_parent, start_time, comm;
		__u32 pid_level, pid_numbers, exec_path;
		__u32 task_set, set_cgroup, cgroup_state, state_parent, cgroup_node, node_id;
	} at;
};

struct pms_slices_shared {
	__u64 namespace; /* the reader's PID namespace, and how deep it is */
	__u32 level;
	__u32 sees_resumes;
	__u32 faults[3]; /* by pms_slices_fault */
};

/* Why counts of the target may have gone nowhere, or to a row that should not have them. */
enum pms_slices_fault {
	PMS_SLICES_NO_ROOM,
	PMS_SLICES_HIDDEN_SWITCH,
	PMS_SLICES_LATE_MOVE,
};

/* The argument that asks pms_dispatch() to charge the running task. */
#define PMS_SLICES_FLUSH 2

/* The time that was lost is kept, and not the time that ran, so that a torn read shows no loss. */
struct pms_slices_sum {
	__u64 raw, enabled_ns, lost_ns;
};

/* A clock in a group runs only while the group does. It follows the leader in the map. */
enum pms_slices_clock {
	PMS_SLICES_NO_CLOCK,
	PMS_SLICES_OWN_CLOCK,
	PMS_SLICES_LEADERS_CLOCK,
};

struct pms_slices_counter {
	__u16 covered;	/* it is meant for this CPU */
	__u16 switches; /* it counts a switch just after the program has run */
	__u32 clock;
	__u64 clock_ns;
	struct pms_slices_sum last, stray;
};

struct pms_slices_cpu {
	__u64 task, cgroup, since_ns; /* as the slice in progress began */
	__u64 group_ns;		      /* how much of it the last group that was read has run */
	__u64 serial;
	__u32 busy, mixed, resuming;
	__u32 late; /* its task has been moved, and the slice was not cut there */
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
