// SPDX-License-Identifier: MIT
/*
 * Following threads that run already.
 *
 * Where an event for each thread on each CPU would be too many, a privileged user has one for each
 * whole CPU, and picks out the records of the target's processes. Failing that, each thread gets an
 * exec timer: an inherited event that an exec enables, and whose time shows whether there has been
 * one.
 */
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sources/probed.h"
#include "sources/tasks/tree.h"

#define EVENT_LIMIT 4096
/* Past this many, an event for each whole CPU saves some milliseconds. */
#define QUICK_EVENT_LIMIT 512
#define SPARE_DESCRIPTORS 64

/* Rounds of listing threads again, for those that started before their parent was followed. */
#define ROUNDS 4

struct attach {
	struct pms_task_tree *tree;
	const struct pms_scope *scope;
	const struct pmustat_meter_options *options;
	struct pms_open how;
	int depth;
	size_t threads; /* of a target of processes, as it began; otherwise 0 */
};

typedef int follow_thread(struct attach *attach);

static int follow_everywhere(struct attach *attach)
{
	return pms_task_tree_add_on_each_cpu(attach->tree, attach->how, PMS_LARGE_RING);
}

/* An event that hangs up when its last task exits needs a ring, and for that a CPU. */
static int add_presence(struct attach *attach)
{
	struct pms_task_tree *tree = attach->tree;
	struct pms_open how = attach->how;

	how.cpu = pms_cpuset_next(&tree->cpus, -1);
	how.disabled = true;
	how.sideband = false;
	return pms_task_tree_add(tree, &how, tree->cpu_event_count, 0);
}

/* It has no CPU, since a child that exits on another would add no time to it. */
static int add_exec_timer(struct attach *attach)
{
	struct pms_task_tree *tree = attach->tree;
	struct pms_open how = attach->how;
	int fd;

	if (pms_grow(&tree->exec_timer, &tree->exec_timer_capacity, tree->exec_timer_count + 1,
		     sizeof(*tree->exec_timer)) < 0)
		return -ENOMEM;
	how.cpu = -1;
	how.disabled = how.on_exec = true;
	how.sideband = false;
	fd = pms_open_encoding(&pms_user_dummy, &how);
	if (fd < 0)
		return fd;
	tree->exec_timer[tree->exec_timer_count++] = (struct pms_exec_timer){ how.pid, fd };
	return 0;
}

static int list_threads(const struct attach *attach, struct pms_tids *tids)
{
	const struct pmustat_meter_options *options = attach->options;
	int ret;

	tids->count = 0;
	if (options->target == PMUSTAT_TARGET_CPUS)
		ret = pms_tids_add_all(tids, attach->depth);
	else
		ret = pms_tids_add_each(tids, attach->depth, options->ids, options->id_count,
					options->target == PMUSTAT_TARGET_PROCESSES);
	pms_tids_sort(tids);
	return ret;
}

/* Unlike a counter, an event that a thread has twice does no harm. */
static bool follow_threads(struct attach *attach, follow_thread *follow, size_t most_threads)
{
	struct pms_tids tids = { 0 }, followed = { 0 }, spare;
	bool more = true;
	int ret = 0;

	if (attach->threads > most_threads)
		return false;
	for (int round = 0; !ret && more && round < ROUNDS; round++) {
		ret = list_threads(attach, &tids) ?: tids.count > most_threads ? -EMFILE : 0;
		more = false;
		for (size_t i = 0; !ret && i < tids.count; i++) {
			attach->how.pid = tids.tid[i];
			if (pms_tids_have(&followed, tids.tid[i]))
				continue;
			more = true;
			ret = follow(attach);
			/* Such a thread is not counted either. */
			if (ret == -ESRCH || ret == -EACCES)
				ret = 0;
		}
		spare = followed;
		followed = tids;
		tids = spare;
	}
	free(tids.tid);
	free(followed.tid);
	return !ret;
}

/* Records name processes by their main threads, and a caller may have named another. */
static bool follow_family(struct pms_task_tree *tree, const struct pmustat_meter_options *options)
{
	struct pms_tids *heads = &tree->family.heads;
	bool known = tree->cpu_event_count && options->target == PMUSTAT_TARGET_PROCESSES;

	for (size_t i = 0; known && i < options->id_count; i++)
		known = (!syscall(SYS_tgkill, options->ids[i], options->ids[i], 0) ||
			 errno == EPERM) &&
			!pms_tids_add(heads, options->ids[i]);
	if (!known)
		heads->count = 0;
	pms_tids_sort(heads);
	tree->family.grows = !options->no_inherit;
	return known;
}

