// SPDX-License-Identifier: MIT
// The shape of the monitor tree, walks over it, and the pool of free slots.
#include <pmustat/monitor.h>

#define NONE PMUSTAT_MONITOR_NONE

static void reset(struct pmustat_monitor *monitor)
{
	monitor->parent = NONE;
	monitor->first_child = NONE;
	monitor->last_child = NONE;
	monitor->previous_sibling = NONE;
	monitor->next_sibling = NONE;
}

static void attach(struct pmustat_monitor *all, uint32_t monitor, uint32_t parent)
{
	uint32_t last = all[parent].last_child;

	all[monitor].parent = parent;
	all[monitor].previous_sibling = last;
	all[monitor].next_sibling = NONE;
	if (last == NONE)
		all[parent].first_child = monitor;
	else
		all[last].next_sibling = monitor;
	all[parent].last_child = monitor;
}

static void detach(struct pmustat_monitor *all, uint32_t monitor)
{
	struct pmustat_monitor *parent = &all[all[monitor].parent];
	uint32_t previous = all[monitor].previous_sibling;
	uint32_t next = all[monitor].next_sibling;

	if (previous == NONE)
		parent->first_child = next;
	else
		all[previous].next_sibling = next;
	if (next == NONE)
		parent->last_child = previous;
	else
		all[next].previous_sibling = previous;
}

void pmustat_monitor_init(struct pmustat_monitor_tree *tree, struct pmustat_monitor *storage,
			  uint32_t capacity)
{
	pmustat_monitor_grow(tree, storage, capacity);
	tree->count = 1;
	tree->used = 1;
	tree->spare = NONE;
	reset(&storage[PMUSTAT_MONITOR_ROOT]);
}

void pmustat_monitor_grow(struct pmustat_monitor_tree *tree, struct pmustat_monitor *storage,
			  uint32_t capacity)
{
	tree->monitors = storage;
	tree->capacity = capacity;
}

bool pmustat_monitor_exists(const struct pmustat_monitor_tree *tree, uint32_t monitor)
{
	return monitor == PMUSTAT_MONITOR_ROOT ||
	       (monitor < tree->used && tree->monitors[monitor].parent != NONE);
}

uint32_t pmustat_monitor_add(struct pmustat_monitor_tree *tree, uint32_t parent)
{
	uint32_t monitor = tree->spare;

	if (monitor != NONE)
		tree->spare = tree->monitors[monitor].next_sibling;
	else if (tree->used < tree->capacity)
		monitor = tree->used++;
	else
		return NONE;

	reset(&tree->monitors[monitor]);
	attach(tree->monitors, monitor, parent);
	tree->count++;
	return monitor;
}

bool pmustat_monitor_move(struct pmustat_monitor_tree *tree, uint32_t monitor, uint32_t parent)
{
	if (pmustat_monitor_within(tree, monitor, parent))
		return false;

	detach(tree->monitors, monitor);
	attach(tree->monitors, monitor, parent);
	return true;
}

bool pmustat_monitor_remove(struct pmustat_monitor_tree *tree, uint32_t monitor)
{
	struct pmustat_monitor *all = tree->monitors;

	if (monitor == PMUSTAT_MONITOR_ROOT)
		return false;

	while (all[monitor].first_child != NONE) {
		uint32_t child = all[monitor].first_child;

		detach(all, child);
		attach(all, child, all[monitor].parent);
	}
	detach(all, monitor);
	reset(&all[monitor]);
	all[monitor].next_sibling = tree->spare;
	tree->spare = monitor;
	tree->count--;
	return true;
}

bool pmustat_monitor_within(const struct pmustat_monitor_tree *tree, uint32_t top, uint32_t monitor)
{
	while (monitor != NONE && monitor != top)
		monitor = tree->monitors[monitor].parent;
	return monitor != NONE;
}

uint32_t pmustat_monitor_next(const struct pmustat_monitor_tree *tree, uint32_t top, uint32_t at)
{
	uint32_t child = tree->monitors[at].first_child;

	return child != NONE ? child : pmustat_monitor_skip(tree, top, at);
}

uint32_t pmustat_monitor_skip(const struct pmustat_monitor_tree *tree, uint32_t top, uint32_t at)
{
	for (; at != top; at = tree->monitors[at].parent)
		if (tree->monitors[at].next_sibling != NONE)
			return tree->monitors[at].next_sibling;
	return NONE;
}

uint32_t pmustat_monitor_first_up(const struct pmustat_monitor_tree *tree, uint32_t top)
{
	while (tree->monitors[top].first_child != NONE)
		top = tree->monitors[top].first_child;
	return top;
}

uint32_t pmustat_monitor_next_up(const struct pmustat_monitor_tree *tree, uint32_t top, uint32_t at)
{
	const struct pmustat_monitor *links = &tree->monitors[at];

	if (at == top)
		return NONE;
	if (links->next_sibling == NONE)
		return links->parent;
	return pmustat_monitor_first_up(tree, links->next_sibling);
}

uint32_t pmustat_monitor_lender(const struct pmustat_monitor_tree *tree, uint32_t monitor,
				pmustat_monitor_test *has_slot, const void *context)
{
	do
		monitor = tree->monitors[monitor].parent;
	while (monitor != NONE && !has_slot(context, monitor));
	return monitor;
}

void pmustat_slot_pool_init(struct pmustat_slot_pool *pool, uint32_t *storage, uint32_t first,
			    uint32_t count)
{
	pool->ring = storage;
	pool->capacity = count;
	pool->head = 0;
	pool->available = count;
	for (uint32_t i = 0; i < count; i++)
		storage[i] = first + i;
}

/* Some targets have no divide instruction, and the core links no helper library. */
static uint32_t ring_index(const struct pmustat_slot_pool *pool, uint32_t past_head)
{
	uint32_t to_end = pool->capacity - pool->head;

	return past_head < to_end ? pool->head + past_head : past_head - to_end;
}

uint32_t pmustat_slot_take(struct pmustat_slot_pool *pool)
{
	uint32_t slot;

	if (!pool->available)
		return PMUSTAT_SLOT_NONE;

	slot = pool->ring[pool->head];
	pool->head = ring_index(pool, 1);
	pool->available--;
	return slot;
}

void pmustat_slot_give(struct pmustat_slot_pool *pool, uint32_t slot)
{
	pool->ring[ring_index(pool, pool->available)] = slot;
	pool->available++;
}
