/* SPDX-License-Identifier: MIT */
/* Reading a store while it is being written, and adding its threads up into rows. */
#ifndef LIB_SOURCES_REGIONS_VIEW_H
#define LIB_SOURCES_REGIONS_VIEW_H

#include "sources/regions/events.h"

/*
 * Each array of words here is a tally, its faults, and how often an update lacked a call that was
 * cut; all since the view's mark.
 */

/* One thread's part in a region, or that of the threads whose slots were taken over. */
struct pms_share {
	struct pms_share *next;
	struct pms_region *region;
	size_t index;	/* among all of the view's shares and regions */
	uint64_t owner; /* as in the slot; 0 for the threads that have exited */
	char thread[16];
	bool used;	    /* by this owner, if only before the mark */
	bool changed_hands; /* at the last update */
	uint64_t *words;
};

struct pms_region {
	const struct pms_region *parent;
	const char *name, *path;
	unsigned int depth;
	size_t index;
	struct pms_region *children, **children_end, *sibling;
	struct pms_share *shares, **shares_end, exited;
	struct pms_region *combined; /* all regions of its name */
	bool recursive;		     /* it is inside a region of its name */
	size_t paths;		     /* that a combined region stands for */
	size_t row;		     /* for whoever lists it */
	uint64_t *words;
};

/* Set the store, the plan and the columns, and zero the rest. */
struct pms_view {
	struct pms_store *store;
	const pmustat_plan *plan;
	const char *missed; /* why some programs' calls may not be in the store, or NULL */
	size_t *column_of;  /* as for pms_store_put_events() */

	struct pms_region root;
	struct pms_region any; /* the parent of the combined regions */
	size_t index_count;
	bool too_deep, damaged;

	struct pms_arena arena;
	void *names; /* a tsearch() tree of regions */
	struct pms_record **record;
	size_t record_count, record_capacity;
	uint32_t newest_node;
	uint64_t *base; /* room for a node's */
};

/* What becomes of the calls that are open at an update. */
enum pms_open_calls {
	PMS_CALLS_GO_ON,
	PMS_CALLS_ARE_CUT,
	PMS_CALLS_NEVER_END,
};

/* Bring all words up to date. Returns 0 or -ENOMEM. */
int pms_view_update(struct pms_view *view, enum pms_open_calls open_calls);

/* Have later updates start from the last one. */
void pms_view_mark(struct pms_view *view);

/* The region after @region, outer before inner, below the same root; or NULL. */
struct pms_region *pms_region_next(const struct pms_region *region);

/* Whether @words hold a call or a fault. */
bool pms_view_was_used(const struct pms_view *view, const uint64_t *words);

/* Set the values of the plan's events that are in the store; @words are @region's or a share's. */
void pms_view_values(const struct pms_view *view, const struct pms_region *region,
		     const uint64_t *words, pmustat_value *values);

/* Why some calls are in no row, or NULL. */
const char *pms_view_loss(const struct pms_view *view);

/* The words that a subject's values come from; both are NULL for a heading. */
struct pms_view_row {
	const struct pms_region *region;
	const uint64_t *words;
};

/*
 * Make the scope's subjects the tree of regions, and then under "*" the names that have at least
 * @least_paths; or with @threads, a tree for each thread. *rows is malloc-ed. Returns 0 or -ENOMEM.
 */
int pms_view_list(struct pms_view *view, struct pms_scope *scope, bool threads, size_t least_paths,
		  struct pms_view_row **rows);

void pms_view_free(struct pms_view *view);

#endif
