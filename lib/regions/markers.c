// SPDX-License-Identifier: MIT
/* Markers: regions that are recorded only if `pmustat --regions` has provided a store. */
#include <limits.h>
#include <pmustat/markers.h>

#include "regions/recorder.h"
#include "regions/thread.h"

/* It starts as 1, so that a marker in an earlier constructor is not missed. */
int pmustat_markers_on = 1;

static struct pms_recorder recorder;
static bool attached;

/* How many regions are open that could not be recorded, for lack of memory or counters. Those
 * inside them are not either. */
static __thread unsigned int skipped;

/* The child may close every descriptor and use their numbers again, before its first marker. */
static void forked(void)
{
	pms_recorder_forked(&recorder);
}

static void attach_once(void)
{
	int saved = errno;
	bool on = pms_store_attach(&recorder.store);

	if (on && (pms_recorder_start(&recorder) < 0 || pthread_atfork(NULL, NULL, forked))) {
		pms_store_lose(&recorder.store, PMS_LOST_ROOM);
		on = false;
	}
	__atomic_store_n(&pmustat_markers_on, on, __ATOMIC_RELAXED);
	pms_publish(&attached, on);
	errno = saved;
}

/* This runs before main(), which may give up its privileges or clear its environment. */
__attribute__((constructor)) static void attach(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, attach_once);
}

static bool is_on(void)
{
	if (pms_load(&attached))
		return true;
	attach();
	return attached;
}

static __attribute__((noinline)) void begin(const char *name)
{
	int ret;

	if (!is_on() || !name)
		return;
	ret = skipped ? -ENOMEM : pms_recorder_begin(&recorder, name);
	/* A thread that was refused its counters would spend far longer on asking again. */
	if (ret == -EOVERFLOW)
		pms_recorder_skip_begin(&recorder, name);
	else if (ret < 0)
		skipped += ret == -ENOMEM ? 1 : INT_MAX;
	pms_marked_thread = ret < 0 ? NULL : pthread_getspecific(recorder.own_thread);
}

static __attribute__((noinline)) void end(const char *name)
{
	if (!is_on() || !name)
		return;
	if (skipped)
		skipped--;
	else if (!pms_recorder_skip_end(&recorder, name) &&
		 pms_recorder_end(&recorder, name) == -ENOENT)
		pms_recorder_unbegun(&recorder, name);
}

void pmustat_marker_begin(const char *name)
{
	struct pms_thread *thread = pms_marked_thread;

	if (!thread || !name || !pms_thread_begin_again(thread, name))
		begin(name);
}

void pmustat_marker_end(const char *name)
{
	struct pms_thread *thread = pms_marked_thread;

	if (!thread || !name || !pms_thread_end_plainly(thread, name))
		end(name);
}
