/* SPDX-License-Identifier: MIT */
/*
 * The monitor tree: more things are watched than there are slots to count them in.
 *
 * A monitor stands for a cgroup, a guest or a task. A slot is a row of counts or a hardware id.
 * A monitor without a slot is charged to its lender, the lowest ancestor that has one, and a read
 * adds up a subtree, each slot once.
 *
 * The tree holds only the shape. Monitors are small integers, so whatever else belongs to one
 * (a name, a record for each package) lives in the caller's own arrays under the same index.
 * The caller owns all storage and does any locking. Nothing here recurses.
 */
#ifndef PMUSTAT_MONITOR_H
#define PMUSTAT_MONITOR_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMUSTAT_MONITOR_ROOT 0U
#define PMUSTAT_MONITOR_NONE UINT32_MAX
#define PMUSTAT_SLOT_NONE UINT32_MAX

/* Links, each PMUSTAT_MONITOR_NONE where there is no such monitor. Callers may read them. */
struct pmustat_monitor {
	uint32_t parent;
	uint32_t first_child, last_child;
	uint32_t previous_sibling, next_sibling;
};

struct pmustat_monitor_tree {
	struct pmustat_monitor *monitors;
	uint32_t capacity;
	uint32_t count; /* monitors in the tree, the root included */
	uint32_t used;	/* every monitor's index is below this */
	uint32_t spare; /* removed monitors, chained through next_sibling */
};

/* Start a tree that holds only the root. @capacity is at least 1. */
void pmustat_monitor_init(struct pmustat_monitor_tree *tree, struct pmustat_monitor *storage,
			  uint32_t capacity);

/* Carry on in larger @storage, which already holds a copy of the old, as after realloc(). */
void pmustat_monitor_grow(struct pmustat_monitor_tree *tree, struct pmustat_monitor *storage,
			  uint32_t capacity);

/* Whether @monitor, which may be any number, is in the tree. The other calls assume that it is. */
bool pmustat_monitor_exists(const struct pmustat_monitor_tree *tree, uint32_t monitor);

/* Add a last child to @parent. Return it, or PMUSTAT_MONITOR_NONE if the storage is full. */
uint32_t pmustat_monitor_add(struct pmustat_monitor_tree *tree, uint32_t parent);

/*
 * Make @monitor, with its subtree, the last child of @parent: this is how a new monitor adopts
 * those beneath it. Return false, changing nothing, if @parent is in that subtree.
 */
bool pmustat_monitor_move(struct pmustat_monitor_tree *tree, uint32_t monitor, uint32_t parent);

/* Remove @monitor and hand its children to its parent. Return false for the root, which stays. */
bool pmustat_monitor_remove(struct pmustat_monitor_tree *tree, uint32_t monitor);

/* Whether @monitor is @top or lies below it. */
bool pmustat_monitor_within(const struct pmustat_monitor_tree *tree, uint32_t top,
			    uint32_t monitor);

/*
 * Walk the subtree of @top, parents first, in linear time:
 *
 *	for (at = top; at != PMUSTAT_MONITOR_NONE; at = pmustat_monitor_next(tree, top, at))
 *
 * pmustat_monitor_skip() steps likewise, but leaves out everything below @at.
 */
uint32_t pmustat_monitor_next(const struct pmustat_monitor_tree *tree, uint32_t top, uint32_t at);
uint32_t pmustat_monitor_skip(const struct pmustat_monitor_tree *tree, uint32_t top, uint32_t at);

/*
 * Walk it children first, from pmustat_monitor_first_up() to @top. A monitor may be removed once
 * the step from it has been taken.
 */
uint32_t pmustat_monitor_first_up(const struct pmustat_monitor_tree *tree, uint32_t top);
uint32_t pmustat_monitor_next_up(const struct pmustat_monitor_tree *tree, uint32_t top,
				 uint32_t at);

typedef bool pmustat_monitor_test(const void *context, uint32_t monitor);

/* The lowest proper ancestor of @monitor that @has_slot accepts, or PMUSTAT_MONITOR_NONE. */
uint32_t pmustat_monitor_lender(const struct pmustat_monitor_tree *tree, uint32_t monitor,
				pmustat_monitor_test *has_slot, const void *context);

/* Free slots, handed out longest free first: a hardware id has then had most time to drain. */
struct pmustat_slot_pool {
	uint32_t *ring;
	uint32_t capacity;
	uint32_t head;
	uint32_t available;
};

/* Start with the @count slots from @first upwards free. @storage has room for @count. */
void pmustat_slot_pool_init(struct pmustat_slot_pool *pool, uint32_t *storage, uint32_t first,
			    uint32_t count);

/* Return a free slot, or PMUSTAT_SLOT_NONE. */
uint32_t pmustat_slot_take(struct pmustat_slot_pool *pool);

/* Give back a slot that was taken from this pool. */
void pmustat_slot_give(struct pmustat_slot_pool *pool, uint32_t slot);

#ifdef __cplusplus
}
#endif

#endif
