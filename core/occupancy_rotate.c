// SPDX-License-Identifier: MIT
// Fair rotation: drained ids go to those that have waited longest, from those that held longest.
#include "occupancy_record.h"

#define NONE PMUSTAT_MONITOR_NONE

/* An id is stuck if it has not drained after this many times policy.patience_ns. */
#define STUCK_AFTER 8

static bool is_draining(const struct pmustat_occupancy_id *id)
{
	return id->use == ID_DIRTY || id->use == ID_RETIRED;
}

/* Hits do not retag lines, so lines in constant use can keep an id dirty for ever. */
static bool is_stuck(const struct package_ref *ref, const struct pmustat_occupancy_id *id,
		     uint64_t now_ns)
{
	return (now_ns - id->since_ns) / STUCK_AFTER > ref->occupancy->policy.patience_ns;
}

/* The new ids are the last in the list, so this costs nothing for the others. */
static void age(const struct package_ref *ref, uint64_t now_ns)
{
	uint32_t at = ref->package->active.last;

	while (at != NONE && word_of(ref, at) & WORD_FILLING) {
		if (now_ns - record_of(ref, at)->since_ns >= ref->occupancy->policy.fill_ns)
			pms_occupancy_filled(ref, at);
		at = record_of(ref, at)->previous;
	}
}

/* Drops the lock around each read, and keeps a level only if its id stayed as it was. */
static void measure_draining(const struct package_ref *ref)
{
	for (uint32_t id = 1; id < ref->occupancy->id_count; id++) {
		uint32_t generation = ref->ids[id].generation;
		uint64_t level;

		if (!is_draining(&ref->ids[id]))
			continue;
		package_unlock(ref);
		if (package_read(ref, id, PMUSTAT_OCCUPANCY_LEVEL, &level))
			level = LEVEL_UNKNOWN;
		package_lock(ref);
		if (ref->ids[id].generation == generation)
			ref->ids[id].level = level;
	}
}

/* With no owner to go back to, a stuck id need not wait for a queue to form. */
static uint64_t threshold_for(const struct package_ref *ref, const struct pmustat_occupancy_id *id)
{
	if (id->use == ID_RETIRED && is_stuck(ref, id, package_now_ns(ref)))
		return ref->occupancy->policy.residue_max;
	return ref->package->threshold;
}

/* Free what has drained. Return the lowest level of what is left. */
static uint64_t free_drained(const struct package_ref *ref)
{
	uint64_t lowest = LEVEL_UNKNOWN;

	for (uint32_t id = 1; id < ref->occupancy->id_count; id++) {
		uint64_t level = ref->ids[id].level;

		if (!is_draining(&ref->ids[id]) || level == LEVEL_UNKNOWN)
			continue;
		if (level <= threshold_for(ref, &ref->ids[id]))
			pms_occupancy_free(ref, id);
		else if (level < lowest)
			lowest = level;
	}
	return lowest;
}

static void serve_queue(const struct package_ref *ref, bool dirty_only)
{
	struct pmustat_occupancy_package *package = ref->package;

	while (package->waiting.count) {
		uint32_t head = package->waiting.first;

		if ((dirty_only && !word_has_id(word_of(ref, head))) ||
		    !pms_occupancy_activate(ref, head))
			return;
		package->progress_ns = record_of(ref, head)->since_ns;
	}
}

static bool is_overdue(const struct package_ref *ref, uint64_t now_ns)
{
	return ref->package->waiting.count &&
	       now_ns - ref->package->progress_ns >= ref->occupancy->policy.patience_ns;
}

/*
 * Return stuck ids to their owners, so that others can be tried. Count the ids that may yet
 * come free.
 */
static uint32_t review_draining(const struct package_ref *ref, uint64_t now_ns)
{
	uint32_t count = 0;

	for (uint32_t id = 1; id < ref->occupancy->id_count; id++) {
		const struct pmustat_occupancy_id *entry = &ref->ids[id];

		if (is_draining(entry) && !is_stuck(ref, entry, now_ns))
			count++;
		else if (entry->use == ID_DIRTY)
			pms_occupancy_activate(ref, entry->holder);
	}
	return count;
}

/* One id for each idle waiter. A draining id measures nobody, so few may drain at once. */
static void steal_for_waiters(const struct package_ref *ref)
{
	struct pmustat_occupancy_package *package = ref->package;
	uint32_t draining = review_draining(ref, package_now_ns(ref));
	uint32_t quarter = (ref->occupancy->id_count - package->free.available) / 4;
	uint32_t limit = quarter ? quarter : 1;
	uint32_t at = package->active.first;
	uint64_t now_ns = package_now_ns(ref);

	while (at != NONE && draining < limit && draining < package->idle_count) {
		const struct pmustat_occupancy_record *record = record_of(ref, at);
		uint32_t next = record->next;

		if (now_ns - record->since_ns < ref->occupancy->policy.slice_ns)
			break;
		if (!record->pinned) {
			pms_occupancy_steal(ref, at);
			draining++;
		}
		at = next;
	}
}

void pmustat_occupancy_age(struct pmustat_occupancy *occupancy, uint32_t package)
{
	struct package_ref ref = package_ref(occupancy, package);

	package_lock(&ref);
	age(&ref, package_now_ns(&ref));
	package_unlock(&ref);
}

bool pmustat_occupancy_rotate(struct pmustat_occupancy *occupancy, uint32_t package)
{
	struct package_ref ref = package_ref(occupancy, package);
	uint32_t generation;
	uint64_t lowest;

	package_lock(&ref);
	measure_draining(&ref);
	generation = ref.package->generation;
	age(&ref, package_now_ns(&ref));
	serve_queue(&ref, true);
	lowest = free_drained(&ref);
	serve_queue(&ref, false);

	if (is_overdue(&ref, package_now_ns(&ref)) && lowest != LEVEL_UNKNOWN &&
	    lowest <= occupancy->policy.residue_max) {
		ref.package->threshold = lowest;
		free_drained(&ref);
		serve_queue(&ref, false);
	}
	steal_for_waiters(&ref);

	/* A residue makes readings too high: accept one only while somebody waits. */
	if (!ref.package->waiting.count)
		ref.package->threshold = 0;
	generation = ref.package->generation - generation;
	package_unlock(&ref);
	return generation != 0;
}
