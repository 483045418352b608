// SPDX-License-Identifier: MIT
// The states of occupancy records, and every transition between them.
#include "occupancy_record.h"

#define NONE PMUSTAT_MONITOR_NONE
#define ROOT PMUSTAT_MONITOR_ROOT

/* @changes follows @word, so a reader that sees both unchanged has missed no store. */
static void publish(const struct package_ref *ref, uint32_t monitor, uint32_t sched, uint32_t read,
		    uint32_t flags)
{
	struct pmustat_occupancy_record *record = record_of(ref, monitor);

	if (record->retired_ids || ref->tree->monitors[monitor].first_child != NONE)
		flags |= WORD_BRANCH;
	__atomic_store_n(&record->word, sched | read << WORD_READ_SHIFT | flags, __ATOMIC_SEQ_CST);
	__atomic_store_n(&record->changes, load(&record->changes) + 1, __ATOMIC_SEQ_CST);
}

/* After a change to its children or its retired ids. */
static void republish(const struct package_ref *ref, uint32_t monitor)
{
	uint32_t word = word_of(ref, monitor);

	publish(ref, monitor, word_sched(word), word_read(word), word & WORD_FILLING);
}

static void assign_id(const struct package_ref *ref, uint32_t id, enum id_use use, uint32_t holder)
{
	ref->ids[id] = (struct pmustat_occupancy_id){
		.holder = holder,
		.use = use,
		.generation = ++ref->package->generation,
		.since_ns = package_now_ns(ref),
		.level = LEVEL_UNKNOWN,
	};
}

static void list_append(const struct package_ref *ref, struct pmustat_occupancy_list *list,
			uint32_t monitor)
{
	record_of(ref, monitor)->previous = list->last;
	record_of(ref, monitor)->next = NONE;
	*(list->count++ ? &record_of(ref, list->last)->next : &list->first) = monitor;
	list->last = monitor;
}

static void list_unlink(const struct package_ref *ref, struct pmustat_occupancy_list *list,
			uint32_t monitor)
{
	uint32_t previous = record_of(ref, monitor)->previous;
	uint32_t next = record_of(ref, monitor)->next;

	*(previous == NONE ? &list->first : &record_of(ref, previous)->next) = next;
	*(next == NONE ? &list->last : &record_of(ref, next)->previous) = previous;
	list->count--;
}

static void enqueue(const struct package_ref *ref, uint32_t monitor)
{
	if (!ref->package->waiting.count)
		ref->package->progress_ns = package_now_ns(ref);
	list_append(ref, &ref->package->waiting, monitor);
}

/* Take the record off whichever list its state puts it on. */
static void delist(const struct package_ref *ref, uint32_t monitor)
{
	uint32_t word = word_of(ref, monitor);

	if (word_borrows(word))
		list_unlink(ref, &ref->package->waiting, monitor);
	else if (word_state(word) == PMUSTAT_OCCUPANCY_ACTIVE)
		list_unlink(ref, &ref->package->active, monitor);
	if (word_state(word) == PMUSTAT_OCCUPANCY_DEP_IDLE)
		ref->package->idle_count--;
}

static bool has_sched_id(const void *ref, uint32_t monitor)
{
	return word_sched(word_of(ref, monitor)) != NO_ID;
}

static bool is_on(const void *ref, uint32_t monitor)
{
	return word_state(word_of(ref, monitor)) != PMUSTAT_OCCUPANCY_OFF;
}

/* An ancestor that borrows has the same lender, so the search can end there. */
static uint32_t lender_id(const struct package_ref *ref, uint32_t monitor)
{
	uint32_t above = pmustat_monitor_lender(ref->tree, monitor, has_sched_id, ref);

	return word_sched(word_of(ref, above));
}

/* Lend @id to every borrower from @top down that has no nearer Active ancestor. */
static void lend(const struct package_ref *ref, uint32_t top, uint32_t id)
{
	for (uint32_t at = top; at != NONE;) {
		uint32_t word = word_of(ref, at);

		if (word_borrows(word) && word_sched(word) != id)
			publish(ref, at, id, word_read(word), 0);
		if (word_state(word) == PMUSTAT_OCCUPANCY_ACTIVE && word_sched(word) != id)
			at = pmustat_monitor_skip(ref->tree, top, at);
		else
			at = pmustat_monitor_next(ref->tree, top, at);
	}
}

