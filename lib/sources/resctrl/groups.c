// SPDX-License-Identifier: MIT
/* The table of resctrl groups, and their lists of threads. */
#include "sources/resctrl/groups.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int compare_path(const void *path, const void *group)
{
	return strcmp(path, (*(struct pms_resctrl_group *const *)group)->path);
}

/* Where @path is, or belongs. A control group sorts before its monitor groups. */
static size_t position(const struct pms_resctrl_groups *groups, const char *path)
{
	return pms_lower_bound(path, groups->group, groups->count, sizeof(void *), compare_path);
}

struct pms_resctrl_group *pms_groups_enter(struct pms_resctrl_groups *groups, const char *path,
					   struct pms_resctrl_group *control)
{
	size_t at = position(groups, path), channels = pms_resctrl_channels(groups->fs);
	size_t size = sizeof(*control) + channels * sizeof(*control->counter);
	struct pms_resctrl_group *group;

	if (at < groups->count && !strcmp(groups->group[at]->path, path))
		return groups->group[at];
	if (pms_grow(&groups->group, &groups->capacity, groups->count + 1, sizeof(group)) < 0)
		return NULL;
	group = calloc(1, size + strlen(path) + 1);
	if (!group)
		return NULL;
	group->path = memcpy((char *)group + size, path, strlen(path) + 1);
	group->control = control ? control : group;
	group->control->gained_member = control;
	group->tasks_fd = -1;
	for (size_t channel = 0; channel < channels; channel++)
		group->counter[channel].fd = -1;
	memmove(&groups->group[at + 1], &groups->group[at], (groups->count++ - at) * sizeof(group));
	groups->group[at] = group;
	return group;
}

void pms_groups_forget(struct pms_resctrl_groups *groups, struct pms_resctrl_group *group)
{
	size_t at = position(groups, group->path);

	memmove(&groups->group[at], &groups->group[at + 1], (--groups->count - at) * sizeof(group));
	groups->own_count -= group->own;
	groups->forgotten++;
	for (size_t channel = 0; channel < pms_resctrl_channels(groups->fs); channel++)
		pms_close(group->counter[channel].fd);
	pms_close(group->tasks_fd);
	free(group);
}

struct listing {
	struct pms_resctrl_groups *groups;
	struct pms_resctrl_group *control;
};

static int list_monitor_group(void *context, const char *name, unsigned char type)
{
	const struct listing *listing = context;
	struct pms_resctrl_group *group;
	char path[PATH_MAX];

	if (type != DT_DIR)
		return 0;
	snprintf(path, sizeof(path), "%s/mon_groups/%s", listing->control->path, name);
	group = pms_groups_enter(listing->groups, path, listing->control);
	if (!group)
		return -ENOMEM;
	group->listed = true;
	return 0;
}

/* A pseudo-locked region is a directory too, but it has given up its id and holds no threads. */
static bool is_pseudo_locked(const struct pms_resctrl *fs, const char *name)
{
	char path[PATH_MAX], mode[32];

	snprintf(path, sizeof(path), "%s/mode", name);
	return pms_read_text(fs->fd, path, mode, sizeof(mode)) > 0 && !strncmp(mode, "pseudo", 6);
}

static int list_control_group(void *context, const char *name, unsigned char type)
{
	struct listing listing = { .groups = context };
	const struct pms_resctrl *fs = listing.groups->fs;
	char path[PATH_MAX];
	int ret;

	if (type != DT_DIR || !strcmp(name, "info") || !strcmp(name, "mon_data") ||
	    !strcmp(name, "mon_groups") || (strcmp(name, ".") != 0 && is_pseudo_locked(fs, name)))
		return 0;
	listing.control = pms_groups_enter(listing.groups, name, NULL);
	if (!listing.control)
		return -ENOMEM;
	listing.control->listed = true;
	snprintf(path, sizeof(path), "%s/mon_groups", name);
	ret = pms_walk_dir(fs->fd, path, list_monitor_group, &listing);
	return ret == -ENOENT ? 0 : ret;
}

