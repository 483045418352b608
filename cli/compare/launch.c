// SPDX-License-Identifier: MIT
/* One run: its input and output, its meter, and its failure. */
#include "compare/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/fail.h"
#include "common/process.h"

int launcher_open(struct launcher *launcher)
{
	launcher->null_fd = launcher->stderr_fd[0] = launcher->stderr_fd[1] = -1;
	raise_descriptor_limit();
	launcher->signal_fd = catch_signals();
	if (launcher->signal_fd < 0)
		return fail("cannot catch signals: %s", strerror(-launcher->signal_fd));
	launcher->null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (launcher->null_fd < 0 || pipe2(launcher->stderr_fd, O_CLOEXEC) < 0 ||
	    fcntl(launcher->stderr_fd[0], F_SETFL, O_NONBLOCK) < 0)
		return fail("cannot set up the commands' input and output: %s", strerror(errno));
	return 0;
}

void launcher_close(struct launcher *launcher)
{
	const int fd[] = { launcher->signal_fd, launcher->null_fd, launcher->stderr_fd[0],
			   launcher->stderr_fd[1] };

	for (size_t i = 0; i < sizeof(fd) / sizeof(*fd); i++)
		if (fd[i] >= 0)
			close(fd[i]);
	pmustat_close(launcher->anchor);
	linger_leave(&launcher->linger);
	/* From here on, a signal may simply end us. */
	restore_process(NULL);
}

/* A pipe's worth at most, since something that the command left behind may never stop writing. */
static void take_stderr(struct launcher *launcher)
{
	for (int i = 0; i <= 65536 / STDERR_KEPT; i++) {
		size_t at = launcher->said_length % STDERR_KEPT;
		ssize_t length =
			read(launcher->stderr_fd[0], launcher->said + at, STDERR_KEPT - at);

		if (length <= 0)
			return;
		launcher->said_length += length;
	}
}

static void show_stderr(const struct launcher *launcher)
{
	size_t end = launcher->said_length, start = end > STDERR_KEPT ? end - STDERR_KEPT : 0;
	char line[STDERR_KEPT + 1];
	size_t length = 0;
	struct out out;

	out_init(&out, STDERR_FILENO);
	if (start)
		out_printf(&out, "  [%zu earlier bytes left out]\n", start);
	for (size_t at = start; at < end; at++) {
		char c = launcher->said[at % STDERR_KEPT];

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

static int report_failure(struct launcher *launcher, const struct run *run)
{
	const char *rest;

	take_stderr(launcher);
	rest = launcher->said_length ? "; its stderr:" : ", with nothing on stderr";
	launcher->before_message();
	if (run->outcome.signal)
		fail("'%.1024s' was killed by signal %d (%s)%s", run->text, run->outcome.signal,
		     strsignal(run->outcome.signal), rest);
	else
		fail("'%.1024s' failed with status %d%s", run->text, run->outcome.status, rest);
	show_stderr(launcher);
	return EXIT_OWN;
}

/* What comes from the terminal has reached the command already. Asking twice kills it. */
static void take_signal(struct launcher *launcher, const pmustat_command *command)
{
	struct signalfd_siginfo info;

	if (read(launcher->signal_fd, &info, sizeof(info)) != sizeof(info) ||
	    info.ssi_signo == SIGCHLD)
		return;
	if (launcher->signal || !is_from_keyboard(&info))
		kill(pmustat_command_pid(command),
		     launcher->signal ? SIGKILL : (int)info.ssi_signo);
	launcher->signal = (int)info.ssi_signo;
}

static int await(struct launcher *launcher, pmustat_command *command, pmustat_meter *meter,
		 struct run *run, pmustat_error *error)
{
	struct pollfd fds[] = { { launcher->signal_fd, POLLIN, 0 },
				{ launcher->stderr_fd[0], POLLIN, 0 },
				{ pmustat_meter_fd(meter), POLLIN, 0 } };
	int ret = -EAGAIN;

	while (ret == -EAGAIN) {
		/* Nothing that poll() can fail with here lasts. */
		if (poll(fds, 3, -1) < 0)
			continue;
		if (fds[2].revents && pmustat_meter_service(meter, error) < 0)
			return error->code;
		if (fds[0].revents) {
			take_signal(launcher, command);
			ret = pmustat_command_wait(command, false, &run->outcome, error);
		}
		if (fds[1].revents)
			take_stderr(launcher);
	}
	return ret;
}

static bool counts_only_the_command(const pmustat_plan *plan)
{
	const struct pmustat_event_info *event;

	for (size_t i = 0; (event = pmustat_plan_event(plan, i)); i++)
		if (event->machine || event->level)
			return false;
	return true;
}

/*
 * The kernel patches its own code for the first and the last user of each software event, and
 * unregisters a tracepoint slowly. A meter whose command has ended holds no counter, so keeping
 * one open spares every later run that work.
 */
static void retire(struct launcher *launcher, pmustat_meter *meter, unsigned int pass)
{
	if (meter && pass > launcher->passes_seen) {
		launcher->passes_seen = pass;
		linger_keep(&launcher->linger, meter);
		if (pass == 1 && pmustat_meter_fd(meter) < 0 &&
		    counts_only_the_command(launcher->plan)) {
			launcher->anchor = meter;
			return;
		}
	}
	pmustat_close(meter);
}

int launch(struct launcher *launcher, struct run *run)
{
	const int stdio[] = { launcher->null_fd, launcher->null_fd, launcher->stderr_fd[1] };
	struct pmustat_command_options how = {
		.size = sizeof(how), .argv = run->words, .stdio = stdio, .prepare = restore_process
	};
	struct pmustat_meter_options what = {
		.size = sizeof(what),
		.target = PMUSTAT_TARGET_COMMAND,
		.pass = pmustat_plan_passes(launcher->plan) > 1 ? run->pass : 0,
	};
	pmustat_meter *meter = NULL;
	int status = EXIT_OWN, ret;
	pmustat_error error;

	launcher->said_length = 0;
	ret = pmustat_command_new(&how, &what.command, &error);
	if (!ret)
		ret = pmustat_meter_open(launcher->plan, &what, &meter, &error);
	if (!ret && (ret = pmustat_command_run(what.command, &error)) < 0)
		status = ret == -ENOENT ? 127 : 126;
	if (!ret)
		ret = await(launcher, what.command, meter, run, &error);
	if (!ret)
		ret = pmustat_meter_read(meter, &run->snapshot, &error);
	retire(launcher, meter, run->pass);
	pmustat_command_free(what.command);
	if (launcher->signal)
		return 128 + launcher->signal;
	if (ret < 0) {
		launcher->before_message();
		fail_with(&error, NULL);
		return status;
	}
	if (run->outcome.signal || (run->outcome.status && !launcher->ignore_failure))
		return report_failure(launcher, run);
	return 0;
}
