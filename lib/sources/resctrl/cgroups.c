// SPDX-License-Identifier: MIT
/*
 * A live tree of cgroups, with a monitor for each that is reported.
 *
 * Their threads are listed afresh at every scan. inotify only brings the next one forward, and
 * tells of threads that came and went in between; a cgroup that it does not cover is still
 * followed.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "host/tasks.h"
#include "sources/cgroup/tree.h"
#include "sources/resctrl/targets.h"
#include "sources/resctrl/visitors.h"

/* The id of the cgroup that holds the whole machine, which a namespace's root does not. */
#define MACHINE_CGROUP_ID 1

/* What we keep for one cgroup, by its key. */
struct watched_cgroup {
	uint64_t id; /* 0 if there is none */
	uint64_t scan;
	uint32_t monitor; /* that its threads belong to, or PMS_NONE */
	bool owns_monitor;
	bool never_used; /* made during the run, and not yet seen with a thread */
	int threads_fd, watch;
};

struct cgroups_target {
	struct pms_resctrl_target target;
	struct pms_cgroups *cgroups;
	struct watched_cgroup *watched;
	size_t capacity;
	uint64_t scan, generation;
	struct pms_visitors visitors;

	int notify_fd;
	uint64_t watches_left;
	struct file_event {
		int watch;
		bool written; /* to a list of threads, rather than a change in cgroup.events */
	} * event;
	size_t event_count, event_capacity;
};

static struct cgroups_target *target_of(const struct pms_tracker *tracker)
{
	return (struct cgroups_target *)tracker->target;
}

static int take_event(void *context, const struct inotify_event *event)
{
	struct cgroups_target *self = context;
	const char *name = event->len ? event->name : "";
	bool written = !strcmp(name, "cgroup.procs") ||
		       !strcmp(name, pms_cgroups_thread_file(self->cgroups));

	if (!written && strcmp(name, "cgroup.events") != 0)
		return 0;
	return pms_append(self->event, self->event_count, self->event_capacity,
			  (struct file_event){ event->wd, written });
}

static int compare_events(const void *a, const void *b)
{
	const struct file_event *first = a, *second = b;

	return first->watch != second->watch ? first->watch - second->watch
					     : first->written - second->written;
}

static bool had_event(const struct cgroups_target *self, const struct watched_cgroup *watched,
		      bool written)
{
	return self->event_count &&
	       bsearch(&(struct file_event){ watched->watch, written }, self->event,
		       self->event_count, sizeof(*self->event), compare_events);
}

/* The root monitor's threads are simply those in none of our groups: they need no list. */
static bool is_listed(const struct watched_cgroup *watched)
{
	return watched->monitor != PMS_NONE && watched->monitor != PMS_ROOT;
}

static void remove_cgroup(struct cgroups_target *self, struct pms_tracker *tracker,
			  struct watched_cgroup *watched)
{
	if (watched->never_used &&
	    pmustat_monitor_exists(&tracker->monitors.tree, watched->monitor))
		pms_tally_note_path(tracker, watched->monitor, PMS_ROOT, PMS_CAVEAT_MOVED);
	if (watched->owns_monitor)
		pms_tracker_remove(tracker, watched->monitor);
	if (watched->watch >= 0) {
		inotify_rm_watch(self->notify_fd, watched->watch);
		self->watches_left++;
	}
	pms_close(watched->threads_fd);
	watched->id = 0;
}

static int add_cgroup(struct cgroups_target *self, struct pms_tracker *tracker, uint32_t key)
{
	const struct pms_cgroup_node *node = self->cgroups->node[key];
	uint32_t parent = self->cgroups->tree.monitors[key].parent;
	struct watched_cgroup watched = {
		.id = node->cgroup.id,
		.monitor = parent == PMS_NONE ? PMS_NONE : self->watched[parent].monitor,
		.never_used = self->scan > 1,
		.threads_fd = -1,
		.watch = -1,
	};

	if (node->shown && node->cgroup.id == MACHINE_CGROUP_ID) {
		tracker->machine = true;
		watched.monitor = PMS_ROOT;
	} else if (node->shown) {
		if (pms_tracker_add(tracker,
				    watched.monitor == PMS_NONE ? PMS_ROOT : watched.monitor,
				    &watched.monitor) < 0)
			return -ENOMEM;
		watched.owns_monitor = true;
	}
	if (is_listed(&watched) && self->watches_left) {
		watched.watch = pms_notify_add(self->notify_fd, self->cgroups->mount_fd,
					       node->directory, IN_MODIFY);
		self->watches_left -= watched.watch >= 0;
	}
	self->watched[key] = watched;
	return 0;
}

