// SPDX-License-Identifier: MIT
/* Pairing series, and working out their changes. */
#include "compare/analysis.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/escape.h"
#include "common/fail.h"

/* Outliers are reported if they lift the mean by this share. A gate has its own limit. */
#define NOTABLE_LIFT 0.1

/* As they are shown, since a baseline spells out the bytes that JSON cannot hold. */
static bool same_command(const char *a, const char *b)
{
	char plain_a[4096], plain_b[4096];

	copy_plain(plain_a, sizeof(plain_a), a);
	copy_plain(plain_b, sizeof(plain_b), b);
	if (strlen(plain_a) + 4 >= sizeof(plain_a))
		return !strcmp(a, b);
	return !strcmp(plain_a, plain_b);
}

/* Among commands of one name, the one that has @earlier before it, or else the last. */
static const struct result *find_command(const struct record *baseline, const char *command,
					 size_t earlier)
{
	const struct result *found = NULL;

	for (size_t i = 0, seen = 0; i < baseline->result_count && seen <= earlier; i++) {
		if (!same_command(baseline->result[i].command, command))
			continue;
		found = &baseline->result[i];
		seen++;
	}
	return found;
}

bool is_unmatched(const struct record *baseline, const char *command)
{
	return baseline && baseline->result_count > 1 && !find_command(baseline, command, 0);
}

const struct result *saved_for(const struct record *baseline, const struct record *record,
			       size_t command)
{
	const char *name = record->result[command].command;
	size_t earlier = 0;

	for (size_t i = 0; i < command; i++)
		earlier += same_command(record->result[i].command, name);
	return find_command(baseline, name, earlier) ?: baseline->result;
}

/* Enter it, if it is not yet. */
static size_t enter_saved(struct analysis *analysis, const struct result *saved)
{
	for (size_t i = 0; i < analysis->entry_count; i++)
		if (analysis->entry[i].result == saved)
			return i;
	analysis->entry[analysis->entry_count] = (struct entry){ .result = saved, .saved = true };
	return analysis->entry_count++;
}

static void enter_all(struct analysis *analysis)
{
	const struct record *record = analysis->record;
	size_t against[MOST_COMMANDS] = { 0 };

	for (size_t i = 0; analysis->baseline && i < record->result_count; i++)
		against[i] = enter_saved(analysis, saved_for(analysis->baseline, record, i));
	for (size_t i = 0; i < record->result_count; i++)
		analysis->entry[analysis->entry_count++] =
			(struct entry){ .result = &record->result[i],
					.compared = i || analysis->baseline,
					.against = against[i] };
}

static size_t stem_length(const char *name)
{
	return strcspn(name, (const char[]){ ':', LABEL_MARK, '\0' });
}

/* By name up to its modifiers, in any letter case; and then by label. */
static int compare_stems(const void *left, const void *right)
{
	const char *a = (*(const struct series *const *)left)->name;
	const char *b = (*(const struct series *const *)right)->name;
	size_t length = stem_length(a), other = stem_length(b);

	if (length != other)
		return length < other ? -1 : 1;
	return strncasecmp(a, b, length)
		       ?: strcmp(strchrnul(a, LABEL_MARK), strchrnul(b, LABEL_MARK));
}

static int sort_saved(struct entry *entry)
{
	size_t count = entry->result->series_count;

	entry->by_stem = allocate(count, sizeof(const struct series *));
	if (!entry->by_stem)
		return EXIT_OWN;
	for (size_t i = 0; i < count; i++)
		entry->by_stem[i] = &entry->result->series[i];
	qsort(entry->by_stem, count, sizeof(const struct series *), compare_stems);
	return 0;
}

/* A baseline may lack the key. */
static bool differ(const char *saved, const char *wanted)
{
	return saved && wanted && strcmp(saved, wanted) != 0;
}

/* Take a series with the right stem, or else say what is wrong with it. */
static bool take_saved(struct cell *cell, const struct series *series, const struct series *wanted)
{
	size_t length = stem_length(wanted->name);

	/* Letter case matters in modifiers. */
	if (strcmp(series->name + length, wanted->name + length) != 0)
		cell->reason = "it was saved under another name, such as with or without :u; "
			       "count with the same modifiers and privileges";
	else if (strcmp(series->unit, wanted->unit) != 0)
		cell->reason = "it was saved in another unit";
	else if (differ(series->label_kind, wanted->label_kind))
		cell->reason =
			"it was saved for another kind of row; use the same one of --per-program, --function and --regions";
	else if (differ(series->definition, wanted->definition))
		cell->reason =
			"it was saved with another formula, or with or without the kernel's part; use the same formula and privileges";
	else if (differ(series->digest, wanted->digest))
		cell->reason =
			"it was saved with another ScaleUnit, or another formula for it or a metric that it uses; use the same definitions, or save it again";
	else
		cell->series = series;
	return cell->series;
}

/* The same request gives the same order, so @row is tried first: two may share a name. */
static void find_saved(struct cell *cell, const struct entry *saved, size_t row,
		       const struct series *wanted)
{
	size_t count = saved->result->series_count;
	const struct series *in_place = row < count ? &saved->result->series[row] : NULL, **at;

	cell->status = PMUSTAT_NOT_COUNTED;
	cell->reason = "it was not among the saved events";
	if (in_place && !compare_stems(&in_place, &wanted) && take_saved(cell, in_place, wanted))
		return;
	at = bsearch(&wanted, saved->by_stem, count, sizeof(wanted), compare_stems);
	if (!at)
		return;
	while (at > saved->by_stem && !compare_stems(at - 1, &wanted))
		at--;
	while (at < saved->by_stem + count && !compare_stems(at, &wanted) &&
	       !take_saved(cell, *at, wanted))
		at++;
}

