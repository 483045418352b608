// SPDX-License-Identifier: MIT
// Made-up hardware under the occupancy core, which also checks how the core uses it.
#include "rig.h"

#include <string.h>

struct rig rig;

static int read_id(void *context, uint32_t package, uint32_t id, uint32_t channel, uint64_t *value)
{
	(void)context;
	assert_int_equal(rig.locks_held, 0);
	assert_int_equal(channel, PMUSTAT_OCCUPANCY_LEVEL);
	assert_true(id == 0 || rig.claimed[package][id]);
	rig.reads[id]++;
	*value = rig.levels[package][id];
	if (rig.after_read)
		rig.after_read();
	return rig.faults[package][id];
}

static uint64_t now_ns(void *context)
{
	(void)context;
	return rig.now_ns;
}

static void lock(void *context, uint32_t package)
{
	(void)context;
	assert_int_equal(rig.locks_held >> package, 0);
	rig.locks_held |= 1U << package;
	rig.locks_taken++;
}

static void unlock(void *context, uint32_t package)
{
	(void)context;
	assert_true(rig.locks_held >> package & 1);
	rig.locks_held &= ~(1U << package);
}

static bool claim(void *context, uint32_t package, uint32_t id, uint32_t monitor)
{
	(void)context;
	assert_true(pmustat_monitor_exists(&rig.tree, monitor));
	assert_false(rig.claimed[package][id]);
	rig.claimed[package][id] = !rig.refuse_claims;
	return !rig.refuse_claims;
}

static void release(void *context, uint32_t package, uint32_t id)
{
	(void)context;
	assert_true(rig.claimed[package][id]);
	rig.claimed[package][id] = false;
}

void rig_reset_on(uint32_t capacity, uint32_t id_count, const struct pmustat_occupancy_ops *ops)
{
	memset(&rig, 0, sizeof(rig));
	pmustat_monitor_init(&rig.tree, rig.monitors, capacity);
	rig.occupancy = (struct pmustat_occupancy){
		.tree = &rig.tree,
		.package_count = RIG_PACKAGES,
		.id_count = id_count,
		.packages = rig.packages,
		.records = rig.records,
		.ids = rig.ids,
		.free_ids = rig.free_ids,
		.ops = ops,
		.policy = { .fill_ns = FILL_NS, .slice_ns = SLICE_NS, .patience_ns = PATIENCE_NS },
	};
	assert_true(pmustat_occupancy_init(&rig.occupancy));
}

void rig_reset(uint32_t capacity, uint32_t id_count)
{
	static const struct pmustat_occupancy_ops ops = { read_id, now_ns, lock,
							  unlock,  claim,  release };

	rig_reset_on(capacity, id_count, &ops);
}

uint32_t rig_watch(uint32_t parent, bool pinned)
{
	uint32_t monitor = pmustat_occupancy_add(&rig.occupancy, parent);

	assert_int_not_equal(monitor, NONE);
	pmustat_occupancy_start(&rig.occupancy, monitor, pinned);
	return monitor;
}
