// SPDX-License-Identifier: MIT
// Loading charge.bpf.c, and driving it.
#include "sources/cgroup/program.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "base/text.h"

/* Room for about 9,000 changes between two services. */
#define CHANGE_BYTES (512 << 10)

extern const struct pms_bpf_image pms_charge_image;

enum map {
	SHARED,
	CPUS,
	DELTAS,
	SLOTS,
	COUNTERS,
	ENTRIES,
	FREE_SLOTS,
	PROGRAMS,
	CHANGES,
	MAPS
};

struct hook {
	const char *tracepoint, *program;
};

static const struct hook switch_hook = { "sched_switch", "pms_charge" };

static const struct hook hooks[] = {
	{ "cgroup_mkdir", "pms_mkdir" },	  { "cgroup_rmdir", "pms_rmdir" },
	{ "cgroup_attach_task", "pms_catch_up" }, { "cgroup_attach_task", "pms_moved" },
	{ "cpuhp_enter", "pms_unplug" },
};

#define STAT_HOOK(index, name) { "sched_stat_" #name, "pms_stat_" #name },
static const struct hook stat_hooks[] = { PMS_CHARGE_STATS(STAT_HOOK) };

static const struct hook wake_hooks[] = { { "sched_wakeup", "pms_woken" },
					  { "sched_wakeup_new", "pms_woken" },
					  { "cgroup_attach_task", "pms_moved_in" } };

struct program {
	struct pms_charge charge; /* first */
	struct pms_bpf object;
	struct pms_bpf_map map[MAPS];
	int resume_fd, charge_fd;
	const struct pms_charge_listener *listener; /* while loading */
	int hook_error;
};

static struct program *program_of(struct pms_charge *charge)
{
	return (struct program *)charge;
}

static void describe_maps(struct program *program)
{
	const struct pms_charge_config *config = &program->charge.config;
	const uint64_t cpus = config->cpus, word = sizeof(uint64_t);
	const struct pms_bpf_map maps[MAPS] = {
		[SHARED] = { ".bss", 1, sizeof(struct pms_charge_shared), .mapped = true },
		[CPUS] = { "pms_cpus", cpus, sizeof(struct pms_charge_cpu), .mapped = true },
		[DELTAS] = { "pms_deltas", cpus * PMS_CHARGE_CPU_DELTAS,
			     PMS_CHARGE_DELTA_WORDS(config->width) * word, .mapped = true },
		[SLOTS] = { "pms_slots", UINT64_C(2) * config->slots * config->partitions,
			    config->width * word, .mapped = true },
		[COUNTERS] = { "pms_counters", .entries = cpus * config->width },
		[ENTRIES] = { "pms_entries", .entries = config->slots + config->lends },
		[FREE_SLOTS] = { "pms_free_slots", .entries = config->slots },
		[PROGRAMS] = { "pms_programs", .entries = 1 },
		[CHANGES] = { "pms_changes", .entries = CHANGE_BYTES },
	};

	memcpy(program->map, maps, sizeof(maps));
}

static int attach(struct program *program, const struct hook *hook)
{
	return pms_bpf_hook(&program->object, hook->program, hook->tracepoint);
}

/* A kernel with none of these still works: pms_moved() then finds the moves, late. */
static int attach_to_calls(struct program *program)
{
	int ret = pms_bpf_hook_calls(&program->object, "pms_catch_up");

	return ret == -ENOENT ? 0 : ret;
}

/* No CPU is counting yet, so the hooks only tell of changes to the tree. */
static int attach_all_but_switches(struct program *program)
{
	const struct pms_charge_config *config = &program->charge.config;
	int ret = 0;

	for (size_t i = 0; !ret && i < PMS_COUNT(hooks); i++)
		ret = attach(program, &hooks[i]);
	for (size_t i = 0; !ret && i < PMS_COUNT(stat_hooks); i++)
		if (config->stat_word[i])
			ret = attach(program, &stat_hooks[i]);
	for (size_t i = 0; !ret && config->wake_word && i < PMS_COUNT(wake_hooks); i++)
		ret = attach(program, &wake_hooks[i]);
	return ret ?: attach_to_calls(program);
}

