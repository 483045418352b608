// SPDX-License-Identifier: MIT
/* One run of stat. */
#include "stat/run.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/fail.h"
#include "render/format.h"
#include "stat/switches.h"

/* For --summary. It takes over @interval. */
static int add_to_total(struct session *session, pmustat_snapshot *interval)
{
	const struct stat_options *options = session->options;
	pmustat_snapshot **total = &session->current->snapshot, *earlier = *total;
	bool cut_short =
		pmustat_snapshot_elapsed_ns(interval) < options->interval_ms * NS_PER_MS / 2;
	int ret = has_picture(options) ? picture_add(&session->picture, interval, cut_short) : 0;

	if (!ret && !earlier) {
		*total = interval;
		return 0;
	}
	/* A total that lacks an interval is not reported. */
	*total = NULL;
	if (!ret)
		ret = pmustat_snapshot_add(earlier, interval, total, NULL);
	pmustat_snapshot_free(earlier);
	pmustat_snapshot_free(interval);
	return ret < 0 ? fail("out of memory") : 0;
}

/* It takes over @snapshot. */
static int report_interval(struct session *session, pmustat_snapshot *snapshot)
{
	if (session->options->interval_clear) {
		out_text(&session->out, "\033[H\033[2J");
		report_restart(&session->options->report);
	}
	/* With -r, perf has intervals only in the first run. */
	if (!session->runs)
		report_snapshot(&session->options->report, snapshot, NULL);
	if (!session->options->summary)
		pmustat_snapshot_free(snapshot);
	else if (add_to_total(session, snapshot))
		return EXIT_OWN;
	return finish_output(&session->out, output_name(session));
}

/* A pause tells the meter that what is still under way will not be read later. */
static int read_and_pause(struct session *session, struct run *run, pmustat_snapshot **snapshot)
{
	switch_events(session->options->request.plan, "", true, session->paused);
	return pmustat_meter_pause_events(run->meter, session->paused, snapshot, &run->error);
}

static int read_meter(struct session *session, struct run *run, bool cuts_short)
{
	pmustat_snapshot *snapshot;

	if ((cuts_short ? read_and_pause(session, run, &snapshot)
			: pmustat_meter_read(run->meter, &snapshot, &run->error)) < 0)
		return run_report_error(run);
	if (session->options->interval_ms)
		return report_interval(session, snapshot);
	session->current->snapshot = snapshot;
	return 0;
}

/* Programs that drive perf may wait for these lines. */
static void announce_pause(const struct session *session, const char *name, bool paused)
{
	const struct stat_options *options = session->options;

	if ((options->dialect || options->verbosity) && !options->quiet)
		fprintf(stderr, "Event%s%s %s\n", *name ? " " : "s", name,
			paused ? "disabled" : "enabled");
}

/* With -I an interval ends here, so that each has one side alone. In perf it ends regardless. */
static int set_paused(struct session *session, struct run *run, const char *name, bool paused)
{
	const struct stat_options *options = session->options;
	int changes = switch_events(options->request.plan, name, paused, session->paused);
	bool ends_interval = options->interval_ms && (changes > 0 || options->dialect);
	pmustat_snapshot *ended = NULL;

	if (changes < 0) {
		fail("--control: no event is called '%s'; evlist gives their names", name);
		session->control.misunderstood = true;
	}
	if ((changes > 0 || ends_interval) &&
	    pmustat_meter_pause_events(run->meter, session->paused, ends_interval ? &ended : NULL,
				       &run->error) < 0)
		return run_report_error(run);
	if (changes >= 0)
		announce_pause(session, name, paused);
	return ended ? report_interval(session, ended) : 0;
}

static int obey_control(struct session *session, struct run *run)
{
	struct control *control = &session->control;
	enum control_command command;
	int status = 0;

	control_read(control);
	while ((command = control_next(control))) {
		if (command == CONTROL_EVLIST &&
		    !list_events(session->options->request.plan, control->argument)) {
			fail("--control: evlist takes -g, -v or -F; not '%s'", control->argument);
			control->misunderstood = true;
		}
		if ((command == CONTROL_ENABLE || command == CONTROL_DISABLE) && run->meter &&
		    !status)
			status = set_paused(session, run, control->argument,
					    command == CONTROL_DISABLE);
		control_acknowledge(control);
	}
	return status;
}

