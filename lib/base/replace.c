// SPDX-License-Identifier: MIT
/* Replacing a file all at once, without taking it from its user. */
#include "base/replace.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

/* Under sudo, HOME may still be a user's. @fd is the newly made @path. */
static int inherit_owner(int fd, char *path)
{
	char *slash = strrchr(path, '/');
	struct stat folder;
	int ret;

	if (geteuid() || slash == path)
		return 0;
	if (slash)
		*slash = '\0';
	ret = stat(slash ? path : ".", &folder) ? pms_errno() : 0;
	if (slash)
		*slash = '/';
	if (!ret && folder.st_uid && fchown(fd, folder.st_uid, folder.st_gid))
		ret = pms_errno();
	/* Some file systems and user namespaces let nobody give a file away. */
	return ret == -EPERM || ret == -EINVAL ? 0 : ret;
}

/* A folder that cannot be made shows when the file cannot. */
static int make_folder(char *path, bool shared)
{
	int fd, ret;

	if (mkdir(path, 0755))
		return 0;
	fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	ret = fd < 0 || (shared && fchmod(fd, 0755)) ? pms_errno() : inherit_owner(fd, path);
	pms_close(fd);
	if (ret < 0)
		rmdir(path);
	return ret;
}

static int write_all(int fd, const char *data, size_t size)
{
	struct rlimit limit;

	/* Writing past it would kill the process with SIGXFSZ, and leave the draft. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && size > limit.rlim_cur)
		return -EFBIG;
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, data + done, size - done);

		if (written < 0 && errno != EINTR)
			return pms_errno();
		done += written > 0 ? written : 0;
	}
	return fchmod(fd, 0644) || fsync(fd) ? pms_errno() : 0;
}

int pms_replace_file(const char *path, const void *data, size_t size, bool shared)
{
	char draft[PATH_MAX + 8];
	int fd, ret = 0;

	snprintf(draft, sizeof(draft), "%s.XXXXXX", path);
	for (char *slash = draft; !ret && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		ret = make_folder(draft, shared);
		*slash = '/';
	}
	if (ret < 0)
		return ret;
	fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0)
		return pms_errno();
	ret = write_all(fd, data, size);
	if (!ret)
		ret = inherit_owner(fd, draft);
	if (close(fd) || (!ret && rename(draft, path)))
		ret = pms_errno();
	if (ret < 0)
		unlink(draft);
	return ret;
}