/* All that can be done while the kernel verifies pms_charge(). */
static void prepare(void *context)
{
	struct program *program = context;
	const struct pms_charge_listener *listener = program->listener;

	program->charge.shared = program->map[SHARED].memory;
	program->charge.cpus = program->map[CPUS].memory;
	program->charge.deltas = program->map[DELTAS].memory;
	program->charge.slots = program->map[SLOTS].memory;
	for (unsigned int cpu = 0; cpu < program->charge.config.cpus; cpu++)
		program->charge.cpus[cpu].slot = PMS_CHARGE_NO_SLOT;
	program->hook_error = pms_bpf_open_ring(&program->object, &program->map[CHANGES],
						listener->on_change, listener->context)
				      ?: attach_all_but_switches(program);
	if (!program->hook_error)
		listener->on_start(listener->context);
}

static int load(struct program *program, pmustat_error *error)
{
	struct pms_charge_offsets *at = &program->charge.config.at;
	const struct pms_btf_field fields[] = {
		{ "task_struct", "pid", &at->task_pid },
		{ "task_struct", "se", &at->task_entity },
		{ "task_struct", "cgroups", &at->task_set },
		{ "sched_entity", "exec_start", &at->entity_stamp },
		{ "css_set", "dfl_cgrp", &at->set_cgroup },
		{ "cgroup", "self", &at->cgroup_state },
		{ "cgroup", "kn", &at->cgroup_node },
		{ "cgroup", "root", &at->cgroup_root },
		{ "cgroup_subsys_state", "parent", &at->state_parent },
		{ "cgroup_root", "hierarchy_id", &at->root_hierarchy },
		{ "kernfs_node", "id", &at->node_id },
		{ "kernfs_node", "name", &at->node_name },
		{ "task_struct", "flags", &at->task_flags },
		{ "task_struct", "?__state", &at->task_state },
		{ "sched_entity", "?cfs_rq", &at->entity_queue },
		{ "cfs_rq", "?throttle_count", &at->queue_throttled },
	};
	const char *unused[PMS_COUNT(stat_hooks) + PMS_COUNT(wake_hooks) + 1] = { 0 };
	size_t count = 0;
	const struct pms_bpf_spec spec = {
		.image = &pms_charge_image,
		.fields = fields,
		.field_count = PMS_COUNT(fields),
		.word_type = &at->word_type,
		.constants = &program->charge.config,
		.constants_size = sizeof(program->charge.config),
		.maps = program->map,
		.map_count = MAPS,
		.unused = unused,
		.smaller = "lower --max-cgroups",
		.slow = "pms_charge",
		.meanwhile = program->listener ? prepare : NULL,
		.context = program,
	};

	for (size_t i = 0; i < PMS_COUNT(stat_hooks); i++)
		if (!program->charge.config.stat_word[i])
			unused[count++] = stat_hooks[i].program;
	for (size_t i = 0; !program->charge.config.wake_word && i < PMS_COUNT(wake_hooks); i++)
		unused[count++] = wake_hooks[i].program;
	describe_maps(program);
	return pms_bpf_load(&program->object, &spec, error);
}

int pms_charge_load(const struct pms_charge_config *config,
		    const struct pms_charge_listener *listener, struct pms_charge **charge,
		    pmustat_error *error)
{
	struct program *program = calloc(1, sizeof(*program));
	int ret;

	if (!program)
		return pms_no_memory(error);
	program->charge.config = *config;
	program->listener = listener;
	program->resume_fd = -1;
	*charge = &program->charge;
	ret = load(program, error);
	if (ret < 0) {
		pms_charge_unload(*charge);
		*charge = NULL;
		return ret;
	}
	program->charge_fd = pms_bpf_program(&program->object, "pms_charge");
	return 0;
}

