// SPDX-License-Identifier: MIT
/* The source for perf events by program, by process, and by thread where threads come and go. */
#include <string.h>
#include <sys/param.h>

#include "host/topology.h"
#include "sources/command.h"
#include "sources/perf/turns.h"
#include "sources/programs/programs.h"
#include "sources/tasks/marks.h"

const char pms_cpu_missed[] = "a CPU was offline, or not being counted, for part of the time";

struct source {
	struct pms_programs programs;
	const struct pms_programs_method *method;
	void *state;
	bool in_pieces; /* the command was read while it ran */
};

int pms_programs_open_counters(struct pms_programs *programs, struct pms_open how,
			       pmustat_error *error)
{
	int ret = 0;

	how.cpu = how.group_fd = -1;
	while (!ret && (how.cpu = pms_cpuset_next(&programs->scope->cpus, how.cpu)) >= 0)
		ret = pms_cgroup_counters_open(&programs->counters, &how,
					       pms_programs_fds(programs, how.cpu));
	if (!ret)
		ret = pms_cgroup_counters_refuse_unopened(&programs->counters);
	if (!ret)
		return 0;
	pms_fail_system(error, ret, "cannot open the events");
	if (ret == -EMFILE)
		pms_remedy(error, "rows of tasks need about %zu descriptors; raise `ulimit -n`",
			   (programs->counters.count + 3) * programs->cpus + 32);
	return ret;
}

static int try_method(struct source *source, const struct pms_programs_method *method,
		      pmustat_error *error)
{
	void *state = pms_arena_alloc(&source->programs.scope->arena, 1, method->state_size);
	int ret;

	if (!state)
		return pms_no_memory(error);
	ret = method->prepare(state, &source->programs, error);
	if (ret < 0) {
		method->close(state);
		return ret;
	}
	source->method = method;
	source->state = state;
	return 0;
}

/* Counting such an event on whole CPUs puts its probes in every process. */
static bool probes_programs(const struct pms_programs *programs)
{
	for (size_t i = 0; i < programs->counters.count; i++)
		if (pms_is_probe(programs->counters.counter[i].part->event, true))
			return true;
	return false;
}

static int choose_method(struct source *source, pmustat_error *error)
{
	pmustat_error why = { 0 };
	int ret;

	if (source->programs.scope->options.command && probes_programs(&source->programs) &&
	    !try_method(source, &pms_by_exit_method, NULL))
		return 0;
#if PMS_HAVE_BPF
	ret = try_method(source, &pms_by_switch_method, error);
#else
	ret = pms_fail(error, -ENOTSUP, "this pmustat was built without BPF");
	pms_remedy(error, "build it with clang, bpftool and libbpf");
#endif
	if (!ret || pms_is_exhaustion(ret) || !source->programs.scope->options.command)
		return ret;
	if (error)
		why = *error;
	source->programs.may_sample = true;
	ret = try_method(source, &pms_by_exit_method, error);
	if (ret == -ENOTSUP)
		pms_remedy(error, "use Linux 6.12 or later, or BPF (%s: %s)", why.message,
			   why.remedy);
	return ret;
}

static int make_room(struct pms_programs *programs)
{
	struct pms_scope *scope = programs->scope;
	size_t count;

	pms_for_each_cpu(cpu, &scope->cpus)
		programs->cpus = cpu + 1;
	if (pms_cgroup_counters_list(scope, &programs->counters) < 0)
		return -ENOMEM;
	count = programs->cpus * programs->counters.count;
	programs->fds = pms_arena_alloc(&scope->arena, count + 1, sizeof(*programs->fds));
	programs->unshared =
		pms_arena_alloc(&scope->arena, programs->counters.count + 1, sizeof(bool));
	programs->behind =
		pms_arena_alloc(&scope->arena, programs->counters.count + 1, sizeof(bool));
	if (!programs->fds || !programs->unshared || !programs->behind)
		return -ENOMEM;
	memset(programs->fds, -1, count * sizeof(*programs->fds));
	return pms_ledger_init(&programs->ledger, scope, programs->counters.count);
}

static int check_options(const struct pms_scope *scope, pmustat_error *error)
{
	if (scope->options.target == PMUSTAT_TARGET_SELF)
		return pms_fail(error, -EINVAL,
				"rows of programs need a command, processes, CPUs or cgroups");
	if (!pms_any_takes_turns(scope))
		return 0;
	pms_error_set(error, -EINVAL, false,
		      "rows of tasks cannot leave counters free by taking turns");
	pms_remedy(error, "use --passes, or drop --counters");
	return -EINVAL;
}

static int programs_open(struct pms_scope *scope, void **state, pmustat_error *error)
{
	struct source *source;
	int ret;

	if (!pms_scope_by_task(scope) || scope->plan->options.simulate)
		return 0;
	ret = check_options(scope, error);
	if (ret < 0)
		return ret;
	source = pms_arena_alloc(&scope->arena, 1, sizeof(*source));
	if (!source)
		return pms_no_memory(error);
	source->programs.scope = scope;
	*state = source;
	if (make_room(&source->programs) < 0)
		return pms_no_memory(error);
	if (!source->programs.counters.count)
		return 0;
	return choose_method(source, error) ?: source->method->start(source->state, error);
}

static void programs_close(void *state)
{
	struct source *source = state;
	struct pms_programs *programs = &source->programs;

	if (source->method)
		source->method->close(source->state);
	if (programs->fds)
		pms_group_close(programs->fds, programs->cpus * programs->counters.count);
	pms_ledger_free(&programs->ledger);
}

static int programs_service(void *state, pmustat_error *error)
{
	struct source *source = state;

	(void)error;
	if (source->method)
		source->method->service(source->state);
	return 0;
}

