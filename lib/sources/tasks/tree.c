// SPDX-License-Identifier: MIT
/* The events and rings that follow a tree of tasks. */
#include "sources/tasks/tree.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "events/open.h"
#include "host/topology.h"

#define ATTACH_EVENT_LIMIT 4096

/* A short process makes about 700 bytes of records. Each page of a ring takes time to set up. */
#define SMALL_RING (32 << 10)
#define LARGE_RING (256 << 10)

/* Rounds of listing threads again, for those that started before their parent was followed. */
#define ATTACH_ROUNDS 4

static void close_events(struct pms_task_tree *tree)
{
	for (size_t i = 0; i < tree->ring_count; i++)
		pms_ring_unmap(&tree->ring[i]);
	for (size_t i = 0; i < tree->event_count; i++)
		pms_close(tree->event[i].fd < 0 ? ~tree->event[i].fd : tree->event[i].fd);
	tree->ring_count = tree->event_count = 0;
}

void pms_task_tree_free(struct pms_task_tree *tree)
{
	if (!tree || --tree->users)
		return;
	close_events(tree);
	pthread_mutex_destroy(&tree->lock);
	free(tree->event);
	free(tree->ring);
	free(tree->exec);
	free(tree);
}

static struct pms_task_tree *new_tree(int root)
{
	struct pms_task_tree *tree = malloc(sizeof(*tree));

	if (tree)
		*tree = (struct pms_task_tree){ .lock = PTHREAD_MUTEX_INITIALIZER,
						.users = 1,
						.root = root };
	return tree;
}

/* Open an event that writes to the ring numbered @index, which it maps if that is the next. */
static int add_event(struct pms_task_tree *tree, const struct pms_open *how, size_t index,
		     size_t size)
{
	int fd, ret;

	if (pms_grow(&tree->event, &tree->event_capacity, tree->event_count + 1,
		     sizeof(*tree->event)) < 0 ||
	    pms_grow(&tree->ring, &tree->ring_capacity, index + 1, sizeof(*tree->ring)) < 0)
		return -ENOMEM;
	fd = pms_open_encoding(&pms_user_dummy, how);
	if (fd < 0)
		return fd;
	tree->event[tree->event_count++] = (struct pollfd){ .fd = fd, .events = POLLIN };
	if (index < tree->ring_count)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, tree->ring[index].fd) ? pms_errno() : 0;
	ret = pms_ring_map(&tree->ring[index], fd, size);
	tree->ring_count += !ret;
	return ret;
}

static int follow_on_each_cpu(struct pms_task_tree *tree, struct pms_open how,
			      const struct pms_cpuset *cpus, size_t size)
{
	size_t index = 0;
	int ret = 0;

	while (!ret && (how.cpu = pms_cpuset_next(cpus, how.cpu)) >= 0)
		ret = add_event(tree, &how, index++, size);
	return ret == -ESRCH ? 0 : ret;
}

static int follow_alone(struct pms_task_tree *tree, struct pms_open how, size_t size)
{
	int ret;

	how.inherit = false;
	ret = add_event(tree, &how, tree->ring_count, size);
	return ret == -ESRCH ? 0 : ret;
}

/* NULL if they are not known. A made-up machine's CPUs are not those that tasks run on. */
static const struct pms_cpuset *real_cpus(pmustat_host *host)
{
	const struct pms_cpuset *online;

	return host->sysroot || pms_online_cpus(host, &online, NULL) < 0 ? NULL : online;
}

struct pms_task_tree *pms_task_tree_of_command(pmustat_host *host, int pid, bool thorough)
{
	const struct pms_cpuset *cpus = real_cpus(host);
	size_t size = thorough ? LARGE_RING : SMALL_RING;
	struct pms_open how = { .pid = pid, .cpu = -1, .group_fd = -1 }, presence;
	struct pms_task_tree *tree = new_tree(pid);

