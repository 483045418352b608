// SPDX-License-Identifier: MIT
/* The target's CPUs, and the rows that a split gives them. */
#include <signal.h>
#include <stdlib.h>

#include "host/topology.h"
#include "meter/meter.h"
#include "sources/command.h"

const struct pmustat_row pms_anywhere = {
	.cpu = -1,
	.core = -1,
	.cache = -1,
	.die = -1,
	.socket = -1,
	.node = -1,
	.cluster = -1,
	.cache_level = -1,
	.tid = -1,
	.pid = -1,
	.ppid = -1,
};

static int check_ids(const struct pmustat_meter_options *options, pmustat_error *error)
{
	const char *kind = options->target == PMUSTAT_TARGET_THREADS ? "thread" : "process";

	if (!options->id_count || !options->ids)
		return pms_fail(error, -EINVAL, "no %s was given", kind);
	for (size_t i = 0; i < options->id_count; i++)
		if (options->ids[i] <= 0 || (kill(options->ids[i], 0) < 0 && errno == ESRCH))
			return pms_fail(error, -ESRCH, "there is no %s %d", kind, options->ids[i]);
	return 0;
}

static bool is_known(enum pmustat_split split)
{
	unsigned int listed = 0;

	if (pms_split_is_place(split))
		return true;
	for (const struct pms_source *const *source = pms_sources; *source; source++)
		listed |= (*source)->splits;
	return split < 32 && (listed >> split & 1);
}

static int check_options(struct pms_scope *scope, pmustat_error *error)
{
	struct pmustat_meter_options *options = &scope->options;
	enum pmustat_target target = options->target;

	if (target > PMUSTAT_TARGET_CGROUPS || !is_known(options->split) ||
	    options->pass > scope->plan->passes)
		return pms_fail(error, -EINVAL,
				"the meter's target, split or pass is out of range");
	scope->timed_by_command = options->command && target != PMUSTAT_TARGET_COMMAND;
	if (target != PMUSTAT_TARGET_COMMAND)
		options->command = NULL;
	else if (!options->command || options->command->started_ns || options->command->reaped)
		return pms_fail(error, -EINVAL, "the meter needs a command that is still held");
	if (options->split == PMUSTAT_SPLIT_THREAD && target == PMUSTAT_TARGET_SELF)
		return pms_fail(error, -EINVAL,
				"a meter of the calling thread has no other threads");
	if (options->split == PMUSTAT_SPLIT_FUNCTION && !scope->plan->options.simulate &&
	    !options->function_count)
		return pms_fail(error, -EINVAL,
				"rows of functions need their names, or a simulated plan");
	if (target == PMUSTAT_TARGET_PROCESSES || target == PMUSTAT_TARGET_THREADS)
		return check_ids(options, error);
	options->id_count = 0;
	return 0;
}

/* Software events follow a task anywhere, so they need no list of CPUs, nor /sys at all. */
static bool needs_cpus(const struct pms_scope *scope)
{
	const struct pmustat_meter_options *options = &scope->options;

	for (size_t i = 0; i < scope->plan->events.count; i++) {
		const struct pms_event *event = scope->plan->events.event[i];

		if (pms_is_resctrl_kind(event->kind) || (event->parts && event->parts->pmu))
			return true;
	}
	return options->target >= PMUSTAT_TARGET_CPUS || options->split || options->cpus;
}

/* To perf, a CPU that this machine can never have is no error: it makes the events unsupported. */
static bool is_unsupported_cpu(struct pms_scope *scope, int cpu)
{
	struct pms_cpuset possible;

	if (!scope->lacks_cpu && scope->plan->options.as_perf &&
	    !pms_cpuset_read(scope->host->root_fd, "sys/devices/system/cpu/possible", &possible))
		scope->lacks_cpu = pms_cpuset_next(&possible, cpu - 1) < 0;
	return scope->lacks_cpu;
}

