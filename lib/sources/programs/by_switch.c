// SPDX-License-Identifier: MIT
/* Counting by task with privilege: loading slices.bpf.c, and giving it its counters and target. */
#include "sources/programs/by_switch.h"

#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "sources/cgroup/tree.h"
#include "sources/command.h"

#define MOST_TASKS 32768
#define MOST_TABLE_BYTES (64 << 20)
#define MOST_COUNTERS 1024
#define RING_BYTES (4 << 20)
#define CGROUP_FIELDS 6

extern const struct pms_bpf_image pms_slices_image;

static const struct hook {
	const char *program, *tracepoint;
	int only_for; /* a target, or -1 */
} hooks[] = {
	{ "pms_exit", "sched_process_exit", -1 },
	{ "pms_exec", "sched_process_exec", -1 },
	{ "pms_fork", "sched_process_fork", -1 },
	{ "pms_dispatch", "sched_switch", -1 },
	{ "pms_rename", "task_rename", PMS_SLICES_COMMAND },
	{ "pms_cut", "cgroup_attach_task", PMS_SLICES_CGROUPS },
	{ "pms_moved", "cgroup_attach_task", PMS_SLICES_CGROUPS },
};

static int load(struct pms_by_switch *method, pmustat_error *error)
{
	struct pms_slices_config *config = &method->config;
	const struct pms_btf_field fields[] = {
		{ "task_struct", "flags", &config->at.flags },
		{ "task_struct", "?__state", &config->at.state },
		{ "task_struct", "?state", &config->at.state },
		{ "task_struct", "thread_pid", &config->at.thread_pid },
		{ "task_struct", "group_leader", &config->at.group_leader },
		{ "task_struct", "real_parent", &config->at.real_parent },
		{ "task_struct", "start_time", &config->at.start_time },
		{ "task_struct", "comm", &config->at.comm },
		{ "pid", "level", &config->at.pid_level },
		{ "pid", "numbers", &config->at.pid_numbers },
		{ "linux_binprm", "filename", &config->at.exec_path },
		/* The last CGROUP_FIELDS. */
		{ "task_struct", "cgroups", &config->at.task_set },
		{ "css_set", "dfl_cgrp", &config->at.set_cgroup },
		{ "cgroup", "self", &config->at.cgroup_state },
		{ "cgroup", "kn", &config->at.cgroup_node },
		{ "cgroup_subsys_state", "parent", &config->at.state_parent },
		{ "kernfs_node", "id", &config->at.node_id },
	};
	uint64_t cpus = config->cpus, count = config->counters;
	uint64_t task_bytes =
		sizeof(struct pms_slices_task) + count * sizeof(struct pms_slices_sum);
	uint64_t tasks = MOST_TABLE_BYTES / task_bytes;
	const char *unused[PMS_COUNT(hooks)] = { 0 }, **next = unused;
	struct pms_bpf_map *map = method->map;

	map[PMS_MAP_SHARED] =
		(struct pms_bpf_map){ ".bss", 1, sizeof(struct pms_slices_shared), .mapped = true };
	map[PMS_MAP_CPUS] = (struct pms_bpf_map){ "pms_cpus", cpus,
						  sizeof(struct pms_slices_cpu) +
							  count * sizeof(struct pms_slices_counter),
						  .mapped = true };
	map[PMS_MAP_COUNTERS] = (struct pms_bpf_map){ "pms_counters", .entries = cpus * count * 2 };
	map[PMS_MAP_TASKS] =
		(struct pms_bpf_map){ "pms_tasks", tasks < MOST_TASKS ? tasks : MOST_TASKS,
				      .value_bytes = task_bytes };
	map[PMS_MAP_BLANK] = (struct pms_bpf_map){ "pms_blank", 1, .value_bytes = task_bytes };
	map[PMS_MAP_TARGETS] =
		(struct pms_bpf_map){ "pms_targets",
				      .entries = method->programs->scope->options.id_count +
						 config->cgroups + 1 };
	map[PMS_MAP_CGROUPS] =
		(struct pms_bpf_map){ "pms_cgroups", .entries = config->cgroups + 1 };
	map[PMS_MAP_PROGRAMS] = (struct pms_bpf_map){ "pms_programs", .entries = 1 };
	map[PMS_MAP_RECORDS] = (struct pms_bpf_map){ "pms_records", .entries = RING_BYTES };
	for (size_t i = 0; i < PMS_COUNT(hooks); i++)
		if (hooks[i].only_for >= 0 && hooks[i].only_for != (int)config->target)
			*next++ = hooks[i].program;
	return pms_bpf_load(
		&method->bpf,
		&(struct pms_bpf_spec){ .image = &pms_slices_image,
					.fields = fields,
					.field_count = PMS_COUNT(fields) -
						       (method->cgroups ? 0 : CGROUP_FIELDS),
					.constants = config,
					.constants_size = sizeof(*config),
					.maps = map,
					.map_count = PMS_MAP_COUNT,
					.unused = unused,
					.slow = "pms_dispatch",
					.smaller = "count fewer events" },
		error);
}

