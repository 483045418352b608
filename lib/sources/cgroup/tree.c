// SPDX-License-Identifier: MIT
// The nodes of the live cgroup tree: adding them, marking them dead and freeing them.
#include "sources/cgroup/tree.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "sources/cgroup/watch.h"

#define NONE PMUSTAT_MONITOR_NONE
#define ROOT PMUSTAT_MONITOR_ROOT

/* In one interval, at most this many matches that were never counted get a row that says so. */
#define UNSEEN_MATCHES 1000

static int compare_ids(const void *a, const void *b)
{
	const struct pms_cgroup *x = a, *y = b;

	return (x->id > y->id) - (x->id < y->id);
}

struct pms_cgroup_node *pms_cgroups_find(const struct pms_cgroups *cgroups, uint64_t id)
{
	void **found = tfind(&(struct pms_cgroup){ .id = id }, &cgroups->by_id, compare_ids);

	return found ? *found : NULL;
}

static struct pms_cgroup_node *node_at(const struct pms_cgroups *cgroups, uint32_t key)
{
	return key == NONE ? NULL : cgroups->node[key];
}

struct pms_cgroup_node *pms_cgroups_next(const struct pms_cgroups *cgroups,
					 const struct pms_cgroup_node *node)
{
	return node_at(cgroups, pmustat_monitor_next(&cgroups->tree, ROOT, node->cgroup.key));
}

struct pms_cgroup_node *pms_cgroups_parent(const struct pms_cgroups *cgroups,
					   const struct pms_cgroup_node *node)
{
	return node_at(cgroups, cgroups->tree.monitors[node->cgroup.key].parent);
}

static int resize(void *array, size_t had, size_t needed, size_t size)
{
	return pms_grow(array, &had, needed, size);
}

static int make_room(struct pms_cgroups *cgroups)
{
	struct pmustat_monitor_tree *tree = &cgroups->tree;
	size_t had = tree->capacity, capacity = had ? 2 * had : 64;

	if (tree->count < had)
		return 0;
	if (resize(&cgroups->node, had, capacity, sizeof(*cgroups->node)) < 0 ||
	    resize(&cgroups->slots, had, capacity, sizeof(*cgroups->slots)) < 0 ||
	    resize(&tree->monitors, had, capacity, sizeof(*tree->monitors)) < 0)
		return -ENOMEM;
	pmustat_monitor_grow(tree, tree->monitors, capacity);
	return 0;
}

static struct pms_cgroup_node *new_node(const struct pms_cgroups *cgroups,
					const struct pms_cgroup_node *parent, uint64_t id,
					const char *name)
{
	const char *prefix = cgroups->mount->prefix;
	const char *above = parent && parent->cgroup.key != ROOT ? parent->text : prefix;
	struct pms_cgroup_node *node = calloc(1, sizeof(*node) + strlen(above) + strlen(name) + 2);
	char *end;

	if (!node)
		return NULL;
	end = stpcpy(node->text, above);
	if (parent || !*prefix)
		*end++ = '/';
	node->name = end;
	node->directory = parent ? node->text + strlen(prefix) + 1 : ".";
	node->cgroup.path = node->text;
	node->cgroup.path_length = stpcpy(end, name) - node->text;
	node->cgroup.id = id;
	node->watch = -1;
	pms_cgroups_classify(cgroups, parent, node);
	return node;
}

static int insert(struct pms_cgroups *cgroups, struct pms_cgroup_node *node, uint32_t key)
{
	void **entry = tsearch(node, &cgroups->by_id, compare_ids);

	node->cgroup.key = key;
	cgroups->node[key] = node;
	cgroups->slots[key] = PMUSTAT_SLOT_NONE;
	cgroups->generation++;
	node->waiting = node->levels && !node->dead;
	if (node->waiting && node->top && !cgroups->pattern_count)
		TAILQ_INSERT_HEAD(&cgroups->waiting, node, queue);
	else if (node->waiting)
		TAILQ_INSERT_TAIL(&cgroups->waiting, node, queue);
	if (!entry)
		return -ENOMEM;
	*entry = node; /* a dead node has this id if the cgroup was renamed */
	return 0;
}

