// SPDX-License-Identifier: MIT
/* uprobe:, usdt: and kprobe: as events. Each becomes a tracepoint that lasts as long as the host.
 */
#include "events/open.h"
#include "events/spec.h"
#include "probes/named.h"

/* The kernel takes tens of milliseconds to remove each. */
#define MOST_PROBES 1000

static int define(pmustat_host *host, const struct pms_named_probe *named, struct pms_probe *probe)
{
	int ret = named->function ? pms_probe_add_function(host, probe, named->function) : 0;

	for (size_t i = 0; !ret && i < named->place_count; i++)
		ret = pms_probe_add_offset(host, probe, named->fd, named->place[i].offset,
					   named->place[i].semaphore);
	return ret;
}

static int add_probe(void *context, const struct pms_named_probe *named)
{
	struct pms_spec *spec = context;
	struct pms_probe probe = { .kernel = named->function };
	struct pms_encoding encoding = { .type = PERF_TYPE_TRACEPOINT };
	struct pms_event *event;
	int ret;

	if (spec->events->count - spec->first == MOST_PROBES)
		return pms_fail(spec->error, -E2BIG, "'%s' matches more than %d probes; narrow it",
				spec->label, MOST_PROBES);
	event = pms_spec_event(spec);
	if (!event)
		return pms_spec_failure(spec);
	event->info.name = pms_arena_strdup(spec->arena, named->name);
	if (!event->info.name)
		return pms_no_memory(spec->error);
	if (named->refusal) {
		event->status = PMUSTAT_UNSUPPORTED;
		event->reason = named->refusal;
		return 0;
	}
	ret = define(spec->host, named, &probe);
	if (pms_transient(ret))
		return pms_fail_system(spec->error, ret, "cannot define %s", named->name);
	if (ret < 0) {
		event->status = pms_probe_refusal(spec->host, &probe, ret, &event->reason);
		return 0;
	}
	event->tracepoint = event->info.name;
	event->reason = event->shortfall = named->shortfall;
	encoding.config[0] = probe.id;
	if (!probe.kernel && pms_events_can_stay())
		encoding.flags = PMS_STAY_WITH_TASK;
	return pms_spec_part(spec, event, NULL, &encoding) ? 0 : pms_spec_failure(spec);
}

bool pms_is_probe(const struct pms_event *event, bool in_programs)
{
	return event->tracepoint && pms_is_probe_name(event->tracepoint) &&
	       (!in_programs || *event->tracepoint == 'u');
}

int pms_resolve_probe(struct pms_spec *spec)
{
	return pms_probes_named(spec->host, spec->head, false, add_probe, spec, spec->error);
}
