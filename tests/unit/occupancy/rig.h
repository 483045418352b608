/* SPDX-License-Identifier: MIT */
/* An occupancy tree with its storage, on made-up hardware and a clock that the test winds. */
#ifndef TESTS_OCCUPANCY_RIG_H
#define TESTS_OCCUPANCY_RIG_H

#include "../core/check.h"

#include <pmustat/occupancy.h>

#define ROOT PMUSTAT_MONITOR_ROOT
#define NONE PMUSTAT_MONITOR_NONE
#define NO_ID PMUSTAT_OCCUPANCY_NO_ID

#define RIG_MONITORS 10001
#define RIG_PACKAGES 2
#define RIG_IDS 256

#define FILL_NS 10
#define SLICE_NS 20
#define PATIENCE_NS 30

struct rig {
	struct pmustat_occupancy occupancy;
	struct pmustat_monitor_tree tree;
	struct pmustat_monitor monitors[RIG_MONITORS];
	struct pmustat_occupancy_package packages[RIG_PACKAGES];
	struct pmustat_occupancy_record records[RIG_PACKAGES * RIG_MONITORS];
	struct pmustat_occupancy_id ids[RIG_PACKAGES * RIG_IDS];
	uint32_t free_ids[RIG_PACKAGES * RIG_IDS];
	struct pmustat_occupancy_sample samples[RIG_IDS];
	struct pmustat_occupancy_reading readings[RIG_MONITORS];

	uint64_t now_ns;
	uint64_t levels[RIG_PACKAGES][RIG_IDS];
	int faults[RIG_PACKAGES][RIG_IDS];
	unsigned int reads[RIG_IDS], locks_taken, locks_held;
	void (*after_read)(void);
	bool refuse_claims;
	bool claimed[RIG_PACKAGES][RIG_IDS];
};

extern struct rig rig;

void rig_reset(uint32_t capacity, uint32_t id_count);

/* Start @rig.occupancy, whose tree has room for @capacity monitors, on other hardware. */
void rig_reset_on(uint32_t capacity, uint32_t id_count, const struct pmustat_occupancy_ops *ops);

/* Add a monitor and start it. */
uint32_t rig_watch(uint32_t parent, bool pinned);

#endif
