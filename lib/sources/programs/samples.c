// SPDX-License-Identifier: MIT
/*
 * Counting a command by task where the kernel writes no count at an exit. From Linux 6.12 a sample
 * of an inherited event can carry its task's own counts so far, for the whole group. So each group
 * is read at every page fault and on a timer, and a sample that is lost is made good by the next.
 *
 * Nothing that an ordinary user may sample happens at the exit itself. What follows a task's last
 * sample on each CPU is known only as part of the total.
 */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "base/files.h"
#include "sources/command.h"
#include "sources/programs/by_exit.h"

#define PERIOD_NS 250000

/* Half the rate at which the kernel would throttle it. */
static uint64_t choose_period_ns(void)
{
	uint64_t rate = 0;

	pms_read_u64(AT_FDCWD, "/proc/sys/kernel/perf_event_max_sample_rate", &rate);
	return rate && 2000000000 / rate > PERIOD_NS ? 2000000000 / rate : PERIOD_NS;
}

static int open_sampler(uint64_t config, uint64_t period, struct pms_open *how)
{
	struct pms_encoding encoding = pms_user_dummy;

	encoding.config[0] = config;
	how->sample_period = period;
	return pms_open_encoding(&encoding, how);
}

int pms_samples_open(struct pms_by_exit *method, struct pms_open how)
{
	const uint64_t period_ns = choose_period_ns();

	how.disabled = how.on_exec = how.exit_counts = false;
	how.group_read = true;
	for (size_t i = 0; i < method->reporter_count; i += method->reporter[i].members) {
		struct pms_reporter *leader = &method->reporter[i];

		how.cpu = leader->cpu;
		how.group_fd = leader->fd;
		leader->timer_fd = open_sampler(PERF_COUNT_SW_TASK_CLOCK, period_ns, &how);
		if (leader->timer_fd < 0)
			return leader->timer_fd;
		leader->faults_fd = open_sampler(PERF_COUNT_SW_PAGE_FAULTS, 1, &how);
		if (leader->faults_fd < 0)
			return leader->faults_fd;
	}
	return 0;
}

int pms_samples_map(struct pms_reporter *leader, size_t size)
{
	int ret;

	if (!leader->members)
		return 0;
	ret = pms_ring_map(&leader->ring, leader->timer_fd, size);
	if (!ret && ioctl(leader->faults_fd, PERF_EVENT_IOC_SET_OUTPUT, leader->timer_fd) < 0)
		ret = pms_errno();
	return ret;
}

/* Such a counter may get a fault after the sample. The event that takes the sample has it. */
static bool counts_sampled_faults(const struct pms_reporter *reporter)
{
	const struct pms_cgroup_counters *counters = &reporter->method->programs->counters;
	const struct pms_encoding *encoding;

	if (reporter->counter == PMS_CPU_CLOCK)
		return false;
	encoding = &counters->counter[reporter->counter].part->encoding;
	return encoding->type == PERF_TYPE_SOFTWARE &&
	       encoding->config[0] == PERF_COUNT_SW_PAGE_FAULTS &&
	       (encoding->flags & (PMS_EXCLUDE_USER | PMS_EXCLUDE_KERNEL)) == PMS_EXCLUDE_KERNEL;
}

static void take_sample(void *context, const struct perf_event_header *header, uint64_t time_ns)
{
	const struct pms_sample_record *sample = (const void *)header;
	const struct pms_reporter *leader = context;
	struct pms_by_exit *method = leader->method;
	struct pms_exit_task *task =
		header->type == PERF_RECORD_SAMPLE
			? pms_exit_tasks_find(&method->tasks, sample->tid, time_ns)
			: NULL;

	method->throttled |= header->type == PERF_RECORD_THROTTLE;
	if (!task || task->in_rest || sample->words[0] != leader->members + 2)
		return;
	for (size_t i = 0; i < leader->members; i++) {
		struct pms_reading now = pms_group_reading(
			sample->words, counts_sampled_faults(leader + i) ? leader->members + 1 : i);
		struct pms_reading more = { 0 };

		pms_reading_advance(&more, &task->count[leader + i - method->reporter], &now);
		pms_reporter_add(leader + i, &more, task->account->count);
		pms_reporter_add(leader + i, &more, method->given);
	}
}

void pms_samples_take(struct pms_by_exit *method, uint64_t until_ns)
{
	struct pms_exit_task *next;

	for (size_t i = 0; i < method->reporter_count; i += method->reporter[i].members)
		pms_rings_drain_until(&method->reporter[i].ring, 1, until_ns, take_sample,
				      &method->reporter[i]);
	/* A lone process keeps its account, which will also get the counts that no sample has. */
	for (struct pms_exit_task *task = LIST_FIRST(&method->tasks.all);
	     task && (method->tasks.several || LIST_NEXT(task, link)); task = next) {
		next = LIST_NEXT(task, link);
		if (task->exited)
			pms_exit_tasks_remove(&method->tasks, task);
	}
}

struct pms_account *pms_samples_settle(struct pms_by_exit *method)
{
	struct pms_programs *programs = method->programs;
	const struct pms_exit_task *task = LIST_FIRST(&method->tasks.all);
	const bool ended = programs->scope->options.command->ended_ns;
	const bool owned = ended && task && !method->tasks.several && !method->lost;

	for (size_t i = 0; i < programs->counters.count; i++) {
		const struct pms_reading *total = &method->total[i];

		programs->unshared[i] = total->running_ns >= total->enabled_ns;
		programs->behind[i] |= !owned && total->raw > method->given[i].raw;
	}
	if (method->throttled)
		programs->shortfall = "the kernel throttled the samples that give an ordinary user "
				      "each task's counts; run as root";
	return owned ? task->account : ended ? programs->ledger.unattributed : NULL;
}
