/* SPDX-License-Identifier: MIT */
/* Recording regions: each thread has a meter, a stack of open regions and a slot in a store. */
#ifndef LIB_REGIONS_RECORDER_H
#define LIB_REGIONS_RECORDER_H

#include "regions/canary.h"
#include "sources/regions/events.h"

struct pms_recorder {
	pthread_key_t own_thread;
	bool started;
	/* The lock protects these, and the plan's host. */
	pmustat_plan *plan; /* the store's events; made for the first thread */
	struct pms_thread *threads;
	struct pms_canary canary; /* with a shared store */
	struct pms_store store;
};

/* One for the process, so that a fork can wait for it. It is never held on the usual path. */
void pms_regions_lock(void);
void pms_regions_unlock(void);

/* Call this once the store has its events. Returns 0 or -errno. */
int pms_recorder_start(struct pms_recorder *recorder);
void pms_recorder_close(struct pms_recorder *recorder);

/* Open the calling thread's counters, if they are not open yet. */
int pms_recorder_prepare(struct pms_recorder *recorder, pmustat_error *error);

/* In a forked child, close the counters that the calling thread inherited. */
void pms_recorder_forked(struct pms_recorder *recorder);

/* As pmustat_region_begin() and _end(), but keeping errno. Ending no open region is -ENOENT. */
int pms_recorder_begin(struct pms_recorder *recorder, const char *name);
int pms_recorder_end(struct pms_recorder *recorder, const char *name);

/*
 * A marker is ended even if its begin was too deep. Note such a begin; and take the end of one, if
 * @name's is that.
 */
void pms_recorder_skip_begin(struct pms_recorder *recorder, const char *name);
bool pms_recorder_skip_end(struct pms_recorder *recorder, const char *name);

/* Whether a begin of the calling thread has ever been too deep. */
bool pms_recorder_overflowed(struct pms_recorder *recorder);

/* Record that an end of @name matched no open region. */
void pms_recorder_unbegun(struct pms_recorder *recorder, const char *name);

#endif
