// SPDX-License-Identifier: MIT
/* The lines that perf 6.12 prints for a list of metrics, and which metrics stand beside each. */
#include <stdlib.h>
#include <string.h>

#include "metrics/metric.h"
#include "metrics/perf_names.h"
#include "metrics/probe.h"

#define NO_COLUMN SIZE_MAX

/* perf puts these after a block's other events, in this order. */
static const char *const tools[] = { "duration_time", "user_time", "system_time" };

struct line {
	const char *text; /* as in the formula */
	struct pmustat_perf_line shown;
	const struct item *top; /* of the metrics beside it */
	/* The keys that it is sorted by. */
	size_t place, index;
	const char *pmu;
	int rank;
};

/* The events that perf opens for one metric, or for all that it does not group. */
struct block {
	struct line *line;
	size_t count;
};

struct item {
	const struct pms_pick *pick;
	struct pms_metric *metric;
	struct pms_perf_names names;
	size_t weight; /* its events, but for the tools */
	uint64_t bits; /* one for the hash of each of those, to rule out most subsets at once */
	bool grouped;
	struct block own;
	const struct item *below; /* the next metric beside the same line */
};

struct layout {
	pmustat_plan *plan;
	struct pms_arena arena;
	struct item *item;
	size_t count;
	bool merges;
	struct block loose;
	bool needs_tool[PMS_COUNT(tools)];
	size_t tool_column[PMS_COUNT(tools)];
	unsigned int groups;
	size_t *beside; /* room for the metrics of one line */
	pmustat_error *error;
};

/* Its place among the tools, from 1; or 0 for another event. */
static int tool_number(const char *text)
{
	for (size_t i = 0; i < PMS_COUNT(tools); i++)
		if (!strcmp(text, tools[i]))
			return (int)i + 1;
	return 0;
}

static const char *event_of(const struct pms_program *program, size_t input)
{
	return program->expr.node[program->input[input].node].event;
}

static bool is_vendors(const struct pms_metric *metric)
{
	return metric->compiled.definition->origin == PMS_FROM_VENDOR;
}

/* perf has only the tables' metrics, so the events of others follow no order of its. */
static int find_names(struct layout *layout, struct item *item, bool thresholds)
{
	const struct pms_metric *metric = item->metric;
	int ret = 0;

	if (is_vendors(metric) && !metric->compiled.incomplete)
		return pms_perf_names_of(&layout->arena, &layout->plan->metrics->catalog,
					 &metric->compiled,
					 thresholds && metric->compiled.threshold.count,
					 &item->names, layout->error);
	for (size_t i = 0; !ret && i < metric->formula.input_count; i++)
		ret = pms_perf_names_add(&layout->arena, &item->names,
					 event_of(&metric->formula, i));
	return ret < 0 ? pms_no_memory(layout->error) : 0;
}

static int add_item(struct layout *layout, const struct pms_pick *pick, bool own_list)
{
	const struct pmustat_plan_options *options = &layout->plan->options;
	struct item *item = &layout->item[layout->count++];
	int ret;

	item->pick = pick;
	item->metric = layout->plan->metrics->metric[pick->metric];
	ret = pms_metric_forbids_groups(layout->plan->host, item->metric, layout->error);
	if (ret < 0)
		return ret;
	item->grouped = !ret && !pick->ungrouped && (own_list || !options->metric_no_group);
	ret = find_names(layout, item, !own_list && !options->metric_no_threshold);
	for (size_t i = 0; i < item->names.count; i++) {
		int tool = tool_number(item->names.name[i].text);

		if (tool) {
			layout->needs_tool[tool - 1] = true;
			continue;
		}
		item->weight++;
		item->bits |= UINT64_C(1) << (item->names.name[i].hash >> 58);
	}
	return ret;
}

#define DESCENDING(a, b) (((a) < (b)) - ((a) > (b)))

static const char *unit_of(const struct item *item)
{
	const struct pms_pmu *core = item->metric->compiled.definition->text.core;

	return core ? core->name : "default_core";
}

