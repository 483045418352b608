// SPDX-License-Identifier: MIT
/* A recorder's threads: opening each one's counters and slot, across forks, and closing them. */
#include "regions/thread.h"

#include <stdlib.h>

__thread struct pms_thread *pms_marked_thread;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int holder_cancel_state;

void pms_regions_lock(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_mutex_lock(&mutex);
	holder_cancel_state = state;
}

void pms_regions_unlock(void)
{
	int state = holder_cancel_state;

	pthread_mutex_unlock(&mutex);
	pthread_setcancelstate(state, &state);
}

static int guard_forks(void)
{
	static bool guarded;
	int ret = 0;

	pms_regions_lock();
	if (!guarded)
		ret = -pthread_atfork(pms_regions_lock, pms_regions_unlock, pms_regions_unlock);
	guarded = !ret;
	pms_regions_unlock();
	return ret;
}

static bool has_descriptors(const struct pms_thread *thread)
{
	return thread->canary_id == pms_canary_id(&thread->recorder->canary);
}

/* Once the program has closed its descriptors, their numbers may be those of other files. */
static void close_meter(struct pms_thread *thread)
{
	static const struct pms_unforked nowhere;

	if (thread->meter && has_descriptors(thread))
		pmustat_close(thread->meter);
	thread->meter = NULL;
	thread->here = &nowhere;
}

static size_t room_size(const struct pms_store *store)
{
	return (FRAMES + 2) * store->columns * sizeof(pmustat_value) +
	       (FRAMES + 1) * (2 * store->columns + 1) * sizeof(uint64_t);
}

static void end_thread(void *state)
{
	struct pms_thread *thread = state;

	if (pms_marked_thread == thread)
		pms_marked_thread = NULL;
	/* After a fork, the slot is the parent's until the child has its own counters. */
	if (is_counting(thread)) {
		unwind(thread, thread->frame);
		pms_slot_release(&thread->recorder->store, thread->slot);
	}
	pms_regions_lock();
	*thread->link = thread->next;
	if (thread->next)
		thread->next->link = thread->link;
	close_meter(thread);
	pms_regions_unlock();
	free(thread);
}

static void divide_room(struct pms_thread *thread, size_t columns)
{
	pmustat_value *value = thread->room;
	uint64_t *word = (uint64_t *)(value + (FRAMES + 2) * columns);

	for (size_t i = 0; i < FRAMES; i++, value += columns, word += 2 * columns + 1) {
		thread->frame[i].start = (struct reading){ .word = word, .value = value };
		thread->frame[i].inner = word + columns + 1;
	}
	thread->end = (struct reading){ .word = word, .value = value };
	thread->later = value + columns;
}

static struct pms_thread *new_thread(struct pms_recorder *recorder)
{
	struct pms_thread *thread = calloc(1, sizeof(*thread) + room_size(&recorder->store));

	if (!thread || pthread_setspecific(recorder->own_thread, thread)) {
		free(thread);
		return NULL;
	}
	thread->recorder = recorder;
	thread->columns = recorder->store.columns;
	thread->top = thread->frame;
	thread->switches = pms_load(&recorder->store.header->switches);
	close_meter(thread);
	divide_room(thread, recorder->store.columns);
	thread->next = recorder->threads;
	thread->link = &recorder->threads;
	if (thread->next)
		thread->next->link = &thread->next;
	recorder->threads = thread;
	return thread;
}

/* Take a slot, and in a forked child find the regions that are open in it. */
static int take_slot(struct pms_thread *thread)
{
	struct pms_store *store = &thread->recorder->store;

	thread->slot = pms_slot_take(store);
	if (!thread->slot)
		return -ENOMEM;
	thread->frame->children = &((struct pms_slot *)pms_store_at(store, thread->slot))->children;
	for (struct frame *frame = thread->frame; frame < thread->top; frame++) {
		const char *name = frame[1].name;
		uint32_t *link = pms_node_find(store, frame->children, name);

		if (!*link && !pms_node_add(store, thread->slot, frame->offset, name, link)) {
			pms_slot_release(store, thread->slot);
			return -ENOMEM;
		}
		set_frame(store, frame + 1, *link);
	}
	for (struct frame *frame = thread->top + 1; frame < thread->frame + FRAMES; frame++)
		frame->node = NULL;
	thread->inherited = thread->top;
	return 0;
}

/* Any thread that still counts would now read the descriptors that are about to be opened. */
static void renew_canary(struct pms_recorder *recorder)
{
	for (struct pms_thread *other = recorder->threads; other; other = other->next)
		if (recorder->canary.id && is_counting(other))
			pms_store_lose(&recorder->store, PMS_LOST_COUNTERS);
	pms_canary_open(&recorder->canary);
}

static int open_counters(struct pms_recorder *recorder, struct pms_thread *thread,
			 pmustat_error *error)
{
	const bool has_slot = thread->keeps_slot;
	int ret =
		recorder->plan ? 0 : pms_store_get_events(&recorder->store, &recorder->plan, error);

	thread->keeps_slot = false;
	close_meter(thread);
	if (recorder->plan && recorder->store.shared) {
		recorder->plan->least_fd = pms_canary_least_fd();
		if (!pms_canary_id(&recorder->canary))
			renew_canary(recorder);
	}
	thread->canary_id = recorder->canary.id;
	/* Touch every page now, so that no region is charged for the faults. */
	explicit_bzero(thread->room, room_size(&recorder->store));
	ret = ret ?: pmustat_meter_open(recorder->plan, NULL, &thread->meter, error);
	if (ret)
		return ret;
	thread->here = thread->meter->here;
	if (has_slot || !take_slot(thread))
		return 0;
	close_meter(thread);
	return pms_no_memory(error);
}

int pms_recorder_prepare(struct pms_recorder *recorder, pmustat_error *error)
{
	struct pms_thread *thread = pthread_getspecific(recorder->own_thread);
	int saved = errno, ret;

	if (is_counting(thread))
		return 0;
	pms_regions_lock();
	thread = thread ?: new_thread(recorder);
	ret = thread ? open_counters(recorder, thread, error) : pms_no_memory(error);
	pms_regions_unlock();
	errno = saved;
	return ret < 0 ? lose(recorder, ret) : 0;
}

void pms_recorder_forked(struct pms_recorder *recorder)
{
	struct pms_thread *thread = pthread_getspecific(recorder->own_thread);

	if (!thread)
		return;
	thread->switches = pms_load(&recorder->store.header->switches);
	close_meter(thread);
}

bool pms_thread_start_afresh(struct pms_thread *thread)
{
	bool afresh;

	pms_regions_lock();
	afresh = thread->top == thread->frame && !has_descriptors(thread);
	if (afresh)
		close_meter(thread);
	thread->keeps_slot = afresh;
	pms_regions_unlock();
	return afresh;
}

int pms_recorder_start(struct pms_recorder *recorder)
{
	int ret = guard_forks() ?: -pthread_key_create(&recorder->own_thread, end_thread);

	recorder->started = !ret;
	/* Once there are threads, the kernel waits for RCU to grow the table of descriptors. */
	if (recorder->store.shared)
		pms_canary_open(&recorder->canary);
	return ret;
}

void pms_recorder_close(struct pms_recorder *recorder)
{
	if (recorder->started)
		pthread_key_delete(recorder->own_thread);
	for (struct pms_thread *thread = recorder->threads, *next; thread; thread = next) {
		next = thread->next;
		end_thread(thread);
	}
	pms_lone_plan_free(recorder->plan);
	pms_store_close(&recorder->store);
}
