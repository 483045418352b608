// SPDX-License-Identifier: MIT
/* Replacing a file whole or not at all. */
#include "compare/save.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fail.h"

static int cannot_save(const char *path, int code)
{
	return fail("cannot save to %s: %s", path, strerror(code));
}

struct target {
	char path[PATH_MAX]; /* with links followed, so that they survive */
	bool stream;	     /* a pipe or a device, which is written and not replaced */
	mode_t mode;
	uid_t owner; /* these two are -1 for a new file */
	gid_t group;
};

/* Returns 0 or an errno. */
static int find_target(const char *path, struct target *target)
{
	mode_t mask = umask(0);
	char folder[PATH_MAX];
	struct stat file;

	umask(mask);
	*target = (struct target){ .mode = 0666 & ~mask, .owner = -1, .group = -1 };
	if (snprintf(target->path, PATH_MAX, "%s", path) >= PATH_MAX)
		return ENAMETOOLONG;
	if (!stat(path, &file)) {
		if (S_ISDIR(file.st_mode))
			return EISDIR;
		target->stream = !S_ISREG(file.st_mode);
		target->mode = file.st_mode & 0777;
		target->owner = file.st_uid;
		target->group = file.st_gid;
		if (access(path, W_OK) < 0 || (!target->stream && !realpath(path, target->path)))
			return errno;
	} else if (errno != ENOENT || !*path || path[strlen(path) - 1] == '/') {
		return errno;
	}
	memcpy(folder, target->path, PATH_MAX);
	return target->stream || !access(dirname(folder), W_OK | X_OK) ? 0 : errno;
}

int save_check_path(const char *path)
{
	struct target target;
	int code = find_target(path, &target);

	return code ? cannot_save(path, code) : 0;
}

/* Whether the file exists or not, so long as its folder does. */
static bool resolve(const char *path, char *folder, struct target *target)
{
	char copy[PATH_MAX];

	return path && !find_target(path, target) && !target->stream &&
	       realpath(dirname(memcpy(copy, target->path, PATH_MAX)), folder);
}

bool save_replaces(const char *path, const char *other)
{
	char folder[2][PATH_MAX];
	struct target target[2];

	return resolve(path, folder[0], &target[0]) && resolve(other, folder[1], &target[1]) &&
	       !strcmp(folder[0], folder[1]) &&
	       !strcmp(basename(target[0].path), basename(target[1].path));
}

/* Only root can give a file away. Whoever else may replace it keeps its group where that is
 * allowed. */
static int keep_owner(int fd, const struct target *target)
{
	if (!fchown(fd, target->owner, target->group) || !fchown(fd, -1, target->group))
		return 0;
	return errno == EPERM || errno == EINVAL ? 0 : -1;
}

/* Returns 0 or an errno. */
static int write_and_close(int fd, const struct target *target, const struct content *content)
{
	struct out out;
	int code;

	out_init(&out, fd);
	content->write(&out, content->context);
	code = -out_flush(&out);
	if (!code && !target->stream &&
	    (keep_owner(fd, target) < 0 || fchmod(fd, target->mode) < 0 || fsync(fd) < 0))
		code = errno;
	return close(fd) < 0 && !code ? errno : code;
}

/* Returns 0 or an errno. No signal can leave the draft behind. */
static int replace_file(const struct target *target, const struct content *content)
{
	char draft[PATH_MAX + 8];
	sigset_t all, before;
	int fd, code;

	signal(SIGXFSZ, SIG_IGN);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	snprintf(draft, sizeof(draft), "%s.XXXXXX", target->path);
	fd = mkostemp(draft, O_CLOEXEC);
	code = fd < 0 ? errno : write_and_close(fd, target, content);
	if (!code && rename(draft, target->path) < 0)
		code = errno;
	if (code && fd >= 0)
		unlink(draft);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return code;
}

int save_file(const char *path, const struct content *content)
{
	struct target target;
	int code = find_target(path, &target);

	if (!code && target.stream) {
		int fd = open(path, O_WRONLY | O_CLOEXEC);

		code = fd < 0 ? errno : write_and_close(fd, &target, content);
	} else if (!code) {
		code = replace_file(&target, content);
	}
	return code ? cannot_save(path, code) : 0;
}
