/* SPDX-License-Identifier: MIT */
/* The parts of the source that counts inside functions. */
#ifndef LIB_SOURCES_FUNCTION_FUNCTION_H
#define LIB_SOURCES_FUNCTION_FUNCTION_H

#include "probes/binary.h"
#include "probes/define.h"
#include "sources/bpf/loader.h"
#include "sources/cgroup/counters.h"
#include "sources/function/calls.h"

struct pms_function {
	const char *name;
	const char *refusal, *shortfall;
	enum pms_stub like;
};

/* An instruction that gets a probe. */
struct pms_point {
	int fd; /* of its file */
	uint64_t offset;
	uint64_t target; /* the offset of a tail call's, until it is known to matter; else 0 */
	struct pms_calls_probe probe;
	unsigned int layer;
};

struct pms_cpu_counter {
	bool open, has_clock;
	int fd;
	struct pms_reading last;
};

/* Whether a counter missed any time on any CPU, and if so, whether a clock says how much. */
enum pms_lapse {
	PMS_LAPSE_NONE,
	PMS_LAPSE_TIMED,
	PMS_LAPSE_UNTIMED
};

struct pms_functions {
	struct pms_scope *scope;
	struct pms_binary **binary;
	size_t binary_count;
	struct pms_function *function;
	size_t count, capacity;
	struct pms_point *point;
	size_t point_count, point_capacity;
	unsigned int layers;
	int stubs_fd;

	struct pms_probe *probe; /* by layer */
	bool events_stay;
	int *fd; /* counters, probes' events and links, in the order of opening */
	size_t fd_count, fd_capacity;

	struct pms_cgroup_counters counters;
	int *word; /* by column; negative if it is not counted here */
	struct pms_calls_config config;
	struct pms_cpu_counter *on_cpu;	       /* by CPU and word */
	enum pms_lapse lapse[PMS_CALLS_WORDS]; /* in the last interval */
	struct pms_bpf bpf;
	struct pms_bpf_map map[7];

	/* Each has a row for each function and stub. */
	uint64_t *last, *delta;
	uint64_t *cost; /* by stub and word: of one probe */
};

static inline size_t pms_function_row_words(const struct pms_functions *functions)
{
	return PMS_CALLS_TALLIES + 2 * (size_t)functions->config.words;
}

/* resolve.c: from the options to the functions, and their points in layers. */
int pms_functions_resolve(struct pms_functions *functions, pmustat_error *error);
void pms_functions_close_files(struct pms_functions *functions);

/* Take over @fd, which may be the -errno of a failure, and return it. */
int pms_functions_keep(struct pms_functions *functions, int fd);

/* counters.c: give each event its words; once the program is loaded, open them on every CPU. */
int pms_functions_choose_words(struct pms_functions *functions, pmustat_error *error);
int pms_functions_open_counters(struct pms_functions *functions, size_t map, pmustat_error *error);
void pms_functions_find_lapses(struct pms_functions *functions);

/* program.c: open the counters, load the program, measure its cost and attach it. */
int pms_functions_attach(struct pms_functions *functions, pmustat_error *error);
void pms_functions_detach(struct pms_functions *functions);

/* Add to the rows what running threads have counted since their last probe or switch. */
void pms_functions_flush(struct pms_functions *functions);

/* Put in delta what each function from @first on has counted since the last time. */
void pms_functions_collect(struct pms_functions *functions, size_t first);

/* stubs.c: open the file that has the stubs, and give their points. Returns it or -errno. */
int pms_stubs_locate(struct pms_point point[2 * PMS_STUBS]);

/* Call each stub @times, in a new mapping of that file, which gets the probes that are open. */
int pms_stubs_call(int fd, int times);

#endif
