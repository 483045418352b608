// SPDX-License-Identifier: MIT
/* Reading a store's nodes, and turning their words into values. */
#include "sources/regions/view.h"

#include <inttypes.h>
#include <pmustat/core.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "host/host.h"

/* What the view keeps for one node. */
struct pms_record {
	struct pms_share share;
	uint32_t offset;
	struct pms_node *node;
	const struct pms_slot *slot;
	uint64_t *mark, *now;
	bool was_cut;	       /* at the last update */
	uint64_t earlier_cuts; /* by the slot's earlier owners */
};

/* The view's own word follows those that a node has. */
static size_t cuts_at(const struct pms_view *view)
{
	return view->store->tally_words + view->store->fault_words;
}

static size_t word_count(const struct pms_view *view)
{
	return cuts_at(view) + 1;
}

static uint64_t *new_words(struct pms_view *view, size_t arrays)
{
	return pms_arena_alloc(&view->arena, arrays * word_count(view), sizeof(uint64_t));
}

static int compare_regions(const void *a, const void *b)
{
	const struct pms_region *x = a, *y = b;

	return PMS_ORDER((uintptr_t)x->parent, (uintptr_t)y->parent) ?: strcmp(x->name, y->name);
}

static struct pms_region *find_region(struct pms_view *view, struct pms_region *parent,
				      const char *name)
{
	struct pms_region **found = tfind(&(struct pms_region){ .parent = parent, .name = name },
					  &view->names, compare_regions);
	struct pms_region *region, *combined = NULL;

	if (found)
		return *found;
	if (parent != &view->any && !(combined = find_region(view, &view->any, name)))
		return NULL;
	region = pms_arena_alloc(&view->arena, 1, sizeof(*region));
	if (!region)
		return NULL;
	*region = (struct pms_region){
		.parent = parent,
		.path = pms_arena_printf(&view->arena, "%s%s%s", parent->path ?: "",
					 parent->path ? "/" : "", name),
		.depth = parent->path ? parent->depth + 1 : 0,
		.index = view->index_count++,
		.children_end = &region->children,
		.shares_end = &region->shares,
		.exited = { .region = region, .index = view->index_count++ },
		.combined = combined,
		.words = new_words(view, 2),
	};
	if (!region->path || !region->words)
		return NULL;
	region->exited.words = region->words + word_count(view);
	region->name = region->path + strlen(region->path) - strlen(name);
	if (!tsearch(region, &view->names, compare_regions))
		return NULL;
	*parent->children_end = region;
	parent->children_end = &region->sibling;
	for (const struct pms_region *outer = parent; combined && outer; outer = outer->parent)
		region->recursive |= outer->combined == combined;
	if (combined)
		combined->paths++;
	return region;
}

/* A program's stray write can reach a shared store, so no offset in one is trusted. */
static struct pms_node *node_at(const struct pms_view *view, uint32_t offset)
{
	size_t room = pms_store_room_at(view->store, offset), size = view->store->node_size;
	struct pms_node *node = room > size ? pms_store_at(view->store, offset) : NULL;

	return node && memchr(pms_node_name(view->store, node), 0, room - size) ? node : NULL;
}

static struct pms_record *record_at(const struct pms_view *view, uint32_t offset)
{
	const struct pms_node *node = node_at(view, offset);
	size_t index = node ? node->record : SIZE_MAX;

	return index < view->record_count && view->record[index]->offset == offset
		       ? view->record[index]
		       : NULL;
}

static int add_record(struct pms_view *view, uint32_t offset)
{
	struct pms_node *node = pms_store_at(view->store, offset);
	struct pms_record *outer = record_at(view, node->parent), *record;
	uint32_t slot = node->slot;
	struct pms_region *region;

	if ((node->parent && (!outer || outer->share.region->depth >= PMUSTAT_REGION_DEPTH)) ||
	    pms_store_room_at(view->store, slot) < sizeof(struct pms_slot)) {
		view->damaged = true;
		return 0;
	}
	region = find_region(view, outer ? outer->share.region : &view->root,
			     pms_node_name(view->store, node));
	record = pms_arena_alloc(&view->arena, 1, sizeof(*record));
	if (!region || !record || !(record->mark = new_words(view, 3)) ||
	    pms_grow(&view->record, &view->record_capacity, view->record_count + 1,
		     sizeof(struct pms_record *)) < 0)
		return -ENOMEM;
	record->share = (struct pms_share){ .region = region,
					    .index = view->index_count++,
					    .words = record->mark + word_count(view) };
	record->now = record->share.words + word_count(view);
	record->offset = offset;
	record->node = node;
	record->slot = pms_store_at(view->store, slot);
	node->record = view->record_count;
	view->record[view->record_count++] = record;
	*region->shares_end = &record->share;
	region->shares_end = &record->share.next;
	return 0;
}