void pms_charge_unload(struct pms_charge *charge)
{
	struct program *program = program_of(charge);

	if (!program)
		return;
	pms_bpf_unhook(&program->object);
	pms_close(program->resume_fd);
	pms_bpf_unload(&program->object);
	free(program);
}

int pms_charge_find_stat(const char *tracepoint)
{
	for (size_t i = 0; tracepoint && i < PMS_COUNT(stat_hooks); i++)
		if (pms_starts_with(tracepoint, "sched:") &&
		    !strcmp(tracepoint + strlen("sched:"), stat_hooks[i].tracepoint))
			return i;
	return -1;
}

int pms_charge_attach(struct pms_charge *charge, pmustat_error *error)
{
	struct program *program = program_of(charge);
	int ret = program->hook_error;

	if (!ret)
		ret = pms_bpf_put(&program->object, PROGRAMS, 0, program->charge_fd);
	if (!ret)
		ret = attach(program, &switch_hook);
	return ret < 0 ? pms_bpf_fail(ret, error) : program->map[CHANGES].fd;
}

void pms_charge_watch_resumes(struct pms_charge *charge, bool wanted)
{
	struct program *program = program_of(charge);

	if (wanted == (program->resume_fd >= 0))
		return;
	pms_close(program->resume_fd);
	program->resume_fd =
		wanted ? pms_bpf_attach(&program->object, "pms_catch_up", "sched_exit_tp") : -1;
}

int pms_charge_drain(struct pms_charge *charge)
{
	return pms_bpf_consume(&program_of(charge)->object);
}

int pms_charge_set_counter(struct pms_charge *charge, int cpu, unsigned int word, int fd)
{
	struct program *program = program_of(charge);
	uint32_t key = cpu * charge->config.width + word;

	if (fd >= 0)
		return pms_bpf_put(&program->object, COUNTERS, key, fd);
	program->object.lib.bpf_map_delete_elem(program->map[COUNTERS].fd, &key);
	return 0;
}

int pms_charge_flush(struct pms_charge *charge, int cpu, unsigned int bank, bool counting)
{
	struct program *program = program_of(charge);
	union pms_charge_cause flush = { .flush = { PMS_CHARGE_FLUSH, bank, counting } };
	int ret;

	do
		ret = pms_bpf_run(&program->object, program->charge_fd, cpu, &flush, sizeof(flush));
	while (ret == PMS_CHARGE_AGAIN);

	/* Nothing runs there, so its state can be set from here. */
	if (ret == -ENXIO) {
		charge->cpus[cpu].slot = PMS_CHARGE_NO_SLOT;
		charge->cpus[cpu].bank = bank;
		charge->cpus[cpu].counting = counting;
	}
	return ret;
}

static bool is_quiet(const struct pms_charge_cpu *state)
{
	return !__atomic_load_n(&state->charging, __ATOMIC_SEQ_CST) && !state->moved_ns &&
	       state->counting && !state->unplugged;
}

/* A CPU sets its flag before it looks at its bank. So if it is still quiet, it sees the new one. */
bool pms_charge_skip(struct pms_charge *charge, int cpu, unsigned int bank)
{
	struct pms_charge_cpu *state = &charge->cpus[cpu];

	if (!is_quiet(state))
		return false;
	__atomic_store_n(&state->bank, bank, __ATOMIC_SEQ_CST);
	return is_quiet(state);
}

void pms_charge_gather(struct pms_charge *charge, int cpu, unsigned int bank)
{
	const size_t width = charge->config.width, stride = PMS_CHARGE_DELTA_WORDS(width);
	const size_t first = (size_t)cpu * PMS_CHARGE_CPU_DELTAS + (size_t)bank * PMS_CHARGE_DELTAS;
	uint64_t *partition = pms_charge_slots(charge, bank) + charge->cpus[cpu].partition * width;

	for (size_t i = first; i < first + PMS_CHARGE_DELTAS; i++) {
		struct pms_charge_delta *delta = (void *)(charge->deltas + i * stride);
		uint64_t *slot;

		if (delta->slot == PMS_CHARGE_NO_SLOT)
			continue;
		slot = partition + delta->slot * pms_charge_slot_words(charge);
		delta->slot = PMS_CHARGE_NO_SLOT;
		for (size_t word = 0; word < width; word++) {
			slot[word] += delta->word[word];
			delta->word[word] = 0;
		}
	}
}

