// SPDX-License-Identifier: MIT
// From the words of BPF slots to subtree values, each with its status.
#include <pmustat/core.h>
#include <string.h>

#include "sources/cgroup/by_bpf.h"

/* A group gets its turn within this time, even at 100 ticks a second, unless it is starved. */
#define TURN_NS UINT64_C(10000000)

static const char moved_late[] =
	"a task was moved while it ran, and was charged to its old cgroup until that was noticed; moves are exact where cgroup2 has the perf_event controller";

/* One multiplexed counter in one subtree. */
struct pms_bpf_estimate {
	uint64_t count;
	uint64_t sample_count, sample_ns; /* what was measured, leaving out slivers */
	uint64_t brief_ns, starved_ns;	  /* time that count does not cover yet */
};

/* One counter in one partition. Offsets count words from the start of a cgroup's slot. */
struct column {
	size_t clock, moved, count, enabled, waited;
	bool timed, missed;
};

/* Where the two times come from different clocks, their difference can stray out of range. */
static uint64_t running_ns(const struct column *column, const uint64_t *slot)
{
	uint64_t enabled = slot[column->enabled], waited = slot[column->waited];

	if ((int64_t)waited < 0)
		return enabled;
	return enabled > waited ? enabled - waited : 0;
}

/*
 * A cgroup's own count is scaled by its own times, but never from a sliver. One that ran briefly
 * missed the counter by chance. One that ran for many turns and still missed it was starved.
 */
static void estimate_own(const struct pms_cgroup_counters *counters, const struct column *column,
			 const uint64_t *own, struct pms_bpf_estimate *estimate)
{
	uint64_t raw = own[column->count], enabled = own[column->enabled];
	uint64_t running = running_ns(column, own);

	if (!pms_cgroup_is_sliver(counters, enabled, running)) {
		estimate->count += pmustat_count_scale(raw, enabled, running);
		estimate->sample_count += raw;
		estimate->sample_ns += running;
		return;
	}
	estimate->count += raw;
	if (enabled < TURN_NS * counters->multiplexing_groups)
		estimate->brief_ns += enabled - running;
	else
		estimate->starved_ns += enabled - running;
}

/*
 * A subtree is the sum of its cgroups' estimates, so a parent is never less than its children. Time
 * that was missed by chance is valued at the rate of the smallest subtree around it that has one.
 * Starved time is not, until it is under a hundredth of a subtree.
 */
static void estimate(struct pms_by_bpf *source, const uint64_t *slots, const struct column *column)
{
	const struct pms_cgroups *cgroups = source->cgroups;
	const size_t words = pms_charge_slot_words(source->charge);

	memset(source->estimate, 0, cgroups->tree.used * sizeof(*source->estimate));
	pms_for_each_cgroup_up(key, cgroups) {
		const uint64_t enabled = source->totals[key * words + column->enabled];
		struct pms_bpf_estimate *mine = &source->estimate[key], *above;

		if (cgroups->slots[key] != PMUSTAT_SLOT_NONE)
			estimate_own(&source->counters, column, slots + cgroups->slots[key] * words,
				     mine);
		if (mine->starved_ns <= enabled / 100) {
			mine->brief_ns += mine->starved_ns;
			mine->starved_ns = 0;
		}
		if (mine->brief_ns &&
		    !pms_cgroup_is_sliver(&source->counters, enabled, mine->sample_ns)) {
			mine->count += pmustat_count_muldiv(mine->brief_ns, mine->sample_count,
							    mine->sample_ns);
			mine->brief_ns = 0;
		}
		if (key == PMUSTAT_MONITOR_ROOT)
			break;
		above = &source->estimate[cgroups->tree.monitors[key].parent];
		above->count += mine->count;
		above->sample_count += mine->sample_count;
		above->sample_ns += mine->sample_ns;
		above->brief_ns += mine->brief_ns;
		above->starved_ns += mine->starved_ns;
	}
}

