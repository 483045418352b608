// SPDX-License-Identifier: MIT
// Reading the cgroup directories, breadth first, so that shallow cgroups get slots first.
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/compat.h"
#include "sources/cgroup/slots.h"
#include "sources/cgroup/watch.h"

/* Reading how many cgroups are below one costs as much as a look into this many. */
#define FEW_CHILDREN 4

STAILQ_HEAD(scan_queue, pms_cgroup_node);

static int is_cgroup(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
	       strcmp(entry->d_name, "..") != 0;
}

static void mark_unseen_dead(struct pms_cgroups *cgroups, const struct pms_cgroup_node *parent)
{
	uint32_t key = cgroups->tree.monitors[parent->cgroup.key].first_child;

	while (key != PMUSTAT_MONITOR_NONE) {
		struct pms_cgroup_node *child = cgroups->node[key];

		key = cgroups->tree.monitors[key].next_sibling;
		if (!child->dead && child->scan != cgroups->scans)
			pms_cgroups_mark_dead(cgroups, child);
	}
}

/* A directory's inode number is its cgroup's id, and it has two links plus one for each child. */
static int list_children(struct pms_cgroups *cgroups, struct pms_cgroup_node *parent,
			 struct scan_queue *queue, bool quickly)
{
	struct dirent **entries = NULL;
	struct stat status;
	uint64_t descendants = 0;
	int count = 0, ret = 0;

	if (fstatat(cgroups->mount_fd, parent->directory, &status, 0))
		return pms_errno();
	if (status.st_ino != parent->cgroup.id)
		return -ENOENT;
	if (quickly && status.st_nlink > 2 + FEW_CHILDREN)
		descendants = pms_cgroup_descendants(cgroups, parent->directory);
	if (status.st_nlink != 2)
		count = scandirat(cgroups->mount_fd, parent->directory, &entries, is_cgroup,
				  versionsort);
	if (count < 0)
		return pms_errno();

	for (int i = 0; i < count; i++) {
		struct pms_cgroup_node *child = NULL;

		if (!ret)
			ret = pms_cgroups_add(cgroups, parent, entries[i]->d_ino,
					      entries[i]->d_name, &child);
		if (child && child->scan != cgroups->scans) {
			child->scan = cgroups->scans;
			if (descendants == (uint64_t)count)
				mark_unseen_dead(cgroups, child);
			else
				STAILQ_INSERT_TAIL(queue, child, to_scan);
		}
		free(entries[i]);
	}
	free(entries);
	if (!ret)
		mark_unseen_dead(cgroups, parent);
	return ret;
}

static int scan(struct pms_cgroups *cgroups, struct pms_cgroup_node *top, bool quickly)
{
	struct scan_queue queue = STAILQ_HEAD_INITIALIZER(queue);
	struct pms_cgroup_node *node;

	cgroups->scans++;
	STAILQ_INSERT_TAIL(&queue, top, to_scan);
	while ((node = STAILQ_FIRST(&queue))) {
		int ret = pms_watch_add(cgroups, node);

		STAILQ_REMOVE_HEAD(&queue, to_scan);
		if (!ret && pms_cgroups_descends(cgroups, node))
			ret = list_children(cgroups, node, &queue, quickly);
		/* A removal will be reported. What cannot be listed is counted in its parent. */
		if (ret < 0 && ret != -ENOENT && ret != -ENODEV && ret != -EACCES &&
		    ret != -ENAMETOOLONG)
			return ret;
	}
	return 0;
}

int pms_cgroups_scan(struct pms_cgroups *cgroups, struct pms_cgroup_node *top)
{
	return scan(cgroups, top, false);
}

int pms_cgroups_scan_quickly(struct pms_cgroups *cgroups)
{
	return scan(cgroups, pms_cgroups_root(cgroups), true);
}
