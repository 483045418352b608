// SPDX-License-Identifier: MIT
// In the kernel: charge each slice of a CPU's counts to one slot, and give slots to new cgroups.
#include "sources/bpf/kernel.bpf.h"

#include "sources/cgroup/charge.h"

#define HOTPLUG_OFFLINE 0
#define ROOT_CGROUP_ID 1
#define TASK_RUNNING 0
#define PF_KTHREAD 0x00200000
#define IN_STEP_NS 200000

/* A step of a climb gives the next cgroup's address, or a slot in a word that can be no address. */
#define ARRIVED(slot) ((__u64)(slot) << 1 | 1)
#define HAS_ARRIVED(step) ((step)&1)
/* No ancestor has an entry. As a slot, this is PMS_CHARGE_NO_SLOT. */
#define OUTSIDE ARRIVED(1ULL << 32 | PMS_CHARGE_NO_SLOT)

/* What a CPU is doing with interrupts on. Whatever interrupts that must keep out. */
enum busy {
	FREE,
	FLUSHING,
	RESUMING,
	MOVING
};

/* Why a CPU turns to another task. */
enum turn {
	BY_MOVE,
	BY_FLUSH, /* the slice ends even if the slot is the same */
	BY_SWITCH,
	BY_PREEMPTION
};

#define FAST(type, address) PEEK_FAST(type, address, config.at.word_type)

const volatile struct pms_charge_config config SEC(".rodata");
volatile struct pms_charge_shared shared;

MAP(pms_cpus, BPF_MAP_TYPE_ARRAY, 4, sizeof(struct pms_charge_cpu), BPF_F_MMAPABLE);
MAP(pms_deltas, BPF_MAP_TYPE_ARRAY, 4, 0, BPF_F_MMAPABLE); /* by CPU, bank and slot's low bits */
MAP(pms_slots, BPF_MAP_TYPE_ARRAY, 4, 0, BPF_F_MMAPABLE);  /* by bank, slot and partition */
MAP(pms_counters, BPF_MAP_TYPE_PERF_EVENT_ARRAY, 4, 4, 0); /* by CPU and word */
MAP(pms_entries, BPF_MAP_TYPE_HASH, 8, sizeof(struct pms_charge_entry), 0);
MAP(pms_free_slots, BPF_MAP_TYPE_STACK, 0, 4, 0);
MAP(pms_programs, BPF_MAP_TYPE_PROG_ARRAY, 4, 4, 0); /* pms_charge() alone */
MAP(pms_changes, BPF_MAP_TYPE_RINGBUF, 0, 0, 0);

static __always_inline struct pms_charge_cpu *this_cpu(__u32 *number)
{
	*number = bpf_get_smp_processor_id();
	return bpf_map_lookup_elem(&pms_cpus, number);
}

static __always_inline __u64 hash(__u64 address, int bits)
{
	return address * 0x9e3779b97f4a7c15ULL >> (64 - bits);
}

static __always_inline __u64 cgroup_of(__u64 task)
{
	return PEEK(__u64, PEEK(__u64, task + config.at.task_set) + config.at.set_cgroup);
}

static __always_inline __u64 node_of(__u64 cgroup)
{
	return PEEK(__u64, cgroup + config.at.cgroup_node);
}

static __always_inline __u64 id_of(__u64 cgroup)
{
	return PEEK(__u64, node_of(cgroup) + config.at.node_id);
}

static __always_inline __u64 parent_of(__u64 cgroup)
{
	__u64 state = PEEK(__u64, cgroup + config.at.cgroup_state + config.at.state_parent);

	return state ? state - config.at.cgroup_state : 0;
}

static __always_inline bool is_cgroup2(__u64 cgroup)
{
	return !PEEK(int, PEEK(__u64, cgroup + config.at.cgroup_root) + config.at.root_hierarchy);
}

/*
 * Climb from a cgroup to the lowest ancestor with a slot. A loop is verified once for each turn,
 * so three nested ones reach 512 levels at the price of 24.
 */
SEPARATE __u64 pms_climb_1(__u64 cgroup)
{
	__u64 parent = parent_of(cgroup), id = id_of(parent);
	struct pms_charge_entry *entry = bpf_map_lookup_elem(&pms_entries, &id);

	if (!parent)
		return OUTSIDE;
	return entry ? ARRIVED(entry->slot) : parent;
}

