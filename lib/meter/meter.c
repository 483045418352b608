// SPDX-License-Identifier: MIT
/* A meter's life: opening its sources, serving them and closing them. */
#include "meter/meter.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "events/open.h"

/*
 * A source gets the events that are still free. One that stands in may also take refused ones.
 * Returns whether it has any to count.
 */
static bool offer_events(struct pms_scope *scope, const struct pms_source *source)
{
	bool any = false;

	for (size_t i = 0; source->claims && i < scope->plan->events.count; i++) {
		struct pms_verdict *verdict = &scope->verdict[i];
		bool offered =
			verdict->status ? source->stage == PMS_STAGE_STAND_IN : !verdict->source;

		if (offered && source->claims(scope, scope->plan->events.event[i]))
			*verdict = (struct pms_verdict){ .source = source };
		any |= pms_source_counts(source, scope, i);
	}
	return any;
}

static int open_stage(pmustat_meter *meter, enum pms_stage stage, pmustat_error *error)
{
	struct pms_scope *scope = &meter->scope;
	int ret = 0;

	for (const struct pms_source *const *each = pms_sources; !ret && *each; each++) {
		struct pms_open_source *open = &meter->open[meter->open_count];
		const struct pms_source *source = *each;
		size_t size = source->size + scope->plan->events.count * source->column_size;

		if (source->stage != stage || (!offer_events(scope, source) && size))
			continue;
		open->source = source;
		open->state = size ? pms_arena_alloc(&scope->arena, 1, size) : NULL;
		if (size && !open->state)
			return pms_no_memory(error);
		ret = source->open(scope, &open->state, error);
		meter->open_count += open->state != NULL;
	}
	return ret;
}

static int open_sources(pmustat_meter *meter, pmustat_error *error)
{
	static const enum pms_stage stages[] = { PMS_STAGE_ROWS, PMS_STAGE_ANNOTATE,
						 PMS_STAGE_COUNT, PMS_STAGE_STAND_IN };
	struct pms_scope *scope = &meter->scope;
	size_t columns = scope->plan->events.count, sources = 0;
	int ret = 0;

	while (pms_sources[sources])
		sources++;
	meter->open = pms_arena_alloc(&scope->arena, sources, sizeof(*meter->open));
	meter->since_start = pms_arena_alloc(&scope->arena, columns, sizeof(*meter->since_start));
	scope->verdict = pms_arena_alloc(&scope->arena, columns, sizeof(*scope->verdict));
	if (!meter->open || !meter->since_start || !scope->verdict)
		return pms_no_memory(error);
	pms_scope_reject_unsupported(scope);
	for (size_t i = 0; !ret && i < PMS_COUNT(stages); i++)
		ret = open_stage(meter, stages[i], error);
	if (!ret)
		ret = pms_scope_check_opened(scope, error);
	if (!ret && meter->open_count == 1 && meter->open->source->direct &&
	    meter->open->source->direct(meter->open->state, &meter->here->direct) < 0)
		ret = pms_no_memory(error);
	meter->here->valid = !ret;
	return ret;
}

/* A child may have closed what it inherited, and opened other files under the same numbers. */
static void forget_closed_descriptors(pmustat_meter *meter)
{
	struct pms_scope *scope = &meter->scope;

	if (!meter->starts || !pms_meter_is_forked(meter) ||
	    (scope->first_id && pms_event_id(scope->first_fd) == scope->first_id))
		return;
	meter->open_count = 0;
	meter->owns_plan = false;
	scope->epoll_fd = -1;
}

static void close_sources(pmustat_meter *meter)
{
	forget_closed_descriptors(meter);
	meter->scope.first_id = 0;
	if (meter->here->direct.close)
		meter->here->direct.close(meter->here->direct.state);
	while (meter->open_count) {
		const struct pms_open_source *open = &meter->open[--meter->open_count];

		if (open->source->close)
			open->source->close(open->state);
	}
}

