// SPDX-License-Identifier: MIT
/* The comparison for a pull request. */
#include "common/escape.h"
#include "compare/cells.h"
#include "compare/report.h"

/* Nothing in @text can end a cell or a line, or become a tag, a link, a formula or emphasis. */
static void write_escaped(struct out *out, const char *text)
{
	while (*text) {
		size_t length = utf8_length(text);
		char character[5] = "", plain[16];

		memcpy(character, text, length ? length : 1);
		text += length ? length : 1;
		copy_plain(plain, sizeof(plain), character);
		if (strchr("<>&\\", *character)) {
			out_printf(out, "&#%d;", *character);
			continue;
		}
		if (strchr("\\`*_[]|~$!#@:", *plain) && (*plain != ':' || *text == '/'))
			out_char(out, '\\');
		out_text(out, plain);
	}
}

/* Within code, forges also leave @names and #numbers alone. */
static void write_code(struct out *out, const char *text)
{
	out_text(out, "<code>");
	write_escaped(out, text);
	out_text(out, "</code>");
}

static void write_line(struct out *out, const struct analysis *analysis, size_t row, size_t entry)
{
	const struct cell *cell = cell_at(analysis, row, entry);
	const char *unit = row_unit(analysis, row);
	struct cell_text text;

	format_cell(&text, analysis, row, entry, true);
	out_text(out, "| ");
	if (!entry) {
		write_escaped(out, row_series(analysis, row)->name);
		out_text(out, *unit ? " (" : "");
		write_escaped(out, unit);
		out_text(out, *unit ? ")" : "");
	}
	out_printf(out, " | %zu", entry + 1);
	for (int i = 0; i < FIELD_VERDICT; i++)
		if (i != FIELD_PICTURE)
			out_printf(out, " | %s", text.field[i]);
	out_printf(out, cell->change.verdict == VERDICT_SAME ? " | %s" : " | **%s**",
		   text.field[FIELD_VERDICT]);
	if (cell->limit) {
		out_text(out, ", above ");
		write_escaped(out, cell->limit);
	}
	out_text(out, " |\n");
}

static void write_grown(struct out *out, const struct analysis *analysis, size_t row, size_t entry)
{
	const struct cell *cell = cell_at(analysis, row, entry);

	if (!cell->grown_count)
		return;
	out_text(out, "| where ");
	write_escaped(out, row_series(analysis, row)->name);
	out_printf(out, " grew in %zu | before | after | change | |\n|---|--:|--:|--:|--:|\n",
		   entry + 1);
	for (size_t i = 0; i < cell->grown_count; i++) {
		struct growth_text text;

		format_growth(&text, &cell->grown[i]);
		out_text(out, "| ");
		write_code(out, cell->grown[i].name);
		out_printf(out, " | %s | %s | %s | %s |\n", text.old, text.new, text.change,
			   text.percent);
	}
	out_char(out, '\n');
}

void report_markdown(struct out *out, const struct analysis *analysis)
{
	out_text(out, "| | command | runs |\n|--:|---|---|\n");
	for (size_t i = 0; i < analysis->entry_count; i++) {
		char runs[FIELD_SIZE];

		describe_runs(runs, sizeof(runs), analysis, i);
		out_printf(out, "| %zu | ", i + 1);
		write_code(out, analysis->entry[i].result->command);
		out_text(out, " | ");
		write_escaped(out, runs);
		out_text(out, " |\n");
	}
	out_text(out, "\n| event | command |");
	for (int i = 0; i < FIELDS; i++)
		if (i != FIELD_PICTURE)
			out_printf(out, " %s |", field_headings[i]);
	out_text(out, "\n|---|--:|--:|---|--:|--:|--:|---|\n");
	for (size_t row = 0; row < analysis->rows->count; row++)
		for (size_t i = 0; i < analysis->entry_count && row_has_numbers(analysis, row); i++)
			write_line(out, analysis, row, i);
	out_char(out, '\n');
	for (size_t row = 0; row < analysis->rows->count; row++)
		for (size_t i = 0; i < analysis->entry_count; i++)
			write_grown(out, analysis, row, i);
	report_notes(out, analysis, &(struct note_style){ "- ", write_escaped });
}
