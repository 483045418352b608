/* SPDX-License-Identifier: MIT */
/* Lists of terms, such as "event=0x3c,edge", and the bits that they set. */
#ifndef LIB_EVENTS_TERMS_H
#define LIB_EVENTS_TERMS_H

#include "events/event.h"

#define PMS_TERM_LIMIT 64

struct pms_term {
	char *name;
	char *value; /* NULL for a bare term */
	int offset;  /* in the user's text, or -1 */
	bool used;   /* dealt with already: sets no bits */
};

struct pms_terms {
	struct pms_term term[PMS_TERM_LIMIT];
	size_t count;
};

/* Split @text in place. @offset is where it starts in the user's text, or -1. */
int pms_terms_split(char *text, int offset, struct pms_terms *terms, pmustat_error *error);

/*
 * Set the bits for an event's own terms, which may be NULL, and then for the user's, which replace
 * those of the same name. Terms that overlap are ORed, as perf does. Without @pmu, only config to
 * config4 are known. -ENOENT is an unknown term.
 */
int pms_terms_encode(struct pms_pmu *pmu, const char *own, const struct pms_terms *given,
		     struct pms_encoding *encoding, pmustat_error *error);

/* Whether @text is "r" and a hexadecimal number, and if so which. */
bool pms_parse_raw(const char *text, uint64_t *config);

#endif