/* The axis leaves out the rare outliers that would squeeze all else into one bin. */
struct axis {
	double low, high;
};

/* A metric that was saved with no digest has a step that may be as large as its value. */
static double step_of(const struct series *series, const struct series *present)
{
	return present->digest && !series->digest ? fmin(series->step, present->step)
						  : series->step;
}

/* @present is the row's series among those just measured. */
static int summarise_cell(struct cell *cell, const struct row *row, const struct series *present,
			  struct axis *axis)
{
	const struct series *series = cell->series;
	size_t count = series->count;
	double *sorted;

	cell->status = series->status;
	cell->reason = series->reason;
	if (!pmustat_status_has_number(series->status) || count < LEAST_VALUES)
		return 0;
	sorted = allocate(count, sizeof(*sorted));
	if (!sorted)
		return EXIT_OWN;
	sort_values(memcpy(sorted, series->value, count * sizeof(*sorted)), count);
	cell->sample = (struct sample){ sorted, count, step_of(series, present) };
	cell->has_summary = true;
	cell->summary = summarise(sorted, count);
	/* A metric's step depends on its value, so any spread that the runs show is preferred. */
	if (row->kind != ROW_METRIC || cell->summary.variance <= 0)
		allow_for_step(&cell->summary, cell->sample.step);
	axis->low = fmin(axis->low, sorted[count / 20]);
	axis->high = fmax(axis->high, sorted[count - 1 - count / 20]);
	return 0;
}

static void fill_bins(struct cell *cell, const struct axis *axis)
{
	double width = axis->high - axis->low;

	for (size_t i = 0; cell->series && cell->has_summary && i < cell->series->count; i++) {
		double share = width > 0 ? (cell->series->value[i] - axis->low) / width : 0.5;

		cell->bin[(size_t)fmin(fmax(share * PICTURE_BINS, 0), PICTURE_BINS - 1)]++;
	}
}

static int summarise_row(struct analysis *analysis, size_t row)
{
	struct axis axis = { INFINITY, -INFINITY };

	for (size_t i = 0; i < analysis->entry_count; i++) {
		const struct entry *entry = &analysis->entry[i];
		struct cell *cell = cell_at(analysis, row, i);

		cell->from_baseline = entry->saved;
		if (entry->saved)
			find_saved(cell, entry, row, row_series(analysis, row));
		else
			cell->series = &entry->result->series[row];
		if (cell->series && summarise_cell(cell, &analysis->rows->row[row],
						   row_series(analysis, row), &axis))
			return EXIT_OWN;
	}
	for (size_t i = 0; i < analysis->entry_count; i++)
		fill_bins(cell_at(analysis, row, i), &axis);
	return 0;
}

static void pair_row(struct analysis *analysis, size_t row)
{
	/* After one round, a single value is still as it should be. */
	bool early = analysis->record->result[analysis->record->result_count - 1].rounds == 1;

	for (size_t i = 0; i < analysis->entry_count; i++) {
		const struct entry *entry = &analysis->entry[i];
		const struct cell *old = base_cell(analysis, row, i);
		struct cell *cell = cell_at(analysis, row, i);

		if (!cell->has_summary && pmustat_status_has_number(cell->status) &&
		    (entry->saved || !early)) {
			/* Only a partial series has a reason that explains its missing values. */
			if (pmustat_status_about(cell->status)->complete || !cell->reason)
				cell->reason = "fewer than two runs counted it";
			cell->status = PMUSTAT_NOT_COUNTED;
		}
		if (!entry->compared)
			continue;
		if (pmustat_status_is_worse(old->status, cell->status)) {
			cell->status = old->status;
			cell->reason = old->reason;
			cell->from_baseline = old->from_baseline;
		}
		cell->has_change = cell->has_summary && old->has_summary;
		analysis->tests += cell->has_change;
	}
}

static void find_change(struct analysis *analysis, size_t row, size_t entry)
{
	const struct cell *old = base_cell(analysis, row, entry);
	struct cell *cell = cell_at(analysis, row, entry);
	struct outliers outliers;

	if (!cell->has_change)
		return;
	cell->change = change_between(&old->summary, &cell->summary, analysis->tests);
	if (cell->change.verdict == VERDICT_MORE) {
		cell->grown_count = functions_grown(&old->series->functions,
						    &cell->series->functions, cell->grown);
		return;
	}
	outliers = find_outliers(&old->sample, &cell->sample,
				 NOTABLE_LIFT * fabs(old->summary.centre));
	if (outliers.finding == OUTLIERS_SHOWN || !analysis->rows->row[row].noisy)
		cell->outliers = outliers;
}

int analyse(struct analysis *analysis)
{
	size_t rows = analysis->rows->count;

	enter_all(analysis);
	analysis->cell = allocate(rows * analysis->entry_count, sizeof(*analysis->cell));
	if (!analysis->cell)
		return EXIT_OWN;
	for (size_t i = 0; i < analysis->entry_count; i++)
		if (analysis->entry[i].saved && sort_saved(&analysis->entry[i]))
			return EXIT_OWN;
	for (size_t row = 0; row < rows; row++) {
		if (summarise_row(analysis, row))
			return EXIT_OWN;
		pair_row(analysis, row);
	}
	for (size_t row = 0; row < rows; row++)
		for (size_t i = 0; i < analysis->entry_count; i++)
			find_change(analysis, row, i);
	return 0;
}

void analysis_free(struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->entry_count; i++)
		free(analysis->entry[i].by_stem);
	for (size_t i = 0; analysis->cell && i < analysis->rows->count * analysis->entry_count; i++)
		free(analysis->cell[i].sample.sorted);
	free(analysis->cell);
}