/* The most events first; equals go backwards through the list, and through the table. */
static int by_weight(const void *left, const void *right)
{
	const struct item *a = left, *b = right;
	int order = DESCENDING(a->weight, b->weight) ?: DESCENDING(a->pick->word, b->pick->word);

	if (!order)
		order = strcmp(unit_of(b), unit_of(a));
	if (!order)
		order = strcmp(b->metric->info.name, a->metric->info.name);
	return order ?: DESCENDING(a->pick, b->pick);
}

static int by_default_group(const void *left, const void *right)
{
	const struct pmustat_metric_info *a = &((const struct item *)left)->metric->info;
	const struct pmustat_metric_info *b = &((const struct item *)right)->metric->info;
	int order = strcmp(b->default_group ?: "", a->default_group ?: "");

	return order ?: strcmp(b->name, a->name) ?: by_weight(left, right);
}

static size_t column_in(const struct pms_metric *metric, const char *text)
{
	const struct pms_program *programs[] = { &metric->formula, &metric->threshold };
	const char *modifiers = metric->compiled.modifiers;
	size_t length = strlen(text);

	for (size_t i = 0; i < PMS_COUNT(programs); i++) {
		for (size_t j = 0; j < programs[i]->input_count; j++) {
			const char *event = event_of(programs[i], j), *rest = event + length;

			if (!strncmp(event, text, length) &&
			    (!*rest || (modifiers && !strcmp(rest + (*rest == ':'), modifiers))))
				return *programs[i]->input[j].column;
		}
	}
	return NO_COLUMN;
}

/* A tool's count is the same for every metric, so any column that has it will do. */
static size_t find_tool(const struct layout *layout, const char *tool)
{
	size_t column = NO_COLUMN;

	for (size_t i = 0; column == NO_COLUMN && i < layout->count; i++)
		column = column_in(layout->item[i].metric, tool);
	for (size_t i = 0; column == NO_COLUMN && i < layout->plan->events.count; i++)
		if (!strcmp(layout->plan->events.event[i]->info.name, tool))
			column = i;
	return column;
}

/* @owner is NULL for the loose events. */
static size_t find_column(const struct layout *layout, const struct item *owner, const char *text)
{
	size_t column = owner ? column_in(owner->metric, text) : NO_COLUMN;
	int tool = tool_number(text);

	if (column == NO_COLUMN && tool)
		return layout->tool_column[tool - 1];
	for (size_t i = 0; column == NO_COLUMN && !owner && i < layout->count; i++)
		if (!layout->item[i].grouped)
			column = column_in(layout->item[i].metric, text);
	return column;
}

static const char *name_of(struct layout *layout, const struct item *owner, const struct line *line)
{
	const struct pms_event *event = layout->plan->events.event[line->shown.column];
	const char *text = line->text, *modifiers = "",
		   *fallback = event->info.fell_back ? "u" : "";

	if (owner && is_vendors(owner->metric) && !tool_number(text))
		modifiers = owner->metric->compiled.modifiers ?: "";
	return pms_arena_printf(&layout->arena, "%s%s%s%s", text,
				(*modifiers || *fallback) && !strpbrk(text, "/:") ? ":" : "",
				modifiers, fallback);
}

/* Where the kernel has `slots`, that goes first and the top-down events next. 0 for others. */
static int topdown_rank(struct layout *layout, const struct line *line)
{
	bool slots = strcasestr(line->text, "slots");
	const char *name;
	int ret;

	if ((!slots && !strcasestr(line->text, "topdown")) ||
	    strcasestr(line->text, "uops_retired.slots"))
		return 0;
	name = pms_arena_printf(&layout->arena, "%s/slots/", line->pmu);
	ret = name ? pms_sysfs_lists(layout->plan->host, name) : -ENOMEM;
	return ret > 0 ? 1 + slots : ret;
}

static bool joins_any_group(const struct layout *layout, const struct line *line)
{
	return !pms_takes_a_counter(layout->plan->events.event[line->shown.column]) ||
	       !strcmp(line->pmu, "msr");
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;
	int order = DESCENDING(b->place, a->place) ?: strcmp(a->pmu, b->pmu);

	return order ?: DESCENDING(a->rank, b->rank) ?: DESCENDING(b->index, a->index);
}

