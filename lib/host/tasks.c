// SPDX-License-Identifier: MIT
/* Listing threads and processes. */
#include "host/tasks.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/nsfs.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

#define NAMESPACE_LIMIT 33 /* levels of PID namespaces, with the first */
#define TEXT_LIMIT (64 << 20)

int pms_tids_add(struct pms_tids *tids, int tid)
{
	return pms_append(tids->tid, tids->count, tids->capacity, tid);
}

static int id_in(const char *name)
{
	uint64_t id;

	return pms_parse_u64(name, &id) < 0 || id > INT_MAX ? 0 : (int)id;
}

/*
 * The numbers after "KEY:" in a file of /proc, whose first belongs to /proc's PID namespace and
 * each further one to the next namespace down. Returns how many there are, or -errno.
 */
static int read_ids(const char *path, const char *key, int *id)
{
	char *text, *at, *end;
	size_t length;
	int count = pms_read_file(AT_FDCWD, path, TEXT_LIMIT, &text, &length);

	if (count < 0)
		return count == -ENOENT ? -ESRCH : count;
	at = strstr(text, key);
	for (at = at ? at + strlen(key) : NULL; at && *at == '\t' && count < NAMESPACE_LIMIT;
	     at = end)
		id[count++] = (int)strtol(at, &end, 10);
	free(text);
	return count;
}

int pms_proc_depth(void)
{
	int id[NAMESPACE_LIMIT] = { 0 }, count = read_ids("/proc/self/status", "\nNSpid:", id);

	/* A kernel without PID namespaces has no such line. */
	return count > 0 ? count - 1 : count == -ESRCH ? -ENOENT : count;
}

/* From /proc's number for a task to ours. */
static int own_id(int depth, int proc_id)
{
	int id[NAMESPACE_LIMIT] = { 0 }, count;
	char path[32];

	if (!depth)
		return proc_id;
	snprintf(path, sizeof(path), "/proc/%d/status", proc_id);
	count = read_ids(path, "\nNSpid:", id);
	return count > depth ? id[depth] : count < 0 ? count : -ESRCH;
}

int pms_pidfd_open(int id, bool thread)
{
	/* PIDFD_THREAD, of Linux 6.9, is O_EXCL. */
	int fd = thread ? (int)syscall(SYS_pidfd_open, id, O_EXCL) : -1;

	if (fd < 0)
		fd = (int)syscall(SYS_pidfd_open, id, 0);
	return fd < 0 ? pms_errno() : fd;
}

/* Whether the PID namespace that lies @up levels above that of /proc/@name is ours. */
static bool shares_namespace(const char *name, int up)
{
	struct stat theirs, ours;
	char path[48];
	bool same;
	int fd;

	snprintf(path, sizeof(path), "/proc/%s/ns/pid", name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && up--) {
		int parent = ioctl(fd, NS_GET_PARENT);

		close(fd);
		fd = parent;
	}
	same = fd >= 0 && !fstat(fd, &theirs) && !stat("/proc/self/ns/pid", &ours) &&
	       theirs.st_ino == ours.st_ino;
	pms_close(fd);
	return same;
}

struct sought {
	int depth, own;
};

static int match_process(void *context, const char *name, unsigned char type)
{
	const struct sought *sought = context;
	int id[NAMESPACE_LIMIT] = { 0 }, count;
	char path[32];

	(void)type;
	snprintf(path, sizeof(path), "/proc/%d/status", id_in(name));
	count = id_in(name) ? read_ids(path, "\nNSpid:", id) : 0;
	if (count <= sought->depth || id[sought->depth] != sought->own)
		return pms_transient(count);
	return shares_namespace(name, count - 1 - sought->depth) ? *id : 0;
}

/* The other way: /proc describes a pidfd in its own numbers. Without one, it is searched. */
static int proc_id_of(int depth, int own)
{
	int id[NAMESPACE_LIMIT] = { 0 }, fd = depth ? pms_pidfd_open(own, true) : 0, count;
	char path[40];

	if (fd == -ENOSYS)
		return pms_walk_dir(AT_FDCWD, "/proc", match_process,
				    &(struct sought){ depth, own })
			       ?: -ESRCH;
	if (!depth || fd < 0)
		return depth ? fd : own;
	snprintf(path, sizeof(path), "/proc/thread-self/fdinfo/%d", fd);
	count = read_ids(path, "\nPid:", id);
	pms_close(fd);
	return count > 0 && *id > 0 ? *id : count < 0 ? count : -ESRCH;
}

/* For the caller to free; or NULL. */
static char *read_status(int proc_id)
{
	char path[32], *text;
	size_t length;

	snprintf(path, sizeof(path), "/proc/%d/status", proc_id);
	return pms_read_file(AT_FDCWD, path, TEXT_LIMIT, &text, &length) < 0 ? NULL : text;
}

bool pms_task_has_exited(int id, bool thread)
{
	const int depth = pms_proc_depth();
	char *text;
	bool exited;

	if (kill(id, 0) < 0 && errno == ESRCH)
		return true;
	text = read_status(depth < 0 ? depth : proc_id_of(depth, id));
	exited = text && strstr(text, "\nState:\tZ") && (thread || strstr(text, "\nThreads:\t1\n"));
	free(text);
	return exited;
}

struct listing {
	struct pms_tids *tids;
	int depth;
	int pid; /* in /proc's numbers */
};