/* The list runs from the newest, and a parent is older than its children. */
static int find_new_nodes(struct pms_view *view)
{
	uint32_t *offsets = NULL, offset = pms_load(&view->store->header->newest_node);
	size_t count = 0, capacity = 0, most = view->store->size / view->store->node_size;
	int ret = 0;

	while (!ret && offset != view->newest_node) {
		const struct pms_node *node = node_at(view, offset);

		if (!node || count == most) {
			view->damaged = true;
			break;
		}
		ret = pms_append(offsets, count, capacity, offset);
		offset = node->previous;
	}
	while (!ret && count && !(ret = add_record(view, offsets[--count])))
		view->newest_node = offsets[count];
	free(offsets);
	return ret;
}

static void load_words(uint64_t *to, const uint64_t *from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		to[i] = pms_load(&from[i]);
}

/* A writer never leaves a node inconsistent, so the loop repeats only after a whole update. */
static void load_node(const struct pms_view *view, struct pms_record *record, uint64_t *now,
		      uint64_t *base)
{
	const struct pms_store *store = view->store;
	struct pms_share *share = &record->share;
	struct pms_node *node = record->node;
	uint64_t name[2];
	uint32_t sequence;

	do {
		share->owner = pms_load(&record->slot->owner);
		load_words(name, record->slot->name, PMS_COUNT(name));
		load_words(base, pms_node_base(store, node), cuts_at(view));
		load_words(now + store->tally_words, pms_node_faults(store, node),
			   store->fault_words);
		sequence = pms_load(&node->sequence);
		load_words(now, pms_node_tally(store, node, sequence), store->tally_words);
	} while (sequence != pms_load(&node->sequence) ||
		 share->owner != pms_load(&record->slot->owner));
	if (!share->owner)
		memcpy(base, now, cuts_at(view) * sizeof(*base));
	memcpy(share->thread, name, sizeof(share->thread) - 1);
}

/* A call that is cut is missing from each update up to the first after its end. */
static void load_with_cuts(const struct pms_view *view, struct pms_record *record)
{
	uint64_t *cuts = &record->now[cuts_at(view)], owner = record->share.owner;
	bool is_cut = pms_node_is_cut(record->node);

	load_node(view, record, record->now, view->base);
	*cuts += record->was_cut;
	record->share.changed_hands = record->share.owner != owner;
	if (record->share.changed_hands)
		record->earlier_cuts = *cuts;
	view->base[cuts_at(view)] = record->earlier_cuts;
	*cuts += is_cut;
	record->was_cut = is_cut;
}

static void read_record(struct pms_view *view, struct pms_record *record,
			enum pms_open_calls open_calls)
{
	size_t words = word_count(view), faults = view->store->tally_words;
	uint64_t *now = record->now, *base = view->base, *mark = record->mark;
	struct pms_share *share = &record->share;
	struct pms_region *region = share->region;

	if (open_calls == PMS_CALLS_ARE_CUT)
		pms_node_cut(record->node);
	load_with_cuts(view, record);
	now[faults + PMS_UNENDED] +=
		open_calls == PMS_CALLS_NEVER_END && pms_node_is_open(record->node);
	share->used = memcmp(now, base, words * sizeof(*now)) != 0;
	region->exited.used |= pms_view_was_used(view, base);
	for (size_t i = 0; i < words; i++) {
		uint64_t from = base[i] > mark[i] ? base[i] : mark[i];
		bool is_self = i && i < faults && (i - 1) % PMS_CELL_WORDS == PMS_SELF;

		now[i] = now[i] > from ? now[i] : from;
		share->words[i] = now[i] - from;
		region->exited.words[i] += from - mark[i];
		region->words[i] += now[i] - mark[i];
		/* The outer call's counts include those of a call inside it. */
		if (!region->recursive || !i || i >= faults || is_self)
			region->combined->words[i] += now[i] - mark[i];
	}
	view->too_deep |=
		share->words[faults + PMS_TOO_DEEP] || region->exited.words[faults + PMS_TOO_DEEP];
}

struct pms_region *pms_region_next(const struct pms_region *region)
{
	if (region->children)
		return region->children;
	while (!region->sibling && region->parent)
		region = region->parent;
	return region->sibling;
}

static void clear_regions(const struct pms_view *view, const struct pms_region *region)
{
	while ((region = pms_region_next(region)))
		memset(region->words, 0, 2 * word_count(view) * sizeof(*region->words));
}