/* Returns whether the target's records can be picked out. */
static bool follow_machine(struct pms_task_tree *tree, const struct pmustat_meter_options *options)
{
	const struct pms_open how = {
		.pid = -1, .group_fd = -1, .sideband = true, .inodes = tree->lists_mappings
	};

	if (pms_task_tree_add_on_each_cpu(tree, how, PMS_LARGE_RING) < 0)
		pms_task_tree_cut(tree, 0);
	tree->cpu_event_count = tree->event_count;
	/* They belong to no task, so nothing waits for them to hang up. */
	for (size_t i = 0; i < tree->event_count; i++)
		tree->event[i].fd = ~tree->event[i].fd;
	tree->whole = follow_family(tree, options);
	return tree->whole;
}

static size_t count_parts(const pmustat_plan *plan)
{
	size_t parts = 0;

	for (size_t i = 0; i < plan->group_count; i++)
		parts += plan->group[i]->size;
	return parts;
}

static void add_exec_timers(struct attach *attach, size_t descriptors)
{
	struct pms_task_tree *tree = attach->tree;
	size_t counters = count_parts(attach->scope->plan), taken;

	tree->spawned = true;
	taken = tree->event_count + SPARE_DESCRIPTORS;
	descriptors = descriptors > taken ? descriptors - taken : 0;
	tree->has_exec_timers =
		follow_threads(attach, add_exec_timer, descriptors / (counters + 1));
	if (!tree->has_exec_timers)
		pms_task_tree_drop_exec_timers(tree);
	if (attach->options->target == PMUSTAT_TARGET_CPUS || attach->scope->timed_by_command)
		return;
	tree->has_presence = follow_threads(attach, add_presence, descriptors / (counters + 2));
	if (!tree->has_presence)
		pms_task_tree_cut(tree, tree->cpu_event_count);
}

struct pms_task_tree *pms_task_tree_of_target(const struct pms_scope *scope, bool thorough)
{
	const struct pmustat_meter_options *options = &scope->options;
	struct attach attach = {
		.scope = scope,
		.options = options,
		.how = { .group_fd = -1, .sideband = true, .inherit = !options->no_inherit },
		.depth = options->target == PMUSTAT_TARGET_THREADS ? 0 : pms_proc_depth(),
	};
	struct pms_task_tree *tree = attach.depth < 0 ? NULL : pms_task_tree_new(scope->host, 0);
	struct rlimit limit = { 0 };
	size_t most, cpus;

	if (!tree)
		return NULL;
	attach.tree = tree;
	attach.how.inodes = tree->lists_mappings = pms_scope_has_probes(scope);
	cpus = pms_cpuset_count(&tree->cpus);
	if (options->target == PMUSTAT_TARGET_PROCESSES)
		attach.threads = pms_thread_count(attach.depth, options->ids, options->id_count);
	if (!thorough && attach.threads * cpus > QUICK_EVENT_LIMIT && follow_machine(tree, options))
		return tree;
	pms_task_tree_cut(tree, 0);
	tree->cpu_event_count = 0;
	/* The counters need descriptors more. */
	getrlimit(RLIMIT_NOFILE, &limit);
	most = limit.rlim_cur / (thorough ? 2 : 8);
	if (!thorough && most > EVENT_LIMIT)
		most = EVENT_LIMIT;
	tree->whole = options->target != PMUSTAT_TARGET_CPUS &&
		      follow_threads(&attach, follow_everywhere, most / cpus);
	if (tree->whole)
		return tree;
	pms_task_tree_cut(tree, 0);
	if (!follow_machine(tree, options))
		add_exec_timers(&attach, limit.rlim_cur);
	return tree;
}

/* UINT64_MAX if it cannot be read. */
static uint64_t enabled_ns(int fd)
{
	struct pms_reading reading;

	return read(fd, &reading, sizeof(reading)) == sizeof(reading) ? reading.enabled_ns
								      : UINT64_MAX;
}

bool pms_task_tree_lost_cpu(const struct pms_task_tree *tree)
{
	for (size_t i = 0; i < tree->cpu_event_count; i++) {
		int fd = pms_task_tree_fd(tree, i);
		uint64_t before_ns = enabled_ns(fd);

		if (enabled_ns(fd) == before_ns)
			return true;
	}
	return false;
}

int pms_task_tree_find_quiet(const struct pms_task_tree *tree, struct pms_tids *quiet)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < tree->exec_timer_count; i++)
		if (!enabled_ns(tree->exec_timer[i].fd))
			ret = pms_tids_add(quiet, tree->exec_timer[i].tid);
	pms_tids_sort(quiet);
	return ret;
}
