// SPDX-License-Identifier: MIT
// In the kernel: follow each thread's calls, and add its counts to the functions that it is in.
#include "sources/bpf/kernel.bpf.h"

#include "sources/function/calls.h"

/* Arm keeps a signature in the bits above these. */
#define ADDRESS_MASK ((1ULL << 48) - 1)
#define BARRIER() asm volatile("" ::: "memory")

/*
 * Recursion may take up to PMS_CALLS_DEPTH frames, and as many are left for other calls. A thread's
 * record must stay below 4 KiB, the most that the kernel allocates in a probe.
 */
#define FRAMES (2 * PMS_CALLS_DEPTH)

/* At a return instruction, the stack pointer and the return address are as they were at the entry.
 */
struct frame {
	__u64 sp;
	__u64 return_address : 48, function : 15;
	__u64 outermost : 1; /* of that function's frames, so that recursion counts once */
};

struct thread {
	__u32 depth;
	__u32 asleep, woken; /* by the hook at a switch; woken lasts until the thread resumes */
	__u32 resuming;
	__u32 busy;		   /* in a probe, which a switch or a flush may interrupt */
	__u64 jump_sp, jump_roles; /* of the last probe */
	/* Its own counters are the CPU's plus the offset; while it sleeps, the offset alone. */
	__u64 offset[PMS_CALLS_WORDS], now[PMS_CALLS_WORDS], charged[PMS_CALLS_WORDS];
	struct frame frame[FRAMES];
};

_Static_assert(sizeof(struct thread) < 4000, "the kernel adds a header");

enum moment {
	RUNNING,
	SWITCHING_OUT,
	SWITCHING_IN
};

const volatile struct pms_calls_config config SEC(".rodata");
volatile struct pms_calls_shared shared;

MAP(pms_probes, BPF_MAP_TYPE_ARRAY, 4, sizeof(struct pms_calls_probe), BPF_F_MMAPABLE);
MAP(pms_rows, BPF_MAP_TYPE_ARRAY, 4, 0, BPF_F_MMAPABLE);   /* by CPU and function */
MAP(pms_counters, BPF_MAP_TYPE_PERF_EVENT_ARRAY, 4, 4, 0); /* by CPU and word */
MAP(pms_threads, BPF_MAP_TYPE_HASH, 8, sizeof(struct thread), BPF_F_NO_PREALLOC); /* by task */
MAP(pms_blank, BPF_MAP_TYPE_ARRAY, 4, sizeof(struct thread), 0);
MAP(pms_programs, BPF_MAP_TYPE_PROG_ARRAY, 4, 4, 0); /* pms_outside() alone */

static __always_inline __u64 *row_of(__u32 function)
{
	__u32 key = bpf_get_smp_processor_id() % config.cpus * config.functions + function;

	return bpf_map_lookup_elem(&pms_rows, &key);
}

SEPARATE int pms_tally(__u32 function, __u64 what)
{
	__u64 *row = row_of(function);

	if (row && what < PMS_CALLS_TALLIES)
		__sync_fetch_and_add(row + what, 1);
	return 0;
}

/* Valid only while the depth is not 0. */
static __always_inline struct frame *top(struct thread *thread)
{
	return &thread->frame[(thread->depth - 1) % FRAMES];
}

static __always_inline void note(struct thread *thread, __u64 word, __u64 value, enum moment moment)
{
	if (moment == RUNNING)
		thread->now[word] = thread->offset[word] + value;
	else
		thread->offset[word] += moment == SWITCHING_OUT ? value : -value;
}

/* A counter that this CPU lacks stays at 0. */
SEPARATE int pms_read_counter(struct thread *thread, __u64 word, int moment)
{
	__u32 key = bpf_get_smp_processor_id() * config.words + (__u32)word;
	__u64 count = bpf_perf_event_read(&pms_counters, key);

	if (thread && word < PMS_CALLS_WORDS)
		note(thread, word, FAILED(count) ? 0 : count, moment);
	return 0;
}

SEPARATE int pms_read_counters(struct thread *thread, int moment)
{
	if (!thread)
		return 0;
	note(thread, PMS_CALLS_TIME, bpf_ktime_get_ns(), moment);
	for (__u32 word = PMS_CALLS_FIRST_COUNTER; word < config.words; word++)
		pms_read_counter(thread, word, moment);
	return 0;
}

