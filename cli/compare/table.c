// SPDX-License-Identifier: MIT
/* The comparison for a terminal. */
#include "common/escape.h"
#include "common/layout.h"
#include "common/number.h"
#include "compare/cells.h"
#include "compare/report.h"

struct table {
	struct layout layout;
	const struct analysis *analysis;
	bool unicode, bold;
	struct layout_column number, field[FIELDS];
};

static void write_plain(struct out *out, const char *text)
{
	out_plain(out, text);
}

/* A picture may end in spaces, which count towards its column's width and are not written. */
static void trim(char *text)
{
	for (size_t length = strlen(text); length && text[length - 1] == ' ';)
		text[--length] = '\0';
}

static void write_fields(struct table *table, const char *number, struct cell_text *text, bool bold)
{
	struct out *out = table->layout.out;

	if (out)
		trim(text->field[FIELD_PICTURE]);
	layout_cell(&table->layout, &table->number, number);
	for (int i = 0; i < FIELDS; i++) {
		if (out && bold && i == FIELD_CHANGE)
			out_text(out, "\033[1m");
		layout_cell(&table->layout, &table->field[i], text->field[i]);
	}
	if (out && bold)
		out_text(out, "\033[m");
}

static void write_row_name(struct out *out, const struct analysis *analysis, size_t row)
{
	const char *unit = row_unit(analysis, row);

	out_between(out, " ", row_series(analysis, row)->name, "");
	out_between(out, *unit ? " (" : "", unit, *unit ? ")\n" : "\n");
}

/* Below a command's line, in the columns of its change. */
static void write_grown(struct table *table, const struct cell *cell)
{
	for (size_t i = 0; i < cell->grown_count; i++) {
		struct cell_text text = { 0 };
		struct growth_text growth;

		format_growth(&growth, &cell->grown[i]);
		stpcpy(text.field[FIELD_CHANGE], growth.change);
		stpcpy(text.field[FIELD_PERCENT], growth.percent);
		layout_cell(&table->layout, &table->number, "");
		for (int field = 0; field <= FIELD_PERCENT; field++)
			layout_cell(&table->layout, &table->field[field], text.field[field]);
		layout_cell(&table->layout, &(struct layout_column){ .gap = 2 }, "in ");
		layout_append(&table->layout, cell->grown[i].name);
		layout_end_line(&table->layout);
	}
}

static void write_row(struct table *table, size_t row)
{
	const struct analysis *analysis = table->analysis;

	if (table->layout.out)
		write_row_name(table->layout.out, analysis, row);
	for (size_t i = 0; i < analysis->entry_count; i++) {
		const struct cell *cell = cell_at(analysis, row, i);
		char number[NUMBER_SIZE];
		struct cell_text text;

		format_cell(&text, analysis, row, i, table->unicode);
		format_u64(number, i + 1);
		write_fields(table, number, &text,
			     table->bold && cell->change.verdict != VERDICT_SAME);
		if (cell->limit) {
			layout_append(&table->layout, ", above ");
			layout_append(&table->layout, cell->limit);
		}
		layout_end_line(&table->layout);
		write_grown(table, cell);
	}
}

static void write_rows(struct table *table)
{
	struct cell_text headings = { 0 };

	for (int i = 0; i < (table->analysis->tests ? FIELDS : FIELD_CHANGE); i++)
		stpcpy(headings.field[i], field_headings[i]);
	write_fields(table, "", &headings, false);
	layout_end_line(&table->layout);
	for (size_t row = 0; row < table->analysis->rows->count; row++)
		if (row_has_numbers(table->analysis, row))
			write_row(table, row);
}

static void write_commands(struct out *out, const struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->entry_count; i++) {
		char runs[FIELD_SIZE];

		describe_runs(runs, sizeof(runs), analysis, i);
		out_printf(out, "%4zu  ", i + 1);
		out_plain(out, analysis->entry[i].result->command);
		out_between(out, "  (", runs, ")\n");
	}
}

void report_table(struct out *out, const struct analysis *analysis, bool unicode, bool bold)
{
	struct table table = {
		.analysis = analysis, .unicode = unicode, .bold = bold, .number = { 0, 4, true }
	};

	for (int i = 0; i < FIELDS; i++) {
		table.field[i].gap = i == FIELD_SPREAD || i == FIELD_PERCENT ? 1 : 2;
		table.field[i].right =
			i != FIELD_SPREAD && i != FIELD_PICTURE && i != FIELD_VERDICT;
	}
	write_rows(&table);
	write_commands(out, analysis);
	out_char(out, '\n');
	table.layout.out = out;
	write_rows(&table);
	out_char(out, '\n');
	report_notes(out, analysis, &(struct note_style){ " ", write_plain });
}
