// SPDX-License-Identifier: MIT
/* The source that counts inside functions, with a row for each. */
#include "sources/source.h"

#if PMS_HAVE_FUNCTIONS
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sources/function/function.h"

static const char *const why_short[] = {
	[PMS_CALLS_ABANDONED] =
		"some calls ended by an exception, a longjmp, a change of stack, or a tail call through a pointer or to another library; the end of each is missing",
	[PMS_CALLS_UNFINISHED] =
		"some calls had not returned when their thread exited or made an exec",
	[PMS_CALLS_TOO_DEEP] =
		"some calls were left out, since named functions were nested over 64 deep",
	[PMS_CALLS_NO_ROOM] =
		"some calls were left out, since there was no memory to follow their thread",
	[PMS_CALLS_NEW_CPU] = "some calls ran on a CPU that came online after the start",
	[PMS_CALLS_HIDDEN] =
		"the kernel did not report a switch between tasks, so a time slice is missing",
};

static void function_close(void *state)
{
	struct pms_functions *functions = state;

	pms_functions_detach(functions);
	free(functions->fd);
	free(functions->function);
	free(functions->point);
}

static int check_target(const struct pms_scope *scope, pmustat_error *error)
{
	const struct pmustat_meter_options *options = &scope->options;

	if (scope->plan->options.simulate)
		return pms_fail(error, -EINVAL,
				"a simulated run cannot count inside named functions");
	if (options->split != PMUSTAT_SPLIT_FUNCTION)
		return pms_fail(error, -EINVAL, "rows of functions cannot be split any further");
	if (options->cpus || options->no_inherit ||
	    (options->target != PMUSTAT_TARGET_COMMAND &&
	     options->target != PMUSTAT_TARGET_PROCESSES &&
	     options->target != PMUSTAT_TARGET_CPUS)) {
		pms_error_set(error, -EINVAL, false,
			      "functions are counted in whole processes, on all CPUs");
		pms_remedy(error, "use --function with a command, -p or -a, and without -C or -i");
		return -EINVAL;
	}
	return 0;
}

static void refuse_events(struct pms_scope *scope)
{
	for (size_t i = 0; i < scope->plan->events.count; i++) {
		const struct pms_event *event = scope->plan->events.event[i];
		const struct pms_part *part = event->parts;

		if (!part || !pms_scope_wants(scope, event))
			continue;
		if (event->info.machine)
			pms_scope_refuse(
				scope, event, PMUSTAT_UNSUPPORTED,
				"an uncore event counts the whole machine, not a function");
		else if (pms_is_probe(event, true))
			pms_scope_refuse(
				scope, event, PMUSTAT_UNSUPPORTED,
				"inside a function it would probe every process; name it with --function too, for its calls");
		else if (part->encoding.type == PERF_TYPE_SOFTWARE &&
			 part->encoding.config[0] == PERF_COUNT_SW_CGROUP_SWITCHES)
			pms_scope_refuse(
				scope, event, PMUSTAT_UNSUPPORTED,
				"it cannot be counted inside a function; use context-switches");
	}
}

static int list_functions(const struct pms_functions *functions, pmustat_error *error)
{
	struct pms_subject *subject =
		pms_scope_list(functions->scope, PMUSTAT_ROW_FUNCTION, functions->count);

	for (size_t i = 0; subject && i < functions->count; i++)
		subject[i] =
			(struct pms_subject){ .key = i,
					      .index = i,
					      .label = functions->function[i].name,
					      .label_length = strlen(functions->function[i].name),
					      .parent = PMUSTAT_NO_ROW,
					      .has_calls = true };
	return subject ? 0 : pms_no_memory(error);
}

static int function_open(struct pms_scope *scope, void **state, pmustat_error *error)
{
	struct pms_functions *functions;
	int ret;

	if (!scope->options.function_count)
		return 0;
	functions = pms_arena_alloc(&scope->arena, 1, sizeof(*functions));
	if (!functions)
		return pms_no_memory(error);
	functions->scope = scope;
	functions->stubs_fd = -1;
	refuse_events(scope);
	ret = check_target(scope, error) ?: pms_functions_resolve(functions, error) ?: list_functions(functions, error) ?: pms_functions_attach(functions, error);
	pms_functions_close_files(functions);
	if (ret < 0)
		function_close(functions);
	else
		*state = functions;
	return ret;
}

/* @words is a total or a self. Its two clocks are read a moment apart, so they decide only the
 * share. */
