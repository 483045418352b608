/* SPDX-License-Identifier: MIT */
/* Giving each run of -r or --passes the same standard input. */
#ifndef CLI_STAT_INPUT_H
#define CLI_STAT_INPUT_H

#include <poll.h>
#include <stdbool.h>
#include <sys/types.h>

enum input_kind {
	INPUT_SHARED, /* a terminal or a socket, or there is only one run */
	INPUT_FILE,
	INPUT_PIPE,
};

/* All zero leaves standard input alone. */
struct input {
	enum input_kind kind;
	off_t start; /* of a file */

	/* What has been taken from a pipe, and whether that is all of it. */
	int copy_fd;
	off_t copied;
	bool ended;

	/* The current run's own pipe, and how much has been put into it. */
	int pipe[2];
	off_t sent;
	bool wants_more;
};

/* Calls that return an int give 0, or EXIT_OWN after a message. */

int input_open(struct input *input);

/* Before a run: *@fd is the command's standard input, or -1 for ours. */
int input_begin(struct input *input, int *fd);

/* During it: call input_feed() whenever this is ready. Its fd is -1 if there is nothing to do. */
struct pollfd input_poll(const struct input *input);
int input_feed(struct input *input);

void input_end(struct input *input);

#endif
