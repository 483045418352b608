// SPDX-License-Identifier: MIT
/* Loading calls.bpf.c, and giving it its counters, hooks and probes. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/tasks.h"
#include "sources/command.h"
#include "sources/function/function.h"

#define MOST_THREADS 32768
#define ATTACH_PERF_EVENT 41 /* BPF_PERF_EVENT, in the headers of Linux 5.15 */
#define COST_ROUNDS 6
#define COST_CALLS 4

#ifdef __x86_64__
#define REGISTERS .ip_at = 16 * 8, .sp_at = 19 * 8
#else
#define REGISTERS .link_at = 30 * 8, .sp_at = 31 * 8, .ip_at = 32 * 8
#endif

extern const struct pms_bpf_image pms_calls_image;

enum map {
	SHARED,
	PROBES,
	ROWS,
	COUNTERS,
	THREADS,
	BLANK,
	PROGRAMS
};

int pms_functions_keep(struct pms_functions *functions, int fd)
{
	if (fd < 0)
		return fd;
	if (pms_append(functions->fd, functions->fd_count, functions->fd_capacity, fd) < 0) {
		pms_close(fd);
		return -ENOMEM;
	}
	return fd;
}

static int load(struct pms_functions *functions, pmustat_error *error)
{
	const struct pms_calls_config *config = &functions->config;
	const uint64_t cpus = functions->config.cpus;
	const struct pms_bpf_map maps[] = {
		[SHARED] = { ".bss", 1, sizeof(struct pms_calls_shared), .mapped = true },
		[PROBES] = { "pms_probes", (uint64_t)functions->layers * PMS_CALLS_LAYER_SIZE,
			     sizeof(struct pms_calls_probe), .mapped = true },
		[ROWS] = { "pms_rows", cpus * config->functions,
			   pms_function_row_words(functions) * sizeof(uint64_t), .mapped = true },
		[COUNTERS] = { "pms_counters", .entries = cpus * config->words },
		[THREADS] = { "pms_threads", .entries = MOST_THREADS },
		[BLANK] = { "pms_blank", .entries = 1 },
		[PROGRAMS] = { "pms_programs", .entries = 1 },
	};
	const struct pms_bpf_spec spec = { .image = &pms_calls_image,
					   .constants = config,
					   .constants_size = sizeof(*config),
					   .maps = functions->map,
					   .map_count = PMS_COUNT(maps),
					   .smaller = "name fewer functions or events",
					   .slow = "pms_probe" };
	int ret;

	memcpy(functions->map, maps, sizeof(maps));
	ret = pms_bpf_load(&functions->bpf, &spec, error);
	if (ret == -EPERM)
		pms_remedy(
			error,
			"counting inside functions needs root, or CAP_BPF, CAP_PERFMON and write access to tracefs");
	else if (ret == -EINVAL || ret == -EACCES)
		pms_remedy(error, "use Linux 5.15 or later, with BPF tracing, BTF and no lockdown");
	return ret;
}

static int open_counters_and_hooks(struct pms_functions *functions, pmustat_error *error)
{
	static const char *const hooks[][2] = { { "pms_end", "sched_process_exit" },
						{ "pms_end", "sched_process_exec" },
						{ "pms_outside", "sched_switch" } };
	const int outside = pms_bpf_program(&functions->bpf, "pms_outside");
	struct pms_calls_shared *shared = functions->map[SHARED].memory;
	int ret = pms_functions_open_counters(functions, COUNTERS, error);

	if (ret < 0)
		return ret;
	ret = pms_bpf_put(&functions->bpf, PROGRAMS, 0, outside);
	for (size_t i = 0; ret >= 0 && i < PMS_COUNT(hooks); i++)
		ret = pms_bpf_hook(&functions->bpf, hooks[i][0], hooks[i][1]);
	if (ret < 0)
		return pms_bpf_fail(ret, error);
	/* Linux 6.16 has added it. */
	ret = pms_bpf_hook(&functions->bpf, "pms_resume", "sched_exit_tp");
	shared->sees_resumes = ret >= 0;
	return ret < 0 && ret != -ENOENT ? pms_bpf_fail(ret, error) : 0;
}

