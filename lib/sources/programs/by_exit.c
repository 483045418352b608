// SPDX-License-Identifier: MIT
/*
 * Counting a command by task with no privilege. Each task that inherited an event writes its own
 * count to that event's ring as it exits. What remains of the event's total belongs to the first
 * task, which writes nothing, and to those that have not exited.
 *
 * An inherited event has a ring only if it is bound to a CPU. The record is written from whichever
 * CPU the task exits on, under a lock of that event alone, so no two events share a ring.
 *
 * Where the kernel fails to write that record, samples.c stands in for it.
 */
#include "sources/programs/by_exit.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "host/topology.h"
#include "sources/command.h"

/* A short process makes about 700 bytes of side-band records, and 56 in each ring of counts. */
#define LARGEST_RING (1 << 20)
#define SMALLEST_RING (64 << 10)
#define SIDEBAND_TO_COUNTS 8
#define SIDEBAND_TO_SAMPLES 2
#define MOST_BYTES (32 << 20)

static const char still_running[] =
	"without privilege a task's own counts are known only once it exits, so those of tasks "
	"that ran at the time of a report are (unattributed)";
static const char records_lost[] =
	"tasks came and went faster than their records could be read, so some are (unattributed)";

struct count_record {
	struct perf_event_header header;
	int32_t pid, tid;
	struct pms_reading reading;
};

static int exit_at_once(void *unused)
{
	(void)unused;
	return 0;
}

/* Returns 1 if a child's exit writes its count. From Linux 5.13 a fault long kept it from that. */
static int exits_are_reported(int cpu)
{
	const struct pms_open how = {
		.cpu = cpu, .group_fd = -1, .inherit = true, .exit_counts = true
	};
	int fd = pms_open_encoding(&pms_user_dummy, &how), ret, child;
	char stack[8192] __attribute__((aligned(16)));
	struct pms_ring ring = { 0 };
	sigset_t all, before;

	if (fd < 0)
		return fd;
	ret = pms_ring_map(&ring, fd, 1);
	if (!ret) {
		/* It shares the caller's memory, so it must run no handler; and it sends no signal.
		 */
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &before);
		child = clone(exit_at_once, stack + sizeof(stack), CLONE_VM | CLONE_VFORK, NULL);
		ret = child < 0 || waitpid(child, NULL, __WCLONE) < 0 ? pms_errno()
								      : ring.page->data_head > 0;
		pthread_sigmask(SIG_SETMASK, &before, NULL);
	}
	pms_ring_unmap(&ring);
	close(fd);
	return ret;
}

static int prepare(void *state, struct pms_programs *programs, pmustat_error *error)
{
	struct pms_by_exit *method = state;
	int ret = exits_are_reported(pms_cpuset_next(&programs->scope->cpus, -1));

	method->programs = programs;
	method->tasks.ledger = &programs->ledger;
	method->sampled = !ret;
	if (ret == -EINVAL || (!ret && !programs->may_sample))
		return pms_fail(
			error, -ENOTSUP,
			"this kernel does not tell an ordinary user each task's own counts");
	if (ret < 0) {
		pms_fail_system(error, ret, "cannot follow the command's tasks");
		if (ret == -EACCES || ret == -EPERM)
			pms_remedy(error, "see `pmustat info` for what this user may count");
	}
	return ret < 0 ? ret : 0;
}

/* The kernel keeps the enabled time of such an event going while its task is on other CPUs. */
static bool needs_cpu_clock(const struct pms_cgroup_counter *counter)
{
	return counter->part->group->pmu || counter->state == PMS_COUNTER_REFUSED;
}

void pms_reporter_add(const struct pms_reporter *reporter, const struct pms_reading *reading,
		      struct pms_reading *sum)
{
	const struct pms_cgroup_counters *counters = &reporter->method->programs->counters;

	if (reporter->counter != PMS_CPU_CLOCK) {
		sum += reporter->counter;
		sum->raw += reading->raw;
		sum->running_ns += reading->running_ns;
		if (!needs_cpu_clock(&counters->counter[reporter->counter]))
			sum->enabled_ns += reading->running_ns;
		return;
	}
	for (size_t i = 0; i < counters->count; i++)
		if (needs_cpu_clock(&counters->counter[i]) &&
		    pms_cgroup_counter_covers(&counters->counter[i], reporter->cpu))
			sum[i].enabled_ns += reading->running_ns;
}

/* A task is charged only once all its counts have come. */
static void take_count(void *context, const struct perf_event_header *header, uint64_t time_ns)
{
	const struct count_record *record = (const void *)header;
	const struct pms_reporter *reporter = context;
	struct pms_by_exit *method = reporter->method;
	struct pms_exit_task *task =
		header->type == PERF_RECORD_READ
			? pms_exit_tasks_find(&method->tasks, record->tid, time_ns)
			: NULL;

	if (!task || task->in_rest)
		return;
	pms_reporter_add(reporter, &record->reading, task->count);
	if (++task->records < method->reporter_count)
		return;
	for (size_t i = 0; i < method->programs->counters.count; i++) {
		pms_reading_add(&task->account->count[i], &task->count[i]);
		pms_reading_add(&method->given[i], &task->count[i]);
	}
	pms_exit_tasks_remove(&method->tasks, task);
}

