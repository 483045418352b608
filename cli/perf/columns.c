// SPDX-License-Identifier: MIT
/* perf's names for events, and its figures beside them. */
#include "perf/columns.h"

#include <stdio.h>
#include <stdlib.h>

static bool is(const struct pmustat_event_info *event, const char *generic)
{
	return event->generic && generic && !strcmp(event->generic, generic);
}

/* Either of the CPU clocks will do for the other. */
static bool serves_as(const struct pmustat_event_info *event, const char *generic)
{
	return is(event, generic) || (event->clock && event->pmu && strstr(generic, "-clock"));
}

/* perf takes --all-user and --all-kernel to apply to clocks too. */
static bool same_modes(const struct request *request, const struct pmustat_event_info *a,
		       const struct pmustat_event_info *b)
{
	if (b->clock && (request->plan_options.user_only || request->plan_options.kernel_only))
		return true;
	return a->exclude_user == b->exclude_user &&
	       (a->exclude_kernel == b->exclude_kernel || a->fell_back);
}

static bool same_group(const pmustat_plan *plan, size_t column, size_t other)
{
	const struct pmustat_event_info *event = pmustat_plan_event(plan, column);
	const struct pmustat_event_info *member = pmustat_plan_event(plan, other);

	return member && event->group && member->group == event->group;
}

/* The column of @generic that perf sets against @column: within its group, if it has one. */
static size_t find_partner(const struct request *request, size_t column, const char *generic,
			   size_t likely)
{
	const pmustat_plan *plan = request->plan;
	const struct pmustat_event_info *event = pmustat_plan_event(plan, column), *other;
	bool grouped = same_group(plan, column, column - 1) || same_group(plan, column, column + 1);

	for (size_t i = grouped ? column : likely; grouped && same_group(plan, column, i); i--)
		likely = i;
	for (size_t i = likely;
	     (other = pmustat_plan_event(plan, i)) && (!grouped || same_group(plan, column, i));
	     i++)
		if (serves_as(other, generic) && same_modes(request, event, other) &&
		    (other->clock || other->pmu == event->pmu))
			return i;
	return NO_COLUMN;
}

/* perf gives a rate to every event that has no ratio of its own, and to no other. */
static void follow_perf(const struct request *request, size_t column, size_t clock,
			struct derivation *derivation)
{
	const pmustat_plan *plan = request->plan;
	const struct pmustat_event_info *event = pmustat_plan_event(plan, column);
	bool has_ratio =
		event->generic && (is(event, "cycles") || pmustat_ratio_of(event->generic));

	if (!derivation->unit && clock != NO_COLUMN && event->scale == 1 && !event->level)
		*derivation = (struct derivation){ "/sec", 1000000000, 3, clock, .rate = true };
	if (!derivation->unit || derivation->divisor == column)
		return;
	derivation->divisor = find_partner(request, column,
					   pmustat_plan_event(plan, derivation->divisor)->generic,
					   derivation->divisor);
	if (derivation->divisor == NO_COLUMN || (derivation->rate && has_ratio))
		*derivation = (struct derivation){ 0 };
}

static bool is_cache_event(const char *generic)
{
	return generic && (strstr(generic, "-load") || strstr(generic, "-store") ||
			   strstr(generic, "-prefetch"));
}

/* With -A perf adds the PMU, unless the name starts with it, or is a default or generic hardware.
 */
static bool shows_pmu(const struct pmustat_event_info *event)
{
	if (!event->pmu || event->optional || event->named || strchr(event->name, '[') ||
	    !strncmp(event->name, event->pmu, strlen(event->pmu)))
		return false;
	return !event->generic || !strcmp(event->pmu, "software") || is_cache_event(event->generic);
}

static void describe(struct perf_columns *columns, const struct request *request, size_t i,
		     size_t clock)
{
	const struct pmustat_event_info *event = pmustat_plan_event(request->plan, i);
	struct perf_column *column = &columns->column[i];

	*column = (struct perf_column){ *event, i, .stalls = { NO_COLUMN, NO_COLUMN } };
	if (is(event, "instructions")) {
		column->stalls[0] = find_partner(request, i, "stalled-cycles-frontend", 0);
		column->stalls[1] = find_partner(request, i, "stalled-cycles-backend", 0);
	}
	follow_perf(request, i, clock, &columns->derivation[i]);
	column->ratio = columns->derivation[i].unit;
	column->frequency = is(event, "cycles") && !column->ratio && clock != NO_COLUMN &&
			    !event->exclude_user && !event->exclude_kernel &&
			    strchr(event->name, '/') &&
			    find_partner(request, i, "task-clock", 0) != NO_COLUMN;
}

