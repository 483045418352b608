// SPDX-License-Identifier: MIT
/* Conditions on a tracepoint's fields. */
#include <linux/perf_event.h>
#include <string.h>

#include "base/text.h"
#include "plan/plan.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."
#define USER_STRING ".ustring"

/* One that tracefs would not show has no part, and already says why it cannot count. */
static bool has_fields(const struct pms_event *event)
{
	const struct pms_part *part = event->parts;

	if (!part)
		return event->status != PMUSTAT_EXACT;
	return part->encoding.type == PERF_TYPE_TRACEPOINT;
}

/* The length of the name, the quoted text or the single character at @text. */
static size_t token_length(const char *text)
{
	const char *end = strchr("\"'", *text) ? strchr(text + 1, *text) : NULL;

	return end ? (size_t)(end + 1 - text) : strspn(text, NAME_LETTERS) ?: 1;
}

/* The task's name is the only text that a system call's tracepoint has of its own. */
static bool is_string_argument(const char *name, size_t length)
{
	const char *rest = name + length + strspn(name + length, " \t\r\n=!~");

	return strspn(name, NAME_LETTERS) && (*rest == '"' || *rest == '\'') &&
	       !(length == strlen("comm") && pms_starts_with_any_case(name, "comm"));
}

/* Unless told, the kernel looks for a system call's strings in its own memory, and finds none. */
static const char *with_user_strings(struct pms_arena *arena, struct pms_event *event,
				     const char *filter)
{
	char *copy = pms_arena_alloc(arena, strlen(filter) + 1, sizeof(USER_STRING)), *end = copy;

	for (size_t length; copy && *filter; filter += length) {
		length = token_length(filter);
		end = mempcpy(end, filter, length);
		if (!is_string_argument(filter, length))
			continue;
		if (!memchr(filter, '.', length))
			end = stpcpy(end, USER_STRING);
		event->shortfall = "the filter cannot see a string whose page is not in memory";
	}
	return copy;
}

static int add_filter(struct pms_arena *arena, struct pms_event *event, const char *filter)
{
	const char *all = event->tracepoint && pms_starts_with(event->tracepoint, "syscalls:")
				  ? with_user_strings(arena, event, filter)
				  : pms_arena_strdup(arena, filter);

	if (all && event->filter)
		all = pms_arena_printf(arena, "(%s) && (%s)", event->filter, all);
	if (!all)
		return -ENOMEM;
	event->filter = all;
	return 0;
}

int pmustat_plan_filter(pmustat_plan *plan, size_t first, const char *filter, pmustat_error *error)
{
	struct pms_events *events = &plan->events;

	if (plan->passes)
		return pms_fail(error, -EBUSY, "nothing can be added to a plan that is finished");
	if (!filter[strspn(filter, " \t\r\n")])
		return pms_fail(error, -EINVAL, "the filter is empty");
	for (size_t i = first; i < events->count; i++) {
		if (has_fields(events->event[i]))
			continue;
		pms_error_set(error, -EINVAL, false, "%s is no tracepoint, so it takes no filter",
			      events->event[i]->info.name);
		pms_remedy(error, "a filter is for all events of the -e before it; give this one "
				  "an -e of its own");
		return -EINVAL;
	}
	for (size_t i = first; i < events->count; i++)
		if (add_filter(&plan->arena, events->event[i], filter) < 0)
			return pms_no_memory(error);
	return 0;
}
