/* SPDX-License-Identifier: MIT */
/* The inside of a meter. */
#ifndef LIB_METER_METER_H
#define LIB_METER_METER_H

#include "meter/snapshot.h"
#include "meter/totals.h"
#include "sources/perf/self.h"

enum {
	PMS_SOURCE_IMC,
	PMS_SOURCE_RESCTRL,
	PMS_SOURCE_CGROUP,
	PMS_SOURCE_PERF,
	PMS_SOURCES,
};

struct pmustat_meter {
	struct pms_self self;
	size_t quick_columns; /* that self can read now: 0 if it is not in use, or after a stop */
	bool stopped;

	struct pms_scope scope;
	void *state[PMS_SOURCES], *tool;
	uint64_t start_ns, read_ns;
	struct pms_totals totals;

	/* For pmustat_read(). */
	struct pms_grid scratch; /* of no rows if the target is cgroups */
	pmustat_value *since_start;

	bool owns_plan; /* and its host */
};

extern const struct pms_source *const pms_sources[PMS_SOURCES];

/* Check the options against each other, and work out the CPUs and their places. */
int pms_scope_locate(struct pms_scope *scope, pmustat_error *error);

/* Refuse what no source can count, before they are opened. */
void pms_scope_screen(struct pms_scope *scope);

/* After the sources are open: refuse whole {} groups, and fail if too little is left. */
int pms_scope_judge(struct pms_scope *scope, pmustat_error *error);

/* Fill a grid of absent values with what was counted since the last time. */
int pms_meter_collect(pmustat_meter *meter, const struct pms_grid *grid, pmustat_error *error);

/* The same in a new snapshot, whose rows are filled in. */
int pms_meter_take(pmustat_meter *meter, bool keep_totals, pmustat_snapshot **result,
		   pmustat_error *error);

/* Drop what has been counted, and start the clock again. */
int pms_meter_restart(pmustat_meter *meter, pmustat_error *error);

#endif
