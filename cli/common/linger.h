/* SPDX-License-Identifier: MIT */
/* Leaving the slow closing of tracepoints until after the prompt is back. */
#ifndef CLI_COMMON_LINGER_H
#define CLI_COMMON_LINGER_H

#include <pmustat/pmustat.h>

/* All zero is empty. */
struct linger {
	int *fd;
	size_t count;
};

/* Keep the meter's tracepoints registered, so that closing it, and opening the next, is quick. */
void linger_keep(struct linger *linger, const pmustat_meter *meter);

/*
 * Hand them to a detached process, which holds nothing else and ends when the kernel has
 * unregistered them. That takes tens of milliseconds for each.
 */
void linger_leave(struct linger *linger);

#endif
