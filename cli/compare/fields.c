// SPDX-License-Identifier: MIT
/* The comparison for programs: the same fields as an object on each line, or as CSV. */
#include <stdio.h>

#include "common/json.h"
#include "compare/report.h"

struct line {
	enum {
		LINE_JSON,
		LINE_CSV_HEADING,
		LINE_CSV
	} kind;
	struct json json; /* for CSV too, its output and its comma */
};

/* Start a field of CSV. Returns whether it takes a value. */
static bool begin_csv(struct line *line, const char *key)
{
	struct out *out = json_value(&line->json, NULL);

	if (line->kind == LINE_CSV_HEADING)
		out_text(out, key);
	return line->kind == LINE_CSV;
}

static void put_text(struct line *line, const char *key, const char *text)
{
	if (line->kind == LINE_JSON)
		json_string(&line->json, key, text);
	else if (begin_csv(line, key) && text)
		out_csv(line->json.out, text, ",");
}

static void put_real(struct line *line, const char *key, bool known, double value)
{
	char text[NUMBER_SIZE];

	if (line->kind == LINE_JSON)
		json_real_or_null(&line->json, key, known, value);
	else if (begin_csv(line, key) && known)
		out_bytes(line->json.out, text, format_significant(text, value));
}

static void put_count(struct line *line, const char *key, bool known, size_t count)
{
	if (line->kind == LINE_JSON)
		json_u64_or_null(&line->json, key, known, count);
	else if (begin_csv(line, key) && known)
		out_u64(line->json.out, count);
}

static void put_change(struct line *line, const struct cell *cell)
{
	const struct change *change = &cell->change;

	put_real(line, "change", cell->has_change, change->absolute.value);
	put_real(line, "ci-low", cell->has_change, change->absolute.low);
	put_real(line, "ci-high", cell->has_change, change->absolute.high);
	put_text(line, "verdict", cell->has_change ? verdict_name(change->verdict) : NULL);
	put_real(line, "change-percent", change->has_percent, change->percent.value);
	put_real(line, "ci-low-percent", change->percent_bounded, change->percent.low);
	put_real(line, "ci-high-percent", change->percent_bounded, change->percent.high);
}

/* JSON leaves these out where they do not apply. */
static void put_optional(struct line *line, const struct cell *cell)
{
	bool all = line->kind != LINE_JSON, high = cell->outliers.finding;
	char reason[1024];

	snprintf(reason, sizeof(reason), "%s%s", cell->from_baseline ? "in the baseline: " : "",
		 cell->reason ?: "");
	if (all || cell->reason)
		put_text(line, "reason", cell->reason ? reason : NULL);
	if (all || high) {
		put_count(line, "high-runs", high, cell->outliers.count);
		put_count(line, "base-high-runs", high, cell->outliers.old_count);
		put_real(line, "mean", high, cell->outliers.mean);
		put_real(line, "base-mean", high, cell->outliers.old_mean);
	}
	if (all || cell->limit)
		put_text(line, "above", cell->limit);
}

static void put_fields(struct line *line, const struct analysis *analysis, size_t row, size_t index)
{
	const struct entry *entry = &analysis->entry[index];
	const struct cell *cell = cell_at(analysis, row, index);
	const struct cell *old = base_cell(analysis, row, index);
	bool compared = entry->compared;

	put_text(line, "event", row_series(analysis, row)->name);
	put_text(line, "command", entry->result->command);
	put_change(line, cell);
	put_text(line, "unit", row_series(analysis, row)->unit);
	put_real(line, "centre", cell->has_summary, cell->summary.centre);
	put_real(line, "spread", cell->has_summary, cell->summary.spread);
	put_count(line, "runs", true, cell->series ? cell->series->count : 0);
	put_text(line, "base-command",
		 compared ? analysis->entry[entry->against].result->command : NULL);
	put_real(line, "base-centre", compared && old->has_summary, old->summary.centre);
	put_real(line, "base-spread", compared && old->has_summary, old->summary.spread);
	put_count(line, "base-runs", compared, old->series ? old->series->count : 0);
	put_text(line, "status", pmustat_status_name(cell->status));
	put_optional(line, cell);
}

static void write_grown(struct json *json, const struct cell *cell)
{
	json_open(json, "functions", '[');
	for (const struct growth *grown = cell->grown; grown < cell->grown + cell->grown_count;
	     grown++) {
		json_open(json, NULL, '{');
		json_string(json, "function", grown->name);
		json_exact_real(json, "count", grown->new);
		json_exact_real(json, "base-count", grown->old);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_line(struct out *out, int kind, const struct analysis *analysis, size_t row,
		       size_t index)
{
	struct line line = { kind, kind == LINE_JSON ? json_begin_line(out)
						     : (struct json){ .out = out } };

	put_fields(&line, analysis, row, index);
	if (kind != LINE_JSON) {
		out_char(out, '\n');
		return;
	}
	if (cell_at(analysis, row, index)->grown_count)
		write_grown(&line.json, cell_at(analysis, row, index));
	json_end_line(&line.json);
}

void report_fields(struct out *out, const struct analysis *analysis, bool csv, bool only_asked)
{
	if (csv)
		write_line(out, LINE_CSV_HEADING, analysis, 0, 0);
	for (size_t row = 0; row < analysis->rows->count; row++) {
		if (only_asked && analysis->rows->row[row].kind < ROW_EVENT)
			continue;
		for (size_t i = 0; i < analysis->entry_count; i++)
			if (analysis->entry[i].compared || analysis->entry_count == 1)
				write_line(out, csv ? LINE_CSV : LINE_JSON, analysis, row, i);
	}
}
