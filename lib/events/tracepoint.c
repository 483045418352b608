// SPDX-License-Identifier: MIT
/* Tracepoints as events. */
#include "events/tracepoint.h"

#include <fnmatch.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "events/spec.h"
#include "host/tracefs.h"

static bool matches(const char *pattern, const char *name)
{
	/* Each directory also holds these two controls. */
	if (!strcmp(name, "enable") || !strcmp(name, "filter"))
		return false;
	return !strcmp(pattern, "*") || !fnmatch(pattern, name, FNM_CASEFOLD);
}

static int walk(pmustat_host *host, const char *systems, const char *names, bool unsorted,
		pms_tracepoint_visitor *visit, void *context)
{
	__typeof__(&pms_list_dir) list = unsorted ? pms_read_dir : pms_list_dir;
	struct pms_arena arena = { 0 };
	struct pms_names system = { 0 }, name;
	int fd = pms_tracefs(host), ret = fd < 0 ? fd : list(&arena, fd, ".", &system);

	for (size_t i = 0; !ret && i < system.count; i++) {
		if (!matches(systems, system.name[i]))
			continue;
		ret = list(&arena, fd, system.name[i], &name);
		if (ret == -ENOTDIR)
			ret = 0;
		for (size_t j = 0; !ret && j < name.count; j++)
			if (matches(names, name.name[j]))
				ret = visit(context, system.name[i], name.name[j]);
	}
	pms_arena_free(&arena);
	return ret;
}

int pms_tracepoints(pmustat_host *host, const char *systems, const char *names,
		    pms_tracepoint_visitor *visit, void *context)
{
	return walk(host, systems, names, false, visit, context);
}

static int add_tracepoint(void *context, const char *system, const char *name)
{
	struct pms_spec *spec = context;
	struct pms_encoding encoding = { .type = PERF_TYPE_TRACEPOINT };
	struct pms_part *part;
	char path[PATH_MAX];
	int ret;

	snprintf(path, sizeof(path), "%s/%s/id", system, name);
	ret = pms_read_u64(pms_tracefs(spec->host), path, &encoding.config[0]);
	/* The tracer's own records have a directory and no id. */
	if (ret < 0)
		return ret == -ENOENT || ret == -ENOTDIR || ret == -ENAMETOOLONG ? 0 : ret;
	part = pms_spec_part(spec, pms_spec_event(spec), NULL, &encoding);
	if (!part)
		return spec->events->count >= PMS_EVENT_LIMIT ? -E2BIG : -ENOMEM;
	part->event->info.name = pms_arena_printf(spec->arena, "%s:%s%s", system, name,
						  spec->label + strlen(spec->head));
	part->event->tracepoint = pms_arena_printf(spec->arena, "%s:%s", system, name);
	return part->event->info.name && part->event->tracepoint ? 0 : -ENOMEM;
}

static int refuse(struct pms_spec *spec, int code)
{
	struct pms_event *event;

	if (pms_transient(code))
		return pms_fail_system(spec->error, code, "cannot read tracefs");
	event = pms_spec_event(spec);
	if (!event)
		return pms_spec_failure(spec);
	event->status = pms_tracefs_refusal(spec->host, code, &event->reason);
	return 0;
}

int pms_resolve_tracepoint(struct pms_spec *spec)
{
	char *system = pms_arena_strdup(spec->arena, spec->head), *name;
	struct pms_encoding unused = { 0 };
	int fd = pms_tracefs(spec->host), ret = 0;

	if (pms_transient(fd))
		return refuse(spec, fd);
	if (!system)
		return pms_no_memory(spec->error);
	name = strchr(system, ':');
	*name++ = '\0';
	if (fd < 0 || *system == '.' || *name == '.')
		return 1;
	if (!pms_is_glob(spec->head))
		ret = add_tracepoint(spec, system, name);
	if (!ret && spec->events->count == spec->first)
		ret = walk(spec->host, system, name, spec->events->unsorted, add_tracepoint, spec);
	if (ret == -ENOMEM || ret == -E2BIG)
		return pms_spec_failure(spec);
	if (ret < 0)
		return refuse(spec, ret);
	if (spec->events->count == spec->first)
		return 1;
	return pms_terms_encode(NULL, NULL, &spec->terms, &unused, spec->error) ? -EINVAL : 0;
}

int pms_unreadable_tracepoint(struct pms_spec *spec)
{
	int fd = pms_tracefs(spec->host);

	return fd < 0 ? refuse(spec, fd) : 1;
}
