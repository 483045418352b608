// SPDX-License-Identifier: MIT
/* Deciding which events a meter cannot count, and whether that is fatal. */
#include <string.h>

#include "events/modifiers.h"
#include "events/open.h"
#include "meter/meter.h"

void pms_scope_reject_unsupported(struct pms_scope *scope)
{
	bool divided = scope->options.target == PMUSTAT_TARGET_CGROUPS ||
		       scope->options.split == PMUSTAT_SPLIT_THREAD || pms_scope_by_task(scope);
	bool with_idle = scope->options.target == PMUSTAT_TARGET_CGROUPS ||
			 (scope->options.target == PMUSTAT_TARGET_CPUS && !divided);
	const char *ignored;

	for (size_t i = 0; i < scope->plan->events.count; i++) {
		const struct pms_event *event = scope->plan->events.event[i];

		if (event->status)
			pms_scope_refuse(scope, event, event->status, event->reason);
		else if (scope->lacks_cpu && event->kind != PMS_EVENT_DURATION)
			pms_scope_refuse(scope, event, PMUSTAT_UNSUPPORTED,
					 "the list of CPUs has one that does not exist");
		else if ((ignored = pms_modifiers_refusal(scope->host, event, with_idle)))
			pms_scope_refuse(scope, event, PMUSTAT_UNSUPPORTED, ignored);
		else if (event->placement.cpus &&
			 (divided || scope->options.target != PMUSTAT_TARGET_CPUS))
			pms_scope_refuse(
				scope, event, PMUSTAT_UNSUPPORTED,
				"the term cpu applies to whole CPUs; use -a, or choose a task's CPUs with -C");
		else if (event->placement.per_core && divided &&
			 scope->options.split == PMUSTAT_SPLIT_CPU)
			pms_scope_refuse(
				scope, event, PMUSTAT_UNSUPPORTED,
				"the term percore does not apply to cgroups; use --per-core");
		else if (event->filter && scope->options.split == PMUSTAT_SPLIT_REGION)
			pms_scope_refuse(scope, event, PMUSTAT_UNSUPPORTED,
					 "a filter does not apply to regions");
		else if (event->info.machine && divided)
			pms_scope_refuse(
				scope, event, PMUSTAT_UNSUPPORTED,
				"an uncore event counts the whole machine, and cannot be divided among "
				"cgroups or threads; use -a");
		else if (pms_scope_by_task(scope) && event->kind != PMS_EVENT_PERF &&
			 event->kind != PMS_EVENT_DURATION && event->kind != PMS_EVENT_SIMULATED)
			pms_scope_refuse(
				scope, event, PMUSTAT_UNSUPPORTED,
				"it cannot be divided among programs, processes or threads");
		else if (scope->options.off_core_only && event->kind == PMS_EVENT_PERF &&
			 !event->info.machine)
			pms_scope_refuse(scope, event, PMUSTAT_NOT_COUNTED,
					 "this meter counts only off-core events");
	}
}

/* The members of a {} are neighbours, but for a leader that the plan added. */
static void refuse_groups(struct pms_scope *scope)
{
	struct pms_event *const *event = scope->plan->events.event;
	size_t count = scope->plan->events.count, end;

	for (size_t start = 0; start < count; start = end) {
		size_t cause = count;

		for (end = start;
		     end < count && pms_continues_bundle(event[end], event[start]->bundle); end++)
			if (event[end]->bundle && scope->verdict[end].status && cause == count)
				cause = end;
		if (cause == count || !event[start]->bundle || event[start]->loose_bundle)
			continue;
		for (size_t i = start; i < end; i++)
			if (event[i]->bundle && !scope->verdict[i].status)
				pms_scope_refuse(
					scope, event[i], PMUSTAT_NOT_COUNTED,
					pms_reason(
						scope->host,
						"its group includes %s, which cannot be counted: %s",
						event[cause]->info.name,
						scope->verdict[cause].reason));
	}
}

