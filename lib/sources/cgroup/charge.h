/* SPDX-License-Identifier: MIT */
/*
 * What the BPF program and the library share.
 *
 * A row holds one cgroup's own counts as a few words, once for each lane (a socket, say). Each CPU
 * adds to its own small table of tallies, and touches the shared rows only when two collide there.
 * Tallies and rows come in two banks: the kernel writes one while the library empties the other.
 */
#ifndef LIB_SOURCES_CGROUP_CHARGE_H
#define LIB_SOURCES_CGROUP_CHARGE_H

#include <linux/types.h>

#define PMS_BPF_NO_ROW 0xffffffffU
#define PMS_BPF_WORDS 192
#define PMS_BPF_TALLIES 64
/* A CPU has two banks of them, then one to throw counts away in, padded to whole cache lines. */
#define PMS_BPF_CPU_TALLIES (2 * PMS_BPF_TALLIES + 16)
#define PMS_BPF_KNOWN_BITS 10
#define PMS_BPF_STOCK_BATCH 32

enum pms_bpf_word {
	PMS_WORD_CLOCK, /* CPU time; word 0, unless nothing needs it */
	PMS_WORD_UNUSED,
	PMS_WORD_SWITCHES,
	PMS_WORD_CGROUP_SWITCHES,
	PMS_WORD_COUNTER,
	/* Either of these leads a group that may multiplex, and is followed by its two times. */
	PMS_WORD_TIMED_COUNTER,
	PMS_WORD_CLOCKED_COUNTER, /* for kernels that give no times: the next word's event is a
				     clock */
	PMS_WORD_ENABLED,
	PMS_WORD_WAITED, /* enabled but off the PMU */
};

/* Offsets in the running kernel's structures. */
struct pms_bpf_layout {
	__u32 task_pid, task_entity, task_set;
	__u32 entity_stamp;
	__u32 set_cgroup;
	__u32 cgroup_state, cgroup_node, cgroup_root;
	__u32 state_parent;
	__u32 root_hierarchy;
	__u32 node_id, node_name;
};

/* Fixed before loading, so that the verifier removes the code for whatever is not in use. */
struct pms_bpf_shape {
	__u32 rows, lanes, width;
	__u32 true_wall; /* a clocked counter needs the wall's time at every switch */
	__u8 word[PMS_BPF_WORDS];
	struct pms_bpf_layout at; /* the loader fills this in */
};

struct pms_bpf_shared {
	__u32 generation; /* changes whenever what a CPU knows of cgroups may be wrong */
	__u32 news_lost;
	__u32 too_deep;
	__u32 switch_missed; /* and found out too late */
	__u32 resumed;	     /* a missed switch has been made good */
};

/* Kept under the id of each cgroup that has a row. */
struct pms_bpf_holder {
	__u32 row;
	__u32 levels; /* its children get rows if this is above 1 */
};

struct pms_bpf_cpu {
	/* Who is charged at the end of this slice. */
	__u64 task, id;
	__u32 row;
	__u32 idle;

	__u32 counting, bank, lane, unplugged, busy;
	__u64 wall_ns, task_ns; /* when the slice began; task_ns is 0 unless by a switch */
	__u64 compared_ns;	/* task_ns when the wall was last read */
	__u64 idle_task;
	__u64 switches, cgroup_switches;
	__u64 last[PMS_BPF_WORDS];
	__u8 unreadable[2][PMS_BPF_WORDS];

	struct pms_bpf_known {
		__u64 cgroup, id;
		__u32 row, generation;
	} known[1 << PMS_BPF_KNOWN_BITS];
} __attribute__((aligned(128)));

/* Two words to spare let a verifier accept the loop over a row without trying every turn. */
#define PMS_BPF_TALLY_WORDS(width) (1 + (width) + 2)

struct pms_bpf_tally {
	__u64 row;
	__u64 word[];
};

/* The program's arguments. A move passes a cgroup's address first, which is neither of these. */
union pms_bpf_cause {
	struct {
		__u64 preempted; /* 0 or 1 */
		__u64 previous, next;
	} change;
	struct {
		__u64 mark;
		__u64 bank, counting;
	} flush;
};

#define PMS_BPF_FLUSH 2
/* The result of a flush that has interrupted the program. */
#define PMS_BPF_AGAIN 1

/* A birth, or with no parent a death. Only as much of the name is sent as is needed. */
struct pms_bpf_news {
	__u64 id, parent_id;
	__u32 row;
	char name[256];
};

#endif
