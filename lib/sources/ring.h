/* SPDX-License-Identifier: MIT */
/* Reading perf's ring buffers of side-band records, which end with their time: see pms_open. */
#ifndef LIB_SOURCES_RING_H
#define LIB_SOURCES_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pms_ring {
	int fd;	   /* of its event, which the caller closes */
	int owner; /* the process that has the mapping, which a fork does not copy */
	struct perf_event_mmap_page *page;
	size_t size; /* of the data */
	uint64_t head, tail;
	uint64_t next_ns; /* the time of the record at the tail */
};

/*
 * Map a ring of @size bytes, a power of two that is rounded up to a page. With 0 it takes no
 * records, and only makes poll() on @fd wait for the event's tasks to exit. Returns 0 or -errno.
 */
int pms_ring_map(struct pms_ring *ring, int fd, size_t size);
void pms_ring_unmap(struct pms_ring *ring);

/* Drop its records. */
void pms_ring_empty(struct pms_ring *ring);

/* A fork or an exit. */
struct pms_task_record {
	struct perf_event_header header;
	int32_t pid, ppid, tid, ptid;
};

/* A mapping's record starts with the same two numbers. */
struct pms_comm_record {
	struct perf_event_header header;
	int32_t pid, tid;
	char name[];
};

/* PERF_RECORD_MMAP2 */
struct pms_mapping_record {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t start, size, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

/* Its words are as from pms_group_read(). */
struct pms_sample_record {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t time_ns;
	uint64_t words[];
};

/* The record is valid during the call. */
typedef void pms_record_visitor(void *context, const struct perf_event_header *record,
				uint64_t time_ns);

/*
 * Take the records of all the rings up to now, in order of time, so that a task's records come in
 * the order in which it made them on whichever CPUs. Returns false if any may have been lost.
 */
bool pms_rings_drain(struct pms_ring *ring, size_t count, pms_record_visitor *visit, void *context);

/* The same, up to a time that has passed. */
bool pms_rings_drain_until(struct pms_ring *ring, size_t count, uint64_t until_ns,
			   pms_record_visitor *visit, void *context);

#endif
