// SPDX-License-Identifier: MIT
/*
 * How long each cgroup's tasks have waited, from the kernel's pressure files and cpu.stat.
 *
 * A file costs several system calls, so those of a cgroup at rest are not read. A figure can only
 * start to grow when a task runs, wakes or is moved in, which the BPF program sees. It is then read
 * until it stands still: a starved task does none of these things, and still waits.
 */
#include "sources/cgroup/waits.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "sources/cgroup/tree.h"

#define WAITS (PMS_EVENT_IO_STALL - PMS_EVENT_CPU_WAIT + 1)
#define THROTTLED (PMS_EVENT_CPU_THROTTLED - PMS_EVENT_CPU_WAIT)

/*
 * How long a figure may stand still while a task waits. Pressure grows in whole ticks, and
 * throttled time at the end of a period, which is at most a second.
 */
#define PRESSURE_REST_NS 100000000
#define THROTTLED_REST_NS 1100000000

/* A figure is the number that follows the first @key in a file. */
struct figure {
	const char *file, *key;
	uint64_t unit_ns;
	const char *missing;
	bool pauses; /* while its file is missing it stands still, whatever the tasks do */
};

#define NO_PRESSURE "pressure accounting is off for this cgroup; write 1 to its cgroup.pressure"

/* In the order of their kinds. */
static const struct figure figures[WAITS] = {
	{ "cpu.pressure", "total=", 1000, NO_PRESSURE, true },
	{ "cpu.stat", "throttled_usec ", 1000, "this cgroup has no cpu.stat", false },
	{ "memory.pressure", "total=", 1000, NO_PRESSURE, true },
	{ "io.pressure", "total=", 1000, NO_PRESSURE, true },
};

static const struct figure throttled_v1 = {
	"cpu.stat", "throttled_time ", 1,
	"the cpu controller is on cgroup v1, and has no cgroup of this name", false
};

struct history {
	uint64_t id, active_ns;
	bool unread, at_rest;
	bool had_past; /* its cgroup on v1 had been throttled before it was first looked at */
	uint64_t total_ns[WAITS];
	int failure[WAITS]; /* of the last reading */
};

struct waits {
	struct pms_scope *scope;
	const struct figure *figure[WAITS];	  /* NULL unless it is wanted */
	const struct pms_cgroup_mount *cpu_mount; /* of cgroup v1, if the controller is there */
	int cpu_fd;
	int folder_fd; /* of the cgroup in hand, once a file is needed; or -1 */
	struct column {
		size_t index, wait;
	} * column; /* those that it fills */
	size_t column_count;
	struct history *history; /* by key */
	size_t capacity;
	uint64_t rest_ns;
	bool started;
	uint64_t generation; /* of the tree, when each of its cgroups last had a history */
};

int pms_waits_offered(pmustat_host *host, enum pms_event_kind kind, const char **reason)
{
	char text[256];
	int ret = !pms_is_wait_kind(kind) || kind == PMS_EVENT_CPU_THROTTLED
			  ? 0
			  : pms_read_text(host->root_fd, "proc/pressure/cpu", text, sizeof(text));

	if (ret >= 0 || pms_transient(ret))
		return pms_transient(ret);
	*reason =
		"the kernel keeps no pressure figures; it needs CONFIG_PSI, and may need psi=1 on its command line";
	return PMUSTAT_UNSUPPORTED;
}

/* Where the cpu controller is on cgroup v1, runtimes give its cgroups the same names. */
static int find_cpu_controller(struct waits *waits, const char **reason)
{
	struct pms_scope *scope = waits->scope;
	int ret = pms_cgroup_has_controller(scope->cgroups->mount_fd, "cpu");

	if (ret)
		return ret < 0 ? ret : PMUSTAT_EXACT;
	ret = pms_cgroup_v1_mount(scope->host, &scope->arena, "cpu", &waits->cpu_mount);
	if (!ret)
		ret = waits->cpu_fd = pms_cgroup_mount_open(scope->host, waits->cpu_mount);
	if (ret >= 0 || pms_transient(ret))
		return pms_transient(ret);
	*reason = "no mounted cgroup hierarchy has the cpu controller";
	return PMUSTAT_UNSUPPORTED;
}

/* Returns a status, or -errno. */
static int prepare(struct waits *waits, enum pms_event_kind kind, const char **reason)
{
	const struct pms_scope *scope = waits->scope;
	const struct figure **figure = &waits->figure[kind - PMS_EVENT_CPU_WAIT];
	int ret = PMUSTAT_UNSUPPORTED;

	if (*figure)
		return PMUSTAT_EXACT;
	if (!scope->cgroups)
		*reason = "it is known only for cgroups; use -G";
	else if (scope->options.cpus || scope->options.split)
		*reason = "the kernel keeps it for all CPUs together; leave out -C and --per-*";
	else if (kind == PMS_EVENT_CPU_THROTTLED)
		ret = find_cpu_controller(waits, reason);
	else if (scope->cgroups->mount->v1)
		*reason = "only cgroup2 has pressure files, and this is cgroup v1";
	else
		ret = pms_waits_offered(scope->host, kind, reason);
	if (!ret)
		*figure = kind == PMS_EVENT_CPU_THROTTLED && waits->cpu_mount
				  ? &throttled_v1
				  : &figures[kind - PMS_EVENT_CPU_WAIT];
	return ret;
}

