/* SPDX-License-Identifier: MIT */
/* What a meter asks of each way of counting, and what it shares with them. */
#ifndef LIB_SOURCES_SOURCE_H
#define LIB_SOURCES_SOURCE_H

#include "plan/plan.h"
#include "sources/value.h"

/* Something that is counted, such as a cgroup or a thread. It has a row for each place. */
struct pms_subject {
	uint64_t key;
	const char *label;		  /* or NULL; valid until the subjects are next listed */
	size_t label_length, name_offset; /* its name is the end of its label */
	size_t index;			  /* small, and its own for as long as it is listed */
	size_t parent;			  /* an earlier subject, or PMUSTAT_NO_ROW */
	unsigned int depth;
	bool removed; /* listed for the last time */
	bool unattributed;
	int pid, ppid;
	uint64_t processes;
	bool has_calls;
	uint64_t calls; /* since the last read; set by a source's read, as is each value's self */
	const char *thread; /* if it is one thread's part in something; the host owns it */
	int tid;
};

/* How the reason begins when some regions have no row. */
#define PMS_REGIONS_TOO_DEEP "regions more than "

/* The key of the row that stands in until some marked region has run. */
#define PMS_NO_REGION UINT32_MAX

/*
 * The target, worked out. A place is what the split gives a row to, such as a socket; without a
 * split there is one. The row of a place in the Nth subject is N * place_count + place.
 */
struct pms_scope {
	pmustat_host *host;
	pmustat_plan *plan;
	struct pmustat_meter_options options; /* of its pointers, only ids and command stay valid */
	bool timed_by_command;		      /* one was given with another target */
	bool lacks_cpu;			      /* as perf, one of the CPUs does not exist */
	struct pms_cpuset cpus;		      /* to count on; all online ones unless restricted */
	int *place_of_cpu;		      /* by CPU number, for those in cpus */
	struct pmustat_row *place;	      /* malloc-ed */
	size_t place_count;

	/* Until a source lists others, the one subject is the whole target. */
	enum pmustat_row_kind row_kind;
	struct pms_subject *subject;
	size_t subject_count, subject_capacity;
	bool lacks_rows; /* since the totals began, a subject may have come and gone unlisted */
	/* Subjects that have gone since the last list, and who takes over their totals. */
	struct pms_fold {
		size_t from, into; /* indexes */
		uint64_t into_key;
	} * fold; /* malloc-ed */
	size_t fold_count, fold_capacity;

	struct pms_cgroups *cgroups;	/* for sources to share; NULL unless they are the target */
	struct pms_probed_file *probed; /* a list; see probed.h */
	struct pms_task_tree *tree;	/* of the source that follows the target's tasks, or NULL */
	struct pms_arena arena;

	/* By column: who counts it; and PMUSTAT_EXACT, or why it cannot be counted at all. */
	struct pms_verdict {
		enum pmustat_status status;
		const char *reason;
		const struct pms_source *source;
		bool follows_task;   /* it counts for the task that it concerns, not the running one
				      */
		bool without_guests; /* it opened only with guests left out */
		bool bad_filter;     /* the kernel has rejected its filter */
	} * verdict;

	/* Of the calling thread's first counter: whether a forked child still has it. */
	int first_fd;
	uint64_t first_id;

	int epoll_fd;
	uint64_t interval_ns; /* that the read in progress covers */
	bool switching;	      /* some event starts, pauses or resumes with that read */
	bool aside;	      /* that read only adds to the totals, and nobody sees its rows */
	/* Tasks are counted on whole CPUs, so no exec hides one; and whether any is still there. */
	bool sees_all_tasks, tasks_remain;
};

/* Whether the rows are programs, processes or threads that come and go: see sources/programs. */
static inline bool pms_scope_by_task(const struct pms_scope *scope)
{
	const struct pmustat_meter_options *options = &scope->options;

	if (options->split == PMUSTAT_SPLIT_THREAD)
		return options->target == PMUSTAT_TARGET_COMMAND ||
		       options->target == PMUSTAT_TARGET_CGROUPS;
	return options->split == PMUSTAT_SPLIT_PROGRAM || options->split == PMUSTAT_SPLIT_PROCESS;
}

/* Whether its rows are sets of CPUs, rather than tasks or code. */
static inline bool pms_split_is_place(enum pmustat_split split)
{
	return split < PMUSTAT_SPLIT_THREAD || split == PMUSTAT_SPLIT_CLUSTER;
}

/* Whether the rows are the whole target or sets of its CPUs. */
static inline bool pms_scope_is_plain(const struct pms_scope *scope)
{
	return scope->options.target != PMUSTAT_TARGET_CGROUPS && !scope->options.function_count &&
	       pms_split_is_place(scope->options.split);
}

