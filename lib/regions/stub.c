// SPDX-License-Identifier: MIT
/*
 * libpmustat-markers.a: markers that load the shared library only under `pmustat --regions`, since
 * loading any library takes far longer than a marked program should lose at its start.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

#include "sources/regions/signs.h"

/* As in pmustat/markers.h, but hidden: each of a program's libraries has its own copy. */
void pmustat_marker_begin(const char *name);
void pmustat_marker_end(const char *name);

/* It starts as 1, so that a marker in an earlier constructor is not missed. */
int pmustat_markers_on = 1;

typedef void marker(const char *name);

static marker begin_early, end_early;
static marker *begin = begin_early, *end = end_early;

static void ignore(const char *name)
{
	(void)name;
}

static void *open_library(void)
{
	const char *path = secure_getenv("PMUSTAT_LIBRARY");

	if (path && *path)
		return dlopen(path, RTLD_NOW);
	return dlopen(PMS_SONAME, RTLD_NOW) ?: dlopen(PMS_LIBDIR "/" PMS_SONAME, RTLD_NOW);
}

/* The library's own constructor attaches to the store, or announces that it could not. */
static void load_once(void)
{
	int saved = errno;
	struct pms_address address;
	bool wanted = pms_address_in_variable(&address) || pms_address_in_limit(&address);
	void *library = wanted ? open_library() : NULL;
	const int *on = library ? dlsym(library, "pmustat_markers_on") : NULL;
	bool counted = on && *on;

	if (!on)
		pms_announce_idle(wanted ? PMS_NO_LIBRARY_NAME : PMS_IDLE_NAME);
	__atomic_store_n(&begin,
			 counted ? (marker *)dlsym(library, "pmustat_marker_begin") : ignore,
			 __ATOMIC_RELEASE);
	__atomic_store_n(&end, counted ? (marker *)dlsym(library, "pmustat_marker_end") : ignore,
			 __ATOMIC_RELEASE);
	__atomic_store_n(&pmustat_markers_on, counted, __ATOMIC_RELAXED);
	errno = saved;
}

__attribute__((constructor)) static void load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_once);
}

static void begin_early(const char *name)
{
	load();
	pmustat_marker_begin(name);
}

static void end_early(const char *name)
{
	load();
	pmustat_marker_end(name);
}

void pmustat_marker_begin(const char *name)
{
	__atomic_load_n(&begin, __ATOMIC_ACQUIRE)(name);
}

void pmustat_marker_end(const char *name)
{
	__atomic_load_n(&end, __ATOMIC_ACQUIRE)(name);
}
