/* SPDX-License-Identifier: MIT */
/* Reading a command line by tables that say what each option sets. */
#ifndef CLI_COMMON_OPTIONS_H
#define CLI_COMMON_OPTIONS_H

#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct texts {
	const char **text;
	size_t count;
};

enum option_kind {
	OPTION_IGNORED,
	OPTION_SETS,	 /* a bool, to the value */
	OPTION_COUNTS,	 /* how often it is given, in an unsigned int */
	OPTION_TEXT,	 /* stores its argument */
	OPTION_TEXTS,	 /* adds it to a struct texts */
	OPTION_NUMBER,	 /* stores a uint64_t, from the value up to the most */
	OPTION_UNSIGNED, /* the same in an unsigned int */
	OPTION_CALLS,	 /* take(), with the value; its argument is in optarg */
	OPTION_TABLE,	 /* not an option: another table, whose state is a member of this one's */
};

struct verb_option {
	char name[22];
	char letter; /* or 0 */
	char has_arg;
	enum option_kind kind;
	int value;
	union {
		struct {
			size_t field; /* an offset in the table's state */
			union {
				uint64_t most;
				const struct verb_option *table;
			};
		};
		int (*take)(void *state, int value);
	};
};

/* clang-format off */
/* A member of the type that the file defines as OPTIONS_OF. NOLINTBEGIN(bugprone-macro-parentheses) */
#define FIELD(type, member) \
	.field = _Generic(((OPTIONS_OF *)0)->member, type: offsetof(OPTIONS_OF, member))
/* NOLINTEND(bugprone-macro-parentheses) */
/* What follows the name and the letter in an entry. */
#define IGNORED(has_arg) has_arg, OPTION_IGNORED, 0, { { 0 } }
#define SETS(member) no_argument, OPTION_SETS, true, { { FIELD(bool, member) } }
#define CLEARS(member) no_argument, OPTION_SETS, false, { { FIELD(bool, member) } }
#define COUNTS(member) no_argument, OPTION_COUNTS, 0, { { FIELD(unsigned int, member) } }
#define TEXT(member) required_argument, OPTION_TEXT, 0, { { FIELD(const char *, member) } }
#define TEXTS(member) required_argument, OPTION_TEXTS, 0, { { FIELD(struct texts, member) } }
#define NUMBER(member, least, most) \
	required_argument, OPTION_NUMBER, least, { { FIELD(uint64_t, member), { most } } }
#define UNSIGNED(member, least, most) \
	required_argument, OPTION_UNSIGNED, least, { { FIELD(unsigned int, member), { most } } }
#define CALLS(has_arg, function, value) has_arg, OPTION_CALLS, value, { .take = (function) }
/* Whole entries. */
#define ALSO(options, type, member) \
	{ "", 0, 0, OPTION_TABLE, 0, { { FIELD(type, member), { .table = (options) } } } }
#define END_OF_OPTIONS { "", 0, IGNORED(no_argument) }
/* clang-format on */

/* These calls, and each take(), return 0, or EXIT_OWN after a message. */
/* Leaves optind at the first operand. */
int parse_options(const char *verb, const struct verb_option *table, void *state, int argc,
		  char **argv);
/*
 * The same as perf stat does it: the first operand ends the options, and "no-" undoes an option.
 * With @overrides, the table's own entries replace those of the same name in one that it includes.
 */
int parse_stat_options(const struct verb_option *table, void *state, bool overrides, int argc,
		       char **argv);
int refuse_operands(const char *verb, int argc, char **argv);

/* The whole number that was given to @option, from @least to @most. */
int parse_number(const char *option, const char *text, uint64_t least, uint64_t most,
		 uint64_t *value);
/* The same for optarg, stored with @add added. */
int set_number(const char *option, uint64_t least, uint64_t most, unsigned int add,
	       unsigned int *field);

int texts_add(struct texts *texts, const char *text);

#endif
