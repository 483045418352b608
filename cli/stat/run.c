// SPDX-License-Identifier: MIT
/* One run of stat. */
#include "stat/run.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/process.h"
#include "stat/watch.h"

#define MS_NS UINT64_C(1000000)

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
				options->append && options->report.format == FORMAT_CSV;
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

static int read_meter(struct session *session, struct run *run, pmustat_meter *meter)
{
	pmustat_snapshot *snapshot;
	pmustat_error error;

	if (pmustat_meter_read(meter, &snapshot, &error) < 0)
		return fail_with(&error, NULL);
	if (!session->options->interval_ms) {
		run->snapshot = snapshot;
		return 0;
	}
	report_snapshot(&session->options->report, snapshot);
	pmustat_snapshot_free(snapshot);
	return finish_output(&session->out, output_name(session));
}

/* Returns whether there is anything left to count, with *status set if not. */
static bool wait_for_delay(const struct stat_options *options, struct watch *watch, int *status)
{
	enum watched watched =
		watch_until(watch, clock_ns(CLOCK_MONOTONIC) + options->delay_ms * MS_NS);
	int ret = watched == WATCHED_DEADLINE ? pmustat_start(watch->meter) : 0;

	if (watched == WATCHED_END)
		fail("nothing was counted: the run ended within the delay of -D");
	if (ret < 0)
		fail("cannot start counting: %s", strerror(-ret));
	*status = watched == WATCHED_FAILURE || ret < 0 ? EXIT_OWN : 0;
	return watched == WATCHED_DEADLINE && !ret;
}

static int count(struct session *session, struct run *run, struct watch *watch)
{
	const struct stat_options *options = session->options;
	uint64_t period_ns = options->interval_ms * MS_NS, reports = 0, start_ns, end_ns;
	enum watched watched;
	int status = 0;

	if (options->delay_ms && !wait_for_delay(options, watch, &status))
		return status;
	start_ns = clock_ns(CLOCK_MONOTONIC);
	end_ns = options->timeout_ms ? start_ns + options->timeout_ms * MS_NS : NEVER;
	for (uint64_t tick_ns = period_ns ? start_ns + period_ns : NEVER;;) {
		watched = watch_until(watch, tick_ns < end_ns ? tick_ns : end_ns);
		status = watched == WATCHED_FAILURE ? EXIT_OWN
						    : read_meter(session, run, watch->meter);
		if (status || watched == WATCHED_END || tick_ns >= end_ns || !period_ns ||
		    ++reports == options->interval_count)
			break;
		/* Ticks stay on the grid that the start laid down; any that were missed are
		 * skipped. */
		tick_ns +=
			(clock_ns(CLOCK_MONOTONIC) - tick_ns) / period_ns * period_ns + period_ns;
	}
	if (watched == WATCHED_END || !watch->command)
		return status;
	/* A failure of ours is no reason to cut somebody's work short. */
	if (status && options->request.meter_options.target == PMUSTAT_TARGET_COMMAND) {
		pmustat_command_wait(watch->command, true, &watch->outcome, NULL);
		return status;
	}
	if (watch_end_command(watch) == WATCHED_FAILURE)
		return EXIT_OWN;
	if (options->request.meter_options.target != PMUSTAT_TARGET_COMMAND)
		watch->outcome.status = 0;
	return status;
}

static int open_meter(struct session *session, const struct run *run, struct watch *watch)
{
	struct stat_options *options = session->options;
	struct pmustat_meter_options meter_options = options->request.meter_options;
	struct pmustat_command_options command_options = { .size = sizeof(command_options),
							   .argv = options->command,
							   .prepare = restore_process };
	pmustat_error error;

	/* The command is forked first, so that it never holds a copy of the lease's lock. */
	if (options->command && pmustat_command_new(&command_options, &watch->command, &error) < 0)
		return fail_with(&error, NULL);
	if (options->imc_mode && !session->lease &&
	    pmustat_imc_lease_take(options->request.host, options->imc_mode, &session->lease,
				   &error) < 0)
		return fail_with(&error, NULL);
	meter_options.command = watch->command;
	meter_options.pass = run->pass;
	if (pmustat_meter_open(options->request.plan, &meter_options, &watch->meter, &error) < 0)
		return fail_with(&error, NULL);
	return 0;
}

int run_once(struct session *session, struct run *run)
{
	const struct pmustat_meter_options *target = &session->options->request.meter_options;
	struct watch watch = { .signal_fd = session->signal_fd,
			       .ids = target->ids,
			       .id_count = target->id_count,
			       .exit_fd = -1 };
	int status = open_meter(session, run, &watch);
	pmustat_error error;

	if (!status)
		status = open_output(session);
	if (!status && watch.command && pmustat_command_run(watch.command, &error) < 0) {
		fail_with(&error, NULL);
		status = error.code == -ENOENT ? 127 : 126;
	}
	if (!status)
		status = empty_output(session);
	if (!status)
		status = count(session, run, &watch);
	run->outcome = watch.outcome;
	session->interrupted = watch.signal;
	if (watch.meter && run->first)
		linger_keep(&session->linger, watch.meter);
	watch_close(&watch);
	pmustat_close(watch.meter);
	pmustat_command_free(watch.command);
	return status;
}