static void follow(struct pms_by_exit *method, uint64_t until_ns)
{
	method->lost |= !pms_exit_tasks_follow(&method->tasks, method->sideband,
					       method->sideband_count, until_ns);
}

static void service(void *state)
{
	struct pms_by_exit *method = state;
	uint64_t now_ns = pms_now_ns();

	follow(method, now_ns);
	if (method->sampled)
		pms_samples_take(method, now_ns);
	for (size_t i = 0; !method->sampled && i < method->reporter_count; i++)
		pms_rings_drain_until(&method->reporter[i].ring, 1, now_ns, take_count,
				      &method->reporter[i]);
}

static int read_totals(struct pms_by_exit *method)
{
	for (size_t i = 0; i < method->programs->counters.count; i++)
		method->total[i] = (struct pms_reading){ 0 };
	for (size_t i = 0; i < method->reporter_count; i++) {
		uint64_t words[PMS_GROUP_WORDS(1)];
		int count = pms_group_read(method->reporter[i].fd, false, 1, words);
		struct pms_reading reading;

		if (count < 0)
			return count;
		if (!count)
			continue;
		reading = pms_group_reading(words, 0);
		pms_reporter_add(&method->reporter[i], &reading, method->total);
	}
	return 0;
}

/* Counts that no record gave belong to one account if all the remaining tasks share it. */
static struct pms_account *owner_of_rest(struct pms_by_exit *method)
{
	struct pms_exit_task *first = LIST_FIRST(&method->tasks.all), *task;
	struct pms_programs *programs = method->programs;
	bool shared = !first || method->lost;

	programs->unattributed = method->lost ? records_lost : still_running;
	LIST_FOREACH(task, &method->tasks.all, link)
	{
		shared |= task->account != first->account;
		if (task->exited && !task->in_rest && programs->scope->options.command->ended_ns)
			programs->unattributed = records_lost;
	}
	LIST_FOREACH(task, &method->tasks.all, link)
	task->account->falls_short = shared;
	return shared ? programs->ledger.unattributed : first->account;
}

static int collect(void *state, pmustat_error *error)
{
	struct pms_by_exit *method = state;
	struct pms_exit_task *task, *next;
	struct pms_account *owner;
	int ret;

	service(method);
	LIST_FOREACH(task, &method->tasks.all, link)
	task->ended_before_read = task->exited;
	ret = read_totals(method);
	if (ret < 0)
		return pms_fail_system(error, ret, "cannot read a counter");
	/* A task that started meanwhile is in the totals too. */
	follow(method, pms_now_ns());
	owner = method->sampled ? pms_samples_settle(method) : owner_of_rest(method);
	for (size_t i = 0; owner && i < method->programs->counters.count; i++)
		pms_reading_advance(&owner->count[i], &method->given[i], &method->total[i]);
	for (task = LIST_FIRST(&method->tasks.all); owner && task; task = next) {
		next = LIST_NEXT(task, link);
		task->in_rest = true;
		if (task->ended_before_read)
			pms_exit_tasks_remove(&method->tasks, task);
	}
	if (method->lost)
		method->programs->shortfall = records_lost;
	return 0;
}

static int add_reporter(struct pms_by_exit *method, int fd, int cpu, size_t counter)
{
	const struct pms_cgroup_counter *counters = method->programs->counters.counter;
	struct pms_reporter *leader = &method->reporter[method->reporter_count];

	if (fd < 0)
		return fd;
	method->reporter[method->reporter_count++] = (struct pms_reporter){
		.method = method,
		.fd = fd,
		.cpu = cpu,
		.counter = counter,
		.timer_fd = -1,
		.faults_fd = -1,
	};
	while (counter != PMS_CPU_CLOCK && leader->counter != counters[counter].leader)
		leader--;
	leader->members++;
	return 0;
}

static int open_reporters(struct pms_by_exit *method, struct pms_open how)
{
	struct pms_programs *programs = method->programs;
	bool clocked = false;

	for (size_t i = 0; i < programs->counters.count; i++)
		clocked |=
			needs_cpu_clock(&programs->counters.counter[i]) &&
			pms_scope_wants(programs->scope, programs->counters.counter[i].part->event);
	pms_for_each_cpu(cpu, &programs->scope->cpus) {
		const int *fds = pms_programs_fds(programs, cpu);
		int ret;

		how.cpu = cpu;
		for (size_t i = 0; i < programs->counters.count; i++)
			add_reporter(method, fds[i], cpu, i);
		ret = clocked ? add_reporter(method, pms_open_encoding(&pms_user_dummy, &how), cpu,
					     PMS_CPU_CLOCK)
			      : 0;
		if (ret < 0)
			return ret;
	}
	return method->sampled ? pms_samples_open(method, how) : 0;
}

