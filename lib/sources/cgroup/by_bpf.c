// SPDX-License-Identifier: MIT
// Counting cgroups by BPF: following their slots from mkdir to reuse, and reading every CPU.
#include "sources/cgroup/by_bpf.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "sources/cgroup/methods.h"

#define RESUME_HOOK_NS UINT64_C(60000000000)

/* Taking slots back between reads interrupts the CPUs, so it waits until one in this many is lent.
 */
#define LOAN_SHARE 64

/* @parent is NULL if the tree lacks it, because its birth was lost or it could not be listed. */
static int take_birth(struct pms_by_bpf *source, struct pms_cgroup_node *parent,
		      const struct pms_charge_birth *birth)
{
	const struct pms_charge_change *change = &birth->change;
	struct pms_cgroups *cgroups = source->cgroups;
	struct pms_cgroup_node *node = NULL;
	int ret = parent ? pms_cgroups_add(cgroups, parent, change->id, birth->name, &node) : 0;

	cgroups->grown |= parent != NULL;
	if (ret < 0 || change->slot == PMS_CHARGE_NO_SLOT)
		return ret;

	/* It may have been made, and have run, between the last report and its flush. */
	pms_charge_carry(source->charge, !source->bank, change->slot);
	if (!node || !node->shown) {
		const struct pms_cgroup_node *heir = pms_cgroups_counted_in(cgroups, parent);

		return pms_loans_add(&source->loans,
				     (struct pms_loan){ change->id, change->slot,
							heir ? cgroups->slots[heir->cgroup.key]
							     : PMUSTAT_SLOT_NONE,
							!parent });
	}
	pms_cgroups_set_slot(cgroups, node, change->slot);
	return node->top ? pms_charge_set_levels(source->charge, change->id, node->levels,
						 change->slot)
			 : 0;
}

static int on_change(void *context, void *record, size_t size)
{
	const struct pms_charge_change *change = record;
	struct pms_by_bpf *source = context;
	struct pms_cgroups *cgroups = source->cgroups;
	struct pms_cgroup_node *node =
		pms_cgroups_find(cgroups, change->parent_id ? change->parent_id : change->id);

	(void)size;
	if (!change->id)
		pms_charge_flush(source->charge, change->slot, source->bank, true);
	else if (change->parent_id)
		return take_birth(source, node, record);
	else if (node)
		pms_cgroups_mark_dead(cgroups, node);
	return 0;
}

static int feed(void *context, pmustat_error *error)
{
	struct pms_by_bpf *source = context;
	bool lost = __atomic_exchange_n(&source->charge->shared->changes_lost, 0, __ATOMIC_SEQ_CST);
	int ret = pms_charge_drain(source->charge);

	if (lost)
		pms_cgroups_lose_changes(source->cgroups);
	return ret < 0 ? pms_fail_system(error, ret, "cannot follow new cgroups") : 0;
}

/* If this scan fails, the first read makes another and reports why. */
static void on_start(void *context)
{
	struct pms_by_bpf *source = context;

	pms_cgroups_follow(source->cgroups, feed, source);
	if (pms_cgroups_service(source->cgroups, NULL) < 0)
		source->cgroups->stale = true;
}

/* Those of the first scan get theirs in one call. */
static int assign_first_slots(struct pms_by_bpf *source)
{
	struct pms_cgroups *cgroups = source->cgroups;
	uint64_t *ids = calloc(cgroups->tree.count, sizeof(*ids));
	struct pms_charge_entry *entries = calloc(cgroups->tree.count, sizeof(*entries));
	struct pms_cgroup_node *node;
	uint32_t count = 0;
	int ret = -ENOMEM;

	if (ids && entries) {
		while (count < source->charge->config.slots &&
		       (node = TAILQ_FIRST(&cgroups->waiting))) {
			ids[count] = node->cgroup.id;
			entries[count] = (struct pms_charge_entry){ count, node->levels };
			pms_cgroups_set_slot(cgroups, node, count++);
		}
		ret = pms_charge_assign_first(source->charge, ids, entries, count);
		source->has_slots = source->assigned = true;
	}
	node = pms_cgroups_root(cgroups);
	if (!ret && source->charge->config.lends && !node->shown)
		ret = pms_charge_set_levels(source->charge, node->cgroup.id, 1, PMS_CHARGE_NO_SLOT);
	free(ids);
	free(entries);
	return ret;
}

