// SPDX-License-Identifier: MIT
// The occupancy core's rules, one at a time.
#include "rig.h"

static struct pmustat_occupancy *const occupancy = &rig.occupancy;

static uint32_t run(uint32_t monitor)
{
	return pmustat_occupancy_schedule(occupancy, 0, monitor);
}

static uint32_t running(uint32_t parent, bool pinned, uint64_t level)
{
	uint32_t monitor = rig_watch(parent, pinned);

	rig.levels[0][run(monitor)] += level;
	return monitor;
}

static void pass(uint64_t time_ns)
{
	rig.now_ns += time_ns;
	pmustat_occupancy_rotate(occupancy, 0);
}

static struct pmustat_occupancy_reading read_top(uint32_t top)
{
	struct pmustat_occupancy_reading reading;

	pmustat_occupancy_read(occupancy, 0, top, PMUSTAT_OCCUPANCY_LEVEL, &reading);
	return reading;
}

#define assert_state(monitor, expected)                                       \
	assert_int_equal(pmustat_occupancy_view(occupancy, 0, monitor).state, \
			 PMUSTAT_OCCUPANCY_##expected)

#define assert_reads(top, amount, expected, why)                          \
	do {                                                              \
		struct pmustat_occupancy_reading reading = read_top(top); \
		assert_int_equal(reading.status, PMUSTAT_##expected);     \
		assert_int_equal(reading.cause, PMUSTAT_OCCUPANCY_##why); \
		assert_int_equal(reading.value, amount);                  \
	} while (0)

static void impossible_sizes_are_refused(UNUSED_STATE)
{
	rig_reset(2, 4);
	assert_int_not_equal(pmustat_occupancy_add(occupancy, ROOT), NONE);
	assert_int_equal(pmustat_occupancy_add(occupancy, ROOT), NONE);
	occupancy->id_count = PMUSTAT_OCCUPANCY_IDS_MAX + 1;
	assert_false(pmustat_occupancy_init(occupancy));
	occupancy->id_count = 0;
	assert_false(pmustat_occupancy_init(occupancy));
}

static void a_new_id_is_partial_until_it_has_filled(UNUSED_STATE)
{
	uint32_t monitor;

	rig_reset(4, 4);
	monitor = pmustat_occupancy_add(occupancy, ROOT);
	assert_reads(monitor, 0, IN_ANCESTOR, UNMONITORED);
	rig.levels[0][0] = 999;
	pmustat_occupancy_start(occupancy, monitor, false);
	assert_reads(monitor, 0, EXACT, WHOLE);
	rig.levels[0][run(monitor)] = 5;
	pass(FILL_NS - 1);
	assert_reads(monitor, 5, PARTIAL, FILLING);
	pass(1);
	assert_reads(monitor, 5, EXACT, WHOLE);
	assert_int_equal(pmustat_occupancy_view(occupancy, 1, monitor).state,
			 PMUSTAT_OCCUPANCY_UNUSED);
}

static void a_stolen_id_counts_for_ancestors_until_it_drains(UNUSED_STATE)
{
	uint32_t top, first, second, id;

	rig_reset(4, 3);
	top = running(ROOT, true, 100);
	first = running(top, false, 20);
	second = running(top, false, 3);
	id = run(first);
	assert_reads(second, 0, IN_ANCESTOR, WAITING);
	pass(SLICE_NS - 1);
	assert_state(first, ACTIVE);
	pass(1);
	pass(1);
	assert_state(first, DEP_DIRTY);
	assert_int_equal(run(first), run(top));
	assert_reads(first, 0, IN_ANCESTOR, WAITING);
	assert_reads(top, 123, EXACT, WHOLE);

	rig.levels[0][id] = 0;
	pass(1);
	assert_state(first, DEP_IDLE);
	assert_int_equal(run(second), id);
}

static void borrowers_make_an_unused_top_partial(UNUSED_STATE)
{
	uint32_t top, owner;

	rig_reset(8, 2);
	top = rig_watch(ROOT, false);
	owner = running(top, true, 20);
	running(owner, false, 3);
	pass(FILL_NS);
	assert_reads(top, 23, EXACT, WHOLE);
	running(top, false, 400);
	assert_reads(top, 23, PARTIAL, BORROWERS);
	assert_reads(ROOT, 423, EXACT, WHOLE);
}

static void a_removed_monitors_lines_count_for_its_parent(UNUSED_STATE)
{
	uint32_t top, child, id;

	rig_reset(4, 4);
	top = running(ROOT, false, 100);
	child = running(top, false, 20);
	id = run(child);
	pmustat_occupancy_remove(occupancy, child);
	pass(FILL_NS);
	assert_reads(top, 120, EXACT, WHOLE);
	assert_int_equal(pmustat_occupancy_holder(occupancy, 0, id), top);

	occupancy->policy.residue_max = 20;
	pass(PATIENCE_NS);
	assert_true(rig.claimed[0][id]);
	pass(UINT64_C(100) * PATIENCE_NS);
	assert_false(rig.claimed[0][id]);
}

static void a_residue_is_accepted_only_when_overdue_and_within_the_limit(UNUSED_STATE)
{
	uint32_t first, second, id;

	rig_reset(4, 2);
	occupancy->policy.residue_max = 7;
	first = running(ROOT, false, 8);
	id = run(first);
	rig.now_ns += SLICE_NS;
	second = running(ROOT, false, 0);
	pass(0);
	rig.levels[0][id] = 7;
	pass(PATIENCE_NS - 1);
	assert_state(first, DEP_DIRTY);
	rig.levels[0][id] = 8;
	pass(1);
	assert_state(first, DEP_DIRTY);
	rig.levels[0][id] = 7;
	pass(0);
	assert_state(second, ACTIVE);
}

static void an_id_that_never_drains_does_not_stop_the_rotation(UNUSED_STATE)
{
	uint32_t stuck, waiter;

	rig_reset(4, 3);
	stuck = running(ROOT, false, 1000);
	running(ROOT, false, 0);
	waiter = running(ROOT, false, 0);
	pass(PATIENCE_NS);
	assert_state(stuck, DEP_DIRTY);
	for (int round = 0; round < 20 && run(stuck) == 0; round++)
		pass(PATIENCE_NS);
	assert_state(stuck, ACTIVE);
	pass(1);
	assert_state(waiter, ACTIVE);
}

static void a_refused_id_is_asked_for_again(UNUSED_STATE)
{
	uint32_t first, second;

	rig_reset(4, 2);
	rig.refuse_claims = true;
	first = running(ROOT, false, 0);
	rig.refuse_claims = false;
	second = running(ROOT, false, 0);
	assert_state(second, DEP_IDLE);
	pass(0);
	assert_state(first, ACTIVE);
}

static uint32_t victim, thief;

/* Between two reads, the victim's id goes to a monitor outside the subtree, which fills it. */
static void hand_over(void)
{
	uint32_t id = run(victim);

	rig.after_read = NULL;
	rig.levels[0][id] = 0;
	pass(SLICE_NS);
	pass(0);
	assert_int_equal(run(thief), id);
	rig.levels[0][id] = 5000;
}

static uint32_t stage_a_hand_over(void)
{
	uint32_t top;

	rig_reset(4, 3);
	top = running(ROOT, true, 100);
	victim = running(top, false, 20);
	thief = running(ROOT, false, 0);
	rig.after_read = hand_over;
	return top;
}

static void an_id_that_changes_hands_during_a_read_is_not_counted(UNUSED_STATE)
{
	uint32_t top = stage_a_hand_over();

	assert_reads(top, 100, EXACT, WHOLE);
	stage_a_hand_over();
	assert_reads(victim, 0, IN_ANCESTOR, WAITING);
	top = stage_a_hand_over();
	pmustat_occupancy_report(occupancy, 0, 0, rig.samples, rig.readings);
	assert_int_equal(rig.readings[top].value, 100);
	assert_int_equal(rig.readings[thief].value, 5000);
}

static void restart_victim(void)
{
	rig.after_read = NULL;
	pmustat_occupancy_stop(occupancy, victim);
	pass(0);
	pmustat_occupancy_start(occupancy, victim, false);
	run(victim);
	rig.after_read = restart_victim;
}

static void a_read_that_never_settles_gives_no_number(UNUSED_STATE)
{
	rig_reset(4, 2);
	victim = running(ROOT, false, 0);
	rig.after_read = restart_victim;
	assert_reads(victim, 0, NOT_COUNTED, UNSETTLED);
	pmustat_occupancy_report(occupancy, 0, 0, rig.samples, rig.readings);
	assert_int_equal(rig.readings[victim].cause, PMUSTAT_OCCUPANCY_UNSETTLED);
}

static void large_trees_read_each_id_once_and_leaves_without_a_lock(UNUSED_STATE)
{
	uint32_t leaf, deepest = ROOT;

	rig_reset(RIG_MONITORS, RIG_IDS);
	leaf = running(ROOT, false, 1);
	while (rig.tree.count < RIG_MONITORS)
		deepest = running(deepest, false, 1);

	pmustat_occupancy_report(occupancy, 0, 0, rig.samples, rig.readings);
	assert_int_equal(rig.readings[ROOT].value, RIG_MONITORS - 1);
	assert_reads(ROOT, RIG_MONITORS - 1, EXACT, WHOLE);
	for (uint32_t id = 0; id < RIG_IDS; id++)
		assert_int_equal(rig.reads[id], 2);

	rig.locks_taken = 0;
	assert_reads(leaf, 1, PARTIAL, FILLING);
	assert_int_equal(rig.reads[run(leaf)], 3);
	assert_int_equal(run(deepest), RIG_IDS - 1);
	assert_int_equal(rig.locks_taken, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(impossible_sizes_are_refused),
		cmocka_unit_test(a_new_id_is_partial_until_it_has_filled),
		cmocka_unit_test(a_stolen_id_counts_for_ancestors_until_it_drains),
		cmocka_unit_test(borrowers_make_an_unused_top_partial),
		cmocka_unit_test(a_removed_monitors_lines_count_for_its_parent),
		cmocka_unit_test(a_residue_is_accepted_only_when_overdue_and_within_the_limit),
		cmocka_unit_test(an_id_that_never_drains_does_not_stop_the_rotation),
		cmocka_unit_test(a_refused_id_is_asked_for_again),
		cmocka_unit_test(an_id_that_changes_hands_during_a_read_is_not_counted),
		cmocka_unit_test(a_read_that_never_settles_gives_no_number),
		cmocka_unit_test(large_trees_read_each_id_once_and_leaves_without_a_lock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
