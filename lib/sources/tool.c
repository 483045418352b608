// SPDX-License-Identifier: MIT
/* Figures that need no counter: elapsed time, and what a command's rusage holds. */
#include <string.h>

#include "events/open.h"
#include "sources/command.h"
#include "sources/source.h"

extern const struct pms_source pms_tool_source;

struct tool {
	struct pms_scope *scope;
	bool spoiled; /* a read has cut the command's run in pieces, which rusage cannot follow */
};

/* Without the privilege to count in the kernel, rusage still has a command's context switches. */
static bool can_stand_in(const struct pms_scope *scope, const struct pms_event *event)
{
	const struct pms_encoding user_only = { .type = PERF_TYPE_SOFTWARE,
						.flags = PMS_EXCLUDE_KERNEL };

	if (scope->verdict[event->column].status != PMUSTAT_DENIED || !event->info.generic ||
	    strcmp(event->info.generic, "context-switches") != 0 || event->bundle ||
	    scope->options.no_inherit)
		return false;
	/* Where no counting at all is allowed, one stray number would only hide that. */
	return !pms_try_encoding(&user_only, &pms_own_thread);
}

static bool has_usage(const struct pms_scope *scope)
{
	return scope->options.command && !scope->options.split && !scope->options.cpus;
}

static bool tool_claims(const struct pms_scope *scope, const struct pms_event *event)
{
	if (scope->verdict[event->column].status)
		return has_usage(scope) && can_stand_in(scope, event);
	return event->kind == PMS_EVENT_DURATION || event->kind == PMS_EVENT_USER_TIME ||
	       event->kind == PMS_EVENT_SYSTEM_TIME;
}

static bool is_ours(const struct pms_scope *scope, size_t column)
{
	return scope->verdict[column].source == &pms_tool_source && !scope->verdict[column].status;
}

static int tool_open(struct pms_scope *scope, void **state, pmustat_error *error)
{
	struct tool *tool = pms_arena_alloc(&scope->arena, 1, sizeof(*tool));

	if (!tool)
		return pms_no_memory(error);
	tool->scope = scope;
	for (size_t i = 0; i < scope->plan->events.count; i++) {
		const struct pms_event *event = scope->plan->events.event[i];

		if (!is_ours(scope, i))
			continue;
		if (event->kind == PMS_EVENT_DURATION && scope->options.function_count)
			pms_scope_refuse(
				scope, event, PMUSTAT_UNSUPPORTED,
				"a function's time asleep is not measured; use task-clock, or mark it as a region");
		else if (event->kind == PMS_EVENT_DURATION || has_usage(scope))
			*state = tool;
		else
			pms_scope_refuse(scope, event, PMUSTAT_UNSUPPORTED,
					 "it is known only for a whole command; use task-clock");
	}
	return 0;
}

static void read_usage(const struct tool *tool, const struct pms_event *event, pmustat_value *value)
{
	const struct pms_scope *scope = tool->scope;
	const struct pmustat_outcome *outcome = &scope->options.command->outcome;
	uint64_t cpu_ns = outcome->user_ns + outcome->system_ns;

	if (!scope->options.command->ended_ns || tool->spoiled) {
		if (event->kind != PMS_EVENT_PERF)
			pms_value_miss(value, PMUSTAT_NOT_COUNTED,
				       "it is known only for a command's whole run");
		return;
	}
	pms_value_set(value,
		      event->kind == PMS_EVENT_USER_TIME     ? outcome->user_ns
		      : event->kind == PMS_EVENT_SYSTEM_TIME ? outcome->system_ns
							     : outcome->switches,
		      cpu_ns, cpu_ns);
	if (event->kind == PMS_EVENT_PERF)
		value->reason = "from the command's rusage";
}

static int tool_read(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct tool *tool = state;
	const struct pms_scope *scope = tool->scope;

	(void)error;
	for (size_t column = 0; column < grid->columns; column++) {
		const struct pms_event *event = scope->plan->events.event[column];

		if (event->kind != PMS_EVENT_DURATION && is_ours(scope, column) &&
		    (event->kind == PMS_EVENT_PERF || pms_scope_wants(scope, event)))
			read_usage(tool, event, pms_grid_at(grid, 0, column));
		if (event->kind != PMS_EVENT_DURATION || !is_ours(scope, column))
			continue;
		for (size_t row = 0; row < grid->rows; row++)
			pms_value_set(pms_grid_at(grid, row, column), scope->interval_ns,
				      scope->interval_ns, scope->interval_ns);
	}
	tool->spoiled = scope->options.command && scope->options.command->started_ns;
	return 0;
}

const struct pms_source pms_tool_source = {
	.stage = PMS_STAGE_STAND_IN,
	.claims = tool_claims,
	.open = tool_open,
	.read = tool_read,
};
