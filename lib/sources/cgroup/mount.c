// SPDX-License-Identifier: MIT
// Finding cgroup mounts in mountinfo, from inside a cgroup namespace too.
#include "sources/cgroup/mount.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

#define MOUNTINFO_LIMIT (256 << 20)

struct search {
	pmustat_host *host;
	struct pms_arena *arena;
	const char *controller; /* that a cgroup v1 hierarchy must have */
	struct pms_cgroup_mount *mounts;
};

static bool is_octal(char digit)
{
	return digit >= '0' && digit <= '7';
}

/* The kernel writes white space and backslashes in paths as \ooo. */
static char *unescape(char *text)
{
	char *to = text;

	for (const char *at = text; *at; at++, to++) {
		*to = *at;
		if (*at == '\\' && is_octal(at[1]) && is_octal(at[2]) && is_octal(at[3])) {
			*to = (at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0');
			at += 3;
		}
	}
	*to = '\0';
	return text;
}

static bool list_has(const char *list, char separator, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = list, *end;; at = end + 1) {
		end = strchrnul(at, separator);
		if ((size_t)(end - at) == length && !memcmp(at, word, length))
			return true;
		if (!*end)
			return false;
	}
}

static int add(struct search *search, const char *point, const char *prefix, bool v1, bool outside)
{
	struct pms_cgroup_mount *mount = pms_arena_alloc(search->arena, 1, sizeof(*mount));
	struct pms_cgroup_mount **link = &search->mounts;

	if (!mount)
		return -ENOMEM;
	mount->point = pms_arena_strdup(search->arena, point);
	mount->prefix = pms_arena_strdup(search->arena, strcmp(prefix, "/") ? prefix : "");
	if (!mount->point || !mount->prefix)
		return -ENOMEM;
	mount->v1 = v1;
	mount->rank = v1 * 4 + outside * 2 + !!*mount->prefix;
	while (*link && (*link)->rank <= mount->rank)
		link = &(*link)->next;
	mount->next = *link;
	*link = mount;
	return 0;
}

/* Cut this process's cgroup in one hierarchy out of the text of /proc/self/cgroup. */
static const char *own_cgroup(char *text, const char *v1_controller)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		const char *number = strsep(&line, ":"), *controllers = strsep(&line, ":");

		if (line && (v1_controller ? list_has(controllers, ',', v1_controller)
					   : !strcmp(number, "0")))
			return line;
	}
	return NULL;
}

static bool holds_this_process(const char *directory, const char *cgroup)
{
	char path[PATH_MAX], pid[16], *members;
	size_t length;
	bool found;

	snprintf(path, sizeof(path), "%s%s/cgroup.procs", directory, cgroup);
	snprintf(pid, sizeof(pid), "%d", getpid());
	if (pms_read_file(AT_FDCWD, path, MOUNTINFO_LIMIT, &members, &length) < 0)
		return false;
	found = list_has(members, '\n', pid);
	free(members);
	return found;
}

/*
 * A mount made outside this cgroup namespace shows its root as "/../..", which says only how far
 * down the namespace's root is. It is the directory at that depth below which this process is.
 */
static int add_namespace_root(struct search *search, const char *point, const char *root, bool v1)
{
	char pattern[PATH_MAX], text[2 * PATH_MAX];
	size_t length = snprintf(pattern, sizeof(pattern), "%s", point);
	const char *cgroup;
	glob_t found;
	int ret = 0;

	for (; pms_starts_with(root, "/..") && length + 3 < sizeof(pattern); root += 3)
		length = stpcpy(pattern + length, "/*") - pattern;
	if (*root || search->host->sysroot ||
	    pms_read_text(search->host->root_fd, "proc/self/cgroup", text, sizeof(text)) < 0)
		return 0;
	cgroup = own_cgroup(text, v1 ? search->controller : NULL);
	if (!cgroup || glob(pattern, GLOB_NOSORT, NULL, &found))
		return 0;
	for (size_t i = 0; i < found.gl_pathc && !ret; i++)
		if (holds_this_process(found.gl_pathv[i], cgroup))
			ret = add(search, found.gl_pathv[i], "", v1, false);
	globfree(&found);
	return ret;
}

