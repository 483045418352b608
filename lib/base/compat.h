/* SPDX-License-Identifier: MIT */
/*
 * What glibc 2.28, musl or the headers of Linux 4.18 lack. The kernel that runs the program may be
 * newer than the headers that built it, so nothing is left out for their sake.
 */
#ifndef LIB_BASE_COMPAT_H
#define LIB_BASE_COMPAT_H

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Where the headers have it, it is an enumerator. */
#define PERF_COUNT_SW_CGROUP_SWITCHES 11

#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT 32
#endif

#ifndef PERF_ATTR_SIZE_VER7
#define PERF_ATTR_SIZE_VER7 128
#endif

#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)                         \
	({                                               \
		long result_;                            \
		do                                       \
			result_ = (call);                \
		while (result_ == -1 && errno == EINTR); \
		result_;                                 \
	})
#endif

#ifndef __GLIBC__
#define scandirat(dir_fd, path, ...)                                                   \
	({                                                                             \
		char whole_[PATH_MAX + 32];                                            \
		snprintf(whole_, sizeof(whole_), "/proc/self/fd/%d/%s", dir_fd, path); \
		scandir(whole_, __VA_ARGS__);                                          \
	})
#endif

/* fork() without the handlers of pthread_atfork(). */
static inline pid_t pms_bare_fork(void)
{
#if PMS_HAVE_BARE_FORK
	return _Fork();
#elif defined(__s390__)
	return (pid_t)syscall(SYS_clone, 0L, (long)SIGCHLD, 0L, 0L, 0L);
#else
	return (pid_t)syscall(SYS_clone, (long)SIGCHLD, 0L, 0L, 0L, 0L);
#endif
}

#endif
