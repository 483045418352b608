// SPDX-License-Identifier: MIT
/* Trying names as events. Vendors' metrics repeat the same few, so the answers are kept. */
#include "metrics/probe.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/arm.h"
#include "events/open.h"
#include "events/simulated.h"

static int by_name_and_core(const void *a, const void *b)
{
	const struct pms_probe *first = a, *second = b;

	return PMS_ORDER((uintptr_t)first->core, (uintptr_t)second->core)
		       ?: strcmp(first->name, second->name);
}

static void describe(struct pms_probe *probe, const struct pms_event *event)
{
	probe->exists = true;
	probe->unknown = event->status == PMUSTAT_DENIED && !event->parts;
	probe->status = event->status;
	probe->reason = event->reason;
	probe->scale = event->info.scale;
	probe->takes_modifiers = event->parts && !event->info.clock;
	probe->has_modes = event->parts && (event->parts->encoding.flags & PMS_MODES_CHOSEN);
	probe->no_core = event->kind != PMS_EVENT_DURATION && event->kind != PMS_EVENT_CONSTANT &&
			 !(event->parts && event->parts->pmu && event->parts->pmu->core);
	for (const struct pms_part *part = event->parts; part; part = part->next) {
		const struct pms_pmu *pmu = part->pmu;

		probe->sources++;
		if (pmu && pmu->core &&
		    !(pms_starts_with(probe->name, pmu->name) &&
		      probe->name[strlen(pmu->name)] == '/'))
			probe->any_core = true;
	}
	if (!probe->sources)
		probe->sources = 1;
}

static int parse_one(const struct pms_catalog *catalog, const struct pms_probe *probe,
		     struct pms_arena *arena, struct pms_events *events, pmustat_error *error)
{
	int ret = pms_events_parse(catalog->host, arena, probe->name, probe->core, events, error);

	if (!ret)
		pms_events_prefer_core(events, 0);
	if (!ret && events->count != 1)
		ret = pms_fail(error, -EINVAL, "'%s' stands for more than one event", probe->name);
	if (!ret && catalog->simulated)
		pms_event_simulate(events->event[0]);
	return ret;
}

static int try_event(const struct pms_catalog *catalog, struct pms_probe *probe,
		     pmustat_error *error)
{
	pmustat_host *host = catalog->host;
	struct pms_arena arena = { 0 };
	struct pms_events events = { 0 };
	int ret = parse_one(catalog, probe, &arena, &events, error);

	if (!ret)
		describe(probe, events.event[0]);
	if (!ret && catalog->open_events && !probe->status &&
	    pms_takes_a_counter(events.event[0]) && !events.event[0]->info.machine)
		probe->status = pms_explain_alone(host, events.event[0]->parts, &probe->reason);
	free(events.event);
	pms_arena_free(&arena);
	return ret;
}

int pms_check_event(pmustat_host *host, const char *name, pmustat_error *error)
{
	return try_event(&(struct pms_catalog){ .host = host }, &(struct pms_probe){ .name = name },
			 error);
}

/* The first try asks for no error, which saves the search for a similar name. */
static int fill(const struct pms_catalog *catalog, struct pms_probe *probe)
{
	pmustat_host *host = catalog->host;
	int ret = try_event(catalog, probe, NULL);
	pmustat_error error;

	if (!ret || pms_transient(ret))
		return ret;
	probe->status = PMUSTAT_UNSUPPORTED;
	if (ret != -ENOENT)
		ret = try_event(catalog, probe, &error);
	if (pms_transient(ret))
		return ret;
	if (ret < 0 && ret != -ENOENT)
		probe->reason = pms_reason_from(host, &error);
	else
		probe->reason =
			pms_reason(host, "%s has no event %s",
				   probe->core ? probe->core->name : "this machine", probe->name);
	return 0;
}

int pms_probe_event(struct pms_catalog *catalog, const char *name, struct pms_pmu *core,
		    const struct pms_probe **result)
{
	struct pms_probe key = { .name = name, .core = core };
	struct pms_probe **slot = tfind(&key, &catalog->probes, by_name_and_core), *probe;
	int ret;

	if (slot) {
		*result = *slot;
		return 0;
	}
	probe = pms_arena_alloc(&catalog->arena, 1, sizeof(*probe));
	key.name = pms_arena_strdup(&catalog->arena, name);
	if (!probe || !key.name)
		return -ENOMEM;
	*probe = key;
	*result = probe;
	ret = fill(catalog, probe);
	if (ret < 0)
		return ret;
	return tsearch(probe, &catalog->probes, by_name_and_core) ? 0 : -ENOMEM;
}

/* An event that sysfs or the tables list is not tried: some open only in a group, or on a CPU. */
static int part_is_offered(pmustat_host *host, const struct pms_part *part)
{
	struct pms_encoding encoding = part->encoding;
	bool has_pmu = part->pmu || pms_part_is_software(part);
	const char *reason;
	int ret;

	if (part->missing || pms_arm_lacks(part))
		return 0;
	if (host->sysroot || (has_pmu && !part->event->info.generic))
		return has_pmu;
	ret = pms_try_lenient(&encoding);
	if (pms_is_exhaustion(ret))
		return ret;
	return !ret || pms_explain_refusal(host, part, &pms_own_thread, ret, &reason) !=
			       PMUSTAT_UNSUPPORTED;
}

static int take_offer(void *context, const struct pmustat_entry *entry)
{
	(void)context;
	return entry->status != PMUSTAT_UNSUPPORTED;
}

static int event_is_offered(pmustat_host *host, const struct pms_event *event)
{
	const struct pmustat_list_options listed = { .size = sizeof(listed),
						     .pattern = event->info.generic,
						     .types = PMUSTAT_ENTRY_TOOL };
	int ret = !event->parts;

	if (pms_is_resctrl_kind(event->kind) || pms_is_wait_kind(event->kind))
		return pmustat_host_list(host, &listed, take_offer, NULL, NULL);
	for (const struct pms_part *part = event->parts; part && !ret; part = part->next)
		ret = part_is_offered(host, part);
	return ret;
}

int pms_probe_is_offered(const struct pms_catalog *catalog, const struct pms_probe *probe)
{
	struct pms_arena arena = { 0 };
	struct pms_events events = { 0 };
	int ret;

	/* perf asks only whether it can read the name. */
	if (probe->status == PMUSTAT_UNSUPPORTED || catalog->as_perf)
		return probe->status != PMUSTAT_UNSUPPORTED;
	ret = parse_one(catalog, probe, &arena, &events, NULL)
		      ?: event_is_offered(catalog->host, events.event[0]);
	free(events.event);
	pms_arena_free(&arena);
	return ret;
}

int pms_sysfs_lists(pmustat_host *host, const char *name)
{
	char pmu_name[128], event[128];
	struct pms_pmus *pmus;
	int ret;

	if (sscanf(name, "%127[^/]/%127[^/]", pmu_name, event) != 2)
		return 0;
	/* Its events exist only where sysfs has the sensors. */
	if (!strcmp(pmu_name, "hwmon"))
		return 1;
	ret = pms_pmus(host, &pmus, NULL);
	for (size_t i = 0; !ret && i < pmus->count; i++) {
		const struct pms_names *names;

		if (!pms_pmu_matches(&pmus->pmu[i], pmu_name))
			continue;
		ret = strchr(event, '=') ? 1 : pms_sysfs_alias_names(&pmus->pmu[i], &names);
		if (!ret)
			ret = pms_names_find(names, event) != NULL;
	}
	return ret > 0 ? ret : pms_transient(ret);
}
