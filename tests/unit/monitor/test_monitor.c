// SPDX-License-Identifier: MIT
// The monitor tree against a naive model that knows only each monitor's parent.
#include <pmustat/monitor.h>
#include <string.h>

#include "../core/check.h"

#define NONE PMUSTAT_MONITOR_NONE
#define ROOT PMUSTAT_MONITOR_ROOT

enum {
	MONITORS = 40,
	SLOTS = 8
};

struct world {
	struct pmustat_monitor storage[MONITORS];
	struct pmustat_monitor_tree tree;
	uint32_t ring[SLOTS], slots[MONITORS];
	struct pmustat_slot_pool pool;

	/* The model. */
	bool exists[MONITORS], has_slot[MONITORS];
	uint32_t parent[MONITORS];
	uint64_t seed;
};

static void create(struct world *world, uint64_t seed)
{
	memset(world, 0, sizeof(*world));
	world->seed = seed;
	pmustat_monitor_init(&world->tree, world->storage, MONITORS);
	pmustat_slot_pool_init(&world->pool, world->ring, 0, SLOTS);
	world->slots[ROOT] = pmustat_slot_take(&world->pool);
	world->exists[ROOT] = world->has_slot[ROOT] = true;
	world->parent[ROOT] = NONE;
}

static uint32_t pick(struct world *world)
{
	uint32_t monitor;

	do
		monitor = random_below(&world->seed, MONITORS);
	while (!world->exists[monitor]);
	return monitor;
}

static bool model_within(const struct world *world, uint32_t top, uint32_t monitor)
{
	for (; monitor != NONE && world->exists[monitor]; monitor = world->parent[monitor])
		if (monitor == top)
			return true;
	return false;
}

static uint32_t model_payer(const struct world *world, uint32_t monitor)
{
	while (!world->has_slot[monitor])
		monitor = world->parent[monitor];
	return monitor;
}

static uint32_t count_true(const bool *flags)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < MONITORS; i++)
		count += flags[i];
	return count;
}

static void add(struct world *world, uint32_t parent)
{
	uint32_t monitor = pmustat_monitor_add(&world->tree, parent);

	assert_int_equal(monitor == NONE, count_true(world->exists) == MONITORS);
	if (monitor == NONE)
		return;
	assert_false(world->exists[monitor]);
	world->slots[monitor] = PMUSTAT_SLOT_NONE;
	world->exists[monitor] = true;
	world->parent[monitor] = parent;
}

static void grant(struct world *world, uint32_t monitor)
{
	if (world->has_slot[monitor])
		return;
	world->slots[monitor] = pmustat_slot_take(&world->pool);
	world->has_slot[monitor] = count_true(world->has_slot) < SLOTS;
	assert_int_equal(world->slots[monitor] != PMUSTAT_SLOT_NONE, world->has_slot[monitor]);
}

static void retire(struct world *world, uint32_t monitor)
{
	if (monitor == ROOT || !world->has_slot[monitor])
		return;
	pmustat_slot_give(&world->pool, world->slots[monitor]);
	world->slots[monitor] = PMUSTAT_SLOT_NONE;
	world->has_slot[monitor] = false;
}

static void drop(struct world *world, uint32_t monitor)
{
	retire(world, monitor);
	assert_int_equal(pmustat_monitor_remove(&world->tree, monitor), monitor != ROOT);
	if (monitor == ROOT)
		return;
	for (uint32_t i = 0; i < MONITORS; i++)
		if (world->exists[i] && world->parent[i] == monitor)
			world->parent[i] = world->parent[monitor];
	world->exists[monitor] = false;
	world->parent[monitor] = NONE;
}

static void move(struct world *world, uint32_t monitor)
{
	uint32_t parent = pick(world);
	bool allowed = !model_within(world, monitor, parent);

	assert_int_equal(pmustat_monitor_move(&world->tree, monitor, parent), allowed);
	if (allowed)
		world->parent[monitor] = parent;
}

