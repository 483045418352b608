// SPDX-License-Identifier: MIT
/* The events and rings that follow a tree of tasks. */
#include "sources/tasks/tree.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "events/open.h"
#include "host/topology.h"

/* No CPU comes online, and is given a task, sooner than this. */
#define HOTPLUG_NS 5000000

#define FEW_CPUS 8

void pms_task_tree_cut(struct pms_task_tree *tree, size_t count)
{
	while (tree->ring_count > count && !tree->lender)
		pms_ring_unmap(&tree->ring[--tree->ring_count]);
	while (tree->event_count > count)
		pms_close(pms_task_tree_fd(tree, --tree->event_count));
	if (tree->lender && !count) {
		pms_task_tree_free(tree->lender);
		tree->lender = NULL;
		tree->ring_count = 0;
	}
}

void pms_task_tree_drop_exec_timers(struct pms_task_tree *tree)
{
	while (tree->exec_timer_count)
		pms_close(tree->exec_timer[--tree->exec_timer_count].fd);
}

void pms_task_tree_free(struct pms_task_tree *tree)
{
	if (!tree || --tree->users)
		return;
	pms_task_tree_cut(tree, 0);
	pms_task_tree_drop_exec_timers(tree);
	pthread_mutex_destroy(&tree->lock);
	free(tree->event);
	free(tree->ring);
	free(tree->exec);
	free(tree->exec_timer);
	free(tree->mapping);
	pms_arena_free(&tree->paths);
	free(tree->family.heads.tid);
	free(tree->family.descendant);
	free(tree);
}

/* A task's event opens on every CPU that the kernel could ever have, and on no other. */
static bool find_possible_cpus(struct pms_cpuset *cpus)
{
	struct pms_open how = { .group_fd = -1, .disabled = true };
	int fd = 0;

	for (; how.cpu < PMS_CPU_LIMIT && (fd = pms_open_encoding(&pms_user_dummy, &how)) >= 0;
	     how.cpu++) {
		pms_cpuset_add(cpus, how.cpu);
		pms_close(fd);
	}
	return how.cpu && fd == -EINVAL;
}

struct pms_task_tree *pms_task_tree_new(pmustat_host *host, int root)
{
	struct pms_task_tree *tree = malloc(sizeof(*tree));
	const struct pms_cpuset *online;

	if (!tree)
		return NULL;
	*tree = (struct pms_task_tree){ .lock = PTHREAD_MUTEX_INITIALIZER,
					.users = 1,
					.root = root,
					.start_ns = pms_now_ns() };
	/* A made-up machine's CPUs are not those that tasks run on. */
	tree->every_cpu = host->sysroot || pms_online_cpus(host, &online, NULL) < 0 ||
			  pms_cpuset_next(online, -1) < 0;
	if (!tree->every_cpu)
		tree->cpus = *online;
	if (!tree->every_cpu || find_possible_cpus(&tree->cpus))
		return tree;
	pms_task_tree_free(tree);
	return NULL;
}

