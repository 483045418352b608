// SPDX-License-Identifier: MIT
// Adding up occupancy over subtrees, while ids may be changing hands.
#include "occupancy_record.h"

#include <pmustat/core/count.h>

#define NONE PMUSTAT_MONITOR_NONE
#define ROOT PMUSTAT_MONITOR_ROOT

/* Ids change hands about once a second, so even a second attempt is rare. */
#define ATTEMPTS 8

#define SET_WORDS (PMUSTAT_OCCUPANCY_IDS_MAX / 32)

struct id_set {
	uint32_t bits[SET_WORDS];
};

static void set_clear(const struct package_ref *ref, struct id_set *set)
{
	for (uint32_t id = 0; id < ref->occupancy->id_count; id += 32)
		set->bits[id / 32] = 0;
}

static void set_add(struct id_set *set, uint32_t id)
{
	set->bits[id / 32] |= UINT32_C(1) << id % 32;
}

static bool set_has(const struct id_set *set, uint32_t id)
{
	return set->bits[id / 32] >> id % 32 & 1;
}

static void add_sample(struct pmustat_occupancy_reading *sum, uint64_t value, int error)
{
	if (!error)
		sum->value = pmustat_count_add(sum->value, value);
	else if (!sum->error)
		sum->error = error;
}

static void add_id(const struct package_ref *ref, uint32_t id, uint32_t channel,
		   struct pmustat_occupancy_reading *sum)
{
	uint64_t value = 0;
	int error = package_read(ref, id, channel, &value);

	add_sample(sum, value, error);
}

static bool has_data(uint32_t word)
{
	return word_state(word) == PMUSTAT_OCCUPANCY_ACTIVE ||
	       word_state(word) == PMUSTAT_OCCUPANCY_UNUSED;
}

/*
 * A sum misses the lines that its subtree has filled under an id from outside it. Nothing is missed
 * below an Active record, whose descendants borrow its id; something always is at a borrower. For a
 * record that has not run, it depends on its children.
 */
static bool runs(uint32_t word)
{
	return word_sched(word) != NO_ID;
}

static enum pmustat_occupancy_cause cause_of(uint32_t word)
{
	if (word_borrows(word))
		return PMUSTAT_OCCUPANCY_BORROWERS;
	return word & WORD_FILLING ? PMUSTAT_OCCUPANCY_FILLING : PMUSTAT_OCCUPANCY_WHOLE;
}

static void add_cause(struct pmustat_occupancy_reading *sum, enum pmustat_occupancy_cause cause)
{
	if (cause > sum->cause)
		sum->cause = cause;
}

/* Member by member: some compilers turn a copy of the whole into a call to memcpy(). */
static void reset(struct pmustat_occupancy_reading *reading, enum pmustat_status status,
		  enum pmustat_occupancy_cause cause, int error)
{
	reading->value = 0;
	reading->status = status;
	reading->cause = cause;
	reading->error = error;
}

/* Turn the sum of a subtree into the reading of its top. */
static void set_status(uint32_t word, struct pmustat_occupancy_reading *sum)
{
	if (word_borrows(word))
		reset(sum, PMUSTAT_IN_ANCESTOR, PMUSTAT_OCCUPANCY_WAITING, 0);
	else if (!has_data(word))
		reset(sum, PMUSTAT_IN_ANCESTOR, PMUSTAT_OCCUPANCY_UNMONITORED, 0);
	else if (sum->error)
		reset(sum, PMUSTAT_NOT_COUNTED, PMUSTAT_OCCUPANCY_FAULT, sum->error);
	else if (sum->cause)
		sum->status = PMUSTAT_PARTIAL;
}

/* No id leaves a record without a store to its word, so checking the record validates the read. */
static bool read_leaf(const struct package_ref *ref, uint32_t top, uint32_t channel,
		      struct pmustat_occupancy_reading *reading)
{
	const struct pmustat_occupancy_record *record = record_of(ref, top);
	uint32_t changes = load(&record->changes);
	uint32_t word = load(&record->word);

	if (has_data(word) && word & WORD_BRANCH)
		return false;
	if (word_state(word) == PMUSTAT_OCCUPANCY_ACTIVE)
		add_id(ref, word_read(word), channel, reading);
	add_cause(reading, cause_of(word));
	set_status(word, reading);
	return load(&record->word) == word && load(&record->changes) == changes;
}

/* Nothing is pruned: an id may be held far below a monitor that has none. */
static void collect_ids(const struct package_ref *ref, uint32_t top, struct id_set *set)
{
	bool retired_ids = false;

	set_clear(ref, set);
	for (uint32_t at = top; at != NONE; at = pmustat_monitor_next(ref->tree, top, at)) {
		uint32_t word = word_of(ref, at);

		if (word_has_id(word))
			set_add(set, word_read(word));
		retired_ids |= record_of(ref, at)->retired_ids != 0;
	}
	for (uint32_t id = 1; retired_ids && id < ref->occupancy->id_count; id++)
		if (ref->ids[id].use == ID_RETIRED &&
		    pmustat_monitor_within(ref->tree, top, ref->ids[id].holder))
			set_add(set, id);
}

