/* SPDX-License-Identifier: MIT */
/* Part of pmustat.h: a plan opened on a target. */
#ifndef PMUSTAT_API_METER_H
#define PMUSTAT_API_METER_H

#include <pmustat/api/types.h>

enum pmustat_target {
	PMUSTAT_TARGET_SELF,	  /* the calling thread, which alone may read the meter */
	PMUSTAT_TARGET_COMMAND,	  /* a held command, from its exec */
	PMUSTAT_TARGET_PROCESSES, /* every thread of these processes */
	PMUSTAT_TARGET_THREADS,
	PMUSTAT_TARGET_CPUS,	/* everything that runs */
	PMUSTAT_TARGET_CGROUPS, /* these cgroups and all below them */
};

/* What a snapshot has a row for. With cgroups, each cgroup has a row for each of them. */
enum pmustat_split {
	PMUSTAT_SPLIT_NONE,
	PMUSTAT_SPLIT_CPU,
	PMUSTAT_SPLIT_CORE,
	PMUSTAT_SPLIT_CACHE, /* L3 domain, or that of cache_level */
	PMUSTAT_SPLIT_DIE,
	PMUSTAT_SPLIT_SOCKET,
	PMUSTAT_SPLIT_NODE,
	PMUSTAT_SPLIT_THREAD,
	PMUSTAT_SPLIT_CLUSTER,
	PMUSTAT_SPLIT_PROGRAM,
	PMUSTAT_SPLIT_FUNCTION, /* those named; if simulated, each one without what it called */
	PMUSTAT_SPLIT_PROCESS,
	PMUSTAT_SPLIT_REGION, /* those that a command marks; see pmustat/markers.h */
};

struct pmustat_meter_options {
	size_t size;
	enum pmustat_target target;
	enum pmustat_split split;
	pmustat_command *command; /* must outlive the meter's last read */
	const int *ids;		  /* of processes or threads */
	size_t id_count;
	const char *cpus; /* count only on these, such as "0-3,8" */
	/* From the cgroup root, with or without the leading slash, or file-system paths. */
	const char *const *cgroups;
	size_t cgroup_count;
	const char *cgroup_patterns; /* perf's --for-each-cgroup: rows for these alone */
	unsigned int cgroup_levels;  /* report this many levels: 1 is only the named cgroups */
	unsigned int cgroup_limit;   /* most cgroups with counts of their own */
	unsigned int pass;	     /* count only this pass of the plan, from 1 */
	bool no_inherit;	     /* leave out threads and children that start later */
	bool cumulative;	     /* snapshots hold totals since the start, which never fall */
	bool strict;		     /* fail if any event cannot be counted */
	bool off_core_only;	     /* leave out the perf events that are not uncore ones */
	/*
	 * Take more memory and descriptors to check each exec for a program that the kernel stops
	 * counting, so that fewer values are partial for want of that. @strict implies it.
	 */
	bool thorough;
	/*
	 * For PMUSTAT_SPLIT_FUNCTION: each is [FILE:]SYMBOL, with globs. A row counts a thread from
	 * entry to return. The target is a command, processes or all CPUs.
	 */
	const char *const *functions;
	size_t function_count;
	bool region_threads;	  /* for PMUSTAT_SPLIT_REGION: a tree of regions for each thread */
	unsigned int cache_level; /* for PMUSTAT_SPLIT_CACHE; 0 is 3 */
	bool unscaled;		  /* snapshots give what a shared counter did count, as partial */
	/* With a row for each CPU, every thread has its core's count of an event with percore. */
	bool percore_show_thread;
};

/*
 * Counting starts here; for a command, at its exec. Fails if nothing can be counted. With -EMFILE
 * the message says how many descriptors are needed: the library never changes a limit. -EBUSY if
 * a probe's file has been overwritten and an earlier meter of the plan is still open.
 */
int pmustat_meter_open(pmustat_plan *plan, const struct pmustat_meter_options *options,
		       pmustat_meter **result, pmustat_error *error);

/* What was counted since the last snapshot or start. The caller frees the snapshot. */
int pmustat_meter_read(pmustat_meter *meter, pmustat_snapshot **result, pmustat_error *error);

/*
 * Pause counting, or resume it. Time spent paused is in no value and no elapsed time, and does not
 * make a value partial. After a pause, pmustat_read() makes system calls until the next start.
 */
int pmustat_meter_pause(pmustat_meter *meter, bool paused, pmustat_error *error);

/*
 * The same for each event: @paused has a flag for every column. Time elapses while any event
 * counts. Unless @ended is NULL, it gets what pmustat_meter_read() would give at the moment of the
 * change.
 */
int pmustat_meter_pause_events(pmustat_meter *meter, const bool *paused, pmustat_snapshot **ended,
			       pmustat_error *error);

/*
 * A descriptor that is readable when the meter needs pmustat_meter_service(), or -1 if it never
 * does. A meter that is only read stays correct, but follows cgroups and shares out ids later,
 * and may lose track of tasks that fork a lot: their values are then partial.
 */
int pmustat_meter_fd(const pmustat_meter *meter);
int pmustat_meter_service(pmustat_meter *meter, pmustat_error *error);

/*
 * Whether all the processes or threads of the target have exited; false for other targets. Ask
 * after each service. Once it has said so, values are partial while tasks that they started still
 * run.
 */
bool pmustat_meter_target_exited(pmustat_meter *meter);

/*
 * Visit the descriptors that the kernel is slow to close: one for each tracepoint. A program that
 * is about to exit can keep them open elsewhere, so that pmustat_close() need not wait.
 */
void pmustat_meter_slow_fds(const pmustat_meter *meter, void (*visit)(void *context, int fd),
			    void *context);

const pmustat_plan *pmustat_meter_plan(const pmustat_meter *meter);

/* Count @events in the calling thread, with a host and a plan that the meter owns. */
int pmustat_open(const char *events, pmustat_meter **meter, pmustat_error *error);

/* The same for all threads of the calling process, and the threads and children that they start. */
int pmustat_open_process(const char *events, pmustat_meter **meter, pmustat_error *error);

/*
 * Start again from zero. In a forked child, a meter of the calling thread moves to the child at its
 * first use; values that began before the fork are partial.
 */
int pmustat_start(pmustat_meter *meter);

/*
 * Store the counts since the start for the first @count columns, over all rows. On the calling
 * thread this takes no lock and no memory, and no system call where the kernel lets it read the
 * counters. -EINVAL if the plan has fewer columns, or after pmustat_stop().
 */
int pmustat_read(pmustat_meter *meter, pmustat_value *values, size_t count);

/* Read for the last time before the next pmustat_start(). */
int pmustat_stop(pmustat_meter *meter, pmustat_value *values, size_t count);

/*
 * Releases everything, and puts back whatever the meter changed, before it returns. Only for a
 * spawner's command do an idle BPF program and the files of functions stay with the host.
 */
void pmustat_close(pmustat_meter *meter);

#endif
