/* SPDX-License-Identifier: MIT */
/* The order in which the commands run. */
#ifndef CLI_COMPARE_ORDER_H
#define CLI_COMPARE_ORDER_H

#include <stddef.h>

#define MOST_COMMANDS 64

/*
 * In every @count rounds each command takes each place once. The commands are shuffled for each
 * such block, so that nothing periodic in the machine can keep step with one command.
 */
struct order {
	size_t count;
	unsigned short seed[3];
	size_t rounds; /* begun so far */
	size_t cast[MOST_COMMANDS];
};

void order_next_round(struct order *order);

/* The command that has this place in the current round. */
size_t order_command(const struct order *order, size_t place);

#endif
