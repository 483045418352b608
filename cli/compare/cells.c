// SPDX-License-Identifier: MIT
/* Amounts, percentages and pictures as text. */
#include "compare/cells.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "common/number.h"
#include "common/spark.h"

#define PIECE_SIZE 40

const char *const field_headings[FIELDS] = { "centre", "spread",       "runs",	 "change",
					     "",       "95% interval", "verdict" };

/* How all the amounts in a row are written. */
struct measure {
	double divisor;
	const char *suffix;
};

static struct measure measure_of(const struct analysis *analysis, size_t row)
{
	static const char *const times[] = { " ns", " us", " ms", " s" };
	static const char *const sizes[] = { " B", " KiB", " MiB", " GiB" };
	const char *unit = row_series(analysis, row)->unit;
	bool is_time = !strcmp(unit, UNIT_TIME);
	double least = INFINITY, base = is_time ? 1000 : 1024;
	int power = 0;

	if (!is_time && strcmp(unit, UNIT_MEMORY) != 0)
		return (struct measure){ 1, "" };
	for (size_t i = 0; i < analysis->entry_count; i++)
		if (cell_at(analysis, row, i)->summary.centre != 0)
			least = fmin(least, fabs(cell_at(analysis, row, i)->summary.centre));
	while (power < 3 && isfinite(least) && least >= pow(base, power + 1))
		power++;
	return (struct measure){ pow(base, power), is_time ? times[power] : sizes[power] };
}

const char *row_unit(const struct analysis *analysis, size_t row)
{
	return *measure_of(analysis, row).suffix ? "" : row_series(analysis, row)->unit;
}

/* At least @digits significant digits, and every digit before the point. */
static void format_amount(char *text, double value, int digits, bool sign, const char *suffix)
{
	const char *plus = sign && value > 0 ? "+" : "";
	char number[NUMBER_SIZE];
	double size = fabs(value);

	if (size >= 1e18 || (size > 0 && size < 1e-6)) {
		snprintf(number, sizeof(number), "%.*e", digits - 1, value);
	} else {
		format_fixed(number, value,
			     size == floor(size) ? 0
						 : (int)fmax(digits - 1 - floor(log10(size)), 0));
		group_thousands(number);
	}
	snprintf(text, PIECE_SIZE, "%s%s%s", plus, number, suffix);
}

static void draw(char *text, const size_t *bin, bool unicode)
{
	size_t tallest = 1;

	for (size_t i = 0; i < PICTURE_BINS; i++)
		tallest = bin[i] > tallest ? bin[i] : tallest;
	for (size_t i = 0; i < PICTURE_BINS; i++)
		text = stpcpy(text,
			      spark_cell((SPARK_LEVELS * bin[i] + tallest - 1) / tallest, unicode));
}

static void format_change(struct cell_text *text, const struct change *change,
			  struct measure measure)
{
	const struct interval *range =
		change->percent_bounded ? &change->percent : &change->absolute;
	char low[PIECE_SIZE], high[PIECE_SIZE];

	format_amount(text->field[FIELD_CHANGE], change->absolute.value / measure.divisor, 3, true,
		      measure.suffix);
	if (change->has_percent)
		format_amount(text->field[FIELD_PERCENT], change->percent.value, 3, true, "%");
	if (change->percent_bounded)
		measure = (struct measure){ 1, "%" };
	format_amount(low, range->low / measure.divisor, 3, true, measure.suffix);
	format_amount(high, range->high / measure.divisor, 3, true, measure.suffix);
	snprintf(text->field[FIELD_INTERVAL], FIELD_SIZE, "%s to %s", low, high);
	snprintf(text->field[FIELD_VERDICT], FIELD_SIZE, "%s", verdict_name(change->verdict));
}

void format_cell(struct cell_text *text, const struct analysis *analysis, size_t row, size_t entry,
		 bool unicode)
{
	const struct cell *cell = cell_at(analysis, row, entry);
	struct measure measure = measure_of(analysis, row);

	memset(text, 0, sizeof(*text));
	if (!cell->has_summary) {
		snprintf(text->field[FIELD_CENTRE], FIELD_SIZE, "%s",
			 pmustat_status_name(cell->status));
		return;
	}
	format_amount(text->field[FIELD_CENTRE], cell->summary.centre / measure.divisor, 4, false,
		      measure.suffix);
	format_amount(stpcpy(text->field[FIELD_SPREAD], unicode ? "±" : "+-"),
		      cell->summary.spread / measure.divisor, 2, false, "");
	draw(text->field[FIELD_PICTURE], cell->bin, unicode);
	if (cell->has_change)
		format_change(text, &cell->change, measure);
	if (cell->outliers.finding)
		snprintf(text->field[FIELD_VERDICT], FIELD_SIZE, "%s, but for %zu high run%s",
			 verdict_name(cell->change.verdict), cell->outliers.count,
			 cell->outliers.count == 1 ? "" : "s");
}

bool row_has_numbers(const struct analysis *analysis, size_t row)
{
	for (size_t i = 0; i < analysis->entry_count; i++)
		if (cell_at(analysis, row, i)->has_summary)
			return true;
	return false;
}

void format_growth(struct growth_text *text, const struct growth *growth)
{
	format_amount(text->old, growth->old, 1, false, "");
	format_amount(text->new, growth->new, 1, false, "");
	format_amount(text->change, growth->new - growth->old, 1, true, "");
	if (growth->old > 0)
		format_amount(text->percent, 100 * (growth->new / growth->old - 1), 3, true, "%");
	else
		stpcpy(text->percent, "new");
}

void describe_outliers(char *text, const struct analysis *analysis, size_t row, size_t entry)
{
	const struct cell *cell = cell_at(analysis, row, entry);
	const struct outliers *found = &cell->outliers;
	struct measure measure = measure_of(analysis, row);
	char change[PIECE_SIZE];

	if (found->old_mean != 0)
		measure = (struct measure){ fabs(found->old_mean) / 100, "%" };
	format_amount(change, (found->mean - found->old_mean) / measure.divisor, 3, true,
		      measure.suffix);
	snprintf(text, OUTLIERS_TEXT_SIZE,
		 "%zu of %zu runs are far higher (against %zu of %zu), and change the mean by %s",
		 found->count, cell->sample.count, found->old_count,
		 base_cell(analysis, row, entry)->sample.count, change);
}

/* Wall time and peak memory have a value for each pass, so they tell only if no event does. */
static size_t count_runs(const struct entry *who, unsigned int passes)
{
	size_t series = who->result->series_count, runs = 0;

	for (size_t i = ROW_EVENT; i < series; i++)
		runs = MAX(runs, who->result->series[i].count);
	for (size_t i = MIN(series, (size_t)ROW_EVENT); i && !runs; i--)
		runs = who->result->series[i - 1].count / passes;
	return runs;
}

void describe_runs(char *text, size_t size, const struct analysis *analysis, size_t entry)
{
	const struct entry *who = &analysis->entry[entry];
	unsigned int passes = pmustat_plan_passes(analysis->rows->plan);
	size_t runs = count_runs(who, who->saved ? 1 : passes), length;

	if (who->saved) {
		snprintf(text, size, "%zu runs, saved %.32s", runs, analysis->baseline->date);
		return;
	}
	length = passes > 1 ? snprintf(text, size, "%zu runs of %u passes", runs, passes)
			    : snprintf(text, size, "%zu runs", runs);
	if (analysis->baseline && length < size)
		snprintf(text + length, size - length, ", against %zu", who->against + 1);
}
