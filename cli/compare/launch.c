// SPDX-License-Identifier: MIT
/* Runs: their input and output, their meters, their time limits and their failures. */
#include "compare/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/process.h"

static int open_jobs(struct launcher *launcher)
{
	struct epoll_event readable = { .events = EPOLLIN };

	for (struct job *job = launcher->job; launcher->job_count < launcher->options->jobs;
	     job++) {
		if (stderr_tail_open(&job->stderr_tail) < 0)
			return -1;
		launcher->job_count++;
		if (epoll_ctl(launcher->stderr_epoll_fd, EPOLL_CTL_ADD, job->stderr_tail.fd[0],
			      &readable) < 0)
			return -1;
	}
	return 0;
}

int launcher_open(struct launcher *launcher)
{
	launcher->stderr_epoll_fd = -1;
	launcher->runner.second_signal_kills = true;
	launcher->runner.needs_peak = true;
	launcher->runner.side_by_side = launcher->options->jobs > 1;
	launcher->job = allocate(launcher->options->jobs, sizeof(*launcher->job));
	if (!launcher->job || runner_open(&launcher->runner))
		return EXIT_OWN;
	runner_expect_many(&launcher->runner);
	/* Started now, the listeners cannot disturb a run. */
	group_signal_start(&launcher->runner.group);
	if ((launcher->stderr_epoll_fd = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
	    open_jobs(launcher) < 0)
		return fail("cannot set up the commands' input and output: %s", strerror(errno));
	return 0;
}

void launcher_close(struct launcher *launcher)
{
	while (launcher->job_count)
		stderr_tail_close(&launcher->job[--launcher->job_count].stderr_tail);
	free(launcher->job);
	if (launcher->stderr_epoll_fd >= 0)
		close(launcher->stderr_epoll_fd);
	runner_close(&launcher->runner);
	/* From here on, a signal may simply end us. */
	restore_process(NULL);
}

static int report_error(const struct launcher *launcher, const struct job *job)
{
	int status;

	launcher->before_message();
	status = run_report_error(&job->run);
	stderr_tail_show(&job->stderr_tail);
	return status;
}

/* Once for each command: one that stops early would otherwise pass for a faster one. */
static int warn_of_failure(struct launcher *launcher, const struct job *job)
{
	bool *warned =
		&launcher->warned[job->result->command - launcher->options->commands.command];

	if (*warned)
		return 0;
	*warned = true;
	launcher->before_message();
	fail("warning: '%.1024s' failed with status %d, and is counted because of -i", job->text,
	     job->run.outcome.status);
	return 0;
}

/* @hook is its option, or NULL for a measured command. */
static int check_outcome(struct launcher *launcher, const struct job *job, const char *hook)
{
	const char *rest = job->stderr_tail.length ? "; its stderr:" : ", with nothing on stderr";
	const struct pmustat_outcome *outcome = &job->run.outcome;

	if (!outcome->signal && !outcome->status)
		return 0;
	if (!outcome->signal && launcher->options->ignore_failure && !hook)
		return warn_of_failure(launcher, job);
	launcher->before_message();
	if (outcome->signal)
		fail("%s%s'%.1024s' was killed by signal %d (%s)%s", hook ?: "", hook ? " " : "",
		     job->text, outcome->signal, strsignal(outcome->signal), rest);
	else
		fail("%s%s'%.1024s' failed with status %d%s", hook ?: "", hook ? " " : "",
		     job->text, outcome->status, rest);
	stderr_tail_show(&job->stderr_tail);
	return EXIT_OWN;
}

static int open_meter(const struct launcher *launcher, struct run *run, unsigned int pass)
{
	const struct compare_options *options = launcher->options;
	struct pmustat_meter_options meter_options = options->request.meter_options;

	meter_options.split = launcher->split;
	meter_options.thorough = options->gates.count || options->save;
	meter_options.pass = pmustat_plan_passes(options->request.plan) > 1 ? pass : 0;
	return run_open_meter(run, options->request.plan, meter_options);
}

int check_input(const char *path)
{
	struct stat input;

	if (!path)
		return 0;
	if (stat(path, &input) < 0 || access(path, R_OK) < 0)
		return fail("cannot read %s: %s", path, strerror(errno));
	if (!S_ISREG(input.st_mode) && !S_ISCHR(input.st_mode))
		return fail(
			"--input is read anew by every run, which %s cannot be; save it to a file",
			path);
	return 0;
}

/* Each run opens its own, since a flag that one sets, such as O_NONBLOCK, would change the others.
 */
static int open_stdio(const char *input, int *stdio)
{
	int status;

	stdio[0] = stdio[1] = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (stdio[1] < 0)
		return fail("cannot open /dev/null: %s", strerror(errno));
	if (!input || (stdio[0] = open(input, O_RDONLY | O_CLOEXEC)) >= 0)
		return 0;
	status = fail("cannot read %s: %s", input, strerror(errno));
	close(stdio[1]);
	return status;
}

/* Finish with free_job(), even after a failure. */
static int start_job(struct launcher *launcher, struct job *job, const struct command_line *line,
		     struct compare_run *result)
{
	const struct compare_options *options = launcher->options;
	int stdio[] = { -1, -1, job->stderr_tail.fd[1] };
	struct run *run = &job->run;
	bool failed;

	*run = (struct run){ .runner = &launcher->runner };
	job->text = line->text;
	job->result = result;
	job->stderr_tail.length = 0;
	if ((result && hooks_may_make_input(options) && check_input(options->input)) ||
	    open_stdio(result ? options->input : NULL, stdio))
		return EXIT_OWN;
	/* A hook may leave a server running. */
	launcher->runner.wait_children = result && options->wait_children;
	failed = run_fork(run, line->words, stdio) < 0 ||
		 (result && open_meter(launcher, run, result->pass) < 0) || run_exec(run) < 0;
	if (stdio[0] != stdio[1])
		close(stdio[0]);
	close(stdio[1]);
	job->deadline_ns =
		result && options->timeout_s > 0
			? clock_ns(CLOCK_MONOTONIC) + (uint64_t)(options->timeout_s * NS_PER_SECOND)
			: NEVER;
	return failed ? report_error(launcher, job) : 0;
}

static void keep_events_open(struct launcher *launcher, struct run *run, unsigned int pass)
{
	if (pass > launcher->passes_seen) {
		launcher->passes_seen = pass;
		deferred_close_add(&launcher->runner.tracepoints, run->meter);
	}
	run_keep_if_first(run);
}

static void free_job(struct job *job)
{
	run_close(&job->run);
	job->text = NULL;
}

static void read_stderr(struct launcher *launcher)
{
	for (size_t i = 0; i < launcher->job_count; i++)
		if (launcher->job[i].text)
			stderr_tail_read(&launcher->job[i].stderr_tail);
}

/* Link the jobs that run, of which there is at least one, to the one whose time is up first. */
static struct job *link_jobs(struct launcher *launcher)
{
	struct job *first = launcher->job;

	for (struct job *job = launcher->job; job < launcher->job + launcher->job_count; job++)
		if (job->text && (!first->text || job->deadline_ns < first->deadline_ns))
			first = job;
	first->run.beside = NULL;
	for (struct job *job = launcher->job; job < launcher->job + launcher->job_count; job++) {
		if (!job->text || job == first)
			continue;
		job->run.beside = first->run.beside;
		first->run.beside = &job->run;
	}
	return first;
}

/* Wait for any job to end, which is then *@ended, for the caller to free. */
static int wait_for_job(struct launcher *launcher, struct job **ended)
{
	const struct pollfd stderr_pipes = { launcher->stderr_epoll_fd, POLLIN, 0 };
	struct job *job = *ended = link_jobs(launcher);
	enum run_event event;

	while ((event = run_wait(&job->run, job->deadline_ns, &stderr_pipes)) == RUN_READY)
		read_stderr(launcher);
	for (size_t i = 0; event == RUN_ENDED && !(*ended)->run.ended; i++)
		*ended = launcher->job[i].text ? &launcher->job[i] : job;
	read_stderr(launcher);
	if (launcher->runner.signal)
		return 128 + launcher->runner.signal;
	if (event != RUN_DEADLINE)
		return event == RUN_FAILED ? report_error(launcher, job) : 0;
	job->run.beside = NULL;
	/* Its processes could not be found again once they were orphans. */
	if (launcher->runner.side_by_side)
		pmustat_command_kill_all(job->run.command, SIGKILL);
	run_terminate(&job->run, pmustat_command_kill_all);
	launcher->before_message();
	return fail("'%.1024s' did not end within the %g s of --timeout", job->text,
		    launcher->options->timeout_s);
}

int launch_hook(struct launcher *launcher, const struct command *command, enum hook hook)
{
	struct job *job = launcher->job;
	int status;

	if (!command->hook[hook].text)
		return 0;
	status = start_job(launcher, job, &command->hook[hook], NULL)
			 ?: wait_for_job(launcher, &job) ?: check_outcome(launcher, job, hook_options[hook]);
	free_job(job);
	return status;
}

static int finish_run(struct launcher *launcher)
{
	struct job *job;
	int status = wait_for_job(launcher, &job) ?: check_outcome(launcher, job, NULL);
	struct compare_run *result = job->result;

	if (!status && pmustat_meter_read(job->run.meter, &result->snapshot, &job->run.error) < 0)
		status = report_error(launcher, job);
	result->outcome = job->run.outcome;
	result->shortfall = pmustat_command_shortfall(job->run.command);
	if (!status)
		keep_events_open(launcher, &job->run, result->pass);
	free_job(job);
	return status ?: launch_hook(launcher, result->command, HOOK_CONCLUDE);
}

int launch(struct launcher *launcher, struct compare_run *runs, size_t count)
{
	size_t started = 0, finished = 0;
	int status = 0;

	while (!status && finished < count) {
		struct job *job = launcher->job;

		if (started == count || started - finished == launcher->job_count) {
			status = finish_run(launcher);
			finished++;
			continue;
		}
		while (job->text)
			job++;
		status = launch_hook(launcher, runs[started].command, HOOK_PREPARE)
				 ?: start_job(launcher, job, &runs[started].command->line,
					      &runs[started]);
		started++;
	}
	for (struct job *job = launcher->job; job < launcher->job + launcher->job_count; job++) {
		if (job->text && job->run.command)
			pmustat_command_kill_all(job->run.command, SIGKILL);
		if (job->text)
			free_job(job);
	}
	return status;
}
