// SPDX-License-Identifier: MIT
/* Named regions: a meter and a stack for each thread, and one tree of names. */
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "meter/meter.h"

/* Regions are found by their parent and their name. */
struct key {
	const struct region *parent;
	const char *name;
};

struct region {
	struct key key;
	const char *path;
	unsigned int depth;
	struct region *children, **children_end, *sibling;
	struct share *shares, **shares_end;
};

/* One thread's part in a region. */
struct share {
	struct key key;
	struct region *region;
	struct share *next;
	int tid;
	uint64_t calls;
	pmustat_value value[];
};

struct thread {
	pmustat_regions *regions;
	struct thread *next, **link;
	pmustat_meter *meter;
	void *shares; /* a tsearch() tree */
	unsigned int depth;
	unsigned int inherited; /* open regions that began before a fork */
	struct share *open[PMUSTAT_REGION_DEPTH];
	pmustat_value mark[]; /* the counts at each open region's start, then room for its end */
};

struct pmustat_regions {
	pthread_key_t own_thread;
	pmustat_plan *plan; /* with a host of its own */
	size_t columns;

	/* The lock protects these, the plan and its host. */
	struct pms_arena arena;
	struct thread *threads;
	struct region root;
	void *names; /* a tsearch() tree of regions */
	pmustat_value *sum;
};

/* One for the process, so that a fork can wait for it. It is never held on the usual path. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int holder_cancel_state;

static void lock(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_mutex_lock(&mutex);
	holder_cancel_state = state;
}

static void unlock(void)
{
	int state = holder_cancel_state;

	pthread_mutex_unlock(&mutex);
	pthread_setcancelstate(state, &state);
}

static int guard_forks(void)
{
	static bool guarded;
	int ret;

	lock();
	ret = guarded ? 0 : -pthread_atfork(lock, unlock, unlock);
	guarded = !ret;
	unlock();
	return ret;
}

static int compare_keys(const void *a, const void *b)
{
	const struct key *x = a, *y = b;

	if (x->parent != y->parent)
		return (uintptr_t)x->parent < (uintptr_t)y->parent ? -1 : 1;
	return strcmp(x->name, y->name);
}

static void free_nothing(void *node)
{
	(void)node;
}

/* The thread's shares are in the arena, and outlive it. */
static void end_thread(void *state)
{
	struct thread *thread = state;

	lock();
	*thread->link = thread->next;
	if (thread->next)
		thread->next->link = thread->link;
	pmustat_close(thread->meter);
	unlock();
	tdestroy(thread->shares, free_nothing);
	free(thread);
}

static int begin_thread(pmustat_regions *regions, struct thread **result, pmustat_error *error)
{
	size_t size = sizeof(struct thread) +
		      (PMUSTAT_REGION_DEPTH + 1) * regions->columns * sizeof(pmustat_value);
	struct thread *thread = malloc(size);
	int ret;

	if (!thread)
		return pms_no_memory(error);
	/* Touch every page now, so that no region is charged for the faults. */
	explicit_bzero(thread, size);
	thread->regions = regions;
	lock();
	thread->next = regions->threads;
	thread->link = &regions->threads;
	if (thread->next)
		thread->next->link = &thread->next;
	regions->threads = thread;
	ret = pmustat_meter_open(regions->plan, NULL, &thread->meter, error);
	unlock();
	if (!ret && pthread_setspecific(regions->own_thread, thread))
		ret = pms_no_memory(error);
	if (ret < 0)
		end_thread(thread);
	else
		*result = thread;
	return ret;
}

static struct region *find_region(pmustat_regions *regions, struct region *parent, const char *name)
{
	struct region **found = tfind(&(struct key){ parent, name }, &regions->names, compare_keys),
		      *region;

