// SPDX-License-Identifier: MIT
/* Noticing new threads, and other people's changes to resctrl. */
#include "sources/resctrl/changes.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#define CHANGES (IN_MODIFY | IN_CREATE | IN_DELETE | IN_MOVE)

/* Every so often assume a change: a new tid appears in /proc late, and tids can wrap around. */
#define AUDIT_EVERY 32

/* Whether /proc can say where a thread is, under the number that we know it by. */
static bool proc_tells_groups(const struct pms_resctrl *fs)
{
	char self[16] = "";

	return readlinkat(fs->root_fd, "proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid() &&
	       pms_exists(fs->root_fd, "proc/self/cpu_resctrl_groups") > 0;
}

void pms_changes_open(struct pms_changes *changes, const struct pms_resctrl_groups *groups)
{
	const struct pms_resctrl *fs = groups->fs;

	changes->groups = groups;
	changes->proc_tells_groups = proc_tells_groups(fs);
	changes->notify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	changes->load_fd = openat(fs->root_fd, "proc/loadavg", O_RDONLY | O_CLOEXEC);
	changes->open = true;
	if (changes->notify_fd < 0 || changes->load_fd < 0)
		pms_changes_close(changes);
}

void pms_changes_close(struct pms_changes *changes)
{
	if (!changes->open)
		return;
	pms_close(changes->notify_fd);
	pms_close(changes->load_fd);
	changes->open = false;
}

static int read_last_pid(const struct pms_changes *changes)
{
	char text[128];
	ssize_t length = pread(changes->load_fd, text, sizeof(text) - 1, 0);
	const char *field;

	text[length < 0 ? 0 : length] = '\0';
	field = strrchr(text, ' ');
	return field ? strtol(field, NULL, 10) : 0;
}

/* A pmustat writes to its own groups no thread of another. A new group is not watched at once. */
static bool may_reassign(const struct pms_resctrl_groups *groups, const struct inotify_event *event)
{
	if (event->mask & IN_Q_OVERFLOW)
		return true;
	if (event->mask & IN_ISDIR)
		return event->mask & IN_CREATE && !pms_groups_is_pmustat_name(event->name);
	if (!event->len || strcmp(event->name, "tasks") != 0)
		return false;
	for (size_t i = 0; i < groups->count; i++) {
		const struct pms_resctrl_group *group = groups->group[i];

		if (group->watched && group->watch == event->wd)
			return pms_resctrl_is_control(group) ||
			       !pms_groups_is_pmustat_name(strrchr(group->path, '/') + 1);
	}
	return false;
}

/* Our own writes are reported too, which costs one more look after each change. */
static int take_event(void *context, const struct inotify_event *event)
{
	struct pms_changes *changes = context;

	changes->stale = true;
	changes->reassigned |= may_reassign(changes->groups, event);
	changes->removed_any |= event->mask & IN_Q_OVERFLOW ||
				(event->mask & IN_DELETE && event->mask & IN_ISDIR &&
				 !pms_groups_is_our_name(changes->groups, event->name));
	return 0;
}

bool pms_changes_reassigned(struct pms_changes *changes)
{
	if (changes->open)
		pms_read_inotify(changes->notify_fd, take_event, changes);
	return changes->reassigned;
}

void pms_changes_set_reassigned(struct pms_changes *changes, bool reassigned)
{
	pms_changes_reassigned(changes);
	changes->reassigned = reassigned;
}

bool pms_changes_take_removals(struct pms_changes *changes)
{
	bool removed_any;

	pms_read_inotify(changes->notify_fd, take_event, changes);
	removed_any = changes->removed_any;
	changes->removed_any = false;
	return removed_any;
}

bool pms_changes_only_forks(struct pms_changes *changes)
{
	bool changed;

	if (!changes->open)
		return false;
	pms_read_inotify(changes->notify_fd, take_event, changes);
	changed = changes->stale || !changes->proc_tells_groups;
	changes->stale = false;
	changes->old_pid = changes->last_pid;
	changes->last_pid = read_last_pid(changes);
	return !changed && changes->old_pid && changes->last_pid >= changes->old_pid &&
	       ++changes->checks % AUDIT_EVERY;
}

int pms_notify_add(int notify_fd, int dir_fd, const char *path, uint32_t mask)
{
	char whole[PATH_MAX];

	snprintf(whole, sizeof(whole), "/proc/self/fd/%d/%s", dir_fd, path);
	return inotify_add_watch(notify_fd, whole, mask);
}

static bool watch_group(const struct pms_changes *changes, const struct pms_resctrl *fs,
			struct pms_resctrl_group *group)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/mon_groups", group->path);
	group->watch = pms_notify_add(changes->notify_fd, fs->fd, group->path, CHANGES);
	return group->watch >= 0 &&
	       (!pms_resctrl_is_control(group) ||
		pms_notify_add(changes->notify_fd, fs->fd, path, CHANGES) >= 0);
}

/* Somebody else's group may have been made again under its old name, so it is added each time. */
void pms_changes_watch(struct pms_changes *changes, struct pms_resctrl_groups *groups)
{
	changes->unwatched = false;
	for (size_t i = 0; changes->open && i < groups->count; i++) {
		struct pms_resctrl_group *group = groups->group[i];

		if (group->own && group->watched)
			continue;
		changes->stale |= !group->watched;
		group->watched = watch_group(changes, groups->fs, group);
		changes->stale |= !group->watched;
		changes->unwatched |= !group->watched && pms_resctrl_is_control(group);
	}
}
