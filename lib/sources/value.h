/* SPDX-License-Identifier: MIT */
/* Building a value from readings. Sources give a value its status only through these calls. */
#ifndef LIB_SOURCES_VALUE_H
#define LIB_SOURCES_VALUE_H

#include <pmustat/pmustat.h>

/* What read() gives for one event. */
struct pms_reading {
	uint64_t raw, enabled_ns, running_ns;
};

extern const char pms_forked_reason[];
/* This tells of earlier intervals, so a pause does not drop it. */
extern const char pms_cut_child_reason[];

static inline bool pms_value_has_number(const pmustat_value *value)
{
	return !value->absent && pmustat_status_has_number(value->status);
}

/* A value that nothing has been added to. */
void pms_value_clear(pmustat_value *value);

/* Replace the value with one that has no number. */
void pms_value_none(pmustat_value *value, enum pmustat_status status, const char *reason);

/*
 * Add @from to @into. Two numbers add up under the worse status; a number and something without
 * one make a partial number; an absent value changes nothing.
 */
void pms_value_merge(pmustat_value *into, const pmustat_value *from);

/* One counter's progress, scaled by its own times. No time at all is an exact count. */
void pms_value_set(pmustat_value *value, uint64_t raw, uint64_t enabled_ns, uint64_t running_ns);

/* The same, added to what is there. */
void pms_value_add(pmustat_value *value, uint64_t raw, uint64_t enabled_ns, uint64_t running_ns);

/* A counter's progress between two readings, with @note unless there is another reason. */
void pms_value_between(pmustat_value *value, const struct pms_reading *start,
		       const struct pms_reading *end, const char *note);

/*
 * Record that a piece of the target gave no number, or with PMUSTAT_PARTIAL that the number falls
 * short. @reason must be static or come from pms_reason().
 */
void pms_value_miss(pmustat_value *value, enum pmustat_status status, const char *reason);

/*
 * Make a value that has a number no better than @status, for @reason. With PMUSTAT_EXACT the reason
 * is a note, which does not replace another.
 */
void pms_value_degrade(pmustat_value *value, enum pmustat_status status, const char *reason);

#define PMS_PAUSE_NOTES 255

/*
 * Say whether a value was @paused while others counted. Values with the same @note were paused
 * together, unless it is PMS_PAUSE_NOTES. An incomplete value keeps the reason for its status.
 */
void pms_value_note_pauses(pmustat_value *value, bool paused, size_t note);

/* Make it an interval in which the event was paused: it counted nothing, in no time. */
void pms_value_pause(pmustat_value *value, bool level);

/*
 * Add an interval to a total; a @level replaces it instead. One that took no time gives no number
 * to the others.
 */
void pms_value_accumulate(pmustat_value *total, const pmustat_value *interval, bool level);

/* Give a value that has a number another status that has one, when more is known about it. */
void pms_value_restate(pmustat_value *value, enum pmustat_status status);

/* Take an earlier total from a later one, which keeps its status unless it never ran between. */
void pms_value_subtract(pmustat_value *total, const pmustat_value *earlier);

#endif
