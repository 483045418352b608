// SPDX-License-Identifier: MIT
/* The source that marks the probes and filters which the kernel is known to miss. */
#include "sources/source.h"

/* The state is the reasons by column, since a later meter may move a probe to another file. */
static int open_source(struct pms_scope *scope, void **state, pmustat_error *error)
{
	const struct pms_events *events = &scope->plan->events;
	const char **reasons = NULL;

	for (size_t i = 0; i < events->count; i++) {
		if (!events->event[i]->shortfall)
			continue;
		reasons =
			reasons ?: pms_arena_alloc(&scope->arena, events->count, sizeof(*reasons));
		if (!reasons)
			return pms_no_memory(error);
		reasons[i] = events->event[i]->shortfall;
	}
	*state = reasons;
	return 0;
}

static int read_source(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	const char *const *reasons = state;

	(void)error;
	for (size_t i = 0; i < grid->rows * grid->columns; i++) {
		const char *reason = reasons[i % grid->columns];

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