static void set_value(const struct pms_functions *functions, pmustat_value *value,
		      const uint64_t *words, int word)
{
	uint64_t time_ns = words[PMS_CALLS_TIME], running_ns = time_ns;

	if (functions->lapse[word] == PMS_LAPSE_TIMED && words[word + 1] < time_ns)
		running_ns = words[word + 1];
	pms_value_set(value, words[word], time_ns, running_ns);
	if (functions->lapse[word] == PMS_LAPSE_UNTIMED && time_ns)
		pms_value_degrade(value, PMUSTAT_PARTIAL,
				  "it was not counted on every CPU for all of the time");
}

/*
 * The work of a call's probes that falls between their readings is in its count. So is all the work
 * of the probes within it, which are entries and returns by halves; a return is stepped.
 */
static void state_cost(const struct pms_functions *functions, size_t row, int word,
		       const uint64_t *tally, pmustat_value *value)
{
	const uint64_t *costs = functions->cost + word, words = functions->config.words;
	const uint64_t cost = costs[functions->function[row].like * words];
	const uint64_t probes = tally[PMS_CALLS_TALLIES + PMS_CALLS_PROBES];
	const uint64_t own = probes < tally[PMS_CALLS_MADE] ? probes : tally[PMS_CALLS_MADE];
	const uint64_t all =
		own * cost + (probes - own) * (cost + costs[PMS_STUB_STEPPED * words]) / 2;
	const bool dominates = all > value->count / 2;

	if (all)
		pms_value_degrade(value, dominates ? PMUSTAT_PARTIAL : PMUSTAT_EXACT,
				  pms_reason(functions->scope->host,
					     "%s the probes' own cost, about %" PRIu64
					     "%s for each call of a named function",
					     dominates
						     ? "the calls are so short that most of this is"
						     : "includes",
					     cost ?: costs[PMS_STUB_STEPPED * words],
					     word == PMS_CALLS_TIME ? " ns" : ""));
}

static void read_value(const struct pms_functions *functions, size_t row, size_t column,
		       pmustat_value *value)
{
	const struct pms_function *function = &functions->function[row];
	const uint64_t *tally = functions->delta + row * pms_function_row_words(functions);
	const uint64_t *total = tally + PMS_CALLS_TALLIES;
	pmustat_value self;

	if (function->refusal) {
		pms_value_none(value, PMUSTAT_UNSUPPORTED, function->refusal);
		return;
	}
	set_value(functions, value, total, functions->word[column]);
	set_value(functions, &self, total + functions->config.words, functions->word[column]);
	value->self = self.count < value->count ? self.count : value->count;
	if (tally[PMS_CALLS_BLURRED])
		pms_value_degrade(
			value, PMUSTAT_PARTIAL,
			"its total is whole but its self is inexact, since a call within it did not return or was nested too deeply");
	state_cost(functions, row, functions->word[column], tally, value);
	if (function->shortfall)
		pms_value_degrade(value, PMUSTAT_PARTIAL, function->shortfall);
	for (size_t i = PMS_COUNT(why_short); i--;)
		if (why_short[i] && tally[i])
			pms_value_degrade(value, PMUSTAT_PARTIAL, why_short[i]);
}

static int function_read(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct pms_functions *functions = state;
	struct pms_scope *scope = functions->scope;

	(void)error;
	pms_functions_flush(functions);
	pms_functions_collect(functions, 0);
	pms_functions_find_lapses(functions);
	for (size_t row = 0; row < grid->rows; row++) {
		scope->subject[row].calls =
			functions->delta[row * pms_function_row_words(functions) + PMS_CALLS_MADE];
		for (size_t column = 0; column < grid->columns; column++)
			if (functions->word[column] >= 0 &&
			    pms_scope_wants(scope, scope->plan->events.event[column]))
				read_value(functions, row, column, pms_grid_at(grid, row, column));
	}
	return 0;
}

static bool function_claims(const struct pms_scope *scope, const struct pms_event *event)
{
	return scope->options.function_count && event->kind == PMS_EVENT_PERF;
}

const struct pms_source pms_function_source = {
	.splits = 1 << PMUSTAT_SPLIT_FUNCTION,
	.claims = function_claims,
	.open = function_open,
	.read = function_read,
	.close = function_close,
};

#else

static int function_open(struct pms_scope *scope, void **state, pmustat_error *error)
{
	(void)state;
	if (!scope->options.function_count)
		return 0;
	return pms_fail(
		error, -EOPNOTSUPP,
		"counting inside functions needs x86-64 or arm64, and a build with libbpf and libdw");
}

const struct pms_source pms_function_source = { .open = function_open };

#endif