	if (found)
		return *found;
	region = pms_arena_alloc(&regions->arena, 1, sizeof(*region));
	if (!region)
		return NULL;
	*region = (struct region){ .key.parent = parent,
				   .depth = parent->path ? parent->depth + 1 : 0,
				   .children_end = &region->children,
				   .shares_end = &region->shares };
	region->path = pms_arena_printf(&regions->arena, "%s%s%s", parent->path ? parent->path : "",
					parent->path ? "/" : "", name);
	if (!region->path)
		return NULL;
	region->key.name = region->path + strlen(region->path) - strlen(name);
	if (!tsearch(region, &regions->names, compare_keys))
		return NULL;
	*parent->children_end = region;
	parent->children_end = &region->sibling;
	return region;
}

static struct share *new_share(struct thread *thread, struct region *parent, const char *name)
{
	pmustat_regions *regions = thread->regions;
	struct region *region = find_region(regions, parent, name);
	struct share *share = pms_arena_alloc(
		&regions->arena, 1, sizeof(*share) + regions->columns * sizeof(pmustat_value));

	if (!region || !share)
		return NULL;
	*share = (struct share){ .key = region->key, .region = region, .tid = gettid() };
	for (size_t i = 0; i < regions->columns; i++)
		pms_value_clear(&share->value[i]);
	if (!tsearch(share, &thread->shares, compare_keys))
		return NULL;
	*region->shares_end = share;
	region->shares_end = &share->next;
	return share;
}

/* In a forked child, the thread gets its own counters, and its own shares of its open regions. */
static int follow_fork(struct thread *thread)
{
	size_t columns = thread->regions->columns;
	struct region *parent = &thread->regions->root;
	int ret = 0;

	lock();
	tdestroy(thread->shares, free_nothing);
	thread->shares = NULL;
	for (unsigned int i = 0; !ret && i < thread->depth; i++) {
		struct share *share = new_share(thread, parent, thread->open[i]->key.name);

		ret = share ? 0 : -ENOMEM;
		thread->open[i] = share ?: thread->open[i];
		parent = thread->open[i]->region;
	}
	/* Copy the parent's pages now, so that no region is charged for the faults. */
	memset(thread->mark, 0, (PMUSTAT_REGION_DEPTH + 1) * columns * sizeof(*thread->mark));
	thread->inherited = thread->depth;
	ret = ret ?: pmustat_start(thread->meter);
	unlock();
	return ret;
}

int pmustat_region_begin(pmustat_regions *regions, const char *name)
{
	struct thread *thread = pthread_getspecific(regions->own_thread);
	struct share **found, *share;
	struct region *parent;
	int ret = thread ? 0 : begin_thread(regions, &thread, NULL);

	if (!ret && thread && pms_meter_is_forked(thread->meter))
		ret = follow_fork(thread);
	if (ret < 0 || !thread)
		return ret;
	if (thread->depth == PMUSTAT_REGION_DEPTH)
		return -EOVERFLOW;
	parent = thread->depth ? thread->open[thread->depth - 1]->region : &regions->root;
	found = tfind(&(struct key){ parent, name }, &thread->shares, compare_keys);
	if (found) {
		share = *found;
	} else {
		lock();
		share = new_share(thread, parent, name);
		unlock();
		if (!share)
			return -ENOMEM;
	}
	thread->open[thread->depth] = share;
	ret = pmustat_read(thread->meter, &thread->mark[thread->depth * regions->columns],
			   regions->columns);
	thread->depth += !ret;
	return ret;
}

static void add_span(pmustat_value *total, const pmustat_value *start, const pmustat_value *end,
		     bool inherited)
{
	pmustat_value span = *end;

	if (pmustat_status_has_number(end->status))
		pms_value_between(
			&span,
			&(struct pms_reading){ start->raw, start->enabled_ns, start->running_ns },
			&(struct pms_reading){ end->raw, end->enabled_ns, end->running_ns },
			end->reason);
	if (inherited || end->status == PMUSTAT_PARTIAL)
		pms_value_degrade(&span, PMUSTAT_PARTIAL,
				  inherited ? pms_forked_reason : end->reason);
	pms_value_accumulate(total, &span, false);
}

