// SPDX-License-Identifier: MIT
/* Sampling the tracepoints of tasks that change cgroup. */
#include "sources/resctrl/migrations.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "events/open.h"
#include "host/tasks.h"
#include "host/topology.h"
#include "host/tracefs.h"
#include "sources/group.h"

#define RING_SIZE (32 << 10)

static const struct {
	const char *path, *filter;
} tracepoints[] = {
	[PMS_MOVED] = { "cgroup/cgroup_attach_task", "dst_root == 0" },
	/* CLONE_INTO_CGROUP */
	[PMS_CLONED] = { "task/task_newtask", "clone_flags & 0x200000000" },
};

/* A field's line is like "field:int pid;	offset:20;	size:4;". */
static bool describe(int events_fd, const char *name, struct pms_migration_tracepoint *tracepoint)
{
	static const char field[] = " pid;\toffset:";
	char path[64], format[4096];
	const char *at;

	snprintf(path, sizeof(path), "%s/format", name);
	if (pms_read_text(events_fd, path, format, sizeof(format)) < 0 ||
	    !(at = strstr(format, field)))
		return false;
	tracepoint->pid_offset = strtoul(at + strlen(field), NULL, 10);
	snprintf(path, sizeof(path), "%s/id", name);
	return !pms_read_u64(events_fd, path, &tracepoint->id);
}

static bool open_event(struct pms_migrations *migrations, enum pms_migration kind, int cpu)
{
	const struct pms_open how = {
		.pid = -1, .cpu = cpu, .group_fd = -1, .disabled = true, .raw_samples = true
	};
	const struct pms_encoding encoding = { PERF_TYPE_TRACEPOINT,
					       .config = { migrations->tracepoint[kind].id } };
	struct pms_ring *ring = &migrations->ring[migrations->ring_count];
	int fd = migrations->fd[migrations->fd_count++] = pms_open_encoding(&encoding, &how);

	if (fd < 0 || (kind ? ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring[-1].fd)
			    : pms_ring_map(ring, fd, RING_SIZE)) < 0)
		return false;
	migrations->ring_count += !kind;
	return !ioctl(fd, PERF_EVENT_IOC_SET_FILTER, tracepoints[kind].filter) &&
	       !ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
}

static bool open_events(struct pms_migrations *migrations, struct pms_scope *scope)
{
	int events_fd = pms_tracefs(scope->host);
	const struct pms_cpuset *online;
	size_t cpus;

	if (events_fd < 0 || pms_online_cpus(scope->host, &online, NULL) < 0 ||
	    !pms_is_in_namespace(PMS_FIRST_PID_NAMESPACE))
		return false;
	cpus = pms_cpuset_count(online);
	migrations->fd = pms_arena_alloc(&scope->arena, cpus * PMS_MIGRATION_KINDS, sizeof(int));
	migrations->ring = pms_arena_alloc(&scope->arena, cpus, sizeof(*migrations->ring));
	if (!migrations->fd || !migrations->ring)
		return false;
	for (size_t kind = 0; kind < PMS_MIGRATION_KINDS; kind++)
		if (!describe(events_fd, tracepoints[kind].path, &migrations->tracepoint[kind]))
			return false;
	pms_for_each_cpu(cpu, online)
		if (!open_event(migrations, PMS_MOVED, cpu) ||
		    !open_event(migrations, PMS_CLONED, cpu) ||
		    pms_scope_watch_changes(scope, migrations->ring[migrations->ring_count - 1].fd,
					    NULL) < 0)
			return false;
	return true;
}

void pms_migrations_open(struct pms_migrations *migrations, struct pms_scope *scope)
{
	if (!open_events(migrations, scope))
		pms_migrations_close(migrations);
}

void pms_migrations_close(struct pms_migrations *migrations)
{
	while (migrations->ring_count)
		pms_ring_unmap(&migrations->ring[--migrations->ring_count]);
	pms_group_close(migrations->fd, migrations->fd_count);
	migrations->fd_count = 0;
}

struct drain {
	const struct pms_migrations *migrations;
	pms_migration_visitor *visit;
	void *context;
};

/* The size of the raw data comes first, and the data begin with the tracepoint's id. */
static void take_sample(void *context, const struct perf_event_header *record, uint64_t time_ns)
{
	const struct drain *drain = context;
	const char *raw =
		(const char *)((const struct pms_sample_record *)record)->words + sizeof(uint32_t);
	const struct pms_migration_tracepoint *tracepoint = drain->migrations->tracepoint;
	enum pms_migration kind;
	uint16_t id;
	int tid;

	(void)time_ns;
	if (record->type != PERF_RECORD_SAMPLE)
		return;
	memcpy(&id, raw, sizeof(id));
	kind = id == tracepoint[PMS_MOVED].id ? PMS_MOVED : PMS_CLONED;
	memcpy(&tid, raw + tracepoint[kind].pid_offset, sizeof(tid));
	drain->visit(drain->context, tid, kind);
}

bool pms_migrations_drain(struct pms_migrations *migrations, pms_migration_visitor *visit,
			  void *context)
{
	return pms_rings_drain(migrations->ring, migrations->ring_count, take_sample,
			       &(struct drain){ migrations, visit, context });
}
