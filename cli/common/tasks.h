/* SPDX-License-Identifier: MIT */
/* Noticing when the processes or threads of -p and -t have exited. */
#ifndef CLI_COMMON_TASKS_H
#define CLI_COMMON_TASKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zero has no tasks, and never exits. */
struct tasks {
	const int *ids; /* those that are not yet known to have exited */
	size_t count;
	int pidfd; /* of the first, or -1 */
};

void tasks_init(struct tasks *tasks, const int *ids, size_t count);
bool tasks_have_exited(struct tasks *tasks);

/* Ask again when this descriptor, which may be -1, is readable, or at this monotonic time. */
int tasks_fd(const struct tasks *tasks);
uint64_t tasks_next_check_ns(const struct tasks *tasks);

void tasks_close(struct tasks *tasks);

#endif
