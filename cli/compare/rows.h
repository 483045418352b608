/* SPDX-License-Identifier: MIT */
/* What is compared: wall time, peak memory, and each event and metric, whole or by label. */
#ifndef CLI_COMPARE_ROWS_H
#define CLI_COMPARE_ROWS_H

#include <pmustat/pmustat.h>

/* Between an event and a label, as in "instructions@cc1". */
#define LABEL_MARK '@'
#define MOST_LABELS 1000

enum row_kind {
	ROW_WALL_TIME,
	ROW_PEAK_MEMORY,
	ROW_EVENT,
	ROW_METRIC
};

/* Every measured command has one series for each row, in the same order. */
struct row {
	enum row_kind kind;
	size_t index; /* among the plan's events or metrics */
	char *name;
	const char *label; /* the program, function or region at the end of the name; or NULL */
	const char *label_kind; /* which of those; or NULL */
	const char *region;	/* the end of a region's label: its own name; or NULL */
	const char *generic;	/* or NULL */
	bool ran;		/* its label has been in some run, and not only in the baseline */
	bool noisy; /* other work on the machine can multiply its value in a single run */
};

struct rows {
	const pmustat_plan *plan;
	enum pmustat_split split; /* of the meters */
	bool labelled;		  /* the user asked for that split, and each label gets rows */
	bool has_totals;	  /* a snapshot's rows add up to the whole command */
	bool simulated;
	size_t most_rounds;
	struct row *row;
	size_t count, label_count;
};

/* These return 0, or EXIT_OWN after a message. */

/* Needs a finished plan. */
int rows_of_plan(struct rows *rows, const pmustat_plan *plan, enum pmustat_split split,
		 bool simulated);

/* Add rows for a label, or for each of @snapshot, unless it has them already. */
int rows_add_label(struct rows *rows, enum pmustat_row_kind kind, const char *label,
		   size_t name_offset);
int rows_add_labels(struct rows *rows, const pmustat_snapshot *snapshot);

void rows_free(struct rows *rows);

#endif
