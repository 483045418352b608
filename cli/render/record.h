/* SPDX-License-Identifier: MIT */
/* One line of a format for programs: a count or a metric, in one row. */
#ifndef CLI_RENDER_RECORD_H
#define CLI_RENDER_RECORD_H

#include "render/cell.h"
#include "render/derived.h"

struct record {
	const struct report *report;
	struct out *out;
	const pmustat_snapshot *snapshot;
	const struct derivation *derivations;
	size_t index; /* of the row */
	const struct pmustat_row *row;
	const pmustat_value *values;
	char place[PLACE_SIZE];
};

struct record_format {
	void (*heading)(struct out *out); /* or NULL */
	void (*count)(const struct record *record, size_t column,
		      const struct pmustat_event_info *event);
	void (*metric)(const struct record *record, const struct pmustat_metric_info *info,
		       const struct pmustat_metric_value *value);
};

extern const struct record_format separated_format, csv_format, json_format;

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

static inline bool record_derive(const struct record *record, size_t column,
				 struct derived *derived)
{
	return derive(record->derivations, record->values, column,
		      pmustat_snapshot_elapsed_ns(record->snapshot), derived);
}

#endif
