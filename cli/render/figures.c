// SPDX-License-Identifier: MIT
/* --metric-only, and its table. */
#include "render/figures.h"

#include <stdio.h>
#include <stdlib.h>

#include "render/table.h"

#define FIGURE_WIDTH 13

int plan_has_figures(const pmustat_plan *plan)
{
	struct derivation *derivations = derivations_of(plan, false);
	bool any = pmustat_plan_metric_count(plan);

	if (!derivations)
		return -ENOMEM;
	for (size_t i = 0; i < pmustat_plan_event_count(plan); i++)
		any |= derivations[i].unit != NULL;
	free(derivations);
	return any;
}

static struct pmustat_metric_value derived_value(const struct record *record, size_t column)
{
	const struct derivation *rule = &record->derivations[column];
	const pmustat_value *above = &record->values[column],
			    *below = &record->values[rule->divisor];
	const pmustat_value *worse =
		pmustat_status_is_worse(below->status, above->status) ? below : above;
	struct pmustat_metric_value value = { .status = worse->status,
					      .absent = above->absent || below->absent,
					      .reason = worse->reason ?: above->reason ?: below->reason,
					      .measured = measured_share(worse) / 10000.0 };
	struct derived derived;

	if (record_derive(record, column, &derived))
		value.value = derived.unprefixed;
	else if (pmustat_status_has_number(value.status))
		value.status = PMUSTAT_NOT_COUNTED;
	return value;
}

bool next_derived_figure(const struct record *record, struct figure *figure)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(record->snapshot);
	const struct pmustat_event_info *event;

	while ((event = pmustat_plan_event(plan, figure->next))) {
		size_t column = figure->next++;
		const pmustat_value *first = &pmustat_snapshot_values(record->snapshot, 0)[column];
		const char *unit = record->derivations[column].unit;

		if (!unit || !event->requested ||
		    (event->optional && !first->absent && first->status == PMUSTAT_UNSUPPORTED))
			continue;
		figure->info = (struct pmustat_metric_info){ .name = event->name, .unit = unit };
		figure->value = derived_value(record, column);
		return true;
	}
	return false;
}

bool next_figure(const struct record *record, struct figure *figure)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(record->snapshot);
	size_t index;

	if (next_derived_figure(record, figure))
		return true;
	index = figure->next++ - pmustat_plan_event_count(plan);
	if (index >= pmustat_plan_metric_count(plan))
		return false;
	figure->info = *pmustat_plan_metric(plan, index);
	pmustat_snapshot_metric(record->snapshot, record->index, index, false, &figure->value);
	return true;
}

enum pmustat_status figures_status(const struct record *record)
{
	enum pmustat_status status = PMUSTAT_EXACT;

	for (struct figure figure = { 0 }; next_figure(record, &figure);)
		if (!figure.value.absent && pmustat_status_has_number(figure.value.status))
			status = pmustat_status_worse(status, figure.value.status);
	return status;
}

enum line {
	LINE_NAMES,
	LINE_UNITS,
	LINE_VALUES,
};

struct sheet {
	struct record *record;
	struct layout layout;
	struct layout_column time, place, label, *figure;
};

static void write_figure(struct sheet *sheet, const struct figure *figure, enum line line)
{
	const struct pmustat_metric_info *info = &figure->info;
	struct layout_column *column = &sheet->figure[figure->next];
	bool has_number = pmustat_status_has_number(figure->value.status);
	size_t start = has_number && info->upper_bound ? 3 : 0;
	char text[NUMBER_SIZE + 3] = "<= ";

	if (!column->width)
		*column = (struct layout_column){ 2, FIGURE_WIDTH, true };
	if (line == LINE_UNITS) {
		snprintf(text, sizeof(text), "%s%s%s", info->unit, info->pmu ? " on " : "",
			 info->pmu ?: "");
	} else if (line == LINE_VALUES && figure->value.absent) {
		*text = '\0';
	} else if (line == LINE_VALUES) {
		format_metric(text + start, has_number ? figure->value.value : 0);
		format_for_table(text + start, sheet->record->report, figure->value.status);
	}
	layout_cell(&sheet->layout, column, line == LINE_NAMES ? info->name : text);
}

static void write_line(struct sheet *sheet, enum line line)
{
	const struct record *record = sheet->record;
	bool values = line == LINE_VALUES;
	char time[NUMBER_SIZE] = "time";
	enum pmustat_status status;

	if (values)
		format_decimal(time, pmustat_snapshot_time_ns(record->snapshot), 9);
	if (record->report->intervals)
		layout_cell(&sheet->layout, &sheet->time, line == LINE_UNITS ? "" : time);
	if (*record->place)
		layout_cell(&sheet->layout, &sheet->place, values ? record->place : "");
	for (struct figure figure = { 0 }; next_figure(record, &figure);)
		write_figure(sheet, &figure, line);
	if (record->label)
		layout_cell(&sheet->layout, &sheet->label, values ? record->label : "");
	if (!sheet->layout.out)
		return;
	status = values ? figures_status(record) : PMUSTAT_EXACT;
	if (status)
		out_printf(layout_rest(&sheet->layout), "  (%s)", pmustat_status_name(status));
	layout_end_line(&sheet->layout);
}

static void write_sheet(struct sheet *sheet, struct out *out)
{
	const struct report *report = sheet->record->report;

	sheet->layout = (struct layout){ .out = out };
	if (record_seek(sheet->record, 0) && (!out || !report->intervals || !report->started)) {
		write_line(sheet, LINE_NAMES);
		write_line(sheet, LINE_UNITS);
	}
	for (size_t row = 0; record_seek(sheet->record, row); row++)
		write_line(sheet, LINE_VALUES);
}

void render_figures(struct record *record)
{
	const pmustat_plan *plan = pmustat_snapshot_plan(record->snapshot);
	struct sheet sheet = { .record = record,
			       .time = { 0, 14, true },
			       .place = { 1, 0, false },
			       .label = { 2, 0, false } };

	sheet.figure = calloc(pmustat_plan_event_count(plan) + pmustat_plan_metric_count(plan) + 1,
			      sizeof(*sheet.figure));
	if (!sheet.figure) {
		record->out->error = -ENOMEM;
		return;
	}
	write_sheet(&sheet, NULL);
	write_sheet(&sheet, record->out);
	free(sheet.figure);
}
