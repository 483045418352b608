// SPDX-License-Identifier: MIT
/* Buffered output. */
#include "common/out.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/stall.h"

static ssize_t write_once(int fd, const char *data, size_t length)
{
	ssize_t written = write(fd, data, length);

	return written >= 0 ? written : errno == EINTR || errno == EAGAIN ? 0 : -errno;
}

ssize_t write_briefly(int fd, const char *data, size_t length)
{
	ssize_t written;

	stall_guard_begin(fd);
	written = write_once(fd, data, length);
	stall_guard_end();
	return written;
}

int out_write_all(struct out *out, const char *data, size_t length)
{
	while (length) {
		ssize_t written;

		stall_guard_begin(out->fd);
		while (!(written = write_once(out->fd, data, length)))
			poll(&(struct pollfd){ out->fd, POLLOUT, 0 }, 1, -1);
		if (stall_guard_end())
			return OUT_STALLED;
		if (written < 0)
			return (int)written;
		data += written;
		length -= written;
	}
	return 0;
}

void out_init(struct out *out, int fd)
{
	out->drain = out_write_all;
	out->context = NULL;
	out->fd = fd;
	out->error = 0;
	out->used = 0;
}

int out_flush(struct out *out)
{
	if (out->used && !out->error)
		out->error = out->drain(out, out->buffer, out->used);
	out->used = 0;
	return out->error;
}

void out_spill(struct out *out, const char *data, size_t length)
{
	if (out_flush(out))
		return;
	if (length > sizeof(out->buffer)) {
		out->error = out->drain(out, data, length);
		return;
	}
	memcpy(out->buffer, data, length);
	out->used = length;
}

void out_printf(struct out *out, const char *format, ...)
{
	va_list arguments;
	char *text;
	int length;

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0) {
		out->error = -ENOMEM;
		return;
	}
	out_bytes(out, text, length);
	free(text);
}