/* run_wait(), obeying --control meanwhile. A failure gets its message here. */
static enum run_event wait_for(struct session *session, struct run *run, uint64_t deadline_ns,
			       const struct pollfd *also)
{
	enum run_event event;

	while ((event = run_wait(run, deadline_ns, also)) == RUN_CONTROL)
		if (obey_control(session, run))
			return RUN_FAILED;
	if (event == RUN_FAILED)
		run_report_error(run);
	return event;
}

/* The same, feeding the command its input too. */
static enum run_event wait_until(struct session *session, struct run *run, uint64_t deadline_ns)
{
	enum run_event event;

	do {
		struct pollfd input = input_poll(&session->input);

		event = wait_for(session, run, deadline_ns, &input);
	} while (event == RUN_READY && !input_feed(&session->input));
	return event == RUN_READY ? RUN_FAILED : event;
}

/*
 * Ticks are whole periods from the start. Those that pass while the reader is behind are skipped,
 * so the next report covers their time too and the backlog stays short.
 */
static enum run_event wait_for_tick(struct session *session, struct run *run, uint64_t start_ns,
				    uint64_t end_ns)
{
	const struct pollfd writable = { session->out.fd, POLLOUT, 0 };
	uint64_t period_ns = session->options->interval_ms * NS_PER_MS, now_ns;

	while (session->backlog.length) {
		enum run_event event = wait_for(session, run, end_ns, &writable);

		if (event != RUN_READY)
			return event;
		backlog_send(&session->backlog, &session->out);
	}
	now_ns = clock_ns(CLOCK_MONOTONIC);
	return wait_until(session, run,
			  earlier(now_ns - (now_ns - start_ns) % period_ns + period_ns, end_ns));
}

/* Returns RUN_DEADLINE if counting has started. */
static enum run_event wait_for_delay(struct session *session, struct run *run)
{
	const struct stat_options *options = session->options;
	enum run_event event;
	int ret = 0;

	announce_pause(session, "", true);
	event = wait_until(session, run, clock_ns(CLOCK_MONOTONIC) + options->delay_ms * NS_PER_MS);
	if (event == RUN_FAILED)
		return event;
	if (event == RUN_ENDED && !options->dialect) {
		fail("nothing was counted: the run ended within the delay of -D");
		return event;
	}
	/* perf still has a report, with nothing counted. */
	if (event == RUN_ENDED)
		ret = pmustat_meter_pause(run->meter, true, NULL);
	ret = ret ?: pmustat_start(run->meter);
	if (ret < 0) {
		fail("cannot start counting: %s", strerror(-ret));
		return RUN_FAILED;
	}
	announce_pause(session, "", false);
	return event == RUN_ENDED && read_meter(session, run, false) ? RUN_FAILED : event;
}

/* Counting has stopped, with @status, while the command still runs. */
static int end_command(struct session *session, struct run *run, int status, uint64_t end_ns)
{
	bool counted = session->options->request.meter_options.target == PMUSTAT_TARGET_COMMAND;

	/* Our own failure must not cut the user's work short, unless it was to feed it. */
	if (status && counted && input_poll(&session->input).fd < 0) {
		pmustat_close(run->meter);
		run->meter = NULL;
		/* The wait that failed may have taken its SIGCHLD. */
		if (!pmustat_command_wait(run->command, false, &run->outcome, NULL) ||
		    wait_for(session, run, end_ns, NULL) == RUN_ENDED)
			return status;
	}
	if (run_terminate(run, pmustat_command_kill) < 0)
		return run_report_error(run);
	if (!counted)
		run->outcome.status = 0;
	return status;
}

static int count(struct session *session, struct run *run)
{
	const struct stat_options *options = session->options;
	enum run_event event = options->delay_ms ? wait_for_delay(session, run) : RUN_DEADLINE;
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC), reports = 0;
	uint64_t end_ns = options->timeout_ms ? start_ns + options->timeout_ms * NS_PER_MS : NEVER;
	int status = event == RUN_FAILED ? EXIT_OWN : 0;

	run->control = options->control ? &session->control.commands : NULL;
	for (bool last = false; event == RUN_DEADLINE && !status && !last;) {
		event = options->interval_ms ? wait_for_tick(session, run, start_ns, end_ns)
					     : wait_until(session, run, end_ns);
		last = clock_ns(CLOCK_MONOTONIC) >= end_ns || ++reports == options->interval_count;
		status = event == RUN_FAILED ? EXIT_OWN : read_meter(session, run, last);
	}
	return event == RUN_ENDED || !run->command ? status
						   : end_command(session, run, status, end_ns);
}

