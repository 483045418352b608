/* SPDX-License-Identifier: MIT */
/* A helper process that starts commands, and what they pass on from one to the next. */
#ifndef LIB_SOURCES_SPAWNER_H
#define LIB_SOURCES_SPAWNER_H

#include <sys/uio.h>

#include "sources/child.h"

struct pmustat_spawner {
	int pid, socket;
	bool asked;		     /* for a child that no command has yet */
	const pmustat_command *held; /* the helper does nothing until this has made its exec */
	struct pms_task_tree *rings; /* see pms_task_tree_of_command() */
};

/* Have the next child made ahead of time. */
void pms_spawner_ask(pmustat_spawner *spawner);

/* Have a child of options->spawner run pms_child_main(). Returns its pid, or 0 if it cannot. */
int pms_spawner_start(const struct pmustat_command_options *options);

/* Send the held child its release, which is in two @parts. Returns 0 or -errno. */
int pms_spawner_release(const pmustat_spawner *spawner, struct iovec *parts);

/* Wait until the held child has made its exec or ended. @report is zero if it had none to give. */
void pms_spawner_finish(pmustat_spawner *spawner, struct pms_child_report *report);

#endif
