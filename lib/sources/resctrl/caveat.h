/* SPDX-License-Identifier: MIT */
/* Caveats: the reasons why a resctrl number may be wrong or missing. Tallies add them up. */
#ifndef LIB_SOURCES_RESCTRL_CAVEAT_H
#define LIB_SOURCES_RESCTRL_CAVEAT_H

#include "host/host.h"

enum pms_caveat {
	/* Of a counter. */
	PMS_CAVEAT_UNAVAILABLE = 1 << 0,
	PMS_CAVEAT_ERROR = 1 << 1,
	PMS_CAVEAT_UNASSIGNED = 1 << 2,
	PMS_CAVEAT_UNREADABLE = 1 << 3,
	PMS_CAVEAT_RESET = 1 << 4,
	PMS_CAVEAT_RESUMED = 1 << 5,
	PMS_CAVEAT_FILTERED = 1 << 6,
	PMS_CAVEAT_VANISHED = 1 << 7,
	PMS_CAVEAT_UNWATCHED = 1 << 8,
	PMS_CAVEAT_RESIDUE = 1 << 9,
	PMS_CAVEAT_LINES_LEFT = 1 << 10,
	/* Of ids. */
	PMS_CAVEAT_WAITING = 1 << 11,
	PMS_CAVEAT_NO_ID = 1 << 12,
	PMS_CAVEAT_NO_COUNTER = 1 << 13,
	PMS_CAVEAT_DRAINING = 1 << 14,
	PMS_CAVEAT_FILLING = 1 << 15,
	PMS_CAVEAT_BORROWERS = 1 << 16,
	PMS_CAVEAT_LATE = 1 << 17,
	/* Of threads. */
	PMS_CAVEAT_MOVED = 1 << 18,
	PMS_CAVEAT_FOREIGN = 1 << 19,
	PMS_CAVEAT_CPU_CLASS = 1 << 20,
	PMS_CAVEAT_UNPLACED = 1 << 21,
	PMS_CAVEAT_FORBIDDEN = 1 << 22,
	PMS_CAVEAT_HIDDEN = 1 << 23,
	PMS_CAVEAT_LOCKED = 1 << 24,
	PMS_CAVEAT_FORKS_UNSEEN = 1 << 25,
	PMS_CAVEAT_REASSIGNED = 1 << 26,
	/* Of energy. */
	PMS_CAVEAT_NEW_GROUP = 1 << 27,
	/* Of the machine. */
	PMS_CAVEAT_NEW_DOMAIN = 1 << 28,
};

/* What is known of one event for some part of a target. All zero is nothing yet. */
struct pms_tally {
	uint64_t bytes;
	uint64_t measured_ns;
	uint64_t residue; /* of a level: how far off the lines on reused ids may make it */
	unsigned int caveats;
	bool counted;
};

/* Add a further part, or a later time. */
void pms_tally_add(struct pms_tally *into, const struct pms_tally *from);

/* The value of a tally that should have been measured for @enabled_ns. */
pmustat_value pms_tally_value(pmustat_host *host, const struct pms_tally *tally,
			      uint64_t enabled_ns);

#endif
