/* SPDX-License-Identifier: MIT */
/* What the simulator writes and the library reads: records in a file that all processes share. */
#ifndef SIMULATOR_PROTOCOL_H
#define SIMULATOR_PROTOCOL_H

#include <stdint.h>

/* Raised with any change to this file, to the options, or to what is counted. */
#define SIM_PROTOCOL 2

/* The most that a process can have: of stack for its first thread, and of threads at once. */
#define SIM_STACK_GIB 4
#define SIM_THREADS 1024

enum sim_counter {
	SIM_INSTRUCTIONS,
	SIM_BRANCHES,
	SIM_LOADS,
	SIM_STORES,
	/* Misses in the first level, and then in the last, each in the order of enum sim_access. */
	SIM_L1_FETCH_MISSES,
	SIM_L1_LOAD_MISSES,
	SIM_L1_STORE_MISSES,
	SIM_LL_FETCH_MISSES,
	SIM_LL_LOAD_MISSES,
	SIM_LL_STORE_MISSES,
	SIM_COUNTERS
};

#define SIM_CACHE_COUNTERS ((1U << SIM_COUNTERS) - (1U << SIM_L1_FETCH_MISSES))

/* The counts are whole if there is one SIM_END for the SIM_START and one for each fork. */
enum sim_record_kind {
	SIM_START,	 /* of the first process; the text describes the simulator */
	SIM_FORK,	 /* written before it */
	SIM_FORK_FAILED, /* takes one SIM_FORK back */
	SIM_COUNTS, /* since the process's last such record; the text is a function, if asked */
	SIM_END,    /* the text is the program */
	SIM_ERROR,  /* the text says why the program did not run as it would on a CPU */
};

#define SIM_TEXT_SIZE 512

/* A text of text_size bytes follows, with its NUL, padded to a multiple of 8. */
struct sim_record {
	uint32_t kind, text_size;
	int32_t pid, ppid;
	uint64_t count[SIM_COUNTERS];
};

#endif
