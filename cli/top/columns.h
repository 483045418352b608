/* SPDX-License-Identifier: MIT */
/* The figures that top shows for each row. */
#ifndef CLI_TOP_COLUMNS_H
#define CLI_TOP_COLUMNS_H

#include "common/request.h"

#define CELL_TEXT_SIZE 16
#define MOST_DEFAULTS 16

enum column_style {
	STYLE_PERCENT,
	STYLE_COUNT, /* 12.3k */
	STYLE_BYTES, /* 12.3M, in powers of 1024 */
	STYLE_RATIO, /* 1.23 */
};

struct column {
	char title[96];
	const char *name; /* of its event or metric */
	size_t index;	  /* of that in the plan */
	bool metric, per_second;
	bool wait; /* a share of the time, of which more is worse */
	double factor;
	enum column_style style;
};

struct columns {
	struct column *column; /* the caller frees it */
	size_t count;

	/* The default columns that this machine lacks, by reason; the longest list first. */
	struct absence {
		char titles[160]; /* "No IPC, L3-USED" */
		const char *reason;
	} absence[MOST_DEFAULTS];
	size_t absence_count;
};

struct cell {
	float value;
	unsigned char status; /* as marked_as() gives it */
	bool present;
};

static inline bool cell_has_number(const struct cell *cell)
{
	return cell->present && pmustat_status_has_number(cell->status);
}

enum severity {
	SEVERITY_NONE,
	SEVERITY_WARNING,
	SEVERITY_CRITICAL,
};

static inline enum severity severity_of(float wait_percent)
{
	return wait_percent >= 40   ? SEVERITY_CRITICAL
	       : wait_percent >= 10 ? SEVERITY_WARNING
				    : SEVERITY_NONE;
}

/* Ask for the default events and metrics. These two return 0, or fail with a message. */
int columns_request_defaults(struct request *request);

/* Of the @defaults, only those that can be counted in @snapshot's first row get a column. */
int columns_choose(struct columns *columns, const pmustat_snapshot *snapshot, bool defaults);

/* Copy those that the kernel keeps for each CPU. Returns 0, or fails with a message. */
int columns_for_cpus(struct columns *columns, const struct columns *all);

/* The first column with this title, event or metric, in any letter case; or -1. */
int columns_find(const struct columns *columns, const char *name);

/* With @own, less the row's children. Returns why the cell is not exact, or NULL. */
const char *column_read(const struct column *column, const pmustat_snapshot *snapshot, size_t row,
			bool own, struct cell *cell);

/* At most seven ASCII characters, which show the status without the help of colour. */
void cell_format(char *text, const struct column *column, const struct cell *cell);

/* What the mark of a status means, for a legend; NULL if it needs none. */
const char *status_legend(enum pmustat_status status);

#endif
