// SPDX-License-Identifier: MIT
/* Where stat's report goes. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fail.h"
#include "render/format.h"
#include "stat/run.h"

const char *output_name(const struct session *session)
{
	const struct stat_options *options = session->options;

	return options->output ?: options->log_fd ? "the descriptor of --log-fd" : "standard error";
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
	int fd = (int)options->log_fd ?: STDERR_FILENO;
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
		session->output_stale = S_ISREG(file.st_mode) && file.st_size && !options->append;
	}
	options->report.started = options->append && options->report.format->heading &&
				  !fstat(fd, &file) && S_ISREG(file.st_mode) && file.st_size;
	if (options->interval_clear && !isatty(fd))
		return fail("--interval-clear needs a terminal, and %s is none",
			    output_name(session));
	out_init(&session->out, fd);
	if (options->interval_ms && !options->plan_only)
		backlog_attach(&session->backlog, &session->out);
	options->report.out = &session->out;
	options->report.names = &options->request.names;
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
