// SPDX-License-Identifier: MIT
// The occupancy core against a naive model, and against a cache whose true contents are known.
#include "rig.h"

#include <string.h>

#define MONITORS 12
#define OFF PMUSTAT_OCCUPANCY_OFF
#define UNUSED PMUSTAT_OCCUPANCY_UNUSED
#define ACTIVE PMUSTAT_OCCUPANCY_ACTIVE
#define DEP_IDLE PMUSTAT_OCCUPANCY_DEP_IDLE
#define DEP_DIRTY PMUSTAT_OCCUPANCY_DEP_DIRTY

static struct pmustat_occupancy *const occupancy = &rig.occupancy;

/* No lists and no cached lenders: every question is answered by a search. */
static struct model {
	bool exists[MONITORS], pinned[MONITORS];
	uint32_t parent[MONITORS];
	uint64_t tickets;
	struct package {
		struct record {
			enum pmustat_occupancy_state state;
			uint32_t id;
			uint64_t ticket, since_ns; /* a ticket is its place in line */
			bool filling;
		} records[MONITORS];
		uint32_t holder[RIG_IDS];
	} packages[RIG_PACKAGES];
} model;

static bool within(uint32_t top, uint32_t monitor)
{
	while (monitor != top && monitor != ROOT)
		monitor = model.parent[monitor];
	return monitor == top;
}

static uint32_t payer(const struct package *package, uint32_t monitor)
{
	while (package->records[monitor].state != ACTIVE)
		monitor = model.parent[monitor];
	return monitor;
}

/* The record with the lowest ticket among the waiting, or among those that can be robbed. */
static uint32_t first_in_line(const struct package *package, bool waiting)
{
	uint32_t first = NONE;

	for (uint32_t at = 1; at < MONITORS; at++) {
		const struct record *record = &package->records[at];

		if ((waiting ? record->state >= DEP_IDLE
			     : record->state == ACTIVE && !model.pinned[at]) &&
		    (first == NONE || record->ticket < package->records[first].ticket))
			first = at;
	}
	return first;
}

static uint32_t count_ids(const struct package *package, bool draining_only)
{
	uint32_t count = 0;

	for (uint32_t id = 0; id < occupancy->id_count; id++) {
		uint32_t holder = package->holder[id];

		count += holder != NONE &&
			 !(draining_only && package->records[holder].state == ACTIVE &&
			   package->records[holder].id == id);
	}
	return count;
}

/* Which free id it gets is the core's choice. */
static bool activate(uint32_t index, uint32_t monitor)
{
	struct package *package = &model.packages[index];
	uint32_t id = package->records[monitor].id;

	if (id == NO_ID) {
		if (rig.refuse_claims || count_ids(package, false) == occupancy->id_count)
			return false;
		id = pmustat_occupancy_view(occupancy, index, monitor).read_id;
		assert_in_range(id, 1, occupancy->id_count - 1);
		assert_int_equal(package->holder[id], NONE);
	}
	package->holder[id] = monitor;
	package->records[monitor] =
		(struct record){ ACTIVE, id, ++model.tickets, rig.now_ns, true };
	return true;
}

static void schedule(uint32_t index, uint32_t monitor)
{
	struct package *package = &model.packages[index];
	uint32_t id = pmustat_occupancy_schedule(occupancy, index, monitor);

	while (package->records[monitor].state == OFF)
		monitor = model.parent[monitor];
	if (package->records[monitor].state == UNUSED &&
	    (first_in_line(package, true) != NONE || !activate(index, monitor)))
		package->records[monitor] =
			(struct record){ DEP_IDLE, NO_ID, ++model.tickets, 0, 0 };
	assert_int_equal(id, package->records[payer(package, monitor)].id);
}

static void free_drained(uint32_t index)
{
	struct package *package = &model.packages[index];

	for (uint32_t id = 1; id < occupancy->id_count; id++) {
		struct record *record;

		if (package->holder[id] == NONE || rig.levels[index][id] || rig.faults[index][id])
			continue;
		record = &package->records[package->holder[id]];
		if (record->id == id && record->state == ACTIVE)
			continue;
		if (record->id == id) {
			record->state = DEP_IDLE;
			record->id = NO_ID;
		}
		package->holder[id] = NONE;
	}
}