SEPARATE int pms_add(struct thread *thread, __u32 function, int self)
{
	__u64 *row = row_of(function);

	if (!thread || !row)
		return 0;
	row += PMS_CALLS_TALLIES + (self ? config.words : 0);
	for (__u32 word = 0; word < config.words; word++)
		__sync_fetch_and_add(row + word, thread->now[word] - thread->charged[word]);
	return 0;
}

SEPARATE int pms_add_total(struct thread *thread, __u32 index)
{
	struct frame *frame = thread ? &thread->frame[index % FRAMES] : NULL;

	return frame && frame->outermost ? pms_add(thread, frame->function, false) : 0;
}

/* Add what the thread has counted since the last time to the functions that it is in. */
SEPARATE int pms_charge(struct thread *thread)
{
	if (!thread)
		return 0;
	for (__u32 i = 0; i < FRAMES && i < thread->depth; i++)
		pms_add_total(thread, i);
	if (thread->depth)
		pms_add(thread, top(thread)->function, true);
	for (__u32 word = 0; word < config.words; word++)
		thread->charged[word] = thread->now[word];
	return 0;
}

/* A read that fails says nothing. */
static __always_inline bool is_overwritten(const struct frame *frame)
{
	__u64 word;

	return !config.link_at && !bpf_probe_read_user(&word, sizeof(word), (void *)frame->sp) &&
	       (word & ADDRESS_MASK) != frame->return_address;
}

/*
 * Drop the innermost frame if an exception, a longjmp or a tail call has left it. A frame at @sp
 * itself is live only if it has @return_address, or with -1 any.
 */
SEPARATE int pms_drop_stale(struct thread *thread, __u64 sp, __u64 return_address)
{
	struct frame *frame;

	if (!thread || !thread->depth)
		return 0;
	frame = top(thread);
	if (frame->sp == sp && return_address != -1ULL ? frame->return_address == return_address
						       : frame->sp >= sp && !is_overwritten(frame))
		return 0;
	pms_tally(frame->function, PMS_CALLS_ABANDONED);
	if (--thread->depth)
		pms_tally(top(thread)->function, PMS_CALLS_BLURRED);
	return 1;
}

SEPARATE int pms_unwind(struct thread *thread, __u64 sp, __u64 return_address)
{
	for (int i = 0; i < FRAMES && pms_drop_stale(thread, sp, return_address); i++)
		;
	return 0;
}

SEPARATE int pms_is_inside(struct thread *thread, __u32 function)
{
	for (__u32 i = 0; thread && i < FRAMES && i < thread->depth; i++)
		if (thread->frame[i].function == function)
			return 1;
	return 0;
}

/*
 * A call of the innermost function looks like recursion, but may be another coroutine's. Only a
 * frame of its own shows whether it returns first.
 */
SEPARATE int pms_push(struct thread *thread, __u32 function, __u64 sp, __u64 return_address)
{
	bool inside;

	if (!thread || (thread->depth && top(thread)->function == function &&
			(top(thread)->sp == sp || thread->depth >= PMS_CALLS_DEPTH)))
		return 0;
	inside = pms_is_inside(thread, function);
	if (thread->depth >= FRAMES) {
		pms_tally(top(thread)->function, PMS_CALLS_BLURRED);
		pms_tally(function, inside ? PMS_CALLS_BLURRED : PMS_CALLS_TOO_DEEP);
		return 0;
	}
	thread->depth++;
	*top(thread) = (struct frame){ sp, return_address, function, !inside };
	return 0;
}

/* After tail calls, one return ends several frames. */
SEPARATE int pms_pop(struct thread *thread, __u64 sp)
{
	for (int i = 0; thread && i < FRAMES && thread->depth && top(thread)->sp == sp; i++)
		thread->depth--;
	return 0;
}

SEPARATE int pms_tally_frames(struct thread *thread, __u32 what)
{
	for (__u32 i = 0; thread && i < FRAMES && i < thread->depth; i++)
		pms_tally(thread->frame[i].function, what);
	return 0;
}

static __always_inline void wake(struct thread *thread)
{
	thread->asleep = false;
	pms_read_counters(thread, SWITCHING_IN);
}

