// SPDX-License-Identifier: MIT
/* `perf stat`: stat with perf's reading of the options, its output and its exit statuses. */
#include "stat/stat.h"

#include <signal.h>

#include "common/fail.h"
#include "perf/output.h"
#include "perf/perf.h"

static struct perf_output output;

static int adapt(struct stat_options *stat)
{
	struct perf_options *options = (struct perf_options *)stat;

	if (stat_names_subcommand(stat))
		return 0;
	if (perf_options_adapt(options))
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

	((struct perf_options *)options)->lists.defaults = !ret;
	return ret == -ENOMEM ? ret : 0;
}

static int status_of_plan(const struct perf_options *options)
{
	const struct request *request = &options->stat.request;
	int code = request->metrics_error;

	if (code == -ENODEV && options->lists.users)
		return PERF_EXIT_LACKS_EVENT;
	return code || (request->plan && !request->events.count) ? PERF_EXIT_INVALID
								 : PERF_EXIT_USAGE;
}

static int is_unreadable(void *context, const struct pmustat_assignment *assignment)
{
	(void)context;
	return assignment->status == PMUSTAT_DENIED && !assignment->encoded;
}

/* perf looks for tracepoints, fifos, processes and cgroups before it opens anything. */
static int status_of_run(const struct session *session)
{
	const struct pmustat_meter_options *meter = &session->options->request.meter_options;

	if (session->bad_control || (session->open_error == -EACCES &&
				     pmustat_plan_assignments(session->options->request.plan,
							      is_unreadable, NULL, NULL) > 0))
		return PERF_EXIT_USAGE;
	if (session->open_error == -ESRCH && meter->target == PMUSTAT_TARGET_PROCESSES)
		return PERF_EXIT_INVALID;
	if (session->open_error == -ENOENT && meter->target == PMUSTAT_TARGET_CGROUPS)
		return meter->cgroup_patterns ? PERF_EXIT_INVALID : PERF_EXIT_USAGE;
	return PERF_EXIT_FAILURE;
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
	static const struct stat_dialect dialect = { perf_option_table, adapt, add_defaults };
	static struct perf_options options = {
		.stat = { .dialect = &dialect, .request.plan_options.split_cores = true },
		.status = PERF_EXIT_USAGE,
	};
	static struct session session;
	struct stat_options *stat = &options.stat;
	int status = stat_options_parse(stat, argc, argv) ? options.status : 0;

	session.options = stat;
	output.last = &session.last;
	if (stat_names_subcommand(stat))
		status = PERF_NOT_OURS;
	else if (!status && stat->help)
		status = print_text(stat_usage);
	else if (!status && stat_plan(stat))
		status = status_of_plan(&options);
	else if (!status && perf_options_check(stat))
		status = PERF_EXIT_INVALID;
	else if (!status)
		status = stat_count(&session) ? status_of_run(&session) : exit_status(&session);
	perf_output_free(&output);
	perf_options_free(&options);
	return status;
}
