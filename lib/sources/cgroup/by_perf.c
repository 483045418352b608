// SPDX-License-Identifier: MIT
// Counting cgroups without BPF: each has its own perf events on each CPU, which count its subtree.
#include "sources/cgroup/by_perf.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sources/cgroup/methods.h"
#include "sources/cgroup/slots.h"

/* Left for the rest of the process, unless that is over a quarter of its limit. */
#define SPARE_DESCRIPTORS 48

static void close_events(struct pms_by_perf *source, uint32_t slot)
{
	struct pms_cgroup_events *events = &source->events[slot];

	if (events->fds)
		pms_group_close(events->fds, source->fd_count);
	free(events->fds);
	free(events->last);
	free(events->lead);
	*events = (struct pms_cgroup_events){ 0 };
}

/* A clock in place of each refused counter shows whether the cgroup ran where that cannot count. */
static int open_clocks(const struct pms_by_perf *source, const struct pms_open *how, int *fds)
{
	const struct pms_encoding clock = { PERF_TYPE_SOFTWARE,
					    .config = { PERF_COUNT_SW_CPU_CLOCK } };

	for (size_t i = 0; i < source->counters.count; i++) {
		const struct pms_cgroup_counter *counter = &source->counters.counter[i];

		if (counter->state != PMS_COUNTER_REFUSED ||
		    !pms_cgroup_counter_covers(counter, how->cpu) ||
		    !pms_scope_wants(source->scope, counter->part->event))
			continue;
		fds[i] = pms_open_encoding(&clock, how);
		if (pms_is_exhaustion(fds[i]))
			return fds[i];
	}
	/* A group's own enabled time stops between its turns. */
	fds += source->counters.count;
	if (source->nesting.counters)
		*fds = pms_open_encoding(&clock, how);
	return source->nesting.counters && pms_is_exhaustion(*fds) ? *fds : 0;
}

/* The kernel hands out the lowest free number, so a high one means that few are left. */
static bool leaves_too_few(const struct pms_by_perf *source, const int *fds)
{
	struct rlimit limit;
	rlim_t spare;

	getrlimit(RLIMIT_NOFILE, &limit);
	spare = limit.rlim_cur / 4 < SPARE_DESCRIPTORS ? limit.rlim_cur / 4 : SPARE_DESCRIPTORS;
	for (size_t i = 0; i < source->fd_count; i++)
		if (fds[i] >= 0 && fds[i] + spare >= limit.rlim_cur)
			return true;
	return false;
}

static int open_events(struct pms_by_perf *source, struct pms_cgroup_events *events,
		       int directory_fd)
{
	struct pms_open how = {
		.pid = directory_fd, .group_fd = -1, .cgroup = true, .group_read = true
	};
	int *fds;

	fds = events->fds = calloc(source->fd_count, sizeof(*events->fds));
	if (!fds)
		return -ENOMEM;
	memset(fds, -1, source->fd_count * sizeof(*fds));
	events->last = calloc(source->fd_count, sizeof(*events->last));
	events->lead = calloc(source->cells, sizeof(*events->lead));
	if (!events->last || !events->lead)
		return -ENOMEM;
	pms_for_each_cpu(cpu, &source->scope->cpus) {
		int ret;

		how.cpu = cpu;
		ret = pms_cgroup_counters_open(&source->counters, &how, fds);
		if (!ret)
			ret = open_clocks(source, &how, fds);
		if (ret < 0)
			return ret;
		fds += source->cpu_fds;
	}
	if (source->use_cpu_stat) {
		*fds = openat(directory_fd, "cpu.stat", O_RDONLY | O_CLOEXEC);
		if (*fds < 0 ? pms_transient(pms_errno()) : 0)
			return pms_errno();
		pms_read_cpu_stat(*fds, &events->last[source->fd_count - 1].raw);
	}
	if (leaves_too_few(source, events->fds))
		return -EMFILE;
	if (!source->tried && pms_cgroup_counters_refuse_unopened(&source->counters) < 0)
		return -ENOMEM;
	source->tried = true;
	return 0;
}

/* How many cgroups above it are counted. */
static unsigned int level_of(const struct pms_by_perf *source, const struct pms_cgroup_node *node)
{
	unsigned int level = 0;

	while ((node = pms_cgroups_parent(source->cgroups, node)))
		level += node->shown;
	return level;
}

/* -ENOENT means that the cgroup has been removed; inotify will report that. */
static int assign_slot(struct pms_by_perf *source, struct pms_cgroup_node *node)
{
	int fd = pms_open_dir(source->cgroups->mount_fd, node->directory), ret;
	struct stat status;
	uint32_t slot;

	if (fd < 0)
		return fd;
	if (fstat(fd, &status) || status.st_ino != node->cgroup.id) {
		close(fd);
		return -ENOENT;
	}
	slot = pmustat_slot_take(&source->pool);
	ret = pms_grow(&source->events, &source->events_capacity, slot + 1,
		       sizeof(*source->events));
	if (!ret && (ret = open_events(source, &source->events[slot], fd)) < 0)
		close_events(source, slot);
	close(fd);
	if (ret < 0) {
		pmustat_slot_give(&source->pool, slot);
		return ret;
	}
	if (source->nesting.counters)
		pms_nesting_add(&source->nesting, &source->events[slot].nested,
				level_of(source, node), source->events[slot].fds);
	pms_cgroups_set_slot(source->cgroups, node, slot);
	node->late = source->started;
	return 0;
}

