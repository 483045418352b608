/* SPDX-License-Identifier: MIT */
/* What the sources know of a command. */
#ifndef LIB_SOURCES_COMMAND_H
#define LIB_SOURCES_COMMAND_H

#include <pmustat/pmustat.h>

struct pmustat_command {
	int pid;       /* 0 once it is reaped */
	int socket_fd; /* -1 once it has been let go */
	char *name;
	uint64_t started_ns, ended_ns; /* 0 until then */
	uint64_t early_switches;       /* before its exec */
	struct pmustat_outcome outcome;
};

#endif
