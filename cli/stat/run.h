/* SPDX-License-Identifier: MIT */
/* One run: open the meter, start the command, count, and close. */
#ifndef CLI_STAT_RUN_H
#define CLI_STAT_RUN_H

#include "common/runner.h"
#include "render/picture.h"
#include "stat/backlog.h"
#include "stat/control.h"
#include "stat/input.h"
#include "stat/options.h"

/* What lasts from one run to the next. */
struct session {
	struct stat_options *options;
	bool output_open;
	bool output_stale;	/* it still holds an earlier result */
	struct backlog backlog; /* of -I */
	struct picture picture;
	struct input input;
	struct control control;
	bool *paused; /* by column, during a run */
	struct stat_run *current;
	struct runner runner;
	pmustat_meter *meter; /* for the next run, or NULL */
	pmustat_imc_lease *lease;
	struct pmustat_outcome last; /* of the latest run */
	int open_error;		     /* the -errno, if a run could not be opened */
	bool bad_control;	     /* --control could not be opened */
	unsigned int runs;	     /* that have ended */
	int first_status;	     /* of the first run that failed, or 0 */
	struct out out;		     /* last, so that a short run touches few pages */
};

struct stat_run {
	unsigned int pass; /* or 0 for all at once */
	bool first;	   /* of its pass */
	bool last;	   /* of all */

	pmustat_snapshot *snapshot; /* of a series, only with --summary */
	struct pmustat_outcome outcome;
};

/* These four return 0, or an exit status after a message. */

/* Open the file of -o, once, without emptying it: a mistake must not cost an earlier result. */
int open_output(struct session *session);
int empty_output(struct session *session);

int run_once(struct session *session, struct stat_run *result);

/* Run @script, which was given to @option, in a shell, and wait for it. */
int run_hook(struct session *session, const char *option, const char *script);

const char *output_name(const struct session *session);

#endif
