// SPDX-License-Identifier: MIT
/* Finding a cgroup's directory, and reading its processes. */
#include "top/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum {
	FIELD_PARENT = 4,
	FIELD_MINOR_FAULTS = 10,
	FIELD_MAJOR_FAULTS = 12,
	FIELD_THREADS = 20,
	FIELD_START = 22,
	FIELD_RESIDENT = 24,
};

/* A mount may begin anywhere on the path. The inode of a cgroup's directory is its id. */
static int open_below(const char *point, const struct pmustat_row *cgroup)
{
	for (const char *rest = cgroup->cgroup;; rest = strchrnul(rest + 1, '/')) {
		char path[PATH_MAX];
		struct stat status;

		snprintf(path, sizeof(path), "%s%s", point, rest);
		if (!stat(path, &status) && status.st_ino == cgroup->cgroup_id)
			return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (!*rest)
			return -1;
	}
}

static int open_cgroup(const struct pmustat_row *cgroup)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	int fd = -1;

	if (!mounts)
		return -errno;
	for (const struct mntent *mount; fd < 0 && (mount = getmntent(mounts));)
		if (!strcmp(mount->mnt_type, "cgroup2") ||
		    (!strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event")))
			fd = open_below(mount->mnt_dir, cgroup);
	endmntent(mounts);
	return fd < 0 ? -ENOENT : fd;
}

/* Returns the length, which is 0 if the process has gone. */
static size_t read_file(int pid, const char *name, char *text, size_t size)
{
	char path[64];
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	length = fd < 0 ? 0 : read(fd, text, size - 1);
	if (fd >= 0)
		close(fd);
	length = length < 0 ? 0 : length;
	text[length] = '\0';
	return length;
}

static struct cell exact(double value)
{
	return (struct cell){ (float)value, PMUSTAT_EXACT, true };
}

/* The CPU clock, unlike the times in its stat file, is finer than a tick. */
static bool read_process(struct process *process)
{
	unsigned long long field[FIELD_RESIDENT + 1];
	char text[1024], *name, *at;
	struct timespec used;
	clockid_t clock;
	size_t length;

	read_file(process->pid, "stat", text, sizeof(text));
	name = strchr(text, '(');
	at = strrchr(text, ')');
	if (!name || !at || strlen(at) < strlen(") R") ||
	    clock_getcpuclockid(process->pid, &clock) || clock_gettime(clock, &used))
		return false;
	*at = '\0';
	process->state = at[2];
	at += strlen(") R");
	for (int i = FIELD_PARENT; i <= FIELD_RESIDENT; i++)
		field[i] = strtoull(at, &at, 10);
	process->cpu_ns = used.tv_sec * NS_PER_SECOND + used.tv_nsec;
	process->faults = field[FIELD_MINOR_FAULTS] + field[FIELD_MAJOR_FAULTS];
	process->start_ticks = field[FIELD_START];
	process->threads = exact((double)field[FIELD_THREADS]);
	process->resident = exact((double)field[FIELD_RESIDENT] * (double)sysconf(_SC_PAGESIZE));

	length = read_file(process->pid, "cmdline", process->command, sizeof(process->command));
	for (size_t i = 0; i + 1 < length; i++)
		if (!process->command[i])
			process->command[i] = ' ';
	if (!length)
		snprintf(process->command, sizeof(process->command), "[%s]", name + 1);
	return true;
}

static int compare_pids(const void *left, const void *right)
{
	return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

static int compare_busy(const void *left, const void *right)
{
	const struct process *a = left, *b = right;

	return (a->cpu.value < b->cpu.value) - (a->cpu.value > b->cpu.value) ?: a->pid - b->pid;
}

/* @list is the last reading, by pid. One that is not in it has a rate only if it started since. */
static void find_rates(const struct processes *list, struct process *now, uint64_t now_ns)
{
	static const struct process unborn;
	const struct process *before =
		list->count ? bsearch(now, list->process, list->count, sizeof(*now), compare_pids)
			    : NULL;
	const double seconds = (double)(now_ns - list->read_ns) / NS_PER_SECOND;

	if (list->reads &&
	    now->start_ticks >= list->read_ns / (NS_PER_SECOND / sysconf(_SC_CLK_TCK)) &&
	    (!before || before->start_ticks != now->start_ticks))
		before = &unborn;
	now->cpu = now->fault_rate = (struct cell){ 0, PMUSTAT_NOT_COUNTED, true };
	if (!before)
		return;
	now->cpu = exact((double)(now->cpu_ns - before->cpu_ns) * 100 / NS_PER_SECOND / seconds);
	now->fault_rate = exact((double)(now->faults - before->faults) / seconds);
}

static int read_members(const struct processes *list, FILE *members, struct processes *next)
{
	size_t capacity = 0;

	for (char line[32]; fgets(line, sizeof(line), members);) {
		struct process process = { .pid = (int)strtol(line, NULL, 10) }, *grown;

		next->hidden += !process.pid;
		if (!process.pid || !read_process(&process))
			continue;
		find_rates(list, &process, next->read_ns);
		if (next->count == capacity) {
			capacity = 2 * capacity + 16;
			grown = reallocarray(next->process, capacity, sizeof(process));
			if (!grown)
				return -ENOMEM;
			next->process = grown;
		}
		next->process[next->count++] = process;
	}
	return ferror(members) ? -errno : 0;
}

int processes_read(struct processes *list)
{
	struct processes next = { list->cgroup_id, list->directory_fd, .scroll = list->scroll,
				  .reads = list->reads + 1, .read_ns = clock_ns(CLOCK_BOOTTIME) };
	int fd = openat(list->directory_fd, "cgroup.procs", O_RDONLY | O_CLOEXEC), ret;
	FILE *members = fd < 0 ? NULL : fdopen(fd, "r");

	if (!members) {
		ret = -errno;
		if (fd >= 0)
			close(fd);
		return ret;
	}
	if (list->count)
		qsort(list->process, list->count, sizeof(*list->process), compare_pids);
	ret = read_members(list, members, &next);
	fclose(members);
	if (next.count)
		qsort(next.process, next.count, sizeof(*next.process), compare_busy);
	free(list->process);
	*list = next;
	return ret;
}

int processes_open(struct processes *list, const struct pmustat_row *cgroup)
{
	int fd = open_cgroup(cgroup);

	if (fd < 0)
		return fd;
	*list = (struct processes){ .cgroup_id = cgroup->cgroup_id, .directory_fd = fd };
	return processes_read(list);
}

void processes_close(struct processes *list)
{
	if (list->cgroup_id)
		close(list->directory_fd);
	free(list->process);
	*list = (struct processes){ 0 };
}
