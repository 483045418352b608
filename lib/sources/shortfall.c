// SPDX-License-Identifier: MIT
/* The source that marks probes which are known to miss calls. */
#include "events/open.h"
#include "sources/source.h"

/* A probe has a note for no other reason. */
static const char *shortfall(const struct pms_scope *scope, size_t column)
{
	const struct pms_event *event = scope->plan->events.event[column];

	return pms_is_probe(event, true) ? event->reason : NULL;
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
