// SPDX-License-Identifier: MIT
/* The source that follows running processes or threads, for their end and for gaps in their counts.
 */
#include <stdlib.h>

#include "sources/tasks/exits.h"
#include "sources/tasks/marks.h"

struct attached {
	struct pms_scope *scope;
	struct pms_exits exits;
	struct pms_task_tree *tree; /* NULL if nothing is counted, or they cannot be followed */
	bool ended;		    /* the caller has been told so, and will count no further */
};

static void attached_close(void *state)
{
	struct attached *attached = state;

	pms_task_tree_free(attached->tree);
	pms_exits_close(&attached->exits);
}

static int attached_open(struct pms_scope *scope, void **state, pmustat_error *error)
{
	struct attached *attached;
	int ret;

	if (!scope->options.id_count && (scope->options.target != PMUSTAT_TARGET_CPUS ||
					 scope->options.split != PMUSTAT_SPLIT_THREAD))
		return 0;
	attached = pms_arena_alloc(&scope->arena, 1, sizeof(*attached));
	if (!attached)
		return pms_no_memory(error);
	attached->scope = scope;
	/* An exiting task loses its oldest event last, so its others have gone when this hangs up.
	 */
	ret = pms_exits_open(&attached->exits, scope, error);
	if (!ret && (scope->plan->group_count || scope->options.no_inherit))
		scope->tree = attached->tree =
			pms_task_tree_of_target(scope, pms_is_thorough(scope));
	if (!ret)
		ret = pms_watch_tree(scope, attached->tree, error);
	if (ret < 0)
		attached_close(attached);
	else
		*state = attached;
	return ret;
}

static int attached_service(void *state, pmustat_error *error)
{
	struct attached *attached = state;

	(void)error;
	pms_scope_clear_changes(attached->scope);
	pms_exits_service(&attached->exits);
	if (attached->tree)
		pms_task_tree_drain(attached->tree);
	return 0;
}

static bool attached_ended(void *state)
{
	struct attached *attached = state;

	return attached->ended = attached->exits.count && pms_exits_are_done(&attached->exits);
}

/* Why an exec by a thread that only has an exec timer may have ended its count, or NULL. */
static const char *why_exec_matters(const struct pms_scope *scope, struct pms_task_tree *tree)
{
	if (tree->dropped)
		return pms_reason(scope->host, "it may have started '%s': %s", tree->program,
				  pms_why_dropped(scope, NULL));
	if (!tree->cpu_event_count)
		return "it may have started a program that the kernel stops counting, and has too many "
		       "threads to check; root can, and so can --strict with a high `ulimit -n`";
	return pms_task_tree_has_gaps(tree, scope->host) ? pms_unfollowed : NULL;
}

static int mark_timed_execs(const struct pms_scope *scope, const struct pms_grid *grid,
			    struct pms_task_tree *tree)
{
	const char *reason = why_exec_matters(scope, tree);
	struct pms_tids quiet = { 0 };
	int ret = reason ? pms_task_tree_find_quiet(tree, &quiet) : 0;

	if (tree->has_exec_timers && quiet.count == tree->exec_timer_count)
		reason = NULL;
	for (size_t row = 0; reason && row < grid->rows; row++)
		if (scope->row_kind != PMUSTAT_ROW_THREAD ||
		    !pms_tids_have(&quiet, (int)scope->subject[row / scope->place_count].key))
			pms_mark_row_partial(scope, grid, row, PMS_FROM_COUNTER, reason);
	free(quiet.tid);
	return ret;
}

static int mark_dropped(const struct pms_scope *scope, const struct pms_grid *grid,
			struct pms_task_tree *tree)
{
	if (tree && !tree->whole)
		return mark_timed_execs(scope, grid, tree);
	if (tree && tree->dropped)
		pms_mark_partial(scope, grid, PMS_FROM_COUNTER, pms_why_dropped(scope, tree));
	else if (!tree || pms_task_tree_has_gaps(tree, scope->host))
		pms_mark_partial(scope, grid, PMS_FROM_COUNTER, pms_unfollowed);
	return 0;
}

static const char *why_outlived(const struct pms_scope *scope, struct pms_task_tree *tree)
{
	if (!scope->sees_all_tasks && !tree)
		return NULL;
	if (!scope->sees_all_tasks && !tree->whole && !tree->has_presence)
		return "tasks that the target started may have outlived it, and descriptors to "
		       "follow them ran out; raise `ulimit -n`";
	if (scope->sees_all_tasks ? scope->tasks_remain : !pms_task_tree_wait_empty(tree, 0))
		return "tasks that the target started still ran when it exited; give a command to "
		       "set how long to count";
	return NULL;
}

static int attached_read(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct attached *attached = state;
	const struct pms_scope *scope = attached->scope;
	struct pms_task_tree *tree = attached->tree;
	const char *outlived;

	if (tree)
		pms_task_tree_drain(tree);
	if (!scope->sees_all_tasks && mark_dropped(scope, grid, tree) < 0)
		return pms_no_memory(error);
	outlived = attached->ended ? why_outlived(scope, tree) : NULL;
	if (outlived)
		pms_mark_partial(scope, grid, PMS_FROM_COUNTER | PMS_FROM_MONITOR, outlived);
	pms_mark_lost_probes(scope, grid, tree);
	if (!tree || !tree->whole || tree->forked)
		pms_mark_inherited_ids(scope, grid);
	return 0;
}

const struct pms_source pms_attached_source = {
	.stage = PMS_STAGE_ANNOTATE,
	.open = attached_open,
	.read = attached_read,
	.service = attached_service,
	.ended = attached_ended,
	.close = attached_close,
};
