/* SPDX-License-Identifier: MIT */
/* The events that mean the same on every machine: perf's portable names, and ours. */
#ifndef LIB_EVENTS_GENERIC_H
#define LIB_EVENTS_GENERIC_H

#include "events/event.h"

struct pms_generic {
	char name[40];
	char alias[24]; /* empty if it has none */
	enum pms_event_kind kind;
	uint32_t type;
	uint32_t config;
};

/* Look @name up in any letter case. The result's name is that spelling, in its usual case. */
bool pms_generic_find(const char *name, struct pms_generic *generic);

/* The event at @index in the order that `list` shows; false past the end. */
bool pms_generic_at(size_t index, struct pms_generic *generic);

/* Whether a core PMU counts it. */
bool pms_generic_is_hardware(const struct pms_generic *generic);

/* Encode a hardware or cache event for one core PMU. Returns 0 or a transient failure. */
int pms_generic_encoding(struct pms_pmu *pmu, uint32_t type, uint64_t config,
			 struct pms_encoding *encoding);

/* The one spelling that pmustat_event_info.generic gives for an encoding, or NULL. */
const char *pms_generic_name(struct pms_arena *arena, const struct pms_generic *generic);

#endif
