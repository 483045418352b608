/* SPDX-License-Identifier: MIT */
/* The comparison: a cell for each row and command. */
#ifndef CLI_COMPARE_ANALYSIS_H
#define CLI_COMPARE_ANALYSIS_H

#include <string.h>

#include "compare/collect.h"
#include "compare/functions.h"
#include "compare/order.h"
#include "compare/outliers.h"
#include "compare/statistics.h"

#define PICTURE_BINS 12

/* A command as the report lists it, numbered from 1. Saved ones come first. */
struct entry {
	const struct result *result;
	const struct series **by_stem; /* its series sorted, if it was saved */
	bool saved;
	bool compared;
	size_t against; /* the entry that it is compared with */
};

struct cell {
	enum pmustat_status status;  /* the worse of its own and that of what it is compared with */
	const char *reason;	     /* or NULL */
	bool from_baseline;	     /* the status and the reason */
	const struct series *series; /* NULL if the baseline lacks the row */
	bool has_summary, has_change;
	struct sample sample;
	struct summary summary;
	struct change change;
	struct outliers outliers;	 /* that the verdict leaves out */
	size_t bin[PICTURE_BINS];	 /* a histogram, on an axis that the whole row shares */
	struct growth grown[MOST_GROWN]; /* if a simulated count rose */
	size_t grown_count;
	const char *limit;	/* the gate that it is above, or NULL */
	const char *open_limit; /* a gate that outliers may have put it above, or NULL */
};

struct analysis {
	const struct rows *rows;
	const struct record *record, *baseline; /* the baseline may be NULL */
	struct entry entry[2 * MOST_COMMANDS];
	size_t entry_count;
	struct cell *cell;
	size_t tests; /* the cells that have a change */
};

static inline struct cell *cell_at(const struct analysis *analysis, size_t row, size_t entry)
{
	return &analysis->cell[row * analysis->entry_count + entry];
}

/* For the row's name and unit. */
static inline const struct series *row_series(const struct analysis *analysis, size_t row)
{
	return &analysis->record->result->series[row];
}

static inline const struct cell *base_cell(const struct analysis *analysis, size_t row,
					   size_t entry)
{
	return cell_at(analysis, row, analysis->entry[entry].against);
}

/* Whether a baseline, which may be NULL, has several commands and none with this text. */
bool is_unmatched(const struct record *baseline, const char *command);

/* The saved command with the same text as one of @record, or else the first. */
const struct result *saved_for(const struct record *baseline, const struct record *record,
			       size_t command);

/* Whether both were simulated, and not by the same model on the same kind of CPU. */
static inline bool is_other_simulator(const struct record *baseline, const struct record *record)
{
	return baseline && baseline->simulator && record->simulator &&
	       strcmp(baseline->simulator, record->simulator) != 0;
}

/* Set rows, record and baseline first. Returns 0, or EXIT_OWN after a message. */
int analyse(struct analysis *analysis);
void analysis_free(struct analysis *analysis);

#endif