static bool is_ours(const struct pms_scope *scope, const struct pms_event *event)
{
	return pms_is_wait_kind(event->kind) && pms_scope_wants(scope, event);
}

static void close_waits(void *state)
{
	struct waits *waits = state;

	pms_close(waits->cpu_fd);
	free(waits->history);
}

static int open_waits(struct pms_scope *scope, void **state, pmustat_error *error)
{
	struct waits *waits = *state;

	*state = NULL;
	*waits = (struct waits){ .scope = scope, .cpu_fd = -1, .folder_fd = -1 };
	waits->column =
		pms_arena_alloc(&scope->arena, scope->plan->events.count, sizeof(*waits->column));
	if (!waits->column)
		return pms_no_memory(error);
	for (size_t i = 0; i < scope->plan->events.count; i++) {
		const struct pms_event *event = scope->plan->events.event[i];
		const char *reason = NULL;
		int ret;

		if (!is_ours(scope, event))
			continue;
		ret = prepare(waits, event->kind, &reason);
		if (ret < 0) {
			close_waits(waits);
			return pms_fail_system(error, ret, "cannot look for %s", event->info.name);
		}
		if (ret)
			pms_scope_refuse(scope, event, ret, reason);
		else
			waits->column[waits->column_count++] =
				(struct column){ i, event->kind - PMS_EVENT_CPU_WAIT };
	}
	if (waits->column_count) {
		waits->rest_ns = waits->figure[THROTTLED] ? THROTTLED_REST_NS : PRESSURE_REST_NS;
		scope->cgroups->wants_activity = true;
		*state = waits;
	}
	return 0;
}

static int read_v1_file(const struct waits *waits, const struct pms_cgroup_node *node,
			const char *file, char *text, size_t size)
{
	const char *prefix = waits->cpu_mount->prefix;
	const char *directory = node->cgroup.path + strlen(prefix);
	char path[PATH_MAX];

	if (!pms_starts_with(node->cgroup.path, prefix) || (*directory && *directory != '/'))
		return -ENOENT;
	if (snprintf(path, sizeof(path), "./%s/%s", directory, file) >= PATH_MAX)
		return -ENAMETOOLONG;
	return pms_read_text(waits->cpu_fd, path, text, size);
}

/* Walking a cgroup's path costs more than reading a file, so it is walked once for them all. */
static int read_file(struct waits *waits, const struct pms_cgroup_node *node, const char *file,
		     char *text, size_t size)
{
	if (waits->folder_fd < 0)
		waits->folder_fd = openat(waits->scope->cgroups->mount_fd, node->directory,
					  O_PATH | O_DIRECTORY | O_CLOEXEC);
	return waits->folder_fd < 0 ? pms_errno()
				    : pms_read_text(waits->folder_fd, file, text, size);
}

/* A cgroup that the cpu controller is not enabled for has no limit, and no line for one. */
static int read_figure(struct waits *waits, const struct figure *figure,
		       const struct pms_cgroup_node *node, uint64_t *total_ns)
{
	const char *number;
	char text[1024];
	int ret = figure == &throttled_v1
			  ? read_v1_file(waits, node, figure->file, text, sizeof(text))
			  : read_file(waits, node, figure->file, text, sizeof(text));

	if (ret < 0)
		return ret;
	number = strstr(text, figure->key);
	*total_ns = number ? strtoull(number + strlen(figure->key), NULL, 10) * figure->unit_ns : 0;
	return 0;
}

static void explain(const struct waits *waits, const struct figure *figure, int failure,
		    pmustat_value *value)
{
	if (failure == -ENODEV)
		pms_value_none(
			value, PMUSTAT_NOT_COUNTED,
			"the cgroup was removed, and with it what it had waited since the last read");
	else if (failure == -ENOENT)
		pms_value_none(value, PMUSTAT_UNSUPPORTED, figure->missing);
	else
		pms_value_none(value, failure == -EACCES ? PMUSTAT_DENIED : PMUSTAT_NOT_COUNTED,
			       pms_reason(waits->scope->host, "cannot read %s: %s", figure->file,
					  strerror(-failure)));
}

