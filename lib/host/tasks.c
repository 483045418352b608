// SPDX-License-Identifier: MIT
/* Listing threads. */
#include "host/tasks.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"

int pms_tids_add(struct pms_tids *tids, int tid)
{
	if (pms_grow(&tids->tid, &tids->capacity, tids->count + 1, sizeof(tid)) < 0)
		return -ENOMEM;
	tids->tid[tids->count++] = tid;
	return 0;
}

static int id_in(const char *name)
{
	uint64_t id;

	return pms_parse_u64(name, &id) < 0 || id > INT_MAX ? 0 : (int)id;
}

static int add_thread(void *context, const char *name, unsigned char type)
{
	(void)type;
	return id_in(name) ? pms_tids_add(context, id_in(name)) : 0;
}

int pms_tids_add_process(struct pms_tids *tids, int pid)
{
	char path[32];
	int ret;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	ret = pms_walk_dir(AT_FDCWD, path, add_thread, tids);
	return ret == -ENOENT ? -ESRCH : ret;
}

static int add_process(void *context, const char *name, unsigned char type)
{
	int ret = id_in(name) ? pms_tids_add_process(context, id_in(name)) : 0;

	(void)type;
	return ret == -ESRCH ? 0 : ret;
}

int pms_tids_add_all(struct pms_tids *tids)
{
	return pms_walk_dir(AT_FDCWD, "/proc", add_process, tids);
}

static int compare_tids(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

void pms_tids_sort(struct pms_tids *tids)
{
	size_t kept = 0;

	if (tids->count)
		qsort(tids->tid, tids->count, sizeof(int), compare_tids);
	for (size_t i = 0; i < tids->count; i++)
		if (!kept || tids->tid[i] != tids->tid[kept - 1])
			tids->tid[kept++] = tids->tid[i];
	tids->count = kept;
}

bool pms_tids_have(const struct pms_tids *tids, int tid)
{
	return tids->count && bsearch(&tid, tids->tid, tids->count, sizeof(tid), compare_tids);
}

/* A task directory has a link for each thread. That catches one which got its id earlier. */
uint64_t pms_thread_stamp(const int *pids, size_t count)
{
	uint64_t stamp;

	if (pms_read_u64(AT_FDCWD, "/proc/sys/kernel/ns_last_pid", &stamp) < 0)
		return 0;
	stamp <<= 32;
	for (size_t i = 0; i < count; i++) {
		struct stat tasks;
		char path[32];

		snprintf(path, sizeof(path), "/proc/%d/task", pids[i]);
		if (stat(path, &tasks) < 0)
			return 0;
		stamp += tasks.st_nlink;
	}
	return stamp;
}

void pms_thread_name(int tid, char *name)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/comm", tid, tid);
	if (pms_read_text(AT_FDCWD, path, name, PMS_THREAD_NAME_SIZE) < 0)
		*name = '\0';
}
