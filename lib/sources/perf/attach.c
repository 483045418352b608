// SPDX-License-Identifier: MIT
/* Attaching to threads while more may be starting. */
#include <stdlib.h>
#include <string.h>

#include "host/tasks.h"
#include "sources/perf/perf.h"

/* Small processes are tried many times, since each try is short; huge ones three times. */
#define MOST_TRIES 64
#define LEAST_TRIES 3
#define THREAD_BUDGET 4096

/* Returns the depth of /proc, which only lists and names of threads need. */
static int find_proc(const struct pmustat_meter_options *options, pmustat_error *error)
{
	bool lists = options->target == PMUSTAT_TARGET_PROCESSES ||
		     options->target == PMUSTAT_TARGET_CPUS;
	int depth = lists || options->split == PMUSTAT_SPLIT_THREAD ? pms_proc_depth() : 0;

	if (depth != -ENOENT)
		return depth < 0 ? pms_fail_system(error, depth, "cannot read /proc") : depth;
	pms_error_set(error, depth, false,
		      "cannot list threads: /proc is missing, or belongs to another PID namespace");
	pms_remedy(error, "mount this namespace's own, as `unshare --mount-proc` does");
	return depth;
}

static int list_threads(const struct pms_perf *perf, int depth, struct pms_tids *tids,
			pmustat_error *error)
{
	const struct pmustat_meter_options *options = &perf->scope->options;
	int ret = 0;

	tids->count = 0;
	if (options->target == PMUSTAT_TARGET_CPUS)
		ret = pms_tids_add_all(tids, depth);
	else if (options->target == PMUSTAT_TARGET_COMMAND)
		ret = pms_tids_add(tids, pmustat_command_pid(options->command));
	else if (options->target == PMUSTAT_TARGET_SELF)
		ret = pms_tids_add(tids, 0);
	else
		ret = pms_tids_add_each(tids, depth, options->ids, options->id_count,
					options->target == PMUSTAT_TARGET_PROCESSES);
	pms_tids_sort(tids);
	return ret < 0 && ret != -ESRCH ? pms_fail_system(error, ret, "cannot list the threads")
					: 0;
}

static int make_thread_rows(struct pms_scope *scope, int depth, const struct pms_tids *tids)
{
	struct pms_subject *subject = pms_scope_list(scope, PMUSTAT_ROW_THREAD, tids->count);

	for (size_t i = 0; subject && i < tids->count; i++) {
		char name[PMS_THREAD_NAME_SIZE];

		pms_thread_name(depth, tids->tid[i], name);
		subject[i] = (struct pms_subject){ .key = tids->tid[i],
						   .label = pms_arena_strdup(&scope->arena, name),
						   .label_length = strlen(name),
						   .index = i,
						   .parent = PMUSTAT_NO_ROW };
		if (!subject[i].label)
			return -ENOMEM;
	}
	return subject ? 0 : -ENOMEM;
}

static int open_threads(struct pms_perf *perf, const struct pms_tids *tids, pmustat_error *error)
{
	bool own_rows = perf->scope->options.split == PMUSTAT_SPLIT_THREAD;
	int ret = 0;

	perf->standbys = pms_perf_affords_standbys(perf, tids->count);
	for (size_t i = 0; !ret && i < tids->count; i++) {
		ret = pms_perf_open_site(perf, tids->tid[i], -1, own_rows ? i : 0, error);
		if (ret == -EMFILE || (!ret && !i && tids->count > 1))
			ret = pms_perf_budget(perf, tids->count, ret, error);
	}
	return ret;
}

static bool has_new_thread(const struct pms_tids *before, const struct pms_tids *after)
{
	for (size_t i = 0; i < after->count; i++)
		if (!pms_tids_have(before, after->tid[i]))
			return true;
	return false;
}

/*
 * A thread that starts during the attach inherits its creator's events only if those were open
 * already, and nothing tells which. Opening it could count it twice and leaving it could lose it,
 * so the only sure attach is one during which no lasting thread starts.
 */
int pms_perf_attach(struct pms_perf *perf, pmustat_error *error)
{
	const struct pmustat_meter_options *options = &perf->scope->options;
	bool may_race = options->target == PMUSTAT_TARGET_PROCESSES && !options->no_inherit;
	struct pms_tids tids = { 0 }, later = { 0 }, spare;
	int depth = find_proc(options, error), ret;
	uint64_t stamp;

	if (depth < 0)
		return depth;
	stamp = may_race ? pms_thread_stamp(depth, options->ids, options->id_count) : 0;
	ret = list_threads(perf, depth, &tids, error);
	for (size_t tries = 1; !ret; tries++) {
		ret = open_threads(perf, &tids, error);
		if (!ret && may_race &&
		    (tries > 1 || !stamp ||
		     stamp != pms_thread_stamp(depth, options->ids, options->id_count)))
			ret = list_threads(perf, depth, &later, error);
		perf->unsettled = has_new_thread(&tids, &later);
		if (ret || !perf->unsettled || tries == MOST_TRIES ||
		    (tries >= LEAST_TRIES && tries * tids.count > THREAD_BUDGET))
			break;
		pms_perf_close_sites(perf);
		spare = tids;
		tids = later;
		later = spare;
	}
	if (!ret && options->split == PMUSTAT_SPLIT_THREAD &&
	    make_thread_rows(perf->scope, depth, &tids) < 0)
		ret = pms_no_memory(error);
	free(tids.tid);
	free(later.tid);
	return ret;
}
