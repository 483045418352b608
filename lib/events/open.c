// SPDX-License-Identifier: MIT
/* perf_event_open(). */
#include "events/open.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Older headers cannot name remove_on_exec, or config3 and config4, which follow byte 128. */
union attribute {
	struct perf_event_attr attr;
	struct {
		uint64_t before_flags[5];
		uint64_t earlier_flags : 36, remove_on_exec : 1;
	};
	uint64_t word[PERF_ATTR_SIZE_VER7 / 8 + 2];
};

const struct pms_encoding pms_user_dummy = { .type = PERF_TYPE_SOFTWARE,
					     .config = { PERF_COUNT_SW_DUMMY },
					     .flags = PMS_EXCLUDE_KERNEL | PMS_EXCLUDE_HV };

const struct pms_open pms_own_thread = { .cpu = -1, .group_fd = -1, .disabled = true };

/* Each record ends with its time, by the clock of pms_now_ns(). */
static void ask_for_records(struct perf_event_attr *attr)
{
	attr->sample_id_all = attr->use_clockid = attr->watermark = 1;
	attr->sample_type = PERF_SAMPLE_TIME;
	attr->clockid = CLOCK_MONOTONIC;
	attr->wakeup_watermark = 4096;
}

static int move_up(int fd, int least)
{
	int moved = fd < least ? fcntl(fd, F_DUPFD_CLOEXEC, least) : -1;

	if (moved < 0)
		return fd;
	close(fd);
	return moved;
}

int pms_open_encoding(const struct pms_encoding *encoding, const struct pms_open *how)
{
	unsigned int flags = encoding->flags;
	bool leader = how->group_fd < 0;
	union attribute attribute;
	struct perf_event_attr *attr = memset(&attribute, 0, sizeof(attribute));
	long fd;

	attr->type = encoding->type;
	attr->size = PERF_ATTR_SIZE_VER7 + (encoding->config[4] ? 16 : encoding->config[3] ? 8 : 0);
	attr->config = encoding->config[0];
	attr->config1 = encoding->config[1];
	attr->config2 = encoding->config[2];
	attribute.word[PERF_ATTR_SIZE_VER7 / 8] = encoding->config[3];
	attribute.word[PERF_ATTR_SIZE_VER7 / 8 + 1] = encoding->config[4];
	attr->bp_type = encoding->breakpoint_type;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			    (how->group_read ? PERF_FORMAT_GROUP : 0);
	attr->disabled = how->disabled;
	attr->inherit = how->inherit;
	attr->enable_on_exec = how->on_exec;
	attribute.remove_on_exec = how->until_exec;
	attr->task = how->sideband || how->forks;
	attr->comm = attr->comm_exec = attr->mmap = how->sideband;
	attr->mmap2 = how->sideband && how->inodes;
	attr->inherit_stat = how->exit_counts;
	attr->sample_period = how->sample_period;
	if (attr->task || how->exit_counts || how->sample_period)
		ask_for_records(attr);
	/* Samples are many, and their reader is woken only when its ring is half full. */
	if (how->sample_period)
		attr->wakeup_watermark = 0;
	/*
	 * This keeps related tasks from trading their events at a switch. They would trade the
	 * counts back by position in two lists, which multiplexing puts in different orders.
	 */
	if (how->exit_counts || how->sample_period)
		attr->sample_type |= PERF_SAMPLE_READ | PERF_SAMPLE_TID;
	if (how->raw_samples) {
		ask_for_records(attr);
		attr->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_RAW;
		attr->sample_period = attr->wakeup_watermark = 1;
	}
	if (flags & PMS_STAY_WITH_TASK)
		attr->sample_type |= PERF_SAMPLE_READ | PERF_SAMPLE_TID;
	/* The driver takes its interrupt at every half range, but this period never ends. */
	if (flags & PMS_RELOAD)
		attr->sample_period = UINT64_C(1) << 62;
	attr->pinned = leader && (flags & PMS_PINNED);
	attr->exclusive = leader && (flags & PMS_EXCLUSIVE);
	attr->exclude_user = !!(flags & PMS_EXCLUDE_USER);
	attr->exclude_kernel = !!(flags & PMS_EXCLUDE_KERNEL);
	attr->exclude_hv = !!(flags & PMS_EXCLUDE_HV);
	attr->exclude_idle = !!(flags & PMS_EXCLUDE_IDLE);
	attr->exclude_host = !!(flags & PMS_EXCLUDE_HOST);
	attr->exclude_guest = !!(flags & PMS_EXCLUDE_GUEST);
	fd = syscall(SYS_perf_event_open, attr, how->pid, how->cpu, how->group_fd,
		     PERF_FLAG_FD_CLOEXEC | (how->cgroup ? PERF_FLAG_PID_CGROUP : 0));
	return fd < 0 ? pms_errno() : move_up((int)fd, how->least_fd);
}

