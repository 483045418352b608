// SPDX-License-Identifier: MIT
// The states of occupancy records, and every transition between them.
#include "occupancy_record.h"

#define NONE PMUSTAT_MONITOR_NONE
#define ROOT PMUSTAT_MONITOR_ROOT

/* @changes follows @word, so a reader that sees both unchanged has missed no store. */
static void publish(const struct site *site, uint32_t monitor, uint32_t sched, uint32_t read,
		    uint32_t flags)
{
	struct pmustat_occupancy_record *record = record_of(site, monitor);

	if (record->bequests || site->tree->monitors[monitor].first_child != NONE)
		flags |= WORD_BRANCH;
	__atomic_store_n(&record->word, sched | read << WORD_READ_SHIFT | flags, __ATOMIC_SEQ_CST);
	__atomic_store_n(&record->changes, load(&record->changes) + 1, __ATOMIC_SEQ_CST);
}

/* After a change to its children or its bequests. */
static void republish(const struct site *site, uint32_t monitor)
{
	uint32_t word = word_of(site, monitor);

	publish(site, monitor, word_sched(word), word_read(word), word & WORD_FILLING);
}

static void assign_id(const struct site *site, uint32_t id, enum id_use use, uint32_t holder)
{
	site->ids[id] = (struct pmustat_occupancy_id){
		.holder = holder,
		.use = use,
		.generation = ++site->package->generation,
		.since_ns = site_now_ns(site),
		.level = LEVEL_UNKNOWN,
	};
}

static void list_append(const struct site *site, struct pmustat_occupancy_list *list,
			uint32_t monitor)
{
	record_of(site, monitor)->previous = list->last;
	record_of(site, monitor)->next = NONE;
	*(list->count++ ? &record_of(site, list->last)->next : &list->first) = monitor;
	list->last = monitor;
}

static void list_unlink(const struct site *site, struct pmustat_occupancy_list *list,
			uint32_t monitor)
{
	uint32_t previous = record_of(site, monitor)->previous;
	uint32_t next = record_of(site, monitor)->next;

	*(previous == NONE ? &list->first : &record_of(site, previous)->next) = next;
	*(next == NONE ? &list->last : &record_of(site, next)->previous) = previous;
	list->count--;
}

static void enqueue(const struct site *site, uint32_t monitor)
{
	if (!site->package->waiting.count)
		site->package->progress_ns = site_now_ns(site);
	list_append(site, &site->package->waiting, monitor);
}

/* Take the record off whichever list its state puts it on. */
static void delist(const struct site *site, uint32_t monitor)
{
	uint32_t word = word_of(site, monitor);

	if (word_borrows(word))
		list_unlink(site, &site->package->waiting, monitor);
	else if (word_state(word) == PMUSTAT_OCCUPANCY_ACTIVE)
		list_unlink(site, &site->package->active, monitor);
	if (word_state(word) == PMUSTAT_OCCUPANCY_DEP_IDLE)
		site->package->idle_count--;
}

static bool has_sched_id(const void *site, uint32_t monitor)
{
	return word_sched(word_of(site, monitor)) != NO_ID;
}

static bool is_on(const void *site, uint32_t monitor)
{
	return word_state(word_of(site, monitor)) != PMUSTAT_OCCUPANCY_OFF;
}

/* An ancestor that borrows has the same lender, so the search can end there. */
static uint32_t lender_id(const struct site *site, uint32_t monitor)
{
	uint32_t above = pmustat_monitor_lender(site->tree, monitor, has_sched_id, site);

	return word_sched(word_of(site, above));
}

/* Lend @id to every borrower from @top down that has no nearer Active ancestor. */
static void lend(const struct site *site, uint32_t top, uint32_t id)
{
	for (uint32_t at = top; at != NONE;) {
		uint32_t word = word_of(site, at);

		if (word_borrows(word) && word_sched(word) != id)
			publish(site, at, id, word_read(word), 0);
		if (word_state(word) == PMUSTAT_OCCUPANCY_ACTIVE && word_sched(word) != id)
			at = pmustat_monitor_skip(site->tree, top, at);
		else
			at = pmustat_monitor_next(site->tree, top, at);
	}
}

static uint32_t claim_free_id(const struct site *site, uint32_t monitor)
{
	const struct pmustat_occupancy *occupancy = site->occupancy;
	uint32_t id = pmustat_slot_take(&site->package->free);

	if (id == PMUSTAT_SLOT_NONE)
		return NO_ID;
	if (!occupancy->ops->claim ||
	    occupancy->ops->claim(occupancy->context, site->index, id, monitor))
		return id;
	pmustat_slot_give(&site->package->free, id);
	return NO_ID;
}