static int reject_filter(const struct pms_event *event, pmustat_error *error)
{
	const char *name = event->tracepoint ?: "SYSTEM:NAME";
	int colon = (int)strcspn(name, ":");

	pms_error_set(error, -EINVAL, false, "the kernel rejects the filter '%s' for %s",
		      event->filter, event->info.name);
	pms_remedy(error,
		   "write it like 'fd == 1 && count > 9', with the fields in "
		   "/sys/kernel/tracing/events/%.*s/%s/format",
		   colon, name, name + colon + 1);
	return -EINVAL;
}

/* perf gives up on a {} that is led by a hardware event which the machine lacks. */
static bool is_missing_leader(const struct pms_scope *scope, size_t i)
{
	const struct pms_events *events = &scope->plan->events;
	const struct pms_event *event = events->event[i];
	unsigned int group = event->info.group;

	return scope->verdict[i].status == PMUSTAT_UNSUPPORTED && group && i + 1 < events->count &&
	       events->event[i + 1]->info.group == group &&
	       (!i || events->event[i - 1]->info.group != group) && event->parts &&
	       !pms_part_is_software(event->parts) && !event->info.machine &&
	       !pms_modifiers_refusal(scope->host, event, false);
}

/* It also gives up on an event that is denied, unless a :u would have let it open that. */
static bool is_denied_to_perf(const struct pms_scope *scope, size_t i)
{
	const struct pms_event *event = scope->plan->events.event[i];
	const struct pms_encoding *encoding = event->parts ? &event->parts->encoding : NULL;

	if (scope->verdict[i].status != PMUSTAT_DENIED || event->kind != PMS_EVENT_PERF)
		return false;
	if (!encoding || scope->options.target >= PMUSTAT_TARGET_CPUS)
		return true;
	return !event->info.machine &&
	       ((encoding->flags & PMS_MODES_CHOSEN) || !pms_needs_kernel_mode(encoding));
}

static const struct pms_verdict *find_fatal_to_perf(const struct pms_scope *scope)
{
	for (size_t i = 0; scope->plan->options.as_perf && i < scope->plan->events.count; i++)
		if (is_missing_leader(scope, i) || is_denied_to_perf(scope, i))
			return &scope->verdict[i];
	return NULL;
}

int pms_scope_check_opened(struct pms_scope *scope, pmustat_error *error)
{
	const struct pms_events *events = &scope->plan->events;
	const struct pms_verdict *worst = NULL, *fatal;
	bool any = false;
	int code;

	for (size_t i = 0; i < events->count; i++)
		if (!scope->verdict[i].source && !scope->verdict[i].status)
			pms_scope_refuse(scope, events->event[i], PMUSTAT_UNSUPPORTED,
					 "it cannot be counted for this kind of target");
	for (size_t i = 0; i < events->count; i++)
		if (scope->verdict[i].bad_filter)
			return reject_filter(events->event[i], error);
	refuse_groups(scope);
	for (size_t i = 0; i < events->count; i++) {
		const struct pms_verdict *verdict = &scope->verdict[i];

		any |= !verdict->status;
		/* Prefer a refusal: "not counted" only follows from another event. */
		if (verdict->status && (!worst || (worst->status == PMUSTAT_NOT_COUNTED &&
						   pmustat_status_about(verdict->status)->refused)))
			worst = verdict;
	}
	if (!worst)
		return 0;
	fatal = find_fatal_to_perf(scope);
	worst = fatal ?: worst;
	if (!scope->options.strict && !fatal &&
	    (any ||
	     (scope->plan->options.as_perf && (worst->status != PMUSTAT_DENIED ||
					       scope->options.target == PMUSTAT_TARGET_COMMAND))))
		return 0;
	code = worst->status == PMUSTAT_DENIED ? -EACCES : -EOPNOTSUPP;
	return pms_fail(error, code, "%scannot count %s (%s): %s",
			any || events->count == 1 ? "" : "nothing can be counted; ",
			events->event[worst - scope->verdict]->info.name,
			pmustat_status_name(worst->status), worst->reason);
}
