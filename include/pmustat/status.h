/* SPDX-License-Identifier: MIT */
#ifndef PMUSTAT_STATUS_H
#define PMUSTAT_STATUS_H

#include <stdbool.h>

/*
 * How much of a number was really measured. PMUSTAT_EXACT is 0; the order of the others means
 * nothing. Programs have the table below compiled in, so a later status that has a number is given
 * only to those that ask for it.
 */
enum pmustat_status {
	PMUSTAT_EXACT,	     /* counted the whole time; an idle target is an exact 0 */
	PMUSTAT_SCALED,	     /* shared a counter: an estimate */
	PMUSTAT_PARTIAL,     /* part of the target, or of the time, is known to be missing */
	PMUSTAT_IN_ANCESTOR, /* included in the nearest monitored ancestor */
	PMUSTAT_NOT_COUNTED, /* never got a counter, or the hardware gave no reading */
	PMUSTAT_DENIED,	     /* needs a privilege */
	PMUSTAT_UNSUPPORTED, /* this machine cannot count it */
	PMUSTAT_SIMULATED,   /* from a simulated CPU; only in a plan that asks for one */
};

#define PMUSTAT_STATUS_COUNT 8

struct pmustat_status_info {
	char name[12];
	unsigned char rank; /* higher is worse */
	bool has_number;
	bool complete; /* the number stands for all of the target and all of the time */
	bool refused;  /* counting for longer would not help */
};

static inline const struct pmustat_status_info *pmustat_status_about(enum pmustat_status status)
{
	/* In the order of the enum. */
	static const struct pmustat_status_info table[PMUSTAT_STATUS_COUNT + 1] = {
		{ "exact", 0, true, true, false },
		{ "scaled", 10, true, true, false },
		{ "partial", 20, true, false, false },
		{ "in-ancestor", 30, false, false, false },
		{ "not-counted", 40, false, false, false },
		{ "denied", 50, false, false, true },
		{ "unsupported", 60, false, false, true },
		{ "simulated", 5, true, true, false },
		{ "unknown", 255, false, false, false },
	};
	unsigned int index = status;

	return &table[index < PMUSTAT_STATUS_COUNT ? index : PMUSTAT_STATUS_COUNT];
}

static inline int pmustat_status_has_number(enum pmustat_status status)
{
	return status == PMUSTAT_EXACT || pmustat_status_about(status)->has_number;
}

static inline bool pmustat_status_is_worse(enum pmustat_status status, enum pmustat_status than)
{
	return pmustat_status_about(status)->rank > pmustat_status_about(than)->rank;
}

static inline enum pmustat_status pmustat_status_worse(enum pmustat_status a, enum pmustat_status b)
{
	return pmustat_status_is_worse(a, b) ? a : b;
}

#endif
