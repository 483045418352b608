// SPDX-License-Identifier: MIT
// From the words of BPF slots to subtree values, each with its status.
#include <pmustat/core.h>
#include <string.h>

#include "sources/cgroup/by_bpf.h"

/* One counter in one partition. Offsets count words from the start of a cgroup's slot. */
struct column {
	size_t clock, count, enabled, waited;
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
 * Each cgroup's own count is scaled by its own times, and a subtree is the sum of the results, so
 * a parent is never less than its children. Time in which a cgroup never met the counter is valued
 * at the rate of the smallest subtree around it that did.
 */
static void estimate(struct pms_by_bpf *source, const uint64_t *slots, const struct column *column)
{
	const struct pms_cgroups *cgroups = source->cgroups;
	const struct pmustat_monitor_tree *tree = &cgroups->tree;
	const size_t words = pms_charge_slot_words(source->charge);

	for (uint32_t key = 0; key < tree->used; key++)
		source->estimate[key] = (struct pms_bpf_estimate){ 0 };
	pms_for_each_cgroup_up(key, cgroups) {
		const uint64_t *total = source->totals + (size_t)key * words;
		struct pms_bpf_estimate *mine = &source->estimate[key];

		if (cgroups->slots[key] != PMUSTAT_SLOT_NONE) {
			const uint64_t *own = slots + (size_t)cgroups->slots[key] * words;

			mine->count += pmustat_count_scale(own[column->count], own[column->enabled],
							   running_ns(column, own));
			if (!running_ns(column, own))
				mine->unseen_ns += own[column->enabled];
		}
		if (running_ns(column, total)) {
			mine->count += pmustat_count_muldiv(mine->unseen_ns, total[column->count],
							    running_ns(column, total));
			mine->unseen_ns = 0;
		}
		if (key == PMUSTAT_MONITOR_ROOT)
			break;
		source->estimate[tree->monitors[key].parent].count += mine->count;
		source->estimate[tree->monitors[key].parent].unseen_ns += mine->unseen_ns;
	}
}

static void measure(const struct pms_by_bpf *source, const struct column *column, size_t key,
		    pmustat_value *value)
{
	const uint64_t *total = source->totals + key * pms_charge_slot_words(source->charge);
	uint64_t raw = total[column->count], clock = total[column->clock];

	if (column->timed) {
		pms_value_set(value, raw, total[column->enabled], running_ns(column, total));
		if (value->status == PMUSTAT_SCALED)
			value->count = source->estimate[key].count;
	} else {
		pms_value_set(value, raw, clock, clock);
	}
	if (column->missed && (raw || clock || column->timed))
		pms_value_miss(value, PMUSTAT_PARTIAL, PMS_CPU_MISSED);
}

static void fill_column(struct pms_by_bpf *source, const uint64_t *slots,
			const struct pms_grid *grid, size_t partition, size_t index)
{
	const struct pms_cgroups *cgroups = source->cgroups;
	const struct pms_cgroup_counter *counter = &source->counters.counter[index];
	const struct pms_cgroup_counter *leader = &source->counters.counter[counter->leader];
	const struct pms_bpf_coverage *coverage =
		source->coverage + partition * source->counters.count;
	const size_t start = partition * source->charge->config.width,
		     partitions = source->charge->config.partitions;
	const struct column column = {
		.clock = start,
		.count = start + counter->word,
		.enabled = start + leader->word + 1,
		.waited = start + leader->word + 2,
		.timed = leader->multiplexes && (source->timed || coverage[counter->leader].waited),
		.missed = coverage[index].missed || coverage[counter->leader].missed,
	};

	if (!coverage[index].applies)
		return;
	if (column.timed && (source->totals[column.waited] || !source->timed))
		estimate(source, slots, &column);

	for (size_t i = 0; i < cgroups->report_count; i++) {
		const struct pms_cgroup_node *node =
			(const struct pms_cgroup_node *)cgroups->report[i];
		pmustat_value *value =
			pms_grid_at(grid, i * partitions + partition, counter->part->event->column);
		size_t key = node->cgroup.key;
		bool has_slot = cgroups->slots[key] != PMUSTAT_SLOT_NONE;
		pmustat_value part;

		if (has_slot) {
			measure(source, &column, key, &part);
			pms_value_merge(value, &part);
			if (source->shortfall)
				pms_value_miss(value, PMUSTAT_PARTIAL, source->shortfall);
		}
		if (!has_slot || node->late)
			pms_cgroup_explain_slot(cgroups, node, PMS_NO_SLOT_LEFT, value);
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
	for (size_t partition = 0; partition < source->charge->config.partitions; partition++)
		for (size_t i = 0; i < source->counters.count; i++)
			fill_column(source, slots, grid, partition, i);
	return 0;
}
