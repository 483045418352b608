// SPDX-License-Identifier: MIT
/* `perf stat`: stat with perf's reading of the options, its output and its exit statuses. */
#include "stat/stat.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/fail.h"
#include "perf/output.h"
#include "perf/perf.h"

static struct perf_output output;
static char *joined_metrics;

static bool take_option(void *state, int code)
{
	struct stat_options *options = state;

	if (code == 'G')
		perf_cgroups_take(&output.cgroups, &options->request, optarg);
	else if (code == 'p' || code == 't')
		output.ids = optarg;
	return code == 'G';
}

/* perf takes any three letters or more of these for the whole word. */
static bool names_subcommand(char **command)
{
	size_t length = command ? strlen(*command) : 0;

	return length > 2 &&
	       (!strncmp(*command, "record", length) || !strncmp(*command, "report", length));
}

static void choose_target(struct stat_options *options)
{
	struct pmustat_meter_options *meter = &options->request.meter_options;

	if (meter->id_count && (options->all_cpus || meter->cpus)) {
		fail("counting the tasks of -p or -t wherever they run, whatever -a and -C say");
		options->all_cpus = false;
		meter->cpus = NULL;
	}
}

/* perf reads all its -M as one list. The caller frees it. NULL if memory runs out. */
static char *join_lists(const struct texts *lists)
{
	size_t size = 0;
	char *joined, *at;

	for (size_t i = 0; i < lists->count; i++)
		size += strlen(lists->text[i]) + 1;
	at = joined = malloc(size);
	for (size_t i = 0; joined && i < lists->count; i++)
		at = stpcpy(stpcpy(at, i ? "," : ""), lists->text[i]);
	return joined;
}

/* --topdown shows one level of the tree, as columns, and --td-level only says which. */
static int choose_metrics(struct stat_options *options)
{
	static char group[32];
	struct request *request = &options->request;

	if (request->metrics.count > 1) {
		request->metrics.text[0] = joined_metrics = join_lists(&request->metrics);
		request->metrics.count = 1;
		if (!joined_metrics)
			return fail("out of memory");
	}
	request->topdown = options->report.conclusions = false;
	output.lists.users = request->metrics.count || (request->metric_files.count && !options->topdown);
	output.lists.topdown = options->topdown;
	request->plan_options.metric_no_threshold |= !output.lists.users;
	if (!options->topdown)
		return 0;
	snprintf(group, sizeof(group), "TopdownL%u", request->topdown_levels ?: 1);
	options->report.metric_only |= !options->metric_only_chosen;
	return texts_add(&request->metrics, group);
}

static int adapt(struct stat_options *options)
{
	if (names_subcommand(options->command))
		return 0;
	options->request.plan_options.as_perf = true;
	options->request.plan_options.split_units = options->report.split == PMUSTAT_SPLIT_CPU;
	if (options->output && !strcmp(options->output, "-"))
		options->output = NULL;
	options->append &= options->output != NULL;
	choose_target(options);
	if (choose_metrics(options) ||
	    perf_cgroups_assign(&output.cgroups, &options->request, options->details))
		return EXIT_OWN;
	perf_output_choose(&output, options);
	return 0;
}

/* The vendor's tables may name metrics for every default run: top-down, on recent cores. */
static int add_defaults(struct stat_options *options, pmustat_error *error)
{
	pmustat_plan *plan = options->request.plan;
	const struct pmustat_event_info *last =
		pmustat_plan_event(plan, pmustat_plan_event_count(plan) - 1);
	int ret = last->pmu ? pmustat_plan_add_metrics(plan, "Default", error) : -ENOENT;

	output.lists.defaults = !ret;
	return ret == -ENOMEM ? ret : 0;
}

/* What plain pmustat can do and perf refuses: a program may probe for it by the exit status. */
static int refuse_as_perf(const struct stat_options *options)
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
	else if (!of_cpus && ((perf_place_of(meter->split) && !threads) ||
			      meter->target == PMUSTAT_TARGET_CGROUPS))
		cause = "cgroups, -A or --per-* without -a or -C";
	return cause ? fail("perf does not take %s; `pmustat stat` does", cause) : 0;
}

/* A command that a signal killed is only mentioned, and perf itself dies of one that stops it. */
static int exit_status(const struct session *session)
{
	if (!session->options->command && session->runner.signal) {
		sigset_t set;

		sigemptyset(&set);
		sigaddset(&set, session->runner.signal);
		signal(session->runner.signal, SIG_DFL);
		raise(session->runner.signal);
		sigprocmask(SIG_UNBLOCK, &set, NULL);
	}
	return session->last.signal || perf_loses_status(session->options) ? 0
									   : session->last.status;
}

int perf_stat(int argc, char **argv)
{
	static const struct stat_dialect dialect = { take_option, adapt, add_defaults };
	static struct stat_options options = { .dialect = &dialect,
					       .request.plan_options.split_cores = true };
	static struct session session;
	int status = stat_options_parse(&options, argc, argv);

	/* The output is chosen once each option has been read, and before they are compared. */
	if (status)
		status = output.options ? PERF_EXIT_INVALID : PERF_EXIT_USAGE;
	session.options = &options;
	output.last = &session.last;
	if (names_subcommand(options.command))
		status = PERF_NOT_OURS;
	else if (!status && options.help)
		status = print_text(stat_usage);
	else if (!status && stat_plan(&options))
		status = options.request.events.count ? PERF_EXIT_USAGE : PERF_EXIT_INVALID;
	else if (!status && refuse_as_perf(&options))
		status = PERF_EXIT_INVALID;
	else if (!status)
		status = stat_count(&session) ? PERF_EXIT_FAILURE : exit_status(&session);
	perf_output_free(&output);
	stat_options_free(&options);
	free(joined_metrics);
	return status;
}
