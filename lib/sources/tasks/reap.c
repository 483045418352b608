// SPDX-License-Identifier: MIT
/* A command's end: reaping it and its orphans, and finding what it used and when it ended. */
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/compat.h"
#include "events/open.h"
#include "sources/spawner.h"

#define MS_NS UINT64_C(1000000)

/* Only a task that outlives the command, and so keeps the rings open, makes a wait this long. */
#define POLL_MS 20

static uint64_t to_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

void pms_usage_add(struct pms_usage *sum, const struct rusage *usage)
{
	uint64_t peak_bytes = (uint64_t)usage->ru_maxrss * 1024;

	sum->user_ns += to_ns(usage->ru_utime);
	sum->system_ns += to_ns(usage->ru_stime);
	sum->switches += (uint64_t)usage->ru_nvcsw + (uint64_t)usage->ru_nivcsw;
	sum->faults += (uint64_t)usage->ru_minflt + (uint64_t)usage->ru_majflt;
	if (sum->peak_bytes < peak_bytes)
		sum->peak_bytes = peak_bytes;
}

/* A task's first event, and each that is enabled, interrupts its CPU. This one is both. */
static void start_early_clock(struct pms_early_clock *early, int pid)
{
	const struct pms_open how = { .pid = pid, .cpu = -1, .group_fd = -1, .until_exec = true };
	struct timespec held;
	clockid_t clock;

	if (early->fd >= 0)
		return;
	early->fd = pms_open_encoding(&pms_user_dummy, &how);
	if (!clock_getcpuclockid(pid, &clock) && !clock_gettime(clock, &held))
		early->held_ns = (uint64_t)held.tv_sec * 1000000000 + (uint64_t)held.tv_nsec;
}

void pms_command_follow(pmustat_command *command, pmustat_host *host, bool thorough,
			bool lists_mappings)
{
	static const struct pms_encoding faults = { .type = PERF_TYPE_SOFTWARE,
						    .config = { PERF_COUNT_SW_PAGE_FAULTS },
						    .flags = PMS_EXCLUDE_KERNEL | PMS_EXCLUDE_HV };
	struct pms_open later = { .pid = command->pid, .cpu = -1, .group_fd = -1 };

	if (command->faults_fd >= 0)
		return;
	later.disabled = later.on_exec = later.inherit = true;
	start_early_clock(&command->early_clock, command->pid);
	command->faults_fd = pms_open_encoding(&faults, &later);
	if (command->faults_fd < 0)
		return;
	command->tree =
		pms_task_tree_of_command(host, command->pid, thorough, lists_mappings,
					 command->spawner ? &command->spawner->rings : NULL);
}

