/* SPDX-License-Identifier: MIT */
/* stat's own options as a table. Those that other verbs have too are in common/request.h. */
#ifndef CLI_STAT_OPTION_TABLE_H
#define CLI_STAT_OPTION_TABLE_H

#include "stat/options.h"

enum option_kind {
	OPTION_SETS,   /* a bool, to the value */
	OPTION_COUNTS, /* how often it is given, in an unsigned int */
	OPTION_TEXT,   /* stores its argument */
	OPTION_NUMBER, /* stores a uint64_t, from the value up to the most */
	OPTION_CALLS,  /* take(), with the value; its argument is in optarg */
};

struct stat_option {
	char name[22];
	char letter; /* or 0 */
	char has_arg;
	enum option_kind kind;
	int value;
	union {
		struct {
			size_t field; /* an offset in struct stat_options */
			uint64_t most;
		};
		/* Returns 0, or EXIT_OWN after a message. */
		int (*take)(struct stat_options *options, int value);
	};
};

#define MOST_STAT_OPTIONS 128

extern const struct stat_option stat_option_table[];
extern const size_t stat_option_count;

#endif
