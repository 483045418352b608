// SPDX-License-Identifier: MIT
/* One run: its input and output, its meter, and its failure. */
#include "compare/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/fail.h"
#include "common/process.h"

int launcher_open(struct launcher *launcher)
{
	launcher->null_fd = launcher->stderr_fd[0] = launcher->stderr_fd[1] = -1;
	launcher->runner.second_signal_kills = true;
	if (runner_open(&launcher->runner))
		return EXIT_OWN;
	/* Started now, the listeners cannot disturb a run. */
	group_signal_start(&launcher->runner.group);
	launcher->null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (launcher->null_fd < 0 || pipe2(launcher->stderr_fd, O_CLOEXEC) < 0 ||
	    fcntl(launcher->stderr_fd[0], F_SETFL, O_NONBLOCK) < 0)
		return fail("cannot set up the commands' input and output: %s", strerror(errno));
	return 0;
}

void launcher_close(struct launcher *launcher)
{
	const int fd[] = { launcher->null_fd, launcher->stderr_fd[0], launcher->stderr_fd[1] };

	for (size_t i = 0; i < sizeof(fd) / sizeof(*fd); i++)
		if (fd[i] >= 0)
			close(fd[i]);
	run_close(&launcher->first_run);
	runner_close(&launcher->runner);
	/* From here on, a signal may simply end us. */
	restore_process(NULL);
}

/* A pipe's worth at most, since something that the command left behind may never stop writing. */
static void take_stderr(struct launcher *launcher)
{
	for (int i = 0; i <= 65536 / STDERR_KEPT; i++) {
		size_t at = launcher->stderr_length % STDERR_KEPT;
		ssize_t length =
			read(launcher->stderr_fd[0], launcher->stderr_ring + at, STDERR_KEPT - at);

		if (length <= 0)
			return;
		launcher->stderr_length += length;
	}
}

static void show_stderr(const struct launcher *launcher)
{
	size_t end = launcher->stderr_length, start = end > STDERR_KEPT ? end - STDERR_KEPT : 0;
	char line[STDERR_KEPT + 1];
	size_t length = 0;
	struct out out;

	out_init(&out, STDERR_FILENO);
	if (start)
		out_printf(&out, "  [%zu earlier bytes left out]\n", start);
	for (size_t at = start; at < end; at++) {
		char c = launcher->stderr_ring[at % STDERR_KEPT];

		if (c && c != '\n' && c != '\r')
			line[length++] = c == '\t' ? ' ' : c;
		if (c != '\n' && at + 1 < end)
			continue;
		line[length] = '\0';
		length = 0;
		out_text(&out, "  ");
		out_plain(&out, line);
		out_char(&out, '\n');
	}
	out_flush(&out);
}

static int report_failure(struct launcher *launcher, const struct compare_run *run)
{
	const char *rest = launcher->stderr_length ? "; its stderr:" : ", with nothing on stderr";

	launcher->before_message();
	if (run->outcome.signal)
		fail("'%.1024s' was killed by signal %d (%s)%s", run->text, run->outcome.signal,
		     strsignal(run->outcome.signal), rest);
	else
		fail("'%.1024s' failed with status %d%s", run->text, run->outcome.status, rest);
	show_stderr(launcher);
	return EXIT_OWN;
}

static int wait_for_end(struct launcher *launcher, struct run *run)
{
	const struct pollfd stderr_pipe = { launcher->stderr_fd[0], POLLIN, 0 };
	enum run_event event;

	while ((event = run_wait(run, NEVER, &stderr_pipe)) == RUN_READY)
		take_stderr(launcher);
	take_stderr(launcher);
	return event == RUN_FAILED ? run->error.code : 0;
}

static bool counts_only_the_command(const pmustat_plan *plan)
{
	const struct pmustat_event_info *event;

	for (size_t i = 0; (event = pmustat_plan_event(plan, i)); i++)
		if (event->machine || event->level ||
		    (event->generic && !strncmp(event->generic, "mbm_", 4)))
			return false;
	return true;
}

/*
 * The kernel patches its own code for the first and the last user of each software event, and
 * unregisters a tracepoint slowly. A meter whose command has ended holds no counter, so keeping
 * one open spares every later run that work.
 */
static void keep_events_open(struct launcher *launcher, struct run *run, unsigned int pass)
{
	if (!run->meter || pass <= launcher->passes_seen)
		return;
	launcher->passes_seen = pass;
	deferred_close_add(&launcher->runner.tracepoints, run->meter);
	if (pass == 1 && counts_only_the_command(launcher->plan)) {
		launcher->first_run = *run;
		run->meter = NULL;
		run->command = NULL;
	}
}

int launch(struct launcher *launcher, struct compare_run *result)
{
	const int stdio[] = { launcher->null_fd, launcher->null_fd, launcher->stderr_fd[1] };
	struct pmustat_meter_options options = {
		.target = PMUSTAT_TARGET_COMMAND,
		.thorough = launcher->thorough,
		.pass = pmustat_plan_passes(launcher->plan) > 1 ? result->pass : 0,
	};
	struct run run = { .runner = &launcher->runner };
	bool failed;

	launcher->stderr_length = 0;
	failed = run_fork(&run, result->words, stdio) < 0 ||
		 run_open_meter(&run, launcher->plan, options) < 0 || run_exec(&run) < 0 ||
		 wait_for_end(launcher, &run) < 0 ||
		 pmustat_meter_read(run.meter, &result->snapshot, &run.error) < 0;
	result->outcome = run.outcome;
	keep_events_open(launcher, &run, result->pass);
	run_close(&run);
	if (launcher->runner.signal)
		return 128 + launcher->runner.signal;
	if (failed) {
		launcher->before_message();
		return run_report_error(&run);
	}
	if (run.outcome.signal || (run.outcome.status && !launcher->ignore_failure))
		return report_failure(launcher, result);
	return 0;
}
