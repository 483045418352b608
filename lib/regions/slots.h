/* SPDX-License-Identifier: MIT */
/* A thread's own part of a store. */
#ifndef LIB_REGIONS_SLOTS_H
#define LIB_REGIONS_SLOTS_H

#include <string.h>

#include "sources/regions/store.h"

/* A slot for the calling thread, or 0. This and pms_node_add() need the lock of recorder.h. */
uint32_t pms_slot_take(struct pms_store *store);
void pms_slot_release(const struct pms_store *store, uint32_t offset);

/* Make a node, and store it in the empty @link. Returns whether there was room. */
bool pms_node_add(struct pms_store *store, uint32_t slot, uint32_t parent, const char *name,
		  uint32_t *link);

/* If a call is open, count it as one that never ended. */
void pms_node_abandon(const struct pms_store *store, struct pms_node *node);

/* The link that leads to @name among the children at @link; it holds 0 if there is none. */
static inline uint32_t *pms_node_find(const struct pms_store *store, uint32_t *link,
				      const char *name)
{
	/* The first child, which is often the only one, needs no hash. */
	for (uint64_t hash = 0; *link; hash = hash << 1 | 1) {
		struct pms_node *node = pms_store_at(store, *link);

		if (!strcmp(pms_node_name(store, node), name))
			break;
		if (!hash)
			for (const char *at = name; *at; at++)
				hash = (hash ^ (unsigned char)*at) * UINT64_C(0x9e3779b97f4a7c15);
		link = &node->branch[hash >> 63];
	}
	return link;
}

#endif
