// SPDX-License-Identifier: MIT
/* The options that several verbs share. */
#include "common/request.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/sweeper.h"

int texts_add(struct texts *texts, const char *text)
{
	const char **grown = reallocarray(texts->text, texts->count + 1, sizeof(*grown));

	if (!grown)
		return fail("out of memory");
	grown[texts->count++] = text;
	texts->text = grown;
	return 0;
}

int parse_number(const char *option, const char *text, uint64_t least, uint64_t most,
		 uint64_t *value)
{
	const char *start = text + strspn(text, " \t");
	uint64_t number;
	char *end;

	errno = 0;
	number = strtoull(start, &end, 10);
	if (!isdigit((unsigned char)*start) || errno || end[strspn(end, " \t\r\n")] ||
	    number < least || number > most)
		return fail("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			    option, least, most, text);
	*value = number;
	return 0;
}

int set_number(const char *option, uint64_t least, uint64_t most, unsigned int add,
	       unsigned int *field)
{
	uint64_t number = 0;

	if (parse_number(option, optarg, least, most, &number))
		return EXIT_OWN;
	*field = number + add;
	return 0;
}

static int bad_option(const char *verb, int code, char **argv)
{
	const char *word = argv[optind - 1];

	if (code == ':')
		return fail("%s needs a value; see `pmustat %s --help`", word, verb);
	if (optopt > 0 && optopt < OPTION_SYSROOT && strncmp(word, "--", 2) != 0)
		return fail("%s does not support -%c; see `pmustat %s --help`", verb, optopt, verb);
	return fail("%s does not support %s; see `pmustat %s --help`", verb, word, verb);
}

int refuse_operands(const char *verb, int argc, char **argv)
{
	if (optind >= argc)
		return 0;
	return fail("%s takes only options, not '%s'; see `pmustat %s --help`", verb, argv[optind],
		    verb);
}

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

static int add_function(struct request *request, const char *name)
{
	if (texts_add(&request->functions, name))
		return EXIT_OWN;
	if (!request->meter_options.split)
		request->meter_options.split = PMUSTAT_SPLIT_FUNCTION;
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

int request_option(struct request *request, const char *verb, int code, char **argv)
{
	struct pmustat_meter_options *meter = &request->meter_options;

	meter->size = sizeof(*meter);
	switch (code) {
	case OPTION_SYSROOT:
		request->host_options.sysroot = optarg;
		return 0;
	case OPTION_CPUID:
		request->host_options.cpuid = optarg;
		return 0;
	case OPTION_TABLES:
		request->host_options.tables = optarg;
		return 0;
	case 'e':
		return texts_add(&request->events, optarg);
	case 'M':
		return texts_add(&request->metrics, optarg);
	case OPTION_METRIC_FILE:
		return texts_add(&request->metric_files, optarg);
	case OPTION_COUNTERS:
		return set_number("--counters", 1, 64, 0, &request->plan_options.counters);
	case 'C':
		meter->cpus = optarg;
		return 0;
	case 'G':
		return add_cgroup(request, optarg);
	case OPTION_FUNCTION:
		return add_function(request, optarg);
	case OPTION_DEPTH:
		return set_number("--depth", 0, 4096, 1, &meter->cgroup_levels);
	case OPTION_MAX_CGROUPS:
		return set_number("--max-cgroups", 1, 1000000, 0, &meter->cgroup_limit);
	case OPTION_HOST_ROOT:
		request->names.root = optarg;
		return 0;
	default:
		return bad_option(verb, code, argv);
	}
}

int request_open_host(struct request *request)
{
	pmustat_error error;

	request->host_options.size = sizeof(request->host_options);
	if (pmustat_host_open(&request->host_options, &request->host, &error) < 0)
		return fail_with(&error, NULL);
	return 0;
}

static int add_each(pmustat_plan *plan, const struct texts *texts,
		    int (*add)(pmustat_plan *, const char *, pmustat_error *))
{
	pmustat_error error;

	for (size_t i = 0; i < texts->count; i++)
		if (add(plan, texts->text[i], &error) < 0)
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
	/* perf's -G rewrites the events. */
	return next < filters->count ? fail("with --filter, use --for-each-cgroup in place of -G")
				     : 0;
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
	    add_each(request->plan, &request->metric_files, pmustat_plan_load_metrics))
		return EXIT_OWN;
	/* Before -M, which may name some of its metrics, so that the tree stays in one piece. */
	if (request->topdown &&
	    pmustat_plan_add_topdown(request->plan, request->topdown_levels, &error) < 0)
		return fail_with(&error, NULL);
	return add_each(request->plan, &request->metrics, pmustat_plan_add_metrics);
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
