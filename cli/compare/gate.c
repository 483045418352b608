// SPDX-License-Identifier: MIT
/* Reading gates, and judging by them. */
#include "compare/gate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"
#include "compare/cells.h"

#define SPACE " \t\r\n"

static char *trimmed_copy(const char *start, const char *end)
{
	start += strspn(start, SPACE);
	while (end > start && strchr(SPACE, end[-1]))
		end--;
	return strndup(start, end > start ? end - start : 0);
}

/* Where the limit at @text ends, or NULL if there is none. */
static const char *read_limit(const char *text, struct gate *gate)
{
	char *end;

	gate->limit = strtod(text, &end);
	if (end == text || !(fabs(gate->limit) <= LARGEST_VALUE))
		return NULL;
	end += strspn(end, SPACE);
	gate->percent = *end == '%';
	end += gate->percent;
	end += strspn(end, SPACE);
	/* A comma before a digit is a thousands or a decimal mark: there is no telling which. */
	return !*end || (*end == ',' && (end[1] < '0' || end[1] > '9' || gate->percent)) ? end
											 : NULL;
}

/* Read one gate, and return where it ends. An event's own = and commas lie between slashes. */
static const char *read_gate(const char *text, struct gate *gate)
{
	const char *equals = text, *end;
	bool in_terms = false, in_label = false;

	for (; *equals && (in_terms || *equals != '='); equals++) {
		in_label |= *equals == LABEL_MARK && !in_terms;
		in_terms ^= *equals == '/' && !in_label;
	}
	if (!*equals)
		equals = strrchr(text, '=');
	end = equals ? read_limit(equals + 1, gate) : NULL;
	if (!end)
		return NULL;
	gate->name = trimmed_copy(text, equals);
	gate->limit_text = trimmed_copy(equals + 1, end);
	return end;
}

int gates_add(struct gates *gates, const char *text)
{
	for (const char *at = text;; at++) {
		struct gate *gate = reallocarray(gates->gate, gates->count + 1, sizeof(*gate));

		if (!gate)
			return fail("out of memory");
		gates->gate = gate;
		gate += gates->count++;
		*gate = (struct gate){ 0 };
		at = read_gate(at, gate);
		if (at && (!gate->name || !gate->limit_text))
			return fail("out of memory");
		if (!at || !*gate->name)
			return fail("--fail-above takes NAME=LIMIT, such as page-faults=2.5%% or "
				    "page-faults=1000, not '%s'",
				    text);
		if (!*at)
			return 0;
	}
}

void gates_free(struct gates *gates)
{
	for (size_t i = 0; i < gates->count; i++) {
		free(gates->gate[i].name);
		free(gates->gate[i].limit_text);
	}
	free(gates->gate);
}

enum match {
	MATCH_NONE,
	MATCH_LOOSE,
	MATCH_EXACT
};

/* Of the names before any label. */
static enum match match_names(const char *wanted, size_t length, const struct row *row)
{
	size_t row_length = row->label ? (size_t)(row->label - 1 - row->name) : strlen(row->name);
	bool begins = length <= row_length && !strncasecmp(wanted, row->name, length);

	if (begins && length == row_length)
		return MATCH_EXACT;
	/* A gate that was copied from an ordinary user's report also works for root. */
	if (length == row_length + 2 && !strncmp(wanted + row_length, ":u", 2) &&
	    !strncasecmp(wanted, row->name, row_length))
		return MATCH_LOOSE;
	if ((begins && (row->name[length] == ':' || (length && row->name[length - 1] == '/'))) ||
	    (row->generic && strlen(row->generic) == length &&
	     !strncasecmp(wanted, row->generic, length)))
		return MATCH_LOOSE;
	return MATCH_NONE;
}

/* Without a label, a gate is on the total; where there is none, on every label. */
static enum match match(const struct gate *gate, const struct rows *rows, const struct row *row)
{
	const char *mark = rows->labelled ? strchr(gate->name, LABEL_MARK) : NULL;

	if (mark ? !row->label || strcmp(mark + 1, row->label) != 0
		 : row->label && rows->has_totals)
		return MATCH_NONE;
	return match_names(gate->name, mark ? (size_t)(mark - gate->name) : strlen(gate->name),
			   row);
}

/* The next row from @from on that a gate covers: those of its very name, or else the near ones. */
static size_t next_row(const struct gate *gate, const struct rows *rows, size_t from)
{
	enum match best = MATCH_LOOSE;

	for (size_t i = 0; i < rows->count; i++)
		if (match(gate, rows, &rows->row[i]) == MATCH_EXACT)
			best = MATCH_EXACT;
	while (from < rows->count && match(gate, rows, &rows->row[from]) != best)
		from++;
	return from;
}