static int define(struct pms_functions *functions, const struct pms_point *point,
		  pmustat_error *error)
{
	struct pms_calls_probe *table = functions->map[PROBES].memory;
	struct pms_probe *probe = &functions->probe[point->layer];
	int ret = pms_probe_add_offset(functions->scope->host, probe, point->fd, point->offset, 0);
	const char *reason;

	table[(size_t)point->layer * PMS_CALLS_LAYER_SIZE + point->offset % PMS_CALLS_LAYER_SIZE] =
		point->probe;
	if (!ret)
		return 0;
	pms_probe_refusal(functions->scope->host, probe, ret, &reason);
	return pms_fail(error, ret, "cannot count inside functions: %s", reason);
}

static int open_event(struct pms_functions *functions, unsigned int layer,
		      const struct pms_open *how)
{
	const struct pms_encoding encoding = { .type = PERF_TYPE_TRACEPOINT,
					       .config = { functions->probe[layer].id },
					       .flags = functions->events_stay ? PMS_STAY_WITH_TASK
									       : 0 };

	return pms_functions_keep(functions, pms_open_encoding(&encoding, how));
}

static bool counts_caller(const struct pmustat_meter_options *options)
{
	for (size_t i = 0; i < options->id_count; i++)
		if (options->ids[i] == getpid())
			return true;
	return false;
}

/*
 * The kernel puts a layer's probes in the processes that have an event of it, and runs the program
 * in all of them, whichever event it is linked to. That must not be an inherited one, whose first
 * child to exit would detach it. It is one of our own, which waits for an exec so that the files
 * that we have mapped already get no probes.
 */
static int link_layers(struct pms_functions *functions, pmustat_error *error)
{
	const struct pms_open how = { .cpu = -1,
				      .group_fd = -1,
				      .disabled = true,
				      .on_exec = !counts_caller(&functions->scope->options) };
	int program = pms_bpf_program(&functions->bpf, "pms_probe"), ret = 0;

	for (size_t i = 0; !ret && i < functions->point_count; i++)
		ret = define(functions, &functions->point[i], error);
	if (ret < 0)
		return ret;
	functions->events_stay = pms_events_can_stay();
	for (unsigned int layer = 0; ret >= 0 && layer < functions->layers; layer++) {
		LIBBPF_OPTS(bpf_link_create_opts, link, .perf_event.bpf_cookie = layer);

		ret = open_event(functions, layer, &how);
		if (ret >= 0)
			ret = pms_functions_keep(functions,
						 functions->bpf.lib.bpf_link_create(
							 program, ret, ATTACH_PERF_EVENT, &link));
	}
	return ret < 0 ? pms_fail_system(error, ret, "cannot attach the probes") : 0;
}

/* The least of several rounds leaves out interrupts and cold caches. */
static int measure_cost(struct pms_functions *functions, pmustat_error *error)
{
	const size_t words = functions->config.words, stride = pms_function_row_words(functions);
	const uint64_t *totals = functions->delta + functions->count * stride + PMS_CALLS_TALLIES;

	memset(functions->cost, -1, PMS_STUBS * words * sizeof(uint64_t));
	for (int round = 0; round < COST_ROUNDS; round++) {
		int ret = pms_stubs_call(functions->stubs_fd, COST_CALLS);

		if (ret < 0)
			return pms_fail_system(error, ret, "cannot measure what a probe costs");
		pms_functions_collect(functions, functions->count);
		/* The kernel would not say so, and every count would be a false 0. */
		if (!totals[PMS_CALLS_PROBES])
			return pms_fail(error, -EOPNOTSUPP,
					"a trial probe in pmustat's own code did not fire");
		for (size_t i = 0; i < PMS_STUBS * words; i++) {
			uint64_t cost = totals[i / words * stride + i % words] / COST_CALLS;

			if (cost < functions->cost[i])
				functions->cost[i] = cost;
		}
	}
	return 0;
}

