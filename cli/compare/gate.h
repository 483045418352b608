/* SPDX-License-Identifier: MIT */
/* --fail-above: limits on a change. */
#ifndef CLI_COMPARE_GATE_H
#define CLI_COMPARE_GATE_H

#include "compare/analysis.h"

#define EXIT_GATE 1

struct gate {
	char *name, *limit_text;
	double limit;
	bool percent;
};

struct gates {
	struct gate *gate;
	size_t count;
};

/* Unless said otherwise, these return 0, or EXIT_OWN after a message. */

/* @text is NAME=LIMIT, or several with commas between. */
int gates_add(struct gates *gates, const char *text);
void gates_free(struct gates *gates);

/* Once the rows are known: each gate must name a row, in a way that suits its unit. */
int gates_check(const struct gates *gates, const struct rows *rows, const struct record *record);

/* After the first round: stop early if a gate will not be able to judge. */
int gates_foresee(const struct gates *gates, const struct rows *rows, const struct record *record,
		  const struct record *baseline);

/* Set the limit of each cell that is shown to be above one. */
void gates_mark(const struct gates *gates, struct analysis *analysis);

/* Name the marked cells on stderr, and return EXIT_GATE if any is above its limit. */
int gates_conclude(const struct gates *gates, const struct analysis *analysis);

#endif
