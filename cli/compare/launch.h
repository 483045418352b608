/* SPDX-License-Identifier: MIT */
/* Running one command once, and counting it. */
#ifndef CLI_COMPARE_LAUNCH_H
#define CLI_COMPARE_LAUNCH_H

#include <pmustat/pmustat.h>

#include "common/linger.h"

/* How much of a failing command's stderr is shown: the end. */
#define STDERR_KEPT 8192

struct launcher {
	pmustat_plan *plan;
	bool ignore_failure;
	int signal;    /* that asked us to stop, or 0 */
	int signal_fd; /* these are -1 until opened */
	int null_fd, stderr_fd[2];
	char said[STDERR_KEPT]; /* a ring */
	size_t said_length;	/* in all, in this run */
	struct linger linger;
	pmustat_meter *anchor; /* of the first run, never read again */
	unsigned int passes_seen;
	/* Called before any message, to take progress off the screen. */
	void (*before_message)(void);
};

struct run {
	const char *text;
	char **words;
	unsigned int pass; /* from 1 */
	struct pmustat_outcome outcome;
	pmustat_snapshot *snapshot; /* the caller frees it */
};

/* Returns 0, or EXIT_OWN after a message. Close it either way. */
int launcher_open(struct launcher *launcher);
void launcher_close(struct launcher *launcher);

/* Returns 0, 128 plus a signal that asked us to stop, or an exit status after a message. */
int launch(struct launcher *launcher, struct run *run);

#endif
