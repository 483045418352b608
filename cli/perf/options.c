// SPDX-License-Identifier: MIT
/* perf's reading of stat's options. A program may probe for a feature by the exit status. */
#include "perf/options.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/fail.h"
#include "perf/perf.h"

/* The highest that the library can name, which stands for all above it too. */
#define LAST_CPU 8191

static int take_cgroups(void *state, int unused)
{
	struct perf_options *options = state;

	(void)unused;
	if (options->stat.request.meter_options.cgroup_patterns)
		return fail("give either -G or --for-each-cgroup, not both");
	return perf_cgroups_take(&options->cgroups, &options->stat.request, optarg);
}

static int take_big_numbers(void *state, int wanted)
{
	struct perf_options *options = state;

	options->big_numbers = wanted;
	options->stat.report.ungrouped = !wanted;
	return 0;
}

static int take_core_type(void *state, int unused)
{
	struct request *request = &((struct perf_options *)state)->stat.request;

	(void)unused;
	request->plan_options.core_type = optarg;
	return request->events.count ? fail("perf takes --cputype only before -e") : 0;
}

/* clang-format off */
#define OPTIONS_OF struct perf_options
const struct verb_option perf_option_table[] = {
	{ "topdown", 0, SETS(topdown) },
	{ "td-level", 0, UNSIGNED(topdown_level, 0, INT_MAX) },
	{ "cputype", 0, CALLS(required_argument, take_core_type, 0) },
	{ "pid", 'p', TEXT(pids) },
	{ "tid", 't', TEXT(tids) },
	{ "cpu", 'C', TEXT(cpus) },
	{ "cgroup", 'G', CALLS(required_argument, take_cgroups, 0) },
	{ "no-aggr", 'A', SETS(by_cpu) },
	{ "no-merge", 0, SETS(by_cpu) },
	{ "per-thread", 0, SETS(by_thread) },
	{ "per-core", 0, SETS(by_core) },
	{ "per-cluster", 0, SETS(by_cluster) },
	{ "per-die", 0, SETS(by_die) },
	{ "per-socket", 0, SETS(by_socket) },
	{ "per-node", 0, SETS(by_node) },
	{ "interval-print", 'I', NUMBER(stat.interval_ms, 0, MOST_MS) },
	{ "interval-count", 0, NUMBER(stat.interval_count, 0, MOST_MS) },
	{ "timeout", 0, NUMBER(stat.timeout_ms, 0, MOST_MS) },
	{ "delay", 'D', TEXT(delay) },
	{ "repeat", 'r', TEXT(repeats) },
	{ "log-fd", 0, TEXT(log_fd) },
	{ "json", 'j', SETS(json) },
	{ "json-output", 0, SETS(json) },
	{ "big-num", 'B', CALLS(no_argument, take_big_numbers, true) },
	{ "no-big-num", 0, CALLS(no_argument, take_big_numbers, false) },
	{ "help", 0, SETS(stat.help) },
	{ "", 'h', SETS(usage) },
	ALSO(stat_option_table, struct stat_options, stat),
	END_OF_OPTIONS,
};
/* clang-format on */

static bool is_negative(const char *text)
{
	return text && *text == '-' && isdigit((unsigned char)text[1]);
}

/* To perf, a negative number is well formed but invalid. */
static int read_number(struct perf_options *options, const char *name, const char *text,
		       uint64_t most, uint64_t *value)
{
	if (is_negative(text))
		options->status = PERF_EXIT_INVALID;
	return text ? parse_number(name, text, 0, most, value) : 0;
}

static int read_numbers(struct perf_options *options)
{
	struct stat_options *stat = &options->stat;

	stat->start_paused = is_negative(options->delay);
	if (!stat->start_paused &&
	    read_number(options, "-D", options->delay, MOST_MS, &stat->delay_ms))
		return EXIT_OWN;
	if (read_number(options, "-r", options->repeats, MOST_REPEATS, &stat->repeats))
		return EXIT_OWN;
	return read_number(options, "--log-fd", options->log_fd, INT_MAX, &stat->log_fd);
}

