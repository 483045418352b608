/* SPDX-License-Identifier: MIT */
/*
 * What the BPF program and the library share.
 *
 * A slot holds one cgroup's own counts as a few words, once for each partition of the CPUs (a
 * socket, say). Each CPU adds to its own small table of deltas, and touches the shared slots only
 * when two collide there. Deltas and slots come in two banks: the kernel writes one while the
 * library empties the other. A slice is the time for which a CPU charges one slot.
 */
#ifndef LIB_SOURCES_CGROUP_CHARGE_H
#define LIB_SOURCES_CGROUP_CHARGE_H

#include <linux/types.h>

#define PMS_CHARGE_NO_SLOT 0xffffffffU
#define PMS_CHARGE_WORDS 192
#define PMS_CHARGE_DELTAS 256
/* A CPU has two banks of them, then one to throw counts away in, padded to whole cache lines. */
#define PMS_CHARGE_CPU_DELTAS (2 * PMS_CHARGE_DELTAS + 16)
#define PMS_CHARGE_CACHE_BITS 11
#define PMS_CHARGE_WOKEN_BITS 12

/* The sched_stat_ tracepoints, which give a task and a time, and may fire in another task. */
#define PMS_CHARGE_STATS(X) X(0, wait) X(1, sleep) X(2, iowait) X(3, blocked) X(4, runtime)
#define PMS_CHARGE_STAT_COUNT 5

/*
 * Word 0 of a slot is its clock. Word 1 marks a move that was noticed late: one number is added in
 * the old cgroup's slot and subtracted in the new one's, so it cancels in a subtree that holds
 * both.
 */
#define PMS_CHARGE_MOVED_WORD 1
#define PMS_CHARGE_FIRST_WORD 2

/* The order matters: a slice reads the kinds from PMS_WORD_SWITCHES on, and counters come last. */
enum pms_charge_word {
	PMS_WORD_CLOCK, /* CPU time; word 0, unless nothing needs it */
	PMS_WORD_UNUSED,
	PMS_WORD_STAT,	  /* added to by a hook of its own */
	PMS_WORD_ENABLED, /* this and the next are the times of the counter before them */
	PMS_WORD_WAITED,  /* enabled but off the PMU */
	PMS_WORD_SWITCHES,
	PMS_WORD_CGROUP_SWITCHES,
	PMS_WORD_PREEMPTIONS,
	PMS_WORD_COUNTER,
	/*
	 * Either of these leads a group that may multiplex, and is followed by its two times. The
	 * second is for kernels that give no times: the next word's event is then a clock.
	 */
	PMS_WORD_TIMED_COUNTER,
	PMS_WORD_CLOCKED_COUNTER,
};

/* Offsets in the running kernel's structures. */
struct pms_charge_offsets {
	__u32 task_pid, task_entity, task_set;
	__u32 entity_stamp;
	__u32 set_cgroup;
	__u32 cgroup_state, cgroup_node, cgroup_root;
	__u32 state_parent;
	__u32 root_hierarchy;
	__u32 node_id, node_name;

	/* For preemptions. Those that the kernel lacks are 0. */
	__u32 task_flags, task_state, entity_queue, queue_throttled;

	__u32 word_type; /* for PEEK_FAST() */
};

/* Fixed before loading, so that the verifier removes the code for whatever is not in use. */
struct pms_charge_config {
	__u32 cpus, slots, partitions, width;
	__u32 true_wall;   /* a clocked counter needs the wall clock at every switch */
	__u32 idle_counts; /* some event can occur while a CPU idles */
	__u32 lends;	   /* every new cgroup gets a slot, if any ancestor has an entry */
	__u8 word[PMS_CHARGE_WORDS];
	__u32 stat_word[PMS_CHARGE_STAT_COUNT]; /* or 0 */
	__u32 preemption_word;			/* or 0 */
	__u32 wake_word; /* or 0; it is not 0 in a slot where a task has woken or been moved in */
	struct pms_charge_offsets at; /* loading fills this in */
};

struct pms_charge_shared {
	__u32 generation; /* changes whenever the CPUs' caches of cgroups may be wrong */
	__u32 changes_lost;
	__u32 too_deep;
	__u32 hotplugged;     /* since the start, some CPU has begun to come or to go */
	__u32 switch_missed;  /* and noticed too late to correct */
	__u32 resumed;	      /* a missed switch has been corrected */
	__u32 first_new_slot; /* it and those after it have never been used */

	/* The css_sets whose waking has been noted. The library empties it after each flush. */
	__u64 woken[1 << PMS_CHARGE_WOKEN_BITS] __attribute__((aligned(128)));
};

/* Kept under the id of each cgroup that has a slot; if the program lends, also of the top one. */
struct pms_charge_entry {
	__u32 slot;
	__u32 levels; /* its children get slots if this is above 1 */
};

struct pms_charge_cpu {
	/* Who is charged at the end of this slice. */
	__u64 task, cgroup, id;
	__u32 slot;
	__u32 idle;
	__u32 generation; /* in which the slot was looked up */

	__u32 counting, bank, partition, unplugged, busy;
	__u32 charging; /* it has counted for a slot since the last flush, or is doing so */
	__u64 moved_ns; /* when another CPU found that the running task had been moved; or 0 */
	__u64 wall_ns, task_ns; /* when the slice began; task_ns is 0 unless by a switch */
	__u64 compared_ns;	/* task_ns when the wall clock was last read */
	__u64 idle_task;
	union {
		struct {
			__u64 switches, cgroup_switches, preemptions;
		};
		__u64 own[3]; /* in the order of their words */
	};
	__u64 last[PMS_CHARGE_WORDS];
	__u8 unreadable[2][PMS_CHARGE_WORDS];

	struct pms_charge_cached {
		__u64 cgroup, id;
		__u32 slot, generation;
	} cache[1 << PMS_CHARGE_CACHE_BITS];
} __attribute__((aligned(128)));

/* Two words to spare let a verifier accept the loop over a slot without trying every turn. */
#define PMS_CHARGE_DELTA_WORDS(width) (1 + (width) + 2)

struct pms_charge_delta {
	__u64 slot; /* PMS_CHARGE_NO_SLOT once the library has emptied it */
	__u64 word[];
};

/* The arguments of pms_charge(). */
union pms_charge_cause {
	struct {
		__u64 preempted; /* 0 or 1 */
		__u64 previous, next;
	} change;
	struct {
		__u64 mark;
		__u64 bank, counting;
	} flush;
};

#define PMS_CHARGE_FLUSH 2
/* The result of a flush that has interrupted the program. */
#define PMS_CHARGE_AGAIN 1

/*
 * A cgroup was made, and its name follows; or with no parent removed. With no id, the CPU numbered
 * @slot is charging the wrong cgroup, and should be flushed.
 */
struct pms_charge_change {
	__u64 id, parent_id;
	__u32 slot, unused;
};

struct pms_charge_birth {
	struct pms_charge_change change;
	char name[256]; /* only as much is sent as is needed */
};

#endif