static int add_line(void *context, const struct pmustat_perf_line *line)
{
	struct perf_columns *columns = context;
	struct perf_column *column =
		reallocarray(columns->column, columns->count + 1, sizeof(*column));

	if (!column)
		return -ENOMEM;
	columns->column = column;
	column += columns->count++;
	*column = columns->column[line->column];
	column->event.name = strdup(line->name);
	column->event.group = line->group;
	column->event.optional = column->event.named = false;
	column->metric = calloc(line->metric_count + 1, sizeof(size_t));
	if (!column->event.name || !column->metric)
		return -ENOMEM;
	for (; column->metric_count < line->metric_count; column->metric_count++)
		column->metric[column->metric_count] = line->metrics[column->metric_count];
	return 0;
}

/* A line in a group is set only against others of that group. */
static bool finds_divisor(const struct perf_columns *columns, size_t first,
			  const struct perf_column *line)
{
	const char *generic =
		columns->column[columns->derivation[line->source].divisor].event.generic;

	for (size_t i = first; line->event.group && i < columns->count; i++)
		if (columns->column[i].event.group == line->event.group &&
		    serves_as(&columns->column[i].event, generic))
			return true;
	return !line->event.group;
}

static int add_list(struct perf_columns *columns, pmustat_plan *plan, size_t list, bool own,
		    bool hidden)
{
	size_t first = columns->count;
	int ret = pmustat_plan_perf_lines(plan, list, own, add_line, columns, NULL);

	for (size_t i = first; !ret && i < columns->count; i++) {
		struct perf_column *line = &columns->column[i];

		line->hidden = hidden;
		line->ratio = line->ratio && finds_divisor(columns, first, line);
	}
	return ret;
}

/* The events of -e or the default ones, then those of the metrics, then those of -d. */
static int put_in_order(struct perf_columns *columns)
{
	columns->order = calloc(columns->count + 1, sizeof(size_t));
	for (int part = 0; columns->order && part < 3; part++) {
		for (size_t i = 0; i < columns->count; i++) {
			const struct pmustat_event_info *event = &columns->column[i].event;
			bool detail = event->optional && is_cache_event(event->generic);

			if (i >= columns->plan_count ? part == 1
						     : event->requested && part == 2 * detail)
				columns->order[columns->shown++] = i;
		}
	}
	return columns->order ? 0 : -ENOMEM;
}

int perf_columns_init(struct perf_columns *columns, const struct request *request, bool by_cpu,
		      struct perf_lists lists)
{
	pmustat_plan *plan = request->plan;
	size_t count = pmustat_plan_event_count(plan), clock = NO_COLUMN;
	int ret = 0;

	*columns = (struct perf_columns){ .column = calloc(count + 1, sizeof(*columns->column)),
					  .derivation = derivations_of(plan, false),
					  .unit_width = (int)strlen("unit") };
	if (!columns->column || !columns->derivation)
		return -ENOMEM;
	columns->count = columns->plan_count = count;
	for (size_t i = count; i--;)
		if (columns->derivation[i].unit && columns->derivation[i].divisor == i)
			clock = i;
	for (size_t i = 0; i < count; i++)
		describe(columns, request, i, clock);
	if (lists.users)
		ret = add_list(columns, plan, 0, false, false);
	if (!ret && (lists.topdown || lists.defaults))
		ret = add_list(columns, plan, lists.users, true, lists.defaults);
	for (size_t i = 0; !ret && i < columns->count; i++) {
		struct perf_column *column = &columns->column[i];

		if (by_cpu && shows_pmu(&column->event))
			column->pmu = column->event.pmu;
		if ((int)strlen(column->event.unit) > columns->unit_width)
			columns->unit_width = (int)strlen(column->event.unit);
	}
	return ret ?: put_in_order(columns);
}

void perf_columns_free(struct perf_columns *columns)
{
	for (size_t i = columns->plan_count; i < columns->count; i++) {
		free((char *)columns->column[i].event.name);
		free(columns->column[i].metric);
	}
	free(columns->column);
	free(columns->order);
	free(columns->derivation);
}

/* Scripts find a ratio by its caption, and perf calls a cache's loads its accesses. */
static const char *perfs_caption(const char *caption)
{
	static const char *const captions[][2] = {
		{ "of all L1-dcache loads", "of all L1-dcache accesses" },
		{ "of all L1-icache loads", "of all L1-icache accesses" },
		{ "of all LLC loads", "of all LL-cache accesses" },
		{ "of all dTLB loads", "of all dTLB cache accesses" },
		{ "of all iTLB loads", "of all iTLB cache accesses" },
	};

	for (size_t i = 0; i < sizeof(captions) / sizeof(*captions); i++)
		if (!strcmp(caption, captions[i][0]))
			return captions[i][1];
	return caption;
}