static int refuse_own_options(const struct stat_options *stat)
{
	enum pmustat_split split = stat->request.meter_options.split;

	if (!stat->report.top && !stat->report.sort && split != PMUSTAT_SPLIT_PROGRAM &&
	    split != PMUSTAT_SPLIT_PROCESS)
		return 0;
	return fail(
		"perf has no --top, --sort, --per-program or --per-process; use `pmustat stat`");
}

/* Of several, the first here wins. */
static int choose_split(struct perf_options *options)
{
	struct pmustat_meter_options *meter = &options->stat.request.meter_options;
	bool by_cache = meter->split == PMUSTAT_SPLIT_CACHE;
	enum pmustat_split split = options->by_cpu	 ? PMUSTAT_SPLIT_CPU
				   : options->by_thread	 ? PMUSTAT_SPLIT_THREAD
				   : options->by_core	 ? PMUSTAT_SPLIT_CORE
				   : by_cache		 ? PMUSTAT_SPLIT_CACHE
				   : options->by_cluster ? PMUSTAT_SPLIT_CLUSTER
				   : options->by_die	 ? PMUSTAT_SPLIT_DIE
				   : options->by_socket	 ? PMUSTAT_SPLIT_SOCKET
				   : options->by_node	 ? PMUSTAT_SPLIT_NODE
							 : PMUSTAT_SPLIT_NONE;

	if (by_cache)
		meter->split = split;
	options->stat.request.plan_options.split_units = options->by_cpu;
	options->stat.request.plan_options.split_cores |= options->by_cpu;
	return split ? stat_set_split(&options->stat, split) : 0;
}

static int choose_output(struct perf_options *options)
{
	struct stat_options *stat = &options->stat;

	if (stat->output && !strcmp(stat->output, "-"))
		stat->output = NULL;
	stat->append &= stat->output != NULL;
	if (options->json && stat->report.format != &table_format)
		return fail("give only one of -x, --csv and --json");
	if (options->json)
		stat->report.format = &json_format;
	return 0;
}

/* No CPU may be named twice, and whatever follows a comma and is no number ends the list. */
static bool write_cpu_list(const char *typed, char *list)
{
	bool named[LAST_CPU] = { 0 };
	char *end = list;

	while (isdigit((unsigned char)*typed)) {
		char *rest;
		unsigned long first = strtoul(typed, &rest, 0), last = first;

		if (*rest == '-')
			last = strtoul(rest + 1, &rest, 0);
		if ((*rest && *rest != ',') || last < first || last >= INT_MAX)
			return false;
		for (unsigned long cpu = first; cpu <= last && cpu < LAST_CPU; cpu++) {
			if (named[cpu])
				return false;
			named[cpu] = true;
		}
		end += sprintf(end, "%s%lu-%lu", end > list ? "," : "",
			       first < LAST_CPU ? first : LAST_CPU,
			       last < LAST_CPU ? last : LAST_CPU);
		typed = rest + (*rest == ',');
	}
	/* An empty list is as a CPU that does not exist. */
	if (end == list)
		sprintf(list, "%d", LAST_CPU);
	return end > list || !*typed;
}

static int choose_target(struct perf_options *options)
{
	struct stat_options *stat = &options->stat;

	if (options->pids || options->tids) {
		if (stat->all_cpus || options->cpus)
			fail("counting the tasks of -p or -t wherever they run, whatever -a and -C say");
		stat->all_cpus = false;
		return stat_add_ids(stat, options->pids ?: options->tids,
				    options->pids ? PMUSTAT_TARGET_PROCESSES
						  : PMUSTAT_TARGET_THREADS);
	}
	if (!options->cpus)
		return 0;
	options->cpu_list = calloc(strlen(options->cpus) + 1, sizeof("8191-8191,"));
	if (!options->cpu_list)
		return fail("out of memory");
	stat->request.meter_options.cpus = options->cpu_list;
	return write_cpu_list(options->cpus, options->cpu_list)
		       ? 0
		       : fail("'%s' is not a list of distinct CPUs, such as 0-3,8", options->cpus);
}

