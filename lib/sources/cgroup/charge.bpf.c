// SPDX-License-Identifier: MIT
// In the kernel: charge each slice of a CPU's counts to one row, and give rows to new cgroups.
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#include "charge.h"

#define FAILED(count) ((count) >= (__u64)-4095)
#define HOTPLUG_OFFLINE 0
#define ROOT_CGROUP_ID 1
#define IN_STEP_NS 200000

/* A step of a climb gives the next cgroup's address, or a row in a word that can be no address. */
#define ARRIVED(row) ((__u64)(row) << 1 | 1)
#define HAS_ARRIVED(step) ((step)&1)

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

/*
 * The verifier follows every path through the code, and that is most of the time it takes to start
 * counting. It checks a global function by itself, once, so these keep the paths few.
 */
#define SEPARATE __noinline

static __always_inline struct pms_bpf_cpu *this_cpu(__u32 *number)
{
	*number = bpf_get_smp_processor_id();
	return bpf_map_lookup_elem(&pms_cpus, number);
}

/* Kernel objects are known by address, and a failed read gives 0. */
#define PEEK(type, address)                                                        \
	({                                                                         \
		type value_;                                                       \
		bpf_probe_read_kernel(&value_, sizeof(value_), (void *)(address)); \
		value_;                                                            \
	})

static __always_inline __u64 cgroup_of(__u64 task)
{
	return PEEK(__u64, PEEK(__u64, task + shape.at.task_set) + shape.at.set_cgroup);
}

static __always_inline __u64 node_of(__u64 cgroup)
{
	return PEEK(__u64, cgroup + shape.at.cgroup_node);
}

static __always_inline __u64 id_of(__u64 cgroup)
{
	return PEEK(__u64, node_of(cgroup) + shape.at.node_id);
}

static __always_inline __u64 parent_of(__u64 cgroup)
{
	__u64 state = PEEK(__u64, cgroup + shape.at.cgroup_state + shape.at.state_parent);

	return state ? state - shape.at.cgroup_state : 0;
}

static __always_inline bool is_cgroup2(__u64 cgroup)
{
	return !PEEK(int, PEEK(__u64, cgroup + shape.at.cgroup_root) + shape.at.root_hierarchy);
}

/*
 * Climb from a cgroup to the lowest ancestor with a row. A loop is verified once for each turn,
 * so three nested ones reach 512 levels at the price of 24.
 */
SEPARATE __u64 pms_step(__u64 cgroup)
{
	__u64 parent = parent_of(cgroup), id = id_of(parent);
	struct pms_bpf_holder *holder = bpf_map_lookup_elem(&pms_holders, &id);

	if (!parent)
		return ARRIVED(PMS_BPF_NO_ROW);
	return holder ? ARRIVED(holder->row) : parent;
}

#define EIGHT_TIMES(name, inner)                                \
	SEPARATE __u64 name(__u64 at)                           \
	{                                                       \
		for (int i = 0; i < 8 && !HAS_ARRIVED(at); i++) \
			at = inner(at);                         \
		return at;                                      \
	}

EIGHT_TIMES(pms_stride, pms_step)
EIGHT_TIMES(pms_leap, pms_stride)
EIGHT_TIMES(pms_climb, pms_leap)

static __always_inline __u32 find_row(__u64 cgroup, __u64 id)
{
	struct pms_bpf_holder *holder = bpf_map_lookup_elem(&pms_holders, &id);
	__u64 end;

	if (holder)
		return holder->row;
	end = pms_climb(cgroup);
	if (HAS_ARRIVED(end))
		return end >> 1;
	shared.too_deep = 1;
	return PMS_BPF_NO_ROW;
}

/*
 * Each CPU remembers cgroups by address. That saves reads and a lookup at most switches, and keeps
 * the cost flat for cgroups that are folded or not watched, however deep they are.
 */
static __always_inline struct pms_bpf_known *known_at(struct pms_bpf_cpu *cpu, __u64 cgroup)
{
	return &cpu->known[cgroup * 0x9e3779b97f4a7c15ULL >> (64 - PMS_BPF_KNOWN_BITS)];
}