static uint32_t claim_free_id(const struct package_ref *ref, uint32_t monitor)
{
	const struct pmustat_occupancy *occupancy = ref->occupancy;
	uint32_t id = pmustat_slot_take(&ref->package->free);

	if (id == PMUSTAT_SLOT_NONE)
		return NO_ID;
	if (!occupancy->ops->claim ||
	    occupancy->ops->claim(occupancy->context, ref->index, id, monitor))
		return id;
	pmustat_slot_give(&ref->package->free, id);
	return NO_ID;
}

bool pms_occupancy_activate(const struct package_ref *ref, uint32_t monitor)
{
	uint32_t word = word_of(ref, monitor);
	uint32_t id = word_has_id(word) ? word_read(word) : claim_free_id(ref, monitor);

	if (id == NO_ID)
		return false;
	delist(ref, monitor);
	list_append(ref, &ref->package->active, monitor);
	assign_id(ref, id, ID_ACTIVE, monitor);
	record_of(ref, monitor)->since_ns = ref->ids[id].since_ns;
	publish(ref, monitor, id, id, WORD_FILLING);
	lend(ref, monitor, id);
	return true;
}

void pms_occupancy_steal(const struct package_ref *ref, uint32_t monitor)
{
	uint32_t id = word_read(word_of(ref, monitor));
	uint32_t borrowed = lender_id(ref, monitor);

	delist(ref, monitor);
	enqueue(ref, monitor);
	assign_id(ref, id, ID_DIRTY, monitor);
	publish(ref, monitor, borrowed, id, 0);
	lend(ref, monitor, borrowed);
}

void pms_occupancy_free(const struct package_ref *ref, uint32_t id)
{
	const struct pmustat_occupancy *occupancy = ref->occupancy;
	uint32_t holder = ref->ids[id].holder;

	if (ref->ids[id].use == ID_DIRTY) {
		publish(ref, holder, word_sched(word_of(ref, holder)), NO_ID, 0);
		ref->package->idle_count++;
	} else {
		record_of(ref, holder)->retired_ids--;
		republish(ref, holder);
	}
	assign_id(ref, id, ID_FREE, NONE);
	pmustat_slot_give(&ref->package->free, id);
	if (occupancy->ops->release)
		occupancy->ops->release(occupancy->context, ref->index, id);
}

void pms_occupancy_filled(const struct package_ref *ref, uint32_t monitor)
{
	uint32_t id = word_read(word_of(ref, monitor));

	publish(ref, monitor, id, id, 0);
}

static void turn_off(const struct package_ref *ref, uint32_t monitor)
{
	uint32_t word = word_of(ref, monitor);

	delist(ref, monitor);
	if (word_has_id(word)) {
		assign_id(ref, word_read(word), ID_RETIRED, monitor);
		record_of(ref, monitor)->retired_ids++;
	}
	publish(ref, monitor, NO_ID, NO_ID, 0);
	if (word_state(word) == PMUSTAT_OCCUPANCY_ACTIVE)
		lend(ref, monitor, lender_id(ref, monitor));
}

static void pass_retired_ids(const struct package_ref *ref, uint32_t monitor, uint32_t parent)
{
	struct pmustat_occupancy_record *record = record_of(ref, monitor);

	for (uint32_t id = 1; record->retired_ids; id++) {
		if (ref->ids[id].use != ID_RETIRED || ref->ids[id].holder != monitor)
			continue;
		ref->ids[id].holder = parent;
		ref->package->generation++;
		record_of(ref, parent)->retired_ids++;
		record->retired_ids--;
	}
}

/* All packages share the shape of the tree: it changes only under all their locks. */
static void for_each_package(struct pmustat_occupancy *occupancy,
			     void (*act)(const struct package_ref *))
{
	for (uint32_t package = 0; package < occupancy->package_count; package++) {
		struct package_ref ref = package_ref(occupancy, package);

		act(&ref);
	}
}

static void init_package(const struct package_ref *ref)
{
	const struct pmustat_occupancy *occupancy = ref->occupancy;
	struct pmustat_occupancy_package *package = ref->package;

	package->active.first = package->active.last = NONE;
	package->waiting.first = package->waiting.last = NONE;
	package->active.count = package->waiting.count = 0;
	package->idle_count = package->generation = 0;
	package->progress_ns = package->threshold = 0;
	pmustat_slot_pool_init(&package->free, occupancy->free_ids + (ref->ids - occupancy->ids), 1,
			       occupancy->id_count - 1);
	for (uint32_t id = 1; id < occupancy->id_count; id++)
		assign_id(ref, id, ID_FREE, NONE);

	/* The root is on no list, so rotation never sees it. */
	assign_id(ref, 0, ID_ACTIVE, ROOT);
	record_of(ref, ROOT)->retired_ids = 0;
	publish(ref, ROOT, 0, 0, 0);
}

