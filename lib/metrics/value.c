// SPDX-License-Identifier: MIT
/* A metric's value in one row of a snapshot, with its status. */
#include <math.h>
#include <string.h>

#include "metrics/counters.h"
#include "metrics/metric.h"
#include "metrics/probe.h"

/* Multiplexing and vendors' corrections put a sound share a little outside 0-100. */
#define SHARE_MARGIN 5

static void find_timing(const pmustat_plan *plan, struct pms_metric *metric)
{
	const struct pms_event *first = NULL;

	metric->timing = PMS_ONE_GROUP;
	for (size_t i = 0; i < metric->info.input_count; i++) {
		const struct pms_event *event = plan->events.event[metric->info.inputs[i]];

		if (!pms_takes_a_counter(event))
			continue;
		if (!first) {
			first = event;
		} else if (event->info.pass != first->info.pass) {
			metric->timing = PMS_MANY_PASSES;
			return;
		} else if (!pms_plan_same_group(plan, first->column, event->column)) {
			metric->timing = PMS_MANY_GROUPS;
		}
	}
}

static bool spans_passes(const pmustat_plan *plan, const struct pms_metric *metric)
{
	unsigned int pass = 0;

	for (size_t i = 0; i < metric->info.input_count; i++) {
		const struct pms_event *event = plan->events.event[metric->info.inputs[i]];

		if (event->kind == PMS_EVENT_CONSTANT)
			continue;
		if (pass && event->info.pass != pass)
			return true;
		pass = event->info.pass;
	}
	return false;
}

static bool mixes_modes(const pmustat_plan *plan, const struct pms_metric *metric)
{
	const struct pms_program *program = &metric->formula;
	bool cpu_time = false, user_only = false;

	for (size_t i = 0; i < program->input_count; i++) {
		const struct pms_event *event = plan->events.event[*program->input[i].column];

		cpu_time |=
			program->input[i].op == PMS_OP_RATE || (event->parts && event->info.clock);
		user_only |= event->info.fell_back;
	}
	return cpu_time && (user_only || (metric->compiled.modifiers &&
					  strpbrk(metric->compiled.modifiers, "ukhGH")));
}

static bool is_narrowed(const pmustat_plan *plan, const struct pms_metric *metric)
{
	for (size_t i = 0; i < metric->info.input_count; i++)
		if (metric->compiled.definition->origin == PMS_BUILT_IN &&
		    pms_cpus_narrow(&plan->metrics->catalog,
				    plan->events.event[metric->info.inputs[i]]))
			return true;
	return false;
}

static bool claims_whole_machine(const struct pmustat_row *row)
{
	return row->cpu < 0 && row->socket < 0 && row->node < 0;
}

static bool is_paused_apart(const pmustat_snapshot *snapshot, const struct pms_program *program)
{
	for (size_t i = 1; i < program->input_count; i++)
		if (pmustat_snapshot_paused_apart(snapshot, *program->input[0].column,
						  *program->input[i].column))
			return true;
	return false;
}

/* The worst of the inputs. Where that gives no reason, the note of any other stands. */
static void combine_statuses(const struct pms_metric *metric, const pmustat_value *counts,
			     struct pmustat_metric_value *value)
{
	const char *note = NULL;

	for (size_t i = 0; i < metric->info.input_count; i++) {
		const pmustat_value *input = &counts[metric->info.inputs[i]];

		value->absent |= input->absent;
		note = note ?: input->reason;
		if (input->status == PMUSTAT_EXACT)
			continue;
		if (pmustat_status_is_worse(input->status, value->status)) {
			value->status = input->status;
			value->reason = input->reason;
		}
		if ((double)input->running_ns < value->measured * (double)input->enabled_ns)
			value->measured = (double)input->running_ns / (double)input->enabled_ns;
	}
	if (note && !value->reason && pmustat_status_about(value->status)->complete)
		value->reason = note;
	/* Groups that all ran throughout saw the same work, unless they ran in separate passes. */
	if (!pmustat_status_is_worse(value->status, PMUSTAT_SCALED) &&
	    metric->timing >=
		    (value->status == PMUSTAT_SCALED ? PMS_MANY_GROUPS : PMS_MANY_PASSES)) {
		value->status = PMUSTAT_SCALED;
		value->reason = "an estimate: its events are in different groups, which count at "
				"different times";
	}
	if (metric->compiled.assumption && pmustat_status_about(value->status)->complete) {
		value->status = pmustat_status_worse(value->status, PMUSTAT_SCALED);
		value->reason = metric->compiled.assumption;
	}
	if (metric->mixed_modes && pmustat_status_about(value->status)->complete) {
		value->status = PMUSTAT_PARTIAL;
		value->reason =
			metric->compiled.modifiers
				? "its modifiers narrow its counts, but not CPU time"
				: "its counts leave out the kernel, which takes a privilege, but CPU time does not";
	}
}

