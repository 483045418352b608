/* SPDX-License-Identifier: MIT */
/* What this process changes about itself in order to measure, and undoes for a command. */
#ifndef CLI_COMMON_PROCESS_H
#define CLI_COMMON_PROCESS_H

#include <stdbool.h>
#include <sys/signalfd.h>

/*
 * Raise the soft limit on descriptors to the hard one. Block SIGINT, SIGTERM, SIGQUIT, SIGCHLD and
 * SIGPIPE, and unless they are ignored SIGHUP, SIGUSR1, SIGUSR2 and SIGALRM, so that the machine's
 * state can always be restored. Returns a signalfd for all but SIGPIPE; negative after a message.
 */
int prepare_process(void);

/* The signal waiting on that descriptor, if it asks to stop; otherwise 0. */
int take_stop_signal(int fd);

/* What comes from the keyboard has reached the command already; the rest must be passed on. */
bool is_from_keyboard(const struct signalfd_siginfo *info);

/* For pmustat_command_options.prepare: the command starts as if none of this had happened. */
void restore_process(void *context);

#endif
