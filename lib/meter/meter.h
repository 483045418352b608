/* SPDX-License-Identifier: MIT */
/* The inside of a meter. */
#ifndef LIB_METER_METER_H
#define LIB_METER_METER_H

#include "meter/pauses.h"
#include "meter/snapshot.h"
#include "meter/totals.h"

struct pms_open_source {
	const struct pms_source *source;
	void *state;
};

/* In a meter of the calling thread, this is in a page that a forked child finds zeroed. */
struct pms_unforked {
	size_t direct_columns; /* that can be read directly now */
	struct pms_direct direct;
	bool valid;
};

struct pmustat_meter {
	struct pms_unforked *here, unmapped;
	bool stopped, paused;
	bool some_paused; /* while others count */
	bool *is_paused;  /* by column; valid with some_paused */
	/* By column, for since_start and for the next snapshot; see pauses.h. With is_paused. */
	uint64_t *pauses_since_start, *pauses;
	uint64_t pause_serial;

	struct pms_scope scope;
	struct pms_open_source *open; /* in the order of opening */
	size_t open_count;
	uint64_t start_ns, read_ns, starts;

	/* Each read of the sources goes both to the next snapshot and to pmustat_read(). */
	struct pms_totals totals;
	uint64_t totals_ns; /* the time that they cover */
	pmustat_value *since_start;
	struct pms_grid scratch;
	size_t scratch_capacity;

	bool owns_plan; /* and its host */
};

static inline bool pms_meter_is_forked(const pmustat_meter *meter)
{
	return !meter->here->valid;
}

/* In a forked child, exchange the parent's counters for the calling thread's. */
int pms_meter_reopen(pmustat_meter *meter, pmustat_error *error);

/* Check the options against each other, and work out the CPUs and their places. */
int pms_scope_locate(struct pms_scope *scope, pmustat_error *error);

/* Refuse what no source can count, before they are opened. */
void pms_scope_reject_unsupported(struct pms_scope *scope);

/* After the sources are open: refuse whole {} groups, and fail if too little is left. */
int pms_scope_check_opened(struct pms_scope *scope, pmustat_error *error);

/* Read the sources, for the next snapshot and for since_start. */
int pms_meter_catch_up(pmustat_meter *meter, pmustat_error *error);

/* The same, for a caller that is about to clear the totals. */
int pms_meter_discard(pmustat_meter *meter, pmustat_error *error);

/* Apply the options unscaled and percore_show_thread. Returns 0 or -errno. */
int pms_snapshot_present(const struct pms_scope *scope, pmustat_snapshot *snapshot);

/* Drop what has been counted, and start the clock again. */
int pms_meter_restart(pmustat_meter *meter, pmustat_error *error);

#endif
