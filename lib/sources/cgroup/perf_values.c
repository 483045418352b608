// SPDX-License-Identifier: MIT
// From the readings of each cgroup's own perf events to the values in its rows.
#include "sources/cgroup/by_perf.h"
#include "sources/cgroup/slots.h"

#define NO_DESCRIPTORS \
	"without BPF each cgroup needs descriptors of its own, and they ran out; see pmustat info"
#define SWITCHING_MISSED \
	"without BPF or the cgroup's cpu.stat, time spent switching between cgroups is left out; see pmustat info"

#define UNTIMED "the kernel has not timed this cgroup yet, so multiplexing would go unnoticed"

/* Idle time is known only to a tick, so the difference can step back; it is then held. */
static uint64_t less_idle(const struct pms_by_perf *source, uint64_t clock_ns, uint64_t idle_ns,
			  uint64_t last_ns)
{
	return source->started && (int64_t)(clock_ns - idle_ns - last_ns) < 0 ? last_ns
									      : clock_ns - idle_ns;
}

static void add_reading(const struct pms_by_perf *source, const struct pms_reading *delta,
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
static void read_group(const struct pms_by_perf *source, size_t leader, int fd,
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
static bool read_clock(const struct pms_by_perf *source, int fd, struct pms_reading *last,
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

static void read_refused(const struct pms_by_perf *source, const struct pms_cgroup_counter *counter,
			 int fd, struct pms_reading *last, pmustat_value *value)
{
	uint64_t time_ns;

	if (read_clock(source, fd, last, &time_ns))
		pms_cgroup_counter_miss(counter, time_ns, value);
	else
		pms_value_miss(value, PMUSTAT_NOT_COUNTED, counter->reason);
}

static void read_cpu(const struct pms_by_perf *source, const struct pms_cgroup_node *node, int cpu,
		     const struct pms_cgroup_events *events, size_t at, pmustat_value *values)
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
				   pms_holds_idle_task(node) ? &source->cpu[cpu].idle_ns : NULL,
				   switched ? time_ns : 0, values);
	}
}

/* A cgroup's own clock stops while the CPU switches to or from it. The scheduler's does not. */
static void correct_clocks(const struct pms_by_perf *source, struct pms_cgroup_events *events,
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

void pms_by_perf_read(const struct pms_by_perf *source, const struct pms_cgroup_node *node,
		      const struct pms_grid *grid)
{
	const struct pms_scope *scope = source->scope;
	const uint32_t slot = source->cgroups->slots[node->cgroup.key];
	pmustat_value *values = pms_grid_at(grid, node->position * scope->place_count, 0);
	size_t at = 0;

	if (slot != PMUSTAT_SLOT_NONE) {
		struct pms_cgroup_events *events = &source->events[slot];

		pms_for_each_cpu(cpu, &scope->cpus) {
			read_cpu(source, node, cpu, events, at,
				 &values[scope->place_of_cpu[cpu] * grid->columns]);
			at += source->cpu_fds;
		}
		events->nested.switched = !events->nested.pass;
		if (!pms_holds_idle_task(node))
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

void pms_by_perf_finish(struct pms_by_perf *source, const struct pms_cgroup_node *node,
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