/* Give slots to the cgroups that the kernel could not give one when they were made. */
static int assign_slots(struct pms_by_bpf *source, pmustat_error *error)
{
	struct pms_cgroups *cgroups = source->cgroups;
	struct pms_cgroup_node *node;
	int ret = source->has_slots ? 0 : assign_first_slots(source);

	if (ret < 0)
		return pms_fail_system(error, ret, "cannot give the cgroups their rows");
	while ((node = TAILQ_FIRST(&cgroups->waiting))) {
		uint32_t slot;

		ret = pms_charge_assign(source->charge, node->cgroup.id, node->levels, &slot);
		if (ret == -ENOSPC || ret == -EEXIST)
			return 0;
		if (ret < 0)
			return pms_fail_system(error, ret, "cannot give %s a row", node->text);
		pms_cgroups_set_slot(cgroups, node, slot);
		node->late = source->started;
		source->assigned = true;
	}
	return 0;
}

/* Only the leaders of groups that may multiplex have descriptors here. */
static void switch_passes(struct pms_by_bpf *source)
{
	pms_for_each_cpu(cpu, &source->scope->cpus) {
		const int *fds = pms_by_bpf_fds(source, cpu);

		for (int enable = 0; enable < 2; enable++)
			for (size_t i = 0; i < source->counters.count; i++)
				pms_turns_switch(&source->turns,
						 source->counters.counter[i].part->group, fds[i],
						 enable);
	}
	pms_turns_wait(&source->turns);
}

static void close_source(void *state)
{
	struct pms_by_bpf *source = state;
	struct pms_cgroups *cgroups = source->cgroups;

	if (cgroups->feed)
		pms_cgroups_follow(cgroups, NULL, NULL);
	pms_turns_close(&source->turns);
	pms_rotation_close(source->rotation);
	pms_charge_unload(source->charge);
	pms_for_each_cpu(cpu, &source->scope->cpus)
		if (source->fds)
			pms_group_close(pms_by_bpf_fds(source, cpu), source->counters.count);
	free(source->loans.loan);
	free(source->totals);
	free(source->estimate);
}

/*
 * Counting begins with the meter's first read, which gives the cgroups their slots. Events are
 * opened first so that one on the switch tracepoint is counted before the hook runs.
 */
static int start(void *state, struct pms_scope *scope, pmustat_error *error)
{
	struct pms_by_bpf *source = state;
	int ret;

	source->scope = scope;
	source->cgroups = scope->cgroups;
	source->listener = (struct pms_charge_listener){ on_change, on_start, source };
	ret = pms_by_bpf_load(source, error);
	if (ret < 0)
		return ret;
	pms_for_each_cpu(cpu, &scope->cpus) {
		source->charge->cpus[cpu].partition = source->partition_of_cpu[cpu];
		ret = pms_by_bpf_attach_counters(source, cpu);
		if (ret < 0)
			return pms_fail_system(error, ret, "cannot give BPF the events of CPU %d",
					       cpu);
	}
	ret = pms_charge_attach(source->charge, error);
	if (ret >= 0)
		ret = pms_scope_watch(scope, ret, error);
	if (!ret && pms_any_takes_turns(scope))
		ret = pms_turns_open(&source->turns, scope, error);
	else if (!ret)
		ret = pms_rotation_open(&source->counters, source->charge, &source->rotation,
					error);
	if (ret < 0)
		return ret;
	for (size_t i = 0; i < source->counters.count; i++) {
		const struct pms_event *event = source->counters.counter[i].part->event;

		scope->verdict[event->column].follows_task =
			!event->filter && pms_charge_find_stat(event->tracepoint) >= 0;
	}
	if (!source->charge->config.at.task_state)
		pms_cgroup_refuse_preemptions(scope, PMUSTAT_UNSUPPORTED, "it needs Linux 5.14");
	source->resume_hook_until_ns = pms_now_ns() + RESUME_HOOK_NS;
	pms_charge_watch_resumes(source->charge, true);
	return 0;
}

