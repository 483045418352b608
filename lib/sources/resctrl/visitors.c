// SPDX-License-Identifier: MIT
/* Noting whose id a thread has as it changes cgroup, and where it went. */
#include "sources/resctrl/visitors.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* Past this many between two scans, looking at each would cost more than it is worth. */
#define MOST_VISITORS 1024

struct search {
	struct pms_visitors *visitors;
	struct pms_tracker *tracker;
};

/* Its path in cgroup2, from where that leaves this cgroup namespace's own. */
static char *cgroup_of(const struct pms_resctrl *fs, int tid)
{
	char path[32], text[2 * PATH_MAX];
	const char *at;

	snprintf(path, sizeof(path), "proc/%d/cgroup", tid);
	if (pms_read_text(fs->root_fd, path, text, sizeof(text)) < 0)
		return NULL;
	at = pms_starts_with(text, "0::/") ? text : strstr(text, "\n0::/");
	if (!at)
		return NULL;
	at = strchr(at, '/');
	while (pms_starts_with(at, "/../"))
		at += strlen("/..");
	return strdup(at + 1);
}

/* One that was moved and has gone was perhaps a member; inotify tells where it went. */
static void add_visitor(void *context, int tid, enum pms_migration kind)
{
	struct pms_visitors *visitors = ((struct search *)context)->visitors;
	struct pms_tracker *tracker = ((struct search *)context)->tracker;
	const struct pms_member *known = pms_members_find(&tracker->locator.known, tid);
	struct pms_visitor *visitor;
	struct pms_resctrl_group *group;

	if (visitors->count == MOST_VISITORS ||
	    pms_grow(&visitors->visitor, &visitors->capacity, visitors->count + 1,
		     sizeof(*visitor)) < 0) {
		visitors->lost = true;
		return;
	}
	visitor = &visitors->visitor[visitors->count++];
	visitor->from = known ? known->monitor : PMS_ROOT;
	if (!pms_groups_locate(&tracker->groups, tid, &group))
		visitor->from = pms_tracker_charged(tracker, group);
	visitor->cgroup = cgroup_of(tracker->fs, tid);
	visitors->any_gone |= !visitor->cgroup;
	visitors->lost |= kind == PMS_CLONED && !visitor->cgroup;
}

bool pms_visitors_find(struct pms_visitors *visitors, struct pms_tracker *tracker)
{
	if (!pms_migrations_drain(&visitors->migrations, add_visitor,
				  &(struct search){ visitors, tracker }))
		visitors->lost = true;
	return visitors->count || visitors->lost;
}

static bool ends_with_names(const char *path, const char *names)
{
	size_t before = strlen(path) - strlen(names);

	return pms_ends_with(path, names) && (!before || (*names && path[before - 1] == '/'));
}

/* Where a namespace or a mount has its own root, either may lack the first names of the other. */
bool pms_visitor_is_in(const struct pms_visitors *visitors, const struct pms_visitor *visitor,
		       const char *directory)
{
	if (!visitor->cgroup || visitors->same_root)
		return visitor->cgroup && !strcmp(visitor->cgroup, directory);
	return ends_with_names(visitor->cgroup, directory) ||
	       ends_with_names(directory, visitor->cgroup);
}

bool pms_visitor_climb(struct pms_visitor *visitor)
{
	if (!visitor->cgroup || !*visitor->cgroup)
		return false;
	*(strrchr(visitor->cgroup, '/') ?: visitor->cgroup) = '\0';
	return true;
}

void pms_visitors_clear(struct pms_visitors *visitors)
{
	while (visitors->count)
		free(visitors->visitor[--visitors->count].cgroup);
	visitors->lost = visitors->any_gone = false;
}

void pms_visitors_close(struct pms_visitors *visitors)
{
	pms_visitors_clear(visitors);
	free(visitors->visitor);
	pms_migrations_close(&visitors->migrations);
}
