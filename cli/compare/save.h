/* SPDX-License-Identifier: MIT */
/* Saving a baseline or a report. */
#ifndef CLI_COMPARE_SAVE_H
#define CLI_COMPARE_SAVE_H

#include "common/out.h"

struct content {
	void (*write)(struct out *out, const void *context);
	const void *context;
};

/* These return 0, or EXIT_OWN after a message. */

/* Find out before the runs whether saving is bound to fail. */
int save_check_path(const char *path);

/* Whether saving to @path would replace @other. Either may be NULL. */
bool save_replaces(const char *path, const char *other);

/* An earlier file is replaced whole or not at all. */
int save_file(const char *path, const struct content *content);

#endif
