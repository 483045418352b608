/* SPDX-License-Identifier: MIT */
/* Leaving the kernel to close tracepoints, which takes it tens of milliseconds for each. */
#ifndef CLI_COMMON_DEFERRED_CLOSE_H
#define CLI_COMMON_DEFERRED_CLOSE_H

#include <pmustat/pmustat.h>

/* All zero is empty. If a step fails, the tracepoints are closed at once, which is only slower. */
struct deferred_close {
	bool open;
	int sender, receiver;
};

/* Keep the meter's tracepoints registered, so that closing it, and opening the next, is quick. */
void deferred_close_add(struct deferred_close *list, const pmustat_meter *meter);

/* Call when the meters have been closed. */
void deferred_close_finish(struct deferred_close *list);

#endif