static void rotate(uint32_t index)
{
	struct package *package = &model.packages[index];
	uint32_t at, idle = 0;

	pmustat_occupancy_rotate(occupancy, index);
	for (at = 0; at < MONITORS; at++)
		if (rig.now_ns - package->records[at].since_ns >= FILL_NS)
			package->records[at].filling = false;
	while ((at = first_in_line(package, true)) != NONE && package->records[at].id != NO_ID)
		activate(index, at);
	free_drained(index);
	while ((at = first_in_line(package, true)) != NONE && activate(index, at))
		;
	for (at = 0; at < MONITORS; at++)
		idle += package->records[at].state == DEP_IDLE;
	while ((at = first_in_line(package, false)) != NONE) {
		uint32_t draining = count_ids(package, true);

		if (draining >= idle || (draining && draining >= count_ids(package, false) / 4) ||
		    rig.now_ns - package->records[at].since_ns < SLICE_NS)
			break;
		package->records[at] = (struct record){ DEP_DIRTY, package->records[at].id,
							++model.tickets, 0, 0 };
	}
}

static void set_state(uint32_t monitor, enum pmustat_occupancy_state state)
{
	for (uint32_t index = 0; index < RIG_PACKAGES; index++)
		if (state == OFF || model.packages[index].records[monitor].state == OFF)
			model.packages[index].records[monitor] =
				(struct record){ .state = state, .id = NO_ID };
}

static void add(uint32_t parent)
{
	uint32_t monitor = pmustat_occupancy_add(occupancy, parent);

	if (monitor == NONE)
		return;
	model.exists[monitor] = true;
	model.parent[monitor] = parent;
	set_state(monitor, OFF);
}

static void drop(uint32_t monitor)
{
	pmustat_occupancy_remove(occupancy, monitor);
	set_state(monitor, OFF);
	model.exists[monitor] = false;
	for (uint32_t at = 0; at < MONITORS; at++)
		if (model.parent[at] == monitor)
			model.parent[at] = model.parent[monitor];
	for (uint32_t index = 0; index < RIG_PACKAGES; index++)
		for (uint32_t id = 0; id < occupancy->id_count; id++)
			if (model.packages[index].holder[id] == monitor)
				model.packages[index].holder[id] = model.parent[monitor];
}

static void adopt(uint32_t monitor, uint32_t other)
{
	bool siblings = monitor != other && model.parent[monitor] == model.parent[other];

	assert_int_equal(pmustat_occupancy_adopt(occupancy, monitor, other), siblings);
	if (siblings)
		model.parent[other] = monitor;
}

static enum pmustat_status expected_reading(uint32_t index, uint32_t top, uint64_t *sum)
{
	const struct package *package = &model.packages[index];
	enum pmustat_status status = PMUSTAT_EXACT;

	*sum = 0;
	if (package->records[top].state != ACTIVE && package->records[top].state != UNUSED)
		return PMUSTAT_IN_ANCESTOR;
	for (uint32_t id = 0; id < occupancy->id_count; id++) {
		if (package->holder[id] == NONE || !within(top, package->holder[id]))
			continue;
		if (rig.faults[index][id])
			return PMUSTAT_NOT_COUNTED;
		*sum += rig.levels[index][id];
	}
	for (uint32_t at = 1; at < MONITORS; at++)
		if (model.exists[at] && within(top, at) &&
		    !within(top, payer(package, model.parent[at])) &&
		    (package->records[at].filling || package->records[at].state >= DEP_IDLE))
			status = PMUSTAT_PARTIAL;
	return status;
}

static void compare(uint32_t index)
{
	const struct package *package = &model.packages[index];

	pmustat_occupancy_report(occupancy, index, 0, rig.samples, rig.readings);
	for (uint32_t at = 0; at < MONITORS; at++) {
		struct pmustat_occupancy_reading reading;
		struct pmustat_occupancy_view view;
		enum pmustat_status status;
		uint64_t sum;

		if (!model.exists[at])
			continue;
		view = pmustat_occupancy_view(occupancy, index, at);
		assert_int_equal(view.state, package->records[at].state);
		assert_int_equal(view.read_id, package->records[at].id);
		assert_int_equal(view.sched_id, view.state <= UNUSED
							? NO_ID
							: package->records[payer(package, at)].id);
		status = expected_reading(index, at, &sum);
		pmustat_occupancy_read(occupancy, index, at, 0, &reading);
		assert_int_equal(reading.status, status);
		assert_int_equal(reading.value, pmustat_status_has_number(status) ? sum : 0);
		assert_int_equal(rig.readings[at].status, status);
		assert_int_equal(rig.readings[at].value, reading.value);
		assert_int_equal(rig.readings[at].cause, reading.cause);
	}
	for (uint32_t id = 1; id < occupancy->id_count; id++)
		assert_int_equal(rig.claimed[index][id], package->holder[id] != NONE);
}

static uint32_t any_monitor(uint64_t *seed)
{
	uint32_t monitor;

	do
		monitor = random_below(seed, MONITORS);
	while (!model.exists[monitor]);
	return monitor;
}

