// SPDX-License-Identifier: MIT
/* Starting and joining a short-lived thread. */
#include "base/thread.h"

#include <signal.h>

static void *run(void *context)
{
	struct pms_thread *thread = context;

	thread->result = thread->work(thread->context);
	return NULL;
}

int pms_thread_start(struct pms_thread *thread)
{
	sigset_t all, before;
	int code;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	code = pthread_create(&thread->id, NULL, run, thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	thread->started = !code;
	if (thread->started)
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &thread->cancel_state);
	return -code;
}

int pms_thread_join(struct pms_thread *thread)
{
	if (!thread->started)
		return thread->work(thread->context);
	pthread_join(thread->id, NULL);
	pthread_setcancelstate(thread->cancel_state, NULL);
	return thread->result;
}
