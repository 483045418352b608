// SPDX-License-Identifier: MIT
/* Charges what a CPU counted to the task that ran, at each switch, exit and read. */
#include "sources/bpf/kernel.bpf.h"

#include "sources/programs/slices.h"

/* From the kernel's sched.h and pid.h. */
#define PF_EXITING 0x4
#define TASK_DEAD 0x80
#define UPID_SIZE 16
#define UPID_NAMESPACE 8

#define MOST_LEVELS 64
#define WAKE_BYTES (256 << 10)

enum cause {
	READ,
	SWITCH,
	EXIT,
};

const volatile struct pms_slices_config config;
struct pms_slices_shared shared;

MAP(pms_cpus, BPF_MAP_TYPE_ARRAY, 4, 0, BPF_F_MMAPABLE);
MAP(pms_counters, BPF_MAP_TYPE_PERF_EVENT_ARRAY, 4, 4, 0);
MAP(pms_tasks, BPF_MAP_TYPE_HASH, 8, 0, BPF_F_NO_PREALLOC);
MAP(pms_blank, BPF_MAP_TYPE_ARRAY, 4, 0, 0);
MAP(pms_targets, BPF_MAP_TYPE_HASH, 4, 4, 0); /* tasks' ids, or cgroups' inode numbers */
MAP(pms_cgroups, BPF_MAP_TYPE_CGROUP_ARRAY, 4, 4, 0);
MAP(pms_programs, BPF_MAP_TYPE_PROG_ARRAY, 4, 4, 0); /* pms_dispatch() alone */
MAP(pms_records, BPF_MAP_TYPE_RINGBUF, 0, 0, 0);

static __always_inline struct pms_slices_cpu *this_cpu(__u32 *number)
{
	*number = bpf_get_smp_processor_id();
	return bpf_map_lookup_elem(&pms_cpus, number);
}

static __always_inline struct pms_slices_task *find(__u64 task)
{
	return bpf_map_lookup_elem(&pms_tasks, &task);
}

