// SPDX-License-Identifier: MIT
// From the words of BPF rows to subtree values, each with its status.
#include <pmustat/core.h>

#include "sources/cgroup/by_bpf.h"

/* One counter in one lane. Offsets count words from the start of a cgroup's row. */
struct column {
	size_t clock, count, enabled, waited;
	bool timed, missed;
};

/* Where the two times come from different clocks, their difference can stray out of range. */
static uint64_t running_ns(const struct column *column, const uint64_t *row)
{
	uint64_t enabled = row[column->enabled], waited = row[column->waited];

	if ((int64_t)waited < 0)
		return enabled;
	return enabled > waited ? enabled - waited : 0;
}

/*
 * Each cgroup's own count is scaled by its own times, and a subtree is the sum of the results, so
 * a parent is never less than its children. Time in which a cgroup never met the counter is valued
 * at the rate of the smallest subtree around it that did.
 */
static void estimate(struct pms_by_bpf *source, const struct pmustat_ledger *ledger,
		     const struct column *column)
{
	const struct pmustat_monitor_tree *tree = ledger->tree;
	const uint32_t root = PMUSTAT_MONITOR_ROOT;

	for (uint32_t key = 0; key < tree->used; key++)
		source->estimate[key] = (struct pms_bpf_estimate){ 0 };
	for (uint32_t key = pmustat_monitor_first_up(tree, root); key != PMUSTAT_MONITOR_NONE;
	     key = pmustat_monitor_next_up(tree, root, key)) {
		const uint64_t *total = source->totals + (size_t)key * ledger->width;
		struct pms_bpf_estimate *mine = &source->estimate[key];

		if (ledger->slots[key] != PMUSTAT_SLOT_NONE) {
			const uint64_t *own =
				ledger->rows + (size_t)ledger->slots[key] * ledger->width;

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
		if (key == root)
			break;
		source->estimate[tree->monitors[key].parent].count += mine->count;
		source->estimate[tree->monitors[key].parent].unseen_ns += mine->unseen_ns;
	}
}

static void measure(const struct pms_by_bpf *source, const struct column *column, size_t key,
		    const uint64_t *total, pmustat_value *value)
{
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

static void fill_column(struct pms_by_bpf *source, const struct pmustat_ledger *ledger,
			const struct pms_grid *grid, size_t lane, size_t index)
{
	const struct pms_cgroups *cgroups = source->cgroups;
	const struct pms_cgroup_counter *counter = &source->counters.counter[index];
	const struct pms_cgroup_counter *leader = &source->counters.counter[counter->leader];
	const struct pms_bpf_coverage *coverage = source->coverage + lane * source->counters.count;
	const size_t start = lane * source->bpf->shape.width, lanes = source->bpf->shape.lanes;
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
		estimate(source, ledger, &column);

	for (size_t i = 0; i < cgroups->report_count; i++) {
		const struct pms_cgroup_node *node =
			(const struct pms_cgroup_node *)cgroups->report[i];
		pmustat_value *value =
			pms_grid_at(grid, i * lanes + lane, counter->part->event->column);
		size_t key = node->cgroup.key;
		bool seated = cgroups->slots[key] != PMUSTAT_SLOT_NONE;
		pmustat_value part;

		if (seated) {
			measure(source, &column, key, source->totals + key * ledger->width, &part);
			pms_value_merge(value, &part);
			if (source->shortfall)
				pms_value_miss(value, PMUSTAT_PARTIAL, source->shortfall);
		}
		if (!seated || node->late)
			pms_cgroup_qualify(cgroups, node, PMS_NO_ROW_LEFT, value);
	}
}

int pms_by_bpf_fill(struct pms_by_bpf *source, const struct pmustat_ledger *ledger,
		    const struct pms_grid *grid)
{
	size_t keys = ledger->tree->used;

	if (pms_grow(&source->totals, &source->totals_capacity, keys * ledger->width,
		     sizeof(*source->totals)) < 0 ||
	    pms_grow(&source->estimate, &source->estimate_capacity, keys,
		     sizeof(*source->estimate)) < 0)
		return -ENOMEM;
	pmustat_ledger_read_all(ledger, source->totals);
	for (size_t lane = 0; lane < source->bpf->shape.lanes; lane++)
		for (size_t i = 0; i < source->counters.count; i++)
			fill_column(source, ledger, grid, lane, i);
	return 0;
}