/* Set @value to what a figure has grown by. Returns whether it has, or a transient failure. */
static int update(struct waits *waits, const struct pms_cgroup_node *node, struct history *history,
		  size_t i, pmustat_value *value)
{
	const uint64_t interval_ns = waits->scope->interval_ns;
	uint64_t before_ns = history->total_ns[i], grown_ns;
	const int failed = history->failure[i];
	int ret = failed;
	bool restarted;

	if (!history->at_rest)
		ret = node->dead
			      ? -ENODEV
			      : read_figure(waits, waits->figure[i], node, &history->total_ns[i]);
	if (pms_transient(ret))
		return ret;
	history->failure[i] = ret;
	if (ret) {
		explain(waits, waits->figure[i], ret, value);
		return 0;
	}
	restarted = history->total_ns[i] < before_ns;
	grown_ns = history->total_ns[i] - (restarted ? 0 : before_ns);
	pms_value_set(value, grown_ns, interval_ns, interval_ns);
	if (failed == -ENOENT && waits->figure[i]->pauses)
		pms_value_none(value, PMUSTAT_NOT_COUNTED,
			       "pressure accounting was off for this cgroup for part of the time");
	else if (failed && grown_ns)
		pms_value_none(value, PMUSTAT_NOT_COUNTED, "it could not be read the last time");
	else if (restarted)
		pms_value_degrade(
			value, PMUSTAT_PARTIAL,
			"its cpu controller was removed, and with it what had been throttled since the last read");
	else if (i == THROTTLED && history->had_past)
		pms_value_degrade(
			value, PMUSTAT_PARTIAL,
			"its cpu cgroup on cgroup v1 may be older, so throttling from before it was noticed is left out");
	return grown_ns > 0;
}

/*
 * Begin the history of a cgroup that has none. One that is new since the first read has counted
 * from 0, but the cgroup of its name on v1 may be of any age.
 */
static int meet(struct waits *waits, const struct pms_cgroup_node *node)
{
	struct history *history = &waits->history[node->cgroup.key];
	uint64_t past_ns = 0;
	int ret = 0;

	if (history->id == node->cgroup.id)
		return 0;
	if (waits->started && waits->figure[THROTTLED] == &throttled_v1)
		ret = read_figure(waits, &throttled_v1, node, &past_ns);
	if (pms_transient(ret))
		return ret;
	*history = (struct history){ .id = node->cgroup.id,
				     .unread = true,
				     .had_past = past_ns > 0,
				     .total_ns[THROTTLED] = past_ns,
				     .failure[THROTTLED] = ret == -ENOENT ? 0 : ret };
	return 0;
}

static int read_cgroup(struct waits *waits, const struct pms_cgroup_node *node, uint64_t now_ns,
		       pmustat_value value[WAITS])
{
	struct history *history = &waits->history[node->cgroup.key];
	bool active = !node->inactive || history->unread;

	history->at_rest &= !active;
	for (size_t i = 0; i < WAITS; i++) {
		int ret = waits->figure[i] ? update(waits, node, history, i, &value[i]) : 0;

		if (ret < 0)
			return ret;
		active |= ret;
	}
	history->unread = history->had_past = false;
	if (active)
		history->active_ns = now_ns;
	history->at_rest = now_ns - history->active_ns >= waits->rest_ns;
	return 0;
}

static int make_room(struct waits *waits, pmustat_error *error)
{
	return pms_grow(&waits->history, &waits->capacity, waits->scope->cgroups->tree.used,
			sizeof(*waits->history)) < 0
		       ? pms_no_memory(error)
		       : 0;
}

/* A cgroup that is met as it is made has an exact first interval. A read retries what fails. */
static int service_waits(void *state, pmustat_error *error)
{
	struct waits *waits = state;
	const struct pms_cgroups *cgroups = waits->scope->cgroups;
	int ret;

	if (!waits->cpu_mount || waits->generation == cgroups->generation)
		return 0;
	waits->generation = cgroups->generation;
	ret = make_room(waits, error);
	for (uint32_t key = 0; !ret && key < cgroups->tree.used; key++)
		if (cgroups->node[key] && cgroups->node[key]->shown && !cgroups->node[key]->dead)
			meet(waits, cgroups->node[key]);
	return ret;
}

static int read_waits(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	struct waits *waits = state;
	const struct pms_cgroups *cgroups = waits->scope->cgroups;
	const uint64_t now_ns = pms_now_ns();

	if (make_room(waits, error) < 0)
		return -ENOMEM;
	for (size_t row = 0; row < cgroups->report_count; row++) {
		const struct pms_cgroup_node *node =
			(const struct pms_cgroup_node *)cgroups->report[row];
		pmustat_value value[WAITS];
		int ret = meet(waits, node) ?: read_cgroup(waits, node, now_ns, value);

		pms_close(waits->folder_fd);
		waits->folder_fd = -1;
		if (ret < 0)
			return pms_fail_system(error, ret, "cannot read the files of %s",
					       node->text);
		for (size_t i = 0; i < waits->column_count; i++)
			*pms_grid_at(grid, row, waits->column[i].index) =
				value[waits->column[i].wait];
	}
	waits->started = true;
	return 0;
}

static bool claims(const struct pms_scope *scope, const struct pms_event *event)
{
	(void)scope;
	return pms_is_wait_kind(event->kind);
}

const struct pms_source pms_waits_source = {
	.size = sizeof(struct waits),
	.claims = claims,
	.open = open_waits,
	.read = read_waits,
	.service = service_waits,
	.close = close_waits,
};