static __always_inline bool send(void *record, __u64 size)
{
	bool wake = bpf_ringbuf_query(&pms_records, BPF_RB_AVAIL_DATA) > WAKE_BYTES;

	return !bpf_ringbuf_output(&pms_records, record, size,
				   wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

/* In the reader's namespace; 0 if it is not there. */
SEPARATE int pms_tid_of(__u64 task)
{
	__u64 pid = PEEK(__u64, task + config.at.thread_pid);
	__u64 upid = pid + config.at.pid_numbers + (__u64)shared.level * UPID_SIZE;

	if (PEEK(__u32, pid + config.at.pid_level) < shared.level ||
	    PEEK(__u64, upid + UPID_NAMESPACE) != shared.namespace)
		return 0;
	return PEEK(int, upid);
}

static __always_inline __u64 leader_of(__u64 task)
{
	return PEEK(__u64, task + config.at.group_leader);
}

SEPARATE int pms_end(__u64 task)
{
	struct pms_slices_task *entry = find(task);

	if (!entry)
		return 0;
	entry->kind = PMS_SLICES_ENDED;
	if (!send(entry, sizeof(*entry) + config.counters * sizeof(*entry->sum)) &&
	    bpf_map_update_elem(&pms_tasks, &entry->id, entry, BPF_ANY))
		shared.faults[PMS_SLICES_NO_ROOM] = 1;
	bpf_map_delete_elem(&pms_tasks, &task);
	return 0;
}

/* @parent_id is 0 unless the running task has just forked it. */
SEPARATE int pms_begin(__u64 task, __u64 parent_id)
{
	__u64 parent =
		parent_id ? bpf_get_current_task() : PEEK(__u64, task + config.at.real_parent);
	struct pms_slices_begin begin;
	struct pms_slices_task *entry;
	__u32 number, zero = 0;
	struct pms_slices_cpu *cpu = this_cpu(&number);
	void *blank = bpf_map_lookup_elem(&pms_blank, &zero);

	if (!cpu || !blank || bpf_map_update_elem(&pms_tasks, &task, blank, BPF_NOEXIST) ||
	    !(entry = find(task))) {
		if (config.target >= PMS_SLICES_PROCESSES)
			shared.faults[PMS_SLICES_NO_ROOM] = 1;
		return 0;
	}
	__builtin_memset(&begin, 0, sizeof(begin));
	begin.kind = PMS_SLICES_BEGAN;
	begin.forked = parent_id != 0;
	begin.id = entry->id = ++cpu->serial << 16 | number;
	begin.parent_id = parent_id;
	begin.start_ns = PEEK(__u64, leader_of(task) + config.at.start_time);
	begin.pid = pms_tid_of(leader_of(task));
	begin.ppid = pms_tid_of(leader_of(parent));
	begin.tid = pms_tid_of(task);
	bpf_probe_read_kernel_str(begin.comm, sizeof(begin.comm),
				  (void *)(leader_of(task) + config.at.comm));
	/* Only the idle task is 0 in every namespace. */
	entry->unknown = (!begin.tid && (parent_id || bpf_get_current_pid_tgid())) ||
			 !send(&begin, sizeof(begin));
	return 0;
}

SEPARATE int pms_is_in_cgroups(void)
{
	for (__u32 i = 0; i < config.cgroups; i++)
		if (bpf_current_task_under_cgroup(&pms_cgroups, i) == 1)
			return true;
	return false;
}

static __always_inline __u64 cgroup_of(__u64 task)
{
	return PEEK(__u64, PEEK(__u64, task + config.at.task_set) + config.at.set_cgroup);
}

/* The same for a cgroup that the task has left. -1 if it is too deep to tell. */
SEPARATE int pms_was_in_cgroups(__u64 cgroup)
{
	for (int i = 0; config.target == PMS_SLICES_CGROUPS && i < MOST_LEVELS; i++) {
		__u32 id = PEEK(__u64,
				PEEK(__u64, cgroup + config.at.cgroup_node) + config.at.node_id);
		__u64 state = PEEK(__u64, cgroup + config.at.cgroup_state + config.at.state_parent);

		if (bpf_map_lookup_elem(&pms_targets, &id))
			return true;
		if (!state)
			return false;
		cgroup = state - config.at.cgroup_state;
	}
	return -1;
}

static __always_inline bool is_named(__u64 task)
{
	int id = pms_tid_of(config.target == PMS_SLICES_PROCESSES ? leader_of(task) : task);

	return bpf_map_lookup_elem(&pms_targets, &id);
}

static __always_inline void unname(__u64 task)
{
	int tid = pms_tid_of(task);

	bpf_map_delete_elem(&pms_targets, &tid);
}

/* Whether the running task is part of the target, which it is entered in the table for. */
SEPARATE int pms_admit(__u32 cause)
{
	__u64 task = bpf_get_current_task();
	struct pms_slices_task *entry = find(task);
	bool inside;

	if (config.target == PMS_SLICES_ALL)
		inside = true;
	else if (config.target == PMS_SLICES_CGROUPS)
		inside = pms_is_in_cgroups();
	else if (entry)
		inside = !entry->outside;
	else
		inside = config.target != PMS_SLICES_COMMAND && is_named(task) &&
			 (cause == EXIT || !(PEEK(__u32, task + config.at.flags) & PF_EXITING));
	if (entry)
		entry->outside = !inside;
	else if (inside)
		pms_begin(task, 0);
	/* A thread is known by its entry from now on, since an exec may give its id to another. */
	if (!entry && inside && config.target == PMS_SLICES_THREADS)
		unname(task);
	return inside;
}

/* The two clocks are read a moment apart. The library knows when no time at all was lost. */
static __always_inline __u64 time_lost(struct pms_slices_cpu *cpu,
				       struct pms_slices_counter *counter, __u64 index,
				       __u64 slice_ns)
{
	if (counter->clock == PMS_SLICES_OWN_CLOCK) {
		__u64 clock_ns = bpf_perf_event_read(&pms_counters, index + 1);

		cpu->group_ns = clock_ns - counter->clock_ns;
		counter->clock_ns = clock_ns;
	}
	return counter->clock && cpu->group_ns < slice_ns ? slice_ns - cpu->group_ns : 0;
}

static __always_inline void take(struct pms_slices_cpu *cpu, struct pms_slices_counter *counter,
				 __u64 index, __u64 slice_ns, bool switching,
				 struct pms_slices_sum *into)
{
	struct pms_slices_sum now = counter->last;
	struct bpf_perf_event_value value;
	bool failed;

	if (config.timed) {
		failed = bpf_perf_event_read_value(&pms_counters, index, &value, sizeof(value));
	} else {
		value.counter = bpf_perf_event_read(&pms_counters, index);
		value.enabled = now.enabled_ns + slice_ns;
		value.running =
			value.enabled - now.lost_ns - time_lost(cpu, counter, index, slice_ns);
		failed = FAILED(value.counter);
	}
	if (failed) {
		if (into) {
			into->enabled_ns += slice_ns;
			into->lost_ns += slice_ns;
		}
		return;
	}
	now.raw = value.counter + (counter->switches & switching);
	now.enabled_ns = value.enabled;
	now.lost_ns = value.enabled - value.running;
	if (into) {
		into->raw += now.raw - counter->last.raw;
		into->enabled_ns += now.enabled_ns - counter->last.enabled_ns;
		into->lost_ns += now.lost_ns - counter->last.lost_ns;
	}
	counter->last = now;
}

/* Give the slice to @owner's entry; with none, to the strays if it is @wanted. */
SEPARATE int pms_add_slice(__u64 owner, __u32 wanted, __u32 switching)
{
	struct pms_slices_task *entry = wanted ? find(owner) : NULL;
	__u64 now_ns = bpf_ktime_get_ns(), slice_ns;
	__u32 number;
	struct pms_slices_cpu *cpu = this_cpu(&number);

	if (!cpu)
		return 0;
	slice_ns = now_ns - cpu->since_ns;
	cpu->since_ns = now_ns;
	if (entry && entry->unknown)
		entry = NULL;
	for (__u32 i = 0; i < config.counters; i++)
		if (cpu->counter[i].covered)
			take(cpu, &cpu->counter[i], ((__u64)number * config.counters + i) * 2,
			     slice_ns, switching & 1,
			     entry    ? &entry->sum[i]
			     : wanted ? &cpu->counter[i].stray
				      : NULL);
	return 0;
}

/* The running task's slice belongs to the cgroup in which it began. It is now @inside or not. */
SEPARATE int pms_check_move(__u64 cgroup, __u32 inside, __u32 late)
{
	__u64 task = bpf_get_current_task();
	int was_inside = pms_was_in_cgroups(cgroup);

	if (was_inside < 0 || (late && was_inside != (int)inside))
		shared.faults[PMS_SLICES_LATE_MOVE] = 1;
	if (was_inside > 0 && !find(task))
		pms_begin(task, 0);
	return was_inside > 0;
}

/* End the slice, and begin one for @next. */
SEPARATE int pms_charge(__u64 next, __u32 cause)
{
	__u64 task = bpf_get_current_task(), owner;
	struct pms_slices_task *entry;
	__u32 number;
	struct pms_slices_cpu *cpu = this_cpu(&number);
	bool wanted;

	if (!cpu)
		return 0;
	/* Another of these programs was interrupted or preempted. */
	if (cpu->busy) {
		cpu->mixed |= cause == SWITCH;
		return 0;
	}
	*(volatile __u32 *)&cpu->busy = 1;
	owner = cpu->task;
	if (owner == task) {
		wanted = pms_admit(cause);
		if (config.target == PMS_SLICES_CGROUPS && cpu->cgroup != cgroup_of(task))
			wanted = pms_check_move(cpu->cgroup, wanted, cpu->late);
		if (wanted && (entry = find(owner)))
			bpf_get_current_comm(entry->comm, sizeof(entry->comm));
	} else {
		entry = find(owner);
		wanted = config.target == PMS_SLICES_ALL || (entry && !entry->outside);
	}
	/* Some kernels do not trace every switch. */
	if (owner && (cpu->mixed || (owner != task && !shared.sees_resumes))) {
		if (config.target != PMS_SLICES_ALL && (wanted || pms_admit(cause)))
			shared.faults[PMS_SLICES_HIDDEN_SWITCH] = 1;
		wanted = config.target == PMS_SLICES_ALL;
		owner = 0;
	}
	cpu->mixed = 0;
	pms_add_slice(owner, wanted && cpu->task, cause == SWITCH);
	cpu->task = next;
	if (config.target == PMS_SLICES_CGROUPS) {
		cpu->cgroup = cgroup_of(next);
		cpu->late = 0;
	}
	*(volatile __u32 *)&cpu->busy = 0;
	return 0;
}

SEC("raw_tp")
int pms_locate(__u64 *argument)
{
	__u64 pid = PEEK(__u64, bpf_get_current_task() + config.at.thread_pid);

	(void)argument;
	shared.level = PEEK(__u32, pid + config.at.pid_level);
	shared.namespace = PEEK(__u64, pid + config.at.pid_numbers +
					       (__u64)shared.level * UPID_SIZE + UPID_NAMESPACE);
	return 0;
}

/* By its last switch a task may have lost its ids, so it is entered now at the latest. */
static __always_inline void take_exit(__u64 task)
{
	if (config.target < PMS_SLICES_PROCESSES) {
		pms_admit(EXIT);
	} else if (find(task) || pms_admit(EXIT)) {
		pms_charge(task, EXIT);
		pms_end(task);
	}
}

/*
 * Runs at every switch, before a read, and as the tail call of the hooks below, so that what they
 * all call is verified once. Its first argument is 0 or 1 at a switch and where a task resumes, and
 * the running task at its exit or exec. Some hooks have too few for a plain read of the third.
 */
SEC("raw_tp")
int pms_dispatch(__u64 *argument)
{
	__u64 task = bpf_get_current_task();
	__u32 number;
	struct pms_slices_cpu *cpu = this_cpu(&number);

	if (!cpu)
		return 0;
	if (argument[0] <= 1 && cpu->resuming) {
		cpu->resuming = 0;
		pms_charge(task, READ);
	} else if (argument[0] <= 1) {
		pms_charge(PEEK(__u64, argument + 2), SWITCH);
		if (config.target < PMS_SLICES_PROCESSES &&
		    PEEK(__u32, task + config.at.state) == TASK_DEAD)
			pms_end(task);
	} else if (argument[0] == task && PEEK(__u32, task + config.at.flags) & PF_EXITING) {
		take_exit(task);
	} else {
		pms_charge(task, READ);
		if (argument[0] == task)
			pms_begin(task, 0);
	}
	return 0;
}

SEC("raw_tp")
int pms_exit(__u64 *argument)
{
	bpf_tail_call(argument, &pms_programs, 0);
	return 0;
}

/* A task has resumed, which matters only if its switch was not traced. */
SEC("raw_tp")
int pms_resume(__u64 *argument)
{
	__u32 number;
	struct pms_slices_cpu *cpu = this_cpu(&number);

	if (!cpu || cpu->task == bpf_get_current_task())
		return 0;
	cpu->resuming = 1;
	bpf_tail_call(argument, &pms_programs, 0);
	cpu->resuming = 0;
	return 0;
}

SEC("raw_tp")
int pms_fork(__u64 *argument)
{
	__u64 child = argument[1];
	struct pms_slices_task *parent, *entry;

	/* The end of the last task at this address may have been missed, and its id be named. */
	pms_end(child);
	if (config.target >= PMS_SLICES_PROCESSES)
		unname(child);
	pms_admit(READ);
	parent = find(bpf_get_current_task());
	if (!parent || (parent->outside && config.target == PMS_SLICES_CGROUPS))
		return 0;
	pms_begin(child, parent->id);
	entry = find(child);
	if (entry && config.target >= PMS_SLICES_PROCESSES)
		entry->outside = config.no_inherit;
	return 0;
}

SEC("raw_tp")
int pms_exec(__u64 *argument)
{
	struct pms_slices_exec exec = { .kind = PMS_SLICES_EXEC };
	struct pms_slices_task *entry = find(argument[0]);
	long length;

	if (!entry)
		return 0;
	exec.id = entry->id;
	bpf_get_current_comm(exec.comm, sizeof(exec.comm));
	length = bpf_probe_read_kernel_str(exec.path, sizeof(exec.path),
					   PEEK(void *, argument[2] + config.at.exec_path));
	if (length < 1 || length >= (long)sizeof(exec.path)) {
		*exec.path = '\0';
		length = 1;
	}
	if (!send(&exec, __builtin_offsetof(struct pms_slices_exec, path) + length))
		entry->unknown = 1;
	return 0;
}

/* An exec renames its task just after the point at which it would enable the task's own events. */
SEC("raw_tp")
int pms_rename(__u64 *argument)
{
	__u64 task = bpf_get_current_task();

	if (argument[0] == task && !find(task) && is_named(task))
		bpf_tail_call(argument, &pms_programs, 0);
	return 0;
}

/*
 * Cut the slice if its task has just changed its cgroup. This runs on the CPU that moved something,
 * and in a call from another CPU: the perf_event controller calls the CPU of each task it moves.
 */
SEC("raw_tp")
int pms_cut(__u64 *argument)
{
	__u32 number;
	struct pms_slices_cpu *cpu = this_cpu(&number);

	if (cpu && cpu->task == bpf_get_current_task() && cpu->cgroup != cgroup_of(cpu->task))
		bpf_tail_call(argument, &pms_programs, 0);
	return 0;
}

SEPARATE int pms_check_cpu(__u32 number)
{
	struct pms_slices_cpu *cpu = bpf_map_lookup_elem(&pms_cpus, &number);

	if (cpu && cpu->task && number != bpf_get_smp_processor_id() &&
	    cpu->cgroup != cgroup_of(cpu->task))
		cpu->late = 1;
	return 0;
}

/* A move is complete. Without that controller, other CPUs have not been called. */
SEC("raw_tp")
int pms_moved(__u64 *argument)
{
	(void)argument;
	for (__u32 number = 0; number < config.cpus; number++)
		pms_check_cpu(number);
	return 0;
}
