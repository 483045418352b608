/* SPDX-License-Identifier: MIT */
/* The counters that the perf source holds open. */
#ifndef LIB_SOURCES_PERF_H
#define LIB_SOURCES_PERF_H

#include "sources/group.h"
#include "sources/perf/turns.h"

/* See standby.c. */
struct pms_standby {
	int fd; /* negative if there is none */
	bool enabled, unreadable;
	bool failed; /* to run in its last turn */
	struct pms_reading last;
};

/* One part on one task or CPU. */
struct pms_counter {
	struct pms_part *part; /* NULL if it only keeps time */
	int fd;		       /* negative if it is not counting */
	int cpu;	       /* -1 for any */
	uint32_t place;
	uint16_t members; /* that one read() of it gives; 0 if its leader's gives it */
	bool group_read;  /* read() has the layout of a group */
	bool confined;	  /* its task also runs where it cannot count */
	bool user_only;	  /* the privilege to count the kernel went after the plan was finished */
	bool lapsed;	  /* missed some of the time since the last read */
	enum pmustat_status status; /* why it is not counting; PMUSTAT_EXACT if its task is gone */
	const char *reason;
	struct pms_reading last;
	struct pms_reading base; /* counted by its standby, or by the event that it replaced */

	bool leads;		    /* it is open, and not a member of another's group */
	bool starving;		    /* when it was last checked */
	bool regrouped;		    /* it has been opened afresh for that reason */
	bool switched;		    /* was disabled at times, so the site's clock has its time */
	uint16_t split_turns;	    /* left in which its group's members count one at a time */
	struct pms_reading watched; /* when it was last checked */
	struct pms_standby standby;
};

/* The counters of one task, or with a tid of -1 of one CPU. Those that keep time come first. */
struct pms_site {
	int tid, cpu;
	int reference_fd; /* times the task, to show if its pinned events stopped; or negative */
	size_t first, count;
	uint64_t read_ns, window_ns; /* when its last read ended, and how long that took */
};

struct pms_perf {
	struct pms_scope *scope;
	struct pms_counter *counter;
	size_t counter_count, counter_capacity;
	struct pms_site *site;
	size_t site_count, site_capacity;

	bool on_cpus;	       /* the target is CPUs, not tasks */
	bool by_cpu;	       /* tasks are counted on each CPU separately */
	bool needs_cpu_clocks; /* see confine.c */
	bool unsettled;	       /* threads were starting all through the attach */
	bool watches_tasks; /* the timer looks for starving groups on other tasks than the caller */
	bool standbys;	    /* and these groups have them */
	long own_tid;	    /* of a calling thread whose groups may starve */
	struct pms_self *self; /* its direct reads, or NULL */
	struct pms_turns turns;
	struct pms_refusal *refusals; /* by group */

	/* Room for a read. */
	uint64_t *words;
	struct pms_reading *delta;
	uint64_t *on_cpu_ns, *running_ns; /* by CPU; by column */
};

static inline bool pms_counter_is_pinned(const struct pms_counter *counter)
{
	return counter->part && counter->part->group->pmu && !counter->switched &&
	       (counter->part->group->leader->encoding.flags & PMS_PINNED);
}

struct pms_group_opener pms_perf_opener(const struct pms_perf *perf, int tid, int cpu);

/* Open the groups that belong on a task, with @place as its row, or with @tid -1 on @cpu. */
int pms_perf_open_site(struct pms_perf *perf, int tid, int cpu, size_t place, pmustat_error *error);

/* Open a CPU's counters again, after it was offline. */
void pms_perf_reopen_site(struct pms_perf *perf, struct pms_site *site);

/* Close every site. */
void pms_perf_close_sites(struct pms_perf *perf);

/* Fail unless @sites like the first can be open at once; with @exhausted, fail anyway. */
int pms_perf_budget(const struct pms_perf *perf, size_t sites, bool exhausted,
		    pmustat_error *error);

/* Open a site for each thread of the target, missing none. */
int pms_perf_attach(struct pms_perf *perf, pmustat_error *error);

/* Whether the group's events count only while their task is on certain CPUs. */
bool pms_perf_confines(const struct pms_perf *perf, const struct pms_group *group);
bool pms_perf_counts_on(const struct pms_counter *counter, int cpu);
bool pms_perf_needs_cpu_clocks(const struct pms_perf *perf);

/* Correct the enabled times in perf->delta for a site with confined counters. */
void pms_perf_confine(struct pms_perf *perf, const struct pms_site *site, uint64_t skew_ns,
		      uint64_t interval_ns);

/*
 * Read a counter, and its members into the entries after @now. Returns how many that gave, 0 for
 * a pinned event that has lost its counter, or -errno.
 */
int pms_perf_sample(const struct pms_perf *perf, const struct pms_counter *counter,
		    struct pms_reading *now);

/* Whether the kernel runs the group only when others leave it the counters. */
bool pms_perf_may_starve(const struct pms_perf *perf, const struct pms_group *group);

/* How many of the site's counters, from @leader on, are in its group. */
size_t pms_perf_group_size(const struct pms_perf *perf, const struct pms_site *site,
			   const struct pms_counter *leader);

/* Set leader->starving from its times @now, unless too little has passed. Returns whether set. */
bool pms_perf_check_starving(const struct pms_perf *perf, struct pms_counter *leader,
			     const struct pms_reading *now);

/* The same, with times that it reads itself. */
bool pms_perf_read_and_check(const struct pms_perf *perf, const struct pms_site *site,
			     struct pms_counter *leader);

bool pms_perf_may_regroup(const struct pms_perf *perf, const struct pms_counter *leader);
void pms_perf_regroup(struct pms_perf *perf, const struct pms_site *site,
		      struct pms_counter *leader);
void pms_perf_regroup_starved(struct pms_perf *perf, const struct pms_site *site, bool just_read);

bool pms_perf_affords_standbys(const struct pms_perf *perf, size_t tasks);

/* Fails only when descriptors or memory run out. */
int pms_perf_open_standby(const struct pms_perf *perf, const struct pms_site *site,
			  struct pms_counter *leader);
void pms_perf_close_standby(struct pms_counter *counter, size_t count);

/* Bring counter->base up to date. Returns whether the standby has run since the last time. */
bool pms_perf_collect_standby(const struct pms_perf *perf, struct pms_counter *counter);

/* Start the timer, if any group needs turns or watching. */
int pms_perf_open_turns(struct pms_perf *perf, pmustat_error *error);
int pms_perf_service(void *state, pmustat_error *error);

/* Correct the enabled times in perf->delta for counters that were disabled between their turns. */
void pms_perf_use_clock(struct pms_perf *perf, const struct pms_site *site);

int pms_perf_read(void *state, const struct pms_grid *grid, pmustat_error *error);

/* Offer to read the calling thread's events with no grid, if they are all plain ones on one site.
 */
int pms_perf_direct(void *state, struct pms_direct *direct);

/* Map the pages of the thread's events, in place of any that it had. */
void pms_perf_map_pages(struct pms_self *self);

extern const char pms_lost_pin[];

#endif