/* Note how the counters of @cpu fared in the bank that it has just left. */
static void note_coverage(struct pms_by_bpf *source, int cpu, bool missed)
{
	const size_t count = source->counters.count;
	struct pms_charge_cpu *state = &source->charge->cpus[cpu];
	const int *fds = pms_by_bpf_fds(source, cpu);

	for (size_t i = 0; i < count; i++) {
		const struct pms_cgroup_counter *counter = &source->counters.counter[i];
		struct pms_bpf_coverage *coverage = &source->coverage[state->partition * count + i];
		uint64_t *waited_ns = &source->waited_ns[cpu * count + i];
		struct pms_reading now;

		if (counter->state != PMS_COUNTER_ACCEPTED ||
		    !pms_cgroup_counter_covers(counter, cpu))
			continue;
		coverage->missed |= state->unreadable[!source->bank][counter->word] || missed;
		if (fds[i] < 0 || read(fds[i], &now, sizeof(now)) != sizeof(now))
			continue;
		coverage->waited |= now.enabled_ns - now.running_ns != *waited_ns ||
				    pms_takes_turns(source->scope, counter->part->group);
		*waited_ns = now.enabled_ns - now.running_ns;
	}
	memset(state->unreadable[!source->bank], 0, PMS_CHARGE_WORDS);
}

static int flush_cpu(struct pms_by_bpf *source, int cpu)
{
	struct pms_charge_cpu *state = &source->charge->cpus[cpu];
	bool unplugged = state->unplugged;
	int ret = pms_charge_flush(source->charge, cpu, source->bank, !unplugged);

	if (ret < 0 && ret != -ENXIO)
		return ret;
	pms_charge_gather(source->charge, cpu, !source->bank);
	note_coverage(source, cpu, unplugged && !ret);
	if (ret < 0)
		state->counting = true;
	if (ret < 0 || !unplugged)
		return 0;

	/* It is back, and needs new counters. */
	state->unplugged = false;
	pms_rotation_forget_cpu(source->rotation, cpu);
	pms_group_close(pms_by_bpf_fds(source, cpu), source->counters.count);
	ret = pms_by_bpf_attach_counters(source, cpu);
	if (!ret)
		ret = pms_charge_flush(source->charge, cpu, source->bank, true);
	return ret == -ENXIO ? 0 : ret;
}

/* The second hook adds to every switch, so it stays only on a kernel that turns out to need it. */
static void check_switches(struct pms_by_bpf *source)
{
	struct pms_charge_shared *shared = source->charge->shared;

	if (__atomic_exchange_n(&shared->switch_missed, 0, __ATOMIC_RELAXED)) {
		source->shortfall = "the kernel did not report a switch between tasks";
		shared->resumed = true;
	}
	pms_charge_watch_resumes(source->charge,
				 shared->resumed || pms_now_ns() < source->resume_hook_until_ns);
}

/* The first read finds a CPU that came before the hook did. */
static const char *missed_cpus(struct pms_by_bpf *source)
{
	struct pms_charge_shared *shared = source->charge->shared;
	const char *missed = !source->started || shared->hotplugged
				     ? pms_cgroups_missed_cpus(source->scope)
				     : NULL;

	if (missed)
		shared->hotplugged = true;
	return missed;
}

/* Turn every CPU to the other bank, and complete the one that they leave. */
static int flush(struct pms_by_bpf *source, pmustat_error *error)
{
	int ret = 0;

	pms_loans_recall(&source->loans, source->charge);
	source->bank = !source->bank;
	pms_for_each_cpu(cpu, &source->scope->cpus)
		if (!ret &&
		    (source->assigned || !pms_charge_skip(source->charge, cpu, source->bank)))
			ret = flush_cpu(source, cpu);
	ret = ret ?: pms_loans_settle(&source->loans, source->charge, !source->bank);
	if (ret < 0)
		return pms_fail_system(error, ret, "cannot collect the counts of every CPU");
	if (ret)
		source->shortfall =
			"a task ran in a new cgroup whose place in the tree was not known";
	source->assigned = false;
	return 0;
}

/* Free the slots that are lent, and let the interval go on in the other bank. */
static int take_back_loans(struct pms_by_bpf *source, pmustat_error *error)
{
	const struct pms_cgroups *cgroups = source->cgroups;
	int ret = flush(source, error);

	for (uint32_t key = 0; !ret && key < cgroups->tree.used; key++)
		if (cgroups->slots[key] != PMUSTAT_SLOT_NONE)
			pms_charge_carry(source->charge, !source->bank, cgroups->slots[key]);
	return ret;
}

