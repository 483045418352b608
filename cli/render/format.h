/* SPDX-License-Identifier: MIT */
/* stat's output formats. */
#ifndef CLI_RENDER_FORMAT_H
#define CLI_RENDER_FORMAT_H

#include "render/cell.h"
#include "render/derived.h"
#include "render/order.h"

/*
 * Each line stands for a file that defines NAME_format, and gives the option that selects it: its
 * long name, whether it takes a value, and its letter or else a code from 0x1000 up.
 */
#define FORMAT_OPTIONS(X)                                       \
	X(separated, "field-separator", required_argument, 'x') \
	X(csv, "csv", no_argument, 0x1000)                      \
	X(json, "json", no_argument, 'j')

/* A snapshot that is being written, and the current row. */
struct record {
	struct report *report;
	struct out *out;
	const pmustat_snapshot *snapshot;
	const struct order *order;
	const struct derivation *derivations;
	size_t index; /* of the row */
	const struct pmustat_row *row;
	const pmustat_value *values;
	const struct pmustat_rest *rests; /* NULL unless it is a mean */
	const char *label;		  /* as row_label() */
	const struct pmustat_row_kind_info *kind;
	char place[PLACE_SIZE];
	const char *conclusion; /* while the metric in hand is top-down's bottleneck */
};

struct format {
	/* The rows of a snapshot: write_records(), unless the format has a layout of its own. */
	void (*rows)(struct record *record);

	/* For write_records(). The heading, which may be NULL, starts the file. */
	void (*heading)(const struct record *record);
	void (*count)(const struct record *record, size_t column,
		      const struct pmustat_event_info *event);
	void (*metric)(const struct record *record, const struct pmustat_metric_info *info,
		       const struct pmustat_metric_value *value);

	/* Before and after the rows of a report that is not a series; may be NULL. */
	void (*title)(const struct record *record, const struct report_subject *subject);
	void (*footer)(const struct record *record, const struct report_subject *subject);

	bool names;	 /* of workloads are shown */
	bool timestamps; /* a series has the wall-clock time */

	/* For --plan, which without it shows a table. Returns 0 or -errno. */
	int (*plan)(const struct report *report, pmustat_plan *plan, pmustat_error *error);
};

#define DECLARE_FORMAT(name, ...) extern const struct format name##_format;
DECLARE_FORMAT(table, the default)
FORMAT_OPTIONS(DECLARE_FORMAT)

/* A line for each count and each metric of each row. */
void write_records(struct record *record);

/* The same, but each event has the lines of all places together. */
void write_records_by_event(struct record *record);

/* Make row @index the current one. Returns false past the end. */
bool record_seek(struct record *record, size_t index);

static inline bool record_has_self(const struct record *record)
{
	return record->kind->tree || record->row->has_calls;
}

static inline bool record_has_pid(const struct record *record)
{
	return record->row->kind == PMUSTAT_ROW_PROCESS;
}

static inline bool record_has_processes(const struct record *record)
{
	return record->row->kind == PMUSTAT_ROW_PROGRAM;
}

/* What perf writes in place of a missing number. */
static inline const char *missing_number(enum pmustat_status status)
{
	return pmustat_status_about(status)->refused ? "<not supported>" : "<not counted>";
}

/* The spread as a percentage; negative if there is none. */
static inline double record_spread(const struct record *record, size_t column)
{
	return 100 * pmustat_snapshot_spread(record->snapshot, record->index, column);
}

static inline double record_rest(const struct record *record, size_t column)
{
	return rest_in(record->rests, column).count;
}

static inline bool record_derive(const struct record *record, size_t column,
				 struct derived *derived)
{
	return derive(record->derivations, record->values, record->rests, column,
		      pmustat_snapshot_elapsed_ns(record->snapshot), derived);
}

#endif
