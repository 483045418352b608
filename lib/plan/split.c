// SPDX-License-Identifier: MIT
/* Giving each PMU of an event a column of its own, or keeping one kind of core. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "events/terms.h"
#include "plan/demand.h"
#include "plan/fit.h"
#include "plan/steps.h"

/* As in perf, "atom" stands for cpu_atom. */
static bool is_called(const struct pms_pmu *pmu, const char *name)
{
	return !strcasecmp(pmu->name, name) || (pms_starts_with(pmu->name, "cpu_") &&
						!strcasecmp(pmu->name + strlen("cpu_"), name));
}

int pms_plan_choose_core(pmustat_plan *plan, const char *name, pmustat_error *error)
{
	const char *known = "";
	struct pms_pmus *pmus;
	int ret = pms_core_pmus(plan->host, &pmus, error);

	for (size_t i = 0; !ret && known && i < pmus->core_count; i++) {
		struct pms_pmu *pmu = pmus->core[i];

		if (pms_pmu_is_offline(pmu))
			continue;
		if (is_called(pmu, name)) {
			plan->only_core = pmu;
			return 0;
		}
		known = pms_arena_printf(&plan->arena, "%s%s%s", known, *known ? ", " : "",
					 pmu->name);
	}
	if (!ret && !pmus->core_count && !strcmp(name, "cpu"))
		return 0;
	if (ret < 0 || !known)
		return ret ?: pms_no_memory(error);
	pms_error_set(error, -ENODEV, false, "no online kind of core is called '%s'", name);
	pms_remedy(error, "this machine has %s", *known ? known : "no core PMU");
	return -ENODEV;
}

/* Whether the event's columns go by PMU. */
static bool goes_by_pmu(const pmustat_plan *plan, const struct pms_event *event)
{
	if (pms_is_core_event(event))
		return plan->options.split_cores || plan->only_core;
	return event->parts && event->parts->pmu && plan->options.split_units;
}

/* perf's forms: cpu_atom/cycles:u/, uncore_imc_0/cas_count_read/, and "clockticks [uncore_imc_0]".
 */
static const char *name_on(pmustat_plan *plan, const struct pms_event *event,
			   const struct pms_pmu *pmu)
{
	const char *name = event->info.name, *terms = strchr(name, '/');
	/* A name that several kinds of unit have is followed by a PMU already. */
	const char *end = strstr(name, " [") ?: strchr(name, '\0');

	if (event->info.named && !(plan->options.as_perf && pmu->core))
		return name;
	/* perf does not say which kind of core an event of -d is on. */
	if (plan->options.as_perf && event->info.optional &&
	    event->parts->encoding.type == PERF_TYPE_HW_CACHE)
		return name;
	if (pmu->core && !terms)
		return pms_arena_printf(&plan->arena, "%s/%s/", pmu->name, name);
	if (!pmu->core && terms && !*end)
		return pms_arena_printf(&plan->arena, "%s%s", pmu->name, terms);
	return pms_arena_printf(&plan->arena, "%.*s [%s]", (int)(end - name), name, pmu->name);
}

/* A copy of @part's event with that part alone. NULL if memory runs out. */
static struct pms_event *event_of(pmustat_plan *plan, const struct pms_part *part)
{
	struct pms_event *event = pms_arena_alloc(&plan->arena, 1, sizeof(*event));
	struct pms_part *copy = pms_arena_alloc(&plan->arena, 1, sizeof(*copy));

	if (!event || !copy)
		return NULL;
	*event = *part->event;
	*copy = *part;
	copy->event = event;
	copy->next = NULL;
	event->parts = copy;
	event->on_any_core = false;
	event->info.pmu = part->pmu->name;
	event->info.name = name_on(plan, event, part->pmu);
	return event->info.name ? event : NULL;
}

/* An event on its way to its column. */
struct piece {
	struct pms_event *event;
	size_t item;	 /* the column at which its event, or its {}, began */
	const char *pmu; /* that it goes by, or NULL */
	size_t order;
};

struct pieces {
	struct piece *piece;
	size_t count, capacity;
};

static int add_piece(struct pieces *pieces, struct pms_event *event, size_t item, const char *pmu)
{
	if (!event || pms_grow(&pieces->piece, &pieces->capacity, pieces->count + 1,
			       sizeof(*pieces->piece)) < 0)
		return -ENOMEM;
	pieces->piece[pieces->count] = (struct piece){ event, item, pmu, pieces->count };
	pieces->count++;
	return 0;
}

static bool is_bare_raw(const struct pms_event *event)
{
	char head[24];
	uint64_t config;

	snprintf(head, sizeof(head), "%.*s", (int)strcspn(event->info.name, ":"), event->info.name);
	return !event->info.generic && pms_parse_raw(head, &config);
}

