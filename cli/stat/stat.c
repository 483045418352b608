// SPDX-License-Identifier: MIT
/* `pmustat stat`: from the options to the report and the exit status. */
#include "stat/stat.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/fail.h"
#include "render/figures.h"
#include "verbs.h"

/* These would not repay the start of a spawner, unless it keeps a BPF program loaded. */
#define FEW_RUNS 3

struct results {
	pmustat_snapshot **snapshot;
	size_t count;
	size_t runs, failures, first_failure;
	struct pmustat_outcome sum; /* with the status of the first failure */
};

/* A metric that is known to have no value is as uncountable as an event that will not open. */
static int check_metrics(const struct stat_options *options)
{
	const pmustat_plan *plan = options->request.plan;
	const struct pmustat_metric_info *metric;
	bool fatal = options->request.meter_options.strict || !pmustat_plan_event_count(plan);

	for (size_t i = 0; fatal && (metric = pmustat_plan_metric(plan, i)); i++)
		if (metric->status)
			return fail("cannot work out %s (%s): %s", metric->name,
				    pmustat_status_name(metric->status), metric->reason);
	return 0;
}

static int check_figures(const struct stat_options *options)
{
	int any = options->report.metric_only && !options->dialect
			  ? plan_has_figures(options->request.plan)
			  : 1;

	if (any < 0)
		return fail("out of memory");
	return any ? 0
		   : fail("--metric-only has nothing to show for these events; add metrics with -M");
}

/* To perf, duration_time alone is of the whole machine too. */
static bool is_all_uncore(const pmustat_plan *plan, bool as_perf)
{
	const struct pmustat_event_info *event;
	bool any = false;

	for (size_t i = 0; (event = pmustat_plan_event(plan, i)); i++) {
		if (!event->machine &&
		    !(event->generic && !strcmp(event->generic, "duration_time")))
			return false;
		any |= event->machine || as_perf;
	}
	return any;
}

static int add_defaults(struct stat_options *options, pmustat_error *error)
{
	int ret = pmustat_plan_add_defaults(options->request.plan, error);

	return !ret && options->dialect ? options->dialect->add_defaults(options, error) : ret;
}

static int stop(void *context, const struct pmustat_assignment *assignment)
{
	(void)context, (void)assignment;
	return 1;
}

/* Another machine's plan is the same for every user only if describing it is what finishes it. */
static int finish_plan(const struct stat_options *options, pmustat_error *error)
{
	if (options->plan_only && options->request.host_options.sysroot)
		return pmustat_plan_assignments(options->request.plan, stop, NULL, error);
	return pmustat_plan_finish(options->request.plan, error);
}

/* Only the table has the time in a footer. Functions and a simulation have none to give. */
static int add_time(const struct stat_options *options, pmustat_error *error)
{
	if (options->dialect || options->report.format->footer ||
	    options->request.plan_options.simulate || options->request.functions.count)
		return 0;
	return pmustat_plan_add_events(options->request.plan, "duration_time", error);
}

int stat_plan(struct stat_options *options)
{
	struct request *request = &options->request;
	pmustat_error error;

	request->plan_options.pass_by_pass = options->passes;
	if (request_open_plan(request))
		return EXIT_OWN;
	if ((request_is_empty(request) &&
	     (options->null_run ? add_time(options, &error) : add_defaults(options, &error)) < 0) ||
	    pmustat_plan_add_details(request->plan, options->details, &error) < 0 ||
	    finish_plan(options, &error) < 0)
		return fail_with(&error, NULL);
	if (request->meter_options.target == PMUSTAT_TARGET_COMMAND &&
	    is_all_uncore(request->plan, options->dialect))
		request->meter_options.target = PMUSTAT_TARGET_CPUS;
	return options->plan_only ? 0 : order_check(&options->report, request->plan) ?: check_metrics(options) ?: check_figures(options);
}

static void forget_runs(struct results *results)
{
	while (results->count)
		pmustat_snapshot_free(results->snapshot[--results->count]);
	results->sum.user_ns = results->sum.system_ns = 0;
}

/* Write the mean of the runs since the last report, if there are any. */
static int write_report(struct session *session, struct results *results)
{
	struct stat_options *options = session->options;
	const struct pmustat_meter_options *target = &options->request.meter_options;
	struct report_subject subject = {
		.target = target,
		.command = options->command,
		.outcome = target->target == PMUSTAT_TARGET_COMMAND ? &results->sum : NULL,
		.runs = results->count,
		.each_run = options->run_table ? results->snapshot : NULL,
		.pausable = options->control,
	};
	pmustat_snapshot *mean = NULL, *snapshot;
	pmustat_error error;

	if (!results->count)
		return 0;
	snapshot = results->snapshot[0];
	if (options->start_paused && !options->dialect && !pmustat_snapshot_elapsed_ns(snapshot))
		fail("nothing was counted: no enable came through --control");
	if (options->forever && options->report.format == &table_format)
		report_restart(&options->report);
	if (results->count > 1 || options->passes) {
		if (pmustat_snapshot_mean(results->snapshot, results->count, &mean, &error) < 0)
			return fail_with(&error, NULL);
		snapshot = mean;
	}
	results->sum.user_ns /= results->count;
	results->sum.system_ns /= results->count;
	options->report.intervals = false;
	options->report.summary = options->summary;
	report_snapshot(&options->report, snapshot, &subject);
	if (has_picture(options) &&
	    picture_write(&session->picture, &options->report, snapshot) < 0)
		session->out.error = -ENOMEM;
	pmustat_snapshot_free(mean);
	forget_runs(results);
	return finish_output(&session->out, output_name(session));
}

