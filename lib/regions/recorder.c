// SPDX-License-Identifier: MIT
/* Beginning and ending regions. */
#include "regions/recorder.h"

#include <stdlib.h>

#include "meter/meter.h"
#include "regions/slots.h"

#define FRAMES (PMUSTAT_REGION_DEPTH + 1)

/* An open region. The first frame stands for the thread itself, and has no node. */
struct frame {
	struct pms_node *node;
	uint32_t offset, *children;
	pmustat_value *start; /* self is what the calls inside it have counted */
};

struct pms_thread {
	struct pms_recorder *recorder;
	struct pms_thread *next, **link;
	pmustat_meter *meter;
	uint32_t slot;
	struct frame *top;
	struct frame *inherited; /* those up to this one began before a fork */
	pmustat_value *end, *later;
	struct frame frame[FRAMES];
	pmustat_value room[];
};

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

static bool is_counting(const struct pms_thread *thread)
{
	return thread && thread->meter && !pms_meter_is_forked(thread->meter);
}

static size_t room_size(const struct pms_store *store)
{
	return (FRAMES + 2) * store->columns * sizeof(pmustat_value);
}

/* Drop the open regions inside @frame, whose ends were missed. */
static void unwind(struct pms_thread *thread, struct frame *frame)
{
	const struct pms_store *store = &thread->recorder->store;

	for (; thread->top > frame; thread->top--)
		pms_node_abandon(store, thread->top->node);
	if (thread->inherited > frame)
		thread->inherited = frame;
}

static void end_thread(void *state)
{
	struct pms_thread *thread = state;

	/* After a fork, the slot is the parent's until the child has its own counters. */
	if (is_counting(thread)) {
		unwind(thread, thread->frame);
		pms_slot_release(&thread->recorder->store, thread->slot);
	}
	pms_regions_lock();
	*thread->link = thread->next;
	if (thread->next)
		thread->next->link = thread->link;
	pmustat_close(thread->meter);
	pms_regions_unlock();
	free(thread);
}

static struct pms_thread *new_thread(struct pms_recorder *recorder)
{
	size_t columns = recorder->store.columns;
	struct pms_thread *thread = calloc(1, sizeof(*thread) + room_size(&recorder->store));

	if (!thread || pthread_setspecific(recorder->own_thread, thread)) {
		free(thread);
		return NULL;
	}
	thread->recorder = recorder;
	thread->top = thread->frame;
	for (size_t i = 0; i < FRAMES; i++)
		thread->frame[i].start = thread->room + i * columns;
	thread->end = thread->room + FRAMES * columns;
	thread->later = thread->end + columns;
	thread->next = recorder->threads;
	thread->link = &recorder->threads;
	if (thread->next)
		thread->next->link = &thread->next;
	recorder->threads = thread;
	return thread;
}

static inline void set_frame(const struct pms_store *store, struct frame *frame, uint32_t offset)
{
	frame->offset = offset;
	frame->node = pms_store_at(store, offset);
	frame->children = &frame->node->children;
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
		const char *name = pms_node_name(store, frame[1].node);
		uint32_t *link = pms_node_find(store, frame->children, name);

		if (!*link && !pms_node_add(store, thread->slot, frame->offset, name, link)) {
			pms_slot_release(store, thread->slot);
			return -ENOMEM;
		}
		set_frame(store, frame + 1, *link);
	}
	thread->inherited = thread->top;
	return 0;
}

static int open_counters(struct pms_recorder *recorder, struct pms_thread *thread,
			 pmustat_error *error)
{
	int ret =
		recorder->plan ? 0 : pms_store_get_events(&recorder->store, &recorder->plan, error);

	pmustat_close(thread->meter);
	thread->meter = NULL;
	/* Touch every page now, so that no region is charged for the faults. */
	explicit_bzero(thread->room, room_size(&recorder->store));
	ret = ret ?: pmustat_meter_open(recorder->plan, NULL, &thread->meter, error);
	if (!ret && take_slot(thread) < 0) {
		pmustat_close(thread->meter);
		thread->meter = NULL;
		ret = pms_no_memory(error);
	}
	return ret;
}

static int lose(struct pms_recorder *recorder, int code)
{
	pms_store_lose(&recorder->store, code == -ENOMEM ? PMS_LOST_ROOM : PMS_LOST_COUNTERS);
	return code;
}

int pms_recorder_prepare(struct pms_recorder *recorder, pmustat_error *error)
{
	struct pms_thread *thread = pthread_getspecific(recorder->own_thread);
	int ret;

	if (is_counting(thread))
		return 0;
	pms_regions_lock();
	thread = thread ?: new_thread(recorder);
	ret = thread ? open_counters(recorder, thread, error) : pms_no_memory(error);
	pms_regions_unlock();
	return ret < 0 ? lose(recorder, ret) : 0;
}

void pms_recorder_forked(struct pms_recorder *recorder)
{
	struct pms_thread *thread = pthread_getspecific(recorder->own_thread);

	if (thread) {
		pmustat_close(thread->meter);
		thread->meter = NULL;
	}
}

static inline int own_thread(struct pms_recorder *recorder, struct pms_thread **thread)
{
	int ret = 0;

	*thread = pthread_getspecific(recorder->own_thread);
	if (__builtin_expect(!is_counting(*thread), 0)) {
		ret = pms_recorder_prepare(recorder, NULL);
		*thread = pthread_getspecific(recorder->own_thread);
	}
	return ret;
}

