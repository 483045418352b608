/* SPDX-License-Identifier: MIT */
/* Running every command, round after round. */
#ifndef CLI_COMPARE_ROUNDS_H
#define CLI_COMPARE_ROUNDS_H

#include "compare/collect.h"
#include "compare/options.h"

/*
 * Warm up, then add to @record until the runs or the budget are used up. Returns 0, or an exit
 * status after a message. If a signal cut it short, that is 128 plus the signal, and the record
 * holds the whole rounds until then.
 */
int run_rounds(const struct compare_options *options, struct rows *rows,
	       const struct record *baseline, struct record *record);

#endif
