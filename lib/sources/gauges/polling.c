// SPDX-License-Identifier: MIT
/* The timer of a source that takes samples. */
#include "sources/gauges/polling.h"

#include <sys/timerfd.h>
#include <unistd.h>

bool pms_source_is_needed(const struct pms_source *source, const struct pms_scope *scope)
{
	for (size_t i = 0; i < scope->plan->events.count; i++)
		if (pms_source_counts(source, scope, i))
			return true;
	return false;
}

int pms_poll_every(struct pms_scope *scope, unsigned int period_ms, int *fd, pmustat_error *error)
{
	const struct timespec period = { .tv_sec = period_ms / 1000,
					 .tv_nsec = (long)(period_ms % 1000) * 1000000 };

	*fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (*fd < 0 || timerfd_settime(*fd, 0, &(struct itimerspec){ period, period }, NULL) < 0)
		return pms_fail_system(error, pms_errno(), "cannot make a timer");
	return pms_scope_watch(scope, *fd, error);
}

bool pms_poll_is_due(int fd)
{
	uint64_t periods;

	return fd >= 0 && read(fd, &periods, sizeof(periods)) > 0;
}