bool pms_occupancy_activate(const struct site *site, uint32_t monitor)
{
	uint32_t word = word_of(site, monitor);
	uint32_t id = word_has_id(word) ? word_read(word) : claim_free_id(site, monitor);

	if (id == NO_ID)
		return false;
	delist(site, monitor);
	list_append(site, &site->package->active, monitor);
	assign_id(site, id, ID_ACTIVE, monitor);
	record_of(site, monitor)->since_ns = site->ids[id].since_ns;
	publish(site, monitor, id, id, WORD_FILLING);
	lend(site, monitor, id);
	return true;
}

void pms_occupancy_steal(const struct site *site, uint32_t monitor)
{
	uint32_t id = word_read(word_of(site, monitor));
	uint32_t borrowed = lender_id(site, monitor);

	delist(site, monitor);
	enqueue(site, monitor);
	assign_id(site, id, ID_DIRTY, monitor);
	publish(site, monitor, borrowed, id, 0);
	lend(site, monitor, borrowed);
}

void pms_occupancy_free(const struct site *site, uint32_t id)
{
	const struct pmustat_occupancy *occupancy = site->occupancy;
	uint32_t holder = site->ids[id].holder;

	if (site->ids[id].use == ID_DIRTY) {
		publish(site, holder, word_sched(word_of(site, holder)), NO_ID, 0);
		site->package->idle_count++;
	} else {
		record_of(site, holder)->bequests--;
		republish(site, holder);
	}
	assign_id(site, id, ID_FREE, NONE);
	pmustat_slot_give(&site->package->free, id);
	if (occupancy->ops->release)
		occupancy->ops->release(occupancy->context, site->index, id);
}

void pms_occupancy_filled(const struct site *site, uint32_t monitor)
{
	uint32_t id = word_read(word_of(site, monitor));

	publish(site, monitor, id, id, 0);
}

static void turn_off(const struct site *site, uint32_t monitor)
{
	uint32_t word = word_of(site, monitor);

	delist(site, monitor);
	if (word_has_id(word)) {
		assign_id(site, word_read(word), ID_BEQUEATHED, monitor);
		record_of(site, monitor)->bequests++;
	}
	publish(site, monitor, NO_ID, NO_ID, 0);
	if (word_state(word) == PMUSTAT_OCCUPANCY_ACTIVE)
		lend(site, monitor, lender_id(site, monitor));
}

static void pass_bequests(const struct site *site, uint32_t monitor, uint32_t heir)
{
	struct pmustat_occupancy_record *record = record_of(site, monitor);

	for (uint32_t id = 1; record->bequests; id++) {
		if (site->ids[id].use != ID_BEQUEATHED || site->ids[id].holder != monitor)
			continue;
		site->ids[id].holder = heir;
		site->package->generation++;
		record_of(site, heir)->bequests++;
		record->bequests--;
	}
}

/* All packages share the shape of the tree: it changes only under all their locks. */
static void for_each_site(struct pmustat_occupancy *occupancy, void (*act)(const struct site *))
{
	for (uint32_t package = 0; package < occupancy->package_count; package++) {
		struct site site = site_of(occupancy, package);

		act(&site);
	}
}

static void init_package(const struct site *site)
{
	const struct pmustat_occupancy *occupancy = site->occupancy;
	struct pmustat_occupancy_package *package = site->package;

	package->active.first = package->active.last = NONE;
	package->waiting.first = package->waiting.last = NONE;
	package->active.count = package->waiting.count = 0;
	package->idle_count = package->generation = 0;
	package->progress_ns = package->threshold = 0;
	pmustat_slot_pool_init(&package->free, occupancy->free_ids + (site->ids - occupancy->ids),
			       1, occupancy->id_count - 1);
	for (uint32_t id = 1; id < occupancy->id_count; id++)
		assign_id(site, id, ID_FREE, NONE);

	/* The root is on no list, so rotation never sees it. */
	assign_id(site, 0, ID_ACTIVE, ROOT);
	record_of(site, ROOT)->bequests = 0;
	publish(site, ROOT, 0, 0, 0);
}

bool pmustat_occupancy_init(struct pmustat_occupancy *occupancy)
{
	if (!occupancy->package_count || !occupancy->id_count ||
	    occupancy->id_count > PMUSTAT_OCCUPANCY_IDS_MAX)
		return false;
	for_each_site(occupancy, init_package);
	return true;
}