int gates_check(const struct gates *gates, const struct rows *rows, const struct record *record)
{
	for (size_t i = 0; i < gates->count; i++) {
		const struct gate *gate = &gates->gate[i];
		size_t row = next_row(gate, rows, 0);
		const char *unit;

		/* A region or program that was renamed would pass as a fall to 0. */
		if (strchr(gate->name, LABEL_MARK) &&
		    (row == rows->count || (rows->row[row].label && !rows->row[row].ran &&
					    rows->split != PMUSTAT_SPLIT_FUNCTION)))
			return fail(
				"--fail-above names '%s', which the first round did not count; the report without a gate shows the names",
				gate->name);
		if (row == rows->count)
			return fail(
				"--fail-above names '%s', which is not being compared; add it with "
				"-e or -M, or name wall-time or peak-memory",
				gate->name);
		unit = record->result->series[row].unit;
		if (!gate->percent && gate->limit != 0 &&
		    (!strcmp(unit, UNIT_TIME) || !strcmp(unit, UNIT_MEMORY)))
			return fail("give the limit on %s as a percentage, such as %s=5%%",
				    gate->name, gate->name);
	}
	return 0;
}

/* Part of a count could pass a gate that the whole would trip. */
static int check_row(const struct analysis *analysis, size_t row)
{
	for (size_t i = 0; i < analysis->entry_count; i++) {
		const struct cell *cell = cell_at(analysis, row, i);

		if (analysis->entry[i].compared && !pmustat_status_about(cell->status)->complete)
			return fail("--fail-above cannot judge %s (%s%s): %s",
				    row_series(analysis, row)->name,
				    pmustat_status_name(cell->status),
				    cell->from_baseline ? " in the baseline" : "",
				    cell->reason ? cell->reason : "no reason is known");
	}
	return 0;
}

static int check_judgeable(const struct gates *gates, const struct analysis *analysis)
{
	const struct rows *rows = analysis->rows;

	/* Another simulator counts the same program differently. */
	if (gates->count && is_other_simulator(analysis->baseline, analysis->record))
		return fail(
			"--fail-above cannot judge against a baseline from another simulator: %s; this is %s; save the baseline again",
			analysis->baseline->simulator, analysis->record->simulator);
	for (size_t i = 0; i < gates->count; i++)
		for (size_t row = 0; (row = next_row(&gates->gate[i], rows, row)) < rows->count;
		     row++)
			if (check_row(analysis, row))
				return EXIT_OWN;
	return 0;
}

int gates_foresee(const struct gates *gates, const struct rows *rows, const struct record *record,
		  const struct record *baseline)
{
	struct analysis analysis = { .rows = rows, .record = record, .baseline = baseline };
	int status;

	if (!gates->count)
		return 0;
	status = analyse(&analysis);
	if (!status)
		status = check_judgeable(gates, &analysis);
	analysis_free(&analysis);
	return status;
}

static void mark_cell(const struct gate *gate, const struct cell *old, struct cell *cell)
{
	double allowed = gate->limit * (gate->percent ? fabs(old->summary.centre) / 100 : 1);
	struct outliers outliers;

	if (change_is_above(&cell->change, gate->limit, gate->percent)) {
		cell->limit = gate->limit_text;
		return;
	}
	outliers = find_outliers(&old->sample, &cell->sample, allowed);
	if (!outliers.finding)
		return;
	cell->outliers = outliers;
	*(outliers.finding == OUTLIERS_SHOWN ? &cell->limit : &cell->open_limit) = gate->limit_text;
}

static void mark_row(const struct gate *gate, struct analysis *analysis, size_t row)
{
	for (size_t i = 0; i < analysis->entry_count; i++)
		if (cell_at(analysis, row, i)->has_change)
			mark_cell(gate, base_cell(analysis, row, i), cell_at(analysis, row, i));
}

void gates_mark(const struct gates *gates, struct analysis *analysis)
{
	const struct rows *rows = analysis->rows;

	for (size_t i = 0; i < gates->count; i++)
		for (size_t row = 0; (row = next_row(&gates->gate[i], rows, row)) < rows->count;
		     row++)
			mark_row(&gates->gate[i], analysis, row);
}

static int conclude_cell(const struct analysis *analysis, size_t row, size_t entry)
{
	const char *command = analysis->entry[entry].result->command;
	const struct cell *cell = cell_at(analysis, row, entry);
	const char *name = row_series(analysis, row)->name;
	bool noisy = analysis->rows->row[row].noisy;
	char why[OUTLIERS_TEXT_SIZE];
	struct cell_text text;

	if (!cell->limit && !cell->open_limit)
		return 0;
	format_cell(&text, analysis, row, entry, false);
	if (cell->outliers.finding)
		describe_outliers(why, analysis, row, entry);
	else
		snprintf(why, sizeof(why), "%s (%s)", text.field[FIELD_CHANGE],
			 text.field[FIELD_INTERVAL]);
	if (cell->limit) {
		fail("%s is above its limit of %s: %s for '%s'", name, cell->limit, why, command);
		return EXIT_GATE;
	}
	/* A few slow runs are what a busy machine looks like; a few large counts are not. */
	fail("%s %s for '%s': %s, which is above %s but could be chance; use more runs, as with "
	     "-r 100",
	     noisy ? "warning: the gate passes" : "--fail-above cannot judge", name, command, why,
	     cell->open_limit);
	return noisy ? 0 : EXIT_OWN;
}

int gates_conclude(const struct gates *gates, const struct analysis *analysis)
{
	int status = 0;

	for (size_t row = 0; row < analysis->rows->count; row++) {
		for (size_t i = 0; i < analysis->entry_count; i++) {
			int found = conclude_cell(analysis, row, i);

			if (found && status != EXIT_GATE)
				status = found;
		}
	}
	return check_judgeable(gates, analysis) ? EXIT_OWN : status;
}
