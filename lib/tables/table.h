/* SPDX-License-Identifier: MIT */
/*
 * One CPU model's events and metrics as a block of bytes that is used where it lies: a head, the
 * units, the events in order of name, the metrics, the strings that they all refer to, and the
 * long descriptions. Only `list` reads those, so they are left out of the checksum.
 */
#ifndef LIB_TABLES_TABLE_H
#define LIB_TABLES_TABLE_H

#include "base/memory.h"
#include "base/text.h"

#define PMS_UNIT_LIMIT 1024

/* An offset into a block's strings; 0 is the empty string, and stands for none. */
typedef uint32_t pms_string;

struct pms_table_head {
	uint32_t units, events, metrics, string_bytes, prose_bytes;
};

/* The PMUs that an entry is for. */
struct pms_table_unit {
	pms_string pmu;	       /* for pms_pmu_matches(); none means the CPU's own counters */
	pms_string identifier; /* a pattern for the PMU's file of that name */
};

enum pms_table_flag {
	PMS_TABLE_PER_PACKAGE = 1 << 0,
	PMS_TABLE_DEPRECATED = 1 << 1,
	PMS_TABLE_FIXED_ONLY = 1 << 2,
};

struct pms_table_event {
	pms_string name; /* in lower case */
	pms_string terms, description, scale_unit, topic;
	pms_string long_description; /* in the prose */
	uint32_t counter_mask, fixed_mask;
	uint32_t period; /* that the vendor suggests for sampling, or 0 */
	uint16_t unit, flags;
};

struct pms_table_metric {
	pms_string name, expression, groups, description, scale_unit, threshold, constraint, file;
	pms_string ungrouped_in, default_group;
	pms_string long_description; /* in the prose */
	uint32_t unit;
};

struct pms_table {
	struct pms_table_head count;
	const struct pms_table_unit *unit;
	const struct pms_table_event *event;
	const struct pms_table_metric *metric;
	const char *strings, *prose;
};

/* Whether the bytes, aligned to 4, are a table in which every reference is in bounds. */
bool pms_table_open(struct pms_table *table, const void *data, size_t size);

/* The number of events called @name, in any letter case; they start at *@first. */
size_t pms_table_find(const struct pms_table *table, const char *name,
		      const struct pms_table_event **first);

static inline const char *pms_table_text(const struct pms_table *table, pms_string string)
{
	return string ? table->strings + string : NULL;
}

static inline const char *pms_table_prose(const struct pms_table *table, pms_string string)
{
	return string ? table->prose + string : NULL;
}

#endif
