// SPDX-License-Identifier: MIT
/* The source for perf events on tasks and CPUs. */
#include "sources/perf/perf.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void perf_close(void *state)
{
	struct pms_perf *perf = state;

	pms_perf_close_sites(perf);
	pms_turns_close(&perf->turns);
	free(perf->counter);
	free(perf->site);
	free(perf);
}

/* Uncore events are opened on their own CPUs whatever the target is. */
static int open_cpus(struct pms_perf *perf, pmustat_error *error)
{
	struct pms_scope *scope = perf->scope;
	struct pms_cpuset cpus = perf->on_cpus ? scope->cpus : (struct pms_cpuset){ 0 };
	int ret = 0;

	for (size_t i = 0; i < scope->plan->group_count; i++) {
		const struct pms_pmu *pmu = scope->plan->group[i]->pmu;

		for (size_t j = 0; pmu && pmu->uncore && j < PMS_COUNT(cpus.word); j++)
			cpus.word[j] |= pmu->cpus->word[j];
	}
	for (int cpu = -1; !ret && (cpu = pms_cpuset_next(&cpus, cpu)) >= 0;)
		ret = pms_perf_open_site(perf, -1, cpu, 0, error);
	return ret == -EMFILE ? pms_perf_budget(perf, pms_cpuset_count(&cpus), true, error) : ret;
}

/* An event is refused if it opened nowhere; one that failed only in places is partial instead. */
static int refuse_unopened(struct pms_perf *perf)
{
	struct pms_scope *scope = perf->scope;
	struct outcome {
		bool opened;
		const struct pms_counter *failed;
	} *outcome = pms_arena_alloc(&scope->arena, scope->plan->events.count, sizeof(*outcome));

	if (!outcome)
		return -ENOMEM;
	for (size_t i = 0; i < perf->counter_count; i++) {
		const struct pms_counter *counter = &perf->counter[i];

		if (counter->part && counter->status)
			outcome[counter->part->event->column].failed = counter;
		else if (counter->part)
			outcome[counter->part->event->column].opened |= counter->fd >= 0;
	}
	for (size_t i = 0; i < scope->plan->events.count; i++) {
		const struct pms_event *event = scope->plan->events.event[i];

		if (!event->parts || !pms_scope_wants(scope, event) || outcome[i].opened)
			continue;
		if (outcome[i].failed)
			pms_scope_refuse(scope, event, outcome[i].failed->status,
					 outcome[i].failed->reason);
		else if (perf->on_cpus || perf->by_cpu || event->info.machine)
			pms_scope_refuse(scope, event, PMUSTAT_UNSUPPORTED,
					 "its PMU serves none of these CPUs");
		else
			pms_scope_refuse(scope, event, PMUSTAT_NOT_COUNTED,
					 "the target has exited");
	}
	return 0;
}

static int make_room_to_read(struct pms_perf *perf)
{
	struct pms_scope *scope = perf->scope;
	size_t most = 0;
	int last_cpu = 0;

	for (size_t i = 0; i < perf->site_count; i++)
		if (most < perf->site[i].count)
			most = perf->site[i].count;
	pms_for_each_cpu(cpu, &scope->cpus)
		last_cpu = cpu;
	perf->words = pms_arena_alloc(&scope->arena, PMS_GROUP_WORDS(most), sizeof(*perf->words));
	perf->delta = pms_arena_alloc(&scope->arena, most, sizeof(*perf->delta));
	perf->on_cpu_ns = pms_arena_alloc(&scope->arena, last_cpu + 1, sizeof(*perf->on_cpu_ns));
	perf->running_ns = pms_arena_alloc(&scope->arena, scope->plan->events.count,
					   sizeof(*perf->running_ns));
	return perf->words && perf->delta && perf->on_cpu_ns && perf->running_ns ? 0 : -ENOMEM;
}

static void prepare_for_starving(struct pms_perf *perf)
{
	const struct pms_scope *scope = perf->scope;
	bool may_starve = false;

	for (size_t i = 0; i < scope->plan->group_count; i++)
		may_starve |= pms_perf_may_starve(perf, scope->plan->group[i]);
	if (may_starve && scope->options.target == PMUSTAT_TARGET_SELF)
		perf->own_tid = syscall(SYS_gettid);
	else
		perf->watches_tasks = may_starve && scope->plan->options.serviced;
}

static void note_first_counter(const struct pms_perf *perf)
{
	for (size_t i = 0; i < perf->counter_count; i++) {
		if (perf->counter[i].fd < 0)
			continue;
		perf->scope->first_fd = perf->counter[i].fd;
		perf->scope->first_id = pms_event_id(perf->counter[i].fd);
		return;
	}
}

/* Its rows are places, or threads that were running at the start. */
static bool has_rows_for(const struct pms_scope *scope)
{
	return pms_scope_is_plain(scope) ||
	       (scope->options.split == PMUSTAT_SPLIT_THREAD && !pms_scope_by_task(scope));
}

static int perf_open(struct pms_scope *scope, void **state, pmustat_error *error)
{
	const struct pmustat_meter_options *options = &scope->options;
	bool by_thread = options->split == PMUSTAT_SPLIT_THREAD;
	struct pms_perf *perf;
	int ret = 0;

	if (!has_rows_for(scope) || (!scope->plan->group_count && !by_thread))
		return 0;
	perf = calloc(1, sizeof(*perf));
	if (!perf)
		return pms_no_memory(error);
	perf->scope = scope;
	perf->on_cpus = options->target == PMUSTAT_TARGET_CPUS && !by_thread;
	perf->by_cpu = !perf->on_cpus && (options->cpus || (options->split && !by_thread));
	if (!perf->on_cpus) {
		perf->needs_cpu_clocks = pms_perf_needs_cpu_clocks(perf);
		prepare_for_starving(perf);
		ret = pms_perf_attach(perf, error);
	}
	if (!ret)
		ret = open_cpus(perf, error);
	if (!ret && (refuse_unopened(perf) < 0 || make_room_to_read(perf) < 0))
		ret = pms_no_memory(error);
	if (!ret)
		ret = pms_perf_open_turns(perf, error);
	if (!ret && options->target == PMUSTAT_TARGET_SELF)
		note_first_counter(perf);
	if (ret < 0)
		perf_close(perf);
	else
		*state = perf;
	return ret;
}

static bool perf_claims(const struct pms_scope *scope, const struct pms_event *event)
{
	return event->kind == PMS_EVENT_PERF && has_rows_for(scope);
}

/* Only the last close of each tracepoint is slow. */
static void perf_slow_fds(void *state, void (*visit)(void *context, int fd), void *context)
{
	const struct pms_perf *perf = state;
	bool *seen = calloc(perf->scope->plan->events.count + 1, sizeof(*seen));

	for (size_t i = 0; seen && i < perf->counter_count; i++) {
		const struct pms_part *part = perf->counter[i].part;

		/* A probe cannot be removed while it has an event. */
		if (perf->counter[i].fd < 0 || !part || pms_is_probe(part->event, false) ||
		    part->encoding.type != PERF_TYPE_TRACEPOINT || seen[part->event->column])
			continue;
		seen[part->event->column] = true;
		visit(context, perf->counter[i].fd);
	}
	free(seen);
}

const struct pms_source pms_perf_source = {
	.claims = perf_claims,
	.direct = pms_perf_direct,
	.slow_fds = perf_slow_fds,
	.open = perf_open,
	.read = pms_perf_read,
	.service = pms_perf_service,
	.close = perf_close,
};
