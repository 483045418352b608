/* SPDX-License-Identifier: MIT */
/* Running commands and their hooks, and counting the commands. */
#ifndef CLI_COMPARE_LAUNCH_H
#define CLI_COMPARE_LAUNCH_H

#include "common/runner.h"
#include "compare/options.h"
#include "compare/stderr_tail.h"

struct compare_run {
	const struct command *command;
	unsigned int pass; /* from 1 */
	struct pmustat_outcome outcome;
	const char *shortfall;	    /* of the outcome, or NULL */
	pmustat_snapshot *snapshot; /* the caller frees it */
};

/* Room for one running child. */
struct job {
	struct run run;
	const char *text;	    /* of what runs; NULL if the job is free */
	struct compare_run *result; /* NULL for a hook */
	uint64_t deadline_ns;
	struct stderr_tail stderr_tail;
};

/* Set the first three, and zero the rest. */
struct launcher {
	const struct compare_options *options;
	enum pmustat_split split;
	void (*before_message)(void); /* to take progress off the screen */

	struct runner runner;
	struct job *job;
	size_t job_count;
	int stderr_epoll_fd;
	unsigned int passes_seen;
	bool warned[MOST_COMMANDS]; /* of a failure that -i lets pass */
};

/* Returns 0, or EXIT_OWN after a message. Close it either way. */
int launcher_open(struct launcher *launcher);
void launcher_close(struct launcher *launcher);

/* Whether each run can read @path, which may be NULL. Returns 0, or EXIT_OWN after a message. */
int check_input(const char *path);

/* If so, --input is checked before each run. */
static inline bool hooks_may_make_input(const struct compare_options *options)
{
	return options->templates.hook[HOOK_SETUP].count ||
	       options->templates.hook[HOOK_PREPARE].count;
}

/* These return 0, 128 plus a signal that asked us to stop, or an exit status after a message. */

/* Make these runs in order, as many at once as there are jobs, with --prepare and --conclude. */
int launch(struct launcher *launcher, struct compare_run *runs, size_t count);

/* Run the hook, if the command has it. */
int launch_hook(struct launcher *launcher, const struct command *command, enum hook hook);

#endif
