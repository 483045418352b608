// SPDX-License-Identifier: MIT
// Counting cgroups without BPF: each has its own perf events on each CPU, which count its subtree.
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sources/cgroup/counters.h"
#include "sources/cgroup/cpu_state.h"
#include "sources/cgroup/methods.h"
#include "sources/cgroup/slots.h"

/* Left for the rest of the process. */
#define SPARE_DESCRIPTORS 48

#define NO_DESCRIPTORS \
	"without BPF each cgroup needs descriptors of its own, and they ran out; see pmustat info"
#define SWITCHING_MISSED \
	"without BPF, time spent switching between cgroups is left out; see pmustat info"

#define UNTIMED "the kernel has not timed this cgroup yet, so multiplexing would go unnoticed"

/* One cgroup's events. */
struct events {
	int *fds;		  /* by CPU, in the scope's order, and counter */
	struct pms_reading *last; /* likewise */
	uint64_t *lead; /* by place and column: how far its children have been read ahead of it */
};

struct by_perf {
	struct pms_cgroup_counters counters; /* first */
	struct pms_scope *scope;
	struct pms_cgroups *cgroups;
	size_t fd_count; /* of one cgroup */
	size_t cells;	 /* places times columns */
	uint64_t *buffer;
	struct pms_cpu_state *cpu;

	struct pmustat_slot_pool pool;
	struct events *events; /* by slot */
	size_t events_capacity;
	bool full; /* of descriptors */
	bool started;

	uint64_t *below; /* like the grid: the sum of each row's children */
	size_t below_capacity;
};

static void close_events(struct by_perf *source, uint32_t slot)
{
	struct events *events = &source->events[slot];

	if (events->fds)
		pms_group_close(events->fds, source->fd_count);
	free(events->fds);
	free(events->last);
	free(events->lead);
	*events = (struct events){ 0 };
}

static int open_events(struct by_perf *source, struct events *events, int directory_fd)
{
	struct pms_open how = {
		.pid = directory_fd, .group_fd = -1, .cgroup = true, .group_read = true
	};
	struct rlimit limit;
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
		if (ret < 0)
			return ret;
		fds += source->counters.count;
	}

	/* The kernel hands out the lowest free number, so a high one means that few are left. */
	getrlimit(RLIMIT_NOFILE, &limit);
	for (size_t i = 0; i < source->fd_count; i++)
		if (events->fds[i] >= 0 &&
		    (rlim_t)events->fds[i] + SPARE_DESCRIPTORS >= limit.rlim_cur)
			return -EMFILE;
	return 0;
}

/* -ENOENT means that the cgroup has been removed; inotify will report that. */
static int assign_slot(struct by_perf *source, struct pms_cgroup_node *node)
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
	pms_cgroups_set_slot(source->cgroups, node, slot);
	node->late = source->started;
	return 0;
}

static int assign_slots(void *state, pmustat_error *error)
{
	struct by_perf *source = state;
	struct pms_cgroup_node *node;

	while (!source->full && source->pool.available &&
	       (node = TAILQ_FIRST(&source->cgroups->waiting))) {
		int ret = node->shown ? assign_slot(source, node) : -ENOENT;

		if (ret == -EMFILE || ret == -ENFILE)
			source->full = true;
		else if (ret == -ENOMEM)
			return pms_no_memory(error);
		else if (ret < 0)
			pms_cgroups_set_slot(source->cgroups, node, PMUSTAT_SLOT_NONE);
	}
	return 0;
}

static void close_source(void *state)
{
	struct by_perf *source = state;

	for (uint32_t slot = 0; slot < source->events_capacity; slot++)
		close_events(source, slot);
	pms_cpu_states_close(source->scope, source->cpu);
	free(source->pool.ring);
	free(source->events);
	free(source->below);
}