static void take_exit(pmustat_command *command, int pid, int status, const struct rusage *usage)
{
	if (pms_tids_remove(&command->earlier_children, pid))
		return;
	pms_usage_add(&command->usage, usage);
	if (pid != command->pid || command->reaped) {
		command->mixed |= command->earlier_children.tid != NULL;
		return;
	}
	command->reaped = true;
	command->outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	command->outcome.status =
		WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* It has the helper's lack of an exit signal until its exec, after which this wait fails at once.
 */
int pms_command_reap_unstarted(pmustat_command *command, bool block)
{
	struct rusage usage;
	int status, pid;

	if (!command->spawner || command->reaped)
		return 0;
	pid = TEMP_FAILURE_RETRY(
		wait4(command->pid, &status, __WCLONE | (block ? 0 : WNOHANG), &usage));
	if (pid > 0) {
		take_exit(command, pid, status, &usage);
		kill(getpid(), SIGCHLD);
	}
	return pid ? 0 : -EAGAIN;
}

/* Returns 0 if the command has ended, -EAGAIN if it has not, or another -errno. */
static int reap(pmustat_command *command)
{
	struct rusage usage;
	int status, pid;

	/* A parent can be checked only until it is reaped. */
	if (command->tree && command->tree->checks_parents)
		pms_task_tree_drain(command->tree);
	while ((pid = wait4(command->adopts ? -1 : command->pid, &status, WNOHANG, &usage)) > 0) {
		take_exit(command, pid, status, &usage);
		if (!command->adopts)
			break;
	}
	if (!command->reaped)
		return pid ? pms_errno() : -EAGAIN;
	if (!pid && command->waits_for_children &&
	    (!command->earlier_children.count || pms_command_count_children(command)))
		return -EAGAIN;
	command->ended_ns = pms_now_ns();
	command->children = pid ? 0 : pms_command_count_children(command);
	return 0;
}

/* Sleep until there may be something to reap, and keep the rings from filling meanwhile. */
static void sleep_on(pmustat_command *command)
{
	bool empty = !command->tree || pms_task_tree_wait_empty(command->tree, POLL_MS);
	siginfo_t child;

	if (command->tree)
		pms_task_tree_drain(command->tree);
	if (empty)
		waitid(command->adopts ? P_ALL : P_PID, command->pid, &child, WEXITED | WNOWAIT);
}

/* Leaves @reading alone if the event is missing or cannot be read. */
static bool read_event(int fd, struct pms_reading *reading)
{
	return fd >= 0 && read(fd, reading, sizeof(*reading)) == sizeof(*reading);
}

void pms_command_update(pmustat_command *command)
{
	command->has_counted = read_event(command->faults_fd, &command->counted);
}

static uint64_t less(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

/* The first part of the exec, which drops the caller's memory, is not the command's work. */
static void find_cpu_time(pmustat_command *command)
{
	struct pms_reading early = { 0 };
	uint64_t early_ns = read_event(command->early_clock.fd, &early)
				    ? command->early_clock.held_ns + early.enabled_ns
				    : 0;

	if (early_ns < command->early.user_ns + command->early.system_ns)
		early_ns = command->early.user_ns + command->early.system_ns;
	pms_command_update(command);
	command->cpu_ns = less(command->usage.user_ns + command->usage.system_ns, early_ns);
}

static uint64_t delay_ns(const struct pms_sighting *record)
{
	return less(record->seen_ns, record->time_ns);
}

/*
 * A task's exit is recorded before its memory and files are released, which may sleep, so the time
 * of the wait is the better end for a caller that was there to see the record. For one that was
 * stopped or busy, it is the record's time, plus the CPU time that came after such records.
 */
static void correct_end(pmustat_command *command)
{
	const struct pms_task_tree *tree = command->tree;
	bool all = command->waits_for_children;
	const struct pms_sighting *last = all ? &tree->last_exit : &tree->root_exit;
	bool known = !tree->overflowed &&
		     (all ? !tree->dropped && (tree->whole || !tree->forked)
			  : !tree->root_dropped && (tree->whole || !tree->threaded));
	uint64_t end_ns = last->time_ns + less(command->cpu_ns, command->counted.enabled_ns);

	if (!known) {
		command->end_unknown = delay_ns(&tree->latest) > 100 * MS_NS &&
				       command->ended_ns < tree->latest.seen_ns + 5 * MS_NS;
	} else if (delay_ns(last) > 5 * MS_NS && end_ns < command->ended_ns) {
		command->ended_ns = end_ns;
	}
}

/* The spare child is mostly on the helper's CPU, which is quicker to interrupt while it wakes. */
static void work_ahead(pmustat_spawner *spawner)
{
	pms_spawner_ask(spawner);
	if (spawner->spare_pid)
		start_early_clock(&spawner->spare_clock, spawner->spare_pid);
}

static void conclude(pmustat_command *command)
{
	struct pmustat_outcome *outcome = &command->outcome;

	/* A later child can be made meanwhile, unless that would be counted. */
	if (command->spawner && command->tree && !command->has_machine_events)
		work_ahead(command->spawner);
	find_cpu_time(command);
	command->outlived = command->children;
	if (command->tree) {
		command->outlived = !pms_task_tree_wait_empty(command->tree, 0);
		pms_task_tree_drain(command->tree);
		correct_end(command);
	}
	outcome->elapsed_ns = command->ended_ns - command->started_ns;
	outcome->user_ns = command->usage.user_ns;
	outcome->system_ns = command->usage.system_ns;
	outcome->peak_bytes = command->usage.peak_bytes;
	outcome->switches = command->usage.switches - command->early.switches;
}

int pmustat_command_wait(pmustat_command *command, bool block, struct pmustat_outcome *outcome,
			 pmustat_error *error)
{
	int ret;

	if (!command->ended_ns) {
		ret = command->started_ns ? 0 : pms_command_reap_unstarted(command, block);
		if (!ret)
			while ((ret = reap(command)) == -EAGAIN && block)
				sleep_on(command);
		if (ret < 0)
			return pms_fail_system(error, ret, "cannot wait for '%s'", command->name);
		conclude(command);
	}
	*outcome = command->outcome;
	return 0;
}