#define EIGHT_TIMES(name, inner)                                \
	SEPARATE __u64 name(__u64 at)                           \
	{                                                       \
		for (int i = 0; i < 8 && !HAS_ARRIVED(at); i++) \
			at = inner(at);                         \
		return at;                                      \
	}

EIGHT_TIMES(pms_climb_8, pms_climb_1)
EIGHT_TIMES(pms_climb_64, pms_climb_8)
EIGHT_TIMES(pms_climb_512, pms_climb_64)

static __always_inline __u32 find_slot(__u64 cgroup, __u64 id)
{
	struct pms_charge_entry *entry = bpf_map_lookup_elem(&pms_entries, &id);
	__u64 end;

	if (entry)
		return entry->slot;
	end = pms_climb_512(cgroup);
	if (HAS_ARRIVED(end))
		return end >> 1;
	shared.too_deep = 1;
	return PMS_CHARGE_NO_SLOT;
}

/*
 * Each CPU caches cgroups by address. That saves reads and a lookup at most switches, and keeps
 * the cost flat for cgroups that are folded or not watched, however deep they are.
 */
static __always_inline struct pms_charge_cached *cached_at(struct pms_charge_cpu *cpu, __u64 cgroup)
{
	return &cpu->cache[hash(cgroup, PMS_CHARGE_CACHE_BITS)];
}

SEPARATE int pms_fill_cache(__u64 cgroup)
{
	__u32 number;
	struct pms_charge_cpu *cpu = this_cpu(&number);
	struct pms_charge_cached *cached;

	if (!cpu)
		return 0;
	cached = cached_at(cpu, cgroup);
	cached->cgroup = cgroup;
	cached->generation = shared.generation;
	cached->id = id_of(cgroup);
	cached->slot = find_slot(cgroup, cached->id);
	return 0;
}

static __always_inline bool is_idle(struct pms_charge_cpu *cpu, __u64 task)
{
	if (!cpu->idle_task && !PEEK(int, task + config.at.task_pid))
		cpu->idle_task = task;
	return task == cpu->idle_task;
}

static __always_inline __u64 *slot_words(const struct pms_charge_cpu *cpu, __u32 slot)
{
	__u32 key = (cpu->bank * config.slots + slot) * config.partitions + cpu->partition;

	return slot == PMS_CHARGE_NO_SLOT ? NULL : bpf_map_lookup_elem(&pms_slots, &key);
}

/* Move the counts in a delta to their slot, to make way for the running one. */
SEPARATE int pms_evict(__u32 key)
{
	struct pms_charge_delta *delta = bpf_map_lookup_elem(&pms_deltas, &key);
	struct pms_charge_cpu *cpu = this_cpu(&key);
	__u64 *slot;

	if (!delta || !cpu)
		return 0;
	slot = slot_words(cpu, delta->slot);
	delta->slot = cpu->slot;
	if (!slot)
		return 0;
	for (__u64 i = 0; i < config.width; i++) {
		if (delta->word[i])
			__sync_fetch_and_add(&slot[i], delta->word[i]);
		delta->word[i] = 0;
	}
	return 0;
}

/* Read what word @i counts, with the times of one that may multiplex. */
static __always_inline bool read_counter(const struct pms_charge_cpu *cpu, __u64 number, __u64 i,
					 __u64 kind, struct bpf_perf_event_value *now)
{
	__u64 index = number * config.width + i;

	if (kind == PMS_WORD_TIMED_COUNTER)
		return !bpf_perf_event_read_value(&pms_counters, index, now, sizeof(*now));
	now->counter = bpf_perf_event_read(&pms_counters, index);
	if (kind == PMS_WORD_COUNTER)
		return !FAILED(now->counter);
	now->enabled = cpu->wall_ns;
	now->running = bpf_perf_event_read(&pms_counters, index + 1);
	return !FAILED(now->counter) && !FAILED(now->running);
}

static __always_inline void advance(__u64 *word, __u64 *last, __u64 now)
{
	*word += now - *last;
	*last = now;
}

static __always_inline void read_word(struct pms_charge_cpu *cpu, __u64 number,
				      struct pms_charge_delta *delta, __u64 i)
{
	__u64 kind = config.word[i], *word = &delta->word[i], *last = &cpu->last[i];
	struct bpf_perf_event_value now;