bool pmustat_occupancy_init(struct pmustat_occupancy *occupancy)
{
	if (!occupancy->package_count || !occupancy->id_count ||
	    occupancy->id_count > PMUSTAT_OCCUPANCY_IDS_MAX)
		return false;
	for_each_package(occupancy, init_package);
	return true;
}

uint32_t pmustat_occupancy_add(struct pmustat_occupancy *occupancy, uint32_t parent)
{
	uint32_t monitor;

	for_each_package(occupancy, package_lock);
	monitor = pmustat_monitor_add(occupancy->tree, parent);
	for (uint32_t package = 0; monitor != NONE && package < occupancy->package_count;
	     package++) {
		struct package_ref ref = package_ref(occupancy, package);

		record_of(&ref, monitor)->retired_ids = 0;
		publish(&ref, monitor, NO_ID, NO_ID, 0);
		republish(&ref, parent);
	}
	for_each_package(occupancy, package_unlock);
	return monitor;
}

bool pmustat_occupancy_adopt(struct pmustat_occupancy *occupancy, uint32_t monitor,
			     uint32_t sibling)
{
	const struct pmustat_monitor *links;
	bool moved;

	for_each_package(occupancy, package_lock);
	links = occupancy->tree->monitors;
	moved = links[monitor].parent == links[sibling].parent &&
		pmustat_monitor_move(occupancy->tree, sibling, monitor);
	for (uint32_t package = 0; moved && package < occupancy->package_count; package++) {
		struct package_ref ref = package_ref(occupancy, package);

		republish(&ref, monitor);
		lend(&ref, sibling, lender_id(&ref, sibling));
	}
	for_each_package(occupancy, package_unlock);
	return moved;
}

void pmustat_occupancy_remove(struct pmustat_occupancy *occupancy, uint32_t monitor)
{
	uint32_t parent;

	if (monitor == ROOT)
		return;
	for_each_package(occupancy, package_lock);
	parent = occupancy->tree->monitors[monitor].parent;
	for (uint32_t package = 0; package < occupancy->package_count; package++) {
		struct package_ref ref = package_ref(occupancy, package);

		turn_off(&ref, monitor);
		pass_retired_ids(&ref, monitor, parent);
	}
	pmustat_monitor_remove(occupancy->tree, monitor);
	for (uint32_t package = 0; package < occupancy->package_count; package++) {
		struct package_ref ref = package_ref(occupancy, package);

		republish(&ref, parent);
	}
	for_each_package(occupancy, package_unlock);
}

void pmustat_occupancy_start(struct pmustat_occupancy *occupancy, uint32_t monitor, bool pinned)
{
	for (uint32_t package = 0; package < occupancy->package_count; package++) {
		struct package_ref ref = package_ref(occupancy, package);

		package_lock(&ref);
		record_of(&ref, monitor)->pinned = pinned;
		if (!is_on(&ref, monitor))
			publish(&ref, monitor, NO_ID, 0, 0);
		package_unlock(&ref);
	}
}

void pmustat_occupancy_stop(struct pmustat_occupancy *occupancy, uint32_t monitor)
{
	for (uint32_t package = 0; monitor != ROOT && package < occupancy->package_count;
	     package++) {
		struct package_ref ref = package_ref(occupancy, package);

		package_lock(&ref);
		turn_off(&ref, monitor);
		package_unlock(&ref);
	}
}

/* A newcomer may not pass those that already wait. */
static void first_run(const struct package_ref *ref, uint32_t monitor)
{
	if (!ref->package->waiting.count && pms_occupancy_activate(ref, monitor))
		return;
	enqueue(ref, monitor);
	ref->package->idle_count++;
	publish(ref, monitor, lender_id(ref, monitor), NO_ID, 0);
}

uint32_t pmustat_occupancy_schedule(struct pmustat_occupancy *occupancy, uint32_t package,
				    uint32_t monitor)
{
	struct package_ref ref = package_ref(occupancy, package);
	uint32_t id = word_sched(word_of(&ref, monitor));

	if (id != NO_ID)
		return id;
	package_lock(&ref);
	if (!is_on(&ref, monitor))
		monitor = pmustat_monitor_lender(ref.tree, monitor, is_on, &ref);
	if (!has_sched_id(&ref, monitor))
		first_run(&ref, monitor);
	id = word_sched(word_of(&ref, monitor));
	package_unlock(&ref);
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
	struct package_ref ref = package_ref(occupancy, package);
	uint32_t holder;

	package_lock(&ref);
	holder = ref.ids[id].holder;
	package_unlock(&ref);
	return holder;
}
