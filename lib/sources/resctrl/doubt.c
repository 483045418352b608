// SPDX-License-Identifier: MIT
/* Turning doubts into a status and a reason. */
#include "sources/resctrl/doubt.h"

#include <pmustat/core.h>
#include <stdio.h>

static const struct {
	enum pms_doubt doubt;
	const char *text;
} reasons[] = {
	{ PMS_DOUBT_UNAVAILABLE, "an L3 domain reads Unavailable: the hardware had no data" },
	{ PMS_DOUBT_ERROR, "an L3 domain reads Error: the hardware rejected the request" },
	{ PMS_DOUBT_UNASSIGNED,
	  "an L3 domain reads Unassigned: give the group a counter in mbm_L3_assignments" },
	{ PMS_DOUBT_UNREADABLE, "a file in resctrl's mon_data is missing or holds no number" },
	{ PMS_DOUBT_RESET, "a bandwidth counter was reset" },
	{ PMS_DOUBT_VANISHED, "a resctrl group was removed, and its last counts with it" },
	{ PMS_DOUBT_RESIDUE, "its monitor id came with cache lines of an earlier user" },
	{ PMS_DOUBT_WAITING, "waiting for its turn with a monitor id" },
	{ PMS_DOUBT_NO_ID, "no monitor id is free; remove unused groups from /sys/fs/resctrl" },
	{ PMS_DOUBT_DRAINING,
	  "the free monitor ids are still draining; wait, or raise max_threshold_occupancy" },
	{ PMS_DOUBT_FILLING, "its monitor id is new, and misses lines filled earlier" },
	{ PMS_DOUBT_BORROWERS, "cgroups below it are waiting for a monitor id" },
	{ PMS_DOUBT_LATE, "the command started before it had a monitor id" },
	{ PMS_DOUBT_MOVED, "threads came or went, and were followed only afterwards" },
	{ PMS_DOUBT_FOREIGN, "threads in another tool's monitor group were left there" },
	{ PMS_DOUBT_UNPLACED, "threads are in a control group for which no monitor id was free" },
	{ PMS_DOUBT_FORBIDDEN, "threads could not be assigned; other users' need root" },
	{ PMS_DOUBT_HIDDEN, "threads in another PID namespace cannot be assigned" },
	{ PMS_DOUBT_LOCKED, "another program held resctrl's lock, so threads were not followed" },
};

/* One doubt, the usual case, needs no search among the host's texts. */
static const char *reason_for(pmustat_host *host, unsigned int doubts)
{
	char text[1536] = "";
	size_t length = 0;

	for (size_t i = 0; i < PMS_COUNT(reasons) && length < sizeof(text); i++) {
		if (doubts == reasons[i].doubt)
			return reasons[i].text;
		if (doubts & reasons[i].doubt)
			length += snprintf(text + length, sizeof(text) - length, "%s%s",
					   length ? "; " : "", reasons[i].text);
	}
	return pms_reason(host, "%s", text);
}

void pms_tally_add(struct pms_tally *into, const struct pms_tally *from)
{
	into->bytes = pmustat_count_add(into->bytes, from->bytes);
	into->measured_ns += from->measured_ns;
	into->doubts |= from->doubts;
	into->counted |= from->counted;
}

pmustat_value pms_tally_value(pmustat_host *host, const struct pms_tally *tally,
			      uint64_t enabled_ns)
{
	pmustat_value value = { .count = tally->bytes,
				.raw = tally->bytes,
				.enabled_ns = enabled_ns,
				.running_ns = tally->measured_ns };

	if (tally->counted && !tally->doubts) {
		value.running_ns = enabled_ns;
		return value;
	}
	if (tally->counted)
		value.status = PMUSTAT_PARTIAL;
	else
		value.status = tally->doubts & PMS_DOUBT_WAITING ? PMUSTAT_IN_ANCESTOR
								 : PMUSTAT_NOT_COUNTED;
	value.reason = reason_for(host, tally->doubts);
	return value;
}
