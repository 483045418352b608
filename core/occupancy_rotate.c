// SPDX-License-Identifier: MIT
// Fair rotation: drained ids go to those that have waited longest, from those that held longest.
#include "occupancy_record.h"

#define NONE PMUSTAT_MONITOR_NONE

/* An id that has not drained after this many spells of patience is taken never to. */
#define HOPELESS_SPELLS 8

static bool is_draining(const struct pmustat_occupancy_id *id)
{
	return id->use == ID_DIRTY || id->use == ID_BEQUEATHED;
}

/* Hits do not retag lines, so lines in constant use can keep an id dirty for ever. */
static bool is_hopeless(const struct site *site, const struct pmustat_occupancy_id *id,
			uint64_t now_ns)
{
	return (now_ns - id->since_ns) / HOPELESS_SPELLS > site->occupancy->policy.patience_ns;
}

/* The new ids are the last in the list, so this costs nothing for the others. */
static void age(const struct site *site, uint64_t now_ns)
{
	uint32_t at = site->package->active.last;

	while (at != NONE && word_of(site, at) & WORD_FILLING) {
		if (now_ns - record_of(site, at)->since_ns >= site->occupancy->policy.fill_ns)
			pms_occupancy_filled(site, at);
		at = record_of(site, at)->previous;
	}
}

/* Drops the lock around each read, and keeps a level only if its id stayed as it was. */
static void measure_draining(const struct site *site)
{
	for (uint32_t id = 1; id < site->occupancy->id_count; id++) {
		uint32_t generation = site->ids[id].generation;
		uint64_t level;

		if (!is_draining(&site->ids[id]))
			continue;
		site_unlock(site);
		if (site_read(site, id, PMUSTAT_OCCUPANCY_LEVEL, &level))
			level = LEVEL_UNKNOWN;
		site_lock(site);
		if (site->ids[id].generation == generation)
			site->ids[id].level = level;
	}
}

/* With no owner to go back to, a hopeless id need not wait for a queue to form. */
static uint64_t threshold_for(const struct site *site, const struct pmustat_occupancy_id *id)
{
	if (id->use == ID_BEQUEATHED && is_hopeless(site, id, site_now_ns(site)))
		return site->occupancy->policy.residue_max;
	return site->package->threshold;
}

/* Free what has drained. Return the lowest level of what is left. */
static uint64_t free_drained(const struct site *site)
{
	uint64_t lowest = LEVEL_UNKNOWN;

	for (uint32_t id = 1; id < site->occupancy->id_count; id++) {
		uint64_t level = site->ids[id].level;

		if (!is_draining(&site->ids[id]) || level == LEVEL_UNKNOWN)
			continue;
		if (level <= threshold_for(site, &site->ids[id]))
			pms_occupancy_free(site, id);
		else if (level < lowest)
			lowest = level;
	}
	return lowest;
}

static void serve_queue(const struct site *site, bool dirty_only)
{
	struct pmustat_occupancy_package *package = site->package;

	while (package->waiting.count) {
		uint32_t head = package->waiting.first;

		if ((dirty_only && !word_has_id(word_of(site, head))) ||
		    !pms_occupancy_activate(site, head))
			return;
		package->progress_ns = record_of(site, head)->since_ns;
	}
}

static bool is_overdue(const struct site *site, uint64_t now_ns)
{
	return site->package->waiting.count &&
	       now_ns - site->package->progress_ns >= site->occupancy->policy.patience_ns;
}

/*
 * Return hopeless ids to their owners, so that others can be tried. Count the ids that may yet
 * come free.
 */
static uint32_t review_draining(const struct site *site, uint64_t now_ns)
{
	uint32_t count = 0;

	for (uint32_t id = 1; id < site->occupancy->id_count; id++) {
		const struct pmustat_occupancy_id *entry = &site->ids[id];

		if (is_draining(entry) && !is_hopeless(site, entry, now_ns))
			count++;
		else if (entry->use == ID_DIRTY)
			pms_occupancy_activate(site, entry->holder);
	}
	return count;
}

/* One id for each idle waiter. A draining id measures nobody, so few may drain at once. */
static void steal_for_waiters(const struct site *site)
{
	struct pmustat_occupancy_package *package = site->package;
	uint32_t draining = review_draining(site, site_now_ns(site));
	uint32_t quarter = (site->occupancy->id_count - package->free.available) / 4;
	uint32_t limit = quarter ? quarter : 1;
	uint32_t at = package->active.first;
	uint64_t now_ns = site_now_ns(site);

	while (at != NONE && draining < limit && draining < package->idle_count) {
		const struct pmustat_occupancy_record *record = record_of(site, at);
		uint32_t next = record->next;

		if (now_ns - record->since_ns < site->occupancy->policy.slice_ns)
			break;
		if (!record->pinned) {
			pms_occupancy_steal(site, at);
			draining++;
		}
		at = next;
	}
}

void pmustat_occupancy_age(struct pmustat_occupancy *occupancy, uint32_t package)
{
	struct site site = site_of(occupancy, package);

	site_lock(&site);
	age(&site, site_now_ns(&site));
	site_unlock(&site);
}

bool pmustat_occupancy_rotate(struct pmustat_occupancy *occupancy, uint32_t package)
{
	struct site site = site_of(occupancy, package);
	uint32_t generation;
	uint64_t lowest;

	site_lock(&site);
	measure_draining(&site);
	generation = site.package->generation;
	age(&site, site_now_ns(&site));
	serve_queue(&site, true);
	lowest = free_drained(&site);
	serve_queue(&site, false);

	if (is_overdue(&site, site_now_ns(&site)) && lowest != LEVEL_UNKNOWN &&
	    lowest <= occupancy->policy.residue_max) {
		site.package->threshold = lowest;
		free_drained(&site);
		serve_queue(&site, false);
	}
	steal_for_waiters(&site);

	/* A residue is an error that nobody can see: accept one only while somebody waits. */
	if (!site.package->waiting.count)
		site.package->threshold = 0;
	generation = site.package->generation - generation;
	site_unlock(&site);
	return generation != 0;
}
