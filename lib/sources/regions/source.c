// SPDX-License-Identifier: MIT
/* The regions that a command marks: its threads count for themselves, into a shared store. */
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "sources/command.h"
#include "sources/group.h"
#include "sources/regions/signs.h"
#include "sources/regions/view.h"
#include "sources/tasks/marks.h"

/* With a row for each thread, this many are told apart after they have exited. */
#define KEPT_THREADS 4096

struct marked {
	struct pms_scope *scope;
	int fd;
	struct pms_view view;
	struct pms_view_row *rows;
	struct pms_store store;
	int *trial_fd; /* by column: of a tracepoint, or -1 */
	size_t trial_count;
};

static bool regions_claims(const struct pms_scope *scope, const struct pms_event *event)
{
	(void)event;
	return scope->options.split == PMUSTAT_SPLIT_REGION;
}

/*
 * Try the event on the calling thread, since a marked thread cannot say why it was refused. A
 * tracepoint stays open, disabled: its last close is slow, and each marked process would make one.
 */
static int try_event(struct marked *marked, const struct pms_event *event)
{
	struct pms_scope *scope = marked->scope;
	struct pms_group_opener opener = { .how = pms_own_thread, .verdict = scope->verdict };
	const char *reason = pms_why_no_region(event);
	enum pmustat_status status = PMUSTAT_UNSUPPORTED;

	for (struct pms_part *part = reason ? NULL : event->parts; part; part = part->next) {
		int fd = pms_group_add(&opener, part);

		if (fd >= 0 && part->encoding.type == PERF_TYPE_TRACEPOINT)
			marked->trial_fd[event->column] = fd;
		else
			pms_close(fd);
		if (fd >= 0 || pms_is_exhaustion(fd))
			return fd < 0 ? fd : 0;
		status = pms_explain_refusal(scope->host, part, &opener.how, fd, &reason);
	}
	if (reason)
		pms_scope_refuse(scope, event, status, reason);
	return 0;
}

static int choose_columns(struct marked *marked, size_t *column_of, pmustat_error *error)
{
	struct pms_scope *scope = marked->scope;

	marked->trial_fd = pms_arena_alloc(&scope->arena, scope->plan->events.count, sizeof(int));
	if (!marked->trial_fd)
		return pms_no_memory(error);
	marked->trial_count = scope->plan->events.count;
	memset(marked->trial_fd, -1, marked->trial_count * sizeof(int));
	for (size_t i = 0, columns = 0; i < scope->plan->events.count; i++) {
		const struct pms_event *event = scope->plan->events.event[i];
		int ret = pms_scope_wants(scope, event) ? try_event(marked, event) : 0;

		if (ret < 0)
			return pms_fail_system(error, ret, "cannot try %s", event->info.name);
		column_of[i] = pms_scope_wants(scope, event) ? columns++ : PMS_NO_COLUMN;
	}
	return 0;
}

static int check_target(const struct pms_scope *scope, pmustat_error *error)
{
	const struct pmustat_meter_options *options = &scope->options;

	if (scope->plan->options.simulate)
		return pms_fail(error, -EINVAL, "marked regions cannot be simulated");
	if (options->command && !options->cpus && !options->no_inherit)
		return 0;
	pms_error_set(error, -EINVAL, false,
		      "markers count only in a command that pmustat starts, and in all of it");
	pms_remedy(error, "give a command, and none of -p, -t, -a, -C, -G and -i");
	return -EINVAL;
}

static int regions_open(struct pms_scope *scope, void **state, pmustat_error *error)
{
	struct marked *marked;
	size_t *column_of;
	int ret;

	if (scope->options.split != PMUSTAT_SPLIT_REGION)
		return 0;
	marked = pms_arena_alloc(&scope->arena, 1, sizeof(*marked));
	column_of = pms_arena_alloc(&scope->arena, scope->plan->events.count, sizeof(*column_of));
	if (!marked || !column_of)
		return pms_no_memory(error);
	marked->scope = scope;
	marked->fd = -1;
	marked->view = (struct pms_view){ .store = &marked->store,
					  .plan = scope->plan,
					  .column_of = column_of };
	*state = marked;
	ret = check_target(scope, error) ?: choose_columns(marked, column_of, error);
	if (!ret)
		ret = pms_store_create(&marked->store,
				       scope->options.region_threads ? KEPT_THREADS : 0,
				       &marked->fd, error);
	if (!ret)
		ret = pms_store_put_events(&marked->store, scope->plan, column_of, error);
	/* Any pmustat that counts this one's regions will not get the command's. */
	pms_announce_idle(PMS_IDLE_NAME);
	return ret ?: pms_command_share(scope->options.command, &marked->fd, error);
}

