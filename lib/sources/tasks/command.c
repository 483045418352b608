// SPDX-License-Identifier: MIT
/* The source that follows a command, to complete its values or to mark what they leave out. */
#include "sources/command.h"

#include <string.h>

#include "sources/probed.h"
#include "sources/tasks/marks.h"

#define MS_NS UINT64_C(1000000)

struct followed {
	struct pms_scope *scope;
	struct pms_task_tree *tree; /* the command's, or NULL */
	bool in_pieces;		    /* it was read while it ran */
};

/* Context switches come from rusage only for want of privilege, which is not known yet. */
static bool may_use_rusage(const struct pms_events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct pms_event *event = events->event[i];

		if (event->kind == PMS_EVENT_USER_TIME || event->kind == PMS_EVENT_SYSTEM_TIME ||
		    (event->info.generic && !strcmp(event->info.generic, "context-switches")))
			return true;
	}
	return false;
}

static int command_open(struct pms_scope *scope, void **state, pmustat_error *error)
{
	pmustat_command *command = scope->options.command;
	struct followed *followed;

	/* The simulator follows the command's processes itself. */
	if (!command || scope->plan->options.simulate)
		return 0;
	followed = pms_arena_alloc(&scope->arena, 1, sizeof(*followed));
	if (!followed)
		return pms_no_memory(error);
	followed->scope = scope;
	*state = followed;
	for (size_t i = 0; i < scope->plan->events.count; i++)
		command->has_machine_events |= scope->plan->events.event[i]->info.machine;
	pms_command_follow(command, scope->host,
			   pms_is_thorough(scope) || scope->options.split == PMUSTAT_SPLIT_REGION,
			   pms_scope_has_probes(scope));
	scope->tree = followed->tree = command->tree;
	if (followed->tree) {
		followed->tree->users++;
		followed->tree->checks_parents |= may_use_rusage(&scope->plan->events);
	}
	return pms_watch_tree(scope, command->tree, error);
}

static int command_service(void *state, pmustat_error *error)
{
	struct followed *followed = state;

	(void)error;
	pms_scope_clear_changes(followed->scope);
	if (followed->tree)
		pms_task_tree_drain(followed->tree);
	return 0;
}

static void command_close(void *state)
{
	pms_task_tree_free(((struct followed *)state)->tree);
}

/* No program reaches its first instruction without a fault in user mode. */
static bool was_never_counted(pmustat_command *command)
{
	if (!command->ended_ns && command->tree && command->tree->root_dropped)
		pms_command_update(command);
	return command->has_counted && !command->counted.raw;
}

bool pms_command_was_followed(const struct pms_scope *scope)
{
	struct pms_task_tree *tree = scope->options.command->tree;

	return tree && (tree->whole || !tree->forked) && !pms_task_tree_has_gaps(tree, scope->host);
}

/* The counters have children that nobody waited for, and rusage does not. */
static const char unwaited[] = "rusage leaves out children that their parent did not wait for";

static bool may_have_forked(const pmustat_command *command)
{
	return !command->tree || command->tree->forked;
}

static bool usage_lacks_children(const pmustat_command *command)
{
	if (command->tree && command->tree->unwaited)
		return true;
	return may_have_forked(command) &&
	       command->counted.raw > command->usage.faults - command->early.faults;
}

/* Time that a hypervisor stole looks the same, so this says nothing of the peak memory. */
static bool usage_lacks_time(const pmustat_command *command)
{
	return may_have_forked(command) &&
	       command->counted.enabled_ns > 2 * command->cpu_ns + 10 * MS_NS;
}

static const char *why_outlived(const struct pms_scope *scope)
{
	size_t count = scope->options.command->children;

	if (!count)
		return "processes that the command started still ran when it ended; "
		       "--wait-children waits for them";
	return pms_reason(scope->host,
			  "%zu process%s that the command started still ran when it ended; "
			  "--wait-children waits for %s",
			  count, count > 1 ? "es" : "", count > 1 ? "them" : "it");
}

bool pms_command_has_cpu_time(const struct pms_scope *scope)
{
	const pmustat_command *command = scope->options.command;

	return command && command->ended_ns && !command->mixed && !scope->options.cpus &&
	       !scope->options.no_inherit;
}

