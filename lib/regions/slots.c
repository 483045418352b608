// SPDX-License-Identifier: MIT
/* Taking a slot, or taking over one whose thread has gone, and adding nodes to it. */
#include "regions/slots.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Slots are tried in rotation, so one is added only while nearly all are in use. */
#define MOST_TRIES 32

static bool try_slot(const struct pms_store *store, struct pms_slot *slot)
{
	int code;

	if (!store->shared)
		return !__atomic_exchange_n(&slot->taken, 1, __ATOMIC_ACQ_REL);
	code = pthread_mutex_trylock(&slot->alive);
	return !(code == EOWNERDEAD ? pthread_mutex_consistent(&slot->alive) : code);
}

static uint32_t take_free_slot(const struct pms_store *store)
{
	struct pms_store_header *header = store->header;
	uint32_t count = pms_load(&header->slot_count), offset = pms_load(&header->next_to_try);

	for (uint32_t i = 0; count > header->kept_slots && i < count && i < MOST_TRIES; i++) {
		struct pms_slot *slot;

		offset = offset ?: pms_load(&header->newest_slot);
		slot = pms_store_at(store, offset);
		pms_publish(&header->next_to_try, slot->previous);
		if (try_slot(store, slot))
			return offset;
		offset = slot->previous;
	}
	return 0;
}

static uint32_t take_new_slot(struct pms_store *store)
{
	uint32_t offset = pms_store_alloc(store, sizeof(struct pms_slot));
	struct pms_slot *slot = pms_store_at(store, offset);
	pthread_mutexattr_t attributes;

	if (!offset)
		return 0;
	if (store->shared) {
		pthread_mutexattr_init(&attributes);
		pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
		pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
		/* Where the kernel has no robust lists, a killed thread's slot stays taken. */
		if (pthread_mutex_init(&slot->alive, &attributes)) {
			pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_STALLED);
			pthread_mutex_init(&slot->alive, &attributes);
		}
		pthread_mutexattr_destroy(&attributes);
	}
	try_slot(store, slot);
	pms_store_push(&store->header->newest_slot, &slot->previous, offset);
	__atomic_fetch_add(&store->header->slot_count, 1, __ATOMIC_ACQ_REL);
	return offset;
}

void pms_node_abandon(const struct pms_store *store, struct pms_node *node)
{
	if (pms_node_is_open(node))
		pms_increment(&pms_node_faults(store, node)[PMS_UNENDED]);
	pms_publish(&node->begun, node->sequence);
}

static void store_words(uint64_t *to, const uint64_t *from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		pms_publish(&to[i], from[i]);
}

/* This also touches the node's pages, so that no region is charged for their faults. */
static void set_base(const struct pms_store *store, struct pms_node *node)
{
	uint64_t *base = pms_node_base(store, node);

	pms_node_abandon(store, node);
	store_words(base, pms_node_tally(store, node, node->sequence), store->tally_words);
	store_words(base + store->tally_words, pms_node_faults(store, node), store->fault_words);
}

uint32_t pms_slot_take(struct pms_store *store)
{
	uint32_t offset = take_free_slot(store) ?: take_new_slot(store);
	struct pms_slot *slot = pms_store_at(store, offset);
	uint64_t name[PMS_COUNT(slot->name)] = { 0 }, serial;
	struct pms_node *node;

	if (!offset)
		return 0;
	pms_publish(&slot->owner, 0);
	for (uint32_t at = slot->newest_node; at; at = node->previous_in_slot) {
		node = pms_store_at(store, at);
		set_base(store, node);
	}
	prctl(PR_GET_NAME, name);
	store_words(slot->name, name, PMS_COUNT(name));
	serial = __atomic_add_fetch(&store->header->thread_count, 1, __ATOMIC_RELAXED);
	pms_publish(&slot->owner, serial << 32 | (uint32_t)syscall(SYS_gettid));
	return offset;
}

void pms_slot_release(const struct pms_store *store, uint32_t offset)
{
	struct pms_slot *slot = pms_store_at(store, offset);

	if (store->shared)
		pthread_mutex_unlock(&slot->alive);
	else
		pms_publish(&slot->taken, 0);
}

bool pms_node_add(struct pms_store *store, uint32_t slot, uint32_t parent, const char *name,
		  uint32_t *link)
{
	size_t length = strlen(name) + 1;
	uint32_t offset = pms_store_alloc(store, store->node_size + length);
	struct pms_slot *own = pms_store_at(store, slot);
	struct pms_node *node = pms_store_at(store, offset);

	if (!offset)
		return false;
	explicit_bzero(node, store->node_size);
	node->parent = parent;
	node->slot = slot;
	memcpy(pms_node_name(store, node), name, length);
	pms_store_push(&store->header->newest_node, &node->previous, offset);
	pms_store_push(&own->newest_node, &node->previous_in_slot, offset);
	pms_publish(link, offset);
	return true;
}