	if (kind < PMS_WORD_SWITCHES)
		return;
	if (kind < PMS_WORD_COUNTER) {
		now.counter = cpu->own[kind - PMS_WORD_SWITCHES];
	} else if (!read_counter(cpu, number, i, kind, &now)) {
		cpu->unreadable[cpu->bank & 1][i] = 1;
		return;
	}
	advance(word, last, now.counter);
	if (kind > PMS_WORD_COUNTER) {
		advance(word + 1, last + 1, now.enabled);
		advance(word + 2, last + 2, now.enabled - now.running);
	}
}

/*
 * A slice that runs from switch to switch is timed by the scheduler's own clock, read from the task
 * @stamped, and so agrees with cpu.stat however short it is. That clock stands still between ticks,
 * so a slice that is cut by a flush or a move is timed by the wall clock.
 */
static __always_inline __u64 time_slice(struct pms_charge_cpu *cpu, __u64 stamped)
{
	__u64 task_ns =
		stamped ? FAST(__u64, stamped + config.at.task_entity + config.at.entity_stamp) : 0;
	__s64 spent = task_ns - cpu->task_ns;

	/* Over a short while the two clocks keep step, and reading the wall clock is not free. */
	if (cpu->task_ns && task_ns - cpu->compared_ns < IN_STEP_NS && !config.true_wall) {
		cpu->wall_ns += spent;
	} else {
		__u64 wall_ns = bpf_ktime_get_ns();

		if (!task_ns || !cpu->task_ns)
			spent = wall_ns - cpu->wall_ns;
		cpu->wall_ns = wall_ns;
		cpu->compared_ns = task_ns;
	}
	cpu->task_ns = task_ns;
	return cpu->idle || spent < 0 ? 0 : spent;
}

/* The delta of the running slot, with its time brought up to date. */
static __always_inline struct pms_charge_delta *stop_clock(struct pms_charge_cpu *cpu, __u32 number,
							   __u64 stamped)
{
	__u32 key = number * PMS_CHARGE_CPU_DELTAS +
		    (cpu->slot == PMS_CHARGE_NO_SLOT
			     ? 2 * PMS_CHARGE_DELTAS
			     : cpu->bank * PMS_CHARGE_DELTAS + cpu->slot % PMS_CHARGE_DELTAS);
	struct pms_charge_delta *delta = bpf_map_lookup_elem(&pms_deltas, &key);

	if (!delta)
		return NULL;
	if (delta->slot != cpu->slot && cpu->slot != PMS_CHARGE_NO_SLOT)
		pms_evict(key);
	if (config.word[0] == PMS_WORD_CLOCK)
		delta->word[0] += time_slice(cpu, stamped);
	return delta;
}

/*
 * Whether @previous, which leaves its CPU to a task of another cgroup, has lost it. It has not if
 * it went to sleep or reached a CPU limit. A kernel thread is nobody's workload.
 */
SEPARATE int pms_is_preempted(__u64 previous, __u64 next, __u64 forced)
{
	__u64 queue;

	if ((!forced && FAST(__u32, previous + config.at.task_state) != TASK_RUNNING) ||
	    FAST(__u32, next + config.at.task_flags) & PF_KTHREAD)
		return false;
	if (!config.at.queue_throttled)
		return true;
	queue = FAST(__u64, previous + config.at.task_entity + config.at.entity_queue);
	return !FAST(int, queue + config.at.queue_throttled);
}

/*
 * From now on charge @task, which is in @cgroup. After a switch, the scheduler has just stamped it
 * with its time. The kernel's own switch events fire just after its tracepoint, and would go to the
 * incoming task, so switches are counted here instead.
 */
