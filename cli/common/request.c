// SPDX-License-Identifier: MIT
/* The options that several verbs share. */
#include "common/request.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/sweeper.h"

static int add_cgroup(struct request *request, const char *path)
{
	if (texts_add(&request->cgroups, path))
		return EXIT_OWN;
	request->meter_options.target = PMUSTAT_TARGET_CGROUPS;
	request->meter_options.cgroups = request->cgroups.text;
	request->meter_options.cgroup_count = request->cgroups.count;
	return 0;
}

static int check_host_root(struct request *request)
{
	const char *root = request->names.root ?: getenv("PMUSTAT_HOST_ROOT");
	char path[PATH_MAX];

	if (!root || !*root)
		return 0;
	request->names.root = root;
	snprintf(path, sizeof(path), "%s/.", root);
	if (access(path, F_OK) < 0)
		return fail(
			"cannot use %s as --host-root: %s; in a container, mount the host's /sys/fs/cgroup and /var/log below it",
			root, strerror(errno));
	return 0;
}

static int add_function(void *state, int split)
{
	struct request *request = state;

	if (texts_add(&request->functions, optarg))
		return EXIT_OWN;
	request->meter_options.split = request->meter_options.split ?: (enum pmustat_split)split;
	request->meter_options.functions = request->functions.text;
	request->meter_options.function_count = request->functions.count;
	return 0;
}

int request_default_cgroup(struct request *request)
{
	/* Where systemd mounts cgroup2, alone or beside cgroup v1, and then v1's own hierarchy. */
	static const char *const mounts[] = { "", "/unified", "/perf_event" };
	char path[PATH_MAX];

	if (request->cgroups.count)
		return 0;
	if (check_host_root(request))
		return EXIT_OWN;
	for (size_t i = 0; request->names.root && i < sizeof(mounts) / sizeof(*mounts); i++) {
		snprintf(path, sizeof(path), "%s/sys/fs/cgroup%s/cgroup.procs", request->names.root,
			 mounts[i]);
		if (access(path, F_OK) < 0)
			continue;
		request->host_cgroups = strndup(path, strrchr(path, '/') - path);
		return request->host_cgroups ? add_cgroup(request, request->host_cgroups)
					     : fail("out of memory");
	}
	return add_cgroup(request, "/");
}

static int take_cgroup_option(void *state, int letter)
{
	struct request *request = state;

	return letter == 'G'
		       ? add_cgroup(request, optarg)
		       : set_number("--depth", 0, 4096, 1, &request->meter_options.cgroup_levels);
}

#define OPTIONS_OF struct request
const struct verb_option system_options[] = {
	{ "sysroot", 0, TEXT(host_options.sysroot) },
	{ "cpuid", 0, TEXT(host_options.cpuid) },
	{ "tables", 0, TEXT(host_options.tables) },
	END_OF_OPTIONS,
};
const struct verb_option what_options[] = {
	{ "event", 'e', TEXTS(events) },
	{ "metrics", 'M', TEXTS(metrics) },
	{ "metric-file", 0, TEXTS(metric_files) },
	{ "counters", 0, UNSIGNED(plan_options.counters, 1, 64) },
	END_OF_OPTIONS,
};
const struct verb_option function_options[] = {
	{ "function", 0, CALLS(required_argument, add_function, PMUSTAT_SPLIT_FUNCTION) },
	END_OF_OPTIONS,
};
const struct verb_option where_options[] = {
	{ "cpu", 'C', TEXT(meter_options.cpus) },
	{ "cgroup", 'G', CALLS(required_argument, take_cgroup_option, 'G') },
	{ "depth", 0, CALLS(required_argument, take_cgroup_option, 0) },
	{ "max-cgroups", 0, UNSIGNED(meter_options.cgroup_limit, 1, 1000000) },
	{ "host-root", 0, TEXT(names.root) },
	END_OF_OPTIONS,
};