static int check_privilege(const struct pms_scope *scope, pmustat_error *error)
{
	const struct pms_open how = { .pid = -1,
				      .cpu = pms_cpuset_next(&scope->cpus, -1),
				      .group_fd = -1,
				      .disabled = true };
	int ret = pms_try_encoding(&pms_user_dummy, &how);
	if (!ret)
		return 0;
	if (ret != -EACCES && ret != -EPERM)
		return pms_fail_system(error, ret, "cannot count on whole CPUs");
	pms_error_set(error, ret, false, "following running tasks needs privilege");
	pms_remedy(error, "run as root, or with CAP_BPF and CAP_PERFMON");
	return ret;
}

static int prepare(void *state, struct pms_programs *programs, pmustat_error *error)
{
	static const enum pms_slices_target targets[] = {
		[PMUSTAT_TARGET_COMMAND] = PMS_SLICES_COMMAND,
		[PMUSTAT_TARGET_PROCESSES] = PMS_SLICES_PROCESSES,
		[PMUSTAT_TARGET_THREADS] = PMS_SLICES_THREADS,
		[PMUSTAT_TARGET_CPUS] = PMS_SLICES_ALL,
		[PMUSTAT_TARGET_CGROUPS] = PMS_SLICES_CGROUPS,
	};
	const struct pms_scope *scope = programs->scope;
	const pmustat_command *command = scope->options.command;
	struct pms_by_switch *method = state;
	/* A task may fork or exit on any CPU, counted or not. */
	size_t cpus = sysconf(_SC_NPROCESSORS_CONF);
	int ret = check_privilege(scope, error);

	method->programs = programs;
	method->config =
		(struct pms_slices_config){ .target = targets[scope->options.target],
					    .cpus = cpus > programs->cpus ? cpus : programs->cpus,
					    .counters = programs->counters.count,
					    .no_inherit = scope->options.no_inherit };
	for (size_t i = 0; i < programs->counters.count; i++)
		method->config.timed |= programs->counters.counter[i].part->group->pmu != NULL;
	if (!ret && sizeof(long) < sizeof(uint64_t))
		ret = pms_fail(error, -ENOTSUP, "BPF is used only on 64-bit machines");
	if (!ret && programs->counters.count > MOST_COUNTERS)
		ret = pms_fail(error, -E2BIG, "rows of tasks take at most %d events",
			       MOST_COUNTERS);
	if (!ret && scope->options.target == PMUSTAT_TARGET_CGROUPS)
		ret = pms_slices_find_cgroups(method, error);
	if (ret < 0)
		return ret;
	method->wanted = method->config;
	method->spawned_pid = command && command->spawner ? command->pid : 0;
	ret = pms_slices_take_kept(method) ? 0 : load(method, error);
	/* Some kernels refuse the call that gives a counter's times, and only loading tells. */
	if (ret != -EINVAL || !method->config.timed)
		return ret;
	method->config.timed = false;
	return load(method, error);
}

/* Give the group that the counter @index leads on @cpu a clock, if the kernel allows it one. */
static int give_clock(struct pms_by_switch *method, int cpu, size_t index, uint32_t key)
{
	static const struct pms_encoding clock = { PERF_TYPE_SOFTWARE,
						   .config = { PERF_COUNT_SW_CPU_CLOCK } };
	const struct pms_open how = { .pid = -1,
				      .cpu = cpu,
				      .group_fd = pms_programs_fds(method->programs, cpu)[index] };
	int fd = pms_open_encoding(&clock, &how);

	if (fd < 0)
		return pms_is_exhaustion(fd) ? fd : 0;
	method->clock[method->clock_count++] = fd;
	pms_slices_cpu_at(method, cpu)->counter[index].clock = PMS_SLICES_OWN_CLOCK;
	return pms_bpf_put(&method->bpf, PMS_MAP_COUNTERS, key, fd);
}

