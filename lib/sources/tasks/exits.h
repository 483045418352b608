/* SPDX-License-Identifier: MIT */
/* Noticing that the processes or threads of a target have exited, whoever gets their ids next. */
#ifndef LIB_SOURCES_TASKS_EXITS_H
#define LIB_SOURCES_TASKS_EXITS_H

#include "sources/ring.h"
#include "sources/source.h"

struct pms_exits {
	struct pms_exit {
		int id;
		int fd; /* a pidfd, or an event that hangs up; -ESRCH if it had gone already */
		struct pms_ring ring;
	} * task;
	size_t count, exited; /* the first ones are known to have exited */
	int timer_fd;	      /* ticks if some task has no descriptor */
	bool threads;
};

/* Each exit makes the meter's descriptor readable. Close them even if this fails. */
int pms_exits_open(struct pms_exits *exits, struct pms_scope *scope, pmustat_error *error);
void pms_exits_service(struct pms_exits *exits);
bool pms_exits_are_done(struct pms_exits *exits);
void pms_exits_close(struct pms_exits *exits);

#endif
