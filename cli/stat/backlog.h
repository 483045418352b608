/* SPDX-License-Identifier: MIT */
/* Output that its reader has not taken yet, kept so that counting need not wait for it. */
#ifndef CLI_STAT_BACKLOG_H
#define CLI_STAT_BACKLOG_H

#include "common/out.h"

/* All zero is empty. */
struct backlog {
	char *data;
	size_t length, sent;
};

/* From now on @out writes what the reader takes promptly, and keeps the rest. */
void backlog_attach(struct backlog *backlog, struct out *out);

/* Write some more; call it when out->fd is writable. A failure goes to out->error. */
void backlog_send(struct backlog *backlog, struct out *out);

/* Pass the rest to @out, which then waits for its reader again. */
void backlog_detach(struct backlog *backlog, struct out *out);

#endif
