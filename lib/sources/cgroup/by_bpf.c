// SPDX-License-Identifier: MIT
// Counting cgroups by BPF: following their rows from birth to reuse, and reading every CPU.
#include "sources/cgroup/by_bpf.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "sources/cgroup/methods.h"

#define PROBATION_NS UINT64_C(60000000000)

static int hear(void *context, const struct pms_bpf_news *news)
{
	struct pms_by_bpf *source = context;
	struct pms_cgroups *cgroups = source->cgroups;
	struct pms_cgroup_node *node =
		pms_cgroups_find(cgroups, news->parent_id ? news->parent_id : news->id);
	int ret;

	if (!node)
		return 0;
	if (!news->parent_id) {
		pms_cgroups_died(cgroups, node);
		return 0;
	}
	ret = pms_cgroups_born(cgroups, node, news->id, news->name, &node);
	if (ret < 0 || !node || news->row == PMS_BPF_NO_ROW)
		return ret;

	pms_cgroups_seat(cgroups, node, news->row);
	/* It may have been born, and have run, between the last report and its flush. */
	pms_bpf_carry(source->bpf, !source->bank, news->row);
	return node->top ? pms_bpf_set_levels(source->bpf, news->id, node->levels, news->row) : 0;
}

static int feed(void *context, pmustat_error *error)
{
	struct pms_by_bpf *source = context;
	bool lost = __atomic_exchange_n(&source->bpf->shared->news_lost, 0, __ATOMIC_SEQ_CST);
	int ret = pms_bpf_listen(source->bpf);

	source->cgroups->stale |= lost;
	return ret < 0 ? pms_fail_system(error, ret, "cannot follow new cgroups") : 0;
}

/* Give rows to the cgroups that the kernel could not give one at birth. */
static int seat_waiting(void *state, pmustat_error *error)
{
	struct pms_by_bpf *source = state;
	struct pms_cgroups *cgroups = source->cgroups;
	struct pms_cgroup_node *node;

	while ((node = TAILQ_FIRST(&cgroups->waiting))) {
		uint32_t row;
		int ret = pms_bpf_grant(source->bpf, node->cgroup.id, node->levels, &row);

		if (ret == -ENOSPC || ret == -EEXIST)
			return 0;
		if (ret < 0)
			return pms_fail_system(error, ret, "cannot give %s a row", node->text);
		pms_cgroups_seat(cgroups, node, row);
		node->late = source->started;
	}
	return 0;
}

static void close_source(void *state)
{
	struct pms_by_bpf *source = state;
	struct pms_cgroups *cgroups = source->cgroups;

	if (cgroups->feed)
		pms_cgroups_follow(cgroups, NULL, NULL);
	pms_bpf_unload(source->bpf);
	pms_for_each_cpu(cpu, &source->scope->cpus)
		if (source->fds)
			pms_group_close(pms_by_bpf_fds(source, cpu), source->counters.count);
	free(source->totals);
	free(source->estimate);
	free(source);
}

/* Events are opened first so that one on the switch tracepoint is counted before the hook runs. */
static int start(struct pms_by_bpf *source, pmustat_error *error)
{
	struct pms_scope *scope = source->scope;
	int ret = pms_by_bpf_load(source, error);

	if (ret < 0)
		return ret;
	pms_for_each_cpu(cpu, &scope->cpus) {
		source->bpf->cpus[cpu].lane = scope->place_of_cpu[cpu];
		ret = pms_by_bpf_equip(source, cpu);
		if (ret < 0)
			return pms_fail_system(error, ret, "cannot give BPF the events of CPU %d",
					       cpu);
	}
	ret = pms_bpf_attach(source->bpf, hear, source, error);
	if (ret >= 0)
		ret = pms_scope_watch(scope, ret, error);
	if (ret < 0)
		return ret;
	source->trusted_ns = pms_now_ns() + PROBATION_NS;
	pms_bpf_watch_resumes(source->bpf, true);
	pms_cgroups_follow(source->cgroups, feed, source);
	return 0;
}

/* Counting begins with the meter's first read, which finds the cgroups and gives them rows. */
static int open_source(struct pms_scope *scope, void **state, pmustat_error *error)
{
	struct pms_by_bpf *source = calloc(1, sizeof(*source));
	int ret;

	if (!source || pms_cgroup_counters_list(scope, &source->counters) < 0) {
		free(source);
		return pms_no_memory(error);
	}
	source->scope = scope;
	source->cgroups = scope->cgroups;
	ret = source->counters.count ? start(source, error) : 0;
	if (ret < 0 || !source->counters.count)
		close_source(source);
	else
		*state = source;
	return ret;
}

/* Note how the counters of @cpu fared in the bank that it has just left. */
static void note_coverage(struct pms_by_bpf *source, int cpu, bool missed)
{
	const size_t count = source->counters.count;
	struct pms_bpf_cpu *state = &source->bpf->cpus[cpu];
	const int *fds = pms_by_bpf_fds(source, cpu);

	for (size_t i = 0; i < count; i++) {
		const struct pms_cgroup_counter *counter = &source->counters.counter[i];
		struct pms_bpf_coverage *coverage = &source->coverage[state->lane * count + i];
		uint64_t *waited_ns = &source->waited_ns[cpu * count + i];
		struct pms_reading now;

		if (!pms_cgroup_counter_runs_on(counter, cpu))
			continue;
		coverage->applies = true;
		coverage->missed |= state->unreadable[!source->bank][counter->word] ||
				    (missed && counter->state != PMS_COUNTER_BUILT_IN);
		if (fds[i] < 0 || read(fds[i], &now, sizeof(now)) != sizeof(now))
			continue;
		coverage->waited |= now.enabled_ns - now.running_ns != *waited_ns;
		*waited_ns = now.enabled_ns - now.running_ns;
	}
	memset(state->unreadable[!source->bank], 0, PMS_BPF_WORDS);
}