uint64_t pms_event_id(int fd)
{
	uint64_t id = 0;
	int saved = errno;

	ioctl(fd, PERF_EVENT_IOC_ID, &id);
	errno = saved;
	return id;
}

bool pms_events_can_stay(void)
{
	struct pms_encoding encoding = pms_user_dummy;
	struct pms_open how = pms_own_thread;

	encoding.flags |= PMS_STAY_WITH_TASK;
	how.inherit = true;
	return pms_try_encoding(&encoding, &how) != -EINVAL;
}

bool pms_needs_kernel_mode(const struct pms_encoding *encoding)
{
	uint64_t config = encoding->config[0];

	return encoding->type == PERF_TYPE_TRACEPOINT ||
	       (encoding->type == PERF_TYPE_SOFTWARE && (config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
							 config == PERF_COUNT_SW_CPU_MIGRATIONS ||
							 config == PERF_COUNT_SW_CGROUP_SWITCHES));
}

static int open_with_any_interrupt(struct pms_encoding *encoding, const struct pms_open *how)
{
	int fd = pms_open_encoding(encoding, how);

	if (fd != -EOPNOTSUPP || !(encoding->flags & PMS_RELOAD))
		return fd;
	encoding->flags &= ~PMS_RELOAD;
	return pms_open_encoding(encoding, how);
}

/* Apple's PMU cannot count in guests, and refuses an event that does not say so. */
static int open_on_any_host(struct pms_encoding *encoding, const struct pms_open *how)
{
	int fd = open_with_any_interrupt(encoding, how);
	struct pms_encoding host_only = *encoding;

	if (fd != -EOPNOTSUPP || (encoding->flags & (PMS_GUESTS_CHOSEN | PMS_EXCLUDE_GUEST)))
		return fd;
	host_only.flags |= PMS_EXCLUDE_GUEST;
	fd = pms_open_encoding(&host_only, how);
	if (fd < 0)
		return -EOPNOTSUPP;
	*encoding = host_only;
	return fd;
}

int pms_open_lenient(struct pms_encoding *encoding, const struct pms_open *how)
{
	struct pms_encoding user_only = *encoding;
	int fd = open_on_any_host(encoding, how);

	if (fd != -EACCES || how->pid < 0 || how->cgroup || pms_needs_kernel_mode(encoding) ||
	    (encoding->flags & (PMS_MODES_CHOSEN | PMS_EXCLUDE_KERNEL)))
		return fd;
	user_only.flags |= PMS_EXCLUDE_KERNEL | PMS_EXCLUDE_HV;
	fd = open_on_any_host(&user_only, how);
	if (fd >= 0)
		*encoding = user_only;
	/* A PMU that cannot tell the modes apart is out of reach for want of the privilege. */
	return fd == -EINVAL && encoding->type >= PERF_TYPE_MAX && how->group_fd < 0 ? -EACCES : fd;
}

int pms_try_encoding(const struct pms_encoding *encoding, const struct pms_open *how)
{
	int fd = pms_open_encoding(encoding, how);

	pms_close(fd);
	return fd < 0 ? fd : 0;
}

int pms_try_lenient(struct pms_encoding *encoding)
{
	int fd = pms_open_lenient(encoding, &pms_own_thread);

	pms_close(fd);
	return fd < 0 ? fd : 0;
}
