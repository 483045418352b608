// SPDX-License-Identifier: MIT
/* Telling the records of some processes and their descendants from the rest of the machine's. */
#include "sources/tasks/family.h"

#include "base/memory.h"

static struct pms_descendant *descendant(const struct pms_family *family, int pid)
{
	for (size_t i = 0; i < family->count; i++)
		if (family->descendant[i].pid == pid)
			return &family->descendant[i];
	return NULL;
}

static bool has(const struct pms_family *family, int pid)
{
	return pms_tids_have(&family->heads, pid) || descendant(family, pid);
}

static int add_process(struct pms_family *family, int pid)
{
	if (pms_grow(&family->descendant, &family->capacity, family->count + 1,
		     sizeof(*family->descendant)) < 0)
		return -ENOMEM;
	family->descendant[family->count++] = (struct pms_descendant){ pid, 1 };
	return 1;
}

int pms_family_take(struct pms_family *family, const struct perf_event_header *record)
{
	const struct pms_task_record *task = (const void *)record;
	struct pms_descendant *known = descendant(family, task->pid);

	if (record->type == PERF_RECORD_FORK && task->pid == task->tid)
		return family->grows && has(family, task->ppid) ? add_process(family, task->pid)
								: 0;
	if (!known)
		return pms_tids_have(&family->heads, task->pid);
	if (record->type == PERF_RECORD_FORK)
		known->threads++;
	else if (record->type == PERF_RECORD_EXIT && !--known->threads)
		*known = family->descendant[--family->count];
	return 1;
}