static int run_all(struct session *session, struct results *results)
{
	const struct stat_options *options = session->options;
	unsigned int passes = options->passes ? pmustat_plan_passes(options->request.plan) : 1;
	size_t runs = options->repeats * passes;
	/* A child that is forked here would keep the first run's probes from being moved. */
	bool spawns = options->request.meter_options.split || options->request.sweeper_fd;
	int status = 0;

	results->snapshot = calloc(runs, sizeof(*results->snapshot));
	if (!results->snapshot)
		return fail("out of memory");
	if ((runs > (spawns ? 1 : FEW_RUNS) || options->forever) && options->command)
		runner_expect_many(&session->runner);
	if ((runs > 1 || options->forever) && options->command)
		status = input_open(&session->input);
	while (!status && (results->runs < runs || options->forever) && !session->runner.signal) {
		struct stat_run run = { .pass = passes > 1 ? results->runs % passes + 1 : 0,
					.first = results->runs < passes,
					.last = !options->forever && results->runs + 1 == runs };

		if (options->verbosity && (runs > 1 || options->forever))
			fail("run %zu", results->runs + 1);
		status = run_once(session, &run);
		results->runs++;
		session->last = run.outcome;
		/* An interrupted run would drag down the mean of the whole ones before it. */
		if (session->runner.signal && results->runs > passes)
			pmustat_snapshot_free(run.snapshot);
		else if (run.snapshot) {
			results->snapshot[results->count++] = run.snapshot;
			results->sum.user_ns += run.outcome.user_ns;
			results->sum.system_ns += run.outcome.system_ns;
		}
		if (run.outcome.status && !results->failures++) {
			results->first_failure = results->runs;
			results->sum.status = run.outcome.status;
		}
		if (!status && options->forever && !(results->runs % runs))
			status = write_report(session, results);
	}
	return status;
}

/* For -v. */
static int describe_plan(const struct stat_options *options)
{
	struct out out;
	pmustat_error error;

	out_init(&out, STDERR_FILENO);
	if (table_format.plan(&(struct report){ .out = &out }, options->request.plan, &error) < 0)
		return fail_with(&error, NULL);
	return finish_output(&out, "standard error");
}

/* perf counts on without a descriptor that is not open. */
static int open_control(struct session *session)
{
	struct stat_options *options = session->options;
	int ret = options->control ? control_open(&session->control, options->control) : 0;

	session->bad_control = ret && (ret != -EBADF || !options->dialect);
	if (ret && session->control.commands.fd < 0)
		options->control = NULL;
	return session->bad_control ? EXIT_OWN : 0;
}

static int measure(struct session *session)
{
	struct results results = { 0 };
	pmustat_error error;
	const struct stat_options *options = session->options;
	int status;

	session->runner.wait_children = options->wait_children;
	if (open_control(session) || (options->verbosity && describe_plan(options)) ||
	    runner_open(&session->runner))
		return EXIT_OWN;
	status = run_all(session, &results);
	pmustat_close(session->meter);
	if (pmustat_imc_lease_return(session->lease, &error) < 0)
		status = fail_with(&error, NULL);
	if (session->output_open && session->options->interval_ms) {
		bool reported = session->out.error && status;

		backlog_detach(&session->backlog, &session->out);
		if (!reported && finish_output(&session->out, output_name(session)))
			status = EXIT_OWN;
	}
	if (write_report(session, &results) ||
	    (session->control.misunderstood && !options->dialect))
		status = EXIT_OWN;
	if (results.failures && results.runs > 1 && !session->runner.signal &&
	    !session->options->dialect)
		fail("%zu of %zu runs failed; the first was run %zu, with status %d",
		     results.failures, results.runs, results.first_failure, results.sum.status);
	forget_runs(&results);
	picture_free(&session->picture);
	free(results.snapshot);
	session->first_status = results.sum.status;
	return status;
}

static int show_plan(struct session *session)
{
	struct stat_options *options = session->options;
	pmustat_error error;

	if (open_output(session) || empty_output(session))
		return EXIT_OWN;
	if ((options->report.format->plan ?: table_format.plan)(&options->report,
								options->request.plan, &error) < 0)
		return fail_with(&error, NULL);
	return finish_output(&session->out, output_name(session));
}

int stat_count(struct session *session)
{
	struct stat_options *options = session->options;
	int status = options->plan_only ? show_plan(session) : measure(session);

	/* Some file systems tell of a full disk only now. */
	if (session->output_open && options->output && close(session->out.fd) < 0 &&
	    !session->out.error)
		status = fail("cannot write to %s: %s", options->output, strerror(errno));
	runner_close(&session->runner);
	return status;
}

int verb_stat(int argc, char **argv)
{
	static struct session session;
	static struct stat_options options;
	int status = stat_options_parse(&options, argc, argv);

	session.options = &options;
	if (!status && options.help)
		status = print_text(stat_usage);
	else if (!status && !(status = stat_plan(&options)))
		status = stat_count(&session);
	if (status == 127 && stat_names_subcommand(&options))
		fail("there is no `stat record` or `stat report`: save counts with --json -o FILE");
	stat_options_free(&options);
	return status ?: session.first_status;
}
