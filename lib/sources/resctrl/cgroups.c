// SPDX-License-Identifier: MIT
/*
 * A live tree of cgroups, with a monitor for each that is reported.
 *
 * Their threads are listed afresh at every gathering. inotify only brings the next one forward, and
 * tells of threads that came and went in between; a cgroup that it does not cover is still
 * followed.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "sources/cgroup/tree.h"
#include "sources/resctrl/targets.h"

/* The id of the cgroup that holds the whole machine, which a namespace's root does not. */
#define MACHINE_CGROUP_ID 1

/* Our side of one cgroup, under its key. */
struct branch {
	uint64_t id; /* 0 if there is none */
	uint64_t gathering;
	uint32_t monitor; /* that its threads belong to, or PMS_NONE */
	bool owns_monitor;
	bool newborn; /* made during the run, and not yet seen with a thread */
	int threads_fd, watch;
};

struct forest {
	struct pms_resctrl_target target;
	struct pms_cgroups *cgroups;
	struct branch *branch;
	size_t capacity;
	uint64_t gathering, generation;

	int notify_fd;
	uint64_t watches_left;
	struct stir {
		int watch;
		bool written; /* to a list of threads, rather than a change in cgroup.events */
	} * stir;
	size_t stir_count, stir_capacity;
};

static struct forest *forest_of(const struct pms_tracker *tracker)
{
	return (struct forest *)tracker->target;
}

static int take_event(struct forest *forest, const struct inotify_event *event)
{
	const char *name = event->len ? event->name : "";
	bool written = !strcmp(name, "cgroup.procs") ||
		       !strcmp(name, pms_cgroups_thread_file(forest->cgroups));

	if (!written && strcmp(name, "cgroup.events") != 0)
		return 0;
	if (pms_grow(&forest->stir, &forest->stir_capacity, forest->stir_count + 1,
		     sizeof(*forest->stir)) < 0)
		return -ENOMEM;
	forest->stir[forest->stir_count++] = (struct stir){ event->wd, written };
	return 0;
}

static int take_events(struct forest *forest)
{
	alignas(struct inotify_event) char buffer[8192];
	const struct inotify_event *event;
	ssize_t length;
	int ret = 0;

	while (forest->notify_fd >= 0 &&
	       (length = read(forest->notify_fd, buffer, sizeof(buffer))) > 0)
		for (char *at = buffer; !ret && at < buffer + length;
		     at += sizeof(*event) + event->len) {
			event = (const struct inotify_event *)at;
			ret = take_event(forest, event);
		}
	return ret;
}

static int compare_stirs(const void *a, const void *b)
{
	const struct stir *first = a, *second = b;

	return first->watch != second->watch ? first->watch - second->watch
					     : first->written - second->written;
}

static bool was_stirred(const struct forest *forest, const struct branch *branch, bool written)
{
	return forest->stir_count &&
	       bsearch(&(struct stir){ branch->watch, written }, forest->stir, forest->stir_count,
		       sizeof(*forest->stir), compare_stirs);
}

/* The root monitor's threads are simply those in none of our groups: they need no list. */
static bool is_listed(const struct branch *branch)
{
	return branch->monitor != PMS_NONE && branch->monitor != PMS_ROOT;
}

static void cut(struct forest *forest, struct pms_tracker *tracker, struct branch *branch)
{
	if (branch->newborn && pmustat_monitor_exists(&tracker->tree, branch->monitor))
		pms_tally_doubt(tracker, branch->monitor, PMS_ROOT, PMS_DOUBT_MOVED);
	if (branch->owns_monitor)
		pms_tracker_remove(tracker, branch->monitor);
	if (branch->watch >= 0) {
		inotify_rm_watch(forest->notify_fd, branch->watch);
		forest->watches_left++;
	}
	pms_close(branch->threads_fd);
	branch->id = 0;
}

static int graft(struct forest *forest, struct pms_tracker *tracker, uint32_t key)
{
	const struct pms_cgroup_node *node = forest->cgroups->node[key];
	uint32_t parent = forest->cgroups->tree.monitors[key].parent;
	struct branch branch = {
		.id = node->cgroup.id,
		.monitor = parent == PMS_NONE ? PMS_NONE : forest->branch[parent].monitor,
		.newborn = forest->gathering > 1,
		.threads_fd = -1,
		.watch = -1,
	};

	if (node->shown && node->cgroup.id == MACHINE_CGROUP_ID) {
		tracker->machine = true;
		branch.monitor = PMS_ROOT;
	} else if (node->shown) {
		if (pms_tracker_add(tracker, branch.monitor == PMS_NONE ? PMS_ROOT : branch.monitor,
				    &branch.monitor) < 0)
			return -ENOMEM;
		branch.owns_monitor = true;
	}
	if (is_listed(&branch) && forest->watches_left) {
		branch.watch = pms_notify_add(forest->notify_fd, forest->cgroups->mount_fd,
					      node->directory, IN_MODIFY);
		forest->watches_left -= branch.watch >= 0;
	}
	forest->branch[key] = branch;
	return 0;
}

struct listing {
	struct pms_members *members;
	struct branch *branch;
};

static int add_thread(void *context, int tid)
{
	const struct listing *listing = context;

	listing->branch->newborn = false;
	return pms_members_add(listing->members, tid, listing->branch->monitor);
}