static int add_listed(const struct listing *listing, int proc_id)
{
	int id = own_id(listing->depth, proc_id);

	return id > 0 ? pms_tids_add(listing->tids, id) : id == -ESRCH ? 0 : id;
}

static int add_thread(void *context, const char *name, unsigned char type)
{
	(void)type;
	return add_listed(context, id_in(name));
}

static int walk_threads(struct listing *listing, int proc_id, pms_dir_visitor *visit)
{
	char path[32];
	int ret;

	if (proc_id < 0)
		return proc_id;
	listing->pid = proc_id;
	snprintf(path, sizeof(path), "/proc/%d/task", proc_id);
	ret = pms_walk_dir(AT_FDCWD, path, visit, listing);
	return ret == -ENOENT ? -ESRCH : ret;
}

int pms_tids_add_each(struct pms_tids *tids, int depth, const int *ids, size_t count,
		      bool processes)
{
	struct listing listing = { tids, depth, 0 };
	int ret = 0;

	for (size_t i = 0; i < count && (!ret || ret == -ESRCH); i++)
		ret = processes ? walk_threads(&listing, proc_id_of(depth, ids[i]), add_thread)
				: pms_tids_add(tids, ids[i]);
	return ret == -ESRCH ? 0 : ret;
}

/* A namespace beside ours has numbers at our depth too, which lead back to other tasks. */
static int add_process(void *context, const char *name, unsigned char type)
{
	struct listing *listing = context;
	int proc_id = id_in(name), ret = proc_id ? own_id(listing->depth, proc_id) : 0;

	(void)type;
	if (ret > 0)
		ret = proc_id_of(listing->depth, ret) == proc_id
			      ? walk_threads(listing, proc_id, add_thread)
			      : 0;
	return ret == -ESRCH ? 0 : ret;
}

int pms_tids_add_all(struct pms_tids *tids, int depth)
{
	return pms_walk_dir(AT_FDCWD, "/proc", add_process, &(struct listing){ tids, depth, 0 });
}

static int add_children(void *context, const char *name, unsigned char type)
{
	const struct listing *listing = context;
	char path[64], *text, *end;
	size_t length;
	long id;
	int ret;

	(void)type;
	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", listing->pid, id_in(name));
	ret = pms_read_file(AT_FDCWD, path, TEXT_LIMIT, &text, &length);
	if (ret < 0)
		return ret == -ENOENT || ret == -ESRCH ? 0 : ret;
	for (char *at = text; !ret && (id = strtol(at, &end, 10)) > 0; at = end)
		ret = add_listed(listing, (int)id);
	free(text);
	return ret;
}

int pms_tids_add_children(struct pms_tids *tids, int depth, int pid)
{
	return walk_threads(&(struct listing){ tids, depth, 0 }, proc_id_of(depth, pid),
			    add_children);
}

void pms_tids_sort(struct pms_tids *tids)
{
	size_t kept = 0;

	if (tids->count > 1)
		qsort(tids->tid, tids->count, sizeof(int), pms_compare_ids);
	for (size_t i = 0; i < tids->count; i++)
		if (!kept || tids->tid[i] != tids->tid[kept - 1])
			tids->tid[kept++] = tids->tid[i];
	tids->count = kept;
}

static int *find(const struct pms_tids *tids, int tid)
{
	return tids->count ? bsearch(&tid, tids->tid, tids->count, sizeof(tid), pms_compare_ids)
			   : NULL;
}

bool pms_tids_have(const struct pms_tids *tids, int tid)
{
	return find(tids, tid);
}

bool pms_tids_remove(struct pms_tids *tids, int tid)
{
	int *found = find(tids, tid);

	if (found)
		memmove(found, found + 1, (tids->tid + --tids->count - found) * sizeof(tid));
	return found;
}

/* A task directory has a link for each thread, and two more. */
size_t pms_thread_count(int depth, const int *pids, size_t count)
{
	size_t threads = 0;

	for (size_t i = 0; i < count; i++) {
		struct stat tasks;
		char path[32];

		snprintf(path, sizeof(path), "/proc/%d/task", proc_id_of(depth, pids[i]));
		if (stat(path, &tasks) < 0)
			return 0;
		threads += tasks.st_nlink - 2;
	}
	return threads;
}

/* The count of threads shows a new one whose id was given out before ns_last_pid was read. */
uint64_t pms_thread_stamp(int depth, const int *pids, size_t count)
{
	uint64_t last_id, threads;

	if (pms_read_u64(AT_FDCWD, "/proc/sys/kernel/ns_last_pid", &last_id) < 0)
		return 0;
	threads = pms_thread_count(depth, pids, count);
	return threads ? (last_id << 32) + threads : 0;
}

bool pms_ignores_children(int depth, int pid)
{
	static const char key[] = "\nSigIgn:";
	char *text = read_status(proc_id_of(depth, pid));
	const char *mask = text ? strstr(text, key) : NULL;
	bool ignores = mask && strtoull(mask + strlen(key), NULL, 16) >> (SIGCHLD - 1) & 1;

	free(text);
	return ignores;
}

void pms_thread_name(int depth, int tid, char *name)
{
	int id = proc_id_of(depth, tid);
	char path[48];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/comm", id, id);
	if (pms_read_text(AT_FDCWD, path, name, PMS_THREAD_NAME_SIZE) < 0)
		*name = '\0';
}

/* A kernel without the file has only one such namespace. */
bool pms_is_in_namespace(const char *path, uint64_t inode)
{
	struct stat space;

	return stat(path, &space) < 0 || space.st_ino == inode;
}
