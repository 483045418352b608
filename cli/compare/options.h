/* SPDX-License-Identifier: MIT */
/* The command line of compare. */
#ifndef CLI_COMPARE_OPTIONS_H
#define CLI_COMPARE_OPTIONS_H

#include "common/request.h"
#include "compare/gate.h"

#define MOST_RUNS 100000

enum style {
	STYLE_TABLE,
	STYLE_JSON,
	STYLE_MARKDOWN
};

struct compare_options {
	struct request request;
	char **command;
	size_t command_count;
	uint64_t runs; /* 0 leaves it to the budget */
	uint64_t warm_ups;
	double budget_s;
	struct gates gates;
	const char *save, *baseline;
	enum style style;
	bool shell, ignore_failure, wait_children, help;
};

extern const char compare_usage[];

/* Returns 0, or EXIT_OWN after a message. Free the options either way. */
int compare_options_parse(struct compare_options *options, int argc, char **argv);
void compare_options_free(struct compare_options *options);

#endif
