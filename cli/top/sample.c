// SPDX-License-Identifier: MIT
/* Sampling for top. Only one meter is open at a time, so that views do not compete for counters. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/fail.h"
#include "top/top.h"

/* The first interval is short, so that the screen fills quickly. */
#define FIRST_INTERVAL_MS 250

static int no_memory(struct top *top)
{
	top->error = (pmustat_error){ .code = -ENOMEM, .offset = -1, .message = "out of memory" };
	return -ENOMEM;
}

static void set_due(struct top *top, uint64_t most_ms)
{
	uint64_t wait_ms = top->interval_ms < most_ms ? top->interval_ms : most_ms;

	top->due_ns = clock_ns(CLOCK_MONOTONIC) + wait_ms * NS_PER_MS;
}

static int open_view(struct top *top, struct view *view)
{
	struct pmustat_meter_options options = top->request.meter_options;
	int ret;

	if (view == &top->cpus) {
		options.split = PMUSTAT_SPLIT_CPU;
		options.cgroups = (const char *const *)&top->cpus_of;
		options.cgroup_count = options.cgroup_levels = options.cgroup_limit = 1;
	}
	pmustat_close(top->meter);
	top->meter = NULL;
	top->view = view;
	top->paused = false;
	ret = pmustat_meter_open(top->request.plan, &options, &top->meter, &top->error);
	set_due(top, top->batch ? UINT64_MAX : FIRST_INTERVAL_MS);
	return ret;
}

static int choose_sort(struct top *top)
{
	char titles[512] = "";
	size_t used = 0;

	top->cgroups.sort = top->sort ? columns_find(&top->columns, top->sort) : 0;
	if (top->cgroups.sort >= 0)
		return 0;
	for (size_t i = 0; i < top->columns.count && used < sizeof(titles); i++)
		used += snprintf(titles + used, sizeof(titles) - used, "%s%s", i ? ", " : "",
				 top->columns.column[i].name);
	return fail("there is no column '%s' to sort by; there are %s", top->sort, titles);
}

int sample_start(struct top *top)
{
	bool defaults = request_is_empty(&top->request);
	pmustat_snapshot *first;
	int status;

	top->cgroups.table.columns = &top->columns;
	top->cpus.table.columns = &top->cpu_columns;
	top->cpus.table.by_cpu = top->cpus.flat = true;
	top->cpus.sort = SORT_BY_NAME;
	if ((defaults && columns_request_defaults(&top->request)) ||
	    request_default_cgroup(&top->request) || request_open_plan(&top->request))
		return EXIT_OWN;
	top->cgroups.table.names.root = top->request.names.root;
	if (open_view(top, &top->cgroups) < 0 ||
	    pmustat_meter_read(top->meter, &first, &top->error) < 0)
		return fail_with(&top->error, NULL);
	status = columns_choose(&top->columns, first, defaults);
	pmustat_snapshot_free(first);
	machine_read(&top->machine, top->request.names.root);
	return status ?: columns_for_cpus(&top->cpu_columns, &top->columns) ?: choose_sort(top);
}

static uint64_t selected_id(const struct top *top)
{
	return top->cgroups.table.selected ? top->cgroups.table.selected->about->cgroup_id : 0;
}

/* While its processes are shown, a cgroup keeps the selection even if it falls idle. */
int sample_arrange(struct top *top)
{
	if (top->processes.cgroup_id) {
		top->view->line_count = 0;
		return 0;
	}
	return view_arrange(top->view) ? 0 : no_memory(top);
}

/* Go back to the tree if @code is a failure. */
static void check_processes(struct top *top, int code)
{
	if (!code)
		return;
	processes_close(&top->processes);
	snprintf(top->notice, sizeof(top->notice), "Cannot list its processes: %s",
		 code == -ENOENT || code == -ENODEV ? "the cgroup has been removed"
		 : code == -EOPNOTSUPP
			 ? "it holds threads; select the cgroup that has their process"
			 : strerror(-code));
}

void sample_processes(struct top *top)
{
	check_processes(top, processes_open(&top->processes, top->cgroups.table.selected->about));
	set_due(top, FIRST_INTERVAL_MS);
}

/* Reading goes on during a pause: only a read frees the rows of removed cgroups. */
int sample_refresh(struct top *top)
{
	pmustat_snapshot *snapshot;
	int ret = pmustat_meter_read(top->meter, &snapshot, &top->error);

	set_due(top, UINT64_MAX);
	if (ret < 0)
		return ret;
	if (top->paused) {
		pmustat_snapshot_free(snapshot);
		return 0;
	}
	if (!table_update(&top->view->table, snapshot))
		return no_memory(top);
	machine_read(&top->machine, top->request.names.root);
	if (top->processes.cgroup_id)
		check_processes(top, selected_id(top) == top->processes.cgroup_id
					     ? processes_read(&top->processes)
					     : -ENOENT);
	top->done |= !--top->refreshes_left;
	return sample_arrange(top);
}

int sample_switch(struct top *top)
{
	const struct node *selected = top->cgroups.table.selected;

	if (top->view == &top->cpus)
		return open_view(top, &top->cgroups);
	if (!selected || !top->cgroups.line_count)
		return 0;
	free(top->cpus_of);
	top->cpus_of = strdup(selected->about->cgroup);
	if (!top->cpus_of)
		return no_memory(top);
	view_clear(&top->cpus);
	if (!open_view(top, &top->cpus))
		return 0;
	snprintf(top->notice, sizeof(top->notice), "%s", top->error.message);
	return open_view(top, &top->cgroups);
}

void sample_stop(struct top *top)
{
	view_clear(&top->cgroups);
	view_clear(&top->cpus);
	pmustat_close(top->meter);
	processes_close(&top->processes);
	free(top->columns.column);
	free(top->cpu_columns.column);
	free(top->cpus_of);
}
