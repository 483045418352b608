// SPDX-License-Identifier: MIT
/* A meter's life: opening its sources, serving them and closing them. */
#include "meter/meter.h"

#include <stdlib.h>

#include "sources/cgroup/cgroup.h"
#include "sources/imc/imc.h"
#include "sources/resctrl/resctrl.h"

const struct pms_source *const pms_sources[PMS_SOURCES] = {
	[PMS_SOURCE_IMC] = &pms_imc_source,
	[PMS_SOURCE_RESCTRL] = &pms_resctrl_source,
	[PMS_SOURCE_CGROUP] = &pms_cgroup_source,
	[PMS_SOURCE_PERF] = &pms_perf_source,
};

static int open_sources(pmustat_meter *meter, pmustat_error *error)
{
	struct pms_scope *scope = &meter->scope;
	int ret = 0;

	scope->verdict =
		pms_arena_alloc(&scope->arena, scope->plan->events.count, sizeof(*scope->verdict));
	if (!scope->verdict)
		return pms_no_memory(error);
	pms_scope_screen(scope);
	if (scope->options.target == PMUSTAT_TARGET_CGROUPS)
		ret = pms_cgroups_open(scope, error);
	for (size_t i = 0; !ret && i < PMS_SOURCES; i++)
		ret = pms_sources[i]->open(scope, &meter->state[i], error);
	if (!ret)
		ret = pms_tool_source.open(scope, &meter->tool, error);
	return ret ? ret : pms_scope_judge(scope, error);
}

static int make_room_to_read(pmustat_meter *meter)
{
	struct pms_scope *scope = &meter->scope;
	struct pms_grid *grid = &meter->scratch;

	grid->columns = scope->plan->events.count;
	grid->rows = scope->cgroups ? 0 : scope->place_count;
	grid->value =
		pms_arena_alloc(&scope->arena, grid->rows * grid->columns, sizeof(*grid->value));
	meter->since_start =
		pms_arena_alloc(&scope->arena, grid->columns, sizeof(*meter->since_start));
	if (!grid->value || !meter->since_start)
		return -ENOMEM;
	if (!meter->state[PMS_SOURCE_PERF] || meter->state[PMS_SOURCE_IMC])
		return 0;
	return pms_self_open(&meter->self, meter->state[PMS_SOURCE_PERF]);
}

int pmustat_meter_open(pmustat_plan *plan, const struct pmustat_meter_options *options,
		       pmustat_meter **result, pmustat_error *error)
{
	pmustat_meter *meter;
	int ret = pmustat_plan_finish(plan, error);

	if (ret < 0)
		return ret;
	meter = calloc(1, sizeof(*meter));
	if (!meter)
		return pms_no_memory(error);
	meter->scope.host = plan->host;
	meter->scope.plan = plan;
	meter->scope.epoll_fd = -1;
	ret = pms_options_copy(&meter->scope.options, sizeof(meter->scope.options), options, error);
	if (!ret)
		ret = pms_scope_locate(&meter->scope, error);
	if (!ret)
		ret = open_sources(meter, error);
	/* Either may have asked in vain where a CPU is. */
	ret = pms_mishap_judge(&plan->host->mishap, ret, error);
	if (!ret && make_room_to_read(meter) < 0)
		ret = pms_no_memory(error);
	if (!ret)
		ret = pms_meter_restart(meter, error);
	if (ret < 0)
		pmustat_close(meter);
	else
		*result = meter;
	return ret;
}

int pmustat_open(const char *events, pmustat_meter **meter, pmustat_error *error)
{
	pmustat_plan *plan;
	int ret = pms_lone_plan_new(events, &plan, error);

	if (ret < 0)
		return ret;
	ret = pmustat_meter_open(plan, NULL, meter, error);
	if (ret < 0)
		pms_lone_plan_free(plan);
	else
		(*meter)->owns_plan = true;
	return ret;
}

int pmustat_meter_fd(const pmustat_meter *meter)
{
	return meter->scope.epoll_fd;
}

int pmustat_meter_service(pmustat_meter *meter, pmustat_error *error)
{
	int ret = meter->scope.cgroups ? pms_cgroups_service(meter->scope.cgroups, error) : 0;

	for (size_t i = 0; !ret && i < PMS_SOURCES; i++)
		if (meter->state[i] && pms_sources[i]->service)
			ret = pms_sources[i]->service(meter->state[i], error);
	return ret;
}

void pmustat_meter_slow_fds(const pmustat_meter *meter, void (*visit)(void *context, int fd),
			    void *context)
{
	const struct pms_perf *perf = meter->state[PMS_SOURCE_PERF];
	size_t columns = meter->scope.plan->events.count;
	bool *seen = perf ? calloc(columns + 1, sizeof(*seen)) : NULL;

	/* Only the last close of each tracepoint is slow. */
	for (size_t i = 0; seen && i < perf->counter_count; i++) {
		const struct pms_part *part = perf->counter[i].part;

		if (perf->counter[i].fd < 0 || !part ||
		    part->encoding.type != PERF_TYPE_TRACEPOINT || seen[part->event->column])
			continue;
		seen[part->event->column] = true;
		visit(context, perf->counter[i].fd);
	}
	free(seen);
}

const pmustat_plan *pmustat_meter_plan(const pmustat_meter *meter)
{
	return meter->scope.plan;
}

void pmustat_close(pmustat_meter *meter)
{
	struct pms_scope *scope;

	if (!meter)
		return;
	scope = &meter->scope;
	pms_self_close(&meter->self);
	for (size_t i = PMS_SOURCES; i--;)
		if (meter->state[i])
			pms_sources[i]->close(meter->state[i]);
	if (scope->cgroups)
		pms_cgroups_close(scope->cgroups);
	pms_close(scope->epoll_fd);
	pms_totals_free(&meter->totals);
	free(scope->place);
	pms_arena_free(&scope->arena);
	if (meter->owns_plan)
		pms_lone_plan_free(scope->plan);
	free(meter);
}
