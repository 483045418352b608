// SPDX-License-Identifier: MIT
/*
 * Metrics that have an event in common share a bundle, which saves a counter. But the kernel may
 * find more time for several small groups than for a large one, even if that event is counted
 * twice.
 */
#include "plan/unmerge.h"

#include <string.h>

#include "plan/fit.h"

/* Comparing the requests takes time that grows with the square of their number. */
#define MOST_REQUESTS 256

static size_t position_in(const struct pms_request *request, const struct pms_event *event)
{
	size_t i = 0;

	while (i < request->count && request->event[i] != event)
		i++;
	return i;
}

int pms_plan_note_request(pmustat_plan *plan, unsigned int bundle, size_t *columns, size_t count)
{
	struct pms_request *request = pms_arena_alloc(&plan->arena, 1, sizeof(*request));
	struct pms_event **event =
		pms_arena_alloc(&plan->arena, 2 * count, sizeof(struct pms_event *));

	if (!request || !event)
		return -ENOMEM;
	*request = (struct pms_request){ .earlier = plan->requests,
					 .bundle = bundle,
					 .event = event,
					 .apart = event + count,
					 .count = count };
	request->number = plan->requests ? plan->requests->number + 1 : 1;
	request->columns = columns;
	for (size_t i = 0; i < count; i++) {
		event[i] = plan->events.event[columns[i]];
		if (!pms_is_core_event(event[i]) || position_in(request, event[i]) < i)
			continue;
		request->core_events++;
		event[i]->metric = event[i]->metric ?: request->number;
	}
	plan->requests = request;
	return 0;
}

static bool covers(const struct pms_request *whole, const struct pms_request *part)
{
	for (size_t i = 0; i < part->count; i++)
		if (pms_is_core_event(part->event[i]) &&
		    position_in(whole, part->event[i]) == whole->count)
			return false;
	return true;
}

/* The first of the largest requests in its bundle that have all its events. It may be itself. */
static struct pms_request *host_of(const pmustat_plan *plan, const struct pms_request *request)
{
	struct pms_request *host = NULL;

	for (struct pms_request *other = plan->requests; other; other = other->earlier)
		if (other->bundle == request->bundle && covers(other, request) &&
		    (!host || other->core_events > host->core_events))
			host = other;
	return host;
}

/* A bundle stays whole if the user wrote it, if it has a leader for top-down, or if one metric
 * needs it all. */
static bool may_part(const pmustat_plan *plan, const struct pms_request *request,
		     const struct pms_unmerged *saved)
{
	size_t members = 0;

	for (size_t i = 0; i < saved->columns; i++) {
		const struct pms_event *event = plan->events.event[i];

		if (saved->event[i].bundle != request->bundle)
			continue;
		for (const struct pms_part *part = event->parts; part; part = part->next)
			if (pms_is_slots(part) || pms_needs_slots(part))
				return false;
		if (event->info.group)
			return false;
		members++;
	}
	return members > host_of(plan, request)->core_events;
}

/* A new column that counts the same. NULL if memory runs out. */
static struct pms_event *copy_of(pmustat_plan *plan, const struct pms_event *event)
{
	struct pms_event *copy = pms_arena_alloc(&plan->arena, 1, sizeof(*copy));
	struct pms_events *events = &plan->events;

	if (!copy || pms_grow(&events->event, &events->capacity, events->count + 1,
			      sizeof(struct pms_event *)) < 0)
		return NULL;
	*copy = *event;
	copy->info.requested = false;
	for (struct pms_part **at = &copy->parts; *at; at = &(*at)->next) {
		struct pms_part *part = pms_arena_alloc(&plan->arena, 1, sizeof(*part));

		if (!part)
			return NULL;
		*part = **at;
		part->event = copy;
		*at = part;
	}
	copy->column = events->count;
	return events->event[events->count++] = copy;
}

/* It takes the columns that no other request has taken, and copies of the rest. */
static int give_own_bundle(pmustat_plan *plan, struct pms_request *request)
{
	unsigned int bundle = ++plan->events.bundles;

	for (size_t i = 0; i < request->count; i++) {
		struct pms_event *event = request->event[i];
		size_t first = position_in(request, event);

		if (!pms_is_core_event(event))
			continue;
		if (first < i)
			event = request->apart[first];
		else if (event->bundle != request->bundle && !(event = copy_of(plan, event)))
			return -ENOMEM;
		event->bundle = bundle;
		event->metric = request->number;
		request->apart[i] = event;
	}
	return 0;
}

int pms_plan_unmerge(pmustat_plan *plan, struct pms_unmerged *saved)
{
	struct pms_events *events = &plan->events;

	if (!plan->requests || plan->requests->number > MOST_REQUESTS)
		return 0;
	*saved = (struct pms_unmerged){ events->count, events->bundles,
					pms_arena_alloc(&plan->arena, events->count,
							sizeof(*saved->event)) };
	if (!saved->event)
		return -ENOMEM;
	for (size_t i = 0; i < events->count; i++) {
		saved->event[i].bundle = events->event[i]->bundle;
		saved->event[i].metric = events->event[i]->metric;
	}
	for (struct pms_request *request = plan->requests; request; request = request->earlier) {
		memcpy(request->apart, request->event, request->count * sizeof(struct pms_event *));
		if (host_of(plan, request) == request && may_part(plan, request, saved) &&
		    give_own_bundle(plan, request) < 0) {
			pms_plan_merge_again(plan, saved);
			return -ENOMEM;
		}
	}
	return events->bundles > saved->bundles;
}

/* A metric's later request is the one that counts, and the list begins with the latest. */
void pms_plan_keep_unmerged(pmustat_plan *plan)
{
	for (struct pms_request *request = plan->requests, *later = NULL; request;
	     later = request, request = request->earlier) {
		const struct pms_request *host = host_of(plan, request);
		size_t first = later && later->columns == request->columns ? later->count : 0;

		for (size_t i = first; i < request->count; i++)
			if (pms_is_core_event(request->event[i]))
				request->columns[i] =
					host->apart[position_in(host, request->event[i])]->column;
	}
}

void pms_plan_merge_again(pmustat_plan *plan, const struct pms_unmerged *saved)
{
	plan->events.count = saved->columns;
	plan->events.bundles = saved->bundles;
	for (size_t i = 0; i < saved->columns; i++) {
		plan->events.event[i]->bundle = saved->event[i].bundle;
		plan->events.event[i]->metric = saved->event[i].metric;
	}
}