/* The counts that a value is worked out from. */
struct sample {
	const pmustat_snapshot *snapshot;
	size_t index;
	const pmustat_plan *plan;
	const pmustat_value *counts;
	const struct pmustat_rest *rests; /* or NULL */
	bool self;
};

static inline struct sample sample_of(const pmustat_snapshot *snapshot, size_t row, bool self)
{
	return (struct sample){ .snapshot = snapshot,
				.index = row,
				.plan = pmustat_snapshot_plan(snapshot),
				.counts = pmustat_snapshot_values(snapshot, row),
				.rests = pmustat_snapshot_rests(snapshot, row),
				.self = self };
}

static inline double input_value(const struct pms_input_node *from, const struct sample *sample)
{
	const struct pmustat_rest *rest = sample->rests ? &sample->rests[*from->column] : NULL;
	const pmustat_value *input = &sample->counts[*from->column];
	bool own = sample->self && from->has_self;
	double count = (double)(own ? input->self : input->count);

	if (input->absent || !pmustat_status_has_number(input->status))
		return NAN;
	if (rest)
		count += own ? rest->self : rest->count;
	if (from->op == PMS_OP_COUNT)
		return count * from->factor;
	/* A cgroup's time on the counter is not split between it and its children. */
	if (!input->running_ns ||
	    (sample->self && (input->self != input->count || (rest && rest->self != rest->count))))
		return NAN;
	return ((double)input->raw + (rest ? rest->raw : 0)) * 1e9 / (double)input->running_ns;
}

/* A command's clock also has the end of each exit, in which the other events no longer count. */
static bool needs_raw_clock(const struct pms_program *program, const struct sample *sample,
			    const struct pms_input_node *from)
{
	struct pms_event *const *event = sample->plan->events.event;
	const pmustat_value *count = &sample->counts[*from->column];

	if (count->count == count->raw || count->status != PMUSTAT_EXACT ||
	    from->op != PMS_OP_COUNT || !event[*from->column]->info.clock)
		return false;
	for (size_t i = 0; i < program->input_count; i++) {
		const struct pms_event *other = event[*program->input[i].column];

		if (other->parts && !pms_part_is_software(other->parts))
			return true;
	}
	return false;
}

static double run(const struct pms_program *program, const struct sample *sample)
{
	struct pms_metrics *metrics = sample->plan->metrics;

	for (size_t i = 0; i < program->input_count; i++) {
		const struct pms_input_node *from = &program->input[i];

		metrics->values[from->node] =
			from->op == PMS_OP_COUNTERS
				? pms_row_counters(
					  &metrics->catalog,
					  sample->plan->events.event[*from->column],
					  pmustat_snapshot_row(sample->snapshot, sample->index))
				: input_value(from, sample);
		if (from->op == PMS_OP_CORE)
			metrics->values[from->node] =
				pms_row_core_count(sample->snapshot, sample->index, *from->column);
		if (needs_raw_clock(program, sample, from))
			metrics->values[from->node] =
				(double)sample->counts[*from->column].raw * from->factor;
	}
	return pms_expr_run(&program->expr, metrics->values);
}

/* The event whose count of 0 made this node 0, or NULL if it is not as simple as that. */
static const char *zero_event(const struct pms_expr *expr, const double *values, int index)
{
	const struct pms_node *node = &expr->node[index];

	while (node->op == PMS_OP_MULTIPLY || node->op == PMS_OP_DIVIDE)
		node = &expr->node[node->operand[values[node->operand[0]] != 0]];
	return node->event;
}

/* Idle rows come here at every interval, so the usual answer is kept in its node. */
static const char *explain(pmustat_host *host, const struct pms_expr *expr, const double *values)
{
	struct pms_node *node = pms_expr_nan_source(expr, values);
	const char *event;

	if (node->op == PMS_OP_RATE)
		return "its event has no time on a counter to take a rate over";
	if (node->op == PMS_OP_CORE)
		return "it needs a complete count for every thread of each core; use -a -A";
	if (node->op == PMS_OP_NUMBER)
		return "its formula gives no number here";
	if ((node->op != PMS_OP_DIVIDE && node->op != PMS_OP_REMAINDER) ||
	    fabs(values[node->operand[1]]) >= (node->op == PMS_OP_DIVIDE ? 0x1p-1074 : 1))
		return "the result is too large for a number";
	event = zero_event(expr, values, node->operand[1]);
	if (!event)
		return "its formula divides by 0";
	if (node->event != event) {
		node->event = event;
		node->reason = pms_reason(host, "it divides by %s, which is 0", event);
	}
	return node->reason;
}

