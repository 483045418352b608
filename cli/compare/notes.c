// SPDX-License-Identifier: MIT
/* The notes below a table. */
#include "compare/cells.h"
#include "compare/report.h"

/* The cell that explains most about a row, or NULL if there is nothing to say. */
static const struct cell *worst_cell(const struct analysis *analysis, size_t row)
{
	const struct cell *worst = NULL;

	/* Backwards, so that what this machine says wins over what the baseline says. */
	for (size_t i = analysis->entry_count; i--;) {
		const struct cell *cell = cell_at(analysis, row, i);

		if ((cell->status || cell->reason) &&
		    (!worst || pmustat_status_is_worse(cell->status, worst->status)))
			worst = cell;
	}
	return worst;
}

static bool say_the_same(const struct cell *a, const struct cell *b)
{
	return a && b && a->status == b->status && a->from_baseline == b->from_baseline &&
	       !strcmp(a->reason ? a->reason : "", b->reason ? b->reason : "");
}

static void note_outliers(struct out *out, const struct analysis *analysis,
			  const struct note_style *style, size_t row)
{
	for (size_t i = 0; i < analysis->entry_count; i++) {
		char text[OUTLIERS_TEXT_SIZE];

		if (!cell_at(analysis, row, i)->outliers.finding)
			continue;
		describe_outliers(text, analysis, row, i);
		out_text(out, style->before);
		style->write(out, row_series(analysis, row)->name);
		out_printf(out, " of %zu: %s\n", i + 1, text);
	}
}

void report_notes(struct out *out, const struct analysis *analysis, const struct note_style *style)
{
	size_t rows = analysis->rows->count;

	for (size_t row = 0; row < rows; row++)
		note_outliers(out, analysis, style, row);
	for (size_t row = 0; row < rows; row++) {
		const struct cell *cell = worst_cell(analysis, row);

		if (!cell)
			continue;
		out_text(out, style->before);
		style->write(out, row_series(analysis, row)->name);
		while (row + 1 < rows && say_the_same(cell, worst_cell(analysis, row + 1))) {
			out_text(out, ", ");
			style->write(out, row_series(analysis, ++row)->name);
		}
		out_printf(out, " (%s%s)%s", pmustat_status_name(cell->status),
			   cell->from_baseline ? " in the baseline" : "", cell->reason ? ": " : "");
		style->write(out, cell->reason ? cell->reason : "");
		out_char(out, '\n');
	}
	if (!analysis->baseline)
		return;
	if (analysis->baseline->simulator) {
		if (!is_other_simulator(analysis->baseline, analysis->record))
			return;
		out_text(out, style->before);
		out_text(out, "The baseline is from another simulator: ");
		style->write(out, analysis->baseline->simulator);
		out_char(out, '\n');
		return;
	}
	out_text(out, style->before);
	out_text(out,
		 "The baseline ran at another time: times can differ with the machine's load.\n");
	if (!strcmp(analysis->baseline->machine, analysis->record->machine))
		return;
	out_text(out, style->before);
	out_text(out, "It also ran on another machine: ");
	style->write(out, analysis->baseline->machine);
	out_char(out, '\n');
}