static int flush_cpu(struct pms_by_bpf *source, int cpu)
{
	struct pms_bpf_cpu *state = &source->bpf->cpus[cpu];
	bool unplugged = state->unplugged;
	int ret = pms_bpf_flush(source->bpf, cpu, source->bank, !unplugged);

	if (ret < 0 && ret != -ENXIO)
		return ret;
	note_coverage(source, cpu, unplugged && !ret);
	if (ret < 0)
		state->counting = true;
	if (ret < 0 || !unplugged)
		return 0;

	/* It is back, and needs new counters. */
	state->unplugged = false;
	pms_group_close(pms_by_bpf_fds(source, cpu), source->counters.count);
	ret = pms_by_bpf_equip(source, cpu);
	if (!ret)
		ret = pms_bpf_flush(source->bpf, cpu, source->bank, true);
	return ret == -ENXIO ? 0 : ret;
}

/* The second hook adds to every switch, so it stays only on a kernel that turns out to need it. */
static void check_switches(struct pms_by_bpf *source)
{
	struct pms_bpf_shared *shared = source->bpf->shared;

	if (__atomic_exchange_n(&shared->switch_missed, 0, __ATOMIC_RELAXED)) {
		source->shortfall = "the kernel did not report a switch between tasks";
		shared->resumed = true;
	}
	pms_bpf_watch_resumes(source->bpf, shared->resumed || pms_now_ns() < source->trusted_ns);
}

static int flush(struct pms_by_bpf *source)
{
	struct pms_scope *scope = source->scope;

	memset(source->coverage, 0,
	       scope->place_count * source->counters.count * sizeof(*source->coverage));
	source->bank = !source->bank;
	pms_for_each_cpu(cpu, &scope->cpus) {
		int ret = flush_cpu(source, cpu);

		if (ret < 0)
			return ret;
	}
	source->shortfall = pms_cgroups_missed_cpus(scope);
	if (__atomic_exchange_n(&source->bpf->shared->too_deep, 0, __ATOMIC_RELAXED))
		source->shortfall = "a task ran too far below any cgroup with counts of its own";
	check_switches(source);
	return 0;
}

static bool is_leaving(const struct pms_cgroups *cgroups, uint32_t key)
{
	return cgroups->node[key] && cgroups->node[key]->cgroup.removed &&
	       cgroups->slots[key] != PMUSTAT_SLOT_NONE;
}

/* Empty the rows for their next turn, and hand those of the dead back to the kernel. */
static int recycle(struct pms_by_bpf *source, const struct pmustat_ledger *ledger)
{
	struct pms_cgroups *cgroups = source->cgroups;
	int ret = 0;

	for (uint32_t key = 0; key < cgroups->tree.used && !ret; key++) {
		uint32_t row = cgroups->slots[key];

		if (row == PMUSTAT_SLOT_NONE)
			continue;
		memset(ledger->rows + (size_t)row * ledger->width, 0,
		       ledger->width * sizeof(uint64_t));
		cgroups->node[key]->late = false;
		if (!is_leaving(cgroups, key))
			continue;
		cgroups->slots[key] = PMUSTAT_SLOT_NONE;
		ret = pms_bpf_spare(source->bpf, row);
	}
	return ret;
}

static int read_source(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct pms_by_bpf *source = state;
	struct pms_cgroups *cgroups = source->cgroups;
	struct pmustat_ledger ledger = { .tree = &cgroups->tree, .slots = cgroups->slots };
	int ret = seat_waiting(source, error);

	if (ret < 0)
		return ret;
	for (uint32_t key = 0; cgroups->sweep_due && key < cgroups->tree.used; key++)
		if (is_leaving(cgroups, key))
			pms_bpf_revoke(source->bpf, cgroups->node[key]->cgroup.id);
	ret = flush(source);
	if (ret < 0)
		return pms_fail_system(error, ret, "cannot collect the counts of every CPU");

	ledger.rows = pms_bpf_gather(source->bpf, !source->bank);
	ledger.width = source->bpf->shape.lanes * source->bpf->shape.width;
	ret = pms_by_bpf_fill(source, &ledger, grid);
	if (!ret)
		ret = recycle(source, &ledger);
	if (ret < 0)
		return pms_fail_system(error, ret, "cannot add up the cgroups");
	source->started = true;
	return seat_waiting(source, error);
}

const struct pms_source pms_by_bpf_source = { open_source, read_source, seat_waiting,
					      close_source };

int pms_bpf_probe(pmustat_error *error)
{
	struct pms_bpf_shape shape = {
		.rows = 1,
		.lanes = 1,
		.width = 4,
		.word = { PMS_WORD_CLOCK, PMS_WORD_TIMED_COUNTER, PMS_WORD_ENABLED,
			  PMS_WORD_WAITED },
	};
	struct pms_bpf *bpf = NULL;
	bool timed = pms_bpf_load(&shape, 1, &bpf, error) == 0;
	int ret;

	shape.word[1] = PMS_WORD_CLOCKED_COUNTER;
	ret = timed ? 0 : pms_bpf_load(&shape, 1, &bpf, error);
	pms_bpf_unload(bpf);
	return ret < 0 ? ret : timed;
}