int pms_cgroups_init_tree(struct pms_cgroups *cgroups)
{
	struct pms_cgroup_node *root;
	struct stat status;

	TAILQ_INIT(&cgroups->waiting);
	if (fstat(cgroups->mount_fd, &status))
		return pms_errno();
	root = make_room(cgroups) < 0 ? NULL : new_node(cgroups, NULL, status.st_ino, "");
	if (!root)
		return -ENOMEM;
	pmustat_monitor_init(&cgroups->tree, cgroups->tree.monitors, cgroups->tree.capacity);
	cgroups->stale = true;
	return insert(cgroups, root, ROOT);
}

void pms_cgroups_free_tree(struct pms_cgroups *cgroups)
{
	pms_clear_index(&cgroups->by_id);
	for (uint32_t key = 0; key < cgroups->tree.used; key++)
		free(cgroups->node[key]);
	free(cgroups->node);
	free(cgroups->slots);
	free(cgroups->tree.monitors);
}

bool pms_cgroups_descends(const struct pms_cgroups *cgroups, const struct pms_cgroup_node *node)
{
	return node->levels > 1 || node->on_way || (cgroups->deep && node->inside);
}

int pms_cgroups_add(struct pms_cgroups *cgroups, struct pms_cgroup_node *parent, uint64_t id,
		    const char *name, struct pms_cgroup_node **node)
{
	struct pms_cgroup_node *child = pms_cgroups_find(cgroups, id);

	*node = NULL;
	if (child && !child->dead && !strcmp(child->name, name)) {
		*node = child;
		return 0;
	}
	if (!pms_cgroups_descends(cgroups, parent))
		return 0;

	child = make_room(cgroups) < 0 ? NULL : new_node(cgroups, parent, id, name);
	if (!child)
		return -ENOMEM;
	if (!child->levels && !child->on_way && !(cgroups->deep && child->inside)) {
		free(child);
		return 0;
	}
	child->dead = parent->dead;
	*node = child;
	return insert(cgroups, child, pmustat_monitor_add(&cgroups->tree, parent->cgroup.key));
}

static void stop_waiting(struct pms_cgroups *cgroups, struct pms_cgroup_node *node)
{
	if (node->waiting)
		TAILQ_REMOVE(&cgroups->waiting, node, queue);
	node->waiting = false;
}

void pms_cgroups_set_slot(struct pms_cgroups *cgroups, struct pms_cgroup_node *node, uint32_t slot)
{
	stop_waiting(cgroups, node);
	cgroups->slots[node->cgroup.key] = slot;
}

struct pms_cgroup_node *pms_cgroups_counted_in(const struct pms_cgroups *cgroups,
					       struct pms_cgroup_node *node)
{
	while (node && cgroups->slots[node->cgroup.key] == PMUSTAT_SLOT_NONE)
		node = pms_cgroups_parent(cgroups, node);
	return node;
}

static void miss_rows(struct pms_cgroups *cgroups)
{
	cgroups->missed_rows = true;
	cgroups->missed_matches = cgroups->pattern_count > 0;
}

void pms_cgroups_note_unlisted(struct pms_cgroups *cgroups, struct pms_cgroup_node *node,
			       const char *why)
{
	node = pms_cgroups_counted_in(cgroups, node);
	cgroups->missed_rows = true;
	if (node)
		node->hides = why;
	else
		miss_rows(cgroups);
}

/* Where the lost changes were is not known, so the note goes on each cgroup that was asked for. */
void pms_cgroups_lose_changes(struct pms_cgroups *cgroups)
{
	cgroups->stale = true;
	miss_rows(cgroups);
	for (struct pms_cgroup_node *node = pms_cgroups_root(cgroups); node;
	     node = pms_cgroups_next(cgroups, node))
		if (node->top && node->levels > 1)
			node->hides =
				"cgroups came and went faster than they could be followed; those with no row are in an ancestor's own share";
}

