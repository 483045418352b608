/* SPDX-License-Identifier: MIT */
/* A helper process that starts commands, and what they pass on from one to the next. */
#ifndef LIB_SOURCES_SPAWNER_H
#define LIB_SOURCES_SPAWNER_H

#include "sources/command.h"

struct pmustat_spawner {
	int pid, socket;
	int last_pid;		     /* of its children */
	bool asked;		     /* for a child that no command has yet */
	const pmustat_command *held; /* the helper does nothing until this has made its exec */
	struct pms_task_tree *rings; /* see pms_task_tree_of_command() */
};

/* Have the next child made ahead of time. */
void pms_spawner_ask(pmustat_spawner *spawner);

/*
 * Have a child of options->spawner run pms_child_main(). Returns its pid, or 0 if the caller is to
 * fork. After a negative errno, an unknown child may have the pipes.
 */
int pms_spawner_start(const struct pmustat_command_options *options, int go_fd, int report_fd);

#endif
