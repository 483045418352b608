// SPDX-License-Identifier: MIT
/* What the records of a tree of tasks show. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "sources/regions/signs.h"
#include "sources/tasks/tree.h"

/* One drain. What it finds stands only if no record was lost. */
struct drain {
	struct pms_task_tree *tree;
	uint64_t now_ns;
	bool dropped, root_dropped, no_memory;
	struct pms_tids parents;
};

static struct pms_exec *exec_of(const struct pms_task_tree *tree, int tid)
{
	for (size_t i = 0; i < tree->exec_count; i++)
		if (tree->exec[i].tid == tid)
			return &tree->exec[i];
	return NULL;
}

static void begin_exec(struct drain *drain, const struct pms_comm_record *comm)
{
	struct pms_task_tree *tree = drain->tree;
	struct pms_exec *exec;

	/* A thread that started during the attach may have two events. */
	if (exec_of(tree, comm->tid))
		return;
	if (pms_grow(&tree->exec, &tree->exec_capacity, tree->exec_count + 1, sizeof(*exec)) < 0) {
		drain->no_memory = true;
		return;
	}
	exec = &tree->exec[tree->exec_count++];
	*exec = (struct pms_exec){ .tid = comm->tid };
	memcpy(exec->name, comm->name, strnlen(comm->name, sizeof(exec->name) - 1));
}

static void end_exec(struct pms_task_tree *tree, struct pms_exec *exec)
{
	if (exec)
		*exec = tree->exec[--tree->exec_count];
}

/*
 * Every exec maps its program. When it leaves the task unfit to be traced, the kernel first takes
 * away the task's events, and records that as an exit.
 */
static void take_exit(struct drain *drain, const struct pms_task_record *task)
{
	struct pms_task_tree *tree = drain->tree;
	struct pms_exec *exec = exec_of(tree, task->tid);

	tree->last_exit = tree->latest;
	if (task->pid == tree->root)
		tree->root_exit = tree->latest;
	if (!exec)
		return;
	if (!tree->dropped && !drain->dropped)
		memcpy(tree->program, exec->name, sizeof(exec->name));
	drain->dropped = true;
	drain->root_dropped |= task->pid == tree->root;
	end_exec(tree, exec);
}

/* See pms_announce_idle(). The task's next name is its own. */
static void take_name(struct pms_task_tree *tree, const struct pms_comm_record *comm)
{
	bool lacks_library = !strcmp(comm->name, PMS_NO_LIBRARY_NAME);

	if (!tree->idle_tid && (lacks_library || !strcmp(comm->name, PMS_IDLE_NAME))) {
		tree->idle_tid = comm->tid;
		tree->lacks_library = lacks_library;
	} else if (comm->tid == tree->idle_tid && !*tree->idle_program) {
		memcpy(tree->idle_program, comm->name,
		       strnlen(comm->name, sizeof(tree->idle_program) - 1));
	}
}

static int list_mapping(struct pms_task_tree *tree, const struct pms_mapping_record *record)
{
	struct pms_mapping mapping = { .inode = record->inode };

	if (!record->inode)
		return 0;
	for (size_t i = 0; i < tree->mapping_count; i++)
		if (tree->mapping[i].inode == record->inode &&
		    !strcmp(tree->mapping[i].path, record->path))
			return 0;
	mapping.path = pms_arena_strdup(&tree->paths, record->path);
	return mapping.path ? pms_append(tree->mapping, tree->mapping_count, tree->mapping_capacity,
					 mapping)
			    : -ENOMEM;
}

static void take_record(void *context, const struct perf_event_header *record, uint64_t time_ns)
{
	const struct pms_task_record *task = (const void *)record;
	const struct pms_comm_record *comm = (const void *)record;
	struct drain *drain = context;
	struct pms_task_tree *tree = drain->tree;
	int own = tree->family.heads.count ? pms_family_take(&tree->family, record) : 1;

	drain->no_memory |= own < 0;
	if (own <= 0)
		return;
	tree->latest = (struct pms_sighting){ time_ns, drain->now_ns };
	switch (record->type) {
	case PERF_RECORD_FORK:
		tree->forked = true;
		tree->spawned |= task->pid == task->tid;
		tree->threaded |= task->pid == tree->root;
		if (tree->checks_parents && task->pid == task->tid)
			drain->no_memory |= pms_tids_add(&drain->parents, task->ppid) < 0;
		break;
	case PERF_RECORD_COMM:
		/* A whole CPU's records give no id to the tasks of an outer PID namespace. */
		if (comm->tid <= 0)
			break;
		if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC))
			take_name(tree, comm);
		else if (time_ns > tree->blind_ns)
			begin_exec(drain, comm);
		break;
	case PERF_RECORD_MMAP2:
		drain->no_memory |= list_mapping(tree, (const void *)record) < 0;
		__attribute__((fallthrough));
	case PERF_RECORD_MMAP:
		end_exec(tree, exec_of(tree, comm->tid));
		break;
	case PERF_RECORD_EXIT:
		take_exit(drain, task);
		break;
	default:
		break;
	}
}

/* The kernel throws away the rusage of such a parent's children. */
static void check_parents(struct pms_task_tree *tree, struct pms_tids *parents)
{
	int depth = parents->count && !tree->unwaited ? pms_proc_depth() : -1;

	pms_tids_sort(parents);
	for (size_t i = 0; depth >= 0 && i < parents->count; i++)
		tree->unwaited |= pms_ignores_children(depth, parents->tid[i]);
	free(parents->tid);
}

void pms_task_tree_drain(struct pms_task_tree *tree)
{
	struct drain drain = { .tree = tree, .now_ns = pms_now_ns() };

	pthread_mutex_lock(&tree->lock);
	if (pms_rings_drain(tree->ring, tree->ring_count, take_record, &drain) &&
	    !drain.no_memory) {
		tree->dropped |= drain.dropped;
		tree->root_dropped |= drain.root_dropped;
	} else {
		/* An exec whose mapping was lost would look like one that had none. */
		tree->overflowed = true;
		tree->exec_count = 0;
		tree->blind_ns = pms_now_ns();
	}
	check_parents(tree, &drain.parents);
	pthread_mutex_unlock(&tree->lock);
}
