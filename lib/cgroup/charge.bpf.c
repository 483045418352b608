// SPDX-License-Identifier: MIT
// In the kernel: charge each slice of a CPU's counts to one cgroup's row, and give rows to
// newborns.
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#include "charge.h"

#define LARGEST_ERRNO 4095
#define HOTPLUG_OFFLINE 0

/* The few fields that are read. Their offsets come from the running kernel's BTF. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct kernfs_node {
	const char *name;
	__u64 id;
};

struct cgroup_root {
	int hierarchy_id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
	struct cgroup_root *root;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct sched_entity {
	__u64 exec_start;
};

struct task_struct {
	int pid;
	struct sched_entity se;
	struct css_set *cgroups;
};
#pragma clang attribute pop

const volatile struct pms_bpf_shape shape SEC(".rodata");
volatile struct pms_bpf_shared shared;

/* The loader sets the sizes that are missing here. */
#define MAP(name, kind, key_bytes, value_bytes, flags) \
	struct {                                       \
		__uint(type, kind);                    \
		__uint(key_size, key_bytes);           \
		__uint(value_size, value_bytes);       \
		__uint(map_flags, flags);              \
	} name SEC(".maps") /* NOLINT(bugprone-macro-parentheses) */

MAP(pms_cpus, BPF_MAP_TYPE_ARRAY, 4, sizeof(struct pms_bpf_cpu), BPF_F_MMAPABLE);
MAP(pms_tallies, BPF_MAP_TYPE_ARRAY, 4, 0, BPF_F_MMAPABLE); /* by CPU, bank and row's low bits */
MAP(pms_rows, BPF_MAP_TYPE_ARRAY, 4, 0, BPF_F_MMAPABLE);    /* by bank, row and lane */
MAP(pms_counters, BPF_MAP_TYPE_PERF_EVENT_ARRAY, 4, 4, 0);  /* by CPU and word */
MAP(pms_holders, BPF_MAP_TYPE_HASH, 8, sizeof(struct pms_bpf_holder), 0);
MAP(pms_spare_rows, BPF_MAP_TYPE_STACK, 0, 4, 0);
MAP(pms_news, BPF_MAP_TYPE_RINGBUF, 0, 0, 0);

static __always_inline struct pms_bpf_cpu *this_cpu(__u32 *number)
{
	*number = bpf_get_smp_processor_id();
	return bpf_map_lookup_elem(&pms_cpus, number);
}

/* The row of the lowest cgroup, from @cgroup upwards, that has one. */
static __always_inline __u32 climb(struct cgroup *cgroup)
{
	struct cgroup_subsys_state *at = &cgroup->self;

#pragma nounroll
	for (int step = 0; step < PMS_BPF_CLIMB; step++) {
		__u64 id = at->cgroup->kn->id;
		struct pms_bpf_holder *holder = bpf_map_lookup_elem(&pms_holders, &id);

		if (holder)
			return holder->row;
		at = at->parent;
		if (!at)
			return PMS_BPF_NO_ROW;
	}
	shared.too_deep = 1;
	return PMS_BPF_NO_ROW;
}

/* Remembering the answer keeps the cost flat for cgroups that are folded or not watched. */
static __always_inline __u32 row_for(struct pms_bpf_cpu *cpu, struct cgroup *cgroup, __u64 id)
{
	struct pms_bpf_known *known =
		&cpu->known[id * 0x9e3779b97f4a7c15ULL >> (64 - PMS_BPF_KNOWN_BITS)];
	__u32 generation = shared.generation;

	if (known->id != id || known->generation != generation) {
		known->id = id;
		known->generation = generation;
		known->row = climb(cgroup);
	}
	return known->row;
}