static int give_counters(struct pms_by_switch *method, int cpu)
{
	const struct pms_programs *programs = method->programs;
	const int *fds = pms_programs_fds(programs, cpu);
	struct pms_slices_counter *on_cpu = pms_slices_cpu_at(method, cpu)->counter;
	int ret = 0;

	for (size_t i = 0; !ret && i < programs->counters.count; i++) {
		const struct pms_cgroup_counter *counter = &programs->counters.counter[i];
		const struct pms_encoding *encoding = &counter->part->encoding;
		const uint32_t key = pms_slices_counter_key(method, cpu, i);

		on_cpu[i] = (struct pms_slices_counter){
			.covered = pms_cgroup_counter_covers(counter, cpu) &&
				   pms_scope_wants(programs->scope, counter->part->event),
			.switches = encoding->type == PERF_TYPE_SOFTWARE &&
				    encoding->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES,
		};
		if (fds[i] < 0)
			continue;
		ret = pms_bpf_put(&method->bpf, PMS_MAP_COUNTERS, key, fds[i]);
		if (ret < 0 || method->config.timed || !counter->part->group->pmu)
			continue;
		if (counter->leader == i)
			ret = give_clock(method, cpu, i, key + 1);
		else if (on_cpu[counter->leader].clock)
			on_cpu[i].clock = PMS_SLICES_LEADERS_CLOCK;
	}
	return ret;
}

static bool is_thread_of(int pid, int tid)
{
	return !syscall(SYS_tgkill, pid, tid, 0) || errno != ESRCH;
}

/* A process may be named by any of its threads. */
static int process_of(int id)
{
	int depth = is_thread_of(id, id) ? -1 : pms_proc_depth(), pid = id;
	struct pms_tids threads = { 0 };

	if (depth >= 0)
		pms_tids_add_each(&threads, depth, &id, 1, true);
	for (size_t i = 0; i < threads.count; i++)
		if (is_thread_of(threads.tid[i], id))
			pid = threads.tid[i];
	free(threads.tid);
	return pid;
}

static int give_target(struct pms_by_switch *method)
{
	const struct pmustat_meter_options *options = &method->programs->scope->options;
	int ret = options->command
			  ? pms_bpf_put(&method->bpf, PMS_MAP_TARGETS, options->command->pid, 1)
			  : 0;

	for (size_t i = 0; !ret && i < options->id_count; i++)
		ret = pms_bpf_put(&method->bpf, PMS_MAP_TARGETS,
				  options->target == PMUSTAT_TARGET_THREADS
					  ? options->ids[i]
					  : process_of(options->ids[i]),
				  1);
	return ret;
}

static bool is_gone(int tid)
{
	return kill(tid, 0) < 0 && errno == ESRCH;
}

/* The hooks never see these. A main thread keeps its id until another thread's exec takes it. */
static void unname_exited_threads(struct pms_by_switch *method)
{
	const struct pmustat_meter_options *options = &method->programs->scope->options;

	for (size_t i = 0; options->target == PMUSTAT_TARGET_THREADS && i < options->id_count;
	     i++) {
		int tid = options->ids[i];

		if (is_thread_of(tid, tid) ? pms_task_has_exited(tid, true) : is_gone(tid))
			pms_bpf_delete(&method->bpf, PMS_MAP_TARGETS, tid);
	}
}

/* Whether an exec has changed a thread's id before the program first saw the thread by it. */
static bool has_lost_thread(const struct pms_by_switch *method)
{
	const struct pmustat_meter_options *options = &method->programs->scope->options;
	uint32_t named;

	for (size_t i = 0; options->target == PMUSTAT_TARGET_THREADS && i < options->id_count; i++)
		if (is_gone(options->ids[i]) &&
		    !method->bpf.lib.bpf_map_lookup_elem(method->map[PMS_MAP_TARGETS].fd,
							 &options->ids[i], &named))
			return true;
	return false;
}

