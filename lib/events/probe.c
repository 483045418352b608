// SPDX-License-Identifier: MIT
/*
 * uprobe:, usdt: and kprobe: as events. Each becomes a tracepoint, which lasts until its file
 * changes or the host is closed.
 */
#include "events/probe.h"

#include <string.h>
#include <unistd.h>

#include "events/open.h"
#include "events/spec.h"
#include "probes/named.h"
#if PMS_HAVE_LIBDW
#include "probes/binary.h"
#endif

/* The kernel takes tens of milliseconds to remove each. */
#define MOST_PROBES 1000

/* No instruction is longer. */
#define CODE_BYTES 16

/* An event's tracepoint in certain files. An old one stays listed while a meter has it open. */
struct pms_placing {
	struct pms_placing *next;
	struct pms_probe probe;
	const char *shortfall;
	uint64_t code; /* a hash of its places, and of the instructions there */
	size_t count;
	struct stat file[];
};

static struct pms_placing *new_placing(struct pms_arena *arena, size_t files)
{
	return pms_arena_alloc(arena, 1, sizeof(struct pms_placing) + files * sizeof(struct stat));
}

static uint64_t hash_place(uint64_t hash, int fd, const struct pms_probe_place *place)
{
	uint64_t word[2 + CODE_BYTES / 8] = { place->offset, place->semaphore };

	if (pread(fd, word + 2, CODE_BYTES, (off_t)place->offset) < 0)
		word[2] = hash;
	for (size_t i = 0; i < PMS_COUNT(word); i++)
		hash = ((hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15)) ^ word[i];
	return hash;
}

static int define(pmustat_host *host, const struct pms_named_probe *named,
		  struct pms_placing *placing)
{
	int ret = 0;

	if (named->function)
		return pms_probe_add_function(host, &placing->probe, named->function);
	placing->shortfall = placing->shortfall ?: named->shortfall;
	for (size_t i = 0; !ret && i < named->place_count; i++) {
		placing->code = hash_place(placing->code, named->fd, &named->place[i]);
		ret = pms_probe_add_offset(host, &placing->probe, named->fd, named->place[i].offset,
					   named->place[i].semaphore);
	}
	return ret;
}

static int remember(struct pms_spec *spec, struct pms_event *event,
		    const struct pms_named_probe *named, struct pms_placing *placing)
{
	struct pms_file_probe *probe = pms_arena_alloc(spec->arena, 1, sizeof(*probe));
	const char *file = strchr(named->file, '/') ? pms_anchor_path(spec->arena, named->file)
						    : pms_arena_strdup(spec->arena, named->file);

	if (!probe || !file)
		return pms_no_memory(spec->error);
	placing->file[placing->count++] = *named->status;
	*probe = (struct pms_file_probe){ spec->head, event->tracepoint, file, placing };
	event->file_probe = probe;
	return 0;
}

static int add_probe(void *context, const struct pms_named_probe *named)
{
	struct pms_spec *spec = context;
	struct pms_placing *placing = new_placing(spec->arena, 1);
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
	if (!event->info.name || !placing)
		return pms_no_memory(spec->error);
	if (named->refusal) {
		event->status = PMUSTAT_UNSUPPORTED;
		event->reason = named->refusal;
		return 0;
	}
	placing->probe.kernel = named->function;
	ret = define(spec->host, named, placing);
	if (pms_transient(ret))
		return pms_fail_system(spec->error, ret, "cannot define %s", named->name);
	if (ret < 0) {
		event->status = pms_probe_refusal(spec->host, &placing->probe, ret, &event->reason);
		return 0;
	}
	event->tracepoint = event->info.name;
	event->reason = event->shortfall = named->shortfall;
	encoding.config[0] = placing->probe.id;
	if (named->file && pms_events_can_stay())
		encoding.flags = PMS_STAY_WITH_TASK;
	if (!pms_spec_part(spec, event, NULL, &encoding))
		return pms_spec_failure(spec);
	return named->file ? remember(spec, event, named, placing) : 0;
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

#if PMS_HAVE_LIBDW

struct move {
	pmustat_host *host;
	struct pms_placing *placing;
	pmustat_error *error;
};

static int add_file(void *context, const struct pms_named_probe *named)
{
	const struct move *move = context;
	const char *reason = named->refusal;
	int ret = reason ? -EOPNOTSUPP : define(move->host, named, move->placing);

	if (!ret)
		return 1;
	if (pms_transient(ret))
		return pms_fail_system(move->error, ret, "cannot define %s", named->name);
	if (!reason)
		pms_probe_refusal(move->host, &move->placing->probe, ret, &reason);
	return pms_fail(move->error, -EOPNOTSUPP, "%s", reason);
}

static int add_files(struct move *move, const struct pms_file_probe *probe,
		     struct pms_binary *const *binary, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		int ret = pms_probe_named_in(move->host, binary[i], probe->text, probe->name,
					     add_file, move, move->error);

		if (ret <= 0)
			return ret
				       ?: pms_fail(move->error, -ENOENT,
						   "%s does not have it; it may have been inlined",
						   binary[i]->path);
	}
	return 0;
}

static bool is_in(const struct pms_placing *placing, struct pms_binary *const *binary, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (placing->count != count ||
		    !pms_is_unchanged(&placing->file[i], &binary[i]->status))
			return false;
	return true;
}

static bool was_overwritten(const struct pms_placing *old, const struct pms_placing *new)
{
	for (size_t i = 0; old->code != new->code &&i < old->count; i++)
		for (size_t j = 0; j < new->count; j++)
			if (pms_is_same_file(&old->file[i], &new->file[j]) &&
			    !pms_is_unchanged(&old->file[i], &new->file[j]))
				return true;
	return false;
}

/*
 * While any event is open on a place in a file, the kernel keeps its copy of the instruction that
 * was there, and would run that in place of a new one.
 */
static int remove_older(const struct move *move, struct pms_file_probe *probe)
{
	for (struct pms_placing **old = &probe->placings; *old;) {
		if (pms_probe_remove(move->host, &(*old)->probe)) {
			*old = (*old)->next;
		} else if (!was_overwritten(*old, move->placing)) {
			old = &(*old)->next;
		} else {
			pms_error_set(move->error, -EBUSY, false,
				      "%s was overwritten while another meter has probes in it",
				      probe->file);
			pms_remedy(move->error, "close that meter first");
			return -EBUSY;
		}
	}
	return 0;
}

int pms_place_probe(pmustat_host *host, struct pms_arena *arena, struct pms_event *event,
		    struct pms_binary *const *binary, size_t count, pmustat_error *error)
{
	struct pms_file_probe *probe = event->file_probe;
	struct move move = { host, probe->placings, error };

	while (move.placing && !is_in(move.placing, binary, count))
		move.placing = move.placing->next;
	if (!move.placing) {
		int ret;

		move.placing = new_placing(arena, count);
		if (!move.placing)
			return pms_no_memory(error);
		for (size_t i = 0; i < count; i++)
			move.placing->file[move.placing->count++] = binary[i]->status;
		ret = add_files(&move, probe, binary, count);
		/* Even if it has no place now, another event may have its old one. */
		ret = remove_older(&move, probe) ?: ret;
		if (ret < 0) {
			pms_probe_remove(host, &move.placing->probe);
			return ret;
		}
		move.placing->next = probe->placings;
		probe->placings = move.placing;
	}
	event->parts->encoding.config[0] = move.placing->probe.id;
	event->reason = event->shortfall = move.placing->shortfall;
	return 0;
}

#endif