static int open_sideband(struct pms_by_exit *method, struct pms_open how,
			 const struct pms_cpuset *cpus)
{
	how.exit_counts = false;
	how.sideband = true;
	pms_for_each_cpu(cpu, cpus) {
		int fd;

		how.cpu = cpu;
		fd = pms_open_encoding(&pms_user_dummy, &how);
		if (fd < 0)
			return fd;
		method->sideband[method->sideband_count++].fd = fd;
	}
	return 0;
}

static void unmap_rings(struct pms_by_exit *method)
{
	for (size_t i = 0; i < method->sideband_count; i++)
		pms_ring_unmap(&method->sideband[i]);
	for (size_t i = 0; i < method->reporter_count; i++)
		pms_ring_unmap(&method->reporter[i].ring);
}

/* Take the largest rings that the limit on locked memory allows. */
static int map_rings(struct pms_by_exit *method)
{
	size_t size = LARGEST_RING;
	size_t units = method->sideband_count + method->reporter_count / SIDEBAND_TO_COUNTS;
	int ret = -EPERM;

	while (size > SMALLEST_RING && size * units > MOST_BYTES)
		size /= 2;
	for (; ret == -EPERM && size >= SMALLEST_RING; size /= 2) {
		unmap_rings(method);
		ret = 0;
		for (size_t i = 0; !ret && i < method->sideband_count; i++)
			ret = pms_ring_map(&method->sideband[i], method->sideband[i].fd, size);
		for (size_t i = 0; !ret && i < method->reporter_count; i++)
			ret = method->sampled ? pms_samples_map(&method->reporter[i],
								size / SIDEBAND_TO_SAMPLES)
					      : pms_ring_map(&method->reporter[i].ring,
							     method->reporter[i].fd,
							     size / SIDEBAND_TO_COUNTS);
	}
	return ret;
}

/* Every ring of counts gets a record at each exit, so it is enough to watch one. */
static int watch_rings(struct pms_by_exit *method, pmustat_error *error)
{
	struct pms_scope *scope = method->programs->scope;
	int ret = 0;

	for (size_t i = 0; !ret && i < method->reporter_count; i++)
		if (method->sampled ? method->reporter[i].members : !i)
			ret = pms_scope_watch_changes(scope, method->reporter[i].ring.fd, error);
	for (size_t i = 0; !ret && i < method->sideband_count; i++)
		ret = pms_scope_watch_changes(scope, method->sideband[i].fd, error);
	return ret;
}

static int make_room(struct pms_by_exit *method, size_t online, int pid)
{
	struct pms_programs *programs = method->programs;
	struct pms_arena *arena = &programs->scope->arena;
	const struct pms_birth birth = { .pid = pid, .ppid = getpid(), .tid = pid, .name = "" };
	size_t counters = programs->counters.count;
	struct pms_exit_task *first;

	method->tasks.readings = method->sampled ? (counters + 1) * programs->cpus : counters;
	first = pms_exit_tasks_add(&method->tasks, &birth);
	method->reporter =
		pms_arena_alloc(arena, (counters + 1) * programs->cpus, sizeof(*method->reporter));
	method->sideband = pms_arena_alloc(arena, online, sizeof(*method->sideband));
	method->given = pms_arena_alloc(arena, 2 * counters, sizeof(*method->given));
	if (!first || !method->reporter || !method->sideband || !method->given)
		return -ENOMEM;
	method->total = method->given + counters;
	first->in_rest = !method->sampled;
	return 0;
}

static int start(void *state, pmustat_error *error)
{
	struct pms_by_exit *method = state;
	struct pms_scope *scope = method->programs->scope;
	const struct pms_open how = { .pid = scope->options.command->pid,
				      .group_fd = -1,
				      .disabled = true,
				      .on_exec = true,
				      .inherit = !scope->options.no_inherit,
				      .exit_counts = true };
	const struct pms_cpuset *online;
	int ret = pms_online_cpus(scope->host, &online, error);

	if (ret < 0)
		return ret;
	if (make_room(method, pms_cpuset_count(online), how.pid) < 0)
		return pms_no_memory(error);
	ret = pms_programs_open_counters(method->programs, how, error);
	if (ret < 0)
		return ret;
	ret = open_reporters(method, how) ?: open_sideband(method, how, online);
	if (ret < 0)
		return pms_fail_system(error, ret, "cannot follow the command's tasks");
	ret = map_rings(method);
	if (!ret)
		return watch_rings(method, error);
	pms_fail_system(error, ret, "cannot map the buffers for the counts of tasks");
	pms_remedy(error, "count fewer events, or raise `ulimit -l`");
	return ret;
}

static void close_method(void *state)
{
	struct pms_by_exit *method = state;

	pms_exit_tasks_clear(&method->tasks);
	unmap_rings(method);
	for (size_t i = 0; i < method->sideband_count; i++)
		close(method->sideband[i].fd);
	for (size_t i = 0; i < method->reporter_count; i++) {
		pms_close(method->reporter[i].faults_fd);
		pms_close(method->reporter[i].timer_fd);
		if (method->reporter[i].counter == PMS_CPU_CLOCK)
			close(method->reporter[i].fd);
	}
}

const struct pms_programs_method pms_by_exit_method = {
	sizeof(struct pms_by_exit), prepare, start, service, collect, close_method,
};