SEPARATE int pms_learn(__u64 cgroup)
{
	__u32 number;
	struct pms_bpf_cpu *cpu = this_cpu(&number);
	struct pms_bpf_known *known;

	if (!cpu)
		return 0;
	known = known_at(cpu, cgroup);
	known->cgroup = cgroup;
	known->generation = shared.generation;
	known->id = id_of(cgroup);
	known->row = find_row(cgroup, known->id);
	return 0;
}

static __always_inline bool is_idle(struct pms_bpf_cpu *cpu, __u64 task)
{
	if (!cpu->idle_task && !PEEK(int, task + shape.at.task_pid))
		cpu->idle_task = task;
	return task == cpu->idle_task;
}

/* Move the counts in a tally to their row, to make way for the running one. */
SEPARATE int pms_evict(__u32 key)
{
	struct pms_bpf_tally *tally = bpf_map_lookup_elem(&pms_tallies, &key);
	struct pms_bpf_cpu *cpu = this_cpu(&key);
	__u64 *row;

	if (!tally || !cpu)
		return 0;
	key = (cpu->bank * shape.rows + (__u32)tally->row) * shape.lanes + cpu->lane;
	row = bpf_map_lookup_elem(&pms_rows, &key);
	if (!row)
		return 0;
	for (__u32 i = 0; i < shape.width; i++) {
		if (tally->word[i])
			__sync_fetch_and_add(&row[i], tally->word[i]);
		tally->word[i] = 0;
	}
	tally->row = cpu->row;
	return 0;
}

static __always_inline void advance(struct pms_bpf_cpu *cpu, struct pms_bpf_tally *tally, __u32 i,
				    __u64 now)
{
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
		if (FAILED(count))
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
	case PMS_WORD_CLOCKED_COUNTER:
		count = bpf_perf_event_read(&pms_counters, index);
		timed.running = bpf_perf_event_read(&pms_counters, index + 1);
		if (FAILED(count) || FAILED(timed.running))
			break;
		advance(cpu, tally, i, count);
		advance(cpu, tally, i + 1, cpu->wall_ns);
		advance(cpu, tally, i + 2, cpu->wall_ns - timed.running);
		return;
	default:
		return;
	}
	cpu->unreadable[cpu->bank & 1][i] = 1;
}

/*
 * A slice that runs from switch to switch is timed by the scheduler's own clock, read from the task
 * @stamped, and so agrees with cpu.stat however short it is. That clock stands still between ticks,
 * so a slice that is cut by a flush or a move is timed by the wall.
 */