static int list_threads(struct forest *forest, struct pms_tracker *tracker, uint32_t key)
{
	const struct pms_cgroups *cgroups = forest->cgroups;
	const char *directory = cgroups->node[key]->directory;
	struct branch *branch = &forest->branch[key];
	int ret;

	if (branch->threads_fd < 0) {
		char path[PATH_MAX + NAME_MAX];

		snprintf(path, sizeof(path), "%s/%s", *directory ? directory : ".",
			 pms_cgroups_thread_file(cgroups));
		branch->threads_fd = openat(cgroups->mount_fd, path, O_RDONLY | O_CLOEXEC);
	}
	if (branch->threads_fd < 0)
		return errno == ENOENT || errno == ENODEV ? 0 : pms_errno();
	ret = pms_read_tids(branch->threads_fd, add_thread,
			    &(struct listing){ &tracker->members, branch });

	/* Cgroup v1 gives an open file the same list again for a second. */
	if (cgroups->mount->v1) {
		close(branch->threads_fd);
		branch->threads_fd = -1;
	}
	pms_resctrl_keep(tracker->fs, &branch->threads_fd);
	return ret == -ENODEV ? 0 : ret;
}

static int gather_branch(struct forest *forest, struct pms_tracker *tracker, uint32_t key)
{
	const struct pms_cgroup_node *node = forest->cgroups->node[key];
	struct branch *branch = &forest->branch[key];
	struct pms_monitor_facts *facts;

	if (branch->id && branch->id != node->cgroup.id)
		cut(forest, tracker, branch);
	if (!branch->id && graft(forest, tracker, key) < 0)
		return -ENOMEM;
	branch->gathering = forest->gathering;
	if (!is_listed(branch))
		return 0;

	/* cgroup.events changes when a cgroup empties, too, which is no cause for doubt. */
	facts = &tracker->facts[branch->monitor];
	facts->disturbed |= was_stirred(forest, branch, true) ||
			    (!facts->populated && was_stirred(forest, branch, false));
	if (!node->dead)
		return list_threads(forest, tracker, key);
	facts->disturbed |= branch->newborn && !facts->populated;
	branch->newborn = false;
	return 0;
}

static int gather(struct pms_resctrl_target *target, struct pms_tracker *tracker)
{
	struct forest *forest = (struct forest *)target;
	int ret = take_events(forest);

	if (ret < 0 || pms_grow(&forest->branch, &forest->capacity, forest->cgroups->tree.used,
				sizeof(*forest->branch)) < 0)
		return -ENOMEM;
	if (forest->stir_count)
		qsort(forest->stir, forest->stir_count, sizeof(*forest->stir), compare_stirs);
	forest->gathering++;
	forest->generation = forest->cgroups->generation;
	tracker->members.count = 0;
	for (const struct pms_cgroup_node *node = pms_cgroups_root(forest->cgroups); node;
	     node = pms_cgroups_next(forest->cgroups, node)) {
		ret = gather_branch(forest, tracker, node->cgroup.key);
		if (ret < 0)
			return ret;
	}
	for (size_t key = 0; key < forest->capacity; key++)
		if (forest->branch[key].id && forest->branch[key].gathering != forest->gathering)
			cut(forest, tracker, &forest->branch[key]);
	forest->stir_count = 0;
	return 0;
}

static void close_forest(struct pms_resctrl_target *target)
{
	struct forest *forest = (struct forest *)target;

	for (size_t key = 0; key < forest->capacity; key++)
		if (forest->branch[key].id)
			pms_close(forest->branch[key].threads_fd);
	pms_close(forest->notify_fd);
	free(forest->branch);
	free(forest->stir);
	free(forest);
}

int pms_resctrl_cgroups_open(struct pms_tracker *tracker, struct pms_scope *scope,
			     pmustat_error *error)
{
	struct forest *forest = malloc(sizeof(*forest));
	int ret;

	if (!forest)
		return pms_no_memory(error);
	*forest = (struct forest){ .target = { .gather = gather, .close = close_forest },
				   .cgroups = scope->cgroups,
				   .notify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC) };
	tracker->target = &forest->target;
	pms_quiet_open(&tracker->quiet, tracker->fs);
	pms_cgroups_keep_deep(scope->cgroups);
	ret = pms_cgroups_scan(scope->cgroups, pms_cgroups_root(scope->cgroups));
	if (ret < 0)
		return pms_fail_system(error, ret, "cannot read the cgroups in %s",
				       scope->cgroups->mount->point);
	if (forest->notify_fd < 0)
		return 0;

	/* All of a user's programs share this limit, and the cgroup tree may take half. */
	pms_read_u64(scope->host->root_fd, "proc/sys/fs/inotify/max_user_watches",
		     &forest->watches_left);
	forest->watches_left /= 4;
	return pms_scope_watch(scope, forest->notify_fd, error);
}

int pms_resctrl_cgroups_changed(struct pms_tracker *tracker)
{
	struct forest *forest = forest_of(tracker);
	int ret = take_events(forest);

	return ret < 0 ? ret
		       : forest->stir_count || forest->generation != forest->cgroups->generation;
}

uint32_t pms_resctrl_cgroups_monitor(const struct pms_tracker *tracker, size_t position)
{
	const struct forest *forest = forest_of(tracker);

	return forest->branch[forest->cgroups->report[position]->key].monitor;
}