/* Each thread needs an event, for the processes that it starts. -1 stands for all processes. */
static int list_tasks(const struct pmustat_meter_options *options, struct pms_tids *tids)
{
	int depth;

	if (!options->id_count)
		return pms_tids_add(tids, options->command ? options->command->pid : -1);
	depth = pms_proc_depth();
	return depth < 0 ? depth
			 : pms_tids_add_each(tids, depth, options->ids, options->id_count, true);
}

static int probe_target(struct pms_functions *functions, pmustat_error *error)
{
	const struct pms_scope *scope = functions->scope;
	const bool on_cpus = scope->options.target == PMUSTAT_TARGET_CPUS;
	struct pms_calls_shared *shared = functions->map[SHARED].memory;
	struct pms_open how = { .cpu = on_cpus ? pms_cpuset_next(&scope->cpus, -1) : -1,
				.group_fd = -1,
				.disabled = scope->options.command,
				.on_exec = scope->options.command,
				.inherit = !on_cpus };
	struct pms_tids tids = { 0 };
	int ret = list_tasks(&scope->options, &tids);

	for (size_t i = 0; (ret >= 0 || ret == -ESRCH) && i < tids.count * functions->layers; i++) {
		how.pid = tids.tid[i / functions->layers];
		ret = open_event(functions, i % functions->layers, &how);
	}
	free(tids.tid);
	if (ret < 0 && ret != -ESRCH)
		return pms_fail_system(error, ret, "cannot attach the probes to the target");
	if (counts_caller(&scope->options))
		shared->own_pid = 0;
	/* A running thread must not enter a function before its returns have their probes. */
	shared->enabled = true;
	return 0;
}

int pms_functions_attach(struct pms_functions *functions, pmustat_error *error)
{
	struct pms_scope *scope = functions->scope;
	size_t size;
	int ret;

	functions->config =
		(struct pms_calls_config){ .functions = functions->count + PMS_STUBS, REGISTERS };
	pms_for_each_cpu(cpu, &scope->cpus)
		functions->config.cpus = cpu + 1;
	ret = pms_functions_choose_words(functions, error);
	if (ret < 0)
		return ret;
	size = functions->config.functions * pms_function_row_words(functions);
	functions->probe =
		pms_arena_alloc(&scope->arena, functions->layers, sizeof(*functions->probe));
	functions->last = pms_arena_alloc(&scope->arena, size, sizeof(uint64_t));
	functions->delta = pms_arena_alloc(&scope->arena, size, sizeof(uint64_t));
	functions->cost = pms_arena_alloc(&scope->arena, PMS_STUBS,
					  functions->config.words * sizeof(uint64_t));
	if (!functions->probe || !functions->last || !functions->delta || !functions->cost)
		return pms_no_memory(error);
	return load(functions, error) ?: open_counters_and_hooks(functions, error) ?: link_layers(functions, error) ?: measure_cost(functions, error) ?: probe_target(functions, error);
}

void pms_functions_detach(struct pms_functions *functions)
{
	/* The next run's first hook would wait for RCU, which passes while the probes are removed.
	 */
	pms_bpf_unhook(&functions->bpf);
	pms_group_close(functions->fd, functions->fd_count);
	pms_bpf_unload(&functions->bpf);
	for (unsigned int layer = 0; functions->probe && layer < functions->layers; layer++)
		pms_probe_remove(functions->scope->host, &functions->probe[layer]);
}

void pms_functions_flush(struct pms_functions *functions)
{
	int fd = pms_bpf_program(&functions->bpf, "pms_outside");
	const uint64_t argument = PMS_CALLS_FLUSH;

	pms_for_each_cpu(cpu, &functions->scope->cpus)
		pms_bpf_run(&functions->bpf, fd, cpu, &argument, sizeof(argument));
}

void pms_functions_collect(struct pms_functions *functions, size_t first)
{
	const size_t stride = pms_function_row_words(functions),
		     size = functions->config.functions * stride;
	const volatile uint64_t *rows = functions->map[ROWS].memory;

	for (size_t i = first * stride; i < size; i++) {
		uint64_t sum = 0;

		for (size_t cpu = 0; cpu < functions->config.cpus; cpu++)
			sum += rows[cpu * size + i];
		functions->delta[i] = sum - functions->last[i];
		functions->last[i] = sum;
	}
}