static int prepare(struct by_perf *source)
{
	struct pms_scope *scope = source->scope;
	uint32_t limit =
		scope->options.cgroup_limit ? scope->options.cgroup_limit : PMS_CGROUP_SLOTS;
	size_t cpus = pms_cpuset_count(&scope->cpus);
	uint32_t *ring = calloc(limit, sizeof(*ring));

	if (!ring)
		return -ENOMEM;
	pmustat_slot_pool_init(&source->pool, ring, 0, limit);
	source->fd_count = cpus * source->counters.count;
	source->cells = scope->place_count * scope->plan->events.count;
	source->buffer = pms_arena_alloc(&scope->arena, PMS_GROUP_WORDS(source->counters.count),
					 sizeof(uint64_t));
	source->cpu = pms_cpu_states_open(scope);
	return source->buffer && source->cpu ? 0 : -ENOMEM;
}

static int start(void *state, struct pms_scope *scope, pmustat_error *error)
{
	struct by_perf *source = state;
	int ret;

	source->scope = scope;
	source->cgroups = scope->cgroups;
	ret = prepare(source) < 0 ? pms_no_memory(error) : 0;
	if (!ret)
		ret = pms_cgroups_service(source->cgroups, error);
	if (!ret)
		ret = assign_slots(source, error);
	if (ret < 0 || !source->full || source->pool.available < source->pool.capacity)
		return ret;
	ret = pms_fail(error, -EMFILE, "without BPF, each cgroup needs %zu descriptors",
		       source->fd_count);
	pms_remedy(error, "raise the limit with ulimit -n, or see pmustat info about BPF");
	return ret;
}

/* The idle task belongs to the machine's root cgroup, but its time is not CPU time. */
static bool holds_idle_task(const struct pms_cgroup_node *node)
{
	return node->cgroup.id == PMS_ROOT_CGROUP_ID && node->shown;
}

/* Idle time is known only to a tick, so the difference can step back; it is then held. */
static uint64_t less_idle(const struct by_perf *source, uint64_t clock_ns, uint64_t idle_ns,
			  uint64_t last_ns)
{
	return source->started && (int64_t)(clock_ns - idle_ns - last_ns) < 0 ? last_ns
									      : clock_ns - idle_ns;
}

/* Add one group's progress on one CPU to @values, a row of the grid. */
static void read_group(const struct by_perf *source, size_t leader, int fd,
		       struct pms_reading *last, const uint64_t *idle_ns, pmustat_value *values)
{
	const struct pms_cgroup_counter *counter = source->counters.counter;
	const int members = counter[leader].members;
	bool readable = fd >= 0 && pms_group_read(fd, true, members, source->buffer) == members;

	for (size_t i = leader; i < source->counters.count; i++) {
		pmustat_value *value = &values[counter[i].part->event->column];
		struct pms_reading now;

		if (counter[i].state != PMS_COUNTER_ACCEPTED || counter[i].leader != leader)
			continue;
		if (!readable) {
			pms_value_miss(value, PMUSTAT_NOT_COUNTED, PMS_CPU_MISSED);
			continue;
		}
		now = pms_group_reading(source->buffer, counter[i].position);
		if (idle_ns && counter[i].part->event->info.clock)
			now.raw = less_idle(source, now.raw, *idle_ns, last[i].raw);
		pms_value_add(value, now.raw - last[i].raw, now.enabled_ns - last[i].enabled_ns,
			      counter[leader].multiplexes ? now.running_ns - last[i].running_ns
							  : now.enabled_ns - last[i].enabled_ns);
		if (counter[leader].multiplexes && now.raw != last[i].raw &&
		    now.enabled_ns == last[i].enabled_ns)
			pms_value_miss(value, PMUSTAT_PARTIAL, UNTIMED);
		last[i] = now;
		if (counter[i].part->event->info.clock && !value->reason)
			value->reason = SWITCHING_MISSED;
	}
}

