/* SPDX-License-Identifier: MIT */
/* What this process changes about itself in order to measure, and undoes for a command. */
#ifndef CLI_COMMON_PROCESS_H
#define CLI_COMMON_PROCESS_H

#include <stdbool.h>
#include <sys/signalfd.h>

/* Raise the soft limit on descriptors to the hard one. */
void raise_descriptor_limit(void);

/*
 * Block SIGINT, SIGTERM, SIGQUIT, SIGCHLD and SIGPIPE, and unless they are ignored SIGHUP, SIGUSR1,
 * SIGUSR2 and SIGALRM, so that there is always a chance to put the machine back. Returns a signalfd
 * for all but SIGPIPE, or -errno.
 */
int catch_signals(void);

/* What comes from the keyboard has reached the command already; the rest must be passed on. */
bool is_from_keyboard(const struct signalfd_siginfo *info);

/* For pmustat_command_options.prepare: the command starts as if none of this had happened. */
void restore_process(void *context);

#endif
