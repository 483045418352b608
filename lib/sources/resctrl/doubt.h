/* SPDX-License-Identifier: MIT */
/* The ways in which a resctrl number can fall short, and the value that they add up to. */
#ifndef LIB_SOURCES_RESCTRL_DOUBT_H
#define LIB_SOURCES_RESCTRL_DOUBT_H

#include "host/host.h"

enum pms_doubt {
	/* Of a counter. */
	PMS_DOUBT_UNAVAILABLE = 1 << 0,
	PMS_DOUBT_ERROR = 1 << 1,
	PMS_DOUBT_UNASSIGNED = 1 << 2,
	PMS_DOUBT_UNREADABLE = 1 << 3,
	PMS_DOUBT_RESET = 1 << 4,
	PMS_DOUBT_VANISHED = 1 << 5,
	PMS_DOUBT_RESIDUE = 1 << 6,
	/* Of ids. */
	PMS_DOUBT_WAITING = 1 << 7,
	PMS_DOUBT_NO_ID = 1 << 8,
	PMS_DOUBT_DRAINING = 1 << 9,
	PMS_DOUBT_FILLING = 1 << 10,
	PMS_DOUBT_BORROWERS = 1 << 11,
	PMS_DOUBT_LATE = 1 << 12,
	/* Of threads. */
	PMS_DOUBT_MOVED = 1 << 13,
	PMS_DOUBT_FOREIGN = 1 << 14,
	PMS_DOUBT_UNPLACED = 1 << 15,
	PMS_DOUBT_FORBIDDEN = 1 << 16,
	PMS_DOUBT_HIDDEN = 1 << 17,
	PMS_DOUBT_LOCKED = 1 << 18,
};

/* What is known of one event for some part of a target. All zero is nothing yet. */
struct pms_tally {
	uint64_t bytes;
	uint64_t measured_ns;
	unsigned int doubts;
	bool counted;
};

/* Add a further part, or a later time. */
void pms_tally_add(struct pms_tally *into, const struct pms_tally *from);

/* The value of a tally that should have been measured for @enabled_ns. */
pmustat_value pms_tally_value(pmustat_host *host, const struct pms_tally *tally,
			      uint64_t enabled_ns);

#endif
