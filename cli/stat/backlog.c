// SPDX-License-Identifier: MIT
/* The backlog of -I. */
#include "stat/backlog.h"

#include <errno.h>
#include <stdlib.h>

static int write_or_keep(struct out *out, const char *data, size_t length)
{
	struct backlog *backlog = out->context;
	ssize_t written = backlog->length ? 0 : write_briefly(out->fd, data, length);
	char *grown;

	if (written < 0)
		return (int)written;
	length -= written;
	if (!length)
		return 0;
	grown = realloc(backlog->data, backlog->length + length);
	if (!grown)
		return -ENOMEM;
	memcpy(grown + backlog->length, data + written, length);
	backlog->data = grown;
	backlog->length += length;
	return 0;
}

void backlog_attach(struct backlog *backlog, struct out *out)
{
	out->drain = write_or_keep;
	out->context = backlog;
}

void backlog_send(struct backlog *backlog, struct out *out)
{
	ssize_t written = write_briefly(out->fd, backlog->data + backlog->sent,
					backlog->length - backlog->sent);

	if (written < 0)
		out->error = (int)written;
	if (written < 0 || (backlog->sent += written) == backlog->length)
		backlog->length = backlog->sent = 0;
}

void backlog_detach(struct backlog *backlog, struct out *out)
{
	out->drain = out_write_all;
	if (backlog->length)
		out_bytes(out, backlog->data + backlog->sent, backlog->length - backlog->sent);
	free(backlog->data);
	*backlog = (struct backlog){ 0 };
}
