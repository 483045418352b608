// SPDX-License-Identifier: MIT
// What the meter asks of the cgroup tree: opening it, keeping it up to date, and its reports.
#include <stdlib.h>

#include "sources/cgroup/select.h"
#include "sources/cgroup/watch.h"

static bool any_shown(const struct pms_cgroups *cgroups)
{
	for (const struct pms_cgroup_node *node = pms_cgroups_root(cgroups); node;
	     node = pms_cgroups_next(cgroups, node))
		if (node->shown)
			return true;
	return false;
}

static int cannot_follow(const struct pms_cgroups *cgroups, int code, pmustat_error *error)
{
	return pms_fail_system(error, code, "cannot read the cgroups in %s", cgroups->mount->point);
}

/* Unless patterns must be checked, the first scan waits until changes are being watched for. */
static int init_tree(struct pms_cgroups *cgroups, pmustat_error *error)
{
	int ret = pms_cgroups_init_tree(cgroups);

	if (!ret && cgroups->pattern_count)
		ret = pms_cgroups_scan(cgroups, pms_cgroups_root(cgroups));
	if (ret < 0)
		return cannot_follow(cgroups, ret, error);
	if (!cgroups->pattern_count || any_shown(cgroups))
		return 0;
	ret = pms_fail(error, -ENOENT, "no cgroup in %s matches '%s'", cgroups->mount->point,
		       cgroups->scope->options.cgroup_patterns);
	pms_remedy(error,
		   "patterns are basic regular expressions, for names with no leading slash");
	return ret;
}

int pms_cgroups_open(struct pms_scope *scope, pmustat_error *error)
{
	struct pms_cgroups *cgroups = calloc(1, sizeof(*cgroups));
	int ret;

	if (!cgroups)
		return pms_no_memory(error);
	cgroups->scope = scope;
	cgroups->mount_fd = -1;
	ret = pms_cgroups_select(cgroups, error);
	if (!ret)
		ret = init_tree(cgroups, error);
	if (ret < 0) {
		pms_cgroups_close(cgroups);
		return ret;
	}
	scope->cgroups = cgroups;
	return 0;
}

void pms_cgroups_close(struct pms_cgroups *cgroups)
{
	if (!cgroups)
		return;
	pms_watch_close(cgroups);
	pms_cgroups_free_tree(cgroups);
	pms_cgroups_deselect(cgroups);
	free(cgroups->report);
	free(cgroups);
}

void pms_cgroups_follow(struct pms_cgroups *cgroups, pms_cgroup_feed *feed, void *context)
{
	pms_watch_close(cgroups);
	cgroups->feed = feed;
	cgroups->feed_context = context;
	cgroups->unwatched = false;
	cgroups->stale = true;
}

static int apply_changes(struct pms_cgroups *cgroups, pmustat_error *error)
{
	int ret = 0;

	if (cgroups->feed)
		return cgroups->feed(cgroups->feed_context, error);
	if (cgroups->watch)
		ret = pms_watch_drain(cgroups);
	else if (!cgroups->unwatched)
		return pms_watch_open(cgroups, error);
	return ret < 0 ? cannot_follow(cgroups, ret, error) : 0;
}

static int rescan(struct pms_cgroups *cgroups, bool quickly, pmustat_error *error)
{
	int ret = quickly ? pms_cgroups_scan_quickly(cgroups)
			  : pms_cgroups_scan(cgroups, pms_cgroups_root(cgroups));

	if (ret < 0)
		return cannot_follow(cgroups, ret, error);
	cgroups->stale = cgroups->grown = false;
	/* Apply a child's queued change now, before its parent is freed if the scan found it dead.
	 */
	return apply_changes(cgroups, error);
}

int pms_cgroups_service(struct pms_cgroups *cgroups, pmustat_error *error)
{
	int ret;

	pms_cgroups_sweep(cgroups);
	ret = apply_changes(cgroups, error);
	if (ret < 0 || !cgroups->stale)
		return ret;

	/* A feed has each new cgroup before its directory shows, so it tells if one was made. */
	if (cgroups->feed) {
		ret = rescan(cgroups, true, error);
		if (ret < 0 || !(cgroups->grown || cgroups->stale))
			return ret;
	}
	return rescan(cgroups, false, error);
}

static void add_to_report(struct pms_cgroups *cgroups, struct pms_cgroup_node *node)
{
	const struct pms_cgroup_node *above = pms_cgroups_parent(cgroups, node);
	size_t parent = above ? above->position : PMUSTAT_NO_ROW;

	node->cgroup.removed = node->dead;
	cgroups->sweep_due |= node->dead;
	node->position = parent;
	if (!node->shown)
		return;
	node->reported = true;
	node->position = cgroups->report_count;
	node->cgroup.parent = parent;
	node->cgroup.depth = parent == PMUSTAT_NO_ROW ? 0 : cgroups->report[parent]->depth + 1;
	cgroups->report[cgroups->report_count++] = &node->cgroup;
}

/* The rows that should have been there are not, so those at the top tell of them. */
static void note_missed_matches(struct pms_cgroups *cgroups)
{
	for (size_t i = 0; i < cgroups->report_count; i++)
		if (cgroups->report[i]->parent == PMUSTAT_NO_ROW)
			cgroups->node[cgroups->report[i]->key]->hides =
				"other cgroups came and went faster than they could be followed; any that matched have no row";
	cgroups->missed_matches = !cgroups->report_count;
}

int pms_cgroups_report(struct pms_cgroups *cgroups, const struct pms_cgroup *const **report,
		       size_t *count, pmustat_error *error)
{
	int ret;

	cgroups->stale |= cgroups->unwatched;
	cgroups->missed_rows |= cgroups->unwatched;
	ret = pms_cgroups_service(cgroups, error);
	if (ret < 0)
		return ret;

	if (cgroups->report_generation != cgroups->generation) {
		if (pms_grow(&cgroups->report, &cgroups->report_capacity, cgroups->tree.count,
			     sizeof(*cgroups->report)) < 0)
			return pms_no_memory(error);
		cgroups->report_count = 0;
		for (struct pms_cgroup_node *node = pms_cgroups_root(cgroups); node;
		     node = pms_cgroups_next(cgroups, node))
			add_to_report(cgroups, node);
		cgroups->report_generation = cgroups->generation;
	}
	if (cgroups->missed_matches)
		note_missed_matches(cgroups);
	cgroups->unseen_matches = 0;
	*report = cgroups->report;
	*count = cgroups->report_count;
	return 0;
}
