// SPDX-License-Identifier: MIT
/* The options that change how a snapshot shows its values, and not what is counted. */
#include <pmustat/core.h>

#include "host/topology.h"
#include "meter/meter.h"

static void unscale(const struct pms_grid *grid)
{
	for (size_t i = 0; i < grid->rows * grid->columns; i++) {
		pmustat_value *value = &grid->value[i];

		if (!pms_value_has_number(value) || value->running_ns >= value->enabled_ns)
			continue;
		if (value->count)
			value->self = pmustat_count_scale(value->self, value->raw, value->count);
		value->count = value->raw;
		if (value->status != PMUSTAT_PARTIAL)
			pms_value_degrade(
				value, PMUSTAT_PARTIAL,
				"it had a counter for only part of the time, and is not scaled");
	}
}

static int repeat_core(const struct pms_scope *scope, const struct pms_grid *grid, size_t column)
{
	pms_for_each_cpu(cpu, &scope->cpus) {
		struct pms_cpuset threads;
		int ret = pms_cpu_neighbours(scope->host, &scope->cpus, cpu, PMS_CORE, &threads);

		if (ret < 0)
			return ret;
		*pms_grid_at(grid, scope->place_of_cpu[cpu], column) = *pms_grid_at(
			grid, scope->place_of_cpu[pms_cpuset_next(&threads, -1)], column);
	}
	return 0;
}

int pms_snapshot_present(const struct pms_scope *scope, pmustat_snapshot *snapshot)
{
	const struct pms_grid *grid = &snapshot->grid;
	bool repeats = scope->options.percore_show_thread &&
		       scope->options.split == PMUSTAT_SPLIT_CPU && grid->rows;
	int ret = 0;

	if (scope->options.unscaled)
		unscale(grid);
	for (size_t column = 0; repeats && !ret && column < grid->columns; column++) {
		const struct pms_event *event = scope->plan->events.event[column];

		if (event->placement.per_core && !event->info.machine)
			ret = repeat_core(scope, grid, column);
	}
	return ret;
}
