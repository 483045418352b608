// SPDX-License-Identifier: MIT
// Counting cgroups without BPF: each has its own perf events on each CPU, which count its subtree.
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sources/cgroup/counters.h"
#include "sources/cgroup/cpu_state.h"
#include "sources/cgroup/methods.h"
#include "sources/cgroup/nesting.h"
#include "sources/cgroup/slots.h"

/* Left for the rest of the process, unless that is over a quarter of its limit. */
#define SPARE_DESCRIPTORS 48

#define NO_DESCRIPTORS \
	"without BPF each cgroup needs descriptors of its own, and they ran out; see pmustat info"
#define SWITCHING_MISSED \
	"without BPF or the cgroup's cpu.stat, time spent switching between cgroups is left out; see pmustat info"

#define UNTIMED "the kernel has not timed this cgroup yet, so multiplexing would go unnoticed"

/* One cgroup's events. */
struct events {
	int *fds;		  /* by CPU, in the scope's order, and counter; then cpu.stat */
	struct pms_reading *last; /* likewise */
	uint64_t *lead; /* by place and column: how far its children have been read ahead of it */
	struct pms_nested nested;
};

struct by_perf {
	struct pms_cgroup_counters counters; /* first */
	struct pms_scope *scope;
	struct pms_cgroups *cgroups;
	struct pms_nesting nesting; /* all zeros unless the groups take turns */
	size_t cpu_fds;		    /* of one cgroup on one CPU */
	size_t fd_count;	    /* of one cgroup */
	size_t cells;		    /* places times columns */
	uint64_t *buffer;
	struct pms_cpu_state *cpu;