/* This CPU's tally for the running row, after moving any other row's counts out of it. */
static __always_inline struct pms_bpf_tally *claim_tally(struct pms_bpf_cpu *cpu, __u32 number)
{
	__u32 key = (number * 2 + cpu->bank) * PMS_BPF_TALLIES + cpu->row % PMS_BPF_TALLIES;
	struct pms_bpf_tally *tally = bpf_map_lookup_elem(&pms_tallies, &key);
	__u64 *row;

	if (!tally || tally->row == cpu->row)
		return tally;

	key = (cpu->bank * shape.rows + (__u32)tally->row) * shape.lanes + cpu->lane;
	row = bpf_map_lookup_elem(&pms_rows, &key);
	if (!row)
		return NULL;
	for (__u32 i = 0; i < shape.width; i++) {
		__sync_fetch_and_add(&row[i], tally->word[i]);
		tally->word[i] = 0;
	}
	tally->row = cpu->row;
	return tally;
}

static __always_inline void advance(struct pms_bpf_cpu *cpu, struct pms_bpf_tally *tally, __u32 i,
				    __u64 now)
{
	if (tally)
		tally->word[i] += now - cpu->last[i];
	cpu->last[i] = now;
}

static __always_inline void read_word(struct pms_bpf_cpu *cpu, __u32 number,
				      struct pms_bpf_tally *tally, __u32 i)
{
	__u32 index = number * shape.width + i;
	struct bpf_perf_event_value timed;
	__u64 count;

	switch (shape.word[i]) {
	case PMS_WORD_SWITCHES:
		advance(cpu, tally, i, cpu->switches);
		return;
	case PMS_WORD_CGROUP_SWITCHES:
		advance(cpu, tally, i, cpu->cgroup_switches);
		return;
	case PMS_WORD_COUNTER:
		count = bpf_perf_event_read(&pms_counters, index);
		if (count >= (__u64)-LARGEST_ERRNO)
			break;
		advance(cpu, tally, i, count);
		return;
	case PMS_WORD_TIMED_COUNTER:
		if (bpf_perf_event_read_value(&pms_counters, index, &timed, sizeof(timed)))
			break;
		advance(cpu, tally, i, timed.counter);
		advance(cpu, tally, i + 1, timed.enabled);
		advance(cpu, tally, i + 2, timed.enabled - timed.running);
		return;
	default:
		return;
	}
	cpu->unreadable[cpu->bank & 1][i] = 1;
}

/*
 * End a slice and begin the next. One that runs from switch to switch is timed by the scheduler's
 * own clock, @task_ns, and so agrees with cpu.stat however short it is. That clock stands still
 * between ticks, so a slice that is cut by a flush or a move is timed by the wall.
 */
static __always_inline void settle(struct pms_bpf_cpu *cpu, __u32 number, __u64 task_ns)
{
	struct pms_bpf_tally *tally = cpu->row == PMS_BPF_NO_ROW ? NULL : claim_tally(cpu, number);
	__u64 wall_ns = bpf_ktime_get_ns();
	__s64 spent = task_ns && cpu->task_ns ? task_ns - cpu->task_ns : wall_ns - cpu->wall_ns;

	if (tally && !cpu->idle && spent > 0)
		tally->word[0] += spent;
	cpu->wall_ns = wall_ns;
	cpu->task_ns = task_ns;
	for (__u32 i = 1; i < shape.width; i++)
		read_word(cpu, number, tally, i);
}

/* Picking a task stamps it with the time, as does putting one back; idle may go unstamped. */
static __always_inline __u64 scheduler_ns(struct task_struct *previous, struct task_struct *next)
{
	__u64 out = previous->pid ? previous->se.exec_start : 0;
	__u64 in = next->pid ? next->se.exec_start : 0;

	return out > in ? out : in;
}

/*
 * The kernel's own switch events fire just after this tracepoint and would be charged to the
 * incoming task, so they are counted here instead.
 */
SEC("tp_btf/sched_switch")
int pms_switch(__u64 *argument)
{
	struct task_struct *previous = (void *)argument[1], *next = (void *)argument[2];
	struct cgroup *cgroup = next->cgroups->dfl_cgrp;
	__u32 number, row, idle = !next->pid;
	struct pms_bpf_cpu *cpu = this_cpu(&number);
	__u64 id = cgroup->kn->id;

	if (!cpu || !cpu->counting)
		return 0;
	cpu->switches++;
	if (id == cpu->id && idle == cpu->idle)
		return 0;

	cpu->cgroup_switches += id != cpu->id;
	row = row_for(cpu, cgroup, id);
	if (row != cpu->row || (row != PMS_BPF_NO_ROW && idle != cpu->idle))
		settle(cpu, number, scheduler_ns(previous, next));
	cpu->id = id;
	cpu->row = row;
	cpu->idle = idle;
	return 0;
}

