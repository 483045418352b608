// SPDX-License-Identifier: MIT
/* Reading perf's ring buffers. */
#include "sources/ring.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/atomic.h"
#include "base/clock.h"
#include "base/error.h"

/* A mapping with the longest path, and the note of a loss that may precede it. */
#define LARGEST_RECORD (PATH_MAX + 128)

int pms_ring_map(struct pms_ring *ring, int fd, size_t size)
{
	size_t page_size = getpagesize();
	void *page;

	size = (size + page_size - 1) / page_size * page_size;
	page = mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		return pms_errno();
	*ring = (struct pms_ring){ .fd = fd, .owner = getpid(), .page = page, .size = size };
	return 0;
}

void pms_ring_unmap(struct pms_ring *ring)
{
	if (ring->page && ring->owner == getpid())
		munmap(ring->page, getpagesize() + ring->size);
	ring->page = NULL;
}

static const char *data_at(const struct pms_ring *ring, uint64_t position)
{
	return (const char *)ring->page + ring->page->data_offset + (position & (ring->size - 1));
}

static const struct perf_event_header *record_at_tail(const struct pms_ring *ring)
{
	return (const void *)data_at(ring, ring->tail);
}

static uint64_t read_head(const struct pms_ring *ring)
{
	return pms_load(&ring->page->data_head);
}

void pms_ring_empty(struct pms_ring *ring)
{
	ring->tail = read_head(ring);
	pms_publish(&ring->page->data_tail, ring->tail);
}

/* Records are made of 8-byte words, so neither a header nor a time wraps around. */
static void look_ahead(struct pms_ring *ring)
{
	const struct perf_event_header *record = record_at_tail(ring);
	size_t at;

	ring->next_ns = UINT64_MAX;
	if (ring->tail == ring->head)
		return;
	at = record->type == PERF_RECORD_SAMPLE ? offsetof(struct pms_sample_record, time_ns)
						: record->size - sizeof(uint64_t);
	memcpy(&ring->next_ns, data_at(ring, ring->tail + at), sizeof(uint64_t));
}

static void visit_wrapped(const struct pms_ring *ring, size_t first, pms_record_visitor *visit,
			  void *context)
{
	const struct perf_event_header *record = record_at_tail(ring);
	uint64_t whole[LARGEST_RECORD / sizeof(uint64_t)];

	memcpy(mempcpy(whole, record, first), data_at(ring, 0), record->size - first);
	visit(context, (const void *)whole, ring->next_ns);
}

static void take_record(struct pms_ring *ring, pms_record_visitor *visit, void *context)
{
	const struct perf_event_header *record = record_at_tail(ring);
	size_t room = ring->size - (ring->tail & (ring->size - 1));

	if (record->size <= room)
		visit(context, record, ring->next_ns);
	else
		visit_wrapped(ring, room, visit, context);
	ring->tail += record->size;
	look_ahead(ring);
}

/*
 * The kernel notes a loss only before the next record that fits, and there may be none. But it can
 * have lost nothing unless the ring was nearly full just before it got its room back.
 */
static bool give_room_back(struct pms_ring *ring)
{
	uint64_t old_tail = ring->page->data_tail;

	if (ring->tail != old_tail) {
		pms_publish(&ring->page->data_tail, ring->tail);
		__atomic_thread_fence(__ATOMIC_SEQ_CST);
	}
	return !ring->size || read_head(ring) - old_tail + LARGEST_RECORD < ring->size;
}

bool pms_rings_drain(struct pms_ring *ring, size_t count, pms_record_visitor *visit, void *context)
{
	/* Whatever a task recorded before a record of this age is in its ring by now. */
	return pms_rings_drain_until(ring, count, pms_now_ns(), visit, context);
}

bool pms_rings_drain_until(struct pms_ring *ring, size_t count, uint64_t until_ns,
			   pms_record_visitor *visit, void *context)
{
	bool whole = true;

	if (count && ring->owner != getpid())
		return false;
	for (size_t i = 0; i < count; i++) {
		ring[i].head = read_head(&ring[i]);
		look_ahead(&ring[i]);
	}
	while (count) {
		struct pms_ring *oldest = ring;

		for (size_t i = 1; i < count; i++)
			if (ring[i].next_ns < oldest->next_ns)
				oldest = &ring[i];
		if (oldest->next_ns > until_ns)
			break;
		take_record(oldest, visit, context);
	}
	for (size_t i = 0; i < count; i++)
		whole &= give_room_back(&ring[i]);
	return whole;
}