static void random_step(uint64_t *seed)
{
	uint32_t monitor = any_monitor(seed), other = any_monitor(seed);
	uint32_t index = random_below(seed, RIG_PACKAGES), kind = random_below(seed, 32);
	uint32_t id = random_below(seed, occupancy->id_count);

	rig.refuse_claims = !random_below(seed, 8);
	if (kind < 3) {
		add(monitor);
	} else if (kind < 7) {
		model.pinned[monitor] = !random_below(seed, 8);
		pmustat_occupancy_start(occupancy, monitor, model.pinned[monitor]);
		set_state(monitor, UNUSED);
	} else if (kind < 15) {
		schedule(index, monitor);
	} else if (kind < 22) {
		rig.now_ns += random_below(seed, SLICE_NS);
		rotate(index);
	} else if (kind < 28) {
		rig.levels[index][id] = random_below(seed, 2) ? random_below(seed, 1000) : 0;
		rig.faults[index][id] = !random_below(seed, 16);
	} else if (monitor != ROOT && kind == 28) {
		drop(monitor);
	} else if (monitor != ROOT && kind == 29) {
		pmustat_occupancy_stop(occupancy, monitor);
		set_state(monitor, OFF);
	} else if (monitor != ROOT && other != ROOT) {
		adopt(monitor, other);
	}
}

static void random_operations_agree_with_the_model(UNUSED_STATE)
{
	for (uint64_t round = 0; round < 120; round++) {
		uint64_t seed = round;

		rig_reset(MONITORS, 1 + round % 12);
		occupancy->policy.patience_ns = UINT64_MAX;
		memset(&model, 0, sizeof(model));
		model.exists[ROOT] = true;
		for (uint32_t index = 0; index < RIG_PACKAGES; index++) {
			model.packages[index].records[ROOT].state = ACTIVE;
			for (uint32_t id = 1; id < RIG_IDS; id++)
				model.packages[index].holder[id] = NONE;
		}
		for (int step = 0; step < 600; step++) {
			random_step(&seed);
			compare(step % RIG_PACKAGES);
		}
	}
}

/* Each monitor holds 2^monitor bytes, or nothing; a refill tags them with the id it runs under. */
static void refill(uint32_t monitor, uint32_t *tags)
{
	if (tags[monitor] != NO_ID)
		rig.levels[0][tags[monitor]] -= 1U << monitor;
	tags[monitor] = pmustat_occupancy_schedule(occupancy, 0, monitor);
	rig.levels[0][tags[monitor]] += 1U << monitor;
}

/* Return the monitors that read exact, as a mask. */
static uint32_t check_against_the_truth(uint32_t busy)
{
	uint32_t exact = 0;

	pmustat_occupancy_report(occupancy, 0, 0, rig.samples, rig.readings);
	for (uint32_t top = 0; top < MONITORS; top++) {
		uint64_t truth = 0;

		for (uint32_t at = 0; at < MONITORS; at++)
			truth |= within(top, at) ? busy & 1U << at : 0;
		assert_int_equal(rig.readings[top].value & ~truth, 0);
		if (rig.readings[top].status != PMUSTAT_EXACT)
			continue;
		assert_int_equal(rig.readings[top].value, truth);
		exact |= 1U << top;
	}
	return exact;
}

static void exact_means_true_and_everyone_gets_a_turn(UNUSED_STATE)
{
	for (uint64_t round = 0; round < 200; round++) {
		uint64_t seed = round;
		uint32_t tags[MONITORS], busy = random_below(&seed, 1 << MONITORS), exact = 0;

		rig_reset(MONITORS, 2 + round % 8);
		for (uint32_t at = 1; at < MONITORS; at++) {
			model.parent[at] = random_below(&seed, at);
			assert_int_equal(rig_watch(model.parent[at], false), at);
		}
		for (uint32_t at = 0; at < MONITORS; at++)
			tags[at] = NO_ID;

		/* Every line is replaced within the fill time, but not all at once. */
		for (uint32_t tick = 0; tick < MONITORS * (SLICE_NS + FILL_NS + 2); tick++) {
			for (uint32_t at = 0; at < MONITORS; at++)
				if (busy >> at & 1 && (!tick || (tick + at) % FILL_NS == 0))
					refill(at, tags);
			rig.now_ns++;
			pmustat_occupancy_rotate(occupancy, 0);
			exact |= check_against_the_truth(busy);
		}
		assert_int_equal(exact & busy, busy);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_operations_agree_with_the_model),
		cmocka_unit_test(exact_means_true_and_everyone_gets_a_turn),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
