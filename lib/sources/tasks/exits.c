// SPDX-License-Identifier: MIT
/* Noticing that the processes or threads of a target have exited. */
#include "sources/tasks/exits.h"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "events/open.h"
#include "host/tasks.h"

#define TICK_NS 20000000
/* A tick stops at this many that still run. */
#define MOST_RUNNING 64

/* A pidfd does not tell of a main thread's exit while other threads run. A mapped event does. */
static void watch_thread(struct pms_exit *task)
{
	task->fd = pms_open_encoding(
		&pms_user_dummy,
		&(struct pms_open){ .pid = task->id, .cpu = -1, .group_fd = -1, .disabled = true });
	if (task->fd == -ESRCH || (task->fd >= 0 && !pms_ring_map(&task->ring, task->fd, 0)))
		return;
	pms_close(task->fd);
	task->fd = pms_pidfd_open(task->id, true);
}

static int start_timer(struct pms_exits *exits, struct pms_scope *scope, pmustat_error *error)
{
	return exits->timer_fd < 0 ? pms_scope_timer(scope, TICK_NS, &exits->timer_fd, error) : 0;
}

int pms_exits_open(struct pms_exits *exits, struct pms_scope *scope, pmustat_error *error)
{
	const struct pmustat_meter_options *options = &scope->options;
	struct rlimit limit = { 0 };
	int ret = 0;

	getrlimit(RLIMIT_NOFILE, &limit);
	*exits = (struct pms_exits){ .timer_fd = -1,
				     .threads = options->target == PMUSTAT_TARGET_THREADS };
	exits->task = pms_arena_alloc(&scope->arena, options->id_count, sizeof(*exits->task));
	if (!exits->task)
		return pms_no_memory(error);
	while (!ret && exits->count < options->id_count) {
		struct pms_exit *task = &exits->task[exits->count];

		task->id = options->ids[exits->count++];
		/* The counters need descriptors more. */
		if (exits->count > limit.rlim_cur / 8)
			task->fd = -EMFILE;
		else if (exits->threads)
			watch_thread(task);
		else
			task->fd = pms_pidfd_open(task->id, false);
		if (task->fd >= 0)
			ret = pms_scope_watch_changes(scope, task->fd, error);
		else if (task->fd != -ESRCH)
			ret = start_timer(exits, scope, error);
	}
	return ret;
}

/* Without a descriptor, an id that is taken again within one tick goes unnoticed. */
void pms_exits_service(struct pms_exits *exits)
{
	if (!pms_timer_expired(exits->timer_fd))
		return;
	for (size_t i = exits->exited, running = 0; i < exits->count && running < MOST_RUNNING;
	     i++) {
		if (exits->task[i].fd >= 0 || exits->task[i].fd == -ESRCH)
			continue;
		if (pms_task_has_exited(exits->task[i].id, exits->threads))
			exits->task[i].fd = -ESRCH;
		else
			running++;
	}
}

bool pms_exits_are_done(struct pms_exits *exits)
{
	for (; exits->exited < exits->count; exits->exited++) {
		int fd = exits->task[exits->exited].fd;

		if (fd != -ESRCH && poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 0) <= 0)
			return false;
	}
	return true;
}

void pms_exits_close(struct pms_exits *exits)
{
	for (size_t i = 0; i < exits->count; i++) {
		pms_ring_unmap(&exits->task[i].ring);
		pms_close(exits->task[i].fd);
	}
	pms_close(exits->timer_fd);
}
