/* SPDX-License-Identifier: MIT */
/* Waiting while a meter counts. */
#ifndef CLI_STAT_WATCH_H
#define CLI_STAT_WATCH_H

#include <poll.h>

#include "common/clock.h"
#include "stat/options.h"

#define NEVER UINT64_MAX

struct watch {
	pmustat_meter *meter;
	pmustat_command *command; /* or NULL */
	int signal_fd;
	int signal; /* the last one that asked this process to stop, or 0 */
	struct pmustat_outcome outcome;

	/* The processes or threads of the target, of which all before this one have exited. */
	const int *ids;
	size_t id_count;
	int exit_fd;
};

enum watched {
	WATCHED_DEADLINE,
	WATCHED_END, /* of the command; without one, of the target, or a signal to stop */
	WATCHED_FAILURE,
};

/* Serve the meter, and pass signals on to the command, until something happens. */
enum watched watch_until(struct watch *watch, uint64_t deadline_ns);

/* Ask the command to end, and if it does not, make it. */
enum watched watch_end_command(struct watch *watch);

void watch_close(struct watch *watch);

#endif