static void measure_timed(const struct pms_bpf_estimate *estimate, const struct column *column,
			  const uint64_t *total, pmustat_value *value)
{
	uint64_t raw = total[column->count], running = running_ns(column, total);

	pms_value_set(value, raw, total[column->enabled], running);
	if (value->status != PMUSTAT_SCALED)
		return;
	value->count = estimate->count;
	if (!raw && !estimate->sample_ns)
		pms_value_set(value, 0, total[column->enabled], 0);
	else if (estimate->brief_ns || estimate->starved_ns)
		pms_value_degrade(value, PMUSTAT_PARTIAL, PMS_SLIVER);
}

static void measure(const struct pms_by_bpf *source, const struct pms_cgroup_counter *counter,
		    const struct column *column, size_t key, pmustat_value *value)
{
	const uint64_t *total = source->totals + key * pms_charge_slot_words(source->charge);
	uint64_t raw = total[column->count], clock = total[column->clock];
	pmustat_value part;

	if (counter->state == PMS_COUNTER_REFUSED) {
		pms_cgroup_counter_miss(counter, clock, value);
		return;
	}
	if (column->timed)
		measure_timed(&source->estimate[key], column, total, &part);
	else
		pms_value_set(&part, raw, clock, clock);
	if (column->missed && (raw || clock || column->timed))
		pms_value_degrade(&part, PMUSTAT_PARTIAL, PMS_CPU_MISSED);
	if (total[column->moved])
		pms_value_degrade(&part, PMUSTAT_PARTIAL, moved_late);
	if (source->shortfall)
		pms_value_degrade(&part, PMUSTAT_PARTIAL, source->shortfall);
	pms_value_merge(value, &part);
}

/* Add a partition's counts to the rows of the place that has @cpu. */
static void fill_rows(const struct pms_by_bpf *source, const struct pms_cgroup_counter *counter,
		      const struct column *column, const struct pms_grid *grid, int cpu,
		      size_t event_column)
{
	const struct pms_scope *scope = source->scope;
	const struct pms_cgroups *cgroups = source->cgroups;
	const size_t words = pms_charge_slot_words(source->charge);
	const size_t step = scope->place_count * grid->columns;
	const size_t time = column->timed ? column->enabled : column->clock;
	const bool sound =
		counter->state != PMS_COUNTER_REFUSED && !column->missed && !source->shortfall;

	for (size_t i = 0, at = scope->place_of_cpu[cpu] * grid->columns + event_column;
	     i < cgroups->report_count; i++, at += step) {
		const struct pms_cgroup_node *node =
			(const struct pms_cgroup_node *)cgroups->report[i];
		const uint64_t *total = source->totals + node->cgroup.key * words;
		bool has_slot = cgroups->slots[node->cgroup.key] != PMUSTAT_SLOT_NONE;
		pmustat_value *value = &grid->value[at];

		/* Nearly every value is one whole count. */
		if (has_slot && sound && value->absent && !total[column->moved] &&
		    !(column->timed && total[column->waited]))
			pms_value_set(value, total[column->count], total[time], total[time]);
		else if (has_slot)
			measure(source, counter, column, node->cgroup.key, value);
		if (!has_slot || node->late || node->hides)
			pms_cgroup_explain_slot(cgroups, node, PMS_NO_SLOT_LEFT, value);
	}
}

static void fill_column(struct pms_by_bpf *source, const uint64_t *slots,
			const struct pms_grid *grid, size_t partition, size_t index)
{
	const struct pms_cgroup_counter *counter = &source->counters.counter[index];
	const struct pms_cgroup_counter *leader = &source->counters.counter[counter->leader];
	const struct pms_bpf_coverage *coverage =
		source->coverage + partition * source->counters.count;
	const size_t start = partition * source->charge->config.width;
	const int cpu = source->cpu_of_partition[partition];
	const struct column column = {
		.clock = start,
		.moved = start + PMS_CHARGE_MOVED_WORD,
		.count = start + counter->word,
		.enabled = start + leader->word + 1,
		.waited = start + leader->word + 2,
		.timed = leader->multiplexes && (source->timed || coverage[counter->leader].waited),
		.missed = coverage[index].missed || coverage[counter->leader].missed,
	};

	if (!pms_cgroup_counter_covers(counter, cpu))
		return;
	if (column.timed && (source->totals[column.waited] || !source->timed))
		estimate(source, slots, &column);
	fill_rows(source, counter, &column, grid, cpu, counter->part->event->column);
}