/* Whether a source should count this event: it is in the pass, and has not been refused. */
bool pms_scope_wants(const struct pms_scope *scope, const struct pms_event *event);

/* Whether @source has claimed this column, and should count it. */
static inline bool pms_source_counts(const struct pms_source *source, const struct pms_scope *scope,
				     size_t column)
{
	return scope->verdict[column].source == source &&
	       pms_scope_wants(scope, scope->plan->events.event[column]);
}

/* Say, while opening, that an event cannot be counted. The meter fills in its values. */
void pms_scope_refuse(struct pms_scope *scope, const struct pms_event *event,
		      enum pmustat_status status, const char *reason);

/* Replace the subjects with @count of @kind, for the caller to fill in. NULL without memory. */
struct pms_subject *pms_scope_list(struct pms_scope *scope, enum pmustat_row_kind kind,
				   size_t count);

/* Have the meter serviced whenever @fd is readable. */
int pms_scope_watch(struct pms_scope *scope, int fd, pmustat_error *error);

/*
 * The same each time that @fd is woken, for one that stays readable once it has hung up. The
 * service then calls pms_scope_clear_changes() first.
 */
int pms_scope_watch_changes(struct pms_scope *scope, int fd, pmustat_error *error);
void pms_scope_clear_changes(const struct pms_scope *scope);

/*
 * Have it serviced by a new timer, every @period_ns; or with 0, once the timer has been set. The
 * caller closes *@fd, even after a failure.
 */
int pms_scope_timer(struct pms_scope *scope, uint64_t period_ns, int *fd, pmustat_error *error);
/* Clear it, and have it expire after @delay_ns; and then every @period_ns, unless that is 0. */
void pms_timer_set(int fd, uint64_t delay_ns, uint64_t period_ns);
/* Whether it has expired since the last call. @fd may be -1. */
bool pms_timer_expired(int fd);

/* Values by row, then column. They arrive absent. */
struct pms_grid {
	pmustat_value *value;
	size_t rows, columns;
};

static inline pmustat_value *pms_grid_at(const struct pms_grid *grid, size_t row, size_t column)
{
	return &grid->value[row * grid->columns + column];
}

/* A shortcut for pmustat_start() and pmustat_read(). @count is at least 1. */
struct pms_direct {
	int (*read)(void *state, pmustat_value *values, size_t count);
	void *state;
	int (*start)(void *state);
	void (*close)(void *state);
	/*
	 * A leaner read, or NULL: the time since the start, and then each column's count. It keeps
	 * errno, and returns false unless every count is exact and can be had at once.
	 */
	bool (*sample)(void *state, uint64_t *words);
};

enum pms_stage {
	PMS_STAGE_COUNT,    /* counts the events that it claims */
	PMS_STAGE_ROWS,	    /* lists the subjects; opened before all others */
	PMS_STAGE_STAND_IN, /* opened and read after the counters; may claim what they refused */
	PMS_STAGE_ANNOTATE, /* opened before the counters, and read last, to qualify their values */
};

/* Only open is required. The scope outlives the source. */
struct pms_source {
	/*
	 * Start counting, and leave *state NULL if there is nothing to do. A command is still held,
	 * and pms_command_wrap() can run it under another program. An event that cannot be counted
	 * is refused, not an error.
	 */
	int (*open)(struct pms_scope *scope, void **state, pmustat_error *error);

	/*
	 * Add what was counted since the last read, or for a level its present value. A row takes
	 * its whole subtree; the meter works out self, and totals over time. The meter drops the
	 * result of a read to mark the start.
	 */
	int (*read)(void *state, const struct pms_grid *grid, pmustat_error *error);

	/* Do what is due, without blocking, and leave watched descriptors unreadable. */
	int (*service)(void *state, pmustat_error *error);

	void (*close)(void *state);

	enum pms_stage stage;

	/*
	 * With a size, the source is opened only if it has a column to count, and *state is then
	 * that many zeroed bytes, with column_size more for each column. They last as long as the
	 * scope.
	 */
	size_t size, column_size;

	unsigned int splits; /* a bit for each enum pmustat_split whose rows it lists */

	/* Whether it counts this event on this target. The first source to say so gets it. */
	bool (*claims)(const struct pms_scope *scope, const struct pms_event *event);

	/* Bring the subjects up to date with pms_scope_list(), before any source is read. */
	int (*list)(void *state, pmustat_error *error);

	/* Fill in @direct, or leave it. Asked only if no other source is open. Returns -ENOMEM. */
	int (*direct)(void *state, struct pms_direct *direct);

	/* As pmustat_meter_target_exited(). */
	bool (*ended)(void *state);

	/* As pmustat_meter_slow_fds(). */
	void (*slow_fds)(void *state, void (*visit)(void *context, int fd), void *context);
};

/* Every source; ends with NULL. */
extern const struct pms_source *const pms_sources[];

#endif