struct listing {
	struct pms_members *members;
	struct watched_cgroup *watched;
};

static int add_thread(void *context, int tid)
{
	const struct listing *listing = context;

	listing->watched->never_used = false;
	return pms_members_add(listing->members, tid, listing->watched->monitor);
}

static int list_threads(struct cgroups_target *self, struct pms_tracker *tracker, uint32_t key)
{
	const struct pms_cgroups *cgroups = self->cgroups;
	const char *directory = cgroups->node[key]->directory;
	struct watched_cgroup *watched = &self->watched[key];
	int ret;

	if (watched->threads_fd < 0) {
		char path[PATH_MAX + NAME_MAX];

		snprintf(path, sizeof(path), "%s/%s", *directory ? directory : ".",
			 pms_cgroups_thread_file(cgroups));
		watched->threads_fd = openat(cgroups->mount_fd, path, O_RDONLY | O_CLOEXEC);
	}
	if (watched->threads_fd < 0)
		return errno == ENOENT || errno == ENODEV ? 0 : pms_errno();
	ret = pms_read_tids(watched->threads_fd, add_thread,
			    &(struct listing){ &tracker->members, watched });
	cgroups->node[key]->monitored |= watched->owns_monitor && !watched->never_used;

	/* Cgroup v1 gives an open file the same list again for a second. */
	if (cgroups->mount->v1) {
		close(watched->threads_fd);
		watched->threads_fd = -1;
	}
	pms_resctrl_keep(tracker->fs, &watched->threads_fd);
	return ret == -ENODEV ? 0 : ret;
}

static int update_cgroup(struct cgroups_target *self, struct pms_tracker *tracker, uint32_t key)
{
	const struct pms_cgroup_node *node = self->cgroups->node[key];
	struct watched_cgroup *watched = &self->watched[key];
	bool populated;

	if (watched->id && watched->id != node->cgroup.id)
		remove_cgroup(self, tracker, watched);
	if (!watched->id && add_cgroup(self, tracker, key) < 0)
		return -ENOMEM;
	watched->scan = self->scan;
	if (!is_listed(watched))
		return 0;

	/* cgroup.events also changes when a cgroup empties, which loses nothing. */
	populated = tracker->ids.demand[watched->monitor].populated;
	if (had_event(self, watched, true) || (!populated && (had_event(self, watched, false) ||
							      (node->dead && watched->never_used))))
		pms_tally_thread_came(tracker, watched->monitor);
	if (!node->dead)
		return list_threads(self, tracker, key);
	watched->never_used = false;
	return 0;
}

/* Returns whether any cgroup of the tree may be the visitor's. */
static bool note_visit(const struct cgroups_target *self, struct pms_tracker *tracker,
		       const struct pms_visitor *visitor)
{
	bool found = false;

	for (const struct pms_cgroup_node *node = pms_cgroups_root(self->cgroups); node;
	     node = pms_cgroups_next(self->cgroups, node)) {
		const struct watched_cgroup *watched = &self->watched[node->cgroup.key];

		if (!pms_visitor_is_in(&self->visitors, visitor, node->directory))
			continue;
		found = true;
		if (is_listed(watched) && !self->visitors.any_gone)
			tracker->tallies.caveats[watched->monitor].came_from_seen = true;
		pms_tally_note_move(tracker, visitor->from,
				    is_listed(watched) ? watched->monitor : PMS_ROOT);
	}
	return found;
}

/* A cgroup that the tree lacks is outside it, or came and went below one that it has. */
static void note_visitors(struct cgroups_target *self, struct pms_tracker *tracker)
{
	for (size_t i = 0; i < self->visitors.count; i++) {
		struct pms_visitor *visitor = &self->visitors.visitor[i];
		bool found;

		if (!pmustat_monitor_exists(&tracker->monitors.tree, visitor->from))
			visitor->from = PMS_ROOT;
		while (!(found = note_visit(self, tracker, visitor)) && pms_visitor_climb(visitor))
			;
		if (!found)
			pms_tally_note_move(tracker, visitor->from, PMS_ROOT);
	}
	if (self->visitors.lost)
		pms_tally_note_all(tracker, PMS_CAVEAT_MOVED);
	pms_visitors_clear(&self->visitors);
}

