// SPDX-License-Identifier: MIT
/* Figures beside counts. */
#include "render/derived.h"

#include <stdlib.h>
#include <string.h>

#include "render/cell.h"

static bool is(const struct pmustat_event_info *event, const char *generic)
{
	return event->generic && !strcmp(event->generic, generic);
}

static bool is_cpu_time(const struct pmustat_event_info *event)
{
	return is(event, "task-clock") || is(event, "cpu-clock");
}

/* The length of the "PMU/" that ties an event to one kind of core, or 0. */
static size_t pmu_length(const struct pmustat_event_info *event)
{
	size_t length = strcspn(event->name, "/");

	return event->name[length] ? length + 1 : 0;
}

/* A ratio is only meaningful between events that cover the same modes and the same cores. */
static bool alike(const struct pmustat_event_info *a, const struct pmustat_event_info *b)
{
	return a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel &&
	       pmu_length(a) == pmu_length(b) && !strncmp(a->name, b->name, pmu_length(a));
}

/* The first column of each distinct generic event. These are few, however many columns. */
struct divisors {
	const pmustat_plan *plan;
	size_t *column, count;
};

static const size_t *find_divisor(const struct divisors *divisors, const char *generic,
				  const struct pmustat_event_info *event)
{
	for (size_t i = 0; i < divisors->count; i++) {
		const struct pmustat_event_info *other =
			pmustat_plan_event(divisors->plan, divisors->column[i]);

		if (is(other, generic) && alike(event, other))
			return &divisors->column[i];
	}
	return NULL;
}

static void collect_divisors(struct divisors *divisors)
{
	const struct pmustat_event_info *event;

	for (size_t i = 0; (event = pmustat_plan_event(divisors->plan, i)); i++)
		if (event->generic && !find_divisor(divisors, event->generic, event))
			divisors->column[divisors->count++] = i;
}

static struct derivation find_ratio(const struct divisors *divisors,
				    const struct pmustat_event_info *event)
{
	const struct pmustat_ratio *ratio =
		event->generic ? pmustat_ratio_of(event->generic) : NULL;
	const size_t *column = ratio ? find_divisor(divisors, ratio->divisor, event) : NULL;

	if (!column)
		return (struct derivation){ 0 };
	return (struct derivation){ ratio->caption, *ratio->caption == '%' ? 100 : 1, 2,
				    .divisor = *column };
}

static struct derivation per_cpu_time(const struct pmustat_event_info *event, size_t clock)
{
	if (*event->unit || event->scale != 1 || event->level || event->machine)
		return (struct derivation){ 0 };
	/* The clock covers every mode and kind of core, so only such cycles give a frequency. */
	if (is(event, "cycles") && !event->exclude_user && !event->exclude_kernel &&
	    !pmu_length(event))
		return (struct derivation){ "GHz", 1, 3, .divisor = clock };
	return (struct derivation){ "/sec", 1000000000, 3, clock, .rate = true };
}

struct derivation *derivations_of(const pmustat_plan *plan, bool by_passes)
{
	size_t count = pmustat_plan_event_count(plan), clock = 0;
	struct divisors divisors = { plan, calloc(count + 1, sizeof(size_t)), 0 };
	struct derivation *derivation =
		divisors.column ? calloc(count + 1, sizeof(*derivation)) : NULL;

	if (derivation)
		collect_divisors(&divisors);
	while (clock < count && !is_cpu_time(pmustat_plan_event(plan, clock)))
		clock++;
	for (size_t i = 0; derivation && i < count; i++) {
		const struct pmustat_event_info *event = pmustat_plan_event(plan, i);

		derivation[i] = is_cpu_time(event)
					? (struct derivation){ "CPUs utilized", 1, 3, .divisor = i }
					: find_ratio(&divisors, event);
		if (!derivation[i].unit && clock < count)
			derivation[i] = per_cpu_time(event, clock);
		derivation[i].other_pass =
			by_passes &&
			(derivation[i].divisor == i ||
			 pmustat_plan_event(plan, derivation[i].divisor)->pass != event->pass);
	}
	free(divisors.column);
	return derivation;
}

bool derive(const struct derivation *derivation, const pmustat_value *values,
	    const struct pmustat_rest *rests, size_t column, uint64_t elapsed_ns,
	    struct derived *derived)
{
	static const char rates[][6] = { "/sec", "K/sec", "M/sec", "G/sec" };
	const struct derivation *rule = &derivation[column];
	const pmustat_value *above = &values[column], *below = &values[rule->divisor];
	double divisor =
		above == below ? (double)elapsed_ns : true_count(values, rests, rule->divisor);

	/* A command's clock also has the end of each exit, in which no cycles were counted. */
	if (rule->unit && !strcmp(rule->unit, "GHz") && below->status == PMUSTAT_EXACT)
		divisor = (double)below->raw;
	if (!rule->unit || divisor <= 0 || !pmustat_status_about(above->status)->complete ||
	    !pmustat_status_about(below->status)->complete ||
	    pmustat_value_paused_apart(above, above == below ? NULL : below))
		return false;
	*derived = (struct derived){ true_count(values, rests, column) * rule->factor / divisor,
				     rule->unit, rule->decimals,
				     above->status || below->status || rule->other_pass, 0 };
	derived->unprefixed = derived->value;
	for (size_t i = 1;
	     rule->rate && derived->value >= 1000 && i < sizeof(rates) / sizeof(*rates); i++) {
		derived->value /= 1000;
		derived->unit = rates[i];
	}
	return true;
}
