/* SPDX-License-Identifier: MIT */
/* Moving a uprobe: or usdt: event to the files that its name stands for at present. */
#ifndef LIB_EVENTS_PROBE_H
#define LIB_EVENTS_PROBE_H

#include "events/event.h"

struct pms_binary;

struct pms_file_probe {
	const char *text; /* as it was written, which may be a glob */
	const char *name; /* of this match */
	const char *file; /* a bare name, or an absolute path */
	struct pms_placing *placings;
};

/*
 * Have an event that has a file_probe count in these @count files. -EBUSY if one was overwritten
 * while a meter has the event open. Any other failure that is not transient concerns only this
 * event, which must then not be opened.
 */
int pms_place_probe(pmustat_host *host, struct pms_arena *arena, struct pms_event *event,
		    struct pms_binary *const *binary, size_t count, pmustat_error *error);

#endif