static int gather(struct pms_resctrl_target *target, struct pms_tracker *tracker)
{
	struct cgroups_target *self = (struct cgroups_target *)target;
	int ret = pms_read_inotify(self->notify_fd, take_event, self);

	if (ret < 0 || pms_grow(&self->watched, &self->capacity, self->cgroups->tree.used,
				sizeof(*self->watched)) < 0)
		return -ENOMEM;
	if (self->event_count)
		qsort(self->event, self->event_count, sizeof(*self->event), compare_events);
	pms_visitors_find(&self->visitors, tracker);
	self->scan++;
	self->generation = self->cgroups->generation;
	tracker->members.count = 0;
	for (const struct pms_cgroup_node *node = pms_cgroups_root(self->cgroups); node;
	     node = pms_cgroups_next(self->cgroups, node)) {
		ret = update_cgroup(self, tracker, node->cgroup.key);
		if (ret < 0)
			return ret;
	}
	note_visitors(self, tracker);
	for (size_t key = 0; key < self->capacity; key++)
		if (self->watched[key].id && self->watched[key].scan != self->scan)
			remove_cgroup(self, tracker, &self->watched[key]);
	self->event_count = 0;
	return 0;
}

static void close_target(struct pms_resctrl_target *target)
{
	struct cgroups_target *self = (struct cgroups_target *)target;

	for (size_t key = 0; key < self->capacity; key++)
		if (self->watched[key].id)
			pms_close(self->watched[key].threads_fd);
	pms_close(self->notify_fd);
	pms_visitors_close(&self->visitors);
	free(self->watched);
	free(self->event);
	free(self);
}

int pms_resctrl_cgroups_open(struct pms_tracker *tracker, struct pms_scope *scope,
			     pmustat_error *error)
{
	struct cgroups_target *self = malloc(sizeof(*self));
	int ret;

	if (!self)
		return pms_no_memory(error);
	*self = (struct cgroups_target){ .target = { .gather = gather, .close = close_target },
					 .cgroups = scope->cgroups,
					 .notify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC) };
	tracker->target = &self->target;
	pms_changes_open(&tracker->changes, &tracker->groups);
	if (!scope->cgroups->mount->v1)
		pms_migrations_open(&self->visitors.migrations, scope);
	self->visitors.same_root =
		pms_cgroups_root(scope->cgroups)->cgroup.id == MACHINE_CGROUP_ID &&
		pms_is_in_namespace(PMS_FIRST_CGROUP_NAMESPACE);
	pms_cgroups_keep_deep(scope->cgroups);
	ret = pms_cgroups_scan(scope->cgroups, pms_cgroups_root(scope->cgroups));
	if (ret < 0)
		return pms_fail_system(error, ret, "cannot read the cgroups in %s",
				       scope->cgroups->mount->point);
	if (self->notify_fd < 0)
		return 0;

	/* All of a user's programs share this limit, and the cgroup tree may take half. */
	pms_read_u64(scope->host->root_fd, "proc/sys/fs/inotify/max_user_watches",
		     &self->watches_left);
	self->watches_left /= 4;
	return pms_scope_watch(scope, self->notify_fd, error);
}

int pms_resctrl_cgroups_changed(struct pms_tracker *tracker)
{
	struct cgroups_target *self = target_of(tracker);
	int ret = pms_read_inotify(self->notify_fd, take_event, self);

	pms_scope_clear_changes(self->cgroups->scope);
	if (ret < 0)
		return ret;
	return pms_visitors_find(&self->visitors, tracker) || self->event_count ||
	       self->generation != self->cgroups->generation;
}

const struct pms_migrations *pms_resctrl_cgroups_migrations(const struct pms_tracker *tracker)
{
	return &target_of(tracker)->visitors.migrations;
}

uint32_t pms_resctrl_cgroups_monitor(const struct pms_tracker *tracker, size_t position)
{
	const struct cgroups_target *self = target_of(tracker);

	return self->watched[self->cgroups->report[position]->key].monitor;
}