/* Drop what was counted since the opening, or since the last run. */
static int restart(struct session *session, struct run *run)
{
	bool paused = session->options->start_paused;
	int ret;

	if (pmustat_meter_pause(run->meter, paused, &run->error) < 0)
		return run_report_error(run);
	if (paused) {
		switch_events(session->options->request.plan, "", true, session->paused);
		announce_pause(session, "", true);
	}
	ret = pmustat_start(run->meter);
	return ret < 0 ? fail("cannot start counting: %s", strerror(-ret)) : 0;
}

static int open_run(struct session *session, struct run *run, unsigned int pass)
{
	struct stat_options *options = session->options;
	struct pmustat_meter_options meter_options = options->request.meter_options;
	int stdio[] = { -1, -1, -1 };
	bool is_kept = session->meter;

	run->meter = session->meter;
	session->meter = NULL;
	if (input_begin(&session->input, &stdio[STDIN_FILENO]))
		return EXIT_OWN;
	meter_options.pass = pass;
	/* The command is forked first, so that it never holds a copy of the lease's lock. */
	if ((options->command && run_fork(run, options->command, stdio) < 0) ||
	    (options->imc_mode && !session->lease &&
	     pmustat_imc_lease_take(options->request.host, options->imc_mode, &session->lease,
				    &run->error) < 0) ||
	    (!is_kept && run_open_meter(run, options->request.plan, meter_options) < 0)) {
		session->open_error = run->error.code;
		return run_report_error(run);
	}
	session->paused = calloc(pmustat_plan_event_count(options->request.plan) + 1, sizeof(bool));
	if (!session->paused)
		return fail("out of memory");
	return options->start_paused || is_kept ? restart(session, run) : 0;
}

/* Only opening a meter reports a name that is gone. */
static bool has_every_cgroup(const pmustat_snapshot *snapshot)
{
	const struct pmustat_row *row;

	for (size_t i = 0; snapshot && (row = pmustat_snapshot_row(snapshot, i)); i++)
		if (row->kind != PMUSTAT_ROW_CGROUP ||
		    (row->removed && row->parent == PMUSTAT_NO_ROW))
			return false;
	return snapshot && pmustat_snapshot_row_count(snapshot);
}

/*
 * A meter of cgroups takes many times as long as a short command to open again. It serves the next
 * run too, unless a hook would leave it unserviced.
 */
static void keep_for_next_run(struct session *session, struct run *run)
{
	const struct stat_options *options = session->options;

	run_keep_if_first(run);
	if (options->pre || options->post || session->current->pass ||
	    !has_every_cgroup(session->current->snapshot))
		return;
	session->meter = run->meter;
	run->meter = NULL;
}

static int run_counted(struct session *session, struct stat_run *result)
{
	struct run run = { .runner = &session->runner };
	int status = open_run(session, &run, result->pass);

	if (!status && result->first)
		deferred_close_add(&session->runner.tracepoints, run.meter);
	if (!status)
		status = open_output(session);
	if (!status && run_exec(&run) < 0)
		status = run_report_error(&run);
	if (!status)
		status = empty_output(session);
	if (!status)
		status = count(session, &run);
	result->outcome = run.outcome;
	if (!status && run.meter && !result->last)
		keep_for_next_run(session, &run);
	run_close(&run);
	input_end(&session->input);
	free(session->paused);
	session->paused = NULL;
	return status;
}

int run_once(struct session *session, struct stat_run *result)
{
	const struct stat_options *options = session->options;
	int status = options->pre ? run_hook(session, "--pre", options->pre) : 0;

	if (status || (options->pre && session->runner.signal))
		return status ?: 128 + session->runner.signal;
	if (options->sync)
		sync();
	session->current = result;
	status = run_counted(session, result);
	session->current = NULL;
	session->runs++;
	if (!status && options->post && !result->outcome.status)
		status = run_hook(session, "--post", options->post) && !options->dialect ? EXIT_OWN
											 : 0;
	return status;
}