/* If no hook ran as this thread woke, go on from here. */
SEPARATE int pms_check_awake(struct thread *thread)
{
	if (!thread || !thread->asleep)
		return 0;
	wake(thread);
	return pms_tally_frames(thread, PMS_CALLS_HIDDEN);
}

/* A switch in the middle changes the offsets. It takes two in a row to spoil a reading. */
SEPARATE int pms_measure(struct thread *thread)
{
	pms_check_awake(thread);
	for (int i = 0; thread && i < 3; i++) {
		thread->now[PMS_CALLS_SWITCHES] = thread->offset[PMS_CALLS_SWITCHES];
		BARRIER();
		pms_read_counters(thread, RUNNING);
		BARRIER();
		if (thread->now[PMS_CALLS_SWITCHES] == thread->offset[PMS_CALLS_SWITCHES])
			break;
	}
	return 0;
}

SEPARATE int pms_hit(struct thread *thread, __u64 roles_and_function, __u64 sp,
		     __u64 return_address)
{
	__u32 roles = roles_and_function >> 32, function = roles_and_function, jumped;

	if (!thread)
		return 0;
	jumped = thread->jump_sp == sp ? thread->jump_roles : 0;
	thread->jump_sp = sp;
	thread->jump_roles = roles & (PMS_CALLS_LOOP | PMS_CALLS_TAIL);
	pms_measure(thread);
	thread->now[PMS_CALLS_PROBES]++;
	/* A call that no jump led to is a new one, even from the same place. */
	if ((roles & PMS_CALLS_ENTER) && !jumped)
		pms_unwind(thread, sp, 0);
	else if (roles & (PMS_CALLS_ENTER | PMS_CALLS_RETURN))
		pms_unwind(thread, sp, return_address);
	else
		pms_unwind(thread, sp, -1);
	pms_charge(thread);
	if ((roles & PMS_CALLS_ENTER) && !(jumped & PMS_CALLS_LOOP)) {
		pms_tally(function, PMS_CALLS_MADE);
		pms_push(thread, function, sp, return_address);
		if (bpf_get_smp_processor_id() >= config.cpus)
			pms_tally(function, PMS_CALLS_NEW_CPU);
	}
	if (roles & PMS_CALLS_RETURN)
		pms_pop(thread, sp);
	return 0;
}

static __always_inline struct thread *add_thread(__u64 task)
{
	struct thread *blank = bpf_map_lookup_elem(&pms_blank, &(__u32){ 0 });

	if (blank)
		bpf_map_update_elem(&pms_threads, &task, blank, BPF_NOEXIST);
	return bpf_map_lookup_elem(&pms_threads, &task);
}

static __always_inline bool is_wanted(__u32 function)
{
	__u32 pid = bpf_get_current_pid_tgid() >> 32;

	if (function < config.functions - PMS_STUBS)
		return shared.enabled && pid != shared.own_pid;
	if (!shared.enabled)
		shared.own_pid = pid;
	return true;
}

SEC("kprobe") int pms_probe(void *regs)
{
	__u64 task = bpf_get_current_task(), return_address = 0;
	__u64 sp = PEEK(__u64, regs + config.sp_at);
	__u32 key = bpf_get_attach_cookie(regs) * PMS_CALLS_LAYER_SIZE +
		    PEEK(__u64, regs + config.ip_at) % PMS_CALLS_LAYER_SIZE;
	struct pms_calls_probe *probe = bpf_map_lookup_elem(&pms_probes, &key);
	struct thread *thread = bpf_map_lookup_elem(&pms_threads, &task);

	if (!probe)
		return 0;
	if ((probe->roles & PMS_CALLS_ENTER) && !is_wanted(probe->function))
		return 0;
	if (!thread && (probe->roles & PMS_CALLS_ENTER) && !(thread = add_thread(task))) {
		pms_tally(probe->function, PMS_CALLS_MADE);
		pms_tally(probe->function, PMS_CALLS_NO_ROOM);
	}
	if (!thread || !(thread->depth || (probe->roles & (PMS_CALLS_ENTER | PMS_CALLS_LOOP))))
		return 0;
	if (config.link_at)
		return_address = PEEK(__u64, regs + config.link_at);
	else
		bpf_probe_read_user(&return_address, sizeof(return_address), (void *)sp);
	thread->busy = true;
	BARRIER();
	pms_hit(thread, (__u64)probe->roles << 32 | probe->function, sp,
		return_address & ADDRESS_MASK);
	BARRIER();
	thread->busy = false;
	return 0;
}