static int service(void *state, pmustat_error *error)
{
	struct pms_by_bpf *source = state;
	size_t allowed = TAILQ_EMPTY(&source->cgroups->waiting)
				 ? source->charge->config.slots / LOAN_SHARE
				 : 0;
	int ret = source->loans.count > allowed ? take_back_loans(source, error) : 0;

	if (pms_turns_advance(&source->turns))
		switch_passes(source);
	pms_rotation_service(source->rotation);
	return ret ?: assign_slots(source, error);
}

static void end_interval(struct pms_by_bpf *source)
{
	if (source->charge->config.wake_word)
		memset(source->charge->shared->woken, 0, sizeof(source->charge->shared->woken));
	pms_rotation_restart(source->rotation);
	source->shortfall = missed_cpus(source) ?: source->shortfall;
	if (__atomic_exchange_n(&source->charge->shared->too_deep, 0, __ATOMIC_RELAXED))
		source->shortfall = "a task ran too far below any cgroup with counts of its own";
	check_switches(source);
}

static bool is_removed(const struct pms_cgroups *cgroups, uint32_t key)
{
	return cgroups->node[key] && cgroups->node[key]->cgroup.removed &&
	       cgroups->slots[key] != PMUSTAT_SLOT_NONE;
}

/* Empty the slots for their next turn, and hand those of removed cgroups back to the kernel. */
static int recycle(struct pms_by_bpf *source, uint64_t *slots)
{
	const size_t words = pms_charge_slot_words(source->charge);
	struct pms_cgroups *cgroups = source->cgroups;
	int ret = 0;

	for (uint32_t key = 0; key < cgroups->tree.used && !ret; key++) {
		uint32_t slot = cgroups->slots[key];

		if (slot == PMUSTAT_SLOT_NONE)
			continue;
		memset(slots + slot * words, 0, words * sizeof(uint64_t));
		pms_cgroup_end_interval(cgroups->node[key]);
		if (!is_removed(cgroups, key))
			continue;
		cgroups->slots[key] = PMUSTAT_SLOT_NONE;
		ret = pms_charge_free_slot(source->charge, slot);
	}
	return ret;
}

static int read_source(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct pms_by_bpf *source = state;
	struct pms_cgroups *cgroups = source->cgroups;
	uint64_t *slots;
	int ret = assign_slots(source, error);

	if (ret < 0)
		return ret;
	for (uint32_t key = 0; cgroups->sweep_due && key < cgroups->tree.used; key++)
		if (is_removed(cgroups, key))
			pms_charge_unassign(source->charge, cgroups->node[key]->cgroup.id);
	ret = flush(source, error);
	if (ret < 0)
		return ret;
	end_interval(source);

	slots = pms_charge_slots(source->charge, !source->bank);
	ret = pms_by_bpf_fill(source, slots, grid);
	if (!ret)
		ret = recycle(source, slots);
	if (ret < 0)
		return pms_fail_system(error, ret, "cannot add up the cgroups");
	memset(source->coverage, 0,
	       source->partitions * source->counters.count * sizeof(*source->coverage));
	source->shortfall = NULL;
	source->started = true;
	return assign_slots(source, error);
}

const struct pms_cgroup_method pms_by_bpf_method = { sizeof(struct pms_by_bpf), start, read_source,
						     service, close_source };

int pms_bpf_probe(pmustat_error *error)
{
	struct pms_charge_config config = {
		.cpus = 1,
		.slots = 1,
		.partitions = 1,
		.width = PMS_CHARGE_FIRST_WORD + 3,
		.word = { PMS_WORD_CLOCK, [PMS_CHARGE_FIRST_WORD] = PMS_WORD_TIMED_COUNTER,
			  PMS_WORD_ENABLED, PMS_WORD_WAITED },
	};
	struct pms_charge *charge = NULL;
	bool timed = pms_charge_load(&config, NULL, &charge, error) == 0;
	int ret;

	config.word[PMS_CHARGE_FIRST_WORD] = PMS_WORD_CLOCKED_COUNTER;
	ret = timed ? 0 : pms_charge_load(&config, NULL, &charge, error);
	pms_charge_unload(charge);
	return ret < 0 ? ret : timed;
}
