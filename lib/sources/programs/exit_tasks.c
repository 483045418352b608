// SPDX-License-Identifier: MIT
/* From the records of forks, execs and exits to the account of each task. */
#include "sources/programs/exit_tasks.h"

#include <search.h>
#include <stdlib.h>

#include "base/clock.h"

struct mapping_record {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t address, length, offset;
	char path[];
};

static bool give_tid(struct pms_exit_tasks *tasks, struct pms_exit_task *task, int tid,
		     uint64_t time_ns)
{
	struct pms_exit_task **latest;

	task->tid = tid;
	task->since_ns = time_ns;
	latest = tsearch(task, &tasks->by_tid, pms_compare_ids);
	tasks->ledger->no_memory |= !latest;
	if (!latest)
		return false;
	task->earlier = *latest == task ? NULL : *latest;
	*latest = task;
	return true;
}

static void take_tid(struct pms_exit_tasks *tasks, struct pms_exit_task *task)
{
	struct pms_exit_task **link = tfind(task, &tasks->by_tid, pms_compare_ids);

	if (link && *link == task && !task->earlier) {
		tdelete(task, &tasks->by_tid, pms_compare_ids);
		return;
	}
	while (link && *link && *link != task)
		link = &(*link)->earlier;
	if (link && *link)
		*link = task->earlier;
}

struct pms_exit_task *pms_exit_tasks_add(struct pms_exit_tasks *tasks,
					 const struct pms_birth *birth)
{
	struct pms_ledger *ledger = tasks->ledger;
	struct pms_exit_task *task =
		calloc(1, sizeof(*task) + tasks->readings * sizeof(*task->count));

	if (!task || !(task->account = pms_ledger_begin(ledger, birth))) {
		ledger->no_memory = true;
		free(task);
		return NULL;
	}
	tasks->several |= birth->forked && task->account->tasks == 1;
	LIST_INSERT_HEAD(&tasks->all, task, link);
	return give_tid(tasks, task, birth->tid, birth->time_ns) ? task : NULL;
}

struct pms_exit_task *pms_exit_tasks_find(const struct pms_exit_tasks *tasks, int tid,
					  uint64_t time_ns)
{
	struct pms_exit_task key = { .tid = tid };
	struct pms_exit_task **latest = tfind(&key, &tasks->by_tid, pms_compare_ids);
	struct pms_exit_task *task = latest ? *latest : NULL;

	while (task && task->since_ns > time_ns)
		task = task->earlier;
	return task;
}

void pms_exit_tasks_remove(struct pms_exit_tasks *tasks, struct pms_exit_task *task)
{
	take_tid(tasks, task);
	LIST_REMOVE(task, link);
	pms_ledger_end(tasks->ledger, task->account);
	free(task);
}

void pms_exit_tasks_clear(struct pms_exit_tasks *tasks)
{
	struct pms_exit_task *next;

	for (struct pms_exit_task *task = LIST_FIRST(&tasks->all); task; task = next) {
		next = LIST_NEXT(task, link);
		if (!task->account->index)
			*task->account->name = '\0';
		pms_exit_tasks_remove(tasks, task);
	}
}

static void take_fork(struct pms_exit_tasks *tasks, const struct pms_task_record *fork,
		      uint64_t time_ns)
{
	const struct pms_exit_task *parent = pms_exit_tasks_find(tasks, fork->ptid, time_ns);
	struct pms_birth birth = { .pid = fork->pid,
				   .ppid = fork->ppid,
				   .tid = fork->tid,
				   .forked = true,
				   .time_ns = time_ns,
				   .name = parent ? parent->account->name : "" };

	if (!tasks->ledger->scope->options.no_inherit)
		pms_exit_tasks_add(tasks, &birth);
}

/* A thread that calls exec outlives the others, and takes the first one's tid. */
static struct pms_exit_task *find_exec_thread(struct pms_exit_tasks *tasks, int pid,
					      uint64_t time_ns)
{
	struct pms_exit_task *task;

	LIST_FOREACH(task, &tasks->all, link)
	{
		if (task->exited || task->account->pid != pid)
			continue;
		take_tid(tasks, task);
		give_tid(tasks, task, pid, time_ns);
		break;
	}
	return task;
}

static void take_name(struct pms_exit_tasks *tasks, const struct pms_comm_record *comm,
		      uint64_t time_ns)
{
	struct pms_exit_task *task = pms_exit_tasks_find(tasks, comm->tid, time_ns);
	bool exec = comm->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	bool by_thread = tasks->ledger->scope->options.split == PMUSTAT_SPLIT_THREAD;

	if (exec && (!task || task->exited))
		task = find_exec_thread(tasks, comm->pid, time_ns);
	if (!task || (!exec && !by_thread))
		return;
	pms_account_name(task->account, comm->name, NULL);
	task->unmapped = !by_thread;
}

static void take_record(void *context, const struct perf_event_header *record, uint64_t time_ns)
{
	const struct mapping_record *mapping = (const void *)record;
	const struct pms_task_record *change = (const void *)record;
	struct pms_exit_tasks *tasks = context;
	struct pms_exit_task *task;

	if (time_ns < tasks->blind_ns)
		return;
	switch (record->type) {
	case PERF_RECORD_FORK:
		take_fork(tasks, change, time_ns);
		break;
	case PERF_RECORD_COMM:
		take_name(tasks, (const void *)record, time_ns);
		break;
	case PERF_RECORD_MMAP:
		task = pms_exit_tasks_find(tasks, mapping->tid, time_ns);
		if (!task || !task->unmapped)
			break;
		pms_account_name(task->account, task->account->name, mapping->path);
		task->unmapped = false;
		break;
	case PERF_RECORD_EXIT:
		task = pms_exit_tasks_find(tasks, change->tid, time_ns);
		if (task)
			task->exited = true;
		break;
	default:
		break;
	}
}

bool pms_exit_tasks_follow(struct pms_exit_tasks *tasks, struct pms_ring *rings, size_t count,
			   uint64_t until_ns)
{
	if (pms_rings_drain_until(rings, count, until_ns, take_record, tasks))
		return true;
	/* Any of them may have had an exec that was lost. */
	pms_exit_tasks_clear(tasks);
	tasks->blind_ns = pms_now_ns();
	return false;
}
