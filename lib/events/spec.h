/* SPDX-License-Identifier: MIT */
/* One event as it was written, on its way from perf's syntax to encodings. */
#ifndef LIB_EVENTS_SPEC_H
#define LIB_EVENTS_SPEC_H

#include "events/generic.h"
#include "events/terms.h"

/* Far above any real use; a glob over every tracepoint gives a few thousand. */
#define PMS_EVENT_LIMIT 16384

/* HEAD, HEAD:MODIFIERS or HEAD/TERMS/MODIFIERS */
struct pms_spec {
	pmustat_host *host;
	struct pms_arena *arena;
	struct pms_events *events;
	struct pms_pmu *core; /* see pms_events_parse() */
	pmustat_error *error;

	int offset;  /* of the event in the user's text */
	char *label; /* what it will be called; lookups correct its letter case */
	char *head;
	bool has_terms;
	void *families; /* a tsearch() tree; see resolve.c */
	struct pms_terms terms;
	size_t first;		 /* the column of the first event that it made */
	struct pms_part *newest; /* of the parts that it made */
};

/* Append an event with no parts, called by the label. NULL on failure. */
struct pms_event *pms_spec_event(struct pms_spec *spec);

/* Append a part to @event, which may be the NULL of a failure. NULL on failure. */
struct pms_part *pms_spec_part(struct pms_spec *spec, struct pms_event *event, struct pms_pmu *pmu,
			       const struct pms_encoding *encoding);

/* Fill in the error for a NULL from the two calls above, and return its code. */
int pms_spec_failure(const struct pms_spec *spec);

/* Correct the label's letter case at @offset in the user's text to that of @name. */
void pms_spec_fix_case(struct pms_spec *spec, int offset, const char *name);

/* Append the events that the spec stands for, without their modifiers. */
int pms_resolve(struct pms_spec *spec);

/* The same for SYSTEM:NAME, with globs. Returns 1 if none is found. */
int pms_resolve_tracepoint(struct pms_spec *spec);

/*
 * For software/NAME/ and tool/NAME/, fill in @generic and return 1. Otherwise return 0 or -ENOMEM,
 * having turned tracepoint/SYSTEM:NAME/ into SYSTEM:NAME.
 */
int pms_strip_pseudo_pmu(struct pms_spec *spec, struct pms_generic *generic);

/* The same for a constant, a sensor or a GPU's figure. Returns 1 if it is none of these. */
int pms_resolve_gauge(struct pms_spec *spec);

/* If tracefs cannot be read, append an event that says so; otherwise return 1. */
int pms_unreadable_tracepoint(struct pms_spec *spec);

/* @text follows "mem:", and is left at whatever follows the address, length and access. */
int pms_resolve_breakpoint(struct pms_spec *spec, char **text);

/* The same for uprobe:, usdt: and kprobe:. */
int pms_resolve_probe(struct pms_spec *spec);

/* Fail with -ENOENT, suggesting what may have been meant. */
int pms_unknown_event(struct pms_spec *spec);

#endif
