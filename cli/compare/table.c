// SPDX-License-Identifier: MIT
/* The comparison for a terminal. */
#include "common/escape.h"
#include "compare/cells.h"
#include "compare/report.h"

struct table {
	struct out *out;
	const struct analysis *analysis;
	bool unicode, bold;
	int width[FIELDS];
};

static void write_plain(struct out *out, const char *text)
{
	out_plain(out, text);
}

static void widen(struct table *table, const struct cell_text *text)
{
	for (int i = 0; i < FIELDS; i++)
		if (plain_width(text->field[i]) > table->width[i])
			table->width[i] = plain_width(text->field[i]);
}

/* Space is owed until something follows it, so that no line ends in any. */
static void write_fields(const struct table *table, const struct cell_text *text, bool bold)
{
	int owed = 0;

	for (int i = 0; i < FIELDS; i++) {
		const char *field = text->field[i];
		bool left = i == FIELD_SPREAD || i == FIELD_PICTURE || i == FIELD_VERDICT;
		int gap = table->width[i] - plain_width(field);
		size_t length = strlen(field), kept = length;

		while (kept && field[kept - 1] == ' ')
			kept--;
		owed += (i == FIELD_SPREAD || i == FIELD_PERCENT ? 1 : 2) + (left ? 0 : gap);
		if (kept) {
			out_spaces(table->out, owed);
			out_text(table->out, bold && i >= FIELD_CHANGE ? "\033[1m" : "");
			out_bytes(table->out, field, kept);
			out_text(table->out, bold && i >= FIELD_CHANGE ? "\033[m" : "");
			owed = 0;
		}
		owed += (int)(length - kept) + (left ? gap : 0);
	}
}

static void write_row(const struct table *table, size_t row)
{
	const struct analysis *analysis = table->analysis;
	const char *unit = row_unit(analysis, row);
	struct out *out = table->out;

	out_char(out, ' ');
	out_plain(out, row_series(analysis, row)->name);
	out_text(out, *unit ? " (" : "");
	out_plain(out, unit);
	out_text(out, *unit ? ")\n" : "\n");
	for (size_t i = 0; i < analysis->entrant_count; i++) {
		const struct cell *cell = cell_at(analysis, row, i);
		struct cell_text text;

		spell_cell(&text, analysis, row, i, table->unicode);
		out_printf(out, "%4zu", i + 1);
		write_fields(table, &text, table->bold && cell->change.verdict != VERDICT_SAME);
		if (cell->limit) {
			out_text(out, ", above ");
			out_plain(out, cell->limit);
		}
		out_char(out, '\n');
	}
}

static void write_commands(struct out *out, const struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->entrant_count; i++) {
		char runs[FIELD_SIZE];

		describe_runs(runs, sizeof(runs), analysis, i);
		out_printf(out, "%4zu  ", i + 1);
		out_plain(out, analysis->entrant[i].subject->command);
		out_text(out, "  (");
		out_plain(out, runs);
		out_text(out, ")\n");
	}
}

void report_table(struct out *out, const struct analysis *analysis, bool unicode, bool bold)
{
	struct table table = { out, analysis, unicode, bold, { 0 } };
	struct cell_text headings = { 0 }, text;

	for (int i = 0; i < (analysis->tests ? FIELDS : FIELD_CHANGE); i++)
		stpcpy(headings.field[i], field_headings[i]);
	widen(&table, &headings);
	for (size_t row = 0; row < analysis->rows->count; row++) {
		for (size_t i = 0; i < analysis->entrant_count && row_has_numbers(analysis, row);
		     i++) {
			spell_cell(&text, analysis, row, i, unicode);
			widen(&table, &text);
		}
	}
	write_commands(out, analysis);
	out_text(out, "\n    ");
	write_fields(&table, &headings, false);
	out_char(out, '\n');
	for (size_t row = 0; row < analysis->rows->count; row++)
		if (row_has_numbers(analysis, row))
			write_row(&table, row);
	out_char(out, '\n');
	report_notes(out, analysis, &(struct note_style){ " ", write_plain });
}
