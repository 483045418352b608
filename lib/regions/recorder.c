// SPDX-License-Identifier: MIT
/* Beginning and ending regions. */
#include "regions/recorder.h"

#include <stdlib.h>

#include "regions/thread.h"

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

static bool is_counting(const struct pms_thread *thread)
{
	return thread && thread->here->valid;
}

static void close_meter(struct pms_thread *thread)
{
	static const struct pms_unforked nowhere;

	pmustat_close(thread->meter);
	thread->meter = NULL;
	thread->here = &nowhere;
}

static size_t room_size(const struct pms_store *store)
{
	return (FRAMES + 2) * store->columns * sizeof(pmustat_value) +
	       (FRAMES + 1) * (2 * store->columns + 1) * sizeof(uint64_t);
}

/* Drop the open regions inside @frame, whose ends were missed. */
static void unwind(struct pms_thread *thread, struct frame *frame)
{
	const struct pms_store *store = &thread->recorder->store;

	for (; thread->top > frame; thread->top--) {
		pms_node_abandon(store, thread->top->node);
		memset(thread->top->inner, 0, store->columns * sizeof(uint64_t));
	}
	if (thread->inherited > frame)
		thread->inherited = frame;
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
	pmustat_close(thread->meter);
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

static inline void set_frame(const struct pms_store *store, struct frame *frame, uint32_t offset)
{
	frame->offset = offset;
	frame->node = pms_store_at(store, offset);
	frame->children = &frame->node->children;
	frame->name = pms_node_name(store, frame->node);
	frame->last = pms_node_tally(store, frame->node, frame->node->sequence);
	frame->next = pms_node_tally(store, frame->node, frame->node->sequence + 1);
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

static int open_counters(struct pms_recorder *recorder, struct pms_thread *thread,
			 pmustat_error *error)
{
	int ret =
		recorder->plan ? 0 : pms_store_get_events(&recorder->store, &recorder->plan, error);

	close_meter(thread);
	/* Touch every page now, so that no region is charged for the faults. */
	explicit_bzero(thread->room, room_size(&recorder->store));
	ret = ret ?: pmustat_meter_open(recorder->plan, NULL, &thread->meter, error);
	if (ret)
		return ret;
	thread->here = thread->meter->here;
	if (!take_slot(thread))
		return 0;
	close_meter(thread);
	return pms_no_memory(error);
}

static int lose(struct pms_recorder *recorder, int code)
{
	pms_store_lose(&recorder->store, code == -ENOMEM ? PMS_LOST_ROOM : PMS_LOST_COUNTERS);
	return code;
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

static int read_values(const struct pms_thread *thread, pmustat_value *values)
{
	int saved = errno;
	int ret = pmustat_read(thread->meter, values, thread->recorder->store.columns);

	errno = saved;
	return ret;
}

static inline int take_reading(const struct pms_thread *thread, struct reading *reading)
{
	reading->plain = take_sample(thread, reading);
	return reading->plain ? 0 : read_values(thread, reading->value);
}

static pmustat_value *values_of(struct reading *reading, size_t columns)
{
	for (size_t i = 0; reading->plain && i < columns; i++)
		reading->value[i] = (pmustat_value){ .raw = reading->word[1 + i],
						     .enabled_ns = *reading->word,
						     .running_ns = *reading->word };
	reading->plain = false;
	return reading->value;
}

/* Add a node inside the innermost region. What that takes is left out of the open regions. */
static int add_node(struct pms_thread *thread, const char *name, uint32_t *link)
{
	struct pms_store *store = &thread->recorder->store;
	size_t columns = thread->top > thread->frame ? store->columns : 0;
	int saved = errno, ret = pmustat_read(thread->meter, thread->end.value, columns);

	for (struct frame *frame = thread->top; frame > thread->frame; frame--)
		values_of(&frame->start, columns);
	pms_regions_lock();
	if (!ret && !pms_node_add(store, thread->slot, thread->top->offset, name, link))
		ret = -ENOMEM;
	pms_regions_unlock();
	ret = ret ?: pmustat_read(thread->meter, thread->later, columns);
	for (struct frame *frame = thread->top; !ret && frame > thread->frame; frame--) {
		for (size_t i = 0; i < columns; i++) {
			const pmustat_value *from = &thread->end.value[i], *to = &thread->later[i];
			pmustat_value *start = &frame->start.value[i];

			start->raw += to->raw - from->raw;
			start->enabled_ns += to->enabled_ns - from->enabled_ns;
			start->running_ns += to->running_ns - from->running_ns;
		}
	}
	errno = saved;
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
	open_frame(thread, frame);
	ret = take_reading(thread, &frame->start);
	if (ret < 0)
		unwind(thread, frame - 1);
	return ret;
}

/* An event that shares its counter has had it for less than its time; any other lacks a count. */
static bool lacks_count(const pmustat_value *value)
{
	return value->status && value->running_ns >= value->enabled_ns;
}

static void add_values(struct pms_thread *thread, struct frame *frame)
{
	const struct pms_store *store = &thread->recorder->store;
	const pmustat_value *start = values_of(&frame->start, store->columns);
	const pmustat_value *end = values_of(&thread->end, store->columns);

	for (size_t i = 0; i < store->columns; i++, start++, end++) {
		struct pms_reading call = { end->raw - start->raw,
					    time_between(start->enabled_ns, end->enabled_ns),
					    time_between(start->running_ns, end->running_ns) };

		if (lacks_count(end) || lacks_count(start)) {
			pms_increment(&pms_node_faults(store, frame->node)[PMS_FAULT_KINDS + i]);
			call = (struct pms_reading){ 0 };
			frame->inner[i] = 0;
		}
		add_cell(frame->next + 1 + i * PMS_CELL_WORDS, frame->last + 1 + i * PMS_CELL_WORDS,
			 call, &frame->inner[i], &frame[-1].inner[i]);
	}
}

/* The reader cannot cut a call that a child inherited, so the child does. Returns whether it did.
 */
static bool end_inherited(const struct pms_store *store, struct pms_thread *thread)
{
	bool is_cut = thread->switches != pms_load(&store->header->switches);

	if (is_cut)
		pms_publish(&store->header->child_was_cut, 1);
	pms_increment(&pms_node_faults(store, thread->top->node)[PMS_FORKED]);
	thread->inherited--;
	return is_cut;
}

/* Add the innermost region's call, which ended at thread->end, and close the region. */
static inline void add_call(const struct pms_store *store, struct pms_thread *thread)
{
	struct frame *frame = thread->top;

	if (frame->start.plain && thread->end.plain)
		add_words(thread, frame);
	else
		add_values(thread, frame);
	if ((frame == thread->inherited && end_inherited(store, thread)) ||
	    pms_node_is_cut(frame->node))
		unwind(thread, frame - 1);
	else
		close_frame(thread, frame);
}

int pms_recorder_end(struct pms_recorder *recorder, const char *name)
{
	struct pms_thread *thread;
	struct frame *frame;
	int ret = own_thread(recorder, &thread);

	if (ret < 0)
		return ret;
	ret = take_reading(thread, &thread->end);
	frame = thread->top;
	while (frame->node && strcmp(frame->name, name) != 0)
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
	add_call(&recorder->store, thread);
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
