/* SPDX-License-Identifier: MIT */
/* Turns that a timer gives out, where the kernel's own multiplexing would not do. */
#ifndef LIB_SOURCES_PERF_TURNS_H
#define LIB_SOURCES_PERF_TURNS_H

#include "sources/source.h"

struct pms_turns {
	struct pms_scope *scope; /* NULL unless the timer is open */
	int timer_fd;
	unsigned int number; /* of the present turn, from 0 */
	unsigned int round;  /* turns until the first comes again */
	unsigned int seed;
	uint64_t opened_ns;
	uint64_t began_cpu_ns; /* by the thread's own clock */
};

/* Whether the group is enabled only in its pass's turns. Its own enabled time then stops too. */
static inline bool pms_takes_turns(const struct pms_scope *scope, const struct pms_group *group)
{
	return group->timed && !scope->options.pass && scope->options.target != PMUSTAT_TARGET_SELF;
}

bool pms_any_takes_turns(const struct pms_scope *scope);

int pms_turns_open(struct pms_turns *turns, struct pms_scope *scope, pmustat_error *error);
void pms_turns_close(struct pms_turns *turns);

/* Whether the next turn begins now. If so, call pms_turns_wait() after switching the events. */
bool pms_turns_advance(struct pms_turns *turns);
void pms_turns_wait(struct pms_turns *turns);

/* The same for a turn of about @ns. */
void pms_turns_rest(struct pms_turns *turns, uint64_t ns);

/*
 * Enable or disable a group by its leader @fd, if it takes turns and that is due. Disable first: a
 * pinned group fails if it is enabled while the last one still has the counters.
 */
void pms_turns_switch(const struct pms_turns *turns, const struct pms_group *group, int fd,
		      bool enable);

void pms_set_enabled(int fd, bool enabled);

#endif
