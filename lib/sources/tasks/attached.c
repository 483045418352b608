// SPDX-License-Identifier: MIT
/* The source that follows running processes or threads, for their end and for gaps in their counts.
 */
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

	if (!scope->options.id_count)
		return 0;
	attached = pms_arena_alloc(&scope->arena, 1, sizeof(*attached));
	if (!attached)
		return pms_no_memory(error);
	attached->scope = scope;
	/* An exiting task loses its oldest event last, so its others have gone when this hangs up.
	 */
	ret = pms_exits_open(&attached->exits, scope, error);
	if (!ret && scope->plan->group_count)
		attached->tree = pms_task_tree_of_target(scope->host, &scope->options,
							 pms_is_thorough(scope));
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

	return attached->ended = pms_exits_are_done(&attached->exits);
}

static int attached_read(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct attached *attached = state;
	const struct pms_scope *scope = attached->scope;
	struct pms_task_tree *tree = attached->tree;

	(void)error;
	if (tree)
		pms_task_tree_drain(tree);
	if (tree && tree->dropped)
		pms_mark_partial(scope, grid, PMS_FROM_COUNTER, pms_why_dropped(scope, tree));
	else if (!tree || tree->overflowed || (pms_is_thorough(scope) && !tree->whole))
		pms_mark_partial(scope, grid, PMS_FROM_COUNTER, pms_unfollowed);
	else if (attached->ended && !pms_task_tree_wait_empty(tree, 0))
		pms_mark_partial(scope, grid, PMS_FROM_COUNTER | PMS_FROM_MONITOR,
				 "tasks that the target started still ran when it exited; give a "
				 "command to set how long to count");
	pms_mark_lost_probes(scope, grid, tree);
	/* One busy moment does not spoil every later interval. */
	if (tree && !pms_is_thorough(scope))
		tree->overflowed = false;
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