/* Whether perf has a line for this part of an event that several kinds of core have. */
static bool perf_shows(const pmustat_plan *plan, const struct pms_part *part)
{
	bool has_cpu = !plan->cpus || !part->pmu->cpus;

	if (!has_cpu)
		pms_for_each_cpu(cpu, plan->cpus)
			has_cpu |= pms_cpuset_has(part->pmu->cpus, cpu);
	/* On Intel, a raw code with no PMU is the big cores'. */
	if (part->pmu->intel && part->pmu->type != PERF_TYPE_RAW && !plan->cpus &&
	    is_bare_raw(part->event))
		return false;
	return has_cpu;
}

static bool gets_column(const pmustat_plan *plan, const struct pms_part *part)
{
	bool as_perf = plan->options.as_perf && part->pmu->core;

	/* perf's --cputype leaves the default events alone. */
	if (part->pmu->core && plan->only_core && !(as_perf && part->event->info.optional))
		return part->pmu == plan->only_core;
	return !part->missing && (!as_perf || perf_shows(plan, part));
}

static int cut(pmustat_plan *plan, struct pieces *pieces, struct pms_event *event, size_t item)
{
	bool by_pmu = goes_by_pmu(plan, event);
	size_t before = pieces->count;
	int ret = 0;

	if (!by_pmu || !event->parts->next)
		return add_piece(pieces, event, item, by_pmu ? event->parts->pmu->name : NULL);
	for (const struct pms_part *part = event->parts; !ret && part; part = part->next)
		if (gets_column(plan, part))
			ret = add_piece(pieces, event_of(plan, part), item, part->pmu->name);
	/* The meter will say why none of its kinds of core can count it. */
	if (!ret && pieces->count == before && !plan->only_core)
		return add_piece(pieces, event, item, event->parts->pmu->name);
	return ret;
}

/* Members of a {} that go by no PMU, such as software events, stay with its first one. */
static void attach_to_first_pmu(struct piece *piece, size_t count)
{
	for (size_t start = 0, end; start < count; start = end) {
		const char *first = NULL;

		for (end = start; end < count && piece[end].item == piece[start].item; end++)
			if (piece[end].pmu && (!first || strverscmp(piece[end].pmu, first) < 0))
				first = piece[end].pmu;
		for (size_t i = start; i < end; i++)
			piece[i].pmu = piece[i].pmu ?: first ?: "";
	}
}

static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	if (a->item != b->item)
		return a->item < b->item ? -1 : 1;
	return strverscmp(a->pmu, b->pmu) ?: (a->order > b->order) - (a->order < b->order);
}

/* A {} becomes one for each PMU. */
static void append(struct pms_events *events, const struct piece *piece, size_t count)
{
	unsigned int bundle = 0;

	for (size_t i = 0; i < count; i++) {
		struct pms_event *event = piece[i].event;

		if (!i || piece[i].item != piece[i - 1].item ||
		    strcmp(piece[i].pmu, piece[i - 1].pmu) != 0)
			bundle = 0;
		if (event->bundle)
			event->bundle = event->info.group = bundle = bundle ?: ++events->bundles;
		event->column = events->count;
		events->event[events->count++] = event;
	}
}

/* perf prints slots, which leads the top-down events in the kernel, before the first of them. */
static void put_slots_first(struct pms_event **event, size_t count)
{
	for (size_t slots = 1; slots < count; slots++) {
		struct pms_event *leader = event[slots];
		size_t to = slots;

		if (!leader->parts || !pms_is_slots(leader->parts))
			continue;
		for (size_t i = slots; i--;)
			if (event[i]->bundle == leader->bundle &&
			    (leader->bundle ||
			     (event[i]->parts && pms_needs_slots(event[i]->parts))))
				to = i;
		memmove(&event[to + 1], &event[to], (slots - to) * sizeof(struct pms_event *));
		event[to] = leader;
	}
}

int pms_plan_split(pmustat_plan *plan, size_t first)
{
	struct pms_events *events = &plan->events;
	struct pieces pieces = { 0 };
	int ret = 0;

	if (plan->options.as_perf)
		put_slots_first(events->event + first, events->count - first);
	for (size_t i = first, item = first; !ret && i < events->count; i++) {
		unsigned int bundle = events->event[item]->bundle;

		if (!bundle || !pms_continues_bundle(events->event[i], bundle))
			item = i;
		ret = cut(plan, &pieces, events->event[i], item);
	}
	events->count = first;
	if (!ret && pieces.count &&
	    !(ret = pms_grow(&events->event, &events->capacity, first + pieces.count,
			     sizeof(struct pms_event *)))) {
		attach_to_first_pmu(pieces.piece, pieces.count);
		qsort(pieces.piece, pieces.count, sizeof(*pieces.piece), compare_pieces);
		append(events, pieces.piece, pieces.count);
	}
	free(pieces.piece);
	return ret;
}