static __always_inline __u64 time_slice(struct pms_bpf_cpu *cpu, __u64 stamped)
{
	__u64 task_ns =
		stamped ? PEEK(__u64, stamped + shape.at.task_entity + shape.at.entity_stamp) : 0;
	__s64 spent = task_ns - cpu->task_ns;

	/* Over a short while the two clocks keep step, and reading the wall's is not free. */
	if (cpu->task_ns && task_ns - cpu->compared_ns < IN_STEP_NS && !shape.true_wall) {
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

/* End a slice and begin the next. */
SEPARATE int pms_settle(__u64 stamped)
{
	__u32 number, key;
	struct pms_bpf_cpu *cpu = this_cpu(&number);
	struct pms_bpf_tally *tally;

	if (!cpu)
		return 0;
	key = number * PMS_BPF_CPU_TALLIES +
	      (cpu->row == PMS_BPF_NO_ROW
		       ? 2 * PMS_BPF_TALLIES
		       : cpu->bank * PMS_BPF_TALLIES + cpu->row % PMS_BPF_TALLIES);
	tally = bpf_map_lookup_elem(&pms_tallies, &key);
	if (!tally)
		return 0;
	if (tally->row != cpu->row && cpu->row != PMS_BPF_NO_ROW)
		pms_evict(key);

	if (shape.word[0] == PMS_WORD_CLOCK)
		tally->word[0] += time_slice(cpu, stamped);
	for (__u32 i = 1; i < shape.width; i++)
		read_word(cpu, number, tally, i);
	return 0;
}

/*
 * From now on charge @task. After a switch, @stamped is a task that the scheduler has just stamped
 * with its time; otherwise it is 0. The kernel's own switch events fire just after its tracepoint,
 * and would go to the incoming task, so switches are counted here instead.
 */
static __always_inline void turn_to(struct pms_bpf_cpu *cpu, __u64 task, __u64 stamped,
				    bool settled)
{
	__u64 cgroup = cgroup_of(task);
	struct pms_bpf_known *known = known_at(cpu, cgroup);
	__u32 idle;

	if (known->cgroup != cgroup || known->generation != shared.generation)
		pms_learn(cgroup);
	idle = known->id == ROOT_CGROUP_ID && is_idle(cpu, task);
	if (stamped) {
		cpu->switches++;
		cpu->cgroup_switches += known->id != cpu->id;
	}
	if (!settled &&
	    (known->row != cpu->row || (known->row != PMS_BPF_NO_ROW && idle != cpu->idle)))
		pms_settle(stamped && idle ? cpu->task : stamped);
	cpu->task = task;
	cpu->id = known->id;
	cpu->row = known->row;
	cpu->idle = idle;
}

/*
 * Runs at every switch; when a task has been moved, perhaps the running one; and on each CPU before
 * a read. It is one program so that it is verified once. Both tracepoints fire with interrupts
 * off, so a flush never lands in the middle of either.
 */
SEC("raw_tp")
int pms_charge(union pms_bpf_cause *cause)
{
	__u32 number;
	struct pms_bpf_cpu *cpu = this_cpu(&number);
	__u64 task, stamped = 0;

	if (!cpu)
		return 0;
	if (cause->flush.mark == PMS_BPF_FLUSH) {
		if (cpu->busy)
			return PMS_BPF_AGAIN;
		cpu->switches += cpu->task != bpf_get_current_task();
		pms_settle(0);
		cpu->bank = cause->flush.bank;
		cpu->counting = cause->flush.counting;
		if (!cpu->counting)
			cpu->row = PMS_BPF_NO_ROW;
	}
	if (!cpu->counting)
		return 0;
	if (cause->change.preempted > 1) {
		task = bpf_get_current_task();
	} else {
		task = stamped = cause->change.next;
		if (cause->change.previous != cpu->task)
			shared.switch_missed = 1;
	}
	/* After a flush the old row may be handed on, and must not get even the last instant. */
	turn_to(cpu, task, stamped, cause->flush.mark == PMS_BPF_FLUSH);
	return 0;
}

/*
 * Some kernels do not trace every switch. A task that resumes unannounced would have its whole
 * slice charged to the one before it, so it begins its own here. Interrupts are on, hence the flag.
 */
SEC("raw_tp")
int pms_resume(void *argument __attribute__((unused)))
{
	__u32 number;
	struct pms_bpf_cpu *cpu = this_cpu(&number);
	__u64 task = bpf_get_current_task();

	if (!cpu || cpu->task == task)
		return 0;
	cpu->busy = 1;
	barrier();
	if (cpu->counting && cpu->task != task) {
		shared.resumed = 1;
		turn_to(cpu, task, task, false);
	}
	barrier();
	cpu->busy = 0;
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
SEC("raw_tp")
int pms_birth(__u64 *argument)
{
	__u64 cgroup = argument[0];
	struct pms_bpf_news news = {
		.id = id_of(cgroup),
		.parent_id = id_of(parent_of(cgroup)),
	};
	long size = bpf_probe_read_kernel_str(news.name, sizeof(news.name),
					      PEEK(void *, node_of(cgroup) + shape.at.node_name));
	struct pms_bpf_holder *parent = bpf_map_lookup_elem(&pms_holders, &news.parent_id);
	struct pms_bpf_holder child = { .levels = parent ? parent->levels - 1 : 0 };
	bool sent;

	if (!is_cgroup2(cgroup) || size < 1 || size > (long)sizeof(news.name))
		return 0;

	/* It may be at the address of one that the CPUs remember. */
	__sync_fetch_and_add(&shared.generation, 1);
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

SEC("raw_tp")
int pms_death(__u64 *argument)
{
	__u64 cgroup = argument[0];
	struct pms_bpf_news news = { .id = id_of(cgroup) };

	if (is_cgroup2(cgroup))
		send(&news, 0);
	return 0;
}

/* A CPU that goes offline loses its counters for good, and reading them does not say so. */
SEC("raw_tp")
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