/* perf reads all its -M as one list. */
static int join_metrics(struct perf_options *options, struct texts *lists)
{
	size_t size = 0;
	char *at;

	if (lists->count < 2)
		return 0;
	for (size_t i = 0; i < lists->count; i++)
		size += strlen(lists->text[i]) + 1;
	at = options->metrics = malloc(size);
	if (!at)
		return fail("out of memory");
	for (size_t i = 0; i < lists->count; i++)
		at = stpcpy(stpcpy(at, i ? "," : ""), lists->text[i]);
	lists->text[0] = options->metrics;
	lists->count = 1;
	return 0;
}

/* --topdown shows one level of the tree, as columns, and --td-level only says which. */
static int choose_metrics(struct perf_options *options)
{
	struct stat_options *stat = &options->stat;
	struct request *request = &stat->request;
	struct perf_lists *lists = &options->lists;

	if (stat->null_run)
		stat->details = 0;
	lists->topdown = options->topdown && !stat->null_run;
	lists->users = request->metrics.count || (request->metric_files.count && !lists->topdown);
	request->plan_options.metric_no_threshold |= !lists->users;
	if (join_metrics(options, &request->metrics))
		return EXIT_OWN;
	if (!lists->topdown)
		return 0;
	snprintf(options->topdown_group, sizeof(options->topdown_group), "TopdownL%u",
		 options->topdown_level ?: 1);
	stat->report.metric_only |= !stat->metric_only_chosen;
	return texts_add(&request->metrics, options->topdown_group);
}

int perf_options_adapt(struct perf_options *options)
{
	struct stat_options *stat = &options->stat;

	stat->request.plan_options.as_perf = true;
	if (options->usage) {
		fputs(stat_usage, stderr);
		return EXIT_OWN;
	}
	if (read_numbers(options) || refuse_own_options(stat) || choose_split(options) ||
	    choose_output(options) || choose_metrics(options) ||
	    perf_cgroups_assign(&options->cgroups, &stat->request, stat->details))
		return EXIT_OWN;
	options->status = PERF_EXIT_INVALID;
	if (options->big_numbers && stat->report.format == &separated_format)
		return fail("perf does not take -B with -x, whose numbers are never grouped");
	return choose_target(options);
}

int perf_options_check(const struct stat_options *options)
{
	const struct pmustat_meter_options *meter = &options->request.meter_options;
	bool of_cpus = !meter->id_count && (!options->command || options->all_cpus || meter->cpus ||
					    meter->target == PMUSTAT_TARGET_CPUS);
	bool threads = meter->split == PMUSTAT_SPLIT_THREAD;
	const char *cause = NULL;

	if (options->report.metric_only && (threads || options->repeats > 1))
		cause = "--metric-only with -r or --per-thread";
	else if (options->timeout_ms && (options->interval_ms || options->timeout_ms < 10))
		cause = "--timeout with -I, or below 10 ms";
	else if (threads && !meter->id_count && (!of_cpus || meter->cpus))
		cause = "--per-thread without -p, -t or -a";
	else if (!of_cpus &&
		 ((options->report.split && !threads) || meter->target == PMUSTAT_TARGET_CGROUPS))
		cause = "cgroups, -A or --per-* without -a or -C";
	return cause ? fail("perf does not take %s; `pmustat stat` does", cause) : 0;
}

void perf_options_free(struct perf_options *options)
{
	perf_cgroups_free(&options->cgroups);
	stat_options_free(&options->stat);
	free(options->metrics);
	free(options->cpu_list);
}
