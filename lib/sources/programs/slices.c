// SPDX-License-Identifier: MIT
/* From the records and the table of slices.bpf.c to the ledger. */
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sources/programs/by_switch.h"

static const char *const why_short[] = {
	[PMS_SLICES_NO_ROOM] = "there were too many tasks at once, and some were not counted",
	[PMS_SLICES_HIDDEN_SWITCH] =
		"the kernel did not report a switch between tasks, so a time slice is missing",
	[PMS_SLICES_LATE_MOVE] =
		("a running task was moved in or out, and without the perf_event controller its "
		 "time slice cannot be divided"),
};

struct task {
	uint64_t id;
	struct pms_account *account;
	struct pms_reading given[]; /* by counter: what has gone to the ledger */
};

static int compare_ids(const void *a, const void *b)
{
	return PMS_ORDER(((const struct task *)a)->id, ((const struct task *)b)->id);
}

static struct task *find_task(const struct pms_by_switch *method, uint64_t id)
{
	struct task **task = tfind(&(struct task){ .id = id }, &method->tasks, compare_ids);

	return task ? *task : NULL;
}

static bool is_by_thread(const struct pms_by_switch *method)
{
	return method->programs->scope->options.split == PMUSTAT_SPLIT_THREAD;
}

/* A process that was running already is named as by its exec, as far as that can be told. */
static void name_running_process(struct pms_account *account, const char *comm)
{
	char link[32], path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/%d/exe", account->pid);
	if (strlen(comm) == PMS_COMM_SIZE - 1 && readlink(link, path, sizeof(path) - 1) < 0)
		*path = '\0';
	pms_account_name(account, account->pid ? comm : "(idle)", path);
}

static void take_begin(struct pms_by_switch *method, const struct pms_slices_begin *begin)
{
	struct pms_ledger *ledger = &method->programs->ledger;
	const struct task *parent = find_task(method, begin->parent_id);
	const struct pms_birth birth = { .pid = begin->pid,
					 .ppid = begin->ppid,
					 .tid = begin->tid,
					 .forked = begin->forked,
					 .time_ns = begin->start_ns,
					 .name = parent ? parent->account->name : "" };
	struct task *task = calloc(1, sizeof(*task) + ledger->counters * sizeof(*task->given));

	if (task) {
		task->id = begin->id;
		task->account = pms_ledger_begin(ledger, &birth);
	}
	if (!task || !task->account || !tsearch(task, &method->tasks, compare_ids)) {
		ledger->no_memory = true;
		free(task);
	} else if (!*task->account->name) {
		name_running_process(task->account, begin->comm);
	}
}

static void advance(struct pms_reading *sum, struct pms_reading *given,
		    const struct pms_slices_sum *total)
{
	struct pms_reading more = { 0 };

	/* Here the running time stands for the time that was lost. */
	pms_reading_advance(&more, given,
			    &(struct pms_reading){ total->raw, total->enabled_ns, total->lost_ns });
	more.running_ns = more.enabled_ns > more.running_ns ? more.enabled_ns - more.running_ns : 0;
	pms_reading_add(sum, &more);
}

static void take_counts(struct pms_by_switch *method, const struct pms_slices_task *entry)
{
	struct task *task = find_task(method, entry->id);

	if (!task)
		return;
	for (size_t i = 0; i < method->config.counters; i++)
		advance(&task->account->count[i], &task->given[i], &entry->sum[i]);
	if (is_by_thread(method) && *entry->comm && task->account->pid)
		pms_account_name(task->account, entry->comm, NULL);
	task->account->falls_short |= entry->unknown;
	if (entry->kind != PMS_SLICES_ENDED)
		return;
	pms_ledger_end(&method->programs->ledger, task->account);
	tdelete(task, &method->tasks, compare_ids);
	free(task);
}

int pms_slices_take_record(void *context, void *record, size_t size)
{
	const struct pms_slices_exec *exec = record;
	struct pms_by_switch *method = context;
	struct task *task;

	(void)size;
	if (exec->kind == PMS_SLICES_BEGAN)
		take_begin(method, record);
	else if (exec->kind == PMS_SLICES_ENDED)
		take_counts(method, record);
	else if ((task = find_task(method, exec->id)))
		pms_account_name(task->account, exec->comm, exec->path);
	return 0;
}

void pms_slices_service(void *state)
{
	pms_bpf_consume(&((struct pms_by_switch *)state)->bpf);
}

