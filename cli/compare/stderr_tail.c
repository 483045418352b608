// SPDX-License-Identifier: MIT
/* A pipe, and a ring of the last bytes that came through it. */
#include "compare/stderr_tail.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/escape.h"

int stderr_tail_open(struct stderr_tail *tail)
{
	if (pipe2(tail->fd, O_CLOEXEC) < 0)
		return -1;
	if (!fcntl(tail->fd[0], F_SETFL, O_NONBLOCK))
		return 0;
	stderr_tail_close(tail);
	return -1;
}

void stderr_tail_close(const struct stderr_tail *tail)
{
	close(tail->fd[0]);
	close(tail->fd[1]);
}

/* A pipe's worth at most, since something that the command left behind may never stop writing. */
void stderr_tail_read(struct stderr_tail *tail)
{
	for (int i = 0; i <= 65536 / STDERR_KEPT; i++) {
		size_t at = tail->length % STDERR_KEPT;
		ssize_t length = read(tail->fd[0], tail->ring + at, STDERR_KEPT - at);

		if (length <= 0)
			return;
		tail->length += length;
	}
}

void stderr_tail_show(const struct stderr_tail *tail)
{
	size_t end = tail->length, start = end > STDERR_KEPT ? end - STDERR_KEPT : 0;
	char line[STDERR_KEPT + 1];
	size_t length = 0;
	struct out out;

	out_init(&out, STDERR_FILENO);
	if (start)
		out_printf(&out, "  [%zu earlier bytes left out]\n", start);
	for (size_t at = start; at < end; at++) {
		char c = tail->ring[at % STDERR_KEPT];

		if (c && c != '\n' && c != '\r')
			line[length++] = c == '\t' ? ' ' : c;
		if (c != '\n' && at + 1 < end)
			continue;
		line[length] = '\0';
		length = 0;
		out_between(&out, "  ", line, "\n");
	}
	out_flush(&out);
}