/* A kind of core's cycles are set against the time spent on that kind. */
static void get_frequency(const struct record *record, size_t column, struct perf_figure *figure)
{
	const pmustat_value *cycles = record->values ? &record->values[column] : NULL;

	figure->known = cycles && !cycles->absent && cycles->running_ns &&
			pmustat_status_about(cycles->status)->complete;
	if (figure->known)
		figure->value = (double)cycles->raw / (double)cycles->running_ns;
	figure->decimals = 3;
	strcpy(figure->unit, "GHz"); /* NOLINT: it is short */
}

static void get_ratio(const struct perf_columns *columns, const struct record *record,
		      size_t column, struct perf_figure *figure)
{
	const struct derivation *rule = &columns->derivation[column];
	struct derived derived = { .unit = rule->unit };
	bool percent = *rule->unit == '%';

	figure->known =
		record->values && derive(columns->derivation, record->values, record->rests, column,
					 pmustat_snapshot_elapsed_ns(record->snapshot), &derived);
	figure->of_time = rule->rate || rule->divisor == column;
	figure->value = derived.value;
	figure->decimals = rule->decimals;
	if (rule->decimals == 2)
		*figure->suffix = percent ? '%' : ' ';
	/* NOLINTNEXTLINE: these are short */
	strcpy(figure->unit, perfs_caption(derived.unit + (percent ? 2 : 0)));
}

static bool is_complete(const struct record *record, size_t column)
{
	return record->values && column != NO_COLUMN && !record->values[column].absent &&
	       pmustat_status_about(record->values[column].status)->complete;
}

static void get_stalls(const struct perf_column *instructions, const struct record *record,
		       size_t column, struct perf_figure *figure)
{
	uint64_t most = 0;

	for (size_t i = 0; i < 2; i++)
		if (is_complete(record, instructions->stalls[i]) &&
		    !pmustat_snapshot_paused_apart(record->snapshot, column,
						   instructions->stalls[i]) &&
		    record->values[instructions->stalls[i]].count > most)
			most = record->values[instructions->stalls[i]].count;
	*figure = (struct perf_figure){ .decimals = 2,
					.suffix = " ",
					.unit = "stalled cycles per insn" };
	figure->known = most && is_complete(record, column) && record->values[column].count;
	if (figure->known)
		figure->value = (double)most / (double)record->values[column].count;
}

static void get_metric(const struct record *record, size_t index, struct perf_figure *figure)
{
	const struct pmustat_metric_info *info =
		pmustat_plan_metric(pmustat_snapshot_plan(record->snapshot), index);
	struct pmustat_metric_value value = { .status = PMUSTAT_NOT_COUNTED };
	bool marked;

	if (record->values)
		pmustat_snapshot_metric(record->snapshot, record->index, index, false, &value);
	marked = perf_needs_mark(value.status);
	figure->metric = info;
	figure->absent = value.absent;
	figure->status = value.status;
	figure->reason = value.reason;
	figure->known = !value.absent && pmustat_status_has_number(value.status);
	figure->value = value.value;
	figure->decimals = *info->unit ? 1 : 2;
	snprintf(figure->unit, sizeof(figure->unit), "%s%s%s%s%s%s", info->unit,
		 *info->unit ? "  " : "", info->name, marked ? " (" : "",
		 marked ? pmustat_status_name(value.status) : "", marked ? ")" : "");
}

bool perf_next_figure(const struct perf_columns *columns, const struct record *record,
		      size_t column, size_t *next, struct perf_figure *figure)
{
	const struct perf_column *own = &columns->column[column];
	bool has_stalls = own->stalls[0] != NO_COLUMN || own->stalls[1] != NO_COLUMN;

	*next += *next == 0 && (own->hidden || !(own->ratio || own->frequency));
	*next += *next == 1 && (own->hidden || !has_stalls);
	if (*next >= own->metric_count + 2)
		return false;
	memset(figure, 0, offsetof(struct perf_figure, unit));
	if (*next == 0 && own->frequency)
		get_frequency(record, own->source, figure);
	else if (*next == 0)
		get_ratio(columns, record, own->source, figure);
	else if (*next == 1)
		get_stalls(own, record, own->source, figure);
	else
		get_metric(record, own->metric[*next - 2], figure);
	++*next;
	return true;
}
