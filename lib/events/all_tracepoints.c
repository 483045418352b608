// SPDX-License-Identifier: MIT
/*
 * Every tracepoint at once. Looking up thousands of names in tracefs takes most of a listing's
 * time, so they come from the kernel's one list, and most ids from their places in it.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/tracepoint.h"
#include "host/tracefs.h"

#define LIST_LIMIT (64 << 20)

struct known {
	const char *system, *name;
	uint64_t id; /* 0 until it is known */
};

struct catalogue {
	pmustat_host *host;
	struct pms_arena arena;
	struct known *known;
	size_t count, capacity;
};

static int add(struct catalogue *all, const char *system, const char *name)
{
	if (!system || !name)
		return -ENOMEM;
	return pms_append(all->known, all->count, all->capacity, (struct known){ system, name, 0 });
}

/* Returns 0, with no id if it has none or has gone; or a transient failure. */
static int read_id(const struct catalogue *all, struct known *known)
{
	char path[2 * NAME_MAX + 8];

	snprintf(path, sizeof(path), "%s/%s/id", known->system, known->name);
	return known->id ? 0
			 : pms_transient(pms_read_u64(pms_tracefs(all->host), path, &known->id));
}

/*
 * The list ends with the built-in tracepoints, which got rising ids at boot and never lose them.
 * Later ones come before those, with higher ids. So from any entry whose id is as far from the last
 * one's as its place is, the ids are consecutive.
 */
static int infer_ids(struct catalogue *all)
{
	struct known *last = &all->known[all->count - 1], *low = all->known, *high = last;
	int ret = read_id(all, last);

	while (!ret && last->id && low < high) {
		struct known *middle = low + (high - low) / 2;

		ret = read_id(all, middle);
		if (middle->id && middle->id + (uint64_t)(last - middle) == last->id)
			high = middle;
		else
			low = middle + 1;
	}
	for (struct known *each = high; !ret && each < last; each++)
		each->id = last->id - (uint64_t)(last - each);
	return ret;
}

/* Most of the tracer's own records have no id, and cannot be counted. */
static int add_from_folder(void *context, const char *system, const char *name)
{
	struct catalogue *all = context;
	int ret = add(all, pms_arena_strdup(&all->arena, system),
		      pms_arena_strdup(&all->arena, name));

	if (ret < 0 || strcmp(system, "ftrace") != 0)
		return ret;
	ret = read_id(all, &all->known[all->count - 1]);
	all->count -= !all->known[all->count - 1].id;
	return ret;
}

/* @text has a line SYSTEM:NAME for each, but for the tracer's own. */
static int add_from_list(struct catalogue *all, char *text, bool ids)
{
	int ret = 0;

	for (char *name; !ret && (name = strsep(&text, "\n"));) {
		const char *system = strsep(&name, ":");

		if (name && strcmp(system, "ftrace") != 0)
			ret = add(all, system, name);
	}
	if (!ret && ids && all->count)
		ret = infer_ids(all);
	return ret ?: pms_tracepoints(all->host, "ftrace", "*", add_from_folder, all);
}

static int compare_known(const void *left, const void *right)
{
	const struct known *a = left, *b = right;

	return strcmp(a->system, b->system) ?: strcmp(a->name, b->name);
}

int pms_all_tracepoints(pmustat_host *host, bool ids, pms_tracepoint_id_visitor *visit,
			void *context)
{
	struct catalogue all = { .host = host };
	char *text = NULL;
	size_t length;
	int ret =
		pms_read_file(pms_tracefs(host), "../available_events", LIST_LIMIT, &text, &length);

	if (!ret)
		ret = add_from_list(&all, text, ids);
	else if (!pms_transient(ret))
		ret = pms_tracepoints(host, "*", "*", add_from_folder, &all);
	if (!ret && all.count)
		qsort(all.known, all.count, sizeof(*all.known), compare_known);
	for (size_t i = 0; !ret && i < all.count; i++) {
		struct known *known = &all.known[i];

		ret = ids ? read_id(&all, known) : 0;
		if (!ret && (known->id || !ids))
			ret = visit(context, known->system, known->name, known->id);
	}
	free(text);
	free(all.known);
	pms_arena_free(&all.arena);
	return ret;
}