static void check_value(const struct pms_metric *metric, const struct sample *sample,
			struct pmustat_metric_value *value)
{
	double exceeded;

	if (metric->info.share &&
	    (value->value < -SHARE_MARGIN || value->value > 100 + SHARE_MARGIN)) {
		value->implausible = true;
		value->reason =
			"implausible: far outside 0-100%, so its inputs do not fit its formula";
	} else if (metric->threshold.expr.count &&
		   !is_paused_apart(sample->snapshot, &metric->threshold)) {
		exceeded = run(&metric->threshold, sample);
		if (!isnan(exceeded))
			value->threshold = exceeded != 0 ? PMUSTAT_THRESHOLD_EXCEEDED
							 : PMUSTAT_THRESHOLD_WITHIN;
	}
}

void pmustat_snapshot_metric(const pmustat_snapshot *snapshot, size_t row, size_t index, bool self,
			     struct pmustat_metric_value *value)
{
	const struct sample sample = sample_of(snapshot, row, self);
	const pmustat_value *counts = sample.counts;
	const pmustat_plan *plan = sample.plan;
	struct pms_metrics *metrics = plan->metrics;
	struct pms_metric *metric;
	double result;

	*value = (struct pmustat_metric_value){ .status = PMUSTAT_UNSUPPORTED, .absent = true };
	if (!counts || !metrics || index >= metrics->count)
		return;
	metric = metrics->metric[index];
	value->absent = false;
	if (metric->compiled.incomplete) {
		value->status = metric->info.status;
		value->reason = metric->info.reason;
		return;
	}
	if (metric->timing == PMS_TIMING_UNKNOWN) {
		find_timing(plan, metric);
		metric->mixed_modes = mixes_modes(plan, metric);
		metric->spans_passes = spans_passes(plan, metric);
		metric->narrowed = is_narrowed(plan, metric);
	}
	value->status = PMUSTAT_EXACT;
	value->measured = 1;
	combine_statuses(metric, counts, value);
	if (value->status == PMUSTAT_EXACT && metric->spans_passes &&
	    pmustat_snapshot_of_passes(snapshot)) {
		value->status = PMUSTAT_SCALED;
		value->reason = "an estimate: its events were counted in different passes";
	}
	if (pmustat_status_has_number(value->status) &&
	    is_paused_apart(snapshot, &metric->formula)) {
		value->status = PMUSTAT_NOT_COUNTED;
		value->reason = "its events were paused at different times";
	}
	if (metric->narrowed && claims_whole_machine(pmustat_snapshot_row(snapshot, row)) &&
	    pmustat_status_about(value->status)->complete) {
		value->status = PMUSTAT_PARTIAL;
		value->reason =
			"-C leaves out part of the machine; use -a, or --per-socket for each socket's own figure";
	}
	if (value->absent || !pmustat_status_has_number(value->status))
		return;
	result = run(&metric->formula, &sample);
	if (!isfinite(result * metric->scale)) {
		value->status = PMUSTAT_NOT_COUNTED;
		value->reason =
			isnan(result) ? explain(plan->host, &metric->formula.expr, metrics->values)
				      : "the result is too large for a number";
		return;
	}
	/* Adding 0 turns -0 into 0. */
	value->value = result * metric->scale + 0.0;
	check_value(metric, &sample, value);
}

/* Give one more of the event in @column to the inputs of the last run. */
static double run_with_one_more(const struct pms_program *program, const struct sample *sample,
				size_t column)
{
	double *values = sample->plan->metrics->values;

	for (size_t i = 0; i < program->input_count; i++) {
		const struct pms_input_node *from = &program->input[i];

		if (*from->column == column && from->op != PMS_OP_COUNTERS)
			values[from->node] +=
				from->op == PMS_OP_RATE
					? 1e9 / (double)sample->counts[column].running_ns
					: from->factor;
	}
	return pms_expr_run(&program->expr, values);
}

double pmustat_snapshot_metric_step(const pmustat_snapshot *snapshot, size_t row, size_t index)
{
	const struct sample sample = sample_of(snapshot, row, false);
	struct pmustat_metric_value value;
	const struct pms_metric *metric;
	double step = 0;

	pmustat_snapshot_metric(snapshot, row, index, false, &value);
	if (value.absent || !pmustat_status_has_number(value.status))
		return 0;
	metric = sample.plan->metrics->metric[index];
	for (size_t i = 0; i < metric->info.input_count; i++) {
		double before = run(&metric->formula, &sample);
		double after = run_with_one_more(&metric->formula, &sample, metric->info.inputs[i]);
		double move = fabs((after - before) * metric->scale);

		if (isfinite(move) && move > 0 && (step == 0 || move < step))
			step = move;
	}
	return step;
}
