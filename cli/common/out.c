// SPDX-License-Identifier: MIT
/* Buffered output. */
#include "common/out.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int write_all(struct out *out, const char *data, size_t length)
{
	while (length) {
		ssize_t written = write(out->fd, data, length);

		if (written < 0 && errno != EINTR)
			return -errno;
		if (written > 0) {
			data += written;
			length -= written;
		}
	}
	return 0;
}

void out_init(struct out *out, int fd)
{
	out->drain = write_all;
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
