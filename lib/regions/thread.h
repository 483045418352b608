/* SPDX-License-Identifier: MIT */
/* One thread's open regions, and the usual begin and end, which the markers have inline. */
#ifndef LIB_REGIONS_THREAD_H
#define LIB_REGIONS_THREAD_H

#include "meter/meter.h"
#include "regions/recorder.h"
#include "regions/slots.h"

#define FRAMES (PMUSTAT_REGION_DEPTH + 1)

/* The counters at one moment. */
struct reading {
	uint64_t *word;	      /* if plain: as from pms_direct's sample */
	pmustat_value *value; /* otherwise */
	bool plain;
};

/* An open region. The first frame stands for the thread itself, and has no node. */
struct frame {
	struct pms_node *node;
	uint32_t offset, *children;
	const char *name;
	struct reading start;
	uint64_t *last, *next; /* the node's tally that is complete, and the other */
	uint64_t *inner;       /* what the calls inside it have counted */
	uint64_t skipped;      /* open calls of its name inside it, which were too deep */
};

struct pms_thread {
	struct pms_recorder *recorder;
	struct pms_thread *next, **link;
	pmustat_meter *meter;
	const struct pms_unforked *here; /* the meter's, or one that is never valid */
	uint64_t canary_id;		 /* when the meter was opened */
	uint32_t slot;
	bool keeps_slot; /* while its meter is opened again */
	bool overflowed;
	struct frame *top;
	struct frame *inherited; /* those up to this one began before a fork */
	uint32_t switches;	 /* the store's, no later than at that fork */
	struct reading end;
	pmustat_value *later;
	size_t columns;
	struct frame frame[FRAMES + 1]; /* the last never has a node */
	pmustat_value room[];		/* and after those, words */
};

/* The calling thread in the markers' recorder, or NULL. Its end sets this to NULL. */
extern __thread struct pms_thread *pms_marked_thread;

/*
 * If the program has closed the thread's descriptors outside any region, nothing was missed: have
 * them opened again. Returns whether that is so.
 */
bool pms_thread_start_afresh(struct pms_thread *thread);

static inline bool is_counting(const struct pms_thread *thread)
{
	return thread && thread->here->valid;
}

static inline int lose(struct pms_recorder *recorder, int code)
{
	pms_store_lose(&recorder->store, code == -ENOMEM ? PMS_LOST_ROOM : PMS_LOST_COUNTERS);
	return code;
}

static inline void set_frame(const struct pms_store *store, struct frame *frame, uint32_t offset)
{
	frame->offset = offset;
	frame->node = pms_store_at(store, offset);
	frame->children = &frame->node->children;
	frame->name = pms_node_name(store, frame->node);
	frame->last = pms_node_tally(store, frame->node, frame->node->sequence);
	frame->next = pms_node_tally(store, frame->node, frame->node->sequence + 1);
}

/* Drop the open regions inside @frame, whose ends were missed. */
static inline void unwind(struct pms_thread *thread, struct frame *frame)
{
	const struct pms_store *store = &thread->recorder->store;

	for (; thread->top > frame; thread->top--) {
		pms_node_abandon(store, thread->top->node);
		memset(thread->top->inner, 0, store->columns * sizeof(uint64_t));
	}
	if (thread->inherited > frame)
		thread->inherited = frame;
}

/* A thread with no counters, as in a forked child, gets none. */
static inline bool take_sample(const struct pms_thread *thread, const struct reading *reading)
{
	const struct pms_direct *direct = &thread->here->direct;

	return direct->sample && direct->sample(direct->state, reading->word);
}

/* A direct read's clock is interpolated, and may have run ahead. */
static inline uint64_t time_between(uint64_t start_ns, uint64_t end_ns)
{
	return (int64_t)(end_ns - start_ns) < 0 ? 0 : end_ns - start_ns;
}

/* Write a column's next cell, from its last and from what the call counted. */
static inline void add_cell(uint64_t *next, const uint64_t *last, struct pms_reading call,
			    uint64_t *inner, uint64_t *outer)
{
	*outer += call.raw;
	pms_publish(&next[PMS_RAW], last[PMS_RAW] + call.raw);
	pms_publish(&next[PMS_SELF], last[PMS_SELF] + call.raw - *inner);
	pms_publish(&next[PMS_ENABLED], last[PMS_ENABLED] + call.enabled_ns);
	pms_publish(&next[PMS_RUNNING], last[PMS_RUNNING] + call.running_ns);
	*inner = 0;
}

/* Write the next tally's cells, from two plain readings. */
static inline void add_words(const struct pms_thread *thread, const struct frame *frame)
{
	const uint64_t *start = frame->start.word, *end = thread->end.word, *last = frame->last + 1;
	uint64_t *inner = frame->inner, *outer = frame[-1].inner, *next = frame->next + 1;
	uint64_t time_ns = time_between(*start++, *end++);
	size_t i = thread->columns;

	do {
		i--;
		add_cell(next + i * PMS_CELL_WORDS, last + i * PMS_CELL_WORDS,
			 (struct pms_reading){ end[i] - start[i], time_ns, time_ns }, &inner[i],
			 &outer[i]);
	} while (i);
}

static inline void open_frame(struct pms_thread *thread, struct frame *frame)
{
	pms_publish(&frame->node->begun, frame->node->sequence + 1);
	thread->top = frame;
}

/* Count the call, whose cells have been written. */
static inline void close_frame(struct pms_thread *thread, struct frame *frame)
{
	uint64_t *last = frame->last, *next = frame->next;

	pms_publish(next, *last + 1);
	pms_increment(&frame->node->sequence);
	frame->last = next;
	frame->next = last;
	thread->top = frame - 1;
}

/* Begin the region that was last at this depth, as in a loop. False means that nothing was done. */
static inline bool pms_thread_begin_again(struct pms_thread *thread, const char *name)
{
	struct frame *frame = thread->top + 1;

	if (!frame->node || frame->node->parent != frame[-1].offset ||
	    strcmp(frame->name, name) != 0 || !take_sample(thread, &frame->start))
		return false;
	frame->start.plain = true;
	open_frame(thread, frame);
	return true;
}

/*
 * End the innermost region, if its readings are plain. False means that nothing was done. A call
 * that was cut, or began before a fork, is not open in its node.
 */
static inline bool pms_thread_end_plainly(struct pms_thread *thread, const char *name)
{
	struct frame *frame = thread->top;

	if (!frame->start.plain || !take_sample(thread, &thread->end) ||
	    !pms_node_is_open(frame->node) || strcmp(frame->name, name) != 0)
		return false;
	add_words(thread, frame);
	close_frame(thread, frame);
	return true;
}

#endif