int pms_task_tree_add(struct pms_task_tree *tree, const struct pms_open *how, size_t index,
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

static int add_on_each_cpu(struct pms_task_tree *tree, struct pms_open how, size_t size)
{
	size_t index = 0;
	int ret = 0;

	for (how.cpu = -1; !ret && (how.cpu = pms_cpuset_next(&tree->cpus, how.cpu)) >= 0;)
		ret = pms_task_tree_add(tree, &how, index++, size);
	return ret;
}

int pms_task_tree_add_on_each_cpu(struct pms_task_tree *tree, struct pms_open how, size_t size)
{
	bool first = !tree->ring_count;
	int ret = add_on_each_cpu(tree, how, size);

	/* That is how the kernel says that the user has locked too much memory. */
	if (ret != -EPERM || !first || size == PMS_SMALL_RING)
		return ret;
	pms_task_tree_cut(tree, 0);
	return add_on_each_cpu(tree, how, PMS_SMALL_RING);
}

/* With few CPUs, a burst of forks keeps the reader waiting for longer. */
static size_t ring_size(const struct pms_task_tree *tree, bool thorough)
{
	if (thorough)
		return PMS_LARGE_RING;
	return pms_cpuset_count(&tree->cpus) <= FEW_CPUS ? 2 * PMS_SMALL_RING : PMS_SMALL_RING;
}

/* Their events are on the calling thread, and are never enabled. */
static struct pms_task_tree *map_rings(pmustat_host *host, size_t size)
{
	const struct pms_open how = { .group_fd = -1, .disabled = true, .sideband = true };
	struct pms_task_tree *rings = pms_task_tree_new(host, 0);

	if (rings && !add_on_each_cpu(rings, how, size))
		return rings;
	pms_task_tree_free(rings);
	return NULL;
}

static void borrow_rings(struct pms_task_tree *tree, pmustat_host *host, size_t size,
			 struct pms_task_tree **kept)
{
	struct pms_task_tree *rings = *kept;

	if (!rings || rings->users > 1 || rings->ring->size < size ||
	    memcmp(&rings->cpus, &tree->cpus, sizeof(tree->cpus)) != 0) {
		pms_task_tree_free(rings);
		rings = *kept = map_rings(host, size);
	}
	if (!rings ||
	    pms_grow(&tree->ring, &tree->ring_capacity, rings->ring_count, sizeof(*tree->ring)) < 0)
		return;
	tree->lender = rings;
	rings->users++;
	for (; tree->ring_count < rings->ring_count; tree->ring_count++) {
		tree->ring[tree->ring_count] = rings->ring[tree->ring_count];
		pms_ring_empty(&tree->ring[tree->ring_count]);
	}
}

struct pms_task_tree *pms_task_tree_of_command(pmustat_host *host, int pid, bool thorough,
					       bool lists_mappings, struct pms_task_tree **rings)
{
	struct pms_open how = { .pid = pid, .cpu = -1, .group_fd = -1 }, presence;
	struct pms_task_tree *tree = pms_task_tree_new(host, pid);

	if (!tree)
		return NULL;
	how.inodes = tree->lists_mappings = lists_mappings;
	how.disabled = how.on_exec = how.inherit = true;
	presence = how;
	how.sideband = true;
	if (rings)
		borrow_rings(tree, host, ring_size(tree, thorough), rings);
	tree->whole = !pms_task_tree_add_on_each_cpu(tree, how, ring_size(tree, thorough));
	if (tree->whole)
		return tree;
	pms_task_tree_cut(tree, 0);
	how.inherit = false;
	/* An event of any one CPU hangs up when the last task that inherited it has gone. */
	presence.cpu = 0;
	if (!pms_task_tree_add(tree, &how, 0, PMS_SMALL_RING) &&
	    !pms_task_tree_add(tree, &presence, 1, 0))
		return tree;
	pms_task_tree_free(tree);
	return NULL;
}

bool pms_task_tree_has_gaps(struct pms_task_tree *tree, pmustat_host *host)
{
	if (!tree->every_cpu && !tree->missed_cpu && pms_now_ns() - tree->start_ns > HOTPLUG_NS)
		tree->missed_cpu = pms_cpu_came_online(host, &tree->cpus);
	return tree->overflowed || tree->missed_cpu || pms_task_tree_lost_cpu(tree);
}

bool pms_task_tree_wait_empty(struct pms_task_tree *tree, int timeout_ms)
{
	bool empty = true;

	for (size_t i = 0; i < tree->event_count; i++)
		empty &= tree->event[i].fd < 0;
	if (empty)
		return !tree->family.count;
	empty = poll(tree->event, tree->event_count, timeout_ms) > 0;
	for (size_t i = 0; i < tree->event_count; i++) {
		if (tree->event[i].fd >= 0 && (tree->event[i].revents & POLLHUP))
			tree->event[i].fd = ~tree->event[i].fd;
		empty &= tree->event[i].fd < 0;
	}
	return empty;
}
