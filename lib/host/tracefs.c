// SPDX-License-Identifier: MIT
/* Finding tracefs, without changing the machine's mounts. */
#include "host/tracefs.h"

#include <linux/mount.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A mount that is attached nowhere: no other process sees it, and it ends with its last user. */
static int open_private_mount(void)
{
	int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC), mount = -1, ret;

	if (context >= 0 && !syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		mount = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	ret = mount < 0 ? pms_errno() : pms_open_dir(mount, "events");
	pms_close(mount);
	pms_close(context);
	return ret == -ENODEV ? -ENOENT : ret;
}

static int open_events(const pmustat_host *host)
{
	int fd = pms_open_dir(host->root_fd, "sys/kernel/tracing/events");

	if (fd != -ENOENT)
		return fd;
	if (!host->sysroot) {
		fd = open_private_mount();
		if (fd != -EPERM && fd != -ENOSYS)
			return fd;
	}
	/* Last, because looking here makes the kernel mount tracefs if debugfs is mounted. */
	fd = pms_open_dir(host->root_fd, "sys/kernel/debug/tracing/events");
	return fd == -ENOENT && !host->sysroot ? -EACCES : fd;
}

int pms_tracefs(pmustat_host *host)
{
	if (!host->tracefs) {
		int fd = open_events(host);

		if (pms_transient(fd))
			return fd;
		host->tracefs = pms_arena_alloc(&host->arena, 1, sizeof(*host->tracefs));
		if (!host->tracefs) {
			pms_close(fd);
			return -ENOMEM;
		}
		host->tracefs->events_fd = fd;
	}
	return host->tracefs->events_fd;
}

enum pmustat_status pms_tracefs_refusal(pmustat_host *host, int code, const char **reason)
{
	if (code == -EACCES || code == -EPERM) {
		*reason = "tracepoints need read access to tracefs: run as root, or mount it at "
			  "/sys/kernel/tracing for a group that you are in";
		return PMUSTAT_DENIED;
	}
	*reason = code == -ENOENT ? "this system has no tracefs, and so no tracepoints"
				  : pms_reason(host, "cannot read tracefs: %s", strerror(-code));
	return PMUSTAT_UNSUPPORTED;
}