int pmustat_region_end(pmustat_regions *regions, const char *name)
{
	struct thread *thread = pthread_getspecific(regions->own_thread);
	size_t columns = regions->columns;
	pmustat_value *start, *end;
	struct share *share;
	int ret;

	if (!thread || !thread->depth)
		return -EINVAL;
	end = &thread->mark[thread->depth * columns];
	start = end - columns;
	ret = pms_meter_is_forked(thread->meter) ? follow_fork(thread) : 0;
	ret = ret ?: pmustat_read(thread->meter, end, columns);
	share = thread->open[thread->depth - 1];
	if (ret < 0 || strcmp(share->key.name, name) != 0)
		return ret < 0 ? ret : -EINVAL;
	thread->depth--;
	share->calls++;
	for (size_t i = 0; i < columns; i++)
		add_span(&share->value[i], &start[i], &end[i], thread->depth < thread->inherited);
	if (thread->inherited > thread->depth)
		thread->inherited = thread->depth;
	return 0;
}

/* Open the caller's meter now, because pmustat_region_begin() cannot explain a failure. */
static int prepare(pmustat_regions *regions, pmustat_error *error)
{
	const struct pms_events *events = &regions->plan->events;
	struct thread *thread;
	int ret = pmustat_plan_finish(regions->plan, error);

	for (size_t i = 0; !ret && i < events->count; i++)
		if (pms_is_resctrl_kind(events->event[i]->kind) || events->event[i]->info.machine)
			ret = pms_fail(error, -EINVAL,
				       "%s cannot be counted for a region of one thread's code",
				       events->event[i]->info.name);
	if (ret < 0)
		return ret;
	regions->columns = events->count;
	regions->sum = pms_arena_alloc(&regions->arena, regions->columns, sizeof(*regions->sum));
	return regions->sum ? begin_thread(regions, &thread, error) : pms_no_memory(error);
}

int pmustat_regions_open(const char *events, pmustat_regions **result, pmustat_error *error)
{
	pmustat_regions *regions = calloc(1, sizeof(*regions));
	int ret = !regions ? -ENOMEM : guard_forks() ?: -pthread_key_create(&regions->own_thread, end_thread);

	if (ret < 0) {
		free(regions);
		return pms_fail_system(error, ret, "cannot set up regions");
	}
	regions->root.children_end = &regions->root.children;
	ret = pms_lone_plan_new(events, &regions->plan, error);
	if (!ret)
		ret = prepare(regions, error);
	if (ret < 0)
		pmustat_regions_close(regions);
	else
		*result = regions;
	return ret;
}

static int visit_region(pmustat_regions *regions, const struct region *region,
			pmustat_region_visitor *visit, void *context)
{
	struct pmustat_region record = { region->key.name, region->path, region->depth, 0, 0,
					 regions->sum };
	int ret = 0;

	for (size_t i = 0; i < regions->columns; i++)
		pms_value_clear(&regions->sum[i]);
	for (const struct share *share = region->shares; share; share = share->next) {
		record.calls += share->calls;
		for (size_t i = 0; i < regions->columns; i++)
			pms_value_merge(&regions->sum[i], &share->value[i]);
	}
	if (record.calls)
		ret = visit(context, &record);
	for (const struct share *share = region->shares; !ret && share; share = share->next) {
		record.tid = share->tid;
		record.calls = share->calls;
		record.values = share->value;
		if (share->calls)
			ret = visit(context, &record);
	}
	for (const struct region *child = region->children; !ret && child; child = child->sibling)
		ret = visit_region(regions, child, visit, context);
	return ret;
}

int pmustat_regions_visit(pmustat_regions *regions, pmustat_region_visitor *visit, void *context)
{
	return visit_region(regions, &regions->root, visit, context);
}

const pmustat_plan *pmustat_regions_plan(const pmustat_regions *regions)
{
	return regions->plan;
}

void pmustat_regions_close(pmustat_regions *regions)
{
	if (!regions)
		return;
	pthread_key_delete(regions->own_thread);
	for (struct thread *thread = regions->threads, *next; thread; thread = next) {
		next = thread->next;
		end_thread(thread);
	}
	tdestroy(regions->names, free_nothing);
	pms_arena_free(&regions->arena);
	pms_lone_plan_free(regions->plan);
	free(regions);
}
