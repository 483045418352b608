/* SPDX-License-Identifier: MIT */
/* What the sources that follow a command and a running target have in common. */
#ifndef LIB_SOURCES_TASKS_MARKS_H
#define LIB_SOURCES_TASKS_MARKS_H

#include "sources/source.h"
#include "sources/tasks/tree.h"

/* Where a column's values come from. */
enum pms_origin {
	PMS_FROM_ELSEWHERE = 0, /* it counts the whole machine, or is a level */
	PMS_FROM_COUNTER = 1,	/* a perf event on the tasks */
	PMS_FROM_USAGE = 2,
	PMS_FROM_MONITOR = 4, /* resctrl */
	PMS_FROM_CLOCK = 8,   /* elapsed time */
};

enum pms_origin pms_origin_of(const struct pms_scope *scope, size_t column);

/* Make the values of any of these @origins partial. */
void pms_mark_partial(const struct pms_scope *scope, const struct pms_grid *grid,
		      unsigned int origins, const char *reason);
void pms_mark_row_partial(const struct pms_scope *scope, const struct pms_grid *grid, size_t row,
			  unsigned int origins, const char *reason);

/* Make partial what depends on uprobes, if this kernel may have lost them. */
void pms_mark_lost_probes(const struct pms_scope *scope, const struct pms_grid *grid,
			  const struct pms_task_tree *tree);

/* For a target that may have forked: no_inherit cannot keep its monitor id from the new task. */
void pms_mark_inherited_ids(const struct pms_scope *scope, const struct pms_grid *grid);

/* Whether the options ask that every task be followed, at any cost. */
static inline bool pms_is_thorough(const struct pms_scope *scope)
{
	return scope->options.thorough || scope->options.strict;
}

/* Whether the target is a command that has ended, whose cpu_ns is that of the counted tasks. */
bool pms_command_has_cpu_time(const struct pms_scope *scope);

/* Whether its records so far would show any task of the command that left the count. */
bool pms_command_was_followed(const struct pms_scope *scope);

/* Have the meter serviced when the tree, which may be NULL, has records. */
int pms_watch_tree(struct pms_scope *scope, const struct pms_task_tree *tree, pmustat_error *error);

/* Why the tree's counts fall short once a task has been dropped. */
const char *pms_why_dropped(const struct pms_scope *scope, const struct pms_task_tree *tree);

/* Why they may, if tasks went unfollowed or records were lost. */
extern const char pms_unfollowed[];

#endif
