// SPDX-License-Identifier: MIT
/* user_time and system_time of CPUs and of running tasks, from the clock ticks in /proc. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/tasks.h"
#include "sources/source.h"

#define STAT_LIMIT (16 << 20)

extern const struct pms_source pms_ticks_source;

struct times {
	uint64_t user, system;
	uint64_t children; /* that a process has waited for */
	bool known;
};

struct ticks {
	const struct pms_scope *scope;
	struct times *last; /* by CPU number, or by position in the ids */
};

static bool ticks_claims(const struct pms_scope *scope, const struct pms_event *event)
{
	const struct pmustat_meter_options *options = &scope->options;

	if ((event->kind != PMS_EVENT_USER_TIME && event->kind != PMS_EVENT_SYSTEM_TIME) ||
	    !pms_scope_is_plain(scope))
		return false;
	return options->target == PMUSTAT_TARGET_CPUS ||
	       (options->id_count && !options->split && !options->cpus && !pms_proc_depth());
}

static int ticks_open(struct pms_scope *scope, void **state, pmustat_error *error)
{
	size_t count = scope->options.id_count;
	struct ticks *ticks = *state;

	if (scope->options.target == PMUSTAT_TARGET_CPUS)
		pms_for_each_cpu(cpu, &scope->cpus)
			count = (size_t)cpu + 1;
	ticks->scope = scope;
	ticks->last = pms_arena_alloc(&scope->arena, count, sizeof(struct times));
	return ticks->last ? 0 : pms_no_memory(error);
}

/* Add to @row the time from *@last to @now, which becomes the last. @missing may be NULL. */
static void advance(const struct pms_scope *scope, const struct pms_grid *grid, size_t row,
		    struct times *last, const struct times *now, const char *missing)
{
	uint64_t tick_ns = 1000000000 / sysconf(_SC_CLK_TCK);

	for (size_t i = 0; i < grid->columns; i++) {
		bool user = scope->plan->events.event[i]->kind == PMS_EVENT_USER_TIME;
		uint64_t from = user ? last->user : last->system,
			 to = user ? now->user : now->system;
		pmustat_value value;

		if (!pms_source_counts(&pms_ticks_source, scope, i))
			continue;
		pms_value_set(&value, to > from ? (to - from) * tick_ns : 0, scope->interval_ns,
			      scope->interval_ns);
		pms_value_degrade(
			&value, missing ? PMUSTAT_PARTIAL : PMUSTAT_SCALED,
			missing ?: "an estimate: the kernel gives it in whole clock ticks");
		if (!last->known || !now->known)
			pms_value_none(
				&value, PMUSTAT_NOT_COUNTED,
				"its task or CPU has gone, and taken its times along; use task-clock");
		pms_value_merge(pms_grid_at(grid, row, i), &value);
	}
	*last = *now;
}

/* Time at a low priority is user time, and time in interrupts is the system's. */
static int read_cpus(const struct ticks *ticks, const struct pms_grid *grid)
{
	const struct pms_scope *scope = ticks->scope;
	const char *from;
	size_t length;
	char *text;
	int ret = pms_read_file(scope->host->root_fd, "proc/stat", STAT_LIMIT, &text, &length);

	if (ret < 0)
		return ret;
	from = text;
	pms_for_each_cpu(cpu, &scope->cpus) {
		struct times now = { 0 };
		char start[24], *at;

		snprintf(start, sizeof(start), "\ncpu%d ", cpu);
		at = strstr(from, start);
		if (at) {
			uint64_t field[7];

			from = at += strlen(start);
			for (size_t i = 0; i < PMS_COUNT(field); i++)
				field[i] = strtoull(at, &at, 10);
			now = (struct times){ field[0] + field[1], field[2] + field[5] + field[6],
					      0, true };
		}
		advance(scope, grid, scope->place_of_cpu[cpu], &ticks->last[cpu], &now, NULL);
	}
	free(text);
	return 0;
}

/* The times are fields 14 to 17; the second is a name in brackets, which may hold anything. */
static int read_task(const struct pms_scope *scope, int id, struct times *times)
{
	bool thread = scope->options.target == PMUSTAT_TARGET_THREADS;
	char path[64], text[2048], *at;
	int ret;

	snprintf(path, sizeof(path), thread ? "proc/%d/task/%d/stat" : "proc/%d/stat", id, id);
	ret = pms_read_text(scope->host->root_fd, path, text, sizeof(text));
	at = ret < 0 ? NULL : strrchr(text, ')');
	for (int field = 2; at && field < 14; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return pms_transient(ret);
	times->user = strtoull(at, &at, 10);
	times->system = strtoull(at, &at, 10);
	times->children = strtoull(at, &at, 10);
	times->children += strtoull(at, &at, 10);
	times->known = true;
	return 0;
}

static int read_tasks(const struct ticks *ticks, const struct pms_grid *grid)
{
	const struct pmustat_meter_options *options = &ticks->scope->options;
	int ret = 0;

	for (size_t i = 0; !ret && i < options->id_count; i++) {
		struct pms_tids children = { 0 };
		struct times now = { 0 };
		bool others;

		ret = read_task(ticks->scope, options->ids[i], &now)
			      ?: pms_transient(
					 pms_tids_add_children(&children, 0, options->ids[i]));
		others = children.count || now.children != ticks->last[i].children;
		free(children.tid);
		advance(ticks->scope, grid, 0, &ticks->last[i], &now,
			others && !options->no_inherit
				? "child processes are left out; use task-clock"
				: NULL);
	}
	return ret;
}

static int ticks_read(void *state, const struct pms_grid *grid, pmustat_error *error)
{
	const struct ticks *ticks = state;
	int ret = ticks->scope->options.target == PMUSTAT_TARGET_CPUS ? read_cpus(ticks, grid)
								      : read_tasks(ticks, grid);

	return ret < 0 ? pms_fail_system(error, ret, "cannot read the CPU times in /proc") : 0;
}

const struct pms_source pms_ticks_source = {
	.size = sizeof(struct ticks),
	.claims = ticks_claims,
	.open = ticks_open,
	.read = ticks_read,
};
