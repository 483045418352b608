// SPDX-License-Identifier: MIT
/* A queue of removed cgroups, oldest first. */
#include "serve/removed.h"

#include <errno.h>
#include <stdlib.h>

#include "serve/labels.h"
#include "serve/page.h"

static void drop_oldest(struct removed_cgroups *removed)
{
	struct removed_cgroup *oldest = removed->oldest;

	removed->oldest = oldest->next;
	removed->count--;
	free(oldest->labels);
	free(oldest);
}

static bool counted_any(const pmustat_value *value, size_t columns)
{
	for (size_t i = 0; i < columns; i++)
		if (value[i].count)
			return true;
	return false;
}

static int keep(struct removed_cgroups *removed, const pmustat_snapshot *snapshot, size_t row,
		size_t columns, const struct workloads *names)
{
	const struct pmustat_row *about = pmustat_snapshot_row(snapshot, row);
	struct removed_cgroup *cgroup = malloc(sizeof(*cgroup) + columns * sizeof(*cgroup->value));
	struct page labels = { 0 };
	struct out out;

	page_begin(&labels, &out);
	out_cgroup_labels(&out, about, workloads_of(names, about));
	if (out_flush(&out) < 0 || !cgroup) {
		free(labels.text);
		free(cgroup);
		return -ENOMEM;
	}
	*cgroup = (struct removed_cgroup){ .labels = labels.text, .labels_length = labels.length };
	memcpy(cgroup->value, pmustat_snapshot_values(snapshot, row),
	       columns * sizeof(*cgroup->value));
	*(removed->count++ ? &removed->newest->next : &removed->oldest) = cgroup;
	removed->newest = cgroup;
	if (removed->count > removed->limit) {
		drop_oldest(removed);
		removed->lost++;
	}
	return 0;
}

int removed_add(struct removed_cgroups *removed, const pmustat_snapshot *snapshot,
		const struct workloads *names)
{
	size_t columns = pmustat_plan_event_count(pmustat_snapshot_plan(snapshot));
	const struct pmustat_row *about;
	int ret = 0;

	for (size_t row = 0; !ret && (about = pmustat_snapshot_row(snapshot, row)); row++)
		if (about->removed && counted_any(pmustat_snapshot_values(snapshot, row), columns))
			ret = keep(removed, snapshot, row, columns, names);
	return ret;
}

void removed_expire(struct removed_cgroups *removed, uint64_t now_ns)
{
	while (removed->oldest && removed->oldest->served_ns &&
	       now_ns - removed->oldest->served_ns >= removed->keep_ns)
		drop_oldest(removed);
	for (struct removed_cgroup *cgroup = removed->oldest; cgroup; cgroup = cgroup->next)
		cgroup->served_ns = cgroup->served_ns ?: now_ns;
}

void removed_free(struct removed_cgroups *removed)
{
	while (removed->oldest)
		drop_oldest(removed);
}