/* Each walk visits exactly the subtree, once, with parents on the promised side. */
static void check_walks(const struct world *world, uint32_t top)
{
	const struct pmustat_monitor_tree *tree = &world->tree;
	bool down[MONITORS] = { 0 }, up[MONITORS] = { 0 };

	for (uint32_t at = top; at != NONE; at = pmustat_monitor_next(tree, top, at)) {
		uint32_t past = pmustat_monitor_skip(tree, top, at);

		assert_true(!down[at] && (at == top || down[world->parent[at]]));
		down[at] = true;
		assert_true(past == NONE || (!down[past] && !model_within(world, at, past)));
	}
	for (uint32_t at = pmustat_monitor_first_up(tree, top); at != NONE;
	     at = pmustat_monitor_next_up(tree, top, at)) {
		assert_true(!up[at] && (at == top || !up[world->parent[at]]));
		up[at] = true;
	}
	for (uint32_t i = 0; i < MONITORS; i++)
		assert_true(down[i] == model_within(world, top, i) && up[i] == down[i]);
}

static bool has_slot(const void *world, uint32_t monitor)
{
	return ((const struct world *)world)->slots[monitor] != PMUSTAT_SLOT_NONE;
}

static void check_lender(const struct world *world, uint32_t monitor)
{
	assert_int_equal(pmustat_monitor_lender(&world->tree, monitor, has_slot, world),
			 monitor == ROOT ? NONE : model_payer(world, world->parent[monitor]));
}

static void random_operations_agree_with_the_model(UNUSED_STATE)
{
	static void (*const operations[])(struct world *, uint32_t) = {
		add, add, grant, grant, retire, drop, move,
	};
	struct world world;

	for (uint64_t seed = 1; seed <= 40; seed++) {
		create(&world, seed);
		for (int step = 0; step < 600; step++) {
			uint32_t monitor = pick(&world);

			operations[random_below(&world.seed, LENGTH(operations))](&world, monitor);
			assert_int_equal(world.tree.count, count_true(world.exists));
			check_walks(&world, pick(&world));
			for (uint32_t i = 0; i < MONITORS; i++) {
				assert_int_equal(pmustat_monitor_exists(&world.tree, i),
						 world.exists[i]);
				if (world.exists[i])
					check_lender(&world, i);
			}
		}
	}
}

static void slots_come_back_longest_free_first(UNUSED_STATE)
{
	struct pmustat_slot_pool pool;
	uint32_t ring[3];

	pmustat_slot_pool_init(&pool, ring, 1, 3);
	assert_int_equal(pmustat_slot_take(&pool), 1);
	assert_int_equal(pmustat_slot_take(&pool), 2);
	pmustat_slot_give(&pool, 2);
	pmustat_slot_give(&pool, 1);
	assert_int_equal(pmustat_slot_take(&pool), 3);
	assert_int_equal(pmustat_slot_take(&pool), 2);
	assert_int_equal(pmustat_slot_take(&pool), 1);
	assert_int_equal(pmustat_slot_take(&pool), PMUSTAT_SLOT_NONE);
}

static void a_grown_tree_may_be_deeper_than_any_stack(UNUSED_STATE)
{
	enum {
		DEPTH = 200000
	};
	static struct pmustat_monitor large[DEPTH];
	struct pmustat_monitor small[2];
	struct pmustat_monitor_tree tree;
	uint32_t leaf, visited = 0;

	pmustat_monitor_init(&tree, small, LENGTH(small));
	leaf = pmustat_monitor_add(&tree, ROOT);
	assert_int_equal(pmustat_monitor_add(&tree, leaf), NONE);
	memcpy(large, small, sizeof(small));
	pmustat_monitor_grow(&tree, large, DEPTH);
	while (tree.count < DEPTH)
		leaf = pmustat_monitor_add(&tree, leaf);

	assert_int_equal(pmustat_monitor_first_up(&tree, ROOT), leaf);
	for (uint32_t at = leaf; at != NONE; at = pmustat_monitor_next_up(&tree, ROOT, at))
		visited++;
	assert_int_equal(visited, DEPTH);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_operations_agree_with_the_model),
		cmocka_unit_test(slots_come_back_longest_free_first),
		cmocka_unit_test(a_grown_tree_may_be_deeper_than_any_stack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
