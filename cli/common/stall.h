/* SPDX-License-Identifier: MIT */
/*
 * Writes that wait for their reader. The signals that ask this process to stop are blocked, so
 * without this a full pipe or a stopped terminal would leave only SIGKILL.
 */
#ifndef CLI_COMMON_STALL_H
#define CLI_COMMON_STALL_H

#include <stdbool.h>

/*
 * Between these two, a blocked call is interrupted ten times a second. If this process has been
 * asked to stop and two seconds pass, @fd is replaced by a descriptor on which writes fail, and
 * stall_guard_end() returns true.
 */
void stall_guard_begin(int fd);
bool stall_guard_end(void);

#endif
