// SPDX-License-Identifier: MIT
/* A command, processes or threads, as one monitor. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "events/open.h"
#include "sources/resctrl/targets.h"
#include "sources/ring.h"

#define RING_SIZE (8 << 10)
#define LONGEST_LIST (64 << 20)

struct tasks {
	struct pms_resctrl_target target;
	uint32_t monitor;
	const int *ids;
	size_t id_count;
	int only_id;
	bool processes; /* the ids stand for all their threads */
	bool gathered;
	bool self;
	uint64_t opened_boot_ns;
	struct pms_ring ring; /* of the calling thread's forks; it has no page if that failed */
};

/* proc(5): starttime, in clock ticks since boot, is the 20th field after the name. */
static bool started_by(const struct pms_tracker *tracker, int tid, uint64_t boot_ns)
{
	char path[64], text[1024];
	const char *field;

	snprintf(path, sizeof(path), "proc/%d/task/%d/stat", tid, tid);
	if (pms_read_text(tracker->fs->root_fd, path, text, sizeof(text)) < 0)
		return false;
	field = strrchr(text, ')');
	for (int skipped = 0; field && skipped < 20; skipped++)
		field = strchr(field + 1, ' ');
	return field && strtoull(field, NULL, 10) <= boot_ns / (1000000000 / sysconf(_SC_CLK_TCK));
}

static bool is_same_thread(struct pms_resctrl_target *target, struct pms_tracker *tracker, int tid)
{
	(void)target;
	return started_by(tracker, tid, tracker->placement.placed_boot_ns);
}

static int add_thread(void *context, const char *name, unsigned char type)
{
	struct pms_tracker *tracker = context;
	int tid = pms_number_after(name, "", INT_MAX);

	(void)type;
	if (tid < 0)
		return 0;
	return pms_members_add(&tracker->members, tid, ((struct tasks *)tracker->target)->monitor);
}

static int add_process(struct pms_tracker *tracker, int pid)
{
	char path[32];
	int ret;

	snprintf(path, sizeof(path), "proc/%d/task", pid);
	ret = pms_walk_dir(tracker->fs->root_fd, path, add_thread, tracker);
	return ret == -ENOENT || ret == -ESRCH ? 0 : ret;
}

/* A child is otherwise found in our group, from which another program may have taken it first. */
static int add_children(const struct tasks *tasks, struct pms_tracker *tracker, int tid)
{
	char path[64], *text, *at, *end;
	size_t length;
	int ret, pid;

	snprintf(path, sizeof(path), "proc/%d/task/%d/children", tid, tid);
	ret = pms_read_file(tracker->fs->root_fd, path, LONGEST_LIST, &text, &length);
	if (ret < 0)
		return pms_transient(ret);
	for (at = text; !ret && (pid = (int)strtol(at, &end, 10)) > 0; at = end)
		if (!pms_members_find(&tracker->locator.known, pid) &&
		    (tasks->target.from_start || !started_by(tracker, pid, tasks->opened_boot_ns)))
			ret = add_process(tracker, pid);
	free(text);
	return ret;
}

static int add_descendants(const struct tasks *tasks, struct pms_tracker *tracker)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < tracker->members.count; i++)
		ret = add_children(tasks, tracker, tracker->members.member[i].tid);
	return ret;
}

static void find_fork(void *forked, const struct perf_event_header *record, uint64_t time_ns)
{
	(void)time_ns;
	*(bool *)forked |= record->type == PERF_RECORD_FORK;
}

/* What the calling thread starts has its id, and may have exited before it could be moved. */
static void check_forks(struct tasks *tasks, struct pms_tracker *tracker)
{
	bool forked = false;

	if (!tasks->ring.page || !pms_rings_drain(&tasks->ring, 1, find_fork, &forked))
		pms_tally_note(tracker, tasks->monitor, PMS_CAVEAT_FORKS_UNSEEN);
	else if (forked)
		pms_tally_note(tracker, tasks->monitor, PMS_CAVEAT_MOVED);
}

static void watch_forks(struct pms_ring *ring)
{
	const struct pms_open how = { .cpu = -1, .group_fd = -1, .forks = true };
	int fd = pms_open_encoding(&pms_user_dummy, &how);

	if (fd >= 0 && pms_ring_map(ring, fd, RING_SIZE) < 0)
		close(fd);
}

/*
 * Members are remembered: a descendant is known only by having been in our group, and another tool
 * may since have moved it. Processes are listed again, for threads made before their parent moved.
 */
static int gather(struct pms_resctrl_target *target, struct pms_tracker *tracker)
{
	struct tasks *tasks = (struct tasks *)target;
	bool first = !tasks->gathered;
	int ret = 0;

	for (size_t i = 0; tracker->placement.placed_boot_ns && i < tracker->members.count; i++)
		tracker->members.member[i].remembered = true;
	for (size_t i = 0; !ret && i < tasks->id_count; i++) {
		int id = tasks->ids[i];

		if (tasks->processes &&
		    (first || (target->adopts && is_same_thread(target, tracker, id))))
			ret = add_process(tracker, id);
		else if (first)
			ret = pms_members_add(&tracker->members, id, tasks->monitor);
	}
	if (tasks->self)
		check_forks(tasks, tracker);
	pms_members_sort(&tracker->members);
	if (!ret && target->adopts && tracker->changes.reassigned) {
		ret = add_descendants(tasks, tracker);
		pms_members_sort(&tracker->members);
	}
	/* Only the lists of our groups show which members have exited. */
	pms_changes_assume(&tracker->changes);
	tasks->gathered = true;
	return ret;
}

static void close_tasks(struct pms_resctrl_target *target)
{
	struct pms_ring *ring = &((struct tasks *)target)->ring;

	if (ring->page)
		close(ring->fd);
	pms_ring_unmap(ring);
	free(target);
}

int pms_resctrl_tasks_open(struct pms_tracker *tracker, const struct pms_scope *scope,
			   uint32_t *monitor)
{
	const struct pmustat_meter_options *options = &scope->options;
	bool command = options->target == PMUSTAT_TARGET_COMMAND;
	bool self = options->target == PMUSTAT_TARGET_SELF;
	struct tasks *tasks;

	if (pms_tracker_add(tracker, PMS_ROOT, monitor) < 0 || !(tasks = malloc(sizeof(*tasks))))
		return -ENOMEM;
	*tasks = (struct tasks){
		.target = { .gather = gather,
			    .is_same_thread = is_same_thread,
			    .close = close_tasks,
			    .adopts = !options->no_inherit && !self,
			    .from_start = command },
		.monitor = *monitor,
		.ids = options->ids,
		.id_count = options->id_count,
		.processes = command || options->target == PMUSTAT_TARGET_PROCESSES,
		.self = self,
		.opened_boot_ns = pms_clock_ns(CLOCK_BOOTTIME),
	};
	if (self)
		watch_forks(&tasks->ring);
	if (command || self) {
		tasks->only_id =
			command ? pmustat_command_pid(options->command) : syscall(SYS_gettid);
		tasks->ids = &tasks->only_id;
		tasks->id_count = 1;
	}
	tracker->target = &tasks->target;
	pms_changes_open(&tracker->changes, &tracker->groups);
	return 0;
}
