// SPDX-License-Identifier: MIT
/* A model of PMUs that no machine here has, loaded with LD_PRELOAD. */
/*
 * Types 100 and 101 are the two kinds of core of a hybrid chip. Every event on them counts page
 * faults, on the CPU that MODEL_CPU_100 or MODEL_CPU_101 names; the real kernel supplies the times.
 *
 * Type 102 replays MODEL_READINGS_n for config n: "raw enabled running" again and again, one for
 * each read(). When they run out, read() gives 0 bytes. MODEL_GENERIC_n does the same for generic
 * hardware event n.
 *
 * Type 103 cannot count in guests, and otherwise counts the software event of the same config.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* It is found once, since a held command may share this memory and dlsym() takes a lock. */
static long (*real)(long, ...);

__attribute__((constructor)) static void start(void)
{
	real = dlsym(RTLD_NEXT, "syscall");
	/* The command that is counted may use another C library. */
	unsetenv("LD_PRELOAD");
}

static const char *setting(const char *prefix, uint64_t number)
{
	char name[64];

	snprintf(name, sizeof(name), "%s%llu", prefix, (unsigned long long)number);
	return getenv(name);
}

static long replay(const char *text, const struct perf_event_attr *attr)
{
	int fd[2];

	if (!text || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fd) < 0)
		return -1;
	while (*text) {
		uint64_t reading[3];

		for (size_t i = 0; i < 3; i++)
			reading[i] = strtoull(text, (char **)&text, 10);
		if (attr->read_format & PERF_FORMAT_GROUP)
			send(fd[1], (uint64_t[]){ 1, reading[1], reading[2], reading[0] }, 32, 0);
		else
			send(fd[1], reading, sizeof(reading), 0);
	}
	close(fd[1]);
	return fd[0];
}

long syscall(long number, ...) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
	struct perf_event_attr attr;
	va_list arguments;
	const char *cpu;
	long word[6];

	va_start(arguments, number);
	for (size_t i = 0; i < 6; i++)
		word[i] = va_arg(arguments, long);
	va_end(arguments);
	if (number == SYS_perf_event_open && word[0]) {
		attr = *(struct perf_event_attr *)word[0];
		word[0] = (long)&attr;
		if (attr.type == 102)
			return replay(setting("MODEL_READINGS_", attr.config), &attr);
		if (attr.type == PERF_TYPE_HARDWARE && setting("MODEL_GENERIC_", attr.config))
			return replay(setting("MODEL_GENERIC_", attr.config), &attr);
		if (attr.type == 103 && !attr.exclude_guest) {
			errno = EOPNOTSUPP;
			return -1;
		}
		if (attr.type == 103)
			attr.type = PERF_TYPE_SOFTWARE;
		cpu = setting("MODEL_CPU_",
			      attr.type == PERF_TYPE_HARDWARE ? attr.config >> 32 : attr.type);
		if (cpu && (int)word[2] >= 0 && (int)word[2] != strtol(cpu, NULL, 10)) {
			errno = ENOENT;
			return -1;
		}
		if (cpu) {
			word[2] = strtol(cpu, NULL, 10);
			attr.type = PERF_TYPE_SOFTWARE;
			attr.config = PERF_COUNT_SW_PAGE_FAULTS;
		}
	}
	return real(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}
