// SPDX-License-Identifier: MIT
/*
 * Making and removing our own groups, and those that a dead pmustat left.
 *
 * A group is named pmustat-PID-TOKEN-SERIAL, and its owner holds a lock on byte TOKEN of resctrl's
 * root directory. The kernel drops that lock however the owner ends, which shows whether it
 * is alive even across PID namespaces and reused PIDs. It is separate from flock().
 */
#include "sources/resctrl/groups.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

#define CLOSE_WAIT_MS 2000

static struct flock byte_lock(short type, uint64_t token)
{
	return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = token, .l_len = 1 };
}

/* 0 if no pmustat made a group of this name. */
static uint64_t token_of(const char *name)
{
	char token[17];
	int end = 0;

	if (sscanf(name, "pmustat-%*[0-9]-%16[0-9a-f]-%*[0-9]%n", token, &end) != 1 || name[end] ||
	    strlen(token) != 16)
		return 0;
	return strtoull(token, NULL, 16);
}

bool pms_groups_is_pmustat_name(const char *name)
{
	return token_of(name);
}

bool pms_groups_is_our_name(const struct pms_resctrl_groups *groups, const char *name)
{
	return groups->token && token_of(name) == groups->token;
}

static bool is_orphan(const struct pms_resctrl_groups *groups,
		      const struct pms_resctrl_group *group)
{
	struct flock lock;

	if (group->own || pms_resctrl_is_control(group) || !groups->fs->live)
		return false;
	lock = byte_lock(F_WRLCK, token_of(strrchr(group->path, '/') + 1));
	return lock.l_start && !fcntl(groups->fs->fd, F_OFD_GETLK, &lock) && lock.l_type == F_UNLCK;
}

bool pms_groups_any_orphan(const struct pms_resctrl_groups *groups)
{
	for (size_t i = 0; i < groups->count; i++)
		if (is_orphan(groups, groups->group[i]))
			return true;
	return false;
}

void pms_groups_remove_orphans(struct pms_resctrl_groups *groups)
{
	for (size_t i = groups->count; i--;) {
		struct pms_resctrl_group *group = groups->group[i];

		if (is_orphan(groups, group) &&
		    !unlinkat(groups->fs->fd, group->path, AT_REMOVEDIR)) {
			groups->lost_any = true;
			pms_groups_forget(groups, group);
		}
	}
}

/* Groups are made under resctrl's exclusive lock, so no two owners draw the same time. */
static int take_token(struct pms_resctrl_groups *groups)
{
	uint64_t token = pms_now_ns();
	struct flock lock = byte_lock(F_RDLCK, token);

	if (fcntl(groups->fs->fd, F_OFD_SETLK, &lock))
		return pms_errno();
	groups->token = token;
	return 0;
}

int pms_groups_make(struct pms_resctrl_groups *groups, struct pms_resctrl_group *control,
		    struct pms_resctrl_group **made)
{
	int ret = groups->token ? 0 : take_token(groups);
	bool gained_member = control->gained_member;
	char path[PATH_MAX];

	if (ret < 0)
		return ret;
	snprintf(path, sizeof(path), "%s/mon_groups/pmustat-%d-%016" PRIx64 "-%u", control->path,
		 getpid(), groups->token, groups->made);
	if (mkdirat(groups->fs->fd, path, 0755))
		return pms_errno();
	groups->made++;
	*made = pms_groups_enter(groups, path, control);
	if (!*made) {
		unlinkat(groups->fs->fd, path, AT_REMOVEDIR);
		return -ENOMEM;
	}
	/* It brings no earlier traffic into the control group's figure. */
	control->gained_member = gained_member;
	(*made)->own = true;
	groups->own_count++;
	return 0;
}

void pms_groups_remove(struct pms_resctrl_groups *groups, struct pms_resctrl_group *group)
{
	unlinkat(groups->fs->fd, group->path, AT_REMOVEDIR);

	/* The control group's traffic included this group's, and now falls by that much. */
	for (size_t channel = 0; channel < pms_resctrl_channels(groups->fs); channel++) {
		const struct pms_resctrl_counter *part = &group->counter[channel];
		struct pms_resctrl_counter *whole = &group->control->counter[channel];

		if (!part->fault && part->raw <= whole->raw)
			whole->raw -= part->raw;
	}
	pms_groups_forget(groups, group);
}

void pms_groups_close(struct pms_resctrl_groups *groups)
{
	/* The groups are ours alone, so they are removed even if the lock cannot be had. */
	bool locked = groups->own_count && pms_resctrl_lock(groups->fs, LOCK_EX, CLOSE_WAIT_MS);

	while (groups->count) {
		struct pms_resctrl_group *group = groups->group[groups->count - 1];

		if (group->own)
			pms_groups_remove(groups, group);
		else
			pms_groups_forget(groups, group);
	}
	if (locked)
		pms_resctrl_lock(groups->fs, LOCK_UN, 0);
	free(groups->group);
}
