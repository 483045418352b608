// SPDX-License-Identifier: MIT
/* Waiting for a deadline, a signal, or the end of the command or the target. */
#include "stat/watch.h"

#include <errno.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/process.h"

#define GRACE_NS (2 * NS_PER_SECOND)
/* A thread has no pidfd, so its exit is noticed by looking. */
#define LOOK_NS (NS_PER_SECOND / 50)

void watch_close(struct watch *watch)
{
	if (watch->exit_fd >= 0)
		close(watch->exit_fd);
	watch->exit_fd = -1;
}

/* All must exit, so it is enough to wait for them one at a time. */
static bool target_has_exited(struct watch *watch)
{
	for (; watch->id_count; watch->ids++, watch->id_count--) {
		if (watch->exit_fd < 0)
			watch->exit_fd = pidfd_open(*watch->ids, 0);
		if (watch->exit_fd >= 0
			    ? poll(&(struct pollfd){ watch->exit_fd, POLLIN, 0 }, 1, 0) <= 0
			    : !kill(*watch->ids, 0) || errno != ESRCH)
			return false;
		watch_close(watch);
	}
	return true;
}

/* Returns 0 if the run is over, -EAGAIN if it is not, or another -errno. */
static int take_signals(struct watch *watch, pmustat_error *error)
{
	struct signalfd_siginfo info[8];
	ssize_t length = read(watch->signal_fd, info, sizeof(info));

	for (ssize_t i = 0; i < length / (ssize_t)sizeof(*info); i++) {
		if (info[i].ssi_signo == SIGCHLD)
			continue;
		watch->signal = (int)info[i].ssi_signo;
		if (watch->command && !is_from_keyboard(&info[i]))
			kill(pmustat_command_pid(watch->command), watch->signal);
	}
	if (!watch->command)
		return watch->signal ? 0 : -EAGAIN;
	return pmustat_command_wait(watch->command, false, &watch->outcome, error);
}

enum watched watch_until(struct watch *watch, uint64_t deadline_ns)
{
	bool follows_target = watch->ids && !watch->command;

	for (;;) {
		struct pollfd fds[] = { { watch->signal_fd, POLLIN, 0 },
					{ pmustat_meter_fd(watch->meter), POLLIN, 0 },
					{ -1, POLLIN, 0 } };
		uint64_t now_ns = clock_ns(CLOCK_MONOTONIC),
			 wait_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
		uint64_t most_ns = 3600 * NS_PER_SECOND;
		pmustat_error error;
		int ret;

		if (follows_target && target_has_exited(watch))
			return WATCHED_END;
		fds[2].fd = watch->exit_fd;
		if (follows_target && watch->exit_fd < 0)
			most_ns = LOOK_NS;
		wait_ns = wait_ns < most_ns ? wait_ns : most_ns;
		if (ppoll(fds, 3,
			  &(struct timespec){ wait_ns / NS_PER_SECOND, wait_ns % NS_PER_SECOND },
			  NULL) < 0 &&
		    errno != EINTR) {
			fail("cannot wait: %s", strerror(errno));
			return WATCHED_FAILURE;
		}
		ret = fds[0].revents ? take_signals(watch, &error) : -EAGAIN;
		if (!ret)
			return WATCHED_END;
		if (ret != -EAGAIN ||
		    (fds[1].revents && pmustat_meter_service(watch->meter, &error) < 0)) {
			fail_with(&error, NULL);
			return WATCHED_FAILURE;
		}
		if (clock_ns(CLOCK_MONOTONIC) >= deadline_ns)
			return WATCHED_DEADLINE;
	}
}

enum watched watch_end_command(struct watch *watch)
{
	enum watched watched;
	pmustat_error error;

	kill(pmustat_command_pid(watch->command), SIGTERM);
	watched = watch_until(watch, clock_ns(CLOCK_MONOTONIC) + GRACE_NS);
	if (watched != WATCHED_DEADLINE)
		return watched;
	kill(pmustat_command_pid(watch->command), SIGKILL);
	if (!pmustat_command_wait(watch->command, true, &watch->outcome, &error))
		return WATCHED_END;
	fail_with(&error, NULL);
	return WATCHED_FAILURE;
}
