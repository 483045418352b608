/* SPDX-License-Identifier: MIT */
/* Running one command once, and counting it. */
#ifndef CLI_COMPARE_LAUNCH_H
#define CLI_COMPARE_LAUNCH_H

#include "common/runner.h"

/* How much of a failing command's stderr is shown: the end. */
#define STDERR_KEPT 8192

struct launcher {
	pmustat_plan *plan;
	bool ignore_failure;
	bool thorough; /* as in pmustat_meter_options */
	struct runner runner;
	int null_fd, stderr_fd[2];
	char stderr_ring[STDERR_KEPT];
	size_t stderr_length; /* all that this run has written */
	struct run first_run; /* kept open, never read again */
	unsigned int passes_seen;
	/* Called before any message, to take progress off the screen. */
	void (*before_message)(void);
};

struct compare_run {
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
int launch(struct launcher *launcher, struct compare_run *result);

#endif
