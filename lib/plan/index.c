// SPDX-License-Identifier: MIT
/* An index of a plan's events, so that adding a metric does not search them all. */
#include "plan/index.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "events/gauges.h"
#include "plan/fit.h"

/* Events that differ at most in details. Flags are no part of the key: a trial may change them. */
struct pms_bucket {
	uint64_t key[8];
	const char *name; /* if nothing else tells them apart */
	struct pms_indexed_event *first, *last, *last_bundled;
	struct pms_indexed_event *unbundled; /* all before it are in bundles */
};

struct pms_event_index {
	void *buckets;			   /* a tsearch() tree */
	struct pms_indexed_event **bundle; /* the first of each */
	size_t columns, bundle_capacity;
};

static bool same_encoding(const struct pms_part *a, const struct pms_part *b)
{
	const struct pms_encoding *x = &a->encoding, *y = &b->encoding;

	return a->pmu == b->pmu && x->type == y->type && x->breakpoint_type == y->breakpoint_type &&
	       !memcmp(x->config, y->config, sizeof(x->config)) &&
	       (x->flags & ~PMS_WEAK) == (y->flags & ~PMS_WEAK);
}

bool pms_same_event(const struct pms_event *a, const struct pms_event *b)
{
	const struct pms_part *x = a->parts, *y = b->parts;

	if (a->kind != b->kind || a->info.scale != b->info.scale ||
	    a->placement.cpus != b->placement.cpus ||
	    a->placement.per_core != b->placement.per_core)
		return false;
	if (strcmp(a->filter ?: "", b->filter ?: "") != 0)
		return false;
	if (a->gauge && b->gauge)
		return !strcasecmp(a->gauge->identity, b->gauge->identity);
	if (!x && !y)
		return (a->kind != PMS_EVENT_PERF && a->kind != PMS_EVENT_SIMULATED) ||
		       !strcmp(a->info.name, b->info.name);
	for (; x && y; x = x->next, y = y->next)
		if (!same_encoding(x, y))
			return false;
	return !x && !y;
}

static struct pms_bucket key_of(const struct pms_event *event)
{
	const struct pms_part *part = event->parts;
	struct pms_bucket bucket = { .key = { event->kind }, .name = "" };

	if (part) {
		bucket.key[1] = (uintptr_t)part->pmu;
		bucket.key[2] = part->encoding.type;
		memcpy(&bucket.key[3], part->encoding.config, sizeof(part->encoding.config));
	} else if (event->kind == PMS_EVENT_PERF) {
		bucket.name = event->info.name;
	}
	return bucket;
}

static int compare_buckets(const void *a, const void *b)
{
	const struct pms_bucket *x = a, *y = b;
	int order = memcmp(x->key, y->key, sizeof(x->key));

	return order ? order : strcmp(x->name, y->name);
}

static struct pms_bucket *find_bucket(struct pms_event_index *index, const struct pms_event *event)
{
	struct pms_bucket key = key_of(event),
			  **found = tfind(&key, &index->buckets, compare_buckets);

	return found ? *found : NULL;
}

static struct pms_bucket *new_bucket(struct pms_event_index *index, struct pms_indexed_event *first)
{
	struct pms_bucket *bucket = malloc(sizeof(*bucket));

	if (!bucket)
		return NULL;
	*bucket = key_of(first->event);
	bucket->first = bucket->unbundled = first;
	if (tsearch(bucket, &index->buckets, compare_buckets))
		return bucket;
	free(bucket);
	return NULL;
}

void pms_event_index_join(struct pms_event_index *index, struct pms_indexed_event *entry)
{
	struct pms_indexed_event **at = &index->bundle[entry->event->bundle];

	while (*at && (*at)->event->column < entry->event->column)
		at = &(*at)->next_in_bundle;
	entry->next_in_bundle = *at;
	*at = entry;
	entry->bundled_before = entry->bucket->last_bundled;
	entry->bucket->last_bundled = entry;
}

static int add_entry(pmustat_plan *plan, struct pms_event *event)
{
	struct pms_indexed_event *entry = pms_arena_alloc(&plan->arena, 1, sizeof(*entry));

	if (!entry)
		return -ENOMEM;
	entry->event = event;
	entry->bucket = find_bucket(plan->index, event);
	if (entry->bucket)
		entry->bucket->last->next_in_bucket = entry;
	else
		entry->bucket = new_bucket(plan->index, entry);
	if (!entry->bucket)
		return -ENOMEM;
	entry->bucket->last = entry;
	if (event->bundle && pms_is_core_event(event))
		pms_event_index_join(plan->index, entry);
	return 0;
}

int pms_event_index_update(pmustat_plan *plan)
{
	struct pms_event_index *index = plan->index;

	if (!index)
		index = plan->index = pms_arena_alloc(&plan->arena, 1, sizeof(*index));
	if (!index || pms_grow(&index->bundle, &index->bundle_capacity, plan->events.bundles + 2,
			       sizeof(struct pms_indexed_event *)) < 0)
		return -ENOMEM;
	for (; index->columns < plan->events.count; index->columns++)
		if (add_entry(plan, plan->events.event[index->columns]) < 0)
			return -ENOMEM;
	return 0;
}

void pms_event_index_free(struct pms_event_index *index)
{
	if (!index)
		return;
	tdestroy(index->buckets, free);
	free(index->bundle);
}

static struct pms_indexed_event *first_candidate(struct pms_event_index *index,
						 const struct pms_event *wanted, bool unbundled)
{
	struct pms_bucket *bucket = find_bucket(index, wanted);

	if (!bucket || !unbundled)
		return bucket ? bucket->first : NULL;
	while (bucket->unbundled->event->bundle && bucket->unbundled->next_in_bucket)
		bucket->unbundled = bucket->unbundled->next_in_bucket;
	return bucket->unbundled;
}

struct pms_indexed_event *pms_event_index_find(struct pms_event_index *index,
					       const struct pms_event *wanted, unsigned int bundle)
{
	bool inside = bundle && bundle != PMS_ANY_BUNDLE;
	struct pms_indexed_event *entry =
		inside ? index->bundle[bundle] : first_candidate(index, wanted, !bundle);

	for (; entry; entry = inside ? entry->next_in_bundle : entry->next_in_bucket)
		if ((bundle == PMS_ANY_BUNDLE || entry->event->bundle == bundle) &&
		    pms_same_event(entry->event, wanted))
			break;
	return entry;
}

const struct pms_indexed_event *pms_event_index_bundle(const struct pms_event_index *index,
						       unsigned int bundle)
{
	return index->bundle[bundle];
}

const struct pms_indexed_event *pms_event_index_last_bundled(struct pms_event_index *index,
							     const struct pms_event *wanted)
{
	const struct pms_bucket *bucket = find_bucket(index, wanted);

	return bucket ? bucket->last_bundled : NULL;
}
