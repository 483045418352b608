/* SPDX-License-Identifier: MIT */
/* A cell in words for people, shared by the table and Markdown. */
#ifndef CLI_COMPARE_CELLS_H
#define CLI_COMPARE_CELLS_H

#include "compare/analysis.h"

enum field {
	FIELD_CENTRE,
	FIELD_SPREAD,
	FIELD_PICTURE,
	FIELD_CHANGE,
	FIELD_PERCENT,
	FIELD_INTERVAL,
	FIELD_VERDICT,
	FIELDS
};

#define FIELD_SIZE 96

/* Fields that do not apply are empty. None holds any text of the user's. */
struct cell_text {
	char field[FIELDS][FIELD_SIZE];
};

extern const char *const field_headings[FIELDS];

void format_cell(struct cell_text *text, const struct analysis *analysis, size_t row, size_t entry,
		 bool unicode);

/* The unit that the row's name must be shown with, as its numbers lack it; may be empty. */
const char *row_unit(const struct analysis *analysis, size_t row);

/* Whether any command has a number there; the notes explain the other rows. */
bool row_has_numbers(const struct analysis *analysis, size_t row);

/* A function's rise, as an amount and as a share of its old count. */
struct growth_text {
	char old[FIELD_SIZE], new[FIELD_SIZE], change[FIELD_SIZE], percent[FIELD_SIZE];
};

void format_growth(struct growth_text *text, const struct growth *growth);

/* Such as "5 of 30 runs lie far above the rest (against 0 of 30); the mean changes by +483%". */
#define OUTLIERS_TEXT_SIZE 256
void describe_outliers(char *text, const struct analysis *analysis, size_t row, size_t entry);

/* Such as "30 runs, saved 2027-01-02T09:00:00Z". */
void describe_runs(char *text, size_t size, const struct analysis *analysis, size_t entry);

#endif
