/* SPDX-License-Identifier: MIT */
/* --sort and --top: which rows and events a report shows, and in what order. */
#ifndef CLI_RENDER_ORDER_H
#define CLI_RENDER_ORDER_H

#include "render/report.h"

/* One column past the plan's last adds up the events that were folded. */
struct order {
	const pmustat_snapshot *snapshot; /* with its rows in order */
	size_t *column;			  /* those to show */
	size_t count;

	pmustat_snapshot *ranked;
	size_t events;		    /* of the plan */
	unsigned char *role;	    /* by column */
	pmustat_value *values;	    /* room for a row, if any event was folded */
	struct pmustat_rest *rests; /* the same */
	const char
		*weight_name; /* what a row's share is a share of; NULL if nothing has a number */
};

/* Returns 0, or EXIT_OWN after a message if --sort names nothing in the plan. */
int order_check(const struct report *report, const pmustat_plan *plan);

/* Returns 0 or -ENOMEM. Free it either way. */
int order_make(struct order *order, const struct report *report, const pmustat_snapshot *snapshot);
void order_free(struct order *order);

const struct pmustat_event_info *order_event(const struct order *order, size_t column);

/* A row's values and *@rests, with the column of folded events. They last until the next call. */
const pmustat_value *order_values(const struct order *order, const pmustat_snapshot *snapshot,
				  size_t row, const struct pmustat_rest **rests);

/* The count that gives a row its share. */
double order_weight(const struct order *order, const pmustat_snapshot *snapshot, size_t row);

#endif