/* A group is split by PMU. Of loose events, the top-down ones gather at the first of them. */
static void sort_block(struct layout *layout, struct block *block, bool grouped)
{
	const struct line *leader = NULL, *topdown = NULL;
	struct line *end = block->line + block->count;

	for (const struct line *line = block->line; line < end; line++) {
		if (!leader && !joins_any_group(layout, line))
			leader = line;
		if (!topdown && line->rank)
			topdown = line;
	}
	for (struct line *line = block->line; line < end; line++) {
		if (tool_number(line->text))
			line->place = SIZE_MAX - PMS_COUNT(tools) + tool_number(line->text);
		else if (!grouped)
			line->place = line->rank ? topdown->index : line->index;
		else if (leader && joins_any_group(layout, line))
			line->pmu = leader->pmu;
	}
	qsort(block->line, block->count, sizeof(*block->line), compare_lines);
	for (struct line *line = block->line; line + 1 < end; line++) {
		if (line->place != line[1].place || strcmp(line->pmu, line[1].pmu) != 0)
			continue;
		line[1].shown.group = line->shown.group = line->shown.group ?: ++layout->groups;
	}
}

/* Each block also has the tools that any metric needs, and none is empty. */
static int add_tools(struct layout *layout, struct pms_perf_names *names)
{
	int ret = 0;

	for (size_t tool = 0; !ret && layout->merges && tool < PMS_COUNT(tools); tool++)
		if (layout->needs_tool[tool])
			ret = pms_perf_names_add(&layout->arena, names, tools[tool]);
	return ret || names->count ? ret : pms_perf_names_add(&layout->arena, names, tools[0]);
}

/* An event that perf would count and no value here needs has no column, and so no line. */
static int fill_block(struct layout *layout, struct block *block, struct pms_perf_names *names,
		      const struct item *owner)
{
	if (add_tools(layout, names) < 0)
		return -ENOMEM;
	block->line = pms_arena_alloc(&layout->arena, names->count, sizeof(*block->line));
	if (!block->line)
		return -ENOMEM;
	for (size_t i = 0; i < names->count; i++) {
		struct line *line = &block->line[block->count];

		line->text = names->name[i].text;
		line->shown.column = find_column(layout, owner, line->text);
		if (line->shown.column == NO_COLUMN)
			continue;
		line->index = block->count++;
		line->pmu = layout->plan->events.event[line->shown.column]->info.pmu ?: "";
		line->shown.name = name_of(layout, owner, line);
		line->rank = line->shown.name ? topdown_rank(layout, line) : -ENOMEM;
		if (line->rank < 0)
			return line->rank;
	}
	sort_block(layout, block, owner && owner->grouped);
	return 0;
}

static bool is_loose(const struct layout *layout, const struct item *item)
{
	return layout->merges && !item->grouped && !item->metric->compiled.modifiers;
}

static int fill_loose_block(struct layout *layout)
{
	struct pms_perf_names names = { 0 };
	int ret = 0;

	for (const struct item *item = layout->item; item < layout->item + layout->count; item++)
		for (size_t i = 0; !ret && is_loose(layout, item) && i < item->names.count; i++)
			ret = pms_perf_names_add(&layout->arena, &names, item->names.name[i].text);
	return ret || !names.count ? ret : fill_block(layout, &layout->loose, &names, NULL);
}

static bool covers(const struct item *larger, const struct item *item)
{
	const struct pms_metric *a = larger->metric, *b = item->metric;

	if (!larger->own.count || (item->bits & ~larger->bits) ||
	    strcmp(a->compiled.modifiers ?: "", b->compiled.modifiers ?: "") != 0 ||
	    strcmp(a->info.pmu ?: "", b->info.pmu ?: "") != 0)
		return false;
	for (size_t i = 0; i < item->names.count; i++)
		if (!pms_perf_names_have(&larger->names, item->names.name[i].text))
			return false;
	return true;
}

