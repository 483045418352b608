/* SPDX-License-Identifier: MIT */
/* Clocks in nanoseconds. */
#ifndef CLI_COMMON_CLOCK_H
#define CLI_COMMON_CLOCK_H

#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <time.h>

#define NS_PER_SECOND UINT64_C(1000000000)
#define NS_PER_MS UINT64_C(1000000)
#define NEVER UINT64_MAX

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline uint64_t earlier(uint64_t a_ns, uint64_t b_ns)
{
	return a_ns < b_ns ? a_ns : b_ns;
}

/* ppoll() with a deadline on the monotonic clock. */
static inline int poll_until(struct pollfd *fds, nfds_t count, uint64_t deadline_ns,
			     const sigset_t *mask)
{
	uint64_t wait_ns = deadline_ns - earlier(deadline_ns, clock_ns(CLOCK_MONOTONIC));
	struct timespec wait = { (time_t)(wait_ns / NS_PER_SECOND),
				 (long)(wait_ns % NS_PER_SECOND) };

	return ppoll(fds, count, deadline_ns == NEVER ? NULL : &wait, mask);
}

#endif