SEPARATE int pms_turn_to(__u64 task, __u64 cgroup, __u64 turn)
{
	__u32 number, idle;
	struct pms_charge_cpu *cpu = this_cpu(&number);
	struct pms_charge_delta *delta = NULL;
	struct pms_charge_cached *cached;

	if (!cpu)
		return 0;
	cached = cached_at(cpu, cgroup);
	if (cached->cgroup != cgroup || cached->generation != shared.generation)
		pms_fill_cache(cgroup);
	idle = cached->id == ROOT_CGROUP_ID && is_idle(cpu, task);
	if (turn >= BY_SWITCH) {
		cpu->switches++;
		cpu->cgroup_switches += cached->id != cpu->id;
		if (config.preemption_word && cached->id != cpu->id && !idle && !cpu->idle)
			cpu->preemptions +=
				pms_is_preempted(cpu->task, task, turn == BY_PREEMPTION);
	}
	if (turn == BY_FLUSH || cached->slot != cpu->slot ||
	    (cached->slot != PMS_CHARGE_NO_SLOT && idle != cpu->idle)) {
		cpu->charging = 1;
		barrier();
		delta = stop_clock(cpu, number, turn < BY_SWITCH ? 0 : idle ? cpu->task : task);
	}
	cpu->task = task;
	cpu->cgroup = cgroup;
	cpu->id = cached->id;
	cpu->slot = cached->slot;
	cpu->generation = cached->generation;
	cpu->idle = idle;
	/* With nothing else left to do, the verifier follows this loop once. */
	for (__u64 i = PMS_CHARGE_FIRST_WORD; delta && i < config.width; i++)
		read_word(cpu, number, delta, i);
	return 0;
}

/* The same for the rare callers, which have only the task. */
SEPARATE int pms_switch_to(__u64 task, __u64 turn)
{
	return pms_turn_to(task, cgroup_of(task), turn);
}

/* Whether a switch to @task changes nothing but the task. */
static __always_inline bool stays(const struct pms_charge_cpu *cpu, __u64 task, __u64 cgroup)
{
	return cgroup == cpu->cgroup && cpu->generation == shared.generation &&
	       (cpu->id != ROOT_CGROUP_ID ||
		(cpu->idle_task && task != cpu->idle_task && !cpu->idle));
}

/* Add to a word of a slot directly, from outside a slice. */
SEPARATE int pms_add(__u32 slot, __u32 word, __u64 amount)
{
	__u32 number;
	struct pms_charge_cpu *cpu = this_cpu(&number);
	__u64 *words = cpu ? slot_words(cpu, slot) : NULL;

	if (!words || word >= config.width)
		return 0;
	cpu->charging = 1;
	__sync_fetch_and_add(&words[word], amount);
	return 0;
}

/* The running task was moved some time ago, and its slice cannot be divided: mark both sides. */
SEPARATE int pms_mark_late_move(void)
{
	__u32 number;
	struct pms_charge_cpu *cpu = this_cpu(&number);
	__u64 mark, cgroup;

	if (!cpu)
		return 0;
	mark = cpu->moved_ns;
	cpu->moved_ns = 0;
	cgroup = cgroup_of(cpu->task);
	if (!cpu->counting || cgroup == cpu->cgroup)
		return 0;
	pms_add(cpu->slot, PMS_CHARGE_MOVED_WORD, mark);
	/* With the climb below it, this call takes all eight frames that Linux 6.12 allows. */
	pms_turn_to(cpu->task, cgroup, BY_MOVE);
	pms_add(cpu->slot, PMS_CHARGE_MOVED_WORD, -mark);
	return 0;
}

static __always_inline void set_busy(struct pms_charge_cpu *cpu, enum busy busy)
{
	barrier();
	cpu->busy = busy;
	barrier();
}

static __always_inline int flush(struct pms_charge_cpu *cpu, __u32 bank, bool counting)
{
	__u64 task = bpf_get_current_task();

	if (cpu->busy)
		return PMS_CHARGE_AGAIN;
	set_busy(cpu, FLUSHING);
	if (cpu->moved_ns)
		pms_mark_late_move();
	cpu->switches += cpu->task != task;
	/* This looks the slot up again. The old one may be handed on, and must get no more. */
	pms_switch_to(task, BY_FLUSH);
	cpu->charging = 0;
	barrier();
	cpu->bank = bank;
	cpu->counting = counting;
	if (!counting)
		cpu->slot = PMS_CHARGE_NO_SLOT;
	if (cpu->slot != PMS_CHARGE_NO_SLOT && (!cpu->idle || config.idle_counts))
		cpu->charging = 1;
	set_busy(cpu, FREE);
	return 0;
}

