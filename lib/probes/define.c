// SPDX-License-Identifier: MIT
/*
 * A host's probes are in the group pmustat_N, and it locks byte N of the control file while it
 * lives. So whoever finds a group without its lock may remove it.
 */
#include "probes/define.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "host/tracefs.h"

#define GROUP "pmustat_"

static const char *const control_files[] = { "../uprobe_events", "../kprobe_events" };

struct pms_probes {
	int fd[2]; /* by kernel; negative until it is needed */
	unsigned int group[2], serial;
};

/* Opening it with O_TRUNC would remove everybody's probes. */
static int open_control(pmustat_host *host, bool kernel)
{
	int fd = host->sysroot ? -ENOENT : pms_tracefs(host);

	if (fd < 0)
		return fd;
	fd = openat(fd, control_files[kernel], O_RDWR | O_APPEND | O_CLOEXEC);
	return fd < 0 ? pms_errno() : fd;
}

static struct flock lock_of(unsigned long group)
{
	return (struct flock){ .l_type = F_WRLCK, .l_start = (off_t)group, .l_len = 1 };
}

static int send_line(int fd, const char *line)
{
	return write(fd, line, strlen(line)) < 0 ? pms_errno() : 0;
}

/*
 * A probe has a line for each of its places, such as "p:pmustat_7/p1 /bin/sh:0x1000". Returns
 * whether one of this host's is still in use.
 */
static bool remove_orphans(pmustat_host *host, bool kernel)
{
	bool busy = false;
	int fd = open_control(host, kernel);
	char *text = NULL, *rest, last[96] = "";
	size_t length;

	if (fd >= 0)
		pms_read_file(pms_tracefs(host), control_files[kernel], 64 << 20, &text, &length);
	for (char *line = text ? strtok_r(text, "\n", &rest) : NULL; line;
	     line = strtok_r(NULL, "\n", &rest)) {
		struct flock lock;
		char *end;

		*strchrnul(line, ' ') = '\0';
		if (!pms_starts_with(line, "p:" GROUP))
			continue;
		lock = lock_of(strtoul(line + strlen("p:" GROUP), &end, 10));
		*line = '-';
		if (*end != '/' || !strcmp(line, last) || fcntl(fd, F_OFD_GETLK, &lock) < 0 ||
		    lock.l_type != F_UNLCK)
			continue;
		snprintf(last, sizeof(last), "%s", line);
		busy |= send_line(fd, last) == -EBUSY && host->probes &&
			lock.l_start == host->probes->group[kernel];
	}
	free(text);
	pms_close(fd);
	return busy;
}

void pmustat_host_remove_probes(pmustat_host *host)
{
	remove_orphans(host, false);
	remove_orphans(host, true);
}

/* An event that was in a BPF map outlasts its descriptor by a moment. */
static void close_probes(pmustat_host *host)
{
	pms_close(host->probes->fd[0]);
	pms_close(host->probes->fd[1]);
	for (int kernel = 0; kernel < 2; kernel++)
		for (int tries = 0;
		     host->probes->fd[kernel] >= 0 && remove_orphans(host, kernel) && tries < 100;
		     tries++)
			usleep(10000);
}

static int control(pmustat_host *host, bool kernel)
{
	struct pms_probes *probes = host->probes;
	struct flock lock;
	int fd, ret;

	if (!probes) {
		probes = host->probes = pms_arena_alloc(&host->arena, 1, sizeof(*probes));
		if (!probes)
			return -ENOMEM;
		probes->fd[0] = probes->fd[1] = -1;
		host->close_probes = close_probes;
	}
	if (probes->fd[kernel] >= 0)
		return probes->fd[kernel];
	fd = open_control(host, kernel);
	if (fd < 0)
		return fd;
	remove_orphans(host, kernel);
	do {
		probes->group[kernel] = pms_now_ns() % INT32_MAX;
		lock = lock_of(probes->group[kernel]);
		ret = fcntl(fd, F_OFD_SETLK, &lock) < 0 ? pms_errno() : 0;
	} while (ret == -EAGAIN);
	if (ret < 0)
		close(fd);
	return ret < 0 ? ret : (probes->fd[kernel] = fd);
}

static void format_name(char *name, size_t size, const pmustat_host *host,
			const struct pms_probe *probe)
{
	snprintf(name, size, GROUP "%u/p%u", host->probes->group[probe->kernel], probe->serial);
}

int pms_probe_add_function(pmustat_host *host, struct pms_probe *probe, const char *name)
{
	int fd = control(host, probe->kernel), ret;
	char own[48], line[640];

	if (fd < 0)
		return fd;
	if (!probe->serial)
		probe->serial = ++host->probes->serial;
	format_name(own, sizeof(own), host, probe);
	snprintf(line, sizeof(line), "p:%s %s", own, name);
	ret = send_line(fd, line);
	if (ret < 0 || probe->id)
		return ret;
	snprintf(line, sizeof(line), "%s/id", own);
	return pms_read_u64(pms_tracefs(host), line, &probe->id);
}

/* The descriptor names the very file that was read, and its path has no spaces. */
int pms_probe_add_offset(pmustat_host *host, struct pms_probe *probe, int fd, uint64_t offset,
			 uint64_t semaphore)
{
	char place[96];

	snprintf(place, sizeof(place), "/proc/self/fd/%d:0x%" PRIx64 "(0x%" PRIx64 ")", fd, offset,
		 semaphore);
	return pms_probe_add_function(host, probe, place);
}

bool pms_probe_remove(pmustat_host *host, struct pms_probe *probe)
{
	char line[48] = "-:";

	if (!probe->serial)
		return true;
	format_name(line + 2, sizeof(line) - 2, host, probe);
	if (send_line(host->probes->fd[probe->kernel], line) == -EBUSY)
		return false;
	*probe = (struct pms_probe){ .kernel = probe->kernel };
	return true;
}

enum pmustat_status pms_probe_refusal(pmustat_host *host, const struct pms_probe *probe, int code,
				      const char **reason)
{
	if (code == -EACCES || code == -EPERM || code == -EROFS) {
		*reason = "probes need write access to tracefs, and no lockdown: run as root";
		return PMUSTAT_DENIED;
	}
	if (!probe->serial && code == -ENOENT)
		*reason = probe->kernel ? "this kernel has no kprobes (CONFIG_KPROBE_EVENTS)"
					: "this kernel has no uprobes (CONFIG_UPROBE_EVENTS)";
	else if (code == -EADDRNOTAVAIL)
		*reason = "the kernel has several functions of this name";
	else
		*reason = pms_reason(host, "the kernel refuses a probe there: %s", strerror(-code));
	return PMUSTAT_UNSUPPORTED;
}
