// SPDX-License-Identifier: MIT
/* The rules by which readings become a value with a status. */
#include "sources/value.h"

#include <pmustat/core.h>

const char pms_forked_reason[] =
	"it spans a fork, and the child was counted only from its first call";

const char pms_cut_child_reason[] =
	"a forked child's call is left out, since counting started, paused or stopped during it";

static const char paused_level[] = "it was paused";

#define PAUSE_NOTE "it was paused while other events counted"

/*
 * A value has no room to say when it was paused. Those that were paused together share one copy of
 * this note. The last copy is for values that were paused like no other.
 */
static const char pause_notes[PMS_PAUSE_NOTES + 1][sizeof(PAUSE_NOTE)] = { [0 ... PMS_PAUSE_NOTES] =
										   PAUSE_NOTE };

static const char *pause_note_of(const pmustat_value *value)
{
	return value && (uintptr_t)value->reason - (uintptr_t)pause_notes < sizeof(pause_notes)
		       ? value->reason
		       : NULL;
}

void pms_value_note_pauses(pmustat_value *value, bool paused, size_t note)
{
	if (pause_note_of(value))
		value->reason = NULL;
	if (paused && !value->absent && pmustat_status_about(value->status)->complete)
		value->reason = pause_notes[note];
}

bool pmustat_value_paused_apart(const pmustat_value *value, const pmustat_value *other)
{
	const char *note = pause_note_of(value);

	return value != other &&
	       (note != pause_note_of(other) || note == pause_notes[PMS_PAUSE_NOTES]);
}

const char *pmustat_status_name(enum pmustat_status status)
{
	return pmustat_status_about(status)->name;
}

void pms_value_clear(pmustat_value *value)
{
	*value = (pmustat_value){ .status = PMUSTAT_UNSUPPORTED, .absent = true };
}

void pms_value_none(pmustat_value *value, enum pmustat_status status, const char *reason)
{
	*value = (pmustat_value){ .status = status, .reason = reason };
}

void pms_value_merge(pmustat_value *into, const pmustat_value *from)
{
	bool had_number;

	if (from->absent)
		return;
	if (into->absent) {
		*into = *from;
		return;
	}
	into->count = pmustat_count_add(into->count, from->count);
	into->self = pmustat_count_add(into->self, from->self);
	into->raw = pmustat_count_add(into->raw, from->raw);
	into->enabled_ns = pmustat_count_add(into->enabled_ns, from->enabled_ns);
	into->running_ns = pmustat_count_add(into->running_ns, from->running_ns);
	if (!into->reason)
		into->reason = from->reason;
	if (from->status == into->status)
		return;
	had_number = pmustat_status_has_number(into->status);
	if (pmustat_status_is_worse(from->status, into->status)) {
		into->status = from->status;
		into->reason = from->reason;
	}
	if (had_number == pmustat_status_has_number(from->status))
		return;
	/* An idle piece must not turn "never ran" into a partial 0. */
	if (into->count || into->running_ns || into->status != PMUSTAT_NOT_COUNTED ||
	    !into->enabled_ns)
		into->status = PMUSTAT_PARTIAL;
}

void pmustat_value_merge(pmustat_value *into, const pmustat_value *from)
{
	bool apart = !into->absent && !from->absent && pmustat_value_paused_apart(into, from);

	pms_value_merge(into, from);
	if (apart)
		pms_value_note_pauses(into, true, PMS_PAUSE_NOTES);
}

void pms_value_set(pmustat_value *value, uint64_t raw, uint64_t enabled_ns, uint64_t running_ns)
{
	*value = (pmustat_value){
		.count = raw, .raw = raw, .enabled_ns = enabled_ns, .running_ns = running_ns
	};
	if (running_ns >= enabled_ns)
		return;
	if (running_ns) {
		value->status = PMUSTAT_SCALED;
		value->count = pmustat_count_scale(raw, enabled_ns, running_ns);
	} else {
		value->status = PMUSTAT_NOT_COUNTED;
		value->count = 0;
		value->reason =
			"it never got a counter; count for longer, with fewer events, or with "
			"--passes";
	}
}

void pms_value_add(pmustat_value *value, uint64_t raw, uint64_t enabled_ns, uint64_t running_ns)
{
	pmustat_value reading;

	pms_value_set(&reading, raw, enabled_ns, running_ns);
	pms_value_merge(value, &reading);
}

void pms_value_restate(pmustat_value *value, enum pmustat_status status)
{
	if (status != value->status)
		value->reason = NULL;
	value->status = status;
}

static uint64_t less(uint64_t value, uint64_t part)
{
	return value > part ? value - part : 0;
}

/* Direct reads and read() use clocks that differ a little, but agree on the time that was lost. */
void pms_value_between(pmustat_value *value, const struct pms_reading *start,
		       const struct pms_reading *end, const char *note)
{
	uint64_t enabled_ns = less(end->enabled_ns, start->enabled_ns);
	uint64_t lost_ns =
		(end->enabled_ns - end->running_ns) - (start->enabled_ns - start->running_ns);

	pms_value_set(value, end->raw - start->raw, enabled_ns, less(enabled_ns, lost_ns));
	if (!value->reason)
		value->reason = note;
}

void pms_value_miss(pmustat_value *value, enum pmustat_status status, const char *reason)
{
	if (status == PMUSTAT_PARTIAL && !value->absent &&
	    !pmustat_status_has_number(value->status))
		return;
	pms_value_merge(value, &(pmustat_value){ .status = status, .reason = reason });
}

void pms_value_degrade(pmustat_value *value, enum pmustat_status status, const char *reason)
{
	if (!pms_value_has_number(value))
		return;
	if (status || !value->reason)
		value->reason = reason;
	value->status = pmustat_status_worse(value->status, status);
}

void pms_value_pause(pmustat_value *value, bool level)
{
	if (level)
		pms_value_none(value, PMUSTAT_NOT_COUNTED, paused_level);
	else if (value->reason == pms_cut_child_reason)
		pms_value_none(value, PMUSTAT_NOT_COUNTED, value->reason);
	else
		pms_value_set(value, 0, 0, 0);
}

/* As when it was paused, or its task slept. */
static bool took_no_time(const pmustat_value *value)
{
	return !value->absent && !value->status && !value->count && !value->enabled_ns;
}

static bool has_no_number(const pmustat_value *value)
{
	return !value->absent && !pmustat_status_has_number(value->status);
}

void pms_value_accumulate(pmustat_value *total, const pmustat_value *interval, bool level)
{
	if (level ? interval->reason == paused_level && !total->absent
		  : took_no_time(interval) && has_no_number(total))
		return;
	if (level || (took_no_time(total) && has_no_number(interval))) {
		*total = *interval;
		return;
	}
	pms_value_merge(total, interval);
}

void pms_value_subtract(pmustat_value *total, const pmustat_value *earlier)
{
	if (!pms_value_has_number(total) || !pms_value_has_number(earlier))
		return;
	total->count = less(total->count, earlier->count);
	total->self = less(total->self, earlier->self);
	total->raw = less(total->raw, earlier->raw);
	total->enabled_ns = less(total->enabled_ns, earlier->enabled_ns);
	total->running_ns = less(total->running_ns, earlier->running_ns);
	if (total->enabled_ns && !total->running_ns && !total->count)
		pms_value_degrade(total, PMUSTAT_NOT_COUNTED, "it got no counter during this time");
}
