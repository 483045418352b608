// SPDX-License-Identifier: MIT
// From a cgroup's name, as a person types it, to its directory.
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#include "base/text.h"
#include "sources/cgroup/mount.h"

/* What follows @top in @path, or NULL if @path is not at or below it. */
static char *below(char *path, const char *top)
{
	size_t length = strcmp(top, "/") ? strlen(top) : 0;

	return !strncmp(path, top, length) && (!path[length] || path[length] == '/') ? path + length
										     : NULL;
}

/* Spell @name as "/a/b", or "" for the root. @path has room for one byte more than @name takes. */
static void normalize(char *path, const char *name)
{
	char *end = path;

	*end = '\0';
	while (*name) {
		size_t length = strcspn(name, "/");

		if (length == 2 && !strncmp(name, "..", 2)) {
			end = end == path ? path : strrchr(path, '/');
		} else if (length > 1 || (length && *name != '.')) {
			*end++ = '/';
			end = mempcpy(end, name, length);
		}
		*end = '\0';
		name += length + !!name[length];
	}
}

static bool in_cgroup_file_system(const char *name)
{
	struct statfs system;

	return (*name == '/' || *name == '.') && !statfs(name, &system) &&
	       (system.f_type == CGROUP2_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC);
}

static int offer(void *suggestion, const char *name, unsigned char type)
{
	if (type == DT_DIR)
		pms_suggest(suggestion, name);
	return 0;
}

static int no_such_cgroup(const struct pms_cgroup_mount *mount, int mount_fd, const char *name,
			  char *directory, pmustat_error *error)
{
	char *slash = strrchr(directory, '/');
	struct pms_suggestion suggestion = { .wanted = slash ? slash + 1 : directory };
	int ret = pms_fail(error, -ENOENT, "there is no cgroup '%s' in %s", name, mount->point);

	if (slash)
		*slash = '\0';
	pms_walk_dir(mount_fd, slash ? directory : ".", offer, &suggestion);
	if (*suggestion.best)
		pms_remedy(error, "did you mean '%s/%s%s%s'?", mount->prefix,
			   slash ? directory : "", slash ? "/" : "", suggestion.best);
	else
		pms_remedy(error, "give a path as in /proc/PID/cgroup, or a directory below %s",
			   mount->point);
	return ret;
}

static int resolve_exactly(const struct pms_cgroup_mount *mount, int mount_fd, const char *name,
			   struct pms_arena *arena, const char **directory, pmustat_error *error)
{
	char path[PATH_MAX + 1], *rest;
	int fd;

	if (in_cgroup_file_system(name) && realpath(name, path)) {
		rest = below(path, mount->point);
	} else {
		normalize(path, name);
		rest = *name == '/' && mount->point[1] ? below(path, mount->point) : NULL;
		rest = rest ? rest : below(path, mount->prefix);
	}
	if (!rest) {
		fd = pms_fail(error, -ENOENT, "'%s' is not in the cgroup tree at %s", name,
			      mount->point);
		pms_remedy(error,
			   "name cgroups of one hierarchy: cgroup2, or perf_event on cgroup v1");
		return fd;
	}

	rest += *rest == '/';
	fd = pms_open_dir(mount_fd, *rest ? rest : ".");
	if (fd == -ENOENT || fd == -ENOTDIR)
		return no_such_cgroup(mount, mount_fd, name, rest, error);
	if (fd < 0)
		return pms_fail_system(error, fd, "cannot open the cgroup '%s'", name);
	pms_close(fd);
	*directory = pms_arena_strdup(arena, rest);
	return *directory ? 0 : pms_no_memory(error);
}

int pms_cgroup_resolve(const struct pms_cgroup_mount *mount, int mount_fd, struct pms_arena *arena,
		       const char *name, const char **directory, pmustat_error *error)
{
	char copy[PATH_MAX], *trimmed;
	int ret;

	if (strlen(name) >= sizeof(copy))
		return pms_fail(error, -ENAMETOOLONG, "a cgroup's name is longer than %d bytes",
				PATH_MAX - 1);
	memcpy(copy, name, strlen(name) + 1);
	trimmed = pms_trim(copy);
	if (!*trimmed) {
		ret = pms_fail(error, -EINVAL, "a cgroup's name is empty");
		pms_remedy(error, "the root cgroup is '/'");
		return ret;
	}

	/* A name may really begin or end with a space, so it is tried as it stands first. */
	ret = resolve_exactly(mount, mount_fd, name, arena, directory, error);
	if (ret == -ENOENT && strcmp(trimmed, name) != 0)
		ret = resolve_exactly(mount, mount_fd, trimmed, arena, directory, error);
	return ret;
}
