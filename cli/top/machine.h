/* SPDX-License-Identifier: MIT */
/* The machine at the time of a refresh, for the header. */
#ifndef CLI_TOP_MACHINE_H
#define CLI_TOP_MACHINE_H

#include <stdbool.h>
#include <time.h>

struct machine {
	char host[256];
	struct tm time;
	char load[96];	 /* "load 0.52 0.58 0.59 on 8 CPUs", or empty */
	bool overloaded; /* in the last minute */
};

/* @root is that of the host's files, or NULL. */
void machine_read(struct machine *machine, const char *root);

#endif
