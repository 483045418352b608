/* SPDX-License-Identifier: MIT */
#ifndef PMUSTAT_STATUS_H
#define PMUSTAT_STATUS_H

#include <stdbool.h>

/*
 * How much of a number was really measured. PMUSTAT_EXACT is 0; the order of the others means
 * nothing. Programs have the table below compiled in, so a later status that has a number is given
 * only to those that ask for it.
 *
 * Each line gives an enumerator, such as PMUSTAT_EXACT, and its struct pmustat_status_info.
 */
/* clang-format off */
#define PMUSTAT_STATUSES(X) \
	/* Counted the whole time; an idle target is an exact 0. */ \
	X(PMUSTAT_EXACT, "exact", 0, true, true, false) \
	/* Shared a counter: an estimate. */ \
	X(PMUSTAT_SCALED, "scaled", 10, true, true, false) \
	/* Part of the target, or of the time, is known to be missing. */ \
	X(PMUSTAT_PARTIAL, "partial", 20, true, false, false) \
	/* Included in the nearest monitored ancestor. */ \
	X(PMUSTAT_IN_ANCESTOR, "in-ancestor", 30, false, false, false) \
	/* Never got a counter, or the hardware gave no reading. */ \
	X(PMUSTAT_NOT_COUNTED, "not-counted", 40, false, false, false) \
	/* Needs a privilege. */ \
	X(PMUSTAT_DENIED, "denied", 50, false, false, true) \
	/* This machine cannot count it. */ \
	X(PMUSTAT_UNSUPPORTED, "unsupported", 60, false, false, true) \
	/* From a simulated CPU; only in a plan that asks for one. */ \
	X(PMUSTAT_SIMULATED, "simulated", 5, true, true, false)

/* What to make of each line of such a table. */
#define PMUSTAT_AS_ENUMERATOR(enumerator, ...) enumerator,
#define PMUSTAT_AS_INFO(enumerator, ...) { __VA_ARGS__ },
#define PMUSTAT_AS_ONE(...) +1 /* NOLINT(bugprone-macro-parentheses) */

enum pmustat_status { PMUSTAT_STATUSES(PMUSTAT_AS_ENUMERATOR) };

#define PMUSTAT_STATUS_COUNT (0 PMUSTAT_STATUSES(PMUSTAT_AS_ONE))
/* clang-format on */

struct pmustat_status_info {
	char name[12];
	unsigned char rank; /* higher is worse */
	bool has_number;
	bool complete; /* the number stands for all of the target and all of the time */
	bool refused;  /* counting for longer would not help */
};

static inline const struct pmustat_status_info *pmustat_status_about(enum pmustat_status status)
{
	static const struct pmustat_status_info table[PMUSTAT_STATUS_COUNT + 1] = {
		PMUSTAT_STATUSES(PMUSTAT_AS_INFO){ "unknown", 255, false, false, false },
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