/*
 * Whether a dead cgroup that has no slot stays until it is reported. No ancestor's row can speak
 * for one that was asked for. One of each name is enough for an interval.
 */
static bool keep_for_row(struct pms_cgroups *cgroups, struct pms_cgroup_node *node)
{
	struct pms_cgroup_request *request;

	if (node->monitored && !node->reported && cgroups->tree.count < PMS_CGROUP_SLOTS)
		return true;
	if (!node->top || pms_cgroups_parent(cgroups, node)->inside)
		return false;
	if (cgroups->pattern_count) {
		if (!node->reported && !node->unseen)
			node->unseen = cgroups->unseen_matches++ < UNSEEN_MATCHES;
		return node->unseen && !node->reported;
	}
	request = pms_cgroups_request_for(cgroups, node->directory);
	if (node->unseen) {
		request->has_unseen = !node->reported;
		return request->has_unseen;
	}
	if (node->reported || request->has_unseen)
		return false;
	return request->has_unseen = node->unseen = true;
}

/* Free what is dead at and below @top, unless it still has something to report. */
static void prune(struct pms_cgroups *cgroups, uint32_t top)
{
	struct pmustat_monitor_tree *tree = &cgroups->tree;

	for (uint32_t key = pmustat_monitor_first_up(tree, top), next; key != NONE; key = next) {
		struct pms_cgroup_node *node = cgroups->node[key];

		next = pmustat_monitor_next_up(tree, top, key);
		if (!node->dead || (node->reported && !node->cgroup.removed) ||
		    cgroups->slots[key] != PMUSTAT_SLOT_NONE ||
		    tree->monitors[key].first_child != NONE || key == ROOT ||
		    keep_for_row(cgroups, node))
			continue;
		if (node->shown && !node->reported)
			pms_cgroups_note_unlisted(
				cgroups, node,
				PMS_UNLISTED("raise --max-cgroups, or read more often with -I"));
		pmustat_monitor_remove(tree, key);
		if (pms_cgroups_find(cgroups, node->cgroup.id) == node)
			tdelete(node, &cgroups->by_id, compare_ids);
		cgroups->node[key] = NULL;
		cgroups->generation++;
		free(node);
	}
}

void pms_cgroups_mark_dead(struct pms_cgroups *cgroups, struct pms_cgroup_node *node)
{
	uint32_t top = node->cgroup.key;

	for (uint32_t key = top; key != NONE;
	     key = pmustat_monitor_next(&cgroups->tree, top, key)) {
		if (!cgroups->node[key]->dead)
			pms_watch_drop(cgroups->watch, cgroups->node[key]);
		stop_waiting(cgroups, cgroups->node[key]);
		cgroups->node[key]->dead = true;
	}
	cgroups->generation++;
	prune(cgroups, top);
}

int pms_cgroups_add_gone(struct pms_cgroups *cgroups, struct pms_cgroup_node *parent,
			 const char *name)
{
	struct pms_cgroup_node *node;
	/* Its id is not known, and this is none that the kernel gives. */
	int ret = pms_cgroups_add(cgroups, parent, UINT64_MAX - cgroups->generation, name, &node);
	size_t length = node ? strlen(node->directory) : 0;

	for (size_t i = 0; !ret && node && node->on_way && !node->top && i < cgroups->request_count;
	     i++) {
		const char *below = cgroups->request[i].directory;

		if (!strncmp(below, node->directory, length) && below[length] == '/' &&
		    !strchr(below + length + 1, '/'))
			ret = pms_cgroups_add_gone(cgroups, node, below + length + 1);
	}
	if (!node)
		return ret;
	/* What was below it may have matched, and can no longer be named. */
	if (cgroups->pattern_count && node->top)
		cgroups->missed_rows = true;
	else if (cgroups->pattern_count)
		miss_rows(cgroups);
	pms_cgroups_mark_dead(cgroups, node);
	return ret;
}

void pms_cgroups_sweep(struct pms_cgroups *cgroups)
{
	if (cgroups->sweep_due)
		prune(cgroups, ROOT);
	cgroups->sweep_due = false;
}
