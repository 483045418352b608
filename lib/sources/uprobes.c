// SPDX-License-Identifier: MIT
/*
 * The source that puts each uprobe: and usdt: event in the target's files as they are now, before
 * any other source opens it. The plan found them earlier, and knew no target.
 */
#include "sources/probed.h"

#if PMS_HAVE_LIBDW
#include <string.h>

#include "events/probe.h"
#include "probes/binary.h"

/* What one FILE stands for. Neighbouring events share it, as those of a glob do. */
struct found {
	const char *name;
	struct pms_binary **binary; /* each file once */
	struct pms_probed_file **file;
	size_t count;
	int failure;
	pmustat_error why;
};

static void release(const struct pms_scope *scope, struct found *found)
{
	while (found->count)
		pms_probed_release(scope, found->binary[--found->count]);
}

static int find(struct pms_scope *scope, struct found *found)
{
	for (size_t target = 0; target < pms_probed_targets(scope); target++) {
		struct pms_binary **binary = &found->binary[found->count];
		int ret = pms_probed_open(scope, found->name, target, binary,
					  &found->file[found->count], &found->why);

		if (ret < 0)
			return ret;
		if (pms_binary_twin(found->binary, found->count, *binary))
			pms_binary_close(*binary);
		else
			found->count++;
	}
	return 0;
}

static int place(struct pms_scope *scope, struct pms_event *event, struct found *found,
		 pmustat_error *error)
{
	int ret;

	if (!found->name || strcmp(found->name, event->file_probe->file) != 0) {
		release(scope, found);
		found->name = event->file_probe->file;
		found->failure = find(scope, found);
	}
	ret = found->failure
		      ?: pms_place_probe(scope->host, &scope->plan->arena, event, found->binary,
					 found->count, &found->why);
	if (ret == -EBUSY || pms_transient(ret)) {
		if (error)
			*error = found->why;
		return ret;
	}
	if (ret < 0)
		pms_scope_refuse(scope, event,
				 ret == -ENOENT ? PMUSTAT_NOT_COUNTED : PMUSTAT_UNSUPPORTED,
				 pms_reason_from(scope->host, &found->why));
	for (size_t i = 0; i < found->count; i++)
		if (pms_probed_use(scope, found->file[i], event->column) < 0)
			return pms_no_memory(error);
	return 0;
}

static int place_from(struct pms_scope *scope, size_t first, pmustat_error *error)
{
	const struct pms_events *events = &scope->plan->events;
	struct found found = {
		.binary = pms_arena_alloc(&scope->arena, pms_probed_targets(scope), sizeof(void *)),
		.file = pms_arena_alloc(&scope->arena, pms_probed_targets(scope), sizeof(void *)),
	};
	int ret = found.binary && found.file ? 0 : pms_no_memory(error);

	for (size_t i = first; !ret && i < events->count; i++)
		if (events->event[i]->file_probe && !scope->verdict[i].status)
			ret = place(scope, events->event[i], &found, error);
	release(scope, &found);
	return ret;
}
#endif

static int uprobes_open(struct pms_scope *scope, void **state, pmustat_error *error)
{
	(void)state, (void)error;
	/* A forked child opens its parent's scope again. */
	scope->probed = NULL;
#if PMS_HAVE_LIBDW
	for (size_t i = 0; !scope->options.function_count && i < scope->plan->events.count; i++)
		if (scope->plan->events.event[i]->file_probe)
			return place_from(scope, i, error);
#endif
	return 0;
}

const struct pms_source pms_uprobes_source = { .stage = PMS_STAGE_ROWS, .open = uprobes_open };
