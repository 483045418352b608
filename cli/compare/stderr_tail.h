/* SPDX-License-Identifier: MIT */
/* The end of what a command wrote to its stderr, to show if it fails. */
#ifndef CLI_COMPARE_STDERR_TAIL_H
#define CLI_COMPARE_STDERR_TAIL_H

#include <stddef.h>

#define STDERR_KEPT 8192

struct stderr_tail {
	int fd[2];     /* a pipe, whose reading end does not block */
	size_t length; /* of all that the command has written; set it to 0 before each run */
	char ring[STDERR_KEPT];
};

/* Returns 0, or -1 with errno set and nothing to close. */
int stderr_tail_open(struct stderr_tail *tail);
void stderr_tail_close(const struct stderr_tail *tail);

/* Take what is in the pipe. */
void stderr_tail_read(struct stderr_tail *tail);

/* Write it to our own stderr, indented. */
void stderr_tail_show(const struct stderr_tail *tail);

#endif
