// SPDX-License-Identifier: MIT
/* Only ambient capabilities survive an exec; see capabilities(7). */
#include "capabilities.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * With ambient capabilities the next program is not in secure-execution mode, so its libraries
 * would load whatever the environment names. It gets only these.
 */
static const char *const harmless[] = { "TERM=",     "LANG=",	  "LC_ALL=",
					"LC_CTYPE=", "NO_COLOR=", "LINES=",
					"TZ=",	     "COLUMNS=",  "PMUSTAT_HOST_ROOT=" };
#define HARMLESS_COUNT (sizeof(harmless) / sizeof(*harmless))

/* A symbolic link's mode lets everybody write, so it fails too. */
static bool only_root_writes(int folder, const char *name)
{
	struct stat about;

	return !fstatat(folder, name, &about, AT_SYMLINK_NOFOLLOW) && !about.st_uid &&
	       !(about.st_mode & (S_IWGRP | S_IWOTH));
}

static void make_ambient(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (syscall(SYS_capget, &header, data) < 0)
		return;
	for (size_t i = 0; i < _LINUX_CAPABILITY_U32S_3; i++)
		data[i].inheritable |= data[i].permitted;
	if (syscall(SYS_capset, &header, data) < 0)
		return;
	for (unsigned long cap = 0; cap < 32UL * _LINUX_CAPABILITY_U32S_3; cap++)
		if (data[CAP_TO_INDEX(cap)].permitted & (1U << cap % 32))
			prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, cap, 0UL, 0UL);
}

char **harmless_environment(void)
{
	static char *kept[HARMLESS_COUNT + 1];
	char **end = kept;

	for (size_t i = 0; i < HARMLESS_COUNT; i++) {
		char **entry = environ;

		while (*entry && strncmp(*entry, harmless[i], strlen(harmless[i])) != 0)
			entry++;
		if (*entry)
			*end++ = *entry;
	}
	return kept;
}

void exec_with_capabilities(const char *folder, const char *name, char **argv)
{
	int fd = getauxval(AT_SECURE) ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

	if (fd < 0)
		return;
	if (geteuid() && only_root_writes(fd, ".") && only_root_writes(fd, name)) {
		make_ambient();
		syscall(SYS_execveat, fd, name, argv, harmless_environment(), 0);
		prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0UL, 0UL, 0UL);
	}
	close(fd);
}
