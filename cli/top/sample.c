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
	set_due(top, FIRST_INTERVAL_MS);
	return ret;
}

int sample_start(struct top *top)
{
	bool defaults = request_is_empty(&top->request);
	pmustat_snapshot *first;
	int status;

	top->cgroups.table.columns = top->cpus.table.columns = &top->columns;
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
	return status;
}

int sample_arrange(struct top *top)
{
	return view_arrange(top->view) ? 0 : no_memory(top);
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
	return table_update(&top->view->table, snapshot) ? sample_arrange(top) : no_memory(top);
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
	free(top->columns.column);
	free(top->cpus_of);
}
