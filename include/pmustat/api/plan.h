/* SPDX-License-Identifier: MIT */
/* Part of pmustat.h: events, encoded and packed into groups that fit the counters. */
#ifndef PMUSTAT_API_PLAN_H
#define PMUSTAT_API_PLAN_H

#include <pmustat/api/types.h>

struct pmustat_plan_options {
	size_t size;
	unsigned int counters; /* use at most this many general counters per core PMU */
	size_t spare;	       /* leave this many of the free ones to other programs */
	/*
	 * The caller services its meters. A timer can then give the passes turns, and so keep to
	 * the two limits above; otherwise the kernel runs together all groups that fit.
	 */
	bool serviced;
	/*
	 * Each meter will count one pass, and is to be exact. Where other programs use counters, a
	 * task's groups are then pinned, in case those programs take more.
	 */
	bool pass_by_pass;
	/*
	 * Run commands on a simulated CPU, which needs no PMU and no privilege. Its events have a
	 * number once the command has ended, and every other event is unsupported.
	 */
	bool simulate;
	/*
	 * Follow perf's conventions. Names leave out their group's modifiers, the default clock of
	 * CPUs is cpu-clock, a {} that cannot fit is not counted rather than an error, and a meter
	 * opens even if nothing can be counted. It fails where perf does: if an event is denied
	 * even with :u, or a {} has no leader. A CPU that cannot exist makes events unsupported. A
	 * glob gives tracepoints in the kernel's order. The tables' metrics go before the built-in
	 * ones, and fail with -ENODEV if the machine lacks one of their events.
	 */
	bool as_perf;

	/* Count one mode, in the events that have no u, k or h, and are neither clocks nor uncore.
	 */
	bool user_only, kernel_only;
	/*
	 * Give an event that is added by name a column for each kind of core, or for each instance
	 * of an uncore unit, in place of their sum.
	 */
	bool split_cores, split_units;
	/* A metric's events need not count together; or do, in a group that no other one shares. */
	bool metric_no_group, metric_no_merge;
	bool metric_no_threshold; /* leave out a threshold that needs further events */
	/* Such as "cpu_atom" or "atom": the kind of core for events and metrics that name none. */
	const char *core_type;
	/* This many meters will count the same CPUs at once. Each gets its part of the counters. */
	size_t meters;
};

int pmustat_plan_new(pmustat_host *host, const struct pmustat_plan_options *options,
		     pmustat_plan **result, pmustat_error *error);
void pmustat_plan_free(pmustat_plan *plan);

/*
 * Add events in perf's syntax. Each becomes a column, in order. An event that is well formed but
 * cannot be counted here is no error: its values will say why. On failure nothing is added.
 */
int pmustat_plan_add_events(pmustat_plan *plan, const char *events, pmustat_error *error);

/*
 * Count the events from column @first on, which must be tracepoints, only when @filter holds, such
 * as "fd == 1". Further filters must hold too. The kernel checks them when a meter is opened.
 */
int pmustat_plan_filter(pmustat_plan *plan, size_t first, const char *filter, pmustat_error *error);

/* Add perf stat's default events. */
int pmustat_plan_add_defaults(pmustat_plan *plan, pmustat_error *error);

/* Add the cache and TLB events of perf stat's -d, given @level times. */
int pmustat_plan_add_details(pmustat_plan *plan, unsigned int level, pmustat_error *error);

/* Pack the events into groups; the plan does not change afterwards. Opening a meter implies it. */
int pmustat_plan_finish(pmustat_plan *plan, pmustat_error *error);

/* How many runs give every group counters of its own. Needs a finished plan. */
unsigned int pmustat_plan_passes(const pmustat_plan *plan);

struct pmustat_event_info {
	const char *name;    /* gains ":u" at the finish, if only user mode may count */
	const char *unit;    /* of count * scale; may be empty */
	const char *generic; /* perf's portable name for it, such as "cycles"; or NULL */
	double scale;
	bool clock;	/* counts nanoseconds */
	bool level;	/* a gauge, such as occupancy: never add it up over time */
	bool machine;	/* uncore: counts the whole machine whatever the target */
	bool optional;	/* a default, which this machine may lack */
	bool requested; /* false if only a metric needs it */
	/* Which modes it leaves out, for comparing like with like. */
	bool exclude_user, exclude_kernel;
	unsigned int pass; /* from 1, in a finished plan */

	const char *pmu;    /* the first that counts it, such as "cpu" or "software"; or NULL */
	unsigned int group; /* events written in one {} share a number other than 0 */
	bool named;	    /* the name is that of a name= term */
	bool fell_back;	    /* it leaves out the kernel only for lack of a privilege */
};

size_t pmustat_plan_event_count(const pmustat_plan *plan);
/* The plan owns the result; NULL past the end. */
const struct pmustat_event_info *pmustat_plan_event(const pmustat_plan *plan, size_t column);

/* One event on one PMU instance, as the kernel will be asked for it. */
struct pmustat_assignment {
	size_t column;
	const char *pmu; /* NULL if this machine has none for it */
	bool encoded;	 /* false if perf_event does not count it: only column and pmu apply */
	uint32_t type;
	uint64_t config[4];
	const char *exclude[7]; /* of user, kernel, hv, idle, host, guest; ends with NULL */
	const char *cpus;	/* NULL if unrestricted */
	unsigned int group;
	unsigned int counters;	    /* general ones: 0 for a fixed counter, 2 for a chained pair */
	const char *counter;	    /* which, such as "2", "2+3" or "fixed"; NULL if none */
	double share;		    /* of the time that its group should get, up to 1 */
	enum pmustat_status status; /* PMUSTAT_EXACT, or why it is known not to count */
	const char *reason;

	uint64_t config4; /* follows config[3] */
};
typedef int pmustat_assignment_visitor(void *context, const struct pmustat_assignment *assignment);

/*
 * Finish the plan and visit its assignments in column order. Under a sysroot, a plan that is
 * finished by this call is the same for every user: no event gains ":u".
 */
int pmustat_plan_assignments(pmustat_plan *plan, pmustat_assignment_visitor *visit, void *context,
			     pmustat_error *error);

#endif