int pms_groups_refresh(struct pms_resctrl_groups *groups)
{
	int ret;

	for (size_t i = 0; i < groups->count; i++)
		groups->group[i]->listed = false;
	ret = list_control_group(groups, ".", DT_DIR);
	if (!ret)
		ret = pms_walk_dir(groups->fs->fd, ".", list_control_group, groups);
	if (ret)
		return ret;
	groups->root = groups->group[position(groups, ".")];

	/* Backwards, so that monitor groups go before the control group that they point to. */
	for (size_t i = groups->count; i--;) {
		struct pms_resctrl_group *group = groups->group[i];

		if (group->listed)
			continue;
		if (groups->vanished)
			groups->vanished(groups->context, group);
		groups->lost_any = true;
		pms_groups_forget(groups, group);
	}
	return 0;
}

/* The file has two lines: "res:CONTROL", with / for the root, and "mon:NAME", which may be empty.
 */
int pms_groups_locate(const struct pms_resctrl_groups *groups, int tid,
		      struct pms_resctrl_group **group)
{
	char path[PATH_MAX], text[2 * NAME_MAX + 16], *control = text + strlen("res:"), *monitor;
	size_t at;

	snprintf(path, sizeof(path), "proc/%d/cpu_resctrl_groups", tid);
	if (pms_read_text(groups->fs->root_fd, path, text, sizeof(text)) < 0)
		return -ESRCH;
	monitor = strstr(text, "\nmon:");
	if (!monitor || monitor <= control)
		return -ENOENT;
	*monitor = '\0';
	monitor += strlen("\nmon:");
	snprintf(path, sizeof(path), "%s%s%s", *control == '/' ? "." : control,
		 *monitor ? "/mon_groups/" : "", monitor);
	at = position(groups, path);
	if (at == groups->count || strcmp(groups->group[at]->path, path) != 0)
		return -ENOENT;
	*group = groups->group[at];
	return 0;
}

int pms_groups_any_cpus(const struct pms_resctrl_groups *groups)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < groups->count; i++) {
		const struct pms_resctrl_group *group = groups->group[i];
		char path[PATH_MAX], cpus[8];

		if (group == groups->root || !pms_resctrl_is_control(group))
			continue;
		snprintf(path, sizeof(path), "%s/cpus_list", group->path);
		ret = pms_read_text(groups->fs->fd, path, cpus, sizeof(cpus));
		ret = ret > 0 || ret == -EFBIG ? 1 : pms_transient(ret);
	}
	return ret;
}

static int open_tasks(const struct pms_resctrl_groups *groups,
		      const struct pms_resctrl_group *group, int mode)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/tasks", group->path);
	fd = openat(groups->fs->fd, path, mode | O_CLOEXEC);
	return fd < 0 ? pms_errno() : fd;
}

/* Only our own files stay open: another's group may be made again under the same name. */
static int take_tasks(const struct pms_resctrl_groups *groups, struct pms_resctrl_group *group,
		      int mode)
{
	if (group->tasks_fd >= 0)
		return group->tasks_fd;
	return open_tasks(groups, group, group->own ? O_RDWR : mode);
}

static void put_tasks(const struct pms_resctrl_groups *groups, struct pms_resctrl_group *group,
		      int fd)
{
	if (!group->own) {
		close(fd);
		return;
	}
	group->tasks_fd = fd;
	pms_resctrl_keep(groups->fs, &group->tasks_fd);
}

int pms_groups_threads(const struct pms_resctrl_groups *groups, struct pms_resctrl_group *group,
		       pms_tid_visitor *visit, void *context)
{
	int fd = take_tasks(groups, group, O_RDONLY), ret = fd;

	if (fd >= 0) {
		ret = pms_read_tids(fd, visit, context);
		put_tasks(groups, group, fd);
	}
	/* A group that has just been removed has no threads. */
	return ret == -ENOENT || ret == -ENODEV ? 0 : ret;
}

int pms_groups_assign(const struct pms_resctrl_groups *groups, struct pms_resctrl_group *group,
		      int tid)
{
	int fd = take_tasks(groups, group, O_WRONLY), ret;
	char text[16];

	if (fd < 0)
		return fd;
	ret = write(fd, text, snprintf(text, sizeof(text), "%d", tid)) < 0 ? pms_errno() : 0;
	put_tasks(groups, group, fd);
	return ret;
}