/* Add a node inside the innermost region. What that takes is left out of the open regions. */
static __attribute__((noinline)) int add_node(struct pms_thread *thread, const char *name,
					      uint32_t *link)
{
	struct pms_store *store = &thread->recorder->store;
	size_t columns = thread->top > thread->frame ? store->columns : 0;
	int ret = pmustat_read(thread->meter, thread->end, columns);

	pms_regions_lock();
	if (!ret && !pms_node_add(store, thread->slot, thread->top->offset, name, link))
		ret = -ENOMEM;
	pms_regions_unlock();
	ret = ret ?: pmustat_read(thread->meter, thread->later, columns);
	for (struct frame *frame = thread->top; !ret && frame > thread->frame; frame--) {
		for (size_t i = 0; i < columns; i++) {
			const pmustat_value *from = &thread->end[i], *to = &thread->later[i];

			frame->start[i].raw += to->raw - from->raw;
			frame->start[i].enabled_ns += to->enabled_ns - from->enabled_ns;
			frame->start[i].running_ns += to->running_ns - from->running_ns;
		}
	}
	return ret < 0 ? lose(thread->recorder, ret) : 0;
}

int pms_recorder_begin(struct pms_recorder *recorder, const char *name)
{
	const struct pms_store *store = &recorder->store;
	struct pms_thread *thread;
	struct frame *frame;
	uint32_t *link;
	int ret = own_thread(recorder, &thread);

	if (ret < 0)
		return ret;
	frame = thread->top + 1;
	if (frame == thread->frame + FRAMES) {
		pms_increment(&pms_node_faults(store, thread->top->node)[PMS_TOO_DEEP]);
		return -EOVERFLOW;
	}
	link = pms_node_find(store, thread->top->children, name);
	if (!*link && (ret = add_node(thread, name, link)) < 0)
		return ret;
	set_frame(store, frame, *link);
	pms_publish(&frame->node->begun, frame->node->sequence + 1);
	thread->top = frame;
	ret = pmustat_read(thread->meter, frame->start, store->columns);
	if (ret < 0)
		unwind(thread, frame - 1);
	return ret;
}

/* An event that shares its counter has had it for less than its time; any other lacks a count. */
static bool lacks_count(const pmustat_value *value)
{
	return value->status && value->running_ns >= value->enabled_ns;
}

/* Add the innermost region's call, which ended at thread->end, and close the region. */
static inline void add_call(const struct pms_store *store, struct pms_thread *thread)
{
	struct frame *frame = thread->top--;
	struct pms_node *node = frame->node;
	const uint64_t *old = pms_node_tally(store, node, node->sequence);
	uint64_t *new = pms_node_tally(store, node, node->sequence + 1);
	const pmustat_value *start = frame->start, *end = thread->end;
	pmustat_value *outer = frame[-1].start;
	size_t columns = store->columns;

	pms_publish(new ++, *old++ + 1);
	for (size_t i = 0; i < columns; i++, old += PMS_CELL_WORDS, new += PMS_CELL_WORDS) {
		uint64_t raw = end[i].raw - start[i].raw, self = raw - start[i].self;
		uint64_t enabled_ns = end[i].enabled_ns - start[i].enabled_ns;
		uint64_t running_ns = end[i].running_ns - start[i].running_ns;

		if (__builtin_expect((end[i].status | start[i].status) || (int64_t)enabled_ns < 0,
				     0)) {
			/* A direct read's clock is interpolated, and may have run ahead. */
			running_ns = (int64_t)running_ns < 0 ? 0 : running_ns;
			enabled_ns = (int64_t)enabled_ns < 0 ? 0 : enabled_ns;
			if (lacks_count(&end[i]) || lacks_count(&start[i])) {
				pms_increment(&pms_node_faults(store, node)[PMS_FAULT_KINDS + i]);
				raw = self = enabled_ns = running_ns = 0;
			}
		}
		outer[i].self += raw;
		pms_publish(&new[PMS_RAW], old[PMS_RAW] + raw);
		pms_publish(&new[PMS_SELF], old[PMS_SELF] + self);
		pms_publish(&new[PMS_ENABLED], old[PMS_ENABLED] + enabled_ns);
		pms_publish(&new[PMS_RUNNING], old[PMS_RUNNING] + running_ns);
	}
	if (frame == thread->inherited) {
		pms_increment(&pms_node_faults(store, node)[PMS_FORKED]);
		thread->inherited--;
	}
	pms_increment(&node->sequence);
}

int pms_recorder_end(struct pms_recorder *recorder, const char *name)
{
	const struct pms_store *store = &recorder->store;
	struct pms_thread *thread;
	struct frame *frame;
	int ret = own_thread(recorder, &thread);

	if (ret < 0)
		return ret;
	ret = pmustat_read(thread->meter, thread->end, store->columns);
	frame = thread->top;
	while (frame->node && strcmp(pms_node_name(store, frame->node), name) != 0)
		frame--;
	if (!frame->node)
		return -ENOENT;
	if (ret < 0) {
		unwind(thread, frame - 1);
		return lose(recorder, ret);
	}
	if (frame != thread->top) {
		unwind(thread, frame);
		ret = -EINVAL;
	}
	add_call(store, thread);
	return ret;
}

void pms_recorder_unbegun(struct pms_recorder *recorder, const char *name)
{
	struct pms_thread *thread = pthread_getspecific(recorder->own_thread);
	const struct pms_store *store = &recorder->store;
	uint32_t *link = pms_node_find(store, thread->top->children, name);

	if (thread->top == &thread->frame[FRAMES - 1])
		pms_increment(&pms_node_faults(store, thread->top->node)[PMS_TOO_DEEP]);
	else if (*link || !add_node(thread, name, link))
		pms_increment(&pms_node_faults(store, pms_store_at(store, *link))[PMS_UNBEGUN]);
}

int pms_recorder_start(struct pms_recorder *recorder)
{
	int ret = guard_forks() ?: -pthread_key_create(&recorder->own_thread, end_thread);

	recorder->started = !ret;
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