int request_open_host(struct request *request)
{
	pmustat_error error;

	request->host_options.size = sizeof(request->host_options);
	if (pmustat_host_open(&request->host_options, &request->host, &error) < 0)
		return fail_with(&error, NULL);
	return 0;
}

static int add_each(struct request *request, const struct texts *texts,
		    int (*add)(pmustat_plan *, const char *, pmustat_error *))
{
	pmustat_error error;

	for (size_t i = 0; i < texts->count; i++)
		if ((request->metrics_error = add(request->plan, texts->text[i], &error)) < 0)
			return fail_with(&error, texts->text[i]);
	return 0;
}

int request_add_filter(struct request *request, const char *filter)
{
	const struct texts *events = &request->events;

	if (!events->count)
		return fail("--filter must follow the -e of the tracepoints that it is for");
	return texts_add(&request->filters, events->text[events->count - 1])
		       ?: texts_add(&request->filters, filter);
}

static int add_events(const struct request *request)
{
	const struct texts *filters = &request->filters;
	pmustat_error error;
	size_t next = 0;

	for (size_t i = 0; i < request->events.count; i++) {
		const char *text = request->events.text[i];
		size_t first = pmustat_plan_event_count(request->plan);

		if (pmustat_plan_add_events(request->plan, text, &error) < 0)
			return fail_with(&error, text);
		for (; next < filters->count && filters->text[next] == text; next += 2)
			if (pmustat_plan_filter(request->plan, first, filters->text[next + 1],
						&error) < 0)
				return fail_with(&error, NULL);
	}
	return 0;
}

static bool names_a_probe(const struct texts *texts)
{
	for (size_t i = 0; i < texts->count; i++)
		if (strcasestr(texts->text[i], "probe:") || strcasestr(texts->text[i], "usdt:"))
			return true;
	return false;
}

int request_open_plan(struct request *request)
{
	pmustat_error error;

	request->meter_options.size = sizeof(request->meter_options);
	request->plan_options.size = sizeof(request->plan_options);
	request->plan_options.serviced = true;
	if (request->metric_files.count && !request->metrics.count && !request->topdown &&
	    texts_add(&request->metrics, "all"))
		return EXIT_OWN;
	if ((request->meter_options.target == PMUSTAT_TARGET_CGROUPS && check_host_root(request)) ||
	    request_open_host(request))
		return EXIT_OWN;
	if (request->functions.count || names_a_probe(&request->events) ||
	    names_a_probe(&request->metrics))
		request->sweeper_fd = sweeper_start(request->host);
	if (pmustat_plan_new(request->host, &request->plan_options, &request->plan, &error) < 0)
		return fail_with(&error, NULL);
	/* For CPUs this reads the topology, which only metrics and perf's -C need. */
	if ((request->metrics.count || request->topdown ||
	     (request->plan_options.as_perf && request->meter_options.cpus) ||
	     request->meter_options.target != PMUSTAT_TARGET_CPUS) &&
	    pmustat_plan_expect_target(request->plan, &request->meter_options, &error) < 0)
		return fail_with(&error, NULL);
	if (add_events(request) ||
	    add_each(request, &request->metric_files, pmustat_plan_load_metrics))
		return EXIT_OWN;
	/* Before -M, which may name some of its metrics, so that the tree stays in one piece. */
	if (request->topdown &&
	    pmustat_plan_add_topdown(request->plan, request->topdown_levels, &error) < 0)
		return fail_with(&error, NULL);
	return add_each(request, &request->metrics, pmustat_plan_add_metrics);
}

void request_free(struct request *request)
{
	pmustat_plan_free(request->plan);
	pmustat_host_close(request->host);
	sweeper_stop(request->sweeper_fd);
	free(request->functions.text);
	free(request->events.text);
	free(request->filters.text);
	free(request->metrics.text);
	free(request->metric_files.text);
	free(request->cgroups.text);
	free(request->host_cgroups);
	workloads_free(&request->names);
}
