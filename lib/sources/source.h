/* SPDX-License-Identifier: MIT */
/* What a meter asks of each way of counting. */
#ifndef LIB_SOURCES_SOURCE_H
#define LIB_SOURCES_SOURCE_H

#include "plan/plan.h"
#include "sources/value.h"

/*
 * The target, worked out. A place is what the split gives a row to, such as a socket; without a
 * split there is one. With cgroups, the row of a place in the Nth cgroup of the report is
 * N * place_count + place; otherwise it is the place.
 */
struct pms_scope {
	pmustat_host *host;
	pmustat_plan *plan;
	struct pmustat_meter_options options; /* of its pointers, only ids and command stay valid */
	struct pms_cpuset cpus;		      /* to count on; all online ones unless restricted */
	int *place_of_cpu;		      /* by CPU number, for those in cpus */
	struct pmustat_row *place;	      /* malloc-ed; a per-thread source fills these in */
	size_t place_count;
	struct pms_cgroups *cgroups; /* NULL unless they are the target */
	struct pms_arena arena;

	/* By column: PMUSTAT_EXACT, or why it cannot be counted at all. */
	struct pms_verdict {
		enum pmustat_status status;
		const char *reason;
	} * verdict;

	int epoll_fd;
	uint64_t interval_ns; /* that the read in progress covers */
};

/* A row in which nothing applies. */
extern const struct pmustat_row pms_no_place;

/* Whether a source should count this event: it is in the pass, and has not been refused. */
bool pms_scope_wants(const struct pms_scope *scope, const struct pms_event *event);

/* Say, while opening, that an event cannot be counted. The meter fills in its values. */
void pms_scope_refuse(struct pms_scope *scope, const struct pms_event *event,
		      enum pmustat_status status, const char *reason);

/* Have the meter serviced whenever @fd is readable. */
int pms_scope_watch(struct pms_scope *scope, int fd, pmustat_error *error);

/* Values by row, then column. They arrive absent. */
struct pms_grid {
	pmustat_value *value;
	size_t rows, columns;
};

static inline pmustat_value *pms_grid_at(const struct pms_grid *grid, size_t row, size_t column)
{
	return &grid->value[row * grid->columns + column];
}

/*
 * Sources are opened in the order imc, resctrl, cgroup, perf, and read and closed in the opposite
 * one. The scope outlives them.
 */
struct pms_source {
	/*
	 * Start counting the events that are this source's, and leave *state NULL if there are
	 * none. A command is still held. An event that cannot be counted is refused, not an error.
	 */
	int (*open)(struct pms_scope *scope, void **state, pmustat_error *error);

	/*
	 * Add what was counted since the last read, or for a level its present value. A cgroup's
	 * row takes its whole subtree; the meter works out self, and totals over time. The meter
	 * reads once, and drops the result, to mark the start.
	 */
	int (*read)(void *state, const struct pms_grid *grid, pmustat_error *error);

	/* Do what is due, without blocking, and leave watched descriptors unreadable. Optional. */
	int (*service)(void *state, pmustat_error *error);

	void (*close)(void *state);
};

/* Perf events on tasks and CPUs. */
extern const struct pms_source pms_perf_source;

/* duration_time, user_time and system_time. It is opened and read last, and has no close. */
extern const struct pms_source pms_tool_source;

#endif
