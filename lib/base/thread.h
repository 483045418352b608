/* SPDX-License-Identifier: MIT */
/* A short-lived thread that the calling program does not notice: it takes no signal. */
#ifndef LIB_BASE_THREAD_H
#define LIB_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* The caller sets the first two. */
struct pms_thread {
	int (*work)(void *context);
	void *context;

	pthread_t id;
	bool started;
	int result, cancel_state;
};

/* Returns 0 or -errno. The caller cannot be cancelled until it has joined the thread. */
int pms_thread_start(struct pms_thread *thread);

/* The result of the work. If the thread did not start, the work is done here. */
int pms_thread_join(struct pms_thread *thread);

#endif
