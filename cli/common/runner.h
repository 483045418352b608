/* SPDX-License-Identifier: MIT */
/* Running a command, a meter or both, and waiting for the end. */
#ifndef CLI_COMMON_RUNNER_H
#define CLI_COMMON_RUNNER_H

#include "common/clock.h"
#include "common/deferred_close.h"
#include "common/group_signal.h"

/* What lasts from one run to the next. Start from all zero. */
struct runner {
	bool second_signal_kills; /* the command gets SIGKILL in its place */
	bool wait_children;	  /* a command ends with the last process that it started */
	bool side_by_side;	  /* several commands run at once, so none can claim an orphan */
	bool needs_peak;	  /* of the memory that each command uses */
	int signal;		  /* the last one that asked this process to stop, or 0 */
	int signal_fd;
	pmustat_spawner *spawner;	/* or NULL */
	pmustat_command *first_command; /* these two are kept open, and never read again */
	pmustat_meter *first_meter;
	struct group_signal group;
	struct deferred_close tracepoints;
};

/* Catch signals. Returns 0, or EXIT_OWN after a message. */
int runner_open(struct runner *runner);

/* Start commands sooner from here on, if it can. */
void runner_expect_many(struct runner *runner);

/* After every run_close(). */
void runner_close(struct runner *runner);

/*
 * Set the runner and zero the rest. The steps are run_fork(), run_open_meter(), run_exec(),
 * run_wait() and run_close(); a run may lack the command or the meter.
 */
struct run {
	struct runner *runner;
	pmustat_command *command;
	pmustat_meter *meter;
	struct pmustat_outcome outcome;
	pmustat_error error;
	bool exec_failed;
	bool only_command; /* its meter counts nothing else, and is read after its end */
	bool ended;
	struct run *beside; /* a list of other commands that run_wait() is to watch, without their
			       meters */
	const struct pollfd *control; /* another of the caller's for run_wait(), or NULL */
	bool signal_predates;	      /* one came before the fork, so the command did not get it */
	uint64_t listen_ns;	      /* when to start runner->group, or 0 */
	uint64_t held_until_ns;	      /* when to pass on a SIGTERM that it may have got, or 0 */
};

/* Calls that return an int give 0, or -errno with run->error filled. They print nothing. */

/* Start a command and hold it before its exec. @stdio is as in pmustat_command_options. */
int run_fork(struct run *run, char *const *argv, const int *stdio);
int run_open_meter(struct run *run, pmustat_plan *plan, struct pmustat_meter_options options);
int run_exec(struct run *run);

enum run_event {
	RUN_FAILED, /* see run->error */
	RUN_ENDED,  /* the command, or one beside it, has ended; with none, the tasks have or a
		       signal came */
	RUN_DEADLINE,
	RUN_READY, /* the caller's descriptor */
	RUN_CONTROL,
};

/* Service the meter and forward signals until an event. @also is the caller's, or NULL. */
enum run_event run_wait(struct run *run, uint64_t deadline_ns, const struct pollfd *also);

/* Have @send give the command SIGTERM, then SIGKILL once it has ended or after two seconds. */
int run_terminate(struct run *run, void (*send)(pmustat_command *command, int signal));

/* Print run->error, and return the exit status for it. */
int run_report_error(const struct run *run);

/*
 * Call it once the command has ended and been read, if more runs may follow. The kernel patches its
 * own code for the first and the last user of each software event, and removes a probe slowly. A
 * meter whose tasks have all ended holds no counter, so keeping one spares every later run that
 * work.
 */
void run_keep_if_first(struct run *run);

void run_close(struct run *run);

#endif
