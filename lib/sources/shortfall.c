// SPDX-License-Identifier: MIT
/* The source that marks the probes and filters which the kernel is known to miss. */
#include "sources/source.h"

static const char *shortfall(const struct pms_scope *scope, size_t column)
{
	return scope->plan->events.event[column]->shortfall;
}

static int open_source(struct pms_scope *scope, void **state, pmustat_error *error)
{
	(void)error;
	for (size_t i = 0; i < scope->plan->events.count; i++)
		if (shortfall(scope, i))
			*state = scope;
	return 0;
}

static int read_source(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	const struct pms_scope *scope = state;

	(void)error;
	for (size_t i = 0; i < grid->rows * grid->columns; i++) {
		const char *reason = shortfall(scope, i % grid->columns);

		if (reason)
			pms_value_degrade(&grid->value[i], PMUSTAT_PARTIAL, reason);
	}
	return 0;
}

const struct pms_source pms_shortfall_source = {
	.stage = PMS_STAGE_ANNOTATE,
	.open = open_source,
	.read = read_source,
};
