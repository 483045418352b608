/* SPDX-License-Identifier: MIT */
/* Building up one value from readings, by the rules of the statuses. */
#ifndef LIB_SOURCES_VALUE_H
#define LIB_SOURCES_VALUE_H

#include <pmustat/pmustat.h>

/* A value that nothing has been added to. */
void pms_value_clear(pmustat_value *value);

/*
 * Add @from to @into. Two numbers add up under the worse status; a number and something without
 * one make a partial number; an absent value changes nothing.
 */
void pms_value_merge(pmustat_value *into, const pmustat_value *from);

/* One counter's progress, scaled by its own times. No time at all is an exact count. */
void pms_value_set(pmustat_value *value, uint64_t raw, uint64_t enabled_ns, uint64_t running_ns);

/* The same, added to what is there. */
void pms_value_add(pmustat_value *value, uint64_t raw, uint64_t enabled_ns, uint64_t running_ns);

/*
 * Record that a piece of the target gave no number, or with PMUSTAT_PARTIAL that the number falls
 * short. @reason must be static or come from pms_reason().
 */
void pms_value_miss(pmustat_value *value, enum pmustat_status status, const char *reason);

#endif
