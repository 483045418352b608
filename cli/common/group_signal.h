/* SPDX-License-Identifier: MIT */
/* Telling a signal that was sent to the process group from one that was sent to this process. */
#ifndef CLI_COMMON_GROUP_SIGNAL_H
#define CLI_COMMON_GROUP_SIGNAL_H

#include <stdbool.h>
#include <sys/signalfd.h>

/* All zero has not been started, and takes no signal for the group's. */
struct group_signal {
	bool started;
	bool late; /* a signal to stop had come before the helpers were there */
	struct listener {
		int pid; /* 0 if there is none */
		int socket;
	} outside, inside;
};

/* Fork two idle helpers, unless that has been done. The signals of interest must be blocked. */
void group_signal_start(struct group_signal *group);

static inline bool group_signal_has_listened(const struct group_signal *group)
{
	return group->started && !group->late;
}

/* Ask once about each signal that arrives. */
bool group_signal_received(struct group_signal *group, const struct signalfd_siginfo *info);

/* End the helpers and reap them. */
void group_signal_stop(struct group_signal *group);

#endif
