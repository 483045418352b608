// SPDX-License-Identifier: MIT
/* A preload that shows each socket's mbm_local_bytes as its package's core_energy, in joules. */
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int energy_openat(int directory, const char *path, int flags, ...) __asm__("openat64");

int energy_openat(int directory, const char *path, int flags, ...)
{
	const char *package = strstr(path, "mon_PERF_PKG_");
	char other[PATH_MAX];
	va_list rest;
	int mode;

	va_start(rest, flags);
	mode = flags & O_CREAT ? va_arg(rest, int) : 0;
	va_end(rest);
	if (package) {
		snprintf(other, sizeof(other), "%.*smon_L3_%.2s/mbm_local_bytes",
			 (int)(package - path), path, package + strlen("mon_PERF_PKG_"));
		path = other;
	} else if (!strcmp(path, "info/PERF_PKG_MON/mon_features")) {
		path = "/tmp/package_features";
	}
	return (int)syscall(SYS_openat, directory, path, flags, mode);
}
