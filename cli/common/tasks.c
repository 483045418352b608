// SPDX-License-Identifier: MIT
/* Waiting for tasks that are not our children. */
#include "common/tasks.h"

#include <errno.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "common/clock.h"

/* A thread has no pidfd, so it is polled. */
#define CHECK_PERIOD_NS (NS_PER_SECOND / 50)

void tasks_init(struct tasks *tasks, const int *ids, size_t count)
{
	*tasks = (struct tasks){ ids, count, -1 };
}

/* All must exit, so it is enough to wait for them one at a time. */
bool tasks_have_exited(struct tasks *tasks)
{
	for (; tasks->count; tasks->ids++, tasks->count--) {
		if (tasks->pidfd < 0)
			tasks->pidfd = pidfd_open(*tasks->ids, 0);
		if (tasks->pidfd >= 0 ? poll(&(struct pollfd){ tasks->pidfd, POLLIN, 0 }, 1, 0) <= 0
				      : !kill(*tasks->ids, 0) || errno != ESRCH)
			return false;
		tasks_close(tasks);
	}
	return tasks->ids;
}

int tasks_fd(const struct tasks *tasks)
{
	return tasks->count ? tasks->pidfd : -1;
}

uint64_t tasks_next_check_ns(const struct tasks *tasks)
{
	return tasks->count && tasks->pidfd < 0 ? clock_ns(CLOCK_MONOTONIC) + CHECK_PERIOD_NS
						: NEVER;
}

void tasks_close(struct tasks *tasks)
{
	if (tasks_fd(tasks) >= 0)
		close(tasks->pidfd);
	tasks->pidfd = -1;
}