int pms_view_update(struct pms_view *view, enum pms_open_calls open_calls)
{
	if (!view->root.children_end) {
		view->root.children_end = &view->root.children;
		view->any = (struct pms_region){ .name = "*",
						 .path = "*",
						 .index = view->index_count++,
						 .children_end = &view->any.children };
	}
	view->base = view->base ?: new_words(view, 1);
	if (!view->base || find_new_nodes(view) < 0)
		return -ENOMEM;
	view->too_deep = false;
	if (open_calls == PMS_CALLS_ARE_CUT)
		pms_increment(&view->store->header->switches);
	clear_regions(view, &view->root);
	clear_regions(view, &view->any);
	for (size_t i = 0; i < view->record_count; i++)
		read_record(view, view->record[i], open_calls);
	return 0;
}

void pms_view_mark(struct pms_view *view)
{
	for (size_t i = 0; i < view->record_count; i++)
		memcpy(view->record[i]->mark, view->record[i]->now,
		       word_count(view) * sizeof(uint64_t));
}

bool pms_view_was_used(const struct pms_view *view, const uint64_t *words)
{
	const uint64_t *fault = words + view->store->tally_words;

	return words[0] || fault[PMS_UNENDED] || fault[PMS_UNBEGUN] || fault[PMS_TOO_DEEP] ||
	       fault[PMS_FORKED] || words[cuts_at(view)];
}

const char *pms_view_loss(const struct pms_view *view)
{
	switch (view->damaged ? UINT32_MAX : pms_load(&view->store->header->loss)) {
	case PMS_LOST_NOTHING:
		return view->missed;
	case PMS_LOST_VERSION:
		return "a program has a libpmustat that does not match this pmustat; use one release, built for one word size";
	case PMS_LOST_ROOM:
		return "the memory for regions ran out; use fewer distinct names";
	case PMS_LOST_COUNTERS:
		return "a thread could not open or read its counters; it may lack descriptors (`ulimit -n`) or a privilege, or the program closed them";
	case PMS_LOST_NESTING:
		return "a begin that was too deep was ended all the same, which may have ended other regions early; check its result";
	default:
		return "the program overwrote the memory that its regions are recorded in";
	}
}

static const char *why_short(const struct pms_view *view, const struct pms_region *region,
			     const uint64_t *words)
{
	const uint64_t *fault = words + view->store->tally_words;
	pmustat_host *host = view->plan->host;
	uint64_t unended = fault[PMS_UNENDED], unbegun = fault[PMS_UNBEGUN];

	if (fault[PMS_FORKED] && pms_load(&view->store->header->child_was_cut))
		return pms_cut_child_reason;
	if (unended)
		return pms_reason(
			host,
			"%" PRIu64
			" %s began and never ended: an end was missed, or the thread exited or was killed",
			unended, unended == 1 ? "call" : "calls");
	if (unbegun)
		return pms_reason(host, "%" PRIu64 " %s no open region of that name", unbegun,
				  unbegun == 1 ? "end matched" : "ends matched");
	if (fault[PMS_TOO_DEEP] || (view->too_deep && !region->combined))
		return pms_reason(host, PMS_REGIONS_TOO_DEEP "%d deep were left out",
				  PMUSTAT_REGION_DEPTH);
	if (fault[PMS_FORKED])
		return pms_forked_reason;
	if (words[cuts_at(view)])
		return "a call that was open when counting started, paused or stopped is left out; mark shorter regions, or use --function";
	return pms_view_loss(view);
}

void pms_view_values(const struct pms_view *view, const struct pms_region *region,
		     const uint64_t *words, pmustat_value *values)
{
	const uint64_t *fault = words + view->store->tally_words;
	const char *reason = why_short(view, region, words);

	for (size_t i = 0; i < view->plan->events.count; i++) {
		size_t column = view->column_of[i];
		pmustat_value *value = &values[i];
		const uint64_t *cell;
		const char *why;
		uint64_t lacking;

		if (column == PMS_NO_COLUMN)
			continue;
		cell = words + 1 + column * PMS_CELL_WORDS;
		lacking = fault[PMS_FAULT_KINDS + column];
		why = lacking ? "a thread was refused this event, or lost its counter" : reason;
		pms_value_set(value, cell[PMS_RAW], cell[PMS_ENABLED], cell[PMS_RUNNING]);
		value->self = value->status ? pmustat_count_muldiv(cell[PMS_SELF], value->count,
								   value->raw ?: 1)
					    : cell[PMS_SELF];
		if (why && words[0] <= lacking && !value->raw && !value->self)
			pms_value_none(value, PMUSTAT_NOT_COUNTED, why);
		else if (why)
			pms_value_degrade(value, PMUSTAT_PARTIAL, why);
	}
}

void pms_view_free(struct pms_view *view)
{
	tdestroy(view->names, pms_free_nothing);
	free(view->record);
	pms_arena_free(&view->arena);
}
