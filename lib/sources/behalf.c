// SPDX-License-Identifier: MIT
/*
 * Tracepoints that fire on another task's behalf. The kernel counts an event for the task that is
 * running, which for these is the waker, the next to sleep, or whoever an interrupt came upon.
 */
#include <fnmatch.h>

#include "sources/source.h"

static const char other_time[] =
	"it is another task's time, which the kernel counts for whichever task is running; "
	"use -a, or -G with BPF";
static const char some_other_time[] =
	"the kernel counts some of a task's time for another that is running; use task-clock";
static const char other_task[] =
	"it counts for the task that is running when it fires, not the task that it concerns";
static const char interrupt[] =
	"it usually fires in an interrupt or a kernel thread, and counts for the task that is running, not the one that caused it";

/* The first pattern that matches decides. */
static const struct rule {
	const char *pattern;
	enum pmustat_status status;
	const char *reason;
} rules[] = {
	{ "sched:sched_stat_runtime", PMUSTAT_PARTIAL, some_other_time },
	{ "sched:sched_stat_*", PMUSTAT_UNSUPPORTED, other_time },
	{ "sched:sched_wak*", PMUSTAT_EXACT, other_task },
	{ "sched:sched_migrate_task", PMUSTAT_EXACT, other_task },
	{ "sched:sched_*_numa", PMUSTAT_EXACT, other_task },
	{ "sched:sched_pi_setprio", PMUSTAT_EXACT, other_task },
	{ "sched:sched_wait_task", PMUSTAT_EXACT, other_task },
	{ "sched:sched_process_hang", PMUSTAT_EXACT, other_task },
	{ "signal:signal_generate", PMUSTAT_EXACT, other_task },
	{ "oom:*", PMUSTAT_EXACT, other_task },
	{ "cgroup:cgroup_attach_task", PMUSTAT_EXACT, other_task },
	{ "sched:sched_process_free", PMUSTAT_EXACT, interrupt },
	{ "irq:*", PMUSTAT_EXACT, interrupt },
	{ "irq_vectors:*", PMUSTAT_EXACT, interrupt },
	{ "timer:*_expire*", PMUSTAT_EXACT, interrupt },
	{ "block:block_*_complete", PMUSTAT_EXACT, interrupt },
	{ "block:block_io_done", PMUSTAT_EXACT, interrupt },
	{ "workqueue:workqueue_execute_*", PMUSTAT_EXACT, interrupt },
	{ "writeback:writeback_single_inode*", PMUSTAT_EXACT, interrupt },
	{ "napi:*", PMUSTAT_EXACT, interrupt },
	{ "net:*_receive*", PMUSTAT_EXACT, interrupt },
	{ "skb:kfree_skb", PMUSTAT_EXACT, interrupt },
	{ "tcp:tcp_retransmit_*", PMUSTAT_EXACT, interrupt },
};

static const struct rule *find_rule(const char *tracepoint)
{
	for (size_t i = 0; tracepoint && i < PMS_COUNT(rules); i++)
		if (!fnmatch(rules[i].pattern, tracepoint, 0))
			return &rules[i];
	return NULL;
}

/* Returns 1 if the scheduler's statistics are switched off, 0 if not, or a transient failure. */
static int schedstats_are_off(const pmustat_host *host)
{
	uint64_t on = 1;
	int ret = pms_read_u64(host->root_fd, "proc/sys/kernel/sched_schedstats", &on);

	return ret < 0 ? pms_transient(ret) : !on;
}

static int open_source(struct pms_scope *scope, void **state, pmustat_error *error)
{
	const struct pms_events *events = &scope->plan->events;
	const bool whole_cpus = scope->options.target == PMUSTAT_TARGET_CPUS &&
				pms_split_is_place(scope->options.split);
	const struct rule **rule_of = NULL; /* by column */

	for (size_t i = 0; i < events->count; i++) {
		const struct rule *rule = find_rule(events->event[i]->tracepoint);
		int off;

		if (!rule || !pms_scope_wants(scope, events->event[i]))
			continue;
		off = rule->reason == other_time ? schedstats_are_off(scope->host) : 0;
		if (off < 0)
			return pms_fail_system(error, off, "cannot read kernel.sched_schedstats");
		if (off)
			pms_scope_refuse(scope, events->event[i], PMUSTAT_NOT_COUNTED,
					 "it fires only after `sysctl kernel.sched_schedstats=1`");
		if (off || whole_cpus || scope->verdict[i].follows_task)
			continue;
		if (!pmustat_status_has_number(rule->status)) {
			pms_scope_refuse(scope, events->event[i], rule->status, rule->reason);
			continue;
		}
		if (!rule_of)
			rule_of = pms_arena_alloc(&scope->arena, events->count, sizeof(*rule_of));
		if (!rule_of)
			return pms_no_memory(error);
		rule_of[i] = rule;
	}
	*state = rule_of;
	return 0;
}

static int read_source(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	const struct rule *const *rule_of = state;

	(void)error;
	for (size_t column = 0; column < grid->columns; column++)
		for (size_t row = 0; rule_of[column] && row < grid->rows; row++)
			pms_value_degrade(pms_grid_at(grid, row, column), rule_of[column]->status,
					  rule_of[column]->reason);
	return 0;
}

const struct pms_source pms_behalf_source = {
	.stage = PMS_STAGE_STAND_IN,
	.open = open_source,
	.read = read_source,
};