/* An interrupt may have done this since pms_catch_up() looked. */
static __always_inline int catch_up(struct pms_charge_cpu *cpu, bool resumed)
{
	__u64 task = bpf_get_current_task();

	if (cpu->counting && resumed == (cpu->task != task)) {
		if (resumed)
			shared.resumed = 1;
		else if (cpu->moved_ns)
			pms_mark_late_move();
		pms_switch_to(task, resumed ? BY_SWITCH : BY_MOVE);
	}
	set_busy(cpu, FREE);
	return 0;
}

/*
 * Runs at every switch, with interrupts off; on a CPU that is flushed before a read; and as the
 * tail call of pms_catch_up(). It is one program so that what all three call is verified once.
 */
SEC("raw_tp")
int pms_charge(union pms_charge_cause *cause)
{
	__u32 number;
	struct pms_charge_cpu *cpu = this_cpu(&number);
	__u64 next, set, cgroup;

	if (!cpu)
		return 0;
	if (cause->flush.mark == PMS_CHARGE_FLUSH)
		return flush(cpu, cause->flush.bank, cause->flush.counting);
	if (cpu->busy)
		return catch_up(cpu, cpu->busy == RESUMING);
	if (!cpu->counting)
		return 0;
	if (cause->change.previous != cpu->task)
		shared.switch_missed = 1;
	else if (cpu->moved_ns)
		pms_mark_late_move();

	next = cause->change.next;
	set = FAST(__u64, next + config.at.task_set);
	cgroup = FAST(__u64, set + config.at.set_cgroup);
	if (stays(cpu, next, cgroup)) {
		cpu->switches++;
		cpu->task = next;
	} else {
		pms_turn_to(next, cgroup, BY_SWITCH + cause->change.preempted);
	}
	return 0;
}

/*
 * Begins a new slice if the running task, or its cgroup, is not the one being charged.
 *
 * The first argument is 0 or 1 where a task resumes. Some kernels do not trace every switch, and
 * the task would have its whole slice charged to the one before it.
 *
 * It is larger where the task may have been moved: on the CPU that moved something, and in a call
 * from another CPU. The perf_event controller makes such a call to the CPU of each task it moves.
 */
SEC("raw_tp")
int pms_catch_up(__u64 *argument)
{
	__u32 number;
	struct pms_charge_cpu *cpu = this_cpu(&number);
	__u64 task = bpf_get_current_task();
	bool resumed = argument[0] <= 1;

	if (!cpu || resumed == (cpu->task == task) || cpu->busy)
		return 0;
	if (!resumed && cgroup_of(task) == cpu->cgroup)
		return 0;
	set_busy(cpu, resumed ? RESUMING : MOVING);
	bpf_tail_call(argument, &pms_programs, 0);
	set_busy(cpu, FREE);
	return 0;
}

/* Add to the slot of a cgroup, which is often not the one that is running. */
SEPARATE int pms_add_stat(__u32 word, __u64 cgroup, __u64 amount)
{
	__u32 number;
	struct pms_charge_cpu *cpu = this_cpu(&number);

	return cpu && cpu->counting ? pms_add(find_slot(cgroup, id_of(cgroup)), word, amount) : 0;
}

#define STAT_HOOK(index, name)                                                              \
	SEC("raw_tp")                                                                       \
	int pms_stat_##name(__u64 *argument)                                                \
	{                                                                                   \
		pms_add_stat(config.stat_word[index], cgroup_of(argument[0]), argument[1]); \
		return 0;                                                                   \
	}

PMS_CHARGE_STATS(STAT_HOOK)

/* A task that wakes may never get to run. Only a cgroup's first waking in an interval costs much.
 */
SEC("raw_tp")
int pms_woken(__u64 *argument)
{
	__u64 task = argument[0], set = FAST(__u64, task + config.at.task_set);
	volatile __u64 *noted = &shared.woken[hash(set, PMS_CHARGE_WOKEN_BITS)];

	if (*noted == set)
		return 0;
	*noted = set;
	pms_add_stat(config.wake_word, PEEK(__u64, set + config.at.set_cgroup), 1);
	return 0;
}

SEC("raw_tp")
int pms_moved_in(__u64 *argument)
{
	if (is_cgroup2(argument[0]))
		pms_add_stat(config.wake_word, argument[0], 1);
	return 0;
}

static __always_inline bool send(struct pms_charge_change *change, __u64 name_size)
{
	if (!bpf_ringbuf_output(&pms_changes, change, sizeof(*change) + name_size, 0))
		return true;
	shared.changes_lost = 1;
	return false;
}

