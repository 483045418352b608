// SPDX-License-Identifier: MIT
/* Following cgroups from snapshot to snapshot until each has its names. */
#include "common/names.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/engines.h"
#include "common/kubelet.h"

/*
 * The kubelet links a container's log once the container has started, which can take minutes under
 * a low CPU limit. The shorter wait is for cgroups that it may never name.
 */
#define WAIT_NS (30 * NS_PER_SECOND)
#define START_WAIT_NS (300 * NS_PER_SECOND)

struct update {
	struct workloads *names;
	uint64_t now_ns;
	struct kubelet kubelet;
	struct engines engines;
};

static int compare_id(const void *id, const void *element)
{
	uint64_t a = *(const uint64_t *)id, b = (*(struct workload *const *)element)->cgroup_id;

	return (a > b) - (a < b);
}

static int compare_workloads(const void *left, const void *right)
{
	return compare_id(&(*(struct workload *const *)left)->cgroup_id, right);
}

static struct workload *find(struct workload **by_id, size_t count, uint64_t id)
{
	struct workload **found =
		count ? bsearch(&id, by_id, count, sizeof(*found), compare_id) : NULL;

	return found ? *found : NULL;
}

const struct workload *workloads_of(const struct workloads *names, const struct pmustat_row *row)
{
	return names && row->cgroup ? find(names->by_id, names->count, row->cgroup_id) : NULL;
}

static void workload_free(struct workload *workload)
{
	free(workload->namespace);
	free(workload->pod);
	free(workload->container);
	free(workload->title);
	free(workload);
}

static struct workload *workload_new(const struct pmustat_row *row)
{
	struct workload *workload = calloc(1, sizeof(*workload));

	if (!workload)
		return NULL;
	workload->cgroup_id = row->cgroup_id;
	identify(row->cgroup, &workload->identity);
	workload->waiting = *workload->identity.pod_uid || *workload->identity.container_id;
	workload->started_ns = NEVER;
	return workload;
}

/* A pod's cgroup is empty and has no name for as long as its volumes take to mount. */
static void note_start(struct workload *workload, const pmustat_snapshot *snapshot, size_t row)
{
	size_t columns = pmustat_plan_event_count(pmustat_snapshot_plan(snapshot));
	uint64_t now_ns = pmustat_snapshot_time_ns(snapshot);
	bool started = *workload->identity.container_id;

	for (size_t i = 0; i < columns; i++)
		started |= pmustat_snapshot_values(snapshot, row)[i].count != 0;
	workload->removed = pmustat_snapshot_row(snapshot, row)->removed;
	if (started)
		workload->started_ns = earlier(workload->started_ns, now_ns);
}

static bool has_waited(const struct update *update, const struct workload *workload, uint64_t ns)
{
	return workload->removed ||
	       update->now_ns - earlier(update->now_ns, workload->started_ns) >= ns;
}

/* Mark the workloads of the snapshot's rows as seen, with the new ones added at the end. */
static int match_rows(struct workloads *names, const pmustat_snapshot *snapshot)
{
	size_t known = names->count, rows = pmustat_snapshot_row_count(snapshot);
	struct workload **by_id = reallocarray(names->by_id, known + rows, sizeof(*by_id));
	struct workload *workload = NULL;

	if (!by_id)
		return -ENOMEM;
	names->by_id = by_id;
	for (size_t i = 0; i < rows; i++) {
		const struct pmustat_row *row = pmustat_snapshot_row(snapshot, i);

		if (!workload || workload->cgroup_id != row->cgroup_id)
			workload = find(by_id, known, row->cgroup_id);
		if (!workload) {
			workload = workload_new(row);
			if (!workload)
				return -ENOMEM;
			by_id[names->count++] = workload;
		}
		workload->seen = true;
		if (workload->waiting)
			note_start(workload, snapshot, i);
	}
	return 0;
}