static int assign_slots(void *state, pmustat_error *error)
{
	struct pms_by_perf *source = state;
	struct pms_cgroup_node *node;

	while (!source->full && source->pool.available &&
	       (node = TAILQ_FIRST(&source->cgroups->waiting))) {
		int ret = assign_slot(source, node);

		if (ret == -EMFILE || ret == -ENFILE)
			source->full = true;
		else if (ret == -ENOMEM)
			return pms_no_memory(error);
		else if (ret < 0)
			pms_cgroups_set_slot(source->cgroups, node, PMUSTAT_SLOT_NONE);
	}
	return 0;
}

static int service(void *state, pmustat_error *error)
{
	struct pms_by_perf *source = state;

	if (pms_turns_advance(&source->nesting.turns)) {
		for (size_t slot = 0; slot < source->events_capacity; slot++)
			if (source->events[slot].fds)
				pms_nesting_switch(&source->nesting, &source->events[slot].nested,
						   source->events[slot].fds);
		pms_turns_wait(&source->nesting.turns);
	}
	return assign_slots(source, error);
}

static void close_source(void *state)
{
	struct pms_by_perf *source = state;

	for (uint32_t slot = 0; slot < source->events_capacity; slot++)
		close_events(source, slot);
	pms_turns_close(&source->nesting.turns);
	pms_cpu_states_close(source->scope, source->cpu);
	free(source->pool.ring);
	free(source->events);
	free(source->below);
}

static int prepare(struct pms_by_perf *source)
{
	struct pms_scope *scope = source->scope;
	uint32_t limit =
		scope->options.cgroup_limit ? scope->options.cgroup_limit : PMS_CGROUP_SLOTS;
	size_t cpus = pms_cpuset_count(&scope->cpus);
	uint32_t *ring = calloc(limit, sizeof(*ring));

	if (!ring)
		return -ENOMEM;
	pmustat_slot_pool_init(&source->pool, ring, 0, limit);
	/* cpu.stat is for all CPUs together, and cgroup v1 keeps it in another hierarchy. */
	if (!source->cgroups->mount->v1 && !scope->options.cpus && scope->place_count == 1)
		for (size_t i = 0; i < source->counters.count; i++)
			source->use_cpu_stat |= source->counters.counter[i].part->event->info.clock;
	source->cpu_fds = source->counters.count + pms_nesting_is_needed(scope);
	source->fd_count = cpus * source->cpu_fds + source->use_cpu_stat;
	source->cells = scope->place_count * scope->plan->events.count;
	source->buffer = pms_arena_alloc(&scope->arena, PMS_GROUP_WORDS(source->counters.count),
					 sizeof(uint64_t));
	source->cpu = pms_cpu_states_open(scope);
	return source->buffer && source->cpu ? 0 : -ENOMEM;
}

static int start(void *state, struct pms_scope *scope, pmustat_error *error)
{
	struct pms_by_perf *source = state;
	int ret;

	source->scope = scope;
	source->cgroups = scope->cgroups;
	ret = prepare(source) < 0 ? pms_no_memory(error) : 0;
	if (!ret && pms_nesting_is_needed(scope))
		ret = pms_nesting_open(&source->nesting, &source->counters, error);
	if (!ret)
		ret = pms_cgroups_service(source->cgroups, error);
	if (!ret)
		ret = assign_slots(source, error);
	if (ret < 0 || !source->full || source->pool.available < source->pool.capacity)
		return ret;
	ret = pms_fail(
		error, -EMFILE,
		"without BPF, each cgroup needs %zu file descriptors, and there are too few for even one",
		source->fd_count);
	pms_remedy(error,
		   "raise the limit with `ulimit -n %zu` or more, or see pmustat info about BPF",
		   source->fd_count + pms_cpuset_count(&scope->cpus) +
			   (size_t)2 * SPARE_DESCRIPTORS);
	return ret;
}

static int read_source(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct pms_by_perf *source = state;
	struct pms_cgroups *cgroups = source->cgroups;
	const size_t cells = cgroups->report_count * source->cells;
	const char *shortfall = pms_cpu_states_shortfall(source->scope, source->cpu);
	int ret = assign_slots(source, error);

	if (ret < 0)
		return ret;
	if (pms_holds_idle_task(pms_cgroups_root(cgroups)))
		ret = pms_cpu_states_read_idle(source->scope, source->cpu);
	if (ret < 0)
		return pms_fail_system(error, ret, "cannot read /proc/stat");
	if (pms_grow(&source->below, &source->below_capacity, cells + 1, sizeof(uint64_t)) < 0)
		return pms_no_memory(error);
	memset(source->below, 0, cells * sizeof(uint64_t));

	for (size_t i = 0; i < cgroups->report_count; i++)
		pms_by_perf_read(source, cgroups->node[cgroups->report[i]->key], grid);
	for (size_t i = cgroups->report_count; i--;) {
		struct pms_cgroup_node *node = cgroups->node[cgroups->report[i]->key];
		uint32_t *slot = &cgroups->slots[node->cgroup.key];

		pms_by_perf_finish(source, node, grid, shortfall);
		pms_cgroup_end_interval(node);
		if (!node->cgroup.removed || *slot == PMUSTAT_SLOT_NONE)
			continue;
		close_events(source, *slot);
		pmustat_slot_give(&source->pool, *slot);
		*slot = PMUSTAT_SLOT_NONE;
		source->full = false;
	}
	source->started = true;
	return assign_slots(source, error);
}

const struct pms_cgroup_method pms_by_perf_method = { sizeof(struct pms_by_perf), start,
						      read_source, service, close_source };