static void fill_preemptions(const struct pms_by_bpf *source, const struct pms_grid *grid,
			     size_t partition)
{
	const struct pms_cgroup_counter counter = { .state = PMS_COUNTER_BUILT_IN };
	const size_t start = partition * source->charge->config.width;
	const struct column column = {
		.clock = start,
		.moved = start + PMS_CHARGE_MOVED_WORD,
		.count = start + source->charge->config.preemption_word,
	};

	for (size_t i = 0; i < grid->columns; i++)
		if (pms_cgroup_wants_preemptions(source->scope, i))
			fill_rows(source, &counter, &column, grid,
				  source->cpu_of_partition[partition], i);
}

static void mark_inactive(const struct pms_by_bpf *source)
{
	const struct pms_charge_config *config = &source->charge->config;
	const struct pms_cgroups *cgroups = source->cgroups;

	pms_for_each_cgroup_up(key, cgroups) {
		const uint64_t *total =
			source->totals + key * pms_charge_slot_words(source->charge);
		struct pms_cgroup_node *node = cgroups->node[key];

		node->inactive = cgroups->slots[key] != PMUSTAT_SLOT_NONE && !node->late &&
				 !source->shortfall;
		for (size_t i = 0; i < config->partitions; i++, total += config->width)
			node->inactive &= !total[0] && !total[config->wake_word];
	}
}

static void add_words(uint64_t *to, const uint64_t *from, size_t words)
{
	for (size_t i = 0; i < words; i++)
		to[i] += from[i];
}

/* Children come before their parents, so this takes linear time. */
static void sum_subtrees(struct pms_by_bpf *source, const uint64_t *slots)
{
	const struct pms_cgroups *cgroups = source->cgroups;
	const size_t words = pms_charge_slot_words(source->charge);

	memset(source->totals, 0, cgroups->tree.used * words * sizeof(*source->totals));
	pms_for_each_cgroup_up(key, cgroups) {
		uint64_t *total = source->totals + key * words;

		/* fill_rows() would otherwise wait for each in turn. */
		__builtin_prefetch(&cgroups->node[key]->cgroup.key);
		__builtin_prefetch(&cgroups->node[key]->hides);
		if (cgroups->slots[key] != PMUSTAT_SLOT_NONE)
			add_words(total, slots + cgroups->slots[key] * words, words);
		if (key != PMUSTAT_MONITOR_ROOT)
			add_words(source->totals + cgroups->tree.monitors[key].parent * words,
				  total, words);
	}
}

int pms_by_bpf_fill(struct pms_by_bpf *source, const uint64_t *slots, const struct pms_grid *grid)
{
	size_t keys = source->cgroups->tree.used, words = pms_charge_slot_words(source->charge);

	if (pms_grow(&source->totals, &source->totals_capacity, keys * words,
		     sizeof(*source->totals)) < 0 ||
	    pms_grow(&source->estimate, &source->estimate_capacity, keys,
		     sizeof(*source->estimate)) < 0)
		return -ENOMEM;
	sum_subtrees(source, slots);
	for (size_t partition = 0; partition < source->charge->config.partitions; partition++) {
		for (size_t i = 0; i < source->counters.count; i++)
			fill_column(source, slots, grid, partition, i);
		fill_preemptions(source, grid, partition);
	}
	if (source->cgroups->wants_activity)
		mark_inactive(source);
	return 0;
}