static const char *why_idle(const struct pms_scope *scope, const struct pms_task_tree *tree)
{
	const char *program = *tree->idle_program ? tree->idle_program : "a program";

	if (tree->lacks_library)
		return pms_reason(
			scope->host,
			"the markers of '%s' could not load libpmustat; install it, or set "
			"PMUSTAT_LIBRARY to its path",
			program);
	return pms_reason(
		scope->host,
		"the markers of '%s' could not reach pmustat, as after sudo or in a container; "
		"start pmustat there, or keep " PMS_STORE_VARIABLE " and descriptor %d",
		program, scope->options.command->shared.fd);
}

static const char *why_missed(const struct pms_scope *scope)
{
	struct pms_task_tree *tree = scope->options.command->tree;

	if (tree)
		pms_task_tree_drain(tree);
	if (tree && tree->idle_tid)
		return why_idle(scope, tree);
	if (tree && tree->dropped)
		return pms_why_dropped(scope, tree);
	return pms_command_was_followed(scope) ? NULL : pms_unfollowed;
}

static int regions_list(void *state, pmustat_error *error)
{
	static const char none[] = "(none)";
	struct marked *marked = state;
	struct pms_scope *scope = marked->scope;
	enum pms_open_calls open_calls = scope->options.command->ended_ns ? PMS_CALLS_NEVER_END
					 : scope->switching		  ? PMS_CALLS_ARE_CUT
									  : PMS_CALLS_GO_ON;

	free(marked->rows);
	marked->rows = NULL;
	/* A total must have its row from the start, before a second parent has shown up. */
	if (pms_view_update(&marked->view, open_calls) < 0 ||
	    pms_view_list(&marked->view, scope, scope->options.region_threads,
			  scope->options.cumulative || scope->aside ? 1 : 2, &marked->rows) < 0)
		return pms_no_memory(error);
	if (!scope->subject_count)
		scope->subject[scope->subject_count++] =
			(struct pms_subject){ .key = PMS_NO_REGION,
					      .label = none,
					      .label_length = sizeof(none) - 1,
					      .thread = scope->options.region_threads ? none : NULL,
					      .parent = PMUSTAT_NO_ROW,
					      .has_calls = true };
	return 0;
}

static int regions_read(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct marked *marked = state;
	const struct pms_view *view = &marked->view;
	const struct pms_view_row *row = marked->rows;

	(void)error;
	marked->view.missed = why_missed(marked->scope);
	pms_view_mark(&marked->view);
	for (size_t i = 0; !row->words && i < grid->columns; i++)
		if (view->column_of[i] != PMS_NO_COLUMN)
			pms_value_none(
				pms_grid_at(grid, 0, i), PMUSTAT_NOT_COUNTED,
				pms_view_loss(view)
					?: "no marked region has run; see pmustat_markers(3)");
	for (size_t i = 0; i < grid->rows; i++)
		if (row[i].words)
			pms_view_values(view, row[i].region, row[i].words, pms_grid_at(grid, i, 0));
	return 0;
}

static void regions_close(void *state)
{
	struct marked *marked = state;

	free(marked->rows);
	pms_view_free(&marked->view);
	pms_store_close(&marked->store);
	pms_close(marked->fd);
	pms_group_close(marked->trial_fd, marked->trial_count);
}

static void regions_slow_fds(void *state, void (*visit)(void *context, int fd), void *context)
{
	const struct marked *marked = state;

	for (size_t i = 0; i < marked->trial_count; i++)
		if (marked->trial_fd[i] >= 0 &&
		    !pms_is_probe(marked->scope->plan->events.event[i], false))
			visit(context, marked->trial_fd[i]);
}

const struct pms_source pms_regions_source = {
	.splits = 1 << PMUSTAT_SPLIT_REGION,
	.claims = regions_claims,
	.open = regions_open,
	.list = regions_list,
	.read = regions_read,
	.slow_fds = regions_slow_fds,
	.close = regions_close,
};