/*
 * Runs when a task has been moved, perhaps the running one, and on each CPU before a read. Like a
 * switch, a move is traced with interrupts off, so a flush never lands in the middle of either.
 */
SEC("raw_tp/cgroup_attach_task")
int pms_flush(struct pms_bpf_flush *flush)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct cgroup *cgroup = task->cgroups->dfl_cgrp;
	__u32 number;
	struct pms_bpf_cpu *cpu = this_cpu(&number);
	__u64 id = cgroup->kn->id;

	if (!cpu || (flush->cgroup && (!cpu->counting || id == cpu->id)))
		return 0;

	if (!cpu->counting)
		cpu->row = PMS_BPF_NO_ROW;
	settle(cpu, number, 0);
	if (!flush->cgroup) {
		cpu->bank = flush->bank;
		cpu->counting = flush->counting;
	}
	cpu->id = id;
	cpu->idle = !task->pid;
	cpu->row = row_for(cpu, cgroup, id);
	return 0;
}

static __always_inline bool send(struct pms_bpf_news *news, __u64 name_size)
{
	if (!bpf_ringbuf_output(&pms_news, news, offsetof(struct pms_bpf_news, name) + name_size,
				0))
		return true;
	shared.news_lost = 1;
	return false;
}

/* No task can join a cgroup before this has run, so its row is exact from birth. */
SEC("tp_btf/cgroup_mkdir")
int pms_birth(__u64 *argument)
{
	struct cgroup *cgroup = (void *)argument[0];
	struct pms_bpf_news news = {
		.id = cgroup->kn->id,
		.parent_id = cgroup->self.parent->cgroup->kn->id,
	};
	long size = bpf_probe_read_kernel_str(news.name, sizeof(news.name), cgroup->kn->name);
	struct pms_bpf_holder *parent = bpf_map_lookup_elem(&pms_holders, &news.parent_id);
	struct pms_bpf_holder child = { .levels = parent ? parent->levels - 1 : 0 };
	bool sent;

	if (cgroup->root->hierarchy_id || size < 1 || size > (long)sizeof(news.name))
		return 0;

	if (!child.levels || bpf_map_pop_elem(&pms_spare_rows, &child.row))
		child.row = PMS_BPF_NO_ROW;
	news.row = child.row;
	sent = send(&news, size);
	if (child.row == PMS_BPF_NO_ROW)
		return 0;

	/* A row that the library has not heard of would never be read. */
	if (sent)
		bpf_map_update_elem(&pms_holders, &news.id, &child, BPF_ANY);
	else
		bpf_map_push_elem(&pms_spare_rows, &child.row, 0);
	return 0;
}

SEC("tp_btf/cgroup_rmdir")
int pms_death(__u64 *argument)
{
	struct cgroup *cgroup = (void *)argument[0];
	struct pms_bpf_news news = { .id = cgroup->kn->id };

	if (!cgroup->root->hierarchy_id)
		send(&news, 0);
	return 0;
}

/* A CPU that goes offline loses its counters for good, and reading them does not say so. */
SEC("raw_tp/cpuhp_enter")
int pms_unplug(__u64 *argument)
{
	__u32 number = argument[0], target = argument[1];
	struct pms_bpf_cpu *cpu = bpf_map_lookup_elem(&pms_cpus, &number);

	if (cpu && target == HOTPLUG_OFFLINE)
		cpu->unplugged = 1;
	return 0;
}

/* Called, never attached: make spare a batch of the rows just below argument[0]. */
SEC("raw_tp")
int pms_stock(__u64 *argument)
{
	__u32 row = argument[0];

#pragma nounroll
	for (int i = 0; i < PMS_BPF_STOCK_BATCH && row; i++) {
		row--;
		bpf_map_push_elem(&pms_spare_rows, &row, 0);
	}
	return 0;
}

char pms_license[] SEC("license") = "Dual MIT/GPL";