static int choose_cpus(struct pms_scope *scope, pmustat_error *error)
{
	const struct pmustat_meter_options *options = &scope->options;
	const struct pms_cpuset *online;
	int ret;

	if (!needs_cpus(scope))
		return 0;
	ret = pms_online_cpus(scope->host, &online, error);
	if (ret < 0)
		return ret;
	scope->cpus = *online;
	if (!options->cpus)
		return 0;
	if (pms_cpuset_parse(options->cpus, &scope->cpus) < 0 ||
	    pms_cpuset_next(&scope->cpus, -1) < 0)
		ret = pms_fail(error, -EINVAL, "'%s' is not a list of CPUs, such as 0-3,8",
			       options->cpus);
	for (int cpu = -1; !ret && (cpu = pms_cpuset_next(&scope->cpus, cpu)) >= 0;)
		if (!pms_cpuset_has(online, cpu) && !is_unsupported_cpu(scope, cpu))
			ret = pms_fail(error, -ENODEV, "CPU %d is offline or does not exist", cpu);
	if (ret < 0) {
		const char *list = pms_cpuset_format(&scope->arena, online);

		pms_remedy(error, "the online CPUs are %s", list ? list : "in lscpu");
	}
	return ret;
}

static int describe(const struct pms_scope *scope, int cpu, struct pmustat_row *row)
{
	enum pmustat_split split = scope->options.split;
	struct pms_cpu_place place;
	int ret;

	*row = pms_anywhere;
	if (split == PMUSTAT_SPLIT_CPU)
		row->cpu = cpu;
	if (split != PMUSTAT_SPLIT_CLUSTER &&
	    (split < PMUSTAT_SPLIT_CORE || split > PMUSTAT_SPLIT_NODE))
		return 0;
	ret = pms_cpu_place(scope->host, cpu, &place);
	if (ret < 0)
		return ret;
	if (split == PMUSTAT_SPLIT_NODE) {
		row->node = place.node;
		return 0;
	}
	row->socket = place.socket;
	row->die = split == PMUSTAT_SPLIT_SOCKET ? -1 : place.die;
	if (split == PMUSTAT_SPLIT_CORE) {
		ret = row->core = pms_cpu_core(scope->host, cpu);
	} else if (split == PMUSTAT_SPLIT_CLUSTER) {
		ret = row->cluster = pms_cpu_cluster(scope->host, cpu);
	} else if (split == PMUSTAT_SPLIT_CACHE) {
		row->cache_level = (int)scope->options.cache_level ?: 3;
		ret = row->cache = row->cache_level == 3 ? place.cache
							 : pms_cpu_cache(scope->host, cpu,
									 row->cache_level, -ENODEV);
	}
	return ret < 0 ? ret : 0;
}

static int make_places(struct pms_scope *scope)
{
	struct pmustat_row *place = calloc(pms_cpuset_count(&scope->cpus) + 1, sizeof(*place)), own;
	size_t count = 0;
	int last_cpu = 0;

	scope->place = place;
	if (!place)
		return -ENOMEM;
	place[0] = pms_anywhere;
	pms_for_each_cpu(cpu, &scope->cpus) {
		int ret = describe(scope, cpu, &place[count++]);

		if (ret < 0)
			return ret;
		last_cpu = cpu;
	}
	if (count > 1)
		qsort(place, count, sizeof(*place), pms_compare_rows);
	scope->place_count = 1;
	for (size_t i = 1; i < count; i++)
		if (pms_compare_rows(&place[i], &place[scope->place_count - 1]))
			place[scope->place_count++] = place[i];
	scope->place_of_cpu = pms_arena_alloc(&scope->arena, last_cpu + 1, sizeof(int));
	if (!scope->place_of_cpu)
		return -ENOMEM;
	pms_for_each_cpu(cpu, &scope->cpus) {
		struct pmustat_row *found;

		describe(scope, cpu, &own);
		found = bsearch(&own, place, scope->place_count, sizeof(*place), pms_compare_rows);
		found->cpu_count += pms_split_is_place(scope->options.split);
		scope->place_of_cpu[cpu] = (int)(found - place);
	}
	return 0;
}

int pms_scope_locate(struct pms_scope *scope, pmustat_error *error)
{
	int ret = check_options(scope, error);

	if (!ret)
		ret = choose_cpus(scope, error);
	if (ret < 0)
		return ret;
	ret = make_places(scope);
	if (ret == -ENODEV)
		return pms_fail(error, ret, "a CPU has no L%u cache; `lscpu -C` shows the levels",
				scope->options.cache_level);
	if (ret < 0 && ret != -ENOMEM)
		return pms_fail_system(error, ret, "cannot read where the CPUs are");
	if (ret < 0 || !pms_scope_list(scope, PMUSTAT_ROW_PLACE, 1))
		return pms_no_memory(error);
	*scope->subject = (struct pms_subject){ .parent = PMUSTAT_NO_ROW };
	return 0;
}