/* ID PARENT DEVICE ROOT POINT OPTIONS [TAG...] - TYPE SOURCE OPTIONS */
static int consider(struct search *search, char *line)
{
	char *rest = strstr(line, " - "), *field[5], *root, *point;
	bool v1 = rest && pms_starts_with(rest, " - cgroup ");
	int ret;

	if (!rest || !(v1 ? list_has(strrchr(rest, ' ') + 1, ',', search->controller)
			  : pms_starts_with(rest, " - cgroup2 ")))
		return 0;
	for (size_t i = 0; i < PMS_COUNT(field); i++)
		field[i] = strsep(&line, " ");
	if (!field[4] || *field[4] != '/')
		return 0;
	root = unescape(field[3]);
	point = unescape(field[4]);
	if (strcmp(root, "/..") != 0 && !pms_starts_with(root, "/../"))
		return add(search, point, root, v1, false);

	/* What lies outside the namespace has no name in it, and is named from the mount. */
	ret = add_namespace_root(search, point, root, v1);
	return ret < 0 ? ret : add(search, point, "", v1, true);
}

static int search_text(struct search *search, char *mountinfo)
{
	int ret = 0;

	while (mountinfo && !ret)
		ret = consider(search, strsep(&mountinfo, "\n"));
	return ret;
}

static int search_mountinfo(struct search *search)
{
	size_t length;
	char *text;
	int ret = pms_read_file(search->host->root_fd, "proc/self/mountinfo", MOUNTINFO_LIMIT,
				&text, &length);

	if (ret < 0)
		return ret;
	ret = search_text(search, text);
	free(text);
	return ret;
}

int pms_cgroup_mounts_in(pmustat_host *host, struct pms_arena *arena, char *mountinfo,
			 struct pms_cgroup_mount **mounts)
{
	struct search search = { host, arena, "perf_event", NULL };
	int ret = search_text(&search, mountinfo);

	*mounts = search.mounts;
	return ret;
}

int pms_cgroup_v1_mount(pmustat_host *host, struct pms_arena *arena, const char *controller,
			const struct pms_cgroup_mount **mount)
{
	struct search search = { host, arena, controller, NULL };
	int ret = search_mountinfo(&search);

	if (ret < 0)
		return ret;
	for (*mount = search.mounts; *mount; *mount = (*mount)->next)
		if ((*mount)->v1)
			return 0;
	return -ENODEV;
}

int pms_cgroup_has_controller(int directory_fd, const char *controller)
{
	char text[512];
	int ret = pms_read_text(directory_fd, "cgroup.controllers", text, sizeof(text));

	return ret < 0 ? pms_transient(ret) : list_has(text, ' ', controller);
}

int pms_cgroup_mounts(pmustat_host *host, struct pms_arena *arena, struct pms_cgroup_mount **mounts,
		      pmustat_error *error)
{
	struct search search = { host, arena, "perf_event", NULL };
	int ret = search_mountinfo(&search);

	if (ret < 0)
		return pms_fail_system(error, ret, "cannot read %s/proc/self/mountinfo",
				       host->sysroot ?: "");
	*mounts = search.mounts;
	if (*mounts)
		return 0;
	ret = pms_fail(error, -ENODEV,
		       "neither cgroup2 nor the perf_event controller of cgroup v1 is mounted");
	pms_remedy(error, "mount -t cgroup2 none /sys/fs/cgroup");
	return ret;
}

int pms_cgroup_mount_open(pmustat_host *host, const struct pms_cgroup_mount *mount)
{
	return pms_open_dir(host->root_fd, mount->point[1] ? mount->point + 1 : ".");
}