/* A task's events go before its memory does, so only rusage has the time that freeing it takes. */
static void complete_clocks(const struct pms_scope *scope, const struct pms_grid *grid)
{
	const pmustat_command *command = scope->options.command;

	if (scope->options.split || !pms_command_has_cpu_time(scope))
		return;
	for (size_t column = 0; column < grid->columns; column++) {
		pmustat_value *value = pms_grid_at(grid, 0, column);

		if (scope->plan->events.event[column]->info.clock &&
		    pms_origin_of(scope, column) == PMS_FROM_COUNTER && !value->absent &&
		    value->status == PMUSTAT_EXACT && value->count < command->cpu_ns)
			value->count = command->cpu_ns;
	}
}

static void mark_never_counted(const struct pms_scope *scope, const struct pms_grid *grid)
{
	const pmustat_command *command = scope->options.command;
	const char *reason = command->outcome.signal && command->tree && !command->tree->dropped
				     ? "the command was killed before its first instruction"
				     : pms_why_dropped(scope, command->tree);

	for (size_t row = 0; row < grid->rows; row++) {
		for (size_t column = 0; column < grid->columns; column++) {
			pmustat_value *value = pms_grid_at(grid, row, column);

			if (pms_origin_of(scope, column) == PMS_FROM_COUNTER && !value->absent)
				pms_value_none(value, PMUSTAT_NOT_COUNTED, reason);
		}
	}
}

static void mark_dropped(const struct pms_scope *scope, const struct pms_grid *grid)
{
	const pmustat_command *command = scope->options.command;
	const struct pms_task_tree *tree = command->tree;
	bool alone = scope->options.no_inherit;

	if (was_never_counted(scope->options.command))
		mark_never_counted(scope, grid);
	else if (tree && (alone ? tree->root_dropped : tree->dropped))
		pms_mark_partial(scope, grid, PMS_FROM_COUNTER, pms_why_dropped(scope, tree));
	else if (!pms_command_was_followed(scope))
		pms_mark_partial(scope, grid, PMS_FROM_COUNTER, pms_unfollowed);
}

static const char *why_usage_is_short(const struct pms_scope *scope)
{
	const pmustat_command *command = scope->options.command;

	if (command->outlived || command->children)
		return why_outlived(scope);
	if (command->mixed)
		return "the command's orphans cannot be told from those of processes that were running already";
	return usage_lacks_children(command) ? unwaited : NULL;
}

static void mark_end(const struct pms_scope *scope, const struct pms_grid *grid)
{
	pmustat_command *command = scope->options.command;

	if (command->end_unknown)
		pms_mark_partial(scope, grid, PMS_FROM_CLOCK,
				 "the command had ended some time before pmustat could see that");
	if (scope->options.no_inherit) {
		if (may_have_forked(command))
			pms_mark_partial(scope, grid, PMS_FROM_USAGE,
					 "rusage cannot leave out threads and children");
		return;
	}
	command->outlived |= scope->tasks_remain;
	command->shortfall = why_usage_is_short(scope);
	if (command->shortfall)
		pms_mark_partial(scope, grid,
				 command->outlived
					 ? PMS_FROM_USAGE | PMS_FROM_COUNTER | PMS_FROM_MONITOR
					 : PMS_FROM_USAGE,
				 command->shortfall);
	else if (usage_lacks_time(command))
		pms_mark_partial(
			scope, grid, PMS_FROM_USAGE,
			"rusage has less time than was counted: a parent did not wait for its children, or a hypervisor stole the time");
}

static int command_read(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct followed *followed = state;
	const struct pms_scope *scope = followed->scope;
	const pmustat_command *command = scope->options.command;

	(void)error;
	if (!command->started_ns)
		return 0;
	if (command->tree && !command->ended_ns)
		pms_task_tree_drain(command->tree);
	if (command->ended_ns && !followed->in_pieces)
		complete_clocks(scope, grid);
	followed->in_pieces = true;
	if (!scope->sees_all_tasks)
		mark_dropped(scope, grid);
	pms_mark_lost_probes(scope, grid, command->tree);
	if (may_have_forked(command))
		pms_mark_inherited_ids(scope, grid);
	if (command->ended_ns)
		mark_end(scope, grid);
	return 0;
}

const struct pms_source pms_command_source = {
	.stage = PMS_STAGE_ANNOTATE,
	.open = command_open,
	.read = command_read,
	.service = command_service,
	.close = command_close,
};