/* Charge the running thread, which has just been measured, from outside its probes. */
SEPARATE int pms_catch_up(struct thread *thread)
{
	__u64 regs = bpf_task_pt_regs(bpf_get_current_task_btf());

	pms_unwind(thread, PEEK(__u64, regs + config.sp_at), -1);
	return pms_charge(thread);
}

static __always_inline struct thread *thread_inside(__u64 task)
{
	struct thread *thread = bpf_map_lookup_elem(&pms_threads, &task);

	return thread && (thread->depth || thread->busy) ? thread : NULL;
}

static __always_inline void switch_out(struct thread *thread)
{
	pms_check_awake(thread);
	thread->asleep = true;
	pms_read_counters(thread, SWITCHING_OUT);
	thread->offset[PMS_CALLS_SWITCHES]++;
	if (thread->busy)
		return;
	thread->offset[PMS_CALLS_PROBES] = thread->now[PMS_CALLS_PROBES];
	for (__u32 word = 0; word < config.words; word++)
		thread->now[word] = thread->offset[word];
	pms_catch_up(thread);
}

/* If no hook ran as it went to sleep, go on from its last reading. */
SEPARATE int pms_switch_in(struct thread *thread)
{
	if (!thread)
		return 0;
	if (!thread->asleep) {
		for (__u32 word = 0; word < config.words; word++)
			thread->offset[word] = thread->now[word];
		pms_tally_frames(thread, PMS_CALLS_HIDDEN);
	}
	wake(thread);
	return 0;
}

static __always_inline void resume(struct thread *thread)
{
	__u32 busy = thread->busy;

	thread->resuming = false;
	thread->busy = true;
	BARRIER();
	pms_switch_in(thread);
	BARRIER();
	thread->busy = busy;
}

/* Before a read, and at an exit or exec. A thread that seems asleep is about to resume. */
static __always_inline void flush(struct thread *thread)
{
	if (thread->busy || (thread->asleep && shared.sees_resumes))
		return;
	thread->busy = true;
	BARRIER();
	pms_measure(thread);
	pms_catch_up(thread);
	BARRIER();
	thread->busy = false;
}

/*
 * One program for several hooks, so that what they call is verified once. The first argument is 0
 * or 1 at a switch and where a thread resumes, and the task at an exit or exec. Some hooks have too
 * few arguments for a plain read of the third.
 */
SEC("raw_tp") int pms_outside(__u64 *argument)
{
	__u64 task = bpf_get_current_task();
	struct thread *thread = thread_inside(task);

	if (argument[0] <= 1 && thread && thread->resuming) {
		resume(thread);
		return 0;
	}
	if (argument[0] <= 1) {
		if (thread)
			switch_out(thread);
		thread = thread_inside(PEEK(__u64, argument + 2));
		if (thread) {
			pms_switch_in(thread);
			thread->woken = true;
		}
		return 0;
	}
	if (thread)
		flush(thread);
	if (argument[0] == PMS_CALLS_FLUSH)
		return 0;
	if (thread)
		pms_tally_frames(thread, PMS_CALLS_UNFINISHED);
	bpf_map_delete_elem(&pms_threads, &task);
	return 0;
}

/*
 * The kernel skips a program that is already running on the CPU, and these hooks can be preempted.
 * So pms_outside() must not be attached to them itself, or it would miss switches.
 */
SEC("raw_tp") int pms_end(__u64 *argument)
{
	bpf_tail_call(argument, &pms_programs, 0);
	return 0;
}

/*
 * Some kernels do not trace every switch. This hook runs in the thread that resumes, before it
 * does anything else. Its argument says whether another task ran meanwhile.
 */
SEC("raw_tp") int pms_resume(__u64 *argument)
{
	struct thread *thread = argument[0] ? thread_inside(bpf_get_current_task()) : NULL;

	if (!thread)
		return 0;
	if (thread->woken) {
		thread->woken = false;
		return 0;
	}
	thread->resuming = true;
	bpf_tail_call(argument, &pms_programs, 0);
	thread->resuming = false;
	return 0;
}
