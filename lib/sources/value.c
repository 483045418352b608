// SPDX-License-Identifier: MIT
/* The rules by which readings become a value with a status. */
#include "sources/value.h"

#include <pmustat/core.h>

const char *pmustat_status_name(enum pmustat_status status)
{
	static const char names[][12] = { "exact",	 "scaled", "partial",	 "in-ancestor",
					  "not-counted", "denied", "unsupported" };

	return status <= PMUSTAT_UNSUPPORTED ? names[status] : "unknown";
}

void pms_value_clear(pmustat_value *value)
{
	*value = (pmustat_value){ .status = PMUSTAT_UNSUPPORTED, .absent = true };
}

void pms_value_merge(pmustat_value *into, const pmustat_value *from)
{
	bool had_number = pmustat_status_has_number(into->status);

	if (from->absent)
		return;
	if (into->absent) {
		*into = *from;
		return;
	}
	into->count = pmustat_count_add(into->count, from->count);
	into->raw = pmustat_count_add(into->raw, from->raw);
	into->enabled_ns = pmustat_count_add(into->enabled_ns, from->enabled_ns);
	into->running_ns = pmustat_count_add(into->running_ns, from->running_ns);
	if (from->status > into->status || !into->reason)
		into->reason = from->reason;
	into->status = pmustat_status_worse(into->status, from->status);
	if (had_number == pmustat_status_has_number(from->status))
		return;
	/* An idle piece must not turn "never ran" into a partial 0. */
	if (into->count || into->running_ns || into->status != PMUSTAT_NOT_COUNTED ||
	    !into->enabled_ns)
		into->status = PMUSTAT_PARTIAL;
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

void pms_value_miss(pmustat_value *value, enum pmustat_status status, const char *reason)
{
	if (status == PMUSTAT_PARTIAL && !value->absent &&
	    !pmustat_status_has_number(value->status))
		return;
	pms_value_merge(value, &(pmustat_value){ .status = status, .reason = reason });
}