	if (!tree)
		return NULL;
	how.disabled = how.on_exec = how.inherit = true;
	presence = how;
	how.sideband = true;
	tree->whole = cpus && !follow_on_each_cpu(tree, how, cpus, size);
	if (tree->whole)
		return tree;
	close_events(tree);
	/* An event of any one CPU hangs up when the last task that inherited it has gone. */
	presence.cpu = 0;
	if (!follow_alone(tree, how, size) && !add_event(tree, &presence, tree->ring_count, 0))
		return tree;
	pms_task_tree_free(tree);
	return NULL;
}

/* Unlike a counter, an event that a thread has twice does no harm. */
static bool follow_threads(struct pms_task_tree *tree, const struct pmustat_meter_options *options,
			   struct pms_open how, const struct pms_cpuset *cpus, size_t most_threads)
{
	bool processes = options->target == PMUSTAT_TARGET_PROCESSES, more = true;
	int depth = processes ? pms_proc_depth() : 0, ret = depth < 0 ? depth : 0;
	struct pms_tids tids = { 0 }, followed = { 0 }, spare;
	size_t threads = 0;

	if (!ret && processes &&
	    pms_thread_count(depth, options->ids, options->id_count) > most_threads)
		return false;
	for (int round = 0; !ret && more && round < ATTACH_ROUNDS; round++) {
		tids.count = 0;
		ret = pms_tids_add_each(&tids, depth, options->ids, options->id_count, processes);
		pms_tids_sort(&tids);
		more = false;
		for (size_t i = 0; !ret && i < tids.count; i++) {
			how.pid = tids.tid[i];
			if (pms_tids_have(&followed, how.pid))
				continue;
			more = true;
			ret = ++threads > most_threads
				      ? -EMFILE
				      : follow_on_each_cpu(tree, how, cpus, LARGE_RING);
		}
		spare = followed;
		followed = tids;
		tids = spare;
	}
	free(tids.tid);
	free(followed.tid);
	return !ret;
}

/* The counters need descriptors more. */
static size_t event_limit(bool thorough)
{
	struct rlimit limit = { 0 };
	size_t most;

	getrlimit(RLIMIT_NOFILE, &limit);
	most = limit.rlim_cur / (thorough ? 2 : 8);
	return thorough || most < ATTACH_EVENT_LIMIT ? most : ATTACH_EVENT_LIMIT;
}

struct pms_task_tree *pms_task_tree_of_target(pmustat_host *host,
					      const struct pmustat_meter_options *options,
					      bool thorough)
{
	const struct pms_cpuset *cpus = real_cpus(host);
	struct pms_open how = {
		.cpu = -1, .group_fd = -1, .sideband = true, .inherit = !options->no_inherit
	};
	struct pms_task_tree *tree = new_tree(0);
	size_t most = event_limit(thorough);
	int ret = 0;

	if (!tree)
		return NULL;
	tree->whole =
		cpus && follow_threads(tree, options, how, cpus, most / pms_cpuset_count(cpus));
	if (tree->whole)
		return tree;
	close_events(tree);
	for (size_t i = 0; !ret && i < options->id_count; i++) {
		how.pid = options->ids[i];
		ret = follow_alone(tree, how, options->id_count > 8 ? SMALL_RING : LARGE_RING);
		/* Such a task is not counted either. */
		if (ret == -EACCES)
			ret = 0;
	}
	if (!ret)
		return tree;
	pms_task_tree_free(tree);
	return NULL;
}

bool pms_task_tree_wait_empty(struct pms_task_tree *tree, int timeout_ms)
{
	bool empty = true;

	for (size_t i = 0; i < tree->event_count; i++)
		empty &= tree->event[i].fd < 0;
	if (empty)
		return true;
	empty = poll(tree->event, tree->event_count, timeout_ms) > 0;
	for (size_t i = 0; i < tree->event_count; i++) {
		if (tree->event[i].fd >= 0 && (tree->event[i].revents & POLLHUP))
			tree->event[i].fd = ~tree->event[i].fd;
		empty &= tree->event[i].fd < 0;
	}
	return empty;
}
