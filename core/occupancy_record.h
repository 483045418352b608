/* SPDX-License-Identifier: MIT */
/* What the parts of the occupancy core share: the published word, and one package's bookkeeping. */
#ifndef PMS_OCCUPANCY_RECORD_H
#define PMS_OCCUPANCY_RECORD_H

#include <pmustat/occupancy.h>

/*
 * The state is not stored: it follows from the two ids, so no reader can see them disagree.
 *
 *	          sched     read
 *	Off       none      none
 *	Unused    none      0, as a mark
 *	Active    r         r
 *	Dep_Idle  lender's  none
 *	Dep_Dirty lender's  its former id
 *
 * The word has 32 bits, and is only loaded and stored, so that no target needs a helper library.
 */
#define NO_ID PMUSTAT_OCCUPANCY_NO_ID
#define WORD_READ_SHIFT 13
#define WORD_FILLING (UINT32_C(1) << 26)
#define WORD_BRANCH (UINT32_C(1) << 27) /* more ids than its own may count for it */

#define LEVEL_UNKNOWN UINT64_MAX

enum id_use {
	ID_FREE,
	ID_ACTIVE,
	ID_DIRTY,   /* its holder is Dep_Dirty, and may take it back */
	ID_RETIRED, /* its owner has stopped */
};

/* One package of one tree. */
struct package_ref {
	struct pmustat_occupancy *occupancy;
	const struct pmustat_monitor_tree *tree;
	struct pmustat_occupancy_package *package;
	struct pmustat_occupancy_id *ids;
	uint32_t index;
};

static inline struct package_ref package_ref(struct pmustat_occupancy *occupancy, uint32_t package)
{
	return (struct package_ref){
		.occupancy = occupancy,
		.tree = occupancy->tree,
		.package = &occupancy->packages[package],
		.ids = &occupancy->ids[(uintptr_t)package * occupancy->id_count],
		.index = package,
	};
}

static inline void package_lock(const struct package_ref *ref)
{
	if (ref->occupancy->ops->lock)
		ref->occupancy->ops->lock(ref->occupancy->context, ref->index);
}

static inline void package_unlock(const struct package_ref *ref)
{
	if (ref->occupancy->ops->unlock)
		ref->occupancy->ops->unlock(ref->occupancy->context, ref->index);
}

static inline uint64_t package_now_ns(const struct package_ref *ref)
{
	return ref->occupancy->ops->now_ns(ref->occupancy->context);
}

static inline int package_read(const struct package_ref *ref, uint32_t id, uint32_t channel,
			       uint64_t *value)
{
	return ref->occupancy->ops->read(ref->occupancy->context, ref->index, id, channel, value);
}

static inline struct pmustat_occupancy_record *record_at(const struct pmustat_occupancy *occupancy,
							 uint32_t package, uint32_t monitor)
{
	return &occupancy->records[(uintptr_t)monitor * occupancy->package_count + package];
}

static inline struct pmustat_occupancy_record *record_of(const struct package_ref *ref,
							 uint32_t monitor)
{
	return record_at(ref->occupancy, ref->index, monitor);
}

static inline uint32_t load(const uint32_t *atomic)
{
	return __atomic_load_n(atomic, __ATOMIC_SEQ_CST);
}

static inline uint32_t word_of(const struct package_ref *ref, uint32_t monitor)
{
	return load(&record_of(ref, monitor)->word);
}

static inline uint32_t word_sched(uint32_t word)
{
	return word & NO_ID;
}

static inline uint32_t word_read(uint32_t word)
{
	return word >> WORD_READ_SHIFT & NO_ID;
}

static inline enum pmustat_occupancy_state word_state(uint32_t word)
{
	if (word_sched(word) == NO_ID)
		return word_read(word) == NO_ID ? PMUSTAT_OCCUPANCY_OFF : PMUSTAT_OCCUPANCY_UNUSED;
	if (word_read(word) == NO_ID)
		return PMUSTAT_OCCUPANCY_DEP_IDLE;
	return word_read(word) == word_sched(word) ? PMUSTAT_OCCUPANCY_ACTIVE
						   : PMUSTAT_OCCUPANCY_DEP_DIRTY;
}

static inline bool word_has_id(uint32_t word)
{
	return word_sched(word) != NO_ID && word_read(word) != NO_ID;
}

static inline bool word_borrows(uint32_t word)
{
	return word_sched(word) != NO_ID && word_read(word) != word_sched(word);
}

/* The transitions, each under the package's lock. */

/* Unused or dependent to Active. Dep_Dirty takes back its id; others fail if none is to be had. */
bool pms_occupancy_activate(const struct package_ref *ref, uint32_t monitor);

/* Active to Dep_Dirty, at the end of the queue. */
void pms_occupancy_steal(const struct package_ref *ref, uint32_t monitor);

/* Free a dirty or retired id. A Dep_Dirty holder turns Dep_Idle and keeps its place. */
void pms_occupancy_free(const struct package_ref *ref, uint32_t id);

/* An Active record's id is no longer new. */
void pms_occupancy_filled(const struct package_ref *ref, uint32_t monitor);

#endif
