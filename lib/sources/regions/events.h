/* SPDX-License-Identifier: MIT */
/*
 * The events that a store's threads count. They are stored encoded and grouped, so a marked program
 * needs none of the tables, metric files or options that the plan was made from.
 */
#ifndef LIB_SOURCES_REGIONS_EVENTS_H
#define LIB_SOURCES_REGIONS_EVENTS_H

#include "sources/regions/store.h"
#include "sources/source.h"

#define PMS_NO_COLUMN ((size_t)-1)

/* One part. Those of a group follow each other, and a column of PMS_NO_COLUMN ends the list. */
struct pms_stored_part {
	struct pms_encoding encoding;
	size_t column;
	double share;
	unsigned int group, pass; /* the group is from 1, or 0 for elapsed time */
	uint32_t filter;	  /* the offset of its text, or 0 */
	bool strict, missing, clock;
	char pmu[64];
};

/* Why @event cannot be counted for one thread's code on any machine, or NULL. */
const char *pms_why_no_region(const struct pms_event *event);

/*
 * Store those of the plan's events that @column_of gives a column in the store, which runs from 0
 * without gaps; the others have PMS_NO_COLUMN.
 */
int pms_store_put_events(struct pms_store *store, const pmustat_plan *plan, const size_t *column_of,
			 pmustat_error *error);

/* A finished plan of them, to be freed with pms_lone_plan_free(). */
int pms_store_get_events(const struct pms_store *store, pmustat_plan **result,
			 pmustat_error *error);

#endif
