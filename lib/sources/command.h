/* SPDX-License-Identifier: MIT */
/* What the sources know of a command. */
#ifndef LIB_SOURCES_COMMAND_H
#define LIB_SOURCES_COMMAND_H

#include <pmustat/pmustat.h>

struct pmustat_command {
	int pid; /* 0 once it is reaped */
	/*
	 * Pipes to the child and from it; a kernel may have no sockets. Each writer also holds the
	 * reading end, so that neither can get SIGPIPE.
	 */
	int go[2], news[2];
	char *name;
	uint64_t started_ns, ended_ns; /* 0 until then */
	uint64_t early_switches;       /* before its exec */
	struct pmustat_outcome outcome;
};

#endif
