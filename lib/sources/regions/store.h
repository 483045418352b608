/* SPDX-License-Identifier: MIT */
/*
 * The memory in which threads record their regions. Under `pmustat --regions` all the command's
 * processes share it, so it holds offsets and no pointers. A writer may be killed at any moment:
 * nobody waits for a lock in it, and each change takes effect with one store.
 */
#ifndef LIB_SOURCES_REGIONS_STORE_H
#define LIB_SOURCES_REGIONS_STORE_H

#include <pthread.h>

#include "base/atomic.h"
#include "base/memory.h"

#define PMS_CHUNK_BITS 20
#define PMS_CHUNKS 1024

/* For a word that only the caller writes. */
#define pms_increment(word) pms_publish(word, *(word) + 1)

/* Why some threads' calls are in no row. */
enum pms_loss {
	PMS_LOST_NOTHING,
	PMS_LOST_VERSION,
	PMS_LOST_ROOM,
	PMS_LOST_COUNTERS,
	PMS_LOST_NESTING, /* only in a private store */
};

struct pms_store_header {
	uint32_t layout, loss; /* these two never move */
	uint32_t used;
	uint32_t kept_slots; /* an exited thread's slot is used again only past this many */
	uint32_t slot_count, thread_count;
	uint32_t newest_slot, next_to_try, newest_node;
	uint32_t events, columns; /* see events.h */
	uint32_t switches;	  /* how often the reader has cut the open calls */
	uint32_t child_was_cut;	  /* a forked child has left out a call that it inherited */
};

/* One thread's tree of regions. When the thread has gone, another takes it over and adds to it. */
struct pms_slot {
	uint64_t owner;	  /* a serial number << 32 | the tid; 0 while it changes hands */
	uint64_t name[2]; /* the thread's */
	uint32_t previous, newest_node, children;
	uint32_t taken;	       /* in a private store */
	pthread_mutex_t alive; /* in a shared one: robust, so that the kernel frees it */
};

/* A tally is the number of calls, and then these for each column. */
enum {
	PMS_RAW,
	PMS_SELF,
	PMS_ENABLED,
	PMS_RUNNING,
	PMS_CELL_WORDS
};

/* Counts of what went wrong. One for each column follows: calls that lack its count. */
enum {
	PMS_UNENDED,
	PMS_UNBEGUN,
	PMS_TOO_DEEP,
	PMS_FORKED,
	PMS_FAULT_KINDS
};

/*
 * One path in one slot. Its words are two tallies, the faults, and a base; its name follows. The
 * owner adds a call to one tally while it writes the other, and then advances the sequence. The
 * base is a tally and the faults, as they stood when the owner took the slot.
 */
struct pms_node {
	uint32_t sequence; /* its lowest bit chooses the tally that is complete */
	uint32_t begun;	   /* sequence + 1 while a call is open; see also pms_node_cut() */
	uint32_t children; /* a binary tree, branching on the bits of the name's hash */
	uint32_t branch[2];
	uint32_t parent, slot;
	uint32_t previous, previous_in_slot;
	uint32_t record; /* for the reader */
	uint64_t word[];
};

/* One process's access to a store. */
struct pms_store {
	struct pms_store_header *header;
	size_t columns, tally_words, fault_words;
	size_t node_size; /* without the name */
	size_t size;
	bool shared;
	char *chunk[PMS_CHUNKS];
};

static inline void *pms_store_at(const struct pms_store *store, uint32_t offset)
{
	return store->chunk[offset >> PMS_CHUNK_BITS] + (offset & ((1U << PMS_CHUNK_BITS) - 1));
}

static inline uint64_t *pms_node_tally(const struct pms_store *store, struct pms_node *node,
				       uint32_t sequence)
{
	return node->word + (sequence & 1) * store->tally_words;
}

static inline uint64_t *pms_node_faults(const struct pms_store *store, struct pms_node *node)
{
	return node->word + 2 * store->tally_words;
}

static inline uint64_t *pms_node_base(const struct pms_store *store, struct pms_node *node)
{
	return pms_node_faults(store, node) + store->fault_words;
}

static inline char *pms_node_name(const struct pms_store *store, struct pms_node *node)
{
	return (char *)node + store->node_size;
}

static inline bool pms_node_is_open(struct pms_node *node)
{
	uint32_t begun = pms_load(&node->begun);

	return begun == pms_load(&node->sequence) + 1;
}

#define PMS_CUT_BIT (1U << 31)

/*
 * Only a thread reads its own counters, so nothing says how much of an open call came before a
 * pause. The reader cuts such a call, and the thread leaves it out when it ends.
 */
static inline void pms_node_cut(struct pms_node *node)
{
	uint32_t open = pms_load(&node->sequence) + 1;

	__atomic_compare_exchange_n(&node->begun, &open, open ^ PMS_CUT_BIT, false,
				    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

static inline bool pms_node_is_cut(struct pms_node *node)
{
	uint32_t begun = pms_load(&node->begun);

	return (begun ^ PMS_CUT_BIT) == pms_load(&node->sequence) + 1;
}

/*
 * Make an empty store in all-zero @store. It is private to the process if @fd is NULL; otherwise
 * *fd is its file, for the caller to close.
 */
int pms_store_create(struct pms_store *store, uint32_t kept_slots, int *fd, pmustat_error *error);
void pms_store_set_columns(struct pms_store *store, size_t columns);

/* Map the store that the process has been told of. Returns whether there is one that can be used.
 */
bool pms_store_attach(struct pms_store *store);

void pms_store_close(struct pms_store *store);

/* The offset of @size zeroed bytes, or 0. A private store needs its process's lock. */
uint32_t pms_store_alloc(struct pms_store *store, size_t size);

/* The bytes from @offset that may be read: the rest of its chunk, or 0 if it is not an offset. */
size_t pms_store_room_at(const struct pms_store *store, uint32_t offset);

/* Put @offset, whose link to the next is @previous, at the head of a list. */
void pms_store_push(uint32_t *newest, uint32_t *previous, uint32_t offset);

void pms_store_lose(struct pms_store *store, enum pms_loss loss);

#endif
