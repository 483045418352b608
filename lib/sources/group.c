// SPDX-License-Identifier: MIT
/* Opening and reading groups of perf events. */
#include "sources/group.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "events/arm.h"
#include "plan/demand.h"

/* The event's name promises the modes that the plan chose, so those are not given up here. */
static int open_as_planned(const struct pms_group_opener *opener, const struct pms_part *part,
			   const struct pms_open *how)
{
	struct pms_encoding encoding = part->encoding;
	int fd = part->has_no_pmu || pms_arm_lacks(part) ? -ENOENT
							 : pms_open_lenient(&encoding, how);
	unsigned int given_up = encoding.flags & ~part->encoding.flags;

	if (fd >= 0 && (given_up & PMS_EXCLUDE_KERNEL) && !part->event->info.clock) {
		close(fd);
		return -EACCES;
	}
	if ((given_up & PMS_EXCLUDE_GUEST) && opener->verdict)
		opener->verdict[part->event->column].without_guests = true;
	return fd;
}

/* It starts only once it has its filter. */
static int open_filtered(const struct pms_group_opener *opener, const struct pms_part *part,
			 const struct pms_open *how)
{
	struct pms_open stopped = *how;
	int fd, ret = 0;

	stopped.disabled = true;
	fd = open_as_planned(opener, part, &stopped);
	if (fd < 0)
		return fd;
	if (ioctl(fd, PERF_EVENT_IOC_SET_FILTER, part->event->filter) < 0) {
		ret = pms_errno();
		if (opener->verdict)
			opener->verdict[part->event->column].bad_filter = !pms_is_exhaustion(ret);
	} else if (!how->disabled && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) < 0) {
		ret = pms_errno();
	}
	if (ret < 0)
		close(fd);
	return ret ?: fd;
}

/* Arm lets a thread read its counters only if the event asks; a chained pair may not ask. */
static int open_part(const struct pms_group_opener *opener, const struct pms_part *part,
		     const struct pms_open *how)
{
	struct pms_part readable = *part;

	if (part->missing)
		return -ENOENT;
	if (part->event->filter)
		return open_filtered(opener, part, how);
	if (opener->direct_read && part->pmu && part->pmu->core &&
	    pms_set_term(part->pmu, "rdpmc", &readable.encoding)) {
		int fd = open_as_planned(opener, &readable, how);

		if (fd >= 0)
			return fd;
	}
	return open_as_planned(opener, part, how);
}

int pms_group_add(struct pms_group_opener *opener, const struct pms_part *part)
{
	struct pms_open how = opener->how;
	int fd, ret;

	if (how.group_fd >= 0) {
		how.disabled = how.on_exec = false;
		fd = open_part(opener, part, &how);
		/* EINVAL may be a constraint on groups that the plan does not know. */
		if (fd != -EINVAL || opener->strict)
			return fd;
		how = opener->how;
		how.group_fd = -1;
	}
	how.disabled |= opener->grouped;
	fd = open_part(opener, part, &how);
	if (fd < 0 || !opener->grouped)
		return fd;
	ret = pms_group_start(opener);
	if (ret < 0) {
		close(fd);
		return ret;
	}
	opener->how.group_fd = fd;
	return fd;
}

int pms_group_start(struct pms_group_opener *opener)
{
	int fd = opener->how.group_fd;

	opener->how.group_fd = -1;
	if (fd < 0 || opener->how.on_exec)
		return 0;
	return ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) < 0 ? pms_errno() : 0;
}

/* Closing a leader first would make the kernel schedule each of its members alone. */
void pms_group_close(int *fds, size_t count)
{
	while (count--) {
		pms_close(fds[count]);
		fds[count] = -1;
	}
}

int pms_group_read(int fd, bool group_read, size_t members, uint64_t *words)
{
	ssize_t length =
		read(fd, words, PMS_GROUP_WORDS(group_read ? members : 0) * sizeof(*words));

	if (length < (ssize_t)sizeof(struct pms_reading))
		return length < 0 ? pms_errno() : 0;
	if (group_read)
		return (int)(length / sizeof(*words)) - PMS_GROUP_WORDS(0);
	words[PMS_GROUP_WORDS(0)] = words[0];
	return 1;
}