int pms_meter_reopen(pmustat_meter *meter, pmustat_error *error)
{
	const struct pms_events *events = &meter->scope.plan->events;

	/* Closing these would remove the parent's monitoring group. */
	for (size_t i = 0; i < events->count; i++)
		if (pms_is_resctrl_kind(events->event[i]->kind))
			return pms_fail(error, -ECHILD, "a forked child needs its own meter for %s",
					events->event[i]->info.name);
	close_sources(meter);
	return open_sources(meter, error);
}

/* Unlike pthread_atfork() or getpid(), this notices every kind of fork at no cost to a read. */
static int notice_forks(pmustat_meter *meter, pmustat_error *error)
{
	void *page = mmap(NULL, sizeof(*meter->here), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page != MAP_FAILED)
		meter->here = page;
	if (page == MAP_FAILED || madvise(page, sizeof(*meter->here), MADV_WIPEONFORK) < 0)
		return pms_fail_system(error, pms_errno(), "cannot map a page for the meter");
	return 0;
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
	meter->here = &meter->unmapped;
	meter->scope.host = plan->host;
	meter->scope.plan = plan;
	meter->scope.epoll_fd = -1;
	ret = pms_options_copy(&meter->scope.options, sizeof(meter->scope.options), options, error);
	if (!ret)
		ret = pms_scope_locate(&meter->scope, error);
	if (!ret && meter->scope.options.target == PMUSTAT_TARGET_SELF)
		ret = notice_forks(meter, error);
	if (!ret)
		ret = open_sources(meter, error);
	if (!ret)
		ret = pms_meter_restart(meter, error);
	if (ret < 0)
		pmustat_close(meter);
	else
		*result = meter;
	return ret;
}

static int open_alone(const char *events, const struct pmustat_meter_options *options,
		      pmustat_meter **meter, pmustat_error *error)
{
	pmustat_plan *plan;
	int ret = pms_lone_plan_new(events, &plan, error);

	if (ret < 0)
		return ret;
	if (options)
		pms_plan_set_target(plan, options->target);
	ret = pmustat_meter_open(plan, options, meter, error);
	if (ret < 0)
		pms_lone_plan_free(plan);
	else
		(*meter)->owns_plan = true;
	return ret;
}

int pmustat_open(const char *events, pmustat_meter **meter, pmustat_error *error)
{
	return open_alone(events, NULL, meter, error);
}

int pmustat_open_process(const char *events, pmustat_meter **meter, pmustat_error *error)
{
	int pid = getpid();
	const struct pmustat_meter_options options = { .size = sizeof(options),
						       .target = PMUSTAT_TARGET_PROCESSES,
						       .ids = &pid,
						       .id_count = 1 };

	return open_alone(events, &options, meter, error);
}

int pmustat_meter_fd(const pmustat_meter *meter)
{
	return meter->scope.epoll_fd;
}

int pmustat_meter_service(pmustat_meter *meter, pmustat_error *error)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < meter->open_count; i++)
		if (meter->open[i].source->service)
			ret = meter->open[i].source->service(meter->open[i].state, error);
	return ret;
}

bool pmustat_meter_target_exited(pmustat_meter *meter)
{
	for (size_t i = 0; i < meter->open_count; i++)
		if (meter->open[i].source->ended)
			return meter->open[i].source->ended(meter->open[i].state);
	return false;
}

void pmustat_meter_slow_fds(const pmustat_meter *meter, void (*visit)(void *context, int fd),
			    void *context)
{
	for (size_t i = 0; i < meter->open_count; i++)
		if (meter->open[i].source->slow_fds)
			meter->open[i].source->slow_fds(meter->open[i].state, visit, context);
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
	close_sources(meter);
	if (meter->here != &meter->unmapped)
		munmap(meter->here, sizeof(*meter->here));
	pms_close(scope->epoll_fd);
	pms_totals_free(&meter->totals);
	free(meter->scratch.value);
	free(scope->subject);
	free(scope->fold);
	free(scope->place);
	pms_arena_free(&scope->arena);
	if (meter->owns_plan)
		pms_lone_plan_free(scope->plan);
	free(meter);
}