uint32_t pmustat_occupancy_add(struct pmustat_occupancy *occupancy, uint32_t parent)
{
	uint32_t monitor;

	for_each_site(occupancy, site_lock);
	monitor = pmustat_monitor_add(occupancy->tree, parent);
	for (uint32_t package = 0; monitor != NONE && package < occupancy->package_count;
	     package++) {
		struct site site = site_of(occupancy, package);

		record_of(&site, monitor)->bequests = 0;
		publish(&site, monitor, NO_ID, NO_ID, 0);
		republish(&site, parent);
	}
	for_each_site(occupancy, site_unlock);
	return monitor;
}

bool pmustat_occupancy_adopt(struct pmustat_occupancy *occupancy, uint32_t monitor,
			     uint32_t sibling)
{
	const struct pmustat_monitor *links;
	bool moved;

	for_each_site(occupancy, site_lock);
	links = occupancy->tree->monitors;
	moved = links[monitor].parent == links[sibling].parent &&
		pmustat_monitor_move(occupancy->tree, sibling, monitor);
	for (uint32_t package = 0; moved && package < occupancy->package_count; package++) {
		struct site site = site_of(occupancy, package);

		republish(&site, monitor);
		lend(&site, sibling, lender_id(&site, sibling));
	}
	for_each_site(occupancy, site_unlock);
	return moved;
}

void pmustat_occupancy_remove(struct pmustat_occupancy *occupancy, uint32_t monitor)
{
	uint32_t parent;

	if (monitor == ROOT)
		return;
	for_each_site(occupancy, site_lock);
	parent = occupancy->tree->monitors[monitor].parent;
	for (uint32_t package = 0; package < occupancy->package_count; package++) {
		struct site site = site_of(occupancy, package);

		turn_off(&site, monitor);
		pass_bequests(&site, monitor, parent);
	}
	pmustat_monitor_remove(occupancy->tree, monitor);
	for (uint32_t package = 0; package < occupancy->package_count; package++) {
		struct site site = site_of(occupancy, package);

		republish(&site, parent);
	}
	for_each_site(occupancy, site_unlock);
}

void pmustat_occupancy_start(struct pmustat_occupancy *occupancy, uint32_t monitor, bool pinned)
{
	for (uint32_t package = 0; package < occupancy->package_count; package++) {
		struct site site = site_of(occupancy, package);

		site_lock(&site);
		record_of(&site, monitor)->pinned = pinned;
		if (!is_on(&site, monitor))
			publish(&site, monitor, NO_ID, 0, 0);
		site_unlock(&site);
	}
}

void pmustat_occupancy_stop(struct pmustat_occupancy *occupancy, uint32_t monitor)
{
	for (uint32_t package = 0; monitor != ROOT && package < occupancy->package_count;
	     package++) {
		struct site site = site_of(occupancy, package);

		site_lock(&site);
		turn_off(&site, monitor);
		site_unlock(&site);
	}
}

/* A newcomer may not pass those that already wait. */
static void first_run(const struct site *site, uint32_t monitor)
{
	if (!site->package->waiting.count && pms_occupancy_activate(site, monitor))
		return;
	enqueue(site, monitor);
	site->package->idle_count++;
	publish(site, monitor, lender_id(site, monitor), NO_ID, 0);
}

uint32_t pmustat_occupancy_schedule(struct pmustat_occupancy *occupancy, uint32_t package,
				    uint32_t monitor)
{
	struct site site = site_of(occupancy, package);
	uint32_t id = word_sched(word_of(&site, monitor));

	if (id != NO_ID)
		return id;
	site_lock(&site);
	if (!is_on(&site, monitor))
		monitor = pmustat_monitor_lender(site.tree, monitor, is_on, &site);
	if (!has_sched_id(&site, monitor))
		first_run(&site, monitor);
	id = word_sched(word_of(&site, monitor));
	site_unlock(&site);
	return id;
}

struct pmustat_occupancy_view pmustat_occupancy_view(const struct pmustat_occupancy *occupancy,
						     uint32_t package, uint32_t monitor)
{
	uint32_t word = load(&record_at(occupancy, package, monitor)->word);

	return (struct pmustat_occupancy_view){
		.state = word_state(word),
		.sched_id = word_sched(word),
		.read_id = word_has_id(word) ? word_read(word) : NO_ID,
	};
}

uint32_t pmustat_occupancy_holder(struct pmustat_occupancy *occupancy, uint32_t package,
				  uint32_t id)
{
	struct site site = site_of(occupancy, package);
	uint32_t holder;

	site_lock(&site);
	holder = site.ids[id].holder;
	site_unlock(&site);
	return holder;
}