static int read_table(struct pms_by_switch *method)
{
	const struct pms_bpf_map *table = &method->map[PMS_MAP_TASKS];
	uint32_t position = 0;
	int ret = 0;

	method->has_tasks = false;
	while (!ret) {
		uint32_t count = PMS_SLICES_BATCH;

		ret = method->bpf.lib.bpf_map_lookup_batch(table->fd, &position, &position,
							   method->keys, method->entries, &count,
							   NULL);
		if (ret && ret != -ENOENT)
			return ret;
		method->has_tasks |= count > 0;
		for (size_t i = 0; i < count; i++) {
			const struct pms_slices_task *entry =
				(void *)(method->entries + i * table->value_bytes);

			/* The record of its exec may still be in the ring. */
			if (entry->kind == PMS_SLICES_ENDED)
				pms_slices_service(method);
			take_counts(method, entry);
			if (method->keys[i] == entry->id)
				method->bpf.lib.bpf_map_delete_elem(table->fd, &method->keys[i]);
		}
	}
	return 0;
}

/* When a CPU goes offline the kernel stops its events for good, and their time stands still. */
static bool has_stopped(const struct pms_programs *programs, int cpu)
{
	const int *fds = pms_programs_fds(programs, cpu);
	uint64_t first[PMS_GROUP_WORDS(1)], second[PMS_GROUP_WORDS(1)];

	for (size_t i = 0; i < programs->counters.count; i++)
		if (fds[i] >= 0 && pms_group_read(fds[i], false, 1, first) > 0)
			return pms_group_read(fds[i], false, 1, second) > 0 &&
			       pms_group_reading(first, 0).enabled_ns ==
				       pms_group_reading(second, 0).enabled_ns;
	return false;
}

/* Without the kernel's times, a row's come from its group's clock. Say where that matters. */
static void check_times(struct pms_by_switch *method, size_t index)
{
	struct pms_programs *programs = method->programs;
	uint64_t words[PMS_GROUP_WORDS(1)];

	if (method->config.timed || !programs->counters.counter[index].part->group->pmu)
		return;
	programs->unshared[index] = !method->stopped;
	pms_for_each_cpu(cpu, &programs->scope->cpus) {
		const struct pms_slices_counter *counter =
			&pms_slices_cpu_at(method, cpu)->counter[index];
		int fd = pms_programs_fds(programs, cpu)[index];

		if (!counter->covered || (fd >= 0 && pms_group_read(fd, false, 1, words) > 0 &&
					  pms_group_reading(words, 0).running_ns >=
						  pms_group_reading(words, 0).enabled_ns))
			continue;
		programs->unshared[index] = false;
		if (fd >= 0 && !counter->clock)
			programs->shortfall = "events shared counters, and this kernel does not "
					      "give BPF their times; use --passes";
	}
}

int pms_slices_flush(struct pms_by_switch *method)
{
	int program = pms_bpf_program(&method->bpf, "pms_dispatch");
	const uint64_t argument = PMS_SLICES_FLUSH;

	pms_for_each_cpu(cpu, &method->programs->scope->cpus) {
		int ret = pms_bpf_run(&method->bpf, program, cpu, &argument, sizeof(argument));

		if (ret < 0 && ret != -ENXIO)
			return ret;
		method->stopped |= ret < 0 || has_stopped(method->programs, cpu);
	}
	return 0;
}

int pms_slices_collect(void *state, pmustat_error *error)
{
	struct pms_by_switch *method = state;
	struct pms_programs *programs = method->programs;
	struct pms_slices_shared *shared = method->map[PMS_MAP_SHARED].memory;
	size_t counters = method->config.counters;
	int ret = pms_slices_flush(method);

	pms_slices_service(method);
	if (ret < 0 || (ret = read_table(method)) < 0)
		return pms_fail_system(error, ret, "cannot read the counts of tasks");
	/* Tasks may have left the table while it was read. */
	pms_slices_service(method);
	pms_for_each_cpu(cpu, &programs->scope->cpus)
		for (size_t i = 0; i < counters; i++)
			advance(&programs->ledger.unattributed->count[i],
				&method->strays[cpu * counters + i],
				&pms_slices_cpu_at(method, cpu)->counter[i].stray);
	programs->unattributed = "(unattributed) is tasks of another PID namespace, tasks that the "
				 "kernel did not trace, and those that found no room";
	for (size_t i = 0; i < counters; i++)
		check_times(method, i);
	if (method->stopped)
		programs->shortfall = pms_cpu_missed;
	/* A task that found no room is never counted again. */
	for (size_t i = 0; i < PMS_COUNT(why_short); i++)
		if (i == PMS_SLICES_NO_ROOM && method->config.target >= PMS_SLICES_PROCESSES
			    ? shared->faults[i]
			    : __atomic_exchange_n(&shared->faults[i], 0, __ATOMIC_RELAXED))
			programs->shortfall = why_short[i];
	return 0;
}