	struct pmustat_slot_pool pool;
	struct events *events; /* by slot */
	size_t events_capacity;
	bool full; /* of descriptors */
	bool use_cpu_stat;
	bool tried, started;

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

/* A clock in place of each refused counter shows whether the cgroup ran where that cannot count. */
static int open_clocks(const struct by_perf *source, const struct pms_open *how, int *fds)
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
static bool leaves_too_few(const struct by_perf *source, const int *fds)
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

static int open_events(struct by_perf *source, struct events *events, int directory_fd)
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
static unsigned int level_of(const struct by_perf *source, const struct pms_cgroup_node *node)
{
	unsigned int level = 0;

	while ((node = pms_cgroups_parent(source->cgroups, node)))
		level += node->shown;
	return level;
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
	if (source->nesting.counters)
		pms_nesting_add(&source->nesting, &source->events[slot].nested,
				level_of(source, node), source->events[slot].fds);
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

static int service(void *state, pmustat_error *error)
{
	struct by_perf *source = state;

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
	struct by_perf *source = state;

	for (uint32_t slot = 0; slot < source->events_capacity; slot++)
		close_events(source, slot);
	pms_turns_close(&source->nesting.turns);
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
	struct by_perf *source = state;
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

static void add_reading(const struct by_perf *source, const struct pms_reading *delta,
			bool multiplexes, pmustat_value *value)
{
	pmustat_value part;

	pms_value_set(&part, delta->raw, delta->enabled_ns,
		      multiplexes ? delta->running_ns : delta->enabled_ns);
	if (part.status == PMUSTAT_SCALED &&
	    pms_cgroup_is_sliver(&source->counters,
				 delta->enabled_ns / (source->nesting.bands ?: 1),
				 delta->running_ns)) {
		part.count = part.raw;
		pms_value_degrade(&part, PMUSTAT_PARTIAL, PMS_SLIVER);
	}
	if (multiplexes && delta->raw && !delta->enabled_ns)
		pms_value_degrade(&part, PMUSTAT_PARTIAL, UNTIMED);
	pms_value_merge(value, &part);
}

/* Add one group's progress on one CPU to @values, a row of the grid. It was due to count for at
 * least @due_ns. */
static void read_group(const struct by_perf *source, size_t leader, int fd,
		       struct pms_reading *last, const uint64_t *idle_ns, uint64_t due_ns,
		       pmustat_value *values)
{
	const struct pms_cgroup_counter *counter = source->counters.counter;
	const int members = counter[leader].members;
	bool readable = fd >= 0 && pms_group_read(fd, true, members, source->buffer) == members;

	for (size_t i = leader; i < source->counters.count; i++) {
		pmustat_value *value = &values[counter[i].part->event->column];
		struct pms_reading now, delta;

		if (counter[i].state != PMS_COUNTER_ACCEPTED || counter[i].leader != leader)
			continue;
		if (!readable) {
			pms_value_miss(value, PMUSTAT_NOT_COUNTED, PMS_CPU_MISSED);
			continue;
		}
		now = pms_group_reading(source->buffer, counter[i].position);
		if (idle_ns && counter[i].part->event->info.clock)
			now.raw = less_idle(source, now.raw, *idle_ns, last[i].raw);
		delta = (struct pms_reading){ now.raw - last[i].raw,
					      now.enabled_ns - last[i].enabled_ns,
					      now.running_ns - last[i].running_ns };
		if (delta.enabled_ns < due_ns)
			delta.enabled_ns = due_ns;
		add_reading(source, &delta, counter[leader].multiplexes, value);
		last[i] = now;
	}
}

/* Returns whether @time_ns is how far the clock has gone since its last read. */
static bool read_clock(const struct by_perf *source, int fd, struct pms_reading *last,
		       uint64_t *time_ns)
{
	struct pms_reading now;

	if (pms_group_read(fd, true, 1, source->buffer) != 1)
		return false;
	now = pms_group_reading(source->buffer, 0);
	*time_ns = now.raw - last->raw;
	*last = now;
	return true;
}

static void read_refused(const struct by_perf *source, const struct pms_cgroup_counter *counter,
			 int fd, struct pms_reading *last, pmustat_value *value)
{
	uint64_t time_ns;

	if (read_clock(source, fd, last, &time_ns))
		pms_cgroup_counter_miss(counter, time_ns, value);
	else
		pms_value_miss(value, PMUSTAT_NOT_COUNTED, counter->reason);
}

static void read_cpu(const struct by_perf *source, const struct pms_cgroup_node *node, int cpu,
		     const struct events *events, size_t at, pmustat_value *values)
{
	const size_t clock = source->counters.count;
	struct pms_reading *last = &events->last[at];
	const int *fds = &events->fds[at];
	uint64_t time_ns = 0;
	bool timed =
		source->nesting.counters && read_clock(source, fds[clock], &last[clock], &time_ns);

	for (size_t i = 0; i < source->counters.count; i++) {
		const struct pms_cgroup_counter *counter = &source->counters.counter[i];
		bool switched = pms_nesting_switched(&source->nesting, &events->nested, counter);

		if (!pms_cgroup_counter_covers(counter, cpu) ||
		    !pms_scope_wants(source->scope, counter->part->event))
			continue;
		if (counter->state == PMS_COUNTER_REFUSED)
			read_refused(source, counter, fds[i], &last[i],
				     &values[counter->part->event->column]);
		else if (counter->leader == i)
			read_group(source, i, switched && !timed ? -1 : fds[i], last,
				   holds_idle_task(node) ? &source->cpu[cpu].idle_ns : NULL,
				   switched ? time_ns : 0, values);
	}
}

/* A cgroup's own clock stops while the CPU switches to or from it. The scheduler's does not. */
static void correct_clocks(const struct by_perf *source, struct events *events,
			   pmustat_value *values)
{
	const size_t columns = source->scope->plan->events.count, at = source->fd_count - 1;
	uint64_t now_ns, time_ns = 0;
	bool known = source->use_cpu_stat && !pms_read_cpu_stat(events->fds[at], &now_ns);

	if (known) {
		time_ns = now_ns - events->last[at].raw;
		events->last[at].raw = now_ns;
	}
	for (size_t i = 0; i < source->cells; i++) {
		const struct pms_event *event = source->scope->plan->events.event[i % columns];

		if (event->kind != PMS_EVENT_PERF || !event->info.clock || values[i].absent)
			continue;
		if (known)
			pms_value_set(&values[i], time_ns, time_ns, time_ns);
		else if (values[i].count)
			pms_value_degrade(&values[i], PMUSTAT_PARTIAL, SWITCHING_MISSED);
	}
}

static void read_cgroup(const struct by_perf *source, const struct pms_cgroup_node *node,
			const struct pms_grid *grid)
{
	const struct pms_scope *scope = source->scope;
	const uint32_t slot = source->cgroups->slots[node->cgroup.key];
	pmustat_value *values = pms_grid_at(grid, node->position * scope->place_count, 0);
	size_t at = 0;

	if (slot != PMUSTAT_SLOT_NONE) {
		struct events *events = &source->events[slot];

		pms_for_each_cpu(cpu, &scope->cpus) {
			read_cpu(source, node, cpu, events, at,
				 &values[scope->place_of_cpu[cpu] * grid->columns]);
			at += source->cpu_fds;
		}
		events->nested.switched = !events->nested.pass;
		if (!holds_idle_task(node))
			correct_clocks(source, events, values);
	}
	pms_for_each_cpu(cpu, &scope->cpus) {
		for (size_t i = 0; i < source->counters.count; i++) {
			const struct pms_cgroup_counter *counter = &source->counters.counter[i];

			if (pms_cgroup_counter_covers(counter, cpu))
				pms_cgroup_explain_slot(
					source->cgroups, node,
					source->full ? NO_DESCRIPTORS : PMS_NO_SLOT_LEFT,
					&values[scope->place_of_cpu[cpu] * grid->columns +
						counter->part->event->column]);
		}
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
		if (pms_value_has_number(value)) {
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

const struct pms_cgroup_method pms_by_perf_method = { sizeof(struct by_perf), start, read_source,
						      service, close_source };
