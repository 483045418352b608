/* SPDX-License-Identifier: MIT */
/* Leaving the slow closing of tracepoints until after the prompt is back. */
#ifndef CLI_COMMON_DEFERRED_CLOSE_H
#define CLI_COMMON_DEFERRED_CLOSE_H

#include <pmustat/pmustat.h>

/* All zero is empty. */
struct deferred_close {
	int *fd;
	size_t count;
};

/* Keep the meter's tracepoints registered, so that closing it, and opening the next, is quick. */
void deferred_close_add(struct deferred_close *list, const pmustat_meter *meter);

/*
 * Hand them to a detached process, which holds nothing else and ends when the kernel has
 * unregistered them. That takes tens of milliseconds for each.
 */
void deferred_close_finish(struct deferred_close *list);

#endif
