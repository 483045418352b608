// SPDX-License-Identifier: MIT
/*
 * The simple way to watch cgroups with resctrl: a group for each, and in every interval write all
 * its threads again and read all its counters.
 *
 * usage: resctrl_simple CGROUP-DIRECTORY CGROUPS DOMAINS INTERVAL-MS INTERVALS EVENT...
 * The cgroups are named 1, 2, and so on.
 */
#include <err.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define GROUP "/sys/fs/resctrl/mon_groups/simple-%ld"

__attribute__((format(printf, 1, 2))) static const char *name(const char *format, ...)
{
	static char path[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	return path;
}

static char *slurp(const char *path)
{
	static char text[4096];
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = read(fd, text, sizeof(text) - 1);

	if (length < 0)
		err(1, "%s", path);
	text[length] = '\0';
	close(fd);
	return text;
}

static void assign(const char *top, long cgroup)
{
	char *threads = slurp(name("%s/%ld/cgroup.threads", top, cgroup));
	int fd = open(name(GROUP "/tasks", cgroup), O_WRONLY | O_CLOEXEC);

	for (const char *tid; (tid = strsep(&threads, "\n")) && *tid;)
		if (write(fd, tid, strlen(tid)) < 0)
			warn("thread %s", tid);
	close(fd);
}

static void report(long cgroup, long domains, const char *event)
{
	unsigned long long sum = 0;

	for (long domain = 0; domain < domains; domain++)
		sum += strtoull(
			slurp(name(GROUP "/mon_data/mon_L3_%02ld/%s", cgroup, domain, event)), NULL,
			10);
	printf("%ld,%llu,%s\n", cgroup, sum, event);
}

int main(int argc, char **argv)
{
	long cgroups, domains, interval_ms;

	if (argc < 7)
		return 2;
	cgroups = strtol(argv[2], NULL, 10);
	domains = strtol(argv[3], NULL, 10);
	interval_ms = strtol(argv[4], NULL, 10);
	for (long cgroup = 1; cgroup <= cgroups; cgroup++)
		if (mkdir(name(GROUP, cgroup), 0755))
			err(1, "group %ld", cgroup);
	for (long left = strtol(argv[5], NULL, 10); left > 0; left--) {
		usleep(interval_ms * 1000);
		for (long cgroup = 1; cgroup <= cgroups; cgroup++) {
			assign(argv[1], cgroup);
			for (int event = 6; event < argc; event++)
				report(cgroup, domains, argv[event]);
		}
		fflush(stdout);
	}
	for (long cgroup = 1; cgroup <= cgroups; cgroup++)
		rmdir(name(GROUP, cgroup));
	return 0;
}
