/* SPDX-License-Identifier: MIT */
/* What calls.bpf.c shares with the library. */
#ifndef LIB_SOURCES_FUNCTION_CALLS_H
#define LIB_SOURCES_FUNCTION_CALLS_H

#include <linux/types.h>

#define PMS_CALLS_COUNTERS 32
#define PMS_CALLS_DEPTH 64

/*
 * A probe is known by its layer, which is one tracepoint, and by the low bits of its address, which
 * are the same wherever the file is mapped. The probes of one layer differ in them.
 */
#define PMS_CALLS_LAYER_SIZE 4096

enum pms_calls_role {
	PMS_CALLS_ENTER = 1,
	PMS_CALLS_RETURN = 2,
	PMS_CALLS_LOOP = 4,
	PMS_CALLS_TAIL = 8, /* jumps to a function that is counted */
};

/* With no role, it only counts up to here. */
struct pms_calls_probe {
	__u32 roles, function;
};

/* What is measured. Each counter then has two words: its count, and its group's clock. */
enum pms_calls_word {
	PMS_CALLS_TIME,
	PMS_CALLS_PROBES,
	PMS_CALLS_SWITCHES,
	PMS_CALLS_FIRST_COUNTER,
	PMS_CALLS_WORDS = PMS_CALLS_FIRST_COUNTER + 2 * PMS_CALLS_COUNTERS,
};

/* A function's row on one CPU has these numbers of calls, then its total, then its self. */
enum pms_calls_tally {
	PMS_CALLS_MADE,
	PMS_CALLS_ABANDONED,  /* left by other means than a return that has a probe */
	PMS_CALLS_UNFINISHED, /* at an exit or exec */
	PMS_CALLS_TOO_DEEP,
	PMS_CALLS_NO_ROOM, /* for its thread */
	PMS_CALLS_NEW_CPU, /* which has no counters */
	PMS_CALLS_HIDDEN,  /* a switch of its thread was */
	PMS_CALLS_BLURRED, /* its self has some of another's */
	PMS_CALLS_TALLIES,
};

/* The argument that asks pms_outside() to charge the running thread. */
#define PMS_CALLS_FLUSH 2

struct pms_calls_shared {
	__u32 enabled, sees_resumes;
	__u32 own_pid; /* of the process that ran the stubs, which has probes too but is not counted
			*/
};

/* Two empty functions of our own follow the user's, to show what the probes cost. */
enum pms_stub {
	PMS_STUB_STEPPED,
	PMS_STUB_EMULATED,
	PMS_STUBS
};

struct pms_calls_config {
	__u32 cpus, functions, words;
	__u32 ip_at, sp_at,
		link_at; /* in pt_regs; link_at is 0 if the stack has the return address */
};

#endif
