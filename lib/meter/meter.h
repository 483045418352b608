/* SPDX-License-Identifier: MIT */
/* The inside of a meter. */
#ifndef LIB_METER_METER_H
#define LIB_METER_METER_H

#include "meter/snapshot.h"
#include "meter/totals.h"

struct pms_open_source {
	const struct pms_source *source;
	void *state;
};

struct pmustat_meter {
	struct pms_direct direct;
	size_t direct_columns; /* that it can read now: 0 if it is not in use, or after a stop */
	bool stopped;

	struct pms_scope scope;
	struct pms_open_source *open; /* in the order of opening */
	size_t open_count;
	uint64_t start_ns, read_ns;
	struct pms_totals totals;

	/* For pmustat_read(). */
	struct pms_grid scratch;
	size_t scratch_capacity;
	pmustat_value *since_start;

	bool owns_plan; /* and its host */
};

/* Check the options against each other, and work out the CPUs and their places. */
int pms_scope_locate(struct pms_scope *scope, pmustat_error *error);

/* Refuse what no source can count, before they are opened. */
void pms_scope_reject_unsupported(struct pms_scope *scope);

/* After the sources are open: refuse whole {} groups, and fail if too little is left. */
int pms_scope_check_opened(struct pms_scope *scope, pmustat_error *error);

/* Bring the scope's subjects up to date. */
int pms_meter_list(pmustat_meter *meter, pmustat_error *error);

/* After that, fill a grid of absent values with what was counted since the last time. */
int pms_meter_collect(pmustat_meter *meter, const struct pms_grid *grid, pmustat_error *error);

/* Drop what has been counted, and start the clock again. */
int pms_meter_restart(pmustat_meter *meter, pmustat_error *error);

#endif