static int attach_all(struct pms_by_switch *method)
{
	struct pms_slices_shared *shared = method->map[PMS_MAP_SHARED].memory;
	struct pms_bpf *bpf = &method->bpf;
	int ret = pms_bpf_put(bpf, PMS_MAP_PROGRAMS, 0, pms_bpf_program(bpf, "pms_dispatch"))
			  ?: pms_bpf_run(bpf, pms_bpf_program(bpf, "pms_locate"), -1, NULL, 0);

	for (size_t i = 0; !ret && i < PMS_COUNT(hooks); i++)
		if (hooks[i].only_for < 0 || hooks[i].only_for == (int)method->config.target)
			ret = pms_bpf_hook(bpf, hooks[i].program, hooks[i].tracepoint);
	if (ret < 0)
		return ret;
	/* These two are optional: without them, a missed switch or move marks the counts. */
	shared->sees_resumes = !pms_bpf_hook(bpf, "pms_resume", "sched_exit_tp");
	if (method->cgroups)
		pms_bpf_hook_calls(bpf, "pms_cut");
	return 0;
}

static int begin_slices(struct pms_by_switch *method)
{
	struct pms_slices_shared *shared = method->map[PMS_MAP_SHARED].memory;
	int ret = method->bpf.hook_count ? 0 : attach_all(method);

	if (!ret)
		ret = pms_slices_flush(method);
	unname_exited_threads(method);
	/* Switches were missed while the hooks were being attached, which is no fault. */
	memset(shared->faults, 0, sizeof(shared->faults));
	return ret;
}

static int start(void *state, pmustat_error *error)
{
	struct pms_by_switch *method = state;
	struct pms_programs *programs = method->programs;
	struct pms_arena *arena = &programs->scope->arena;
	int ret = pms_programs_open_counters(programs, (struct pms_open){ .pid = -1 }, error);

	if (ret < 0)
		return ret;
	method->strays = pms_arena_alloc(arena, programs->cpus * programs->counters.count,
					 sizeof(*method->strays));
	method->keys = pms_arena_alloc(arena, PMS_SLICES_BATCH, sizeof(*method->keys));
	method->entries =
		pms_arena_alloc(arena, PMS_SLICES_BATCH, method->map[PMS_MAP_TASKS].value_bytes);
	method->clock = pms_arena_alloc(arena, programs->cpus * programs->counters.count,
					sizeof(*method->clock));
	if (!method->strays || !method->clock || !method->keys || !method->entries)
		return pms_no_memory(error);
	ret = pms_slices_follow_cgroups(method, true, error);
	if (ret < 0)
		return ret;
	for (int cpu = -1; !ret && (cpu = pms_cpuset_next(&programs->scope->cpus, cpu)) >= 0;)
		ret = give_counters(method, cpu);
	ret = ret ?: give_target(method) ?:
	      pms_bpf_open_ring(&method->bpf, &method->map[PMS_MAP_RECORDS], pms_slices_take_record, method) ?:
	      begin_slices(method);
	if (ret < 0)
		return pms_bpf_fail(ret, error);
	programs->scope->sees_all_tasks = true;
	return pms_scope_watch(programs->scope, method->map[PMS_MAP_RECORDS].fd, error);
}

/* A read tries again what fails here. */
static void service(void *state)
{
	pms_slices_follow_cgroups(state, false, NULL);
	pms_slices_service(state);
}

static int collect(void *state, pmustat_error *error)
{
	struct pms_by_switch *method = state;
	const pmustat_command *command = method->programs->scope->options.command;
	int ret =
		pms_slices_follow_cgroups(method, true, error) ?: pms_slices_collect(method, error);

	method->programs->scope->tasks_remain = method->tasks && !method->config.no_inherit;
	method->is_done =
		!ret && command && command->ended_ns && !method->has_tasks && !method->tasks;
	if (!ret && has_lost_thread(method))
		method->programs->shortfall =
			"a thread changed its id by an exec as soon as it woke, and was not followed";
	if (ret < 0 || !method->cgroups || !method->cgroups->missed_top)
		return ret;
	method->programs->shortfall =
		"a cgroup was made again, and was counted only once that was noticed";
	method->cgroups->missed_top = false;
	return 0;
}

static void close_method(void *state)
{
	struct pms_by_switch *method = state;

	if (method->spawned_pid && method->is_done)
		pms_slices_keep(method);
	pms_bpf_unload(&method->bpf);
	pms_group_close(method->clock, method->clock_count);
	pms_cgroups_close(method->cgroups);
	tdestroy(method->tasks, free);
}

const struct pms_programs_method pms_by_switch_method = {
	sizeof(struct pms_by_switch), prepare, start, service, collect, close_method,
};
