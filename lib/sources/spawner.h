/* SPDX-License-Identifier: MIT */
/* A helper process that starts commands, and what they pass on from one to the next. */
#ifndef LIB_SOURCES_SPAWNER_H
#define LIB_SOURCES_SPAWNER_H

#include <sys/uio.h>

#include "sources/command.h"

struct pmustat_spawner {
	int pid, socket;
	int spare_pid, spare_socket; /* a child that no command has yet; the pid is 0 if none */
	struct pms_early_clock spare_clock;
	bool asked;		     /* for another, and the answer has not been read */
	uint64_t started_ns;	     /* the last command */
	const pmustat_command *held; /* the command that has not made its exec, or NULL */
	struct pms_task_tree *rings; /* see pms_task_tree_of_command() */
};

/* Have a child made meanwhile. That is done before the next command is released. */
void pms_spawner_ask(pmustat_spawner *spawner);

/* Give @command a held child of options->spawner. Returns false if the caller is to fork. */
bool pms_spawner_start(const struct pmustat_command_options *options, pmustat_command *command);

/* Send that child what pms_child_main() waits for. Returns 0 or -errno. */
int pms_spawner_release(const pmustat_command *command, struct iovec *parts, size_t count);

#endif
