// SPDX-License-Identifier: MIT
/* Turning caveats into a status and a reason. */
#include "sources/resctrl/caveat.h"

#include <pmustat/core.h>
#include <stdio.h>

static const struct {
	enum pms_caveat caveat;
	const char *text;
} reasons[] = {
	{ PMS_CAVEAT_UNAVAILABLE, "an L3 domain reads Unavailable: the hardware had no data" },
	{ PMS_CAVEAT_ERROR, "an L3 domain reads Error: the hardware rejected the request" },
	{ PMS_CAVEAT_UNASSIGNED,
	  "an L3 domain reads Unassigned: give the group a counter in mbm_L3_assignments" },
	{ PMS_CAVEAT_UNREADABLE, "a file in resctrl's mon_data is missing or holds no number" },
	{ PMS_CAVEAT_RESET, "a bandwidth counter was reset" },
	{ PMS_CAVEAT_VANISHED, "a resctrl group was removed, and its last counts with it" },
	{ PMS_CAVEAT_RESIDUE, "its monitor id came with cache lines of an earlier user" },
	{ PMS_CAVEAT_WAITING, "waiting for its turn with a monitor id" },
	{ PMS_CAVEAT_NO_ID, "no monitor id is free; remove unused groups from /sys/fs/resctrl" },
	{ PMS_CAVEAT_DRAINING,
	  "the free monitor ids are still draining; wait, or raise max_threshold_occupancy" },
	{ PMS_CAVEAT_FILLING, "its monitor id is new, and misses lines filled earlier" },
	{ PMS_CAVEAT_BORROWERS, "cgroups below it are waiting for a monitor id" },
	{ PMS_CAVEAT_LATE, "the command started before it had a monitor id" },
	{ PMS_CAVEAT_MOVED, "threads came or went, and were followed only afterwards" },
	{ PMS_CAVEAT_FOREIGN, "threads in another tool's monitor group were left there" },
	{ PMS_CAVEAT_UNPLACED, "threads are in a control group for which no monitor id was free" },
	{ PMS_CAVEAT_FORBIDDEN, "threads could not be assigned; other users' need root" },
	{ PMS_CAVEAT_HIDDEN, "threads in another PID namespace cannot be assigned" },
	{ PMS_CAVEAT_LOCKED, "another program held resctrl's lock, so threads were not followed" },
};

/* One caveat, the usual case, needs no search among the host's texts. */
static const char *reason_for(pmustat_host *host, unsigned int caveats)
{
	char text[1536] = "";
	size_t length = 0;

	for (size_t i = 0; i < PMS_COUNT(reasons) && length < sizeof(text); i++) {
		if (caveats == reasons[i].caveat)
			return reasons[i].text;
		if (caveats & reasons[i].caveat)
			length += snprintf(text + length, sizeof(text) - length, "%s%s",
					   length ? "; " : "", reasons[i].text);
	}
	return pms_reason(host, "%s", text);
}

void pms_tally_add(struct pms_tally *into, const struct pms_tally *from)
{
	into->bytes = pmustat_count_add(into->bytes, from->bytes);
	into->measured_ns += from->measured_ns;
	into->caveats |= from->caveats;
	into->counted |= from->counted;
}

pmustat_value pms_tally_value(pmustat_host *host, const struct pms_tally *tally,
			      uint64_t enabled_ns)
{
	pmustat_value value = { .count = tally->bytes,
				.raw = tally->bytes,
				.enabled_ns = enabled_ns,
				.running_ns = tally->measured_ns };

	if (tally->counted && !tally->caveats) {
		value.running_ns = enabled_ns;
		return value;
	}
	if (tally->counted)
		value.status = PMUSTAT_PARTIAL;
	else
		value.status = tally->caveats & PMS_CAVEAT_WAITING ? PMUSTAT_IN_ANCESTOR
								   : PMUSTAT_NOT_COUNTED;
	value.reason = reason_for(host, tally->caveats);
	return value;
}
