// SPDX-License-Identifier: MIT
// One inotify watch on each directory of the tree.
#include "sources/cgroup/watch.h"

#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHANGES (IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR)

struct pms_cgroup_watch {
	int fd;
	uint64_t allowance; /* watches that may still be taken */
	void *by_path, *by_watch;
};

static int compare_paths(const void *a, const void *b)
{
	const struct pms_cgroup_node *x = a, *y = b;

	return strcmp(x->directory, y->directory);
}

static int compare_watches(const void *a, const void *b)
{
	const struct pms_cgroup_node *x = a, *y = b;

	return x->watch - y->watch;
}

static struct pms_cgroup_node *look_up(void *const *index, const struct pms_cgroup_node *like,
				       int (*compare)(const void *, const void *))
{
	void **found = tfind(like, index, compare);

	return found ? *found : NULL;
}

static void keep(void *item)
{
	(void)item;
}

void pms_clear_index(void **index)
{
	tdestroy(*index, keep);
	*index = NULL;
}

int pms_watch_open(struct pms_cgroups *cgroups, pmustat_error *error)
{
	int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	uint64_t limit = 8192;

	cgroups->unwatched = fd < 0;
	if (fd < 0)
		return 0;
	cgroups->watch = calloc(1, sizeof(*cgroups->watch));
	if (!cgroups->watch) {
		close(fd);
		return pms_no_memory(error);
	}
	/* The limit is shared by all of the user's programs, which for root include init. */
	pms_read_u64(AT_FDCWD, "/proc/sys/fs/inotify/max_user_watches", &limit);
	cgroups->watch->allowance = limit / 2;
	cgroups->watch->fd = fd;
	cgroups->stale = true;
	return pms_scope_watch(cgroups->scope, fd, error);
}

void pms_watch_close(struct pms_cgroups *cgroups)
{
	struct pms_cgroup_watch *watch = cgroups->watch;

	if (!watch)
		return;
	for (struct pms_cgroup_node *node = pms_cgroups_root(cgroups); node;
	     node = pms_cgroups_next(cgroups, node))
		node->watch = -1;
	pms_clear_index(&watch->by_path);
	pms_clear_index(&watch->by_watch);
	close(watch->fd);
	free(watch);
	cgroups->watch = NULL;
}

int pms_watch_add(struct pms_cgroups *cgroups, struct pms_cgroup_node *node)
{
	struct pms_cgroup_watch *watch = cgroups->watch;
	char path[PATH_MAX];
	void **entry;

	if (!watch || node->watch >= 0)
		return 0;
	entry = tsearch(node, &watch->by_path, compare_paths);
	if (!entry)
		return -ENOMEM;
	*entry = node;
	if (!pms_cgroups_descends(cgroups, node) ||
	    snprintf(path, sizeof(path), "%s/%s", cgroups->mount->point, node->directory) >=
		    PATH_MAX)
		return 0;

	errno = ENOSPC;
	node->watch = watch->allowance ? inotify_add_watch(watch->fd, path, CHANGES) : -1;
	if (node->watch < 0) {
		cgroups->unwatched |= errno != ENOENT && errno != EACCES;
		return 0;
	}
	entry = tsearch(node, &watch->by_watch, compare_watches);
	if (!entry)
		return -ENOMEM;
	/* A directory that was renamed or made again may be watched for a node about to die. */
	if (*entry == node)
		watch->allowance--;
	else
		((struct pms_cgroup_node *)*entry)->watch = -1;
	*entry = node;
	return 0;
}

void pms_watch_drop(struct pms_cgroup_watch *watch, struct pms_cgroup_node *node)
{
	const struct pms_cgroup_node *named =
		watch ? look_up(&watch->by_path, node, compare_paths) : NULL;

	if (named && named == node)
		tdelete(node, &watch->by_path, compare_paths);
	if (!watch || node->watch < 0)
		return;
	inotify_rm_watch(watch->fd, node->watch);
	tdelete(node, &watch->by_watch, compare_watches);
	watch->allowance++;
	node->watch = -1;
}

/* A cgroup was made, and is gone again. It was @seen if the tree had a node of that name. */
static int take_gone(struct pms_cgroups *cgroups, struct pms_cgroup_node *parent, const char *name,
		     const char *directory, bool seen)
{
	bool wanted = cgroups->pattern_count || pms_cgroups_request_for(cgroups, directory);

	if (wanted && !parent->inside) {
		cgroups->missed_top = true;
		return seen ? 0 : pms_cgroups_add_gone(cgroups, parent, name);
	}
	if (!seen && (wanted || parent->levels > 1))
		pms_cgroups_note_unlisted(
			cgroups, parent,
			PMS_UNLISTED("only BPF follows such brief ones; see pmustat info"));
	return 0;
}

/* An event may be out of date, so it only says which name to look at. */
static int look_at(struct pms_cgroups *cgroups, struct pms_cgroup_node *parent, const char *name,
		   bool made)
{
	char directory[PATH_MAX + NAME_MAX + 1];
	struct pms_cgroup_node *node;
	struct stat status;
	bool exists;
	int ret;

	if (parent->cgroup.key == PMUSTAT_MONITOR_ROOT)
		snprintf(directory, sizeof(directory), "%s", name);
	else
		snprintf(directory, sizeof(directory), "%s/%s", parent->directory, name);
	exists = !fstatat(cgroups->mount_fd, directory, &status, 0);
	node = look_up(&cgroups->watch->by_path,
		       &(struct pms_cgroup_node){ .directory = directory }, compare_paths);
	if (node && exists && node->cgroup.id == status.st_ino)
		return 0;
	if (node)
		pms_cgroups_mark_dead(cgroups, node);
	if (!exists)
		return made ? take_gone(cgroups, parent, name, directory, node) : 0;
	ret = pms_cgroups_add(cgroups, parent, status.st_ino, name, &node);
	if (ret < 0 || !node)
		return ret;
	/* Until it has a watch, its children come and go unseen. */
	cgroups->missed_rows |= pms_cgroups_descends(cgroups, node);
	return pms_cgroups_scan(cgroups, node);
}

int pms_watch_drain(struct pms_cgroups *cgroups)
{
	alignas(struct inotify_event) char buffer[8192];
	const struct inotify_event *event;
	ssize_t length;
	int ret = 0;

	while (!ret && (length = read(cgroups->watch->fd, buffer, sizeof(buffer))) > 0) {
		for (char *at = buffer; !ret && at < buffer + length;
		     at += sizeof(*event) + event->len) {
			struct pms_cgroup_node *parent;

			event = (const struct inotify_event *)at;
			parent = look_up(&cgroups->watch->by_watch,
					 &(struct pms_cgroup_node){ .watch = event->wd },
					 compare_watches);
			if (event->mask & IN_Q_OVERFLOW) {
				cgroups->missed_top = true;
				pms_cgroups_lose_changes(cgroups);
			}
			if (parent && event->len && (event->mask & IN_ISDIR))
				ret = look_at(cgroups, parent, event->name,
					      event->mask & IN_CREATE);
		}
	}
	return ret;
}