static int follow(struct workloads *names, const pmustat_snapshot *snapshot)
{
	size_t known = names->count, kept = 0;
	int ret = match_rows(names, snapshot);

	if (names->count > known)
		qsort(names->by_id, names->count, sizeof(*names->by_id), compare_workloads);
	for (size_t i = 0; i < names->count; i++) {
		struct workload *workload = names->by_id[i];

		if (workload->seen || ret) {
			workload->seen = false;
			names->by_id[kept++] = workload;
		} else {
			workload_free(workload);
		}
	}
	names->count = kept;
	return ret;
}

/*
 * The kubelet names every container of a pod but its sandbox. It starts that first and the others
 * one by one, and cgroup ids only grow: so the oldest is the sandbox once a younger one has a name.
 */
static bool is_sandbox(struct update *update, const struct workload *workload, bool late)
{
	const struct identity *own = &workload->identity;
	bool oldest = false;

	for (size_t i = 0; i < update->names->count; i++) {
		const struct identity *other = &update->names->by_id[i]->identity;

		if (strcmp(other->pod_uid, own->pod_uid) != 0 || !*other->container_id)
			continue;
		oldest |= !strcmp(other->container_id, own->container_id);
		if (!oldest)
			return false;
		if (late || kubelet_has_container(&update->kubelet, other->container_id))
			return true;
	}
	return false;
}

static bool has_kind(const struct workload *workload, const char *kind)
{
	return workload->identity.kind && !strcmp(workload->identity.kind, kind);
}

static int set_title(struct workload *workload)
{
	bool sandbox = has_kind(workload, "sandbox");
	bool container = has_kind(workload, "container") && workload->container;
	char title[1024];

	if (workload->pod && (container || sandbox || has_kind(workload, "pod")))
		snprintf(title, sizeof(title), "%s/%s%s%s", workload->namespace, workload->pod,
			 container ? "/" : "",
			 container ? workload->container
			 : sandbox ? " sandbox"
				   : "");
	else if (container)
		snprintf(title, sizeof(title), "%s", workload->container);
	else
		return 0;
	free(workload->title);
	workload->title = strdup(title);
	return workload->title ? 0 : -ENOMEM;
}

static int name_in_pod(struct update *update, struct workload *workload)
{
	struct identity *identity = &workload->identity;
	bool late = has_waited(update, workload, WAIT_NS), sandbox = false;
	int ret = kubelet_name(&update->kubelet, workload);

	if (ret < 0)
		return ret;
	if (*identity->container_id && !workload->container) {
		/* An engine writes its files before it makes the cgroup, so once is enough. */
		sandbox = !workload->asked_engines &&
			  engines_is_sandbox(&update->engines, identity->container_id);
		workload->asked_engines = true;
		sandbox = sandbox || (ret && workload->pod && is_sandbox(update, workload, late));
	}
	if (sandbox && has_kind(workload, "container"))
		identity->kind = "sandbox";
	if (workload->pod && has_kind(workload, "container"))
		late = has_waited(update, workload, START_WAIT_NS);
	workload->waiting = ret && !late && !sandbox;
	return set_title(workload);
}

static int name_alone(struct update *update, struct workload *workload)
{
	int ret = engines_name(&update->engines, workload->identity.container_id,
			       &workload->container);

	workload->waiting = ret < 0;
	return ret ?: set_title(workload);
}

int workloads_update(struct workloads *names, const pmustat_snapshot *snapshot)
{
	const struct pmustat_row *first = pmustat_snapshot_row(snapshot, 0);
	struct update update = { .names = names, .now_ns = pmustat_snapshot_time_ns(snapshot) };
	int ret;

	if (!first || !first->cgroup)
		return 0;
	update.kubelet.root = update.engines.root = names->root ?: "";
	ret = follow(names, snapshot);
	for (size_t i = 0; i < names->count && !ret; i++) {
		struct workload *workload = names->by_id[i];

		if (workload->waiting)
			ret = *workload->identity.pod_uid ? name_in_pod(&update, workload)
							  : name_alone(&update, workload);
	}
	kubelet_free(&update.kubelet);
	engines_free(&update.engines);
	return ret;
}

void workloads_free(struct workloads *names)
{
	while (names->count)
		workload_free(names->by_id[--names->count]);
	free(names->by_id);
	names->by_id = NULL;
}
