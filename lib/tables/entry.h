/* SPDX-License-Identifier: MIT */
/* One object of a vendor's file, on its way into a table. */
#ifndef LIB_TABLES_ENTRY_H
#define LIB_TABLES_ENTRY_H

#include "tables/builder.h"
#include "tables/json.h"

#define PMS_UNIT_SIZE 128

struct pms_object {
	const struct pms_json *json; /* NULL if there is no object */
	pms_json_value *value;
};

struct pms_entry {
	struct pms_object own;
	struct pms_object standard; /* the one that its ArchStdEvent names */
	const char *unit;	    /* from the mapfile, or NULL */
	bool from_intel;	    /* in Intel's own format rather than perf's */
	char problem[256];	    /* the first thing found wrong with it */
};

/* The entry's own field, or else the standard one's; NULL if it is absent or empty. */
const char *pms_entry_text(const struct pms_entry *entry, const char *key);

/* A field that holds a number, or a list that starts with one; 0 if it is absent. */
uint64_t pms_entry_number(struct pms_entry *entry, const char *key);

PMS_PRINTF(2, 3) void pms_entry_fail(struct pms_entry *entry, const char *format, ...);

/* The PMU that the entry is for, as in struct pms_table_unit; empty for the CPU's own. */
void pms_entry_pmu(const struct pms_entry *entry, char pmu[PMS_UNIT_SIZE]);

/*
 * Write the event's terms, and set its masks and flags. @pmu is as above, and may be corrected.
 * False if Linux has no encoding for the event.
 */
bool pms_entry_encode(struct pms_entry *entry, char pmu[PMS_UNIT_SIZE], struct pms_buffer *terms,
		      struct pms_table_event *event);

/* Intel's files leave out how Linux names a free-running counter. False if that is not known. */
bool pms_intel_free_running(struct pms_entry *entry, char pmu[PMS_UNIT_SIZE], uint64_t *umask);

/* Intel's metrics refer to one another by LegacyName. */
struct pms_intel_name {
	const char *legacy_name, *name; /* sorted by the first */
};

struct pms_intel_metrics {
	struct pms_intel_name *name;
	size_t count;
};

/* Index the names in a file's "Metrics"; the caller frees metrics->name. 0 or -ENOMEM. */
int pms_intel_metrics_index(struct pms_intel_metrics *metrics, const struct pms_json *json,
			    pms_json_value *list);

/* Add the expression, threshold, groups and unit of one of those, in perf's language, to @strings.
 */
void pms_intel_metric(struct pms_entry *entry, const struct pms_intel_metrics *metrics,
		      struct pms_buffer *strings, struct pms_table_metric *metric);

#endif