/* A metric stands beside the first of its events, above those that came there before it. */
static void put_beside(const struct block *block, struct item *item)
{
	size_t at = 0;
	struct line *line;

	while (at < block->count && !pms_perf_names_have(&item->names, block->line[at].text))
		at++;
	line = &block->line[at < block->count ? at : 0];
	item->below = line->top;
	line->top = item;
}

/* A metric with no event that could be counted borrows a line of the plan's first. */
static void borrow_line(struct layout *layout, struct block *block)
{
	const char *name = layout->plan->events.event[0]->info.name;

	block->line[block->count++] = (struct line){ .text = name, .shown.name = name };
}

static int place_item(struct layout *layout, struct item *item)
{
	const struct block *block =
		is_loose(layout, item) && layout->loose.count ? &layout->loose : NULL;
	int ret = 0;

	for (const struct item *other = layout->item; layout->merges && !block && other < item;
	     other++)
		if (covers(other, item))
			block = &other->own;
	/* perf prints a metric without events only if it is first, and so has its own block. */
	if (block && !item->names.count && !item->metric->compiled.incomplete &&
	    is_vendors(item->metric))
		return 0;
	if (!block) {
		block = &item->own;
		ret = fill_block(layout, &item->own, &item->names, item);
	}
	if (ret)
		return ret;
	if (!block->count)
		borrow_line(layout, &item->own);
	put_beside(block, item);
	return 0;
}

static int arrange(struct layout *layout, bool by_default)
{
	int ret;

	qsort(layout->item, layout->count, sizeof(*layout->item), by_weight);
	for (size_t i = 0; i < PMS_COUNT(tools); i++)
		layout->tool_column[i] = find_tool(layout, tools[i]);
	ret = fill_loose_block(layout);
	if (by_default)
		qsort(layout->item, layout->count, sizeof(*layout->item), by_default_group);
	for (size_t i = 0; !ret && i < layout->count; i++)
		ret = place_item(layout, &layout->item[i]);
	return ret < 0 ? pms_fail_system(layout->error, ret, "cannot arrange the metrics") : 0;
}

static int visit_block(const struct layout *layout, const struct block *block,
		       pmustat_perf_line_visitor *visit, void *context)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < block->count; i++) {
		struct pmustat_perf_line shown = block->line[i].shown;

		for (const struct item *item = block->line[i].top; item; item = item->below)
			layout->beside[shown.metric_count++] = item->pick->metric;
		shown.metrics = layout->beside;
		ret = visit(context, &shown);
	}
	return ret;
}

int pmustat_plan_perf_lines(pmustat_plan *plan, size_t list, bool own_list,
			    pmustat_perf_line_visitor *visit, void *context, pmustat_error *error)
{
	struct layout layout = { .plan = plan,
				 .merges = own_list || !plan->options.metric_no_merge,
				 .error = error };
	const struct pms_metrics *metrics = plan->metrics;
	int ret = pmustat_plan_finish(plan, error);
	bool by_default = true;

	if (ret < 0 || !metrics || !metrics->pick_count || !plan->events.count)
		return ret;
	layout.item = pms_arena_alloc(&layout.arena, metrics->pick_count, sizeof(*layout.item));
	layout.beside = pms_arena_alloc(&layout.arena, metrics->pick_count, sizeof(size_t));
	if (!layout.item || !layout.beside)
		ret = pms_no_memory(error);
	for (size_t i = 0; !ret && i < metrics->pick_count; i++) {
		if (metrics->pick[i].list != list)
			continue;
		by_default &= metrics->pick[i].by_default;
		ret = add_item(&layout, &metrics->pick[i], own_list);
	}
	if (!ret)
		ret = arrange(&layout, by_default)
			      ?: visit_block(&layout, &layout.loose, visit, context);
	for (size_t i = 0; !ret && i < layout.count; i++)
		ret = visit_block(&layout, &layout.item[i].own, visit, context);
	pms_arena_free(&layout.arena);
	return ret;
}
