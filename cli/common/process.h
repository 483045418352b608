/* SPDX-License-Identifier: MIT */
/* What this process changes about itself in order to measure, and undoes for a command. */
#ifndef CLI_COMMON_PROCESS_H
#define CLI_COMMON_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/signalfd.h>

/*
 * Call it first. Where stdio is closed, no other file may take the number, and get our messages.
 * Reads and writes still fail, and a command still finds it closed.
 */
void reserve_stdio(void);

/*
 * Raise the soft limit on descriptors to the hard one. Block SIGINT, SIGTERM, SIGQUIT, SIGCHLD,
 * SIGPIPE and SIGXFSZ, and unless they are ignored the other standard signals that would end the
 * process without a crash, so that the machine's state can always be restored. Returns a signalfd
 * for all but SIGPIPE and SIGXFSZ; negative after a message.
 */
int prepare_process(void);
bool are_signals_blocked(void);

/* Whether SIGINT, SIGTERM, SIGQUIT or SIGHUP has come, read or not. A signal handler may ask. */
bool is_asked_to_stop(void);

/* Read up to @most signals from that descriptor, and return how many there are besides SIGCHLD. */
size_t read_signals(int fd, struct signalfd_siginfo *info, size_t most);

/* The signal waiting on that descriptor, if it asks to stop; otherwise 0. */
int take_stop_signal(int fd);

/* The terminal sends such a signal to the whole process group. */
bool is_from_keyboard(const struct signalfd_siginfo *info);

/* Whether process @pid catches or blocks that signal; false if /proc does not tell. */
bool is_handled_by(int pid, int number);

/* Ask to run soon after each wake-up, however many tasks compete. Children are not affected. */
void wake_promptly(void);

/* For pmustat_command_options.prepare: the command starts as if none of this had happened. */
void restore_process(void *context);

#endif