SEPARATE int pms_check_cpu(__u32 number)
{
	struct pms_charge_change change = { .slot = number };
	struct pms_charge_cpu *cpu = bpf_map_lookup_elem(&pms_cpus, &number);

	if (!cpu || !cpu->counting || cpu->moved_ns || number == bpf_get_smp_processor_id() ||
	    cgroup_of(cpu->task) == cpu->cgroup)
		return 0;
	cpu->moved_ns = bpf_ktime_get_ns();
	bpf_ringbuf_output(&pms_changes, &change, sizeof(change), 0);
	return 0;
}

/*
 * A move is complete. Without the perf_event controller no other CPU has been called, so find those
 * that still charge the old cgroup. One that is just switching may be flagged too; it checks again.
 */
SEC("raw_tp")
int pms_moved(__u64 *argument)
{
	if (!is_cgroup2(argument[0]))
		return 0;
	for (__u32 number = 0; number < config.cpus; number++)
		pms_check_cpu(number);
	return 0;
}

/*
 * The kernel makes one cgroup at a time, so only the library can take a new slot meanwhile. If it
 * does, this one is left unused: an addition that returns the old value needs Linux 5.18 on Arm.
 */
static __always_inline __u32 take_slot(void)
{
	__u32 slot;

	if (!bpf_map_pop_elem(&pms_free_slots, &slot))
		return slot;
	slot = shared.first_new_slot;
	if (slot >= config.slots)
		return PMS_CHARGE_NO_SLOT;
	__sync_fetch_and_add(&shared.first_new_slot, 1);
	return shared.first_new_slot == slot + 1 ? slot : PMS_CHARGE_NO_SLOT;
}

/* No task can join a cgroup before this has run, so its slot is exact from the start. */
SEC("raw_tp")
int pms_mkdir(__u64 *argument)
{
	__u64 cgroup = argument[0], node = node_of(cgroup);
	struct pms_charge_birth birth;
	struct pms_charge_entry *parent, child;
	long size = bpf_probe_read_kernel_str(birth.name, sizeof(birth.name),
					      PEEK(void *, node + config.at.node_name));

	birth.change = (struct pms_charge_change){ .id = PEEK(__u64, node + config.at.node_id),
						   .parent_id = id_of(parent_of(cgroup)) };
	parent = bpf_map_lookup_elem(&pms_entries, &birth.change.parent_id);
	child = (struct pms_charge_entry){ .levels = parent ? parent->levels - 1 : 0 };
	if (!is_cgroup2(cgroup) || size < 1 || size > (long)sizeof(birth.name))
		return 0;
	if (config.lends)
		child.levels = pms_climb_512(cgroup) != OUTSIDE;

	/* It may be at the address of one that the CPUs have cached. */
	__sync_fetch_and_add(&shared.generation, 1);
	child.slot = child.levels ? take_slot() : PMS_CHARGE_NO_SLOT;
	birth.change.slot = child.slot;
	/* The library may change the entry as soon as it is told. */
	if (child.slot != PMS_CHARGE_NO_SLOT)
		bpf_map_update_elem(&pms_entries, &birth.change.id, &child, BPF_ANY);
	if (send(&birth.change, size) || child.slot == PMS_CHARGE_NO_SLOT)
		return 0;

	/* A slot that the library has not been told of would never be read. */
	bpf_map_delete_elem(&pms_entries, &birth.change.id);
	bpf_map_push_elem(&pms_free_slots, &child.slot, 0);
	return 0;
}

SEC("raw_tp")
int pms_rmdir(__u64 *argument)
{
	__u64 cgroup = argument[0];
	struct pms_charge_change change = { .id = id_of(cgroup) };

	if (is_cgroup2(cgroup))
		send(&change, 0);
	return 0;
}

/* A CPU that goes offline loses its counters for good, and reading them does not say so. */
SEC("raw_tp")
int pms_unplug(__u64 *argument)
{
	__u32 number = argument[0], target = argument[1];
	struct pms_charge_cpu *cpu = bpf_map_lookup_elem(&pms_cpus, &number);

	shared.hotplugged = 1;
	if (cpu && target == HOTPLUG_OFFLINE)
		cpu->unplugged = 1;
	return 0;
}
