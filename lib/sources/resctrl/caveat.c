// SPDX-License-Identifier: MIT
/* Turning caveats into a status and a reason. */
#include "sources/resctrl/caveat.h"

#include <pmustat/core.h>
#include <stdio.h>

#include "sources/value.h"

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
	{ PMS_CAVEAT_RESUMED,
	  "a bandwidth counter came back with only what it kept of earlier traffic" },
	{ PMS_CAVEAT_FILTERED,
	  "a filter in resctrl's info/L3_MON changes which traffic is counted" },
	{ PMS_CAVEAT_VANISHED, "a resctrl group was removed, and its last counts with it" },
	{ PMS_CAVEAT_NEW_GROUP, "a resctrl group may have used energy before its first reading" },
	{ PMS_CAVEAT_UNWATCHED,
	  "short-lived resctrl groups go unseen; raise the limits in fs.inotify" },
	{ PMS_CAVEAT_RESIDUE, "a monitor id came with cache lines of an earlier user" },
	{ PMS_CAVEAT_LINES_LEFT, "some of its cache lines are on a monitor id that was passed on" },
	{ PMS_CAVEAT_WAITING, "waiting for its turn with a monitor id" },
	{ PMS_CAVEAT_NO_ID, "no monitor id is free; remove unused groups from /sys/fs/resctrl" },
	{ PMS_CAVEAT_NO_COUNTER,
	  "no bandwidth counter is free; release some in a group's mbm_L3_assignments" },
	{ PMS_CAVEAT_DRAINING,
	  "the free monitor ids are still draining; wait, or raise max_threshold_occupancy" },
	{ PMS_CAVEAT_FILLING, "its monitor id is new, and misses lines filled earlier" },
	{ PMS_CAVEAT_BORROWERS, "cgroups below it are waiting for a monitor id" },
	{ PMS_CAVEAT_LATE, "the command started before it had a monitor id" },
	{ PMS_CAVEAT_MOVED, "threads came or went, and were followed only afterwards" },
	{ PMS_CAVEAT_FOREIGN, "threads in another tool's monitor group were left there" },
	{ PMS_CAVEAT_CPU_CLASS,
	  "a monitor group would take threads out of their CPUs' allocation class; write them to a control group's tasks" },
	{ PMS_CAVEAT_UNPLACED, "threads are in a control group for which no monitor id was free" },
	{ PMS_CAVEAT_FORBIDDEN, "threads could not be assigned; other users' need root" },
	{ PMS_CAVEAT_HIDDEN, "threads in another PID namespace cannot be assigned" },
	{ PMS_CAVEAT_LOCKED, "another program held resctrl's lock, so threads were not followed" },
	{ PMS_CAVEAT_REASSIGNED,
	  "another program moved threads between resctrl groups, and some may have been the target's" },
	{ PMS_CAVEAT_NEW_DOMAIN, "an L3 domain that came online is left out; start again" },
	{ PMS_CAVEAT_FORKS_UNSEEN,
	  "it may include threads that this one started: perf_event_open() was refused, or its records were lost" },
};

/* One caveat, the usual case, needs no search among the host's texts. */
static const char *reason_for(pmustat_host *host, unsigned int caveats)
{
	char text[2048] = "";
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
	const char *reason = tally->caveats ? reason_for(host, tally->caveats) : NULL;
	pmustat_value value;

	pms_value_set(&value, tally->bytes, enabled_ns, enabled_ns);
	if (!tally->counted)
		pms_value_none(&value,
			       tally->caveats & PMS_CAVEAT_WAITING ? PMUSTAT_IN_ANCESTOR
								   : PMUSTAT_NOT_COUNTED,
			       reason);
	else if (reason)
		pms_value_degrade(&value, PMUSTAT_PARTIAL, reason);
	value.enabled_ns = enabled_ns;
	value.running_ns = reason ? tally->measured_ns : enabled_ns;
	return value;
}