void pms_charge_carry(struct pms_charge *charge, unsigned int bank, uint32_t slot)
{
	uint64_t *from = pms_charge_slots(charge, bank) + slot * pms_charge_slot_words(charge);
	uint64_t *to = pms_charge_slots(charge, !bank) + slot * pms_charge_slot_words(charge);

	for (size_t i = 0; i < pms_charge_slot_words(charge); i++) {
		if (from[i])
			__atomic_fetch_add(to + i, from[i], __ATOMIC_RELAXED);
		from[i] = 0;
	}
}

static void invalidate_caches(struct pms_charge *charge)
{
	__atomic_fetch_add(&charge->shared->generation, 1, __ATOMIC_SEQ_CST);
}

static int set_entry(struct pms_charge *charge, uint64_t id, uint32_t levels, uint32_t slot,
		     uint64_t how)
{
	struct program *program = program_of(charge);
	struct pms_charge_entry entry = { slot, levels };

	return program->object.lib.bpf_map_update_elem(program->map[ENTRIES].fd, &id, &entry, how);
}

/* The kernel gives a slot only below a cgroup that has one, so it has given none of these. */
int pms_charge_assign_first(struct pms_charge *charge, const uint64_t *ids,
			    const struct pms_charge_entry *entries, uint32_t count)
{
	struct program *program = program_of(charge);
	int ret = 0;

	charge->shared->first_new_slot = count;
	if (count)
		ret = program->object.lib.bpf_map_update_batch(program->map[ENTRIES].fd, ids,
							       entries, &count, NULL);
	invalidate_caches(charge);
	return ret;
}

/* Used slots come first, so that the memory of the rest is never touched. */
static int take_slot(struct program *program, uint32_t *slot)
{
	uint32_t *first_new = &program->charge.shared->first_new_slot;
	int ret = program->object.lib.bpf_map_lookup_and_delete_elem(program->map[FREE_SLOTS].fd,
								     NULL, slot);

	if (ret != -ENOENT)
		return ret;
	*slot = __atomic_load_n(first_new, __ATOMIC_SEQ_CST);
	while (*slot < program->charge.config.slots)
		if (__atomic_compare_exchange_n(first_new, slot, *slot + 1, false, __ATOMIC_SEQ_CST,
						__ATOMIC_SEQ_CST))
			return 0;
	return -ENOSPC;
}

int pms_charge_assign(struct pms_charge *charge, uint64_t id, uint32_t levels, uint32_t *slot)
{
	int ret = take_slot(program_of(charge), slot);

	if (ret < 0)
		return ret;
	ret = set_entry(charge, id, levels, *slot, BPF_NOEXIST);
	if (ret < 0)
		pms_charge_free_slot(charge, *slot);
	else
		invalidate_caches(charge);
	return ret;
}

int pms_charge_set_levels(struct pms_charge *charge, uint64_t id, uint32_t levels, uint32_t slot)
{
	return set_entry(charge, id, levels, slot, BPF_ANY);
}

void pms_charge_unassign(struct pms_charge *charge, uint64_t id)
{
	struct program *program = program_of(charge);

	program->object.lib.bpf_map_delete_elem(program->map[ENTRIES].fd, &id);
	invalidate_caches(charge);
}

int pms_charge_free_slot(struct pms_charge *charge, uint32_t slot)
{
	struct program *program = program_of(charge);

	return program->object.lib.bpf_map_update_elem(program->map[FREE_SLOTS].fd, NULL, &slot,
						       BPF_ANY);
}