static void read_cgroup(const struct by_perf *source, const struct pms_cgroup_node *node,
			const struct pms_grid *grid)
{
	const struct pms_scope *scope = source->scope;
	const uint32_t slot = source->cgroups->slots[node->cgroup.key];
	size_t at = 0;

	pms_for_each_cpu(cpu, &scope->cpus) {
		pmustat_value *values = pms_grid_at(
			grid, node->position * scope->place_count + scope->place_of_cpu[cpu], 0);

		for (size_t i = 0; i < source->counters.count; i++) {
			const struct pms_cgroup_counter *counter = &source->counters.counter[i];

			if (counter->state != PMS_COUNTER_ACCEPTED ||
			    !pms_cgroup_counter_runs_on(counter, cpu))
				continue;
			if (slot != PMUSTAT_SLOT_NONE && counter->leader == i)
				read_group(source, i, source->events[slot].fds[at + i],
					   &source->events[slot].last[at],
					   holds_idle_task(node) ? &source->cpu[cpu].idle_ns : NULL,
					   values);
			pms_cgroup_explain_slot(source->cgroups, node,
						source->full ? NO_DESCRIPTORS : PMS_NO_SLOT_LEFT,
						&values[counter->part->event->column]);
		}
		at += source->counters.count;
	}
}

/*
 * A parent is read just before its children, so they may show counts that it will show only next
 * time. The difference is added to it now and taken off then. An estimate is simply raised.
 */
static void cover_children(pmustat_value *value, uint64_t below, uint64_t *lead)
{
	uint64_t needed = below + *lead;

	if (value->running_ns < value->enabled_ns) {
		value->count = value->count > below ? value->count : below;
		return;
	}
	value->count = value->count > needed ? value->count - *lead : below;
	*lead = value->raw > needed ? 0 : needed - value->raw;
	value->raw = value->count;
}

static void finish_cgroup(struct by_perf *source, const struct pms_cgroup_node *node,
			  const struct pms_grid *grid, const char *shortfall)
{
	const uint32_t slot = source->cgroups->slots[node->cgroup.key];
	const size_t first = node->position * source->cells;

	for (size_t i = 0; i < source->cells; i++) {
		pmustat_value *value = &grid->value[first + i];
		uint64_t known = source->below[first + i];

		if (source->scope->plan->events.event[i % grid->columns]->kind != PMS_EVENT_PERF)
			continue;
		if (!value->absent && pmustat_status_has_number(value->status)) {
			cover_children(value, known, &source->events[slot].lead[i]);
			known = value->count;
			if (shortfall)
				pms_value_miss(value, PMUSTAT_PARTIAL, shortfall);
		}
		if (node->cgroup.parent != PMUSTAT_NO_ROW)
			source->below[node->cgroup.parent * source->cells + i] += known;
	}
}

static int read_source(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct by_perf *source = state;
	struct pms_cgroups *cgroups = source->cgroups;
	const size_t cells = cgroups->report_count * source->cells;
	const char *shortfall = pms_cpu_states_shortfall(source->scope, source->cpu);
	int ret = assign_slots(source, error);

	if (ret < 0)
		return ret;
	if (holds_idle_task(pms_cgroups_root(cgroups)))
		ret = pms_cpu_states_read_idle(source->scope, source->cpu);
	if (ret < 0)
		return pms_fail_system(error, ret, "cannot read /proc/stat");
	if (pms_grow(&source->below, &source->below_capacity, cells + 1, sizeof(uint64_t)) < 0)
		return pms_no_memory(error);
	memset(source->below, 0, cells * sizeof(uint64_t));

	for (size_t i = 0; i < cgroups->report_count; i++)
		read_cgroup(source, cgroups->node[cgroups->report[i]->key], grid);
	for (size_t i = cgroups->report_count; i--;) {
		struct pms_cgroup_node *node = cgroups->node[cgroups->report[i]->key];
		uint32_t *slot = &cgroups->slots[node->cgroup.key];

		finish_cgroup(source, node, grid, shortfall);
		node->late = false;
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

const struct pms_cgroup_method pms_by_perf_method = { sizeof(struct by_perf), start, read_source,
						      assign_slots, close_source };
