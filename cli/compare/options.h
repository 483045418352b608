/* SPDX-License-Identifier: MIT */
/* The command line of compare. */
#ifndef CLI_COMPARE_OPTIONS_H
#define CLI_COMPARE_OPTIONS_H

#include "compare/commands.h"
#include "compare/gate.h"

#define MOST_RUNS 100000
#define MOST_JOBS 256

enum style {
	STYLE_TABLE,
	STYLE_JSON,
	STYLE_CSV,
	STYLE_MARKDOWN
};

struct compare_options {
	struct request request;
	struct command_templates templates;
	struct commands commands;
	uint64_t runs; /* 0 leaves it to the budget */
	uint64_t warm_ups;
	uint64_t jobs; /* runs that go on at once */
	double budget_s;
	double timeout_s; /* for each run, or 0 */
	struct gates gates;
	const char *save, *baseline, *input, *output;
	char **argv;
	const char *scan[3], *step; /* -D may come after -P */
	enum style style;
	bool ignore_failure, wait_children, help;
};

extern const char compare_usage[];

/* Returns 0, or EXIT_OWN after a message. Free the options either way. */
int compare_options_parse(struct compare_options *options, int argc, char **argv);
void compare_options_free(struct compare_options *options);

#endif
