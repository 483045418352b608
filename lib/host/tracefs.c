// SPDX-License-Identifier: MIT
/* Finding tracefs, without changing the machine's mounts. */
#include "host/tracefs.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/thread.h"

/* FSOPEN_CLOEXEC and FSMOUNT_CLOEXEC, and FSCONFIG_CMD_CREATE, in the headers of Linux 5.2. */
#define NEW_MOUNT_CLOEXEC 1
#define NEW_MOUNT_CREATE 6

#define MOUNT_POINT "/sys/kernel/tracing"

static int mount_in_own_namespace(void *unused)
{
	bool failed = unshare(CLONE_NEWNS) ||
		      mount("none", "/sys", "", MS_REC | MS_PRIVATE, NULL) ||
		      mount("tracefs", MOUNT_POINT, "tracefs", 0, NULL);

	(void)unused;
	return failed ? pms_errno() : pms_open_dir(AT_FDCWD, MOUNT_POINT "/events");
}

/* Without fsopen(): the namespace ends with its thread, and the descriptor keeps the mount. */
static int open_from_thread(void)
{
	struct pms_thread thread = { .work = mount_in_own_namespace };
	int fd = pms_thread_start(&thread);

	if (fd < 0)
		return fd;
	fd = pms_thread_join(&thread);
	return fd >= 0 || fd == -ENODEV || pms_transient(fd) ? fd : -EPERM;
}

/* A mount that is attached nowhere: no other process sees it, and it ends with its last user. */
static int open_private_mount(void)
{
	int context = (int)syscall(SYS_fsopen, "tracefs", NEW_MOUNT_CLOEXEC), root = -1, ret;

	if (context >= 0 && !syscall(SYS_fsconfig, context, NEW_MOUNT_CREATE, NULL, NULL, 0))
		root = (int)syscall(SYS_fsmount, context, NEW_MOUNT_CLOEXEC, 0);
	ret = root < 0 ? pms_errno() : pms_open_dir(root, "events");
	pms_close(root);
	pms_close(context);
	if (ret == -ENOSYS)
		ret = open_from_thread();
	return ret == -ENODEV ? -ENOENT : ret;
}

static int open_events(const pmustat_host *host)
{
	int fd = pms_open_dir(host->root_fd, "sys/kernel/tracing/events");

	if (fd != -ENOENT)
		return fd;
	if (!host->sysroot) {
		fd = open_private_mount();
		if (fd != -EPERM)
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
