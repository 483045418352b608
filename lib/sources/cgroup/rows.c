// SPDX-License-Identifier: MIT
/* The source that gives a meter a row for each cgroup. */
#include "sources/cgroup/tree.h"

static int open_rows(struct pms_scope *scope, void **state, pmustat_error *error)
{
	int ret = 0;

	if (scope->options.target == PMUSTAT_TARGET_CGROUPS && !pms_scope_by_task(scope))
		ret = pms_cgroups_open(scope, error);
	if (scope->cgroups)
		*state = scope;
	return ret;
}

static int list_rows(void *state, pmustat_error *error)
{
	struct pms_scope *scope = state;
	const struct pms_cgroup *const *report;
	struct pms_subject *subject;
	size_t count;
	int ret = pms_cgroups_report(scope->cgroups, &report, &count, error);

	if (ret < 0)
		return ret;
	scope->lacks_rows |= scope->cgroups->missed_rows;
	scope->cgroups->missed_rows = false;
	if (scope->row_kind == PMUSTAT_ROW_CGROUP &&
	    scope->cgroups->listed_generation == scope->cgroups->report_generation)
		return 0;
	subject = pms_scope_list(scope, PMUSTAT_ROW_CGROUP, count);
	if (!subject)
		return pms_no_memory(error);
	for (size_t i = 0; i < count; i++) {
		const struct pms_cgroup *cgroup = report[i];
		size_t parent = cgroup->parent;
		size_t above = parent == PMUSTAT_NO_ROW ? 0 : report[parent]->path_length;

		subject[i] = (struct pms_subject){
			.key = cgroup->id,
			.label = cgroup->path,
			.label_length = cgroup->path_length,
			.name_offset = above + (above && cgroup->path[above] == '/'),
			.index = cgroup->key,
			.parent = parent,
			.depth = cgroup->depth,
			.removed = cgroup->removed,
		};
	}
	scope->cgroups->listed_generation = scope->cgroups->report_generation;
	return 0;
}

static int service_rows(void *state, pmustat_error *error)
{
	const struct pms_scope *scope = state;

	return pms_cgroups_service(scope->cgroups, error);
}

static void close_rows(void *state)
{
	const struct pms_scope *scope = state;

	pms_cgroups_close(scope->cgroups);
}

const struct pms_source pms_cgroup_rows_source = {
	.stage = PMS_STAGE_ROWS,
	.open = open_rows,
	.list = list_rows,
	.service = service_rows,
	.close = close_rows,
};
