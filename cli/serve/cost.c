// SPDX-License-Identifier: MIT
/* This process's CPU time, memory and descriptors, as series. */
#include "serve/cost.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/clock.h"
#include "serve/syntax.h"

static void expose_memory(struct out *out)
{
	int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
	char text[128] = "";
	const char *resident;

	if (fd < 0)
		return;
	if (read(fd, text, sizeof(text) - 1) > 0 && (resident = strchr(text, ' ')))
		out_single(out, "process_resident_memory_bytes", "Resident memory of the exporter.",
			   strtoull(resident, NULL, 10) * sysconf(_SC_PAGESIZE), 0);
	close(fd);
}

static void expose_descriptors(struct out *out)
{
	DIR *folder = opendir("/proc/self/fd");
	const struct dirent *entry;
	struct rlimit limit;
	uint64_t count = 0;

	if (!folder)
		return;
	while ((entry = readdir(folder)))
		count += entry->d_name[0] != '.';
	closedir(folder);
	/* One of them is the descriptor of that directory. */
	out_single(out, "process_open_fds", "Descriptors that the exporter has open.", count - 1,
		   0);
	if (!getrlimit(RLIMIT_NOFILE, &limit))
		out_single(out, "process_max_fds", "Descriptors that it may open.", limit.rlim_cur,
			   0);
}

void expose_cost(struct out *out, uint64_t start_time_ns)
{
	out_single(out, "process_cpu_seconds_total", "CPU time of the exporter.",
		   clock_ns(CLOCK_PROCESS_CPUTIME_ID), 9);
	out_single(out, "process_start_time_seconds", "When the exporter started, since the epoch.",
		   start_time_ns, 9);
	expose_memory(out);
	expose_descriptors(out);
}
