// SPDX-License-Identifier: MIT
/* A process to attach to, which does what each line of its input says. */
/*
 *   threads N   start N threads, which wait
 *   trickle N   the same, one every 200 microseconds, answering at once
 *   touch N     have the first thread, and each that waits, fault N pages
 *   hop N       fault N pages on each CPU in turn
 *   name TEXT   rename the first thread
 *
 * It answers each with the number of waiting threads, and exits at the end of its input.
 */
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#include "touch.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER, progress = PTHREAD_COND_INITIALIZER;
static unsigned long waiting, wanted, round_number, pages, finished;

static void *wait_for_work(void *unused)
{
	pthread_mutex_lock(&lock);
	waiting++;
	for (unsigned long seen = round_number;; seen++) {
		pthread_cond_signal(&progress);
		while (seen == round_number)
			pthread_cond_wait(&work, &lock);
		touch_pages(pages);
		finished++;
	}
	return unused;
}

static void start(void *(*function)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 1 << 17);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	if (pthread_create(&thread, &attributes, function, argument))
		abort();
}

static void *trickle(void *count)
{
	for (size_t i = 0; i < (size_t)count; i++) {
		start(wait_for_work, NULL);
		usleep(200);
	}
	return NULL;
}

static void hop(size_t count)
{
	cpu_set_t allowed, one;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (CPU_ISSET(cpu, &allowed) && !sched_setaffinity(0, sizeof(one), &one))
			touch_pages(count);
	}
	sched_setaffinity(0, sizeof(allowed), &allowed);
}

static void settle(void)
{
	while (waiting < wanted)
		pthread_cond_wait(&progress, &lock);
}

static void obey(const char *verb, const char *argument)
{
	size_t count = strtoul(argument, NULL, 10);

	if (!strcmp(verb, "threads")) {
		wanted += count;
		while (count--)
			start(wait_for_work, NULL);
		settle();
	} else if (!strcmp(verb, "trickle")) {
		wanted += count;
		start(trickle, (void *)count);
	} else if (!strcmp(verb, "touch")) {
		settle();
		touch_pages(pages = count);
		finished = 0;
		round_number++;
		pthread_cond_broadcast(&work);
		while (finished < waiting)
			pthread_cond_wait(&progress, &lock);
	} else if (!strcmp(verb, "hop")) {
		hop(count);
	} else {
		prctl(PR_SET_NAME, argument);
	}
}

int main(void)
{
	char verb[16], argument[64];

	while (scanf("%15s %63[^\n]", verb, argument) == 2) {
		pthread_mutex_lock(&lock);
		obey(verb, argument);
		printf("%lu\n", waiting);
		pthread_mutex_unlock(&lock);
		fflush(stdout);
	}
	return 0;
}
