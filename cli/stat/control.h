/* SPDX-License-Identifier: MIT */
/* --control: commands from another program, in perf's protocol. */
#ifndef CLI_STAT_CONTROL_H
#define CLI_STAT_CONTROL_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

struct control {
	struct pollfd commands; /* its fd is -1 after the last */
	int ack_fd;		/* or -1 */
	bool misunderstood;	/* a command was not obeyed */
	size_t length;
	char text[2560];
	char argument[2560]; /* of the latest command; may be empty */
};

/* @where is fifo:PATH[,PATH] or fd:N[,N]. Returns 0; or after a message -EBADF if a
 * descriptor is not open, and otherwise EXIT_OWN. */
int control_open(struct control *control, const char *where);

/* When control->commands is ready: read, then take each command and acknowledge it once obeyed. */
void control_read(struct control *control);

enum control_command {
	CONTROL_NONE,
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_EVLIST,
	CONTROL_PING, /* there is nothing to do but answer */
};

enum control_command control_next(struct control *control);
void control_acknowledge(struct control *control);

/* Whether the descriptor of @option is open in this mode. Returns 0, or EXIT_OWN after a message.
 */
int check_descriptor(const char *option, int fd, bool for_writing);

#endif
