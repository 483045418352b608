// SPDX-License-Identifier: MIT
/* Marking the values that leave out some of a target's tasks. */
#include "sources/tasks/marks.h"

#include "events/open.h"

const char pms_unfollowed[] =
	"not every exec could be checked for a program that the kernel stops counting: "
	"records came too fast, a CPU came online, or descriptors or locked memory ran out; "
	"--strict allows more room";

enum pms_origin pms_origin_of(const struct pms_scope *scope, size_t column)
{
	const struct pms_event *event = scope->plan->events.event[column];
	const struct pms_source *source = scope->verdict[column].source;

	if (event->info.machine || event->info.level || !source)
		return PMS_FROM_ELSEWHERE;
	if (event->kind == PMS_EVENT_DURATION)
		return PMS_FROM_CLOCK;
	if (source->stage == PMS_STAGE_STAND_IN)
		return PMS_FROM_USAGE;
	return event->parts ? PMS_FROM_COUNTER : PMS_FROM_MONITOR;
}

void pms_mark_row_partial(const struct pms_scope *scope, const struct pms_grid *grid, size_t row,
			  unsigned int origins, const char *reason)
{
	for (size_t column = 0; column < grid->columns; column++)
		if (pms_origin_of(scope, column) & origins)
			pms_value_degrade(pms_grid_at(grid, row, column), PMUSTAT_PARTIAL, reason);
}

void pms_mark_partial(const struct pms_scope *scope, const struct pms_grid *grid,
		      unsigned int origins, const char *reason)
{
	for (size_t row = 0; row < grid->rows; row++)
		pms_mark_row_partial(scope, grid, row, origins, reason);
}

void pms_mark_lost_probes(const struct pms_scope *scope, const struct pms_grid *grid,
			  const struct pms_task_tree *tree)
{
	if (scope->options.no_inherit || (tree && !tree->spawned))
		return;
	for (size_t column = 0; column < grid->columns; column++) {
		const struct pms_event *event = scope->plan->events.event[column];

		if (!event->parts ||
		    (!scope->options.function_count && !pms_is_probe(event, true)) ||
		    pms_events_can_stay())
			continue;
		for (size_t row = 0; row < grid->rows; row++)
			pms_value_degrade(
				pms_grid_at(grid, row, column), PMUSTAT_PARTIAL,
				"before Linux 6.12, a child process may lose its probes when another exits");
	}
}

void pms_mark_inherited_ids(const struct pms_scope *scope, const struct pms_grid *grid)
{
	for (size_t i = 0; scope->options.no_inherit && i < grid->rows * grid->columns; i++)
		if (pms_is_resctrl_kind(scope->plan->events.event[i % grid->columns]->kind))
			pms_value_degrade(
				&grid->value[i], PMUSTAT_PARTIAL,
				"resctrl cannot leave out new threads and children until it has moved them");
}

int pms_watch_tree(struct pms_scope *scope, const struct pms_task_tree *tree, pmustat_error *error)
{
	int ret = 0;

	for (size_t i = 0; !ret && tree && i < tree->ring_count; i++)
		if (tree->ring[i].size)
			ret = pms_scope_watch_changes(scope, pms_task_tree_fd(tree, i), error);
	return ret;
}

const char *pms_why_dropped(const struct pms_scope *scope, const struct pms_task_tree *tree)
{
	bool named = tree && tree->dropped;

	return pms_reason(scope->host,
			  "%s%s%sthe kernel stops counting a program that is set-user-ID, "
			  "set-group-ID or unreadable, or has file capabilities; run pmustat "
			  "as its owner (put sudo before pmustat), or use -a",
			  named ? "'" : "", named ? tree->program : "",
			  named ? "' is missing: " : "");
}
