// SPDX-License-Identifier: MIT
/* Beginning and ending regions. */
#include "regions/recorder.h"

#include "regions/thread.h"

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
		thread->overflowed = true;
		return -EOVERFLOW;
	}
	link = pms_node_find(store, thread->top->children, name);
	if (!*link && (ret = add_node(thread, name, link)) < 0)
		return ret;
	set_frame(store, frame, *link);
	open_frame(thread, frame);
	ret = take_reading(thread, &frame->start);
	if (!ret)
		return 0;
	pms_publish(&frame->node->begun, frame->node->sequence);
	thread->top--;
	return pms_thread_start_afresh(thread) ? pms_recorder_begin(recorder, name)
					       : lose(recorder, ret);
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

/* The innermost open region of that name; or else the first frame, which has no node. */
static struct frame *find_frame(const struct pms_thread *thread, const char *name)
{
	struct frame *frame = thread->top;

	while (frame->node && strcmp(frame->name, name) != 0)
		frame--;
	return frame;
}

int pms_recorder_end(struct pms_recorder *recorder, const char *name)
{
	struct pms_thread *thread;
	struct frame *frame;
	int ret = own_thread(recorder, &thread);

	if (ret < 0)
		return ret;
	ret = take_reading(thread, &thread->end);
	frame = find_frame(thread, name);
	if (!frame->node)
		return -ENOENT;
	/* Whatever was too deep was inside this region, and ends with it. */
	for (size_t i = 0; thread->top == &thread->frame[FRAMES - 1] && i < FRAMES; i++)
		thread->frame[i].skipped = 0;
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

void pms_recorder_skip_begin(struct pms_recorder *recorder, const char *name)
{
	find_frame(pthread_getspecific(recorder->own_thread), name)->skipped++;
}

bool pms_recorder_skip_end(struct pms_recorder *recorder, const char *name)
{
	struct pms_thread *thread = pthread_getspecific(recorder->own_thread);
	struct frame *frame = thread && thread->overflowed ? find_frame(thread, name) : NULL;

	if (!frame || !frame->skipped)
		return false;
	frame->skipped--;
	return true;
}

bool pms_recorder_overflowed(struct pms_recorder *recorder)
{
	return ((struct pms_thread *)pthread_getspecific(recorder->own_thread))->overflowed;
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
