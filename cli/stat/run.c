// SPDX-License-Identifier: MIT
/* One run of stat. */
#include "stat/run.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fail.h"
#include "render/format.h"

const char *output_name(const struct session *session)
{
	return session->options->output ? session->options->output : "standard error";
}

static bool is_same_file(const char *path, int fd)
{
	struct stat named, held;

	return !stat(path, &named) && !fstat(fd, &held) && S_ISREG(held.st_mode) &&
	       named.st_dev == held.st_dev && named.st_ino == held.st_ino;
}

int open_output(struct session *session)
{
	struct stat_options *options = session->options;
	int fd = STDERR_FILENO;
	struct stat file;

	if (session->output_open)
		return 0;
	/* Opened anew, /dev/stdout would empty the file that it is redirected to. */
	if (options->output &&
	    (!strcmp(options->output, "-") || is_same_file(options->output, STDOUT_FILENO))) {
		fd = STDOUT_FILENO;
	} else if (options->output && is_same_file(options->output, STDERR_FILENO)) {
		/* It is closed at the end, and an error may still follow. */
		fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
	} else if (options->output) {
		fd = open(options->output,
			  O_WRONLY | O_CREAT | O_CLOEXEC | (options->append ? O_APPEND : 0), 0666);
		if (fd < 0 || fstat(fd, &file) < 0)
			return fail("cannot open %s: %s", options->output, strerror(errno));
		if (S_ISREG(file.st_mode) && file.st_size) {
			session->output_stale = !options->append;
			options->report.started =
				options->append && options->report.format->heading;
		}
	}
	out_init(&session->out, fd);
	options->report.out = &session->out;
	session->output_open = true;
	return 0;
}

int empty_output(struct session *session)
{
	bool stale = session->output_stale;

	session->output_stale = false;
	if (stale && ftruncate(session->out.fd, 0) < 0)
		return fail("cannot empty %s: %s", session->options->output, strerror(errno));
	return 0;
}

static int read_meter(struct session *session, struct run *run, struct stat_run *result)
{
	pmustat_snapshot *snapshot;

	if (pmustat_meter_read(run->meter, &snapshot, &run->error) < 0)
		return run_report_error(run);
	if (!session->options->interval_ms) {
		result->snapshot = snapshot;
		return 0;
	}
	report_snapshot(&session->options->report, snapshot, NULL);
	pmustat_snapshot_free(snapshot);
	return finish_output(&session->out, output_name(session));
}

/* Returns whether there is anything left to count, with *status set if not. */
static bool wait_for_delay(const struct stat_options *options, struct run *run, int *status)
{
	enum run_event event =
		run_wait(run, clock_ns(CLOCK_MONOTONIC) + options->delay_ms * NS_PER_MS, NULL);
	int ret = event == RUN_DEADLINE ? pmustat_start(run->meter) : 0;

	if (event == RUN_ENDED)
		fail("nothing was counted: the run ended within the delay of -D");
	else if (event == RUN_FAILED)
		*status = run_report_error(run);
	else if (ret < 0)
		*status = fail("cannot start counting: %s", strerror(-ret));
	return event == RUN_DEADLINE && !ret;
}

/* Counting has stopped, with @status, while the command still runs. */
static int end_command(const struct stat_options *options, struct run *run, int status)
{
	bool counted = options->request.meter_options.target == PMUSTAT_TARGET_COMMAND;

	/* Our own failure must not cut the user's work short. */
	if (status && counted)
		pmustat_command_wait(run->command, true, &run->outcome, NULL);
	else if (run_terminate(run) < 0)
		return run_report_error(run);
	if (!counted)
		run->outcome.status = 0;
	return status;
}

static int count(struct session *session, struct run *run, struct stat_run *result)
{
	const struct stat_options *options = session->options;
	uint64_t period_ns = options->interval_ms * NS_PER_MS, reports = 0, start_ns, end_ns;
	enum run_event event;
	int status = 0;

	if (options->delay_ms && !wait_for_delay(options, run, &status))
		return status;
	start_ns = clock_ns(CLOCK_MONOTONIC);
	end_ns = options->timeout_ms ? start_ns + options->timeout_ms * NS_PER_MS : NEVER;
	for (uint64_t tick_ns = period_ns ? start_ns + period_ns : NEVER;;) {
		event = run_wait(run, earlier(tick_ns, end_ns), NULL);
		status = event == RUN_FAILED ? run_report_error(run)
					     : read_meter(session, run, result);
		if (status || event == RUN_ENDED || tick_ns >= end_ns || !period_ns ||
		    ++reports == options->interval_count)
			break;
		/* Ticks are whole periods from the start; missed ones are skipped. */
		tick_ns +=
			(clock_ns(CLOCK_MONOTONIC) - tick_ns) / period_ns * period_ns + period_ns;
	}
	return event == RUN_ENDED || !run->command ? status : end_command(options, run, status);
}

static int open_run(struct session *session, struct run *run, unsigned int pass)
{
	struct stat_options *options = session->options;
	struct pmustat_meter_options meter_options = options->request.meter_options;

	meter_options.pass = pass;
	/* The command is forked first, so that it never holds a copy of the lease's lock. */
	if ((options->command && run_fork(run, options->command, NULL) < 0) ||
	    (options->imc_mode && !session->lease &&
	     pmustat_imc_lease_take(options->request.host, options->imc_mode, &session->lease,
				    &run->error) < 0) ||
	    run_open_meter(run, options->request.plan, meter_options) < 0)
		return run_report_error(run);
	return 0;
}

int run_once(struct session *session, struct stat_run *result)
{
	struct run run = { .runner = &session->runner };
	int status = open_run(session, &run, result->pass);

	if (!status)
		status = open_output(session);
	if (!status && run_exec(&run) < 0)
		status = run_report_error(&run);
	if (!status)
		status = empty_output(session);
	if (!status)
		status = count(session, &run, result);
	result->outcome = run.outcome;
	if (run.meter && result->first)
		deferred_close_add(&session->runner.tracepoints, run.meter);
	run_close(&run);
	return status;
}
