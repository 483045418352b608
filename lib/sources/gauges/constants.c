// SPDX-License-Identifier: MIT
/* Facts of the machine and the target as events. As in perf, the first row has them. */
#include "events/gauges.h"
#include "sources/source.h"

extern const struct pms_source pms_constant_source;

struct constants {
	const struct pms_scope *scope;
	uint64_t number[]; /* by column */
};

static bool constant_claims(const struct pms_scope *scope, const struct pms_event *event)
{
	return event->kind == PMS_EVENT_CONSTANT && pms_scope_is_plain(scope);
}

/* Returns -errno if the machine does not tell. */
static double number_of(const struct pms_scope *scope, const struct pms_gauge *gauge)
{
	bool on_cpus = scope->options.target == PMUSTAT_TARGET_CPUS;

	if (gauge->fact)
		return gauge->fact->read(scope->host);
	if (gauge->core_wide)
		return on_cpus ? pms_covers_whole_cores(scope->host, scope->options.cpus) : 0;
	return gauge->target_cpu ? on_cpus : (double)gauge->number;
}

static int constant_open(struct pms_scope *scope, void **state, pmustat_error *error)
{
	const struct pms_events *events = &scope->plan->events;
	struct constants *constants = *state;

	constants->scope = scope;
	for (size_t i = 0; i < events->count; i++) {
		double number;

		if (!pms_source_counts(&pms_constant_source, scope, i))
			continue;
		number = number_of(scope, events->event[i]->gauge);
		if (number >= 0)
			constants->number[i] = (uint64_t)number;
		else if (pms_transient((int)number))
			return pms_fail_system(error, (int)number, "cannot read %s",
					       events->event[i]->info.name);
		else
			pms_scope_refuse(scope, events->event[i], PMUSTAT_UNSUPPORTED,
					 "this machine does not report it");
	}
	return 0;
}

static int constant_read(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	const struct constants *constants = state;
	const struct pms_scope *scope = constants->scope;

	(void)error;
	for (size_t i = 0; grid->rows && i < grid->columns; i++)
		if (pms_source_counts(&pms_constant_source, scope, i))
			pms_value_set(pms_grid_at(grid, 0, i), constants->number[i],
				      scope->interval_ns, scope->interval_ns);
	return 0;
}

const struct pms_source pms_constant_source = {
	.size = sizeof(struct constants),
	.column_size = sizeof(uint64_t),
	.claims = constant_claims,
	.open = constant_open,
	.read = constant_read,
};