static void collect_causes(const struct package_ref *ref, uint32_t top,
			   struct pmustat_occupancy_reading *sum)
{
	for (uint32_t at = top; at != NONE;) {
		uint32_t word = word_of(ref, at);

		add_cause(sum, cause_of(word));
		at = runs(word) ? pmustat_monitor_skip(ref->tree, top, at)
				: pmustat_monitor_next(ref->tree, top, at);
	}
}

static bool read_branch(const struct package_ref *ref, uint32_t top, uint32_t channel,
			struct pmustat_occupancy_reading *reading)
{
	uint32_t generation, word;
	struct id_set set;
	bool settled;

	package_lock(ref);
	generation = ref->package->generation;
	word = word_of(ref, top);
	if (!has_data(word)) {
		package_unlock(ref);
		set_status(word, reading);
		return true;
	}
	collect_ids(ref, top, &set);
	collect_causes(ref, top, reading);
	package_unlock(ref);

	for (uint32_t id = 0; id < ref->occupancy->id_count; id++)
		if (set_has(&set, id))
			add_id(ref, id, channel, reading);
	set_status(word, reading);

	package_lock(ref);
	settled = ref->package->generation == generation;
	package_unlock(ref);
	return settled;
}

void pmustat_occupancy_read(struct pmustat_occupancy *occupancy, uint32_t package, uint32_t top,
			    uint32_t channel, struct pmustat_occupancy_reading *reading)
{
	struct package_ref ref = package_ref(occupancy, package);

	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		reset(reading, PMUSTAT_EXACT, PMUSTAT_OCCUPANCY_WHOLE, 0);
		if (word_of(&ref, top) & WORD_BRANCH ? read_branch(&ref, top, channel, reading)
						     : read_leaf(&ref, top, channel, reading))
			return;
	}
	reset(reading, PMUSTAT_NOT_COUNTED, PMUSTAT_OCCUPANCY_UNSETTLED, 0);
}

/* Drops the lock while it reads. Return whether every id stayed with its holder. */
static bool sample_ids(const struct package_ref *ref, uint32_t channel,
		       struct pmustat_occupancy_sample *samples)
{
	uint32_t generation = ref->package->generation;
	uint32_t count = ref->occupancy->id_count;
	struct id_set set;

	set_clear(ref, &set);
	for (uint32_t id = 0; id < count; id++)
		if (ref->ids[id].use != ID_FREE)
			set_add(&set, id);
	package_unlock(ref);
	for (uint32_t id = 0; id < count; id++)
		if (set_has(&set, id))
			samples[id].error = package_read(ref, id, channel, &samples[id].value);
	package_lock(ref);
	return ref->package->generation == generation;
}

/* Children come first, so each sum is complete when it is passed up and gets its status. */
static void add_up(const struct package_ref *ref, const struct pmustat_occupancy_sample *samples,
		   struct pmustat_occupancy_reading *readings)
{
	const struct pmustat_monitor_tree *tree = ref->tree;

	for (uint32_t id = 0; id < ref->occupancy->id_count; id++)
		if (ref->ids[id].use != ID_FREE)
			add_sample(&readings[ref->ids[id].holder], samples[id].value,
				   samples[id].error);

	for (uint32_t at = pmustat_monitor_first_up(tree, ROOT); at != NONE;
	     at = pmustat_monitor_next_up(tree, ROOT, at)) {
		struct pmustat_occupancy_reading *sum = &readings[at];
		uint32_t word = word_of(ref, at);

		if (runs(word))
			sum->cause = cause_of(word);
		if (at != ROOT) {
			add_sample(&readings[tree->monitors[at].parent], sum->value, sum->error);
			add_cause(&readings[tree->monitors[at].parent], sum->cause);
		}
		set_status(word, sum);
	}
}

void pmustat_occupancy_report(struct pmustat_occupancy *occupancy, uint32_t package,
			      uint32_t channel, struct pmustat_occupancy_sample *samples,
			      struct pmustat_occupancy_reading *readings)
{
	struct package_ref ref = package_ref(occupancy, package);
	bool settled = false;

	package_lock(&ref);
	for (int attempt = 0; !settled && attempt < ATTEMPTS; attempt++)
		settled = sample_ids(&ref, channel, samples);
	for (uint32_t at = 0; at < ref.tree->used; at++)
		reset(&readings[at], settled ? PMUSTAT_EXACT : PMUSTAT_NOT_COUNTED,
		      settled ? PMUSTAT_OCCUPANCY_WHOLE : PMUSTAT_OCCUPANCY_UNSETTLED, 0);
	if (settled)
		add_up(&ref, samples, readings);
	package_unlock(&ref);
}