/* Whether the column is a clock that the plain total would take from the command's rusage. */
static bool has_teardown(const struct source *source, size_t column)
{
	const struct pms_scope *scope = source->programs.scope;
	const struct pms_event *event = scope->plan->events.event[column];

	return !source->in_pieces && pms_command_has_cpu_time(scope) && event->info.clock &&
	       event->parts && pms_scope_wants(scope, event);
}

static int programs_list(void *state, pmustat_error *error)
{
	struct source *source = state;
	struct pms_programs *programs = &source->programs;
	bool teardown = false;
	int ret;

	programs->shortfall = programs->unattributed = NULL;
	ret = source->method ? source->method->collect(source->state, error) : 0;
	if (ret < 0)
		return ret;
	if (!programs->scope->options.cpus &&
	    pms_cpu_came_online(programs->scope->host, &programs->scope->cpus))
		programs->shortfall = pms_cpu_missed;
	for (size_t column = 0; column < programs->scope->plan->events.count; column++)
		teardown |= has_teardown(source, column);
	return pms_ledger_list(&programs->ledger, teardown) < 0 ? pms_no_memory(error) : 0;
}

static void fill_row(const struct pms_programs *programs, const struct pms_grid *grid, size_t row)
{
	const struct pms_account *account = programs->ledger.row[row];

	for (size_t i = 0; i < programs->counters.count; i++) {
		const struct pms_cgroup_counter *counter = &programs->counters.counter[i];
		const struct pms_reading *count = &account->count[i];
		pmustat_value *value = pms_grid_at(grid, row, counter->part->event->column);
		uint64_t longer_ns = MAX(count->enabled_ns, count->running_ns);

		if (counter->state == PMS_COUNTER_REFUSED)
			pms_cgroup_counter_miss(counter, count->enabled_ns, value);
		else if (programs->unshared[i])
			pms_value_add(value, count->raw, longer_ns, longer_ns);
		else
			pms_value_add(value, count->raw, count->enabled_ns, count->running_ns);
	}
	for (size_t column = 0; column < grid->columns; column++) {
		pmustat_value *value = pms_grid_at(grid, row, column);

		if (!programs->scope->plan->events.event[column]->parts)
			continue;
		if (programs->shortfall)
			pms_value_degrade(value, PMUSTAT_PARTIAL, programs->shortfall);
		else if (account->falls_short)
			pms_value_degrade(value, PMUSTAT_PARTIAL, programs->unattributed);
		else if (account == programs->ledger.unattributed && value->enabled_ns)
			pms_value_degrade(value, PMUSTAT_EXACT, programs->unattributed);
	}
}

/* A task's counts end before its memory is freed. Only the rusage of them all has that time. */
static void add_teardown(const struct pms_scope *scope, const struct pms_grid *grid, size_t column)
{
	pmustat_value *last = pms_grid_at(grid, grid->rows - 1, column);
	uint64_t counted_ns = 0;

	for (size_t row = 0; row < grid->rows; row++) {
		if (pms_grid_at(grid, row, column)->status)
			return;
		counted_ns += pms_grid_at(grid, row, column)->count;
	}
	if (counted_ns >= scope->options.command->cpu_ns)
		return;
	last->count += scope->options.command->cpu_ns - counted_ns;
	pms_value_degrade(last, PMUSTAT_EXACT,
			  "(unattributed) is the time that tasks took to exit");
}

static void mark_behind(const struct pms_programs *programs, const struct pms_grid *grid,
			size_t column)
{
	for (size_t row = 0; row < grid->rows && !programs->shortfall; row++)
		pms_value_degrade(
			pms_grid_at(grid, row, column), PMUSTAT_PARTIAL,
			"this kernel gives an ordinary user no count at a task's exit, so "
			"what each did after its last sample is (unattributed); root gets "
			"exact rows");
}

static int programs_read(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct source *source = state;
	struct pms_programs *programs = &source->programs;
	const pmustat_command *command = programs->scope->options.command;

	(void)error;
	for (size_t row = 0; row < grid->rows; row++)
		fill_row(programs, grid, row);
	for (size_t column = 0; column < grid->columns; column++)
		if (has_teardown(source, column))
			add_teardown(programs->scope, grid, column);
	for (size_t i = 0; i < programs->counters.count; i++)
		if (programs->behind[i])
			mark_behind(programs, grid,
				    programs->counters.counter[i].part->event->column);
	source->in_pieces = command && command->started_ns;
	pms_ledger_clear(&programs->ledger);
	return 0;
}

static bool programs_claims(const struct pms_scope *scope, const struct pms_event *event)
{
	return event->kind == PMS_EVENT_PERF && pms_scope_by_task(scope);
}

/* Only the last close of each tracepoint is slow. */
static void programs_slow_fds(void *state, void (*visit)(void *context, int fd), void *context)
{
	const struct pms_programs *programs = state;
	const int *fds = pms_programs_fds(programs, (int)programs->cpus - 1);

	for (size_t i = 0; i < programs->counters.count; i++)
		if (fds[i] >= 0 &&
		    programs->counters.counter[i].part->encoding.type == PERF_TYPE_TRACEPOINT)
			visit(context, fds[i]);
}

const struct pms_source pms_programs_source = {
	.splits =
		1 << PMUSTAT_SPLIT_THREAD | 1 << PMUSTAT_SPLIT_PROGRAM | 1 << PMUSTAT_SPLIT_PROCESS,
	.claims = programs_claims,
	.open = programs_open,
	.list = programs_list,
	.read = programs_read,
	.service = programs_service,
	.slow_fds = programs_slow_fds,
	.close = programs_close,
};
